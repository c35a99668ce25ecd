"""Over random tables, settings and edits: every figure is that of the tree on screen."""

import random
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from scipy.stats import norm

from dtengine.draw.dot import view_to_dot
from dtengine.draw.view import overview
from dtengine.explain.splits import reasons
from dtengine.explain.splits.steps import pruning_steps
from dtengine.learn.edits import edit_at
from dtengine.learn.paths import path_to
from dtengine.model.nodes import Node, ThresholdSplit
from dtengine.runtime.memo import Memo
from dtengine.study.choices import AboutTarget, Choices
from dtengine.study.setup import Setup
from tests.random_tables import quick, seeds, shape_of


def noisy_table(seed, n_rows=90):
    """Noise makes pessimistic pruning raise subtrees."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({name: rng.integers(0, 7, n_rows) * 1.0 for name in "abc"})
    X["kind"] = pd.Series(rng.choice(list("pqrs"), n_rows), dtype="category")
    score = X.a + X.b * X.kind.isin(["p", "q"])
    y = np.array(["low", "mid", "high"])[np.digitize(score + rng.normal(0, 2.5, n_rows), [3, 7])]
    X = X.mask(rng.random(X.shape) < rng.choice([0, 0.15]))
    return X.assign(w=rng.choice([0.5, 1, 3], n_rows), y=y)


def random_choices(seed, **settings):
    draw = random.Random(seed)
    algorithm = draw.choice(["id3", "c45", "cart", "oblique"])
    method = draw.choice(["pessimistic"] * 4 + ["complexity", "reduced_error", "none"])
    drawn = {
        "scoring": "none",
        f"{algorithm}.method": method,
        "confidence": draw.choice([0.05, 0.25, 0.5]),
        "categories": draw.choice(["multiway", "grouped"]),
        "max_depth": draw.choice([None, None, 4]),
        f"{algorithm}.min_split": draw.choice([2, 2, 6]),
        "merge_same_class": draw.random() < 0.2,
    }
    drawn |= {name.replace("own_", f"{algorithm}."): value for name, value in settings.items()}
    about = AboutTarget(balanced=draw.random() < 0.2)
    weight = draw.choice([None, "w"])
    return Choices("y", weight, {"w": False}, algorithm, drawn, {"y": about})


class Screen:
    def __init__(self, frame, choices):
        self.setup = Setup(frame, choices, Memo())
        self.study = self.setup.study()
        self.fit = self.study.fit(self.setup.config())
        nodes, grown = Node(self.fit.tree).walk(), self.fit.trainer.grown()
        self.raised = [node for node in nodes if not node.is_as_in(grown)]

    def edited(self, node, column):
        setup, edit = self.setup, edit_at(node, self.fit.trainer.grown(), column)
        edits = {setup.algorithm: (*self.fit.config.edits, edit)}
        return Screen(setup.frame, setup.choices.but_about("y", edits=edits))

    def routed_to(self, node):
        """The training rows that `predict` sends to a node, with the weight that arrives."""
        rows = self.fit.training_rows
        places, parts = node.tree.rows_at(node.index, self.study.encode(rows), as_trained=False)
        if self.fit.how_predict_differs(node):  # the panel says so
            places, parts = node.tree.rows_at(node.index, self.study.encode(rows))
        found = self.setup.frame.iloc[rows[places]]
        return found.assign(w=parts * (found.w if self.setup.problem.weight else 1))

    def counts(self, rows):
        return np.array([rows.w[rows.y == name].sum() for name in self.fit.tree.target.names])


def with_raised_nodes(seed, choices):
    """Of a few tables, the first whose tree has any."""
    for attempt in range(8):
        screen = Screen(noisy_table([seed, attempt]), choices)
        if screen.raised or not screen.fit.config.pruning.confidence:
            break
    return screen


def edited_at_random(seed):
    screen, draw = with_raised_nodes(seed, random_choices(seed)), random.Random(seed)
    for _ in range(draw.randrange(4)):
        node = draw.choice(screen.raised or [*Node(screen.fit.tree).walk()])
        screen = screen.edited(node, draw.choice([None, "a", "c", "kind"]))
    return screen


def takes(split, branch, rows):
    """By the words of the split, not by routing."""
    if not isinstance(split, ThresholdSplit):
        return rows[split.column.name].isin(split.categories_on(branch))
    terms = getattr(split, "terms", [(split.column, 1)])
    values = sum(factor * rows[column.name] for column, factor in terms)
    return values <= split.threshold if branch == split.low_branch else values > split.threshold


def check_node(screen, node, box):
    rows, search = screen.routed_to(node), screen.fit.search(node)
    counts, multipliers = screen.counts(rows), np.array(node.tree.target.multipliers)
    assert node.counts == pytest.approx(counts, abs=1e-3)
    in_box = re.search(r"([\d.e-]+) · ([\d.e-]+) · ([\d.e-]+)<", box).groups()
    assert [*map(float, in_box)] == pytest.approx(counts, abs=0.006)
    assert search.level.stats[0] == pytest.approx(counts * multipliers, abs=1e-2)
    if split := node.split:
        offer = search.candidate_on(split.column.name, node)
        by_hand = [screen.counts(rows[takes(split, branch, rows)]) for branch in offer.branches]
        assert offer.table.branches == pytest.approx(by_hand * multipliers, abs=1e-2)
        claims_to_win = reasons.why_split(node, search).startswith(split.column.name + " ")
        assert claims_to_win == (offer.status == "best" and not node.tree.is_edited[node.index])
        return
    reason, limits = screen.fit.why(node), screen.fit.config.pruning.limits
    facts = {
        "the same class": np.count_nonzero(counts > 1e-3) == 1,
        "maximum depth": node.depth == limits.max_depth,
        "needed to split": node.tree.size[node.index] < limits.min_split,
        "same value of every feature": rows[["a", "b", "c", "kind"]].nunique().max() <= 1,
        "You made": node.tree.is_edited[node.index],
        "until subtree raising": not node.is_as_in(screen.fit.trainer.grown()),
        "before subtree raising": not node.is_as_in(screen.fit.trainer.grown()),
    }
    if "merged" not in reason:
        assert reason and all(is_true for words, is_true in facts.items() if words in reason), (
            reason
        )


@quick
@given(seeds)
@example(132)  # a raised split meets a category that it does not list
def test_the_routed_rows_give_the_box_the_arithmetic_and_the_reason(seed):
    screen = edited_at_random(seed)
    dot = view_to_dot(overview(screen.fit.tree, 600))
    for node in Node(screen.fit.tree).walk():
        check_node(screen, node, re.search(rf"\tn{node.id} \[.*", dot)[0])


@quick
@given(seeds)
def test_each_pruning_step_has_the_figures_of_its_picture(seed):
    screen = edited_at_random(seed)
    trainer, pruning = screen.fit.trainer, screen.fit.config.pruning
    steps = [step() for step in pruning_steps(trainer, pruning)]
    for step, following in zip(
        steps, [*(step.before for step in steps[1:]), screen.fit.tree], strict=False
    ):
        assert shape_of(step.after) == shape_of(following)
        node = Node(step.before, step.before.index_of(step.node_id))
        assert node.counts == pytest.approx(screen.counts(screen.routed_to(node)), abs=1e-3)
        found = re.search(
            r"(training|pessimistic) error of this node is (\S+) as a leaf, and (\S+) w",
            step.sentence,
        )
        if found and step.before.is_fractional:  # otherwise rows can stop short of the leaves
            error = training_error if found[1] == "training" else pessimistic_error
            error = brier_error if "Brier score" in step.sentence else error
            leaves = [each.stats for each in node.walk() if not each.split]
            by_hand = [
                sum(error(s, pruning.confidence) for s in part) for part in ([node.stats], leaves)
            ]
            assert [float(found[2]), float(found[3])] == pytest.approx(by_hand, rel=2e-3, abs=2e-3)


def training_error(weights, confidence):
    return weights.sum() - weights.max()


def brier_error(weights, confidence):
    misses = np.eye(len(weights)) - weights / weights.sum()
    return weights @ (misses**2).sum(axis=1)


def pessimistic_error(weights, confidence):
    """The upper confidence limit, as C4.5 approximates it."""
    n, errors, z = weights.sum(), training_error(weights, confidence), norm.isf(confidence)

    def added(errors):
        if errors < 1:
            return np.interp(errors, [0, 1], [n * (1 - confidence ** (1 / n)), added(1)])
        if errors + 0.5 >= n:
            return max(n - errors, 0)
        f = (errors + 0.5) / n
        spread = z * np.sqrt(f / n - f * f / n + z * z / (4 * n * n))
        return n * (f + z * z / (2 * n) + spread) / (1 + z * z / n) - errors

    return errors + added(errors)


@quick
@given(seeds)
def test_an_edit_lands_on_its_node_and_leaves_the_rest_alone(seed):
    settings = {"own_method": "pessimistic", "merge_same_class": False}
    screen, draw = with_raised_nodes(seed, random_choices(seed, **settings)), random.Random(seed)
    node = draw.choice([node for node in screen.raised if node.split] or [Node(screen.fit.tree)])
    column = draw.choice([None, "a", "b"])
    path, after = path_to(node), screen.edited(node, column).fit.tree

    def outside(tree):
        nodes = {path_to(each): each for each in Node(tree).walk()}
        return {
            p: (n.split, n.counts.round(6).tolist())
            for p, n in nodes.items()
            if p[: len(path)] != path
        }

    [twin] = (each for each in Node(after).walk() if path_to(each) == path)
    assert outside(after) == outside(screen.fit.tree)
    assert twin.counts == pytest.approx(node.counts)
    if column is None or after.is_edited[twin.index]:
        assert (twin.split and twin.split.column.name) == column


@quick
@given(seeds)
def test_a_size_has_one_cross_validated_score(seed):
    settings = {"scoring": "folds", "merge_same_class": False, "risk": "error"}
    choices = random_choices(seed, own_method="complexity", **settings)
    screen = Screen(noisy_table(seed), choices)
    path = screen.fit.trainer.path(screen.fit.config.pruning)
    for n_leaves, loss in zip(path.n_leaves.tolist(), path.loss, strict=True):
        fit = screen.study.fit(screen.setup.config(cp=None, max_leaves=n_leaves))
        assert fit.tree.n_leaves == n_leaves
        assert screen.setup.metric.of(screen.study.evaluate(fit)) == pytest.approx(1 - loss)


def test_choosing_the_size_does_not_flatter_the_score_of_noise():
    """Nothing can be learnt, so an honest score is a half. The best point of each path is more."""
    scores, best_points = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.random((60, 3)), columns=list("abc"))
        screen = Screen(
            frame.assign(y=rng.permutation(["p", "q"] * 30)),
            Choices("y", settings={"risk": "error"}),
        )
        scores.append(screen.setup.metric.of(screen.study.evaluate(screen.fit)))
        best_points.append(1 - screen.fit.trainer.path(screen.fit.config.pruning).loss.min())
    assert np.mean(scores) == pytest.approx(0.5, abs=0.035)
    assert np.mean(best_points) > np.mean(scores) + 0.02


def test_the_band_of_a_balanced_score_is_as_wide_as_the_rare_class_makes_it():
    """Two binomial recalls: the standard error of their mean is ½ √(Σ p(1 − p) / n)."""
    x = np.repeat([0, 1, 0, 1], [900, 60, 8, 32])
    frame = pd.DataFrame({"x": x, "y": np.repeat(["fine", "fraud"], [960, 40])})
    screen = Screen(frame, Choices("y", settings={"scoring": "none", "risk": "error"}))
    path = screen.fit.trainer.path(screen.fit.config.pruning)
    assert path.loss[0] == pytest.approx((60 / 960 + 8 / 40) / 2)
    by_hand = 0.5 * (900 * 60 / 960**3 + 8 * 32 / 40**3) ** 0.5
    assert path.standard_error[0] == pytest.approx(by_hand, rel=0.03)
