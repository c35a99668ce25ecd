"""ctree against partykit, and CHAID against SciPy and a plain version."""

import json
from itertools import chain

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from dtengine import (
    CHAIDClassifier,
    CHAIDRegressor,
    ConditionalTreeClassifier,
    ConditionalTreeRegressor,
    DataError,
    ID3Classifier,
)
from dtengine.explain.notation import PLAIN
from dtengine.explain.working.significance import working_of_test
from dtengine.learn.grow.find.scans.tails import log_chi_square_tail, log_f_tail
from dtengine.model.nodes import Node
from tests import chaid_oracle
from tests.random_tables import random_table, shape_of
from tests.reference_tables import FOLDER, load

CTREE = sorted(path.stem for path in (FOLDER / "ctree").glob("*.json"))


@pytest.mark.parametrize("name", CTREE)
def test_a_conditional_tree_is_partykits(name):
    expected, table = json.loads((FOLDER / f"ctree/{name}.json").read_text()), load(name)
    X = pd.concat([table.X, table.X_test]).loc[expected["rows"]]
    y = pd.concat([table.y, table.y_test]).loc[expected["rows"]]
    is_classes = table.results["task"] == "classification"
    model = (ConditionalTreeClassifier if is_classes else ConditionalTreeRegressor)().fit(X, y)
    assert model.get_n_leaves() == expected["leaves"]
    assert model.predict(X).tolist() == pytest.approx(expected["predictions"])
    scores = model.split_scores(X, y)
    for column, statistic in expected["root_statistic"].items():
        assert scores.statistic[column] == pytest.approx(statistic)
        assert scores.adjusted_p[column] == pytest.approx(
            expected["root_adjusted_p"][column], 1e-6, 0
        )


@pytest.mark.parametrize("freedom", [1, 2, 7, 300])
@pytest.mark.parametrize("statistic", [1e-6, 0.4, 1, 3, 40, 900])
def test_the_tails_are_scipys(statistic, freedom):
    expected = stats.chi2.logsf(statistic, freedom)
    assert log_chi_square_tail(statistic, freedom) == pytest.approx(expected, abs=1e-10)
    for within in 1, 12, 200:
        expected = stats.f.logsf(statistic, freedom, within)
        assert log_f_tail(statistic, freedom, within) == pytest.approx(expected, abs=1e-10)


def test_a_tail_does_not_underflow():
    assert log_chi_square_tail(10_000, 2) == pytest.approx(-5_000)  # it is exp(-x/2)


@pytest.mark.parametrize("seed", range(8))
def test_chaid_splits_each_node_as_the_plain_version_does(seed):
    by_class = seed % 2 == 0
    X, y = random_table(seed, n_rows=160, gaps=0.15 * (seed % 4 > 1))
    y = y if by_class else y + np.random.default_rng(seed).normal(size=len(y))
    estimator = CHAIDClassifier if by_class else CHAIDRegressor
    model = estimator(max_depth=2, min_samples_leaf=10, min_samples_split=20).fit(X, y)
    labels = X.assign(smooth=chaid_oracle.bins_of(X.smooth))
    cells = model._encode(X)
    for node in [Node(model.tree_), *Node(model.tree_).children[:1]]:
        rows = model.tree_.rows_at(node.index, cells)[0]
        if len(rows) < 20 or y[rows].nunique() < 2:
            continue
        found = {
            name: chaid_oracle.merge(
                labels[name][rows], y[rows], name in "smooth steps", by_class, 10
            )
            for name in X
        }
        scores = model.split_scores(X, y, node.id).adjusted_p
        assert scores.tolist() == pytest.approx([p for _groups, p in found.values()], 1e-6, 0)
        best = min(found, key=lambda name: found[name][1])
        assert (node.split and node.split.column.name) == (best if found[best][1] <= 0.05 else None)
        column = labels[best][rows].astype(object).fillna(chaid_oracle.GAP)
        for child, group in zip(node.children, found[best][0], strict=False):
            assert model.tree_.rows_at(child.index, cells)[0].tolist() == [
                *rows[column.isin(group)]
            ]


@pytest.mark.parametrize("n_classes", [0, 2, 3, 5])
def test_chaid_merges_many_categories_as_the_plain_version_does(n_classes):
    """Most pairs are ruled out by a bound on their p-value. The plain version tests them all."""
    random = np.random.default_rng(n_classes)
    codes = random.integers(0, 16, 1_500)
    X = pd.DataFrame({"kind": [f"k{code:02}" for code in codes]})
    y = pd.Series(codes / 16 + random.normal(size=len(codes)))
    y = pd.qcut(y, n_classes, labels=False) if n_classes else y
    estimator = CHAIDClassifier if n_classes else CHAIDRegressor
    model = estimator(max_depth=1, min_samples_leaf=10, min_samples_split=20).fit(X, y)
    groups, p = chaid_oracle.merge(X.kind, y, False, n_classes > 0, 10)
    assert [set(each) for each in Node(model.tree_).split.groups] == [*map(set, groups)]
    assert model.split_scores(X, y).adjusted_p.tolist() == pytest.approx([p], 1e-6, 0)


def test_gaps_that_differ_get_a_branch_of_their_own():
    X = pd.DataFrame({"income": [1.0, 2.0, np.nan] * 60})
    model = CHAIDClassifier().fit(X, ["no", "no", "yes"] * 60)
    assert model.export_text() == "income is known: no (120)\nincome is missing: yes (60)\n"
    assert model.predict(X[:3]).tolist() == ["no", "no", "yes"]


def test_chaids_working_has_the_counts_the_merges_and_the_factor():
    counts = {("a", "y"): 40, ("a", "n"): 20, ("b", "y"): 40, ("b", "n"): 20}
    counts |= {("c", "y"): 20, ("c", "n"): 60}
    table = pd.DataFrame([pair for pair, n in counts.items() for _ in range(n)], columns=["x", "y"])
    search = CHAIDClassifier().fit(table[["x"]], table.y)._search(table[["x"]], table.y, 0, None)
    lines = [*chain(*working_of_test(search, search.candidates[0], PLAIN).values())]
    assert lines[:3] == [
        "[a] + [b]: p = 1",
        "D₁: 40 (60), 80 (60)",
        "D₂: 60 (40), 20 (40)",
    ]
    assert lines[3].endswith("= 33.3333") and "S(3, 2) = 3" in lines


@pytest.mark.parametrize("estimator", [ConditionalTreeClassifier, CHAIDClassifier])
def test_a_weight_counts_as_copies(estimator):
    X, y = random_table(3, n_rows=150, gaps=0)
    weight = np.arange(150) % 3 + 1
    copies = X.index.repeat(weight)
    weighted, copied = estimator().fit(X, y, weight), estimator().fit(X.loc[copies], y[copies])
    assert len(weighted.tree_) > 1 and shape_of(weighted.tree_) == shape_of(copied.tree_)


@pytest.mark.parametrize("estimator", [ConditionalTreeClassifier, CHAIDClassifier])
def test_a_test_is_not_taken_in_by_many_values(estimator):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"many": random.integers(0, 80, 400).astype(str), "real": [0, 1] * 200})
    y = random.random(400) < 0.35 + 0.3 * X.real
    assert Node(ID3Classifier(max_depth=1).fit(X, y).tree_).split.column.name == "many"
    assert Node(estimator(max_depth=1).fit(X, y).tree_).split.column.name == "real"


def test_chaid_refuses_more_categories_than_it_can_merge():
    with pytest.raises(DataError, match="at most 1,000 categories"):
        CHAIDClassifier().fit(pd.DataFrame({"id": map(str, range(1_002))}), [0, 1] * 501)
