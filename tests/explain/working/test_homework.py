"""Candidates, weakest links and notations, against the books and brute force."""

import itertools
import math
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dtengine.draw.node_charts import has_steps, step_function
from dtengine.explain.notation import PLAIN
from dtengine.explain.splits.candidates import MAX_LISTED, candidates_of
from dtengine.explain.working import arithmetic
from dtengine.explain.working.weakest_links import Subtrees
from dtengine.export.documents.blocks import HTML, TEX
from dtengine.export.documents.worked_tree import worked_tree
from dtengine.learn.config import ModelConfig
from dtengine.learn.presets import PRESETS
from dtengine.learn.settings import Limits, Pruning
from dtengine.model.nodes import Node
from tests.explain.splits.test_explanations import fit_of, study_of
from tests.random_tables import random_table

# Li Hang, 统计学习方法, example 8.2.
STEPS = pd.DataFrame({"x": range(1, 11), "y": [5.56, 5.7, 5.91, 6.4, 6.8, 7.05, 8.9, 8.7, 9, 9.05]})


def at_root(fit, column):
    return candidates_of(fit.search(Node(fit.tree)), column)


def test_the_watermelons_have_sixteen_thresholds_of_density():
    found = at_root(fit_of(study_of("watermelon_3"), "id3"), 6)
    rows = found.rows(PLAIN)[1]
    assert len(rows) == 16
    assert rows[found.best] == ["≤ 0.3815", "4", "13", "0.2624", "best"]
    assert found.rows(PLAIN.styled("e", 3))[1][found.best][3] == f"{0.2624 * math.log(2):.3f}"


def test_every_cut_of_a_quantity_has_the_books_squared_error():
    growth = replace(PRESETS["cart"].growth_for("regression"), min_leaf=2)
    fit = study_of(STEPS, task="regression").fit(ModelConfig(growth, Pruning(Limits(1))))
    found = at_root(fit, 0)
    errors = [float(row[5]) for row in found.rows(PLAIN)[1]]
    book = [15.72, 12.07, 8.36, 5.78, 3.91, 1.93, 8.01, 11.73, 15.74]
    assert errors == pytest.approx(book, abs=0.02)
    assert [each.is_allowed for each in found.listed] == [False, *[True] * 7, False]
    assert has_steps(fit.tree)
    line = step_function(fit.tree, found.search, found.search.candidates[0]).data[-1]
    x, y = np.array(line["x"]), np.array(line["y"])
    assert y == pytest.approx(np.where(x < 6.5, 6.24, 8.91), abs=0.005)
    assert np.diff(x)[np.diff(y) > 0] < 1e-9  # the step is upright


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
@pytest.mark.parametrize("seed", range(6))
def test_a_candidates_table_counts_the_rows_that_it_would_send(algorithm, seed):
    X, y = random_table(seed)
    fit = fit_of(study_of(X.assign(y=y)), algorithm, Pruning(Limits(2)))
    for node in [Node(fit.tree), *Node(fit.tree).children[:1]]:
        search = fit.search(node)
        weights = search.data.weight[search.rows] * search.fractions
        labels = search.data.outcome[search.rows].astype(int)
        for column, best in enumerate(search.candidates):
            if not (found := candidates_of(search, column)):
                continue
            values = search.data.X[search.rows, column]
            for offer in (each.candidate for each in found.listed):
                if found.are_thresholds:
                    first = values <= offer.split.threshold
                else:
                    names = offer.split.column.categories
                    first = np.isin(values, [*map(names.index, offer.split.groups[0])])
                for side, counts in zip(
                    (first, ~first & ~np.isnan(values)), offer.table.branches, strict=True
                ):
                    assert counts == pytest.approx(
                        np.bincount(labels[side], weights[side], len(counts))
                    )
            if best.split:
                measure = "gini_decrease" if algorithm == "cart" else "gain"
                allowed = [
                    getattr(c.candidate.table, measure) for c in found.listed if c.is_allowed
                ]
                assert found.listed[found.best].is_allowed
                assert max(allowed) == pytest.approx(getattr(best.table, measure))


def test_groupings_are_all_there_until_they_are_too_many():
    random = np.random.default_rng(0)
    letters = {"few": "abcde", "many": "abcdefghijklmn"}
    frame = pd.DataFrame({name: random.choice(list(each), 900) for name, each in letters.items()})
    frame = frame.assign(x=random.normal(size=900), y=random.choice(list("pqr"), 900))
    fit = fit_of(study_of(frame), "cart", Pruning(Limits(1)))
    few, many, numbers = (at_root(fit, column) for column in range(3))
    subsets = {("a", *rest) for n in range(4) for rest in itertools.combinations("bcde", n)}
    firsts = [next(g for g in each.candidate.split.groups if "a" in g) for each in few.listed]
    assert sorted(tuple(sorted(group)) for group in firsts) == sorted(subsets)
    assert len(many.listed) <= 14 and many.best is not None and "too many" in many.note
    assert len(numbers.listed) <= MAX_LISTED and numbers.best is not None
    assert "of the 899 thresholds" in numbers.note


def by_hand(node, cut, risk):
    """The risk and the leaves of a branch, and g(t) of each inner node in it."""
    if not node.split or node.id in cut:
        return risk(node.stats), 1, {}
    below = [by_hand(child, cut, risk) for child in node.children]
    total = sum(each[0] for each in below)
    leaves = sum(each[1] for each in below) + len(node.empty_branches)
    strengths = {key: value for each in below for key, value in each[2].items()}
    return total, leaves, strengths | {node.id: (risk(node.stats) - total) / (leaves - 1)}


@pytest.mark.parametrize(
    ("table", "algorithm", "task", "name", "risk"),
    [
        ("watermelon_2", "id3", "classification", "error", lambda n: n.sum() - n.max()),
        ("heart_cleveland", "cart", "classification", "error", lambda n: n.sum() - n.max()),
        ("heart_cleveland", "cart", "classification", "brier", lambda n: n.prod() / n.sum()),
        ("auto_mpg", "cart", "regression", "error", lambda moments: moments[2]),
    ],
)
def test_the_weakest_links_are_those_of_breimans_rounds(table, algorithm, task, name, risk):
    pruning = Pruning(Limits(4), cp=0.02, risk=name)
    fit = fit_of(study_of(table, task=task), algorithm, pruning)
    subtrees, cut = Subtrees(fit.trainer.complexities(pruning)), set()
    for number in range(len(subtrees)):
        total, leaves, strengths = by_hand(Node(subtrees.complexities.tree), cut, risk)
        assert (subtrees.risks[number], subtrees.n_leaves[number]) == pytest.approx((total, leaves))
        links = subtrees.links(number, 100)
        assert {link.node.id: link.strength for link in links} == pytest.approx(strengths)
        if strengths:
            least = min(strengths.values())
            weakest = {key for key, value in strengths.items() if value <= least + 1e-9}
            assert {link.node.id for link in links if link.is_weakest} == weakest
            assert subtrees.alphas[number + 1] == pytest.approx(least)
            cut |= weakest
    assert leaves == 1
    assert subtrees.n_leaves[subtrees.number_at(fit.trainer.alpha(pruning))] == fit.tree.n_leaves


def test_a_working_in_nats_adds_up_and_has_the_decimals_asked_for():
    fit = fit_of(study_of("penguins"), "c45")
    search, n_checked = fit.search(Node(fit.tree)), 0
    for offer in filter(lambda offer: offer.split, search.candidates):
        working = arithmetic.candidate_working(search, offer, PLAIN.styled("e", 6))
        assert "minus 0.000693" in str(working) and "log" not in str(working)
        for line in itertools.chain(*working.values()):
            if line.count(" = ") == 2 and "…" not in line:
                formula, value = line.split(" = ")[1:]
                formula = re.sub(r"([\d./]+) ln ([\d./]+)", r"\1*ln(\2)", formula)
                formula = re.sub(r"ln (\d+)", r"ln(\1)", formula).replace("×", "*")
                assert eval(formula, {"ln": math.log}) == pytest.approx(float(value), abs=1e-5)
                n_checked += 1
    assert n_checked > 30


def test_the_whole_trees_working_has_every_column_at_every_node():
    fit = fit_of(study_of("watermelon_2"), "id3")
    page = worked_tree(fit, "西瓜", HTML, "2", 3)
    assert all(
        f"= {gain}" in page for gain in ("0.108", "0.143", "0.141", "0.381", "0.289", "0.458")
    )
    assert page.count("<h2>") == len(fit.tree)
    assert not re.search(r"\d\.\d{4}", page[page.index("<body>") :])
    assert "information gain, 0.264;" in worked_tree(fit, "", HTML, "e", 3)


NAMES = [r"\input{x}", "[a]*", "50% & $1 #_^~", "<script>", "^^5c--", "纹理\x07\n}", "长" * 300]


def hostile_fit():
    random = np.random.default_rng(1)
    frame = pd.DataFrame({name: random.choice(NAMES, 30) for name in [*NAMES[:3], "类别"]})
    return fit_of(study_of(frame), "id3", Pruning(Limits(1)))


def test_names_stay_text_in_both_documents():
    assert "<script" not in worked_tree(hostile_fit(), NAMES[3], HTML, "2", 4)
    source = worked_tree(hostile_fit(), NAMES[0], TEX, "2", 4)
    assert not re.search(r"\\input|\^\^|\x07|(?<!\\)#", source)
    assert "{ctex}" in source


def test_the_latex_compiles_and_loses_no_character(tmp_path):
    if not shutil.which("xelatex") or subprocess.call(["kpsewhich", "ctex.sty"]):
        pytest.skip("XeLaTeX with ctex is not installed")
    source = worked_tree(hostile_fit(), NAMES[2], TEX, "e", 4)
    (tmp_path / "working.tex").write_text(source, encoding="utf-8")
    command = ["xelatex", "-halt-on-error", "-no-shell-escape", "-no-pdf", "working.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, stdin=subprocess.DEVNULL)
    assert "Missing character" not in (tmp_path / "working.log").read_text(errors="replace")
