"""What each step asks and explains is true of the model that it shows, in both languages."""

import re
from itertools import pairwise

import numpy as np
import pytest

from dtengine.explain.notation import PLAIN
from dtengine.explain.splits.candidates import candidates_of
from dtengine.explain.splits.steps import pruning_steps
from dtengine.model.nodes import Node
from dtengine.store.view import Focus
from dtengine.teach import node_readings
from dtengine.teach.lessons import COURSE, LESSONS, in_language
from tests.teach.test_lessons import scene_of, table

RISES, SAME, FALLS = "It rises", "It stays the same", "It falls"
CLAIMS = {}


def claim(name, number):
    """The function checks the step's explanation, and returns the answer to its guess."""
    return lambda check: CLAIMS.setdefault((name, number), check)


class Shown:
    """A step under each of its options."""

    def __init__(self, name, number):
        self.lesson = lesson = LESSONS[name]
        self.step, self.start = step, start = lesson.steps[number], lesson.at(number)
        self.options, self.frame = list(step.options), table(lesson.example)[0]
        links = [lesson.take(step, option, start) for option in step.options] or [start]
        self.scenes = [scene_of(lesson, link) for link in links]
        self.first, self.root = self.scenes[0], Node(self.scenes[0].fit.model.trees[0])

    def evaluations(self, which=None):
        return [each.study.evaluate(each.fit, *filter(None, [which])) for each in self.scenes]

    def accuracy(self, which=None):
        return [np.mean(each.actual == each.predicted) for each in self.evaluations(which)]

    def squared_errors(self):
        return [np.sum((each.actual - each.predicted) ** 2) for each in self.evaluations()]

    def leaves(self):
        return [each.fit.tree.n_leaves for each in self.scenes]

    def splits(self):
        return [
            [node.split.column.name for node in Node(each.fit.tree).walk() if node.split]
            for each in self.scenes
        ]

    def measures(self, name):
        return [getattr(each.candidate.table, name) for each in self.scenes]

    def ranking(self, name):
        offers = sorted(self.first.search.candidates, key=lambda each: -getattr(each.table, name))
        return [each.column for each in offers]

    def said(self):
        return [" ".join(read(each) for read in self.step.readings) for each in self.scenes]

    def best(self, values):
        return self.options[np.argmax(values)]

    def nearest(self, value):
        return min(self.step.guess.choices, key=lambda text: abs(float(text.strip("%")) - value))


def yes_if(is_true):
    return "Yes" if is_true else "No"


def trend(before, after):
    return SAME if np.isclose(before, after) else RISES if after > before else FALLS


@claim("reading", 0)
def reading_0(shown):
    rules = set()
    for leaf in (node for node in shown.root.walk() if not node.split):
        view = shown.start.view.but(focus=Focus(leaf.id))
        rules.add(node_readings.rule(scene_of(shown.lesson, shown.start.but(view=view))))
    assert rules & {
        "If owns_house = no and has_job = yes, the tree predicts yes.",
        "If 有自己的房子 = 否 and 有工作 = 是, the tree predicts 是.",
    }
    return "是"


claim("reading", 1)(lambda shown: shown.nearest(15 * (1 - shown.accuracy()[0])))
claim("reading", 2)(lambda shown: yes_if(shown.frame.columns[0] in shown.splits()[0]))
claim("entropy", 0)(lambda shown: shown.nearest(float(re.findall(r"\d\.\d+", shown.said()[0])[0])))
claim("entropy", 1)(lambda shown: shown.best(shown.measures("gain")))
claim("entropy", 2)(
    lambda shown: yes_if(all(n.split for n in Node(shown.scenes[-1].fit.tree).children))
)


@claim("entropy", 3)
def entropy_3(shown):
    gains, leaves = shown.measures("gain"), shown.leaves()
    assert gains == sorted(gains, reverse=True)
    assert leaves[0] < leaves[-1] < min(leaves[1:-1])
    return yes_if(leaves[-1] == max(leaves))


claim("loan_gains", 0)(lambda shown: shown.best(shown.measures("gain")))
claim("loan_gains", 1)(
    lambda shown: {"has_job": "有工作", "有工作": "有工作"}[shown.splits()[0][1]]
)


@claim("loan_gains", 2)
def loan_gains_2(shown):
    credit = 3
    assert (shown.ranking("gain")[1], shown.ranking("gain_ratio")[2]) == (credit, credit)
    return yes_if(len({names[0] for names in shown.splits()}) > 1)


@claim("id_trap", 0)
def id_trap_0(shown):
    assert shown.ranking("gain")[0] == 0 != shown.ranking("gain_ratio")[0]
    return "Information gain"


claim("id_trap", 1)(lambda shown: shown.nearest(100 * shown.accuracy()[0]))
claim("id_trap", 2)(lambda shown: shown.nearest(shown.measures("split_info")[0]))
claim("gini", 0)(lambda shown: shown.nearest(float(re.findall(r"\d\.\d+", shown.said()[0])[0])))


@claim("gini", 1)
def gini_1(shown):
    assert np.argmin(shown.measures("gini")) == np.argmax(shown.measures("gini_decrease"))
    # Li Hang finds that young and old tie, at 0.44.
    assert ["ties with" in text for text in shown.said()] == [True, False, False, False]
    _header, groupings = candidates_of(shown.first.search, 0).rows(PLAIN)
    assert sorted(row[-1] for row in groupings) == ["", "best", "ties with the best"]
    return str(len(groupings))


claim("gini", 2)(lambda shown: yes_if(shown.splits()[0] != shown.splits()[1]))
claim("thresholds", 0)(lambda shown: re.search(r"(\d+) thresholds", shown.said()[0])[1])
claim("thresholds", 1)(lambda shown: shown.best(shown.measures("gain")))
# Two features are left, so a path of more than two splits uses one again.
claim("thresholds", 2)(lambda shown: yes_if(shown.scenes[1].fit.tree.depth > 2))
claim("gaps", 0)(lambda shown: re.search(r"ρ = (\S+)", shown.said()[0])[1])
claim("gaps", 1)(lambda shown: "down every branch" in shown.said()[0] and "Every branch")
claim("gaps", 2)(lambda shown: "split is on" in shown.said()[1] and "It uses another feature")


@claim("judging", 0)
def judging_0(shown):
    assert shown.accuracy("training") == [1]
    return shown.nearest(100 * shown.accuracy()[0])


@claim("judging", 1)
def judging_1(shown):
    (test,) = shown.evaluations()
    baseline = np.mean(test.actual == test.baseline)
    assert shown.accuracy()[0] > baseline + 0.1
    return f"{baseline:.0%}"


@claim("judging", 2)
def judging_2(shown):
    (test,) = shown.evaluations()
    is_ill = test.actual == 1
    assert f"recall is {test.predicted[is_ill].sum()}/{is_ill.sum()}" in shown.said()[0]
    return "Recall"


@claim("judging", 3)
def judging_3(shown):
    tests = shown.evaluations()
    for higher, lower in pairwise(tests):
        assert (lower.confusion[:, 1] > higher.confusion[:, 1]).all()
    return trend(tests[0].precision[1], tests[-1].precision[1])


@claim("overfitting", 0)
def overfitting_0(shown):
    training, unseen = shown.accuracy("training"), shown.accuracy()
    beyond = unseen[np.argmax(unseen) :]
    assert training == sorted(training) and beyond == sorted(beyond, reverse=True)
    assert beyond[0] - beyond[-1] > 0.05
    return shown.best(unseen)


claim("overfitting", 1)(lambda shown: shown.best(shown.accuracy()))
claim("overfitting", 2)(lambda shown: shown.nearest(100 * np.ptp(shown.accuracy())))


@claim("overfitting", 3)
def overfitting_3(shown):
    gini, entropy, limited = shown.accuracy()
    assert shown.splits()[0] != shown.splits()[1]
    assert abs(gini - entropy) < 0.03 and limited - gini > 2 * abs(gini - entropy)
    return "The size"


@claim("pruning_exercise", 0)
def pruning_exercise_0(shown):
    pre_pruned = Shown("pruning_exercise", 1).accuracy("validation")[1]
    return shown.accuracy("validation") == [pre_pruned] and "They tie"


claim("pruning_exercise", 1)(lambda shown: str(shown.scenes[1].fit.tree.depth))
claim("pruning_exercise", 2)(lambda shown: trend(1, shown.accuracy("training")[0]))
claim("pruning_exercise", 3)(lambda shown: trend(*shown.accuracy("validation")))


@claim("complexity", 0)
def complexity_0(shown):
    assert all(set(b.fit.tree.ids) < set(a.fit.tree.ids) for a, b in pairwise(shown.scenes))
    # The fourth leaf corrects two rows, and is gone at α = 10.
    assert "error by 2 per leaf" in shown.said()[2] and "α = 10." in shown.said()[3]
    return yes_if(shown.leaves()[3] == shown.leaves()[2])


@claim("complexity", 1)
def complexity_1(shown):
    fit = shown.first.fit
    first = pruning_steps(fit.trainer, fit.config.pruning)[0]()
    assert first.before.n_leaves - first.after.n_leaves == 2 and "0.5" in first.sentence
    return "1/2"


claim("complexity", 2)(lambda shown: str(shown.leaves()[1]))
claim("regression", 0)(lambda shown: shown.best(-np.array(shown.squared_errors())))


@claim("regression", 1)
def regression_1(shown):
    y = shown.frame["y"]
    return f"from {((y - y.mean()) ** 2).sum():.3f}" in shown.said()[0] and "Their mean"


claim("regression", 2)(
    lambda shown: shown.nearest(shown.scenes[-1].fit.tree.predict(np.array([[20.0]]))[0])
)
claim("forests", 0)(lambda shown: yes_if(len({names[0] for names in shown.splits()}) == 1))
claim("forests", 1)(lambda shown: trend(shown.accuracy()[0], shown.accuracy()[-1]))


@claim("forests", 2)
def forests_2(shown):
    every, few = (float(re.search(r"disagree on ([\d.]+)", text)[1]) for text in shown.said())
    return "More often" if few > every else "Less often"


claim("boosting", 0)(lambda shown: re.search(r"residuals are (\S+),", shown.said()[0])[1])


@claim("boosting", 1)
def boosting_1(shown):
    assert shown.first.fit.model.base == (0,)
    # The losses of Li Hang's example 8.2, which rounds each round's predictions.
    assert shown.squared_errors() == pytest.approx([1.93, 0.79, 0.47, 0.30, 0.23, 0.17], abs=0.012)
    return re.search(r"Tree 2 splits at x . (\S+)\.", shown.said()[1])[1]


@claim("boosting", 2)
def boosting_2(shown):
    fast, slow, longer = shown.squared_errors()
    assert longer < fast
    return trend(fast, slow)


@claim("cut_once", 0)
def cut_once_0(shown):
    last, drawn = shown.evaluations()
    malignant = last.classes.index(shown.first.setup.positive)
    in_last, in_drawn = (np.mean(each.actual == malignant) for each in (last, drawn))
    assert in_drawn == pytest.approx(241 / 699, abs=0.01)
    assert np.ptp(shown.accuracy()) < 0.025 and in_last / in_drawn == pytest.approx(0.5, abs=0.05)
    return "No"


claim("cut_once", 1)(lambda shown: trend(*shown.accuracy("training")[::-1]))


@pytest.mark.parametrize(
    ("name", "number"), [(name, n) for name in COURSE for n in range(len(COURSE[name].steps))]
)
def test_the_answer_and_the_explanation_are_what_the_model_shows(name, number):
    for twin in {in_language(name, in_chinese) for in_chinese in (False, True)}:
        shown = Shown(twin, number)
        assert shown.step.guess.answer in shown.step.guess.choices
        assert CLAIMS[name, number](shown) == shown.step.guess.answer, twin
