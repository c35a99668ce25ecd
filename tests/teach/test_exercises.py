"""Exercises have one right tree, keep their tables, and name a student's slip."""

import hashlib
import math
from dataclasses import replace

import pandas as pd
import pytest

from dtengine.explain.notation import PLAIN
from dtengine.export.documents.blocks import HTML
from dtengine.learn.config import ModelConfig
from dtengine.learn.presets import PRESETS
from dtengine.learn.settings import Pruning
from dtengine.model.nodes import Node
from dtengine.store.practice import Practice
from dtengine.teach.practice.exercises import SHAPES, Exercise, ExerciseNode, column_name, exercise
from dtengine.teach.practice.marking import MISTAKES, TASKS, mark
from dtengine.teach.practice.picture import grown_so_far
from dtengine.teach.practice.sheet import outline, sheet
from tests.explain.splits.test_explanations import study_of

KINDS = [(criterion, size) for criterion in TASKS for size in SHAPES]


@pytest.mark.parametrize(("criterion", "size"), KINDS)
def test_the_grower_finds_the_same_tree_without_a_tie(criterion, size):
    growth = replace(PRESETS["id3"].growth_for("classification"), criterion=criterion)
    for variant in range(1, 5):
        given = exercise(7, variant, criterion, size)
        header, rows = given.listed(range(len(given.rows)))
        frame = pd.DataFrame(rows, columns=header).drop(columns="row")
        fit = study_of(frame).fit(ModelConfig(growth, Pruning()))
        assert len(fit.tree) == len(given.nodes) == fit.tree.n_leaves + SHAPES[size].n_splits
        by_rows = {place.rows: place for place in given.splits}
        for node in filter(lambda node: node.split, Node(fit.tree).walk()):
            search = fit.search(node)
            assert node.split.column.name == column_name(by_rows[tuple(sorted(search.rows))].column)
            best, second = sorted((o.score for o in search.candidates if o.split), reverse=True)[:2]
            assert best - second > 0.02


def test_links_that_were_sent_keep_their_tables():
    """Like a stored sample, this digest must never change."""
    tables = [exercise(seed, 3, *kind).rows for seed in (1, 2, 999_999) for kind in KINDS]
    assert hashlib.sha256(repr(tables).encode()).hexdigest()[:16] == "ab52b615ffdb4410"


def tennis(criterion):
    """Quinlan's outlook, (2, 3), (4, 0) and (3, 2), beside a column that tells little."""
    pairs = [(0, 0)] * 2 + [(0, 1)] * 3 + [(1, 0)] * 4 + [(2, 0)] * 3 + [(2, 1)] * 2
    rows = tuple((value, number % 2, label) for number, (value, label) in enumerate(pairs))
    root = ExerciseNode((), tuple(range(14)), 0, (0, 1))
    return Exercise(criterion, rows, (root,)), root


@pytest.mark.parametrize(
    ("criterion", "typed", "slip"),
    [
        ("gain", "0.246", None),  # as Quinlan rounds it
        ("gain", "０，２５", None),
        ("gain", f"{0.940 - 2 * 0.971 / 3:.3f}", "unweighted"),
        ("gain", f"{0.940 - 2 * 0.971:.3f}", "summed"),
        ("gain", f"{0.247 * math.log(2):.3f}", "base e"),
        ("gain", f"{0.247 * math.log10(2):.3f}", "base 10"),
        ("gain", "0.694", "not subtracted"),
        ("gain", "0.940", "node's entropy"),
        ("gain", "−0.247", "sign"),
        ("gain", "0.156", "ratio"),
        ("gain_ratio", "0.156", None),
        ("gain_ratio", "0.247", "no split information"),
        ("gain_ratio", "1.577", "split information"),
        ("gain_ratio", f"{0.247 / 0.940:.3f}", "over entropy"),
        ("gain_ratio", f"{1.577 / 0.247:.3f}", "upside down"),
        ("gain_ratio", f"{0.247 * math.log(2) / 1.577:.3f}", "two bases"),
        ("gini", "12/35", None),
        ("gini", "0.320", "unweighted"),
        ("gini", "0.116", "fall"),
        ("gini", "0.657", "purity"),
        ("gini", "0.459", "node's Gini"),
    ],
)
def test_a_figure_is_traced_to_its_slip(criterion, typed, slip):
    is_right, sentence = mark(*tennis(criterion), 0, typed, PLAIN)
    assert is_right == (slip is None)
    assert is_right or sentence == MISTAKES[slip]


def test_the_base_and_the_column_count_too():
    given, root = tennis("gain")
    nats = PLAIN.styled("e", 4)
    assert mark(given, root, 0, "0.171", nats).is_right
    assert mark(given, root, 0, "0.247", nats).sentence == MISTAKES["base 2"]
    assert "the value for colour" in mark(given, root, 1, "0.247", PLAIN).sentence
    assert "another feature" in mark(given, root, 1, "0.016", PLAIN).sentence
    assert not mark(given, root, 0, "0.2", PLAIN).is_right


@pytest.mark.parametrize("typed", ["nan", "1/0", "1e999", "0.2.4", "²x", "-", "9" * 30])
def test_what_is_no_score_is_not_right(typed):
    assert not mark(*tennis("gain"), 0, typed, PLAIN).is_right


def test_the_picture_gives_nothing_away_and_the_sheet_everything():
    given = exercise(5, 2, "gain", "medium")
    first, second = (f">{column_name(place.column)}<" for place in given.splits[:2])
    assert first not in grown_so_far(given, 0)
    assert first in grown_so_far(given, 1) and second not in grown_so_far(given, 1)
    page = sheet(Practice(seed=5, size="medium", n_variants=3), PLAIN, HTML)
    questions, answers = page.split("Answer to variant 1")
    assert questions.count("<table>") == 3 and "Gain" not in questions
    assert outline(given) in answers
