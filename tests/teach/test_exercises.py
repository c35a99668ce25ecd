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
from dtengine.teach.practice.exercises import COLOUR, SHAPES, SKIN, SWEET, Exercise, exercise
from dtengine.teach.practice.growing import Method, grow
from dtengine.teach.practice.marking import mark
from dtengine.teach.practice.picture import outline, picture
from dtengine.teach.practice.pruning import Subtree
from dtengine.teach.practice.sheet import questions_of, sheet
from dtengine.teach.practice.split_mistakes import MISTAKES
from dtengine.teach.practice.table import ExerciseTable
from tests.explain.splits.test_explanations import study_of

KINDS = [
    (criterion, size) for criterion in ("gain", "gain_ratio", "gini") for size in SHAPES["multiway"]
]


@pytest.mark.parametrize(("criterion", "size"), KINDS)
def test_the_grower_finds_the_same_tree_without_a_tie(criterion, size):
    growth = replace(PRESETS["id3"].growth_for("classification"), criterion=criterion)
    for variant in range(1, 5):
        given = exercise(7, variant, criterion, size)
        header, rows, _words = given.table.listed(given.tree.grown[0].rows)
        frame = pd.DataFrame(rows, columns=header).drop(columns="row")
        fit = study_of(frame).fit(ModelConfig(growth, Pruning()))
        assert (
            len(fit.tree)
            == len(given.tree.grown)
            == fit.tree.n_leaves + SHAPES["multiway"][size].n_splits
        )
        by_rows = {place.rows: place for place in given.tree.splits}
        for node in filter(lambda node: node.split, Node(fit.tree).walk()):
            search = fit.search(node)
            ours = by_rows[tuple(sorted(search.rows))].split.column
            assert node.split.column.name == given.table.columns[ours].title
            best, second = sorted((o.score for o in search.candidates if o.split), reverse=True)[:2]
            assert best - second > 0.02


def test_links_that_were_sent_keep_their_tables():
    """Like a stored sample, this digest must never change."""
    tables = [exercise(seed, 3, *kind).table.rows for seed in (1, 2, 999_999) for kind in KINDS]
    assert hashlib.sha256(repr(tables).encode()).hexdigest()[:16] == "ab52b615ffdb4410"


def tennis(criterion, notation=PLAIN):
    """Quinlan's outlook, (2, 3), (4, 0) and (3, 2), beside a column that tells little."""
    pairs = [(0, 0)] * 2 + [(0, 1)] * 3 + [(1, 0)] * 4 + [(2, 0)] * 3 + [(2, 1)] * 2
    rows = tuple((value, number % 2, label) for number, (value, label) in enumerate(pairs))
    table, method = ExerciseTable((COLOUR, SKIN, SWEET), rows), Method(criterion)
    tree = Subtree(table, tuple(grow(table, tuple(range(14)), method)))
    return questions_of(Exercise("multiway", method, tree), notation)[0][0]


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
    is_right, sentence = mark(tennis(criterion), 0, typed)
    assert is_right == (slip is None)
    assert is_right or sentence == MISTAKES[slip]


def test_the_base_and_the_column_count_too():
    bits, nats = tennis("gain"), tennis("gain", PLAIN.styled("e", 4))
    assert mark(nats, 0, "0.171").is_right
    assert mark(nats, 0, "0.247").sentence == MISTAKES["base 2"]
    assert "the value for colour" in mark(bits, 1, "0.247").sentence
    assert "another feature" in mark(bits, 1, "0.016").sentence
    assert not mark(bits, 0, "0.2").is_right


@pytest.mark.parametrize("typed", ["nan", "1/0", "1e999", "0.2.4", "²x", "-", "9" * 30])
def test_what_is_no_score_is_not_right(typed):
    assert not mark(tennis("gain"), 0, typed).is_right


def test_the_picture_gives_nothing_away_and_the_sheet_everything():
    given = exercise(5, 2, "gain", "medium")
    asked = questions_of(given, PLAIN)[0][:2]
    first, second = (f">{each.options[each.right[0]]}<" for each in asked)
    before, after = (picture(given, each.tree, each.node, False) for each in asked)
    assert first not in before and first in after and second not in after
    page = sheet(Practice(seed=5, size="medium", n_variants=3), PLAIN, HTML)
    questions, answers = page.split("Answer to variant 1")
    assert questions.count("<table>") == 3 and "Gain" not in questions
    assert outline(given, given.tree) in answers
