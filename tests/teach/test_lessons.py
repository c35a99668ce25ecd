"""The figures in lessons are the books', and stay true or fall silent when a student strays."""

import re
from functools import cache
from itertools import combinations
from string import Formatter

import numpy as np
import pytest
from scipy.stats import entropy

from dtengine.learn.families.forest import draw_rows
from dtengine.model.nodes import Node
from dtengine.runtime.memo import Memo
from dtengine.store.link import pack, unpack
from dtengine.store.view import Focus
from dtengine.study.setup import Setup
from dtengine.tables import parse_table
from dtengine.tables.examples import example_path
from dtengine.teach import model_readings, node_readings
from dtengine.teach.lessons import COURSE, LESSONS, course
from dtengine.teach.scene import Scene


@cache
def table(example):
    path = example_path(example)
    return parse_table(path.read_bytes(), path.name).frame, Memo()


def scene_of(lesson, link):
    frame, memo = table(lesson.example)
    setup = Setup(frame, link.choices, memo, is_example=True)
    study = memo.get("study", (setup.problem, setup.holdout), setup.study, 20)
    return Scene(setup, study, study.fit(setup.config()), link.view)


def said(name, number):
    """What a step says under each of its options."""
    lesson = LESSONS[name]
    step, start = lesson.steps[number], lesson.at(number)
    links = [lesson.take(step, option, start) for option in step.options] or [start]
    scenes = [scene_of(lesson, link) for link in links]
    return [" ".join(read(scene) for read in step.readings).strip() for scene in scenes]


def last_figure(text):
    return float(re.findall(r"\d+\.\d+", text)[-1])


# Zhou's are in chapter 4 of his book. Li Hang's are examples 5.2, 5.4 and 8.2.
# Both round on the way.
@pytest.mark.parametrize(
    ("name", "number", "printed", "slack"),
    [
        ("entropy", 0, [0.998], 0),
        ("entropy", 1, [0.109, 0.143, 0.141, 0.381, 0.289, 0.006], 0.0011),
        ("id_trap", 2, [0.244, 0.263, 0.187, 0.007], 0),
        ("thresholds", 0, [0.262, 0.349], 0),
        ("gaps", 0, [0.252, 0.171, 0.145, 0.424, 0.289, 0.006], 0),
        ("pruning_exercise", 1, [42.9, 71.4], 0),
        ("loan_gains", 0, [0.083, 0.324, 0.420, 0.363], 0),
        ("regression", 0, [15.72, 12.07, 8.36, 5.78, 3.91, 1.93, 8.01, 11.73, 15.74], 0.015),
    ],
)
def test_the_figures_are_the_books_in_either_language(name, number, printed, slack):
    for each in {name, f"{name}_en"} & set(LESSONS):
        assert list(map(last_figure, said(each, number))) == pytest.approx(printed, abs=slack)


def test_the_gini_indexes_are_li_hangs_in_either_language():
    for name in ("gini", "gini_en"):
        told = [float(re.search(r"index of ([\d.]+)", text)[1]) for text in said(name, 1)]
        assert told == pytest.approx([0.44, 0.32, 0.27, 0.32], abs=0.005)


def test_the_books_divided_rows_and_pruned_trees():
    assert sorted(re.findall(r"(\d)/15", said("gaps", 1)[0])) == ["3", "5", "7"]
    kept, pruned = said("pruning_exercise_en", 3)
    assert "7 leaves" in kept
    assert "3 leaves" in pruned


@pytest.mark.parametrize("name", course(in_chinese=False))
def test_every_step_has_something_to_say_and_fits_in_a_link(name):
    lesson = LESSONS[name]
    for number, step in enumerate(lesson.steps):
        assert all(said(name, number))
        link = lesson.at(number)
        for option in reversed(step.options):
            link = lesson.take(step, option, link)
            assert lesson.taken(step, link) == option
            assert unpack(pack(link)) == link


@pytest.mark.parametrize("name", COURSE)
def test_no_figure_is_written_into_a_step(name):
    for step in COURSE[name].steps:
        words = f"{step.question} {step.task} {step.explanation}"
        assert not re.search(r"\d", re.sub(r"ID3|C4\.5", "", words))
        assert not any(field for _, field, *_ in Formatter().parse(words))


def test_english_visitors_get_no_chinese_table():
    for name in course(in_chinese=False):
        assert example_path(LESSONS[name].example).read_text(encoding="utf-8").isascii()


def test_chinese_visitors_get_chinese_names():
    for name in course(in_chinese=True):
        columns = table(LESSONS[name].example)[0].columns
        assert all(len(column) == 1 or not column.isascii() for column in columns)


def test_a_forests_trees_disagree_as_often_as_counting_each_pair_says():
    lesson = LESSONS["forests"]
    scene = scene_of(lesson, lesson.take(lesson.steps[1], "5", lesson.at(1)))
    data, seed = scene.fit.trainer.data, scene.fit.trainer.seed
    answers = np.array([tree.predict(data.X) for tree in scene.fit.model.trees])
    unseen = draw_rows(data, seed, range(5)) == 0
    apart = [
        (answers[a] != answers[b])[unseen[a] & unseen[b]] for a, b in combinations(range(5), 2)
    ]
    expected = (answers == data.outcome)[unseen].mean(), np.concatenate(apart).mean()
    assert re.findall(r"[\d.]+%", model_readings.disagreement(scene)) == [
        f"{share:.1%}" for share in expected
    ]


def test_the_forest_lessons_figures_show_its_point():
    figures = [[*map(float, re.findall(r"([\d.]+)%", each))] for each in said("forests", 2)]
    (alone, apart, together), (alone_few, apart_few, together_few) = figures
    assert alone_few <= alone < together < together_few
    assert apart < apart_few


def test_the_gain_that_is_told_is_that_of_the_selected_nodes_rows():
    lesson = LESSONS["entropy_en"]
    start, (frame, _) = lesson.at(1), table(lesson.example)
    inner = [node for node in Node(scene_of(lesson, start).fit.tree).walk() if node.split]
    assert len(inner) == 5
    for node in inner:
        rows = frame
        for above, below in zip(node.path, node.path[1:], strict=False):
            rows = rows[rows[above.split.column.name].isin(above.split.categories_on(below.branch))]
        parts = [part for _, part in rows.groupby("touch", observed=True)["ripe"]]
        after = np.average(
            [entropy(part.value_counts(), base=2) for part in parts], weights=[*map(len, parts)]
        )
        view = start.view.but(focus=Focus(node.id, column="touch"))
        told = node_readings.gain(scene_of(lesson, start.but(view=view)))
        gain = entropy(rows["ripe"].value_counts(), base=2) - after
        assert last_figure(told) == pytest.approx(gain, abs=5e-4)


@pytest.mark.parametrize(
    "strayed",
    [
        {"algorithm": "c45"},
        {"algorithm": "oblique"},
        {"algorithm": "rules"},
        {"algorithm": "forest"},
        {"algorithm": "ctree"},
        {"algorithm": "chaid"},
        {"algorithm": "cart", "target": "density"},
        {"algorithm": "linear", "target": "density"},
        {"target": "colour", "weight": "sugar"},
    ],
)
def test_no_reading_fails_when_the_student_strays(strayed):
    lesson = LESSONS["thresholds_en"]
    start = lesson.at(0)
    readings = {read for each in COURSE.values() for step in each.steps for read in step.readings}
    of_nodes = {read for read in readings if read.__module__ == node_readings.__name__}
    for selected in (0, 1, 2, 3, 99):
        view = start.view.but(focus=Focus(selected, column="sugar"))
        scene = scene_of(lesson, start.but(choices=start.choices.but(**strayed), view=view))
        text = " ".join(read(scene) for read in (of_nodes if selected else readings))
        assert not re.search(r"\bnan\b|\binf\b|-0\.000", text)
        assert ("entropy" in text) <= scene.has_classes
