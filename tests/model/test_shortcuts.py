"""Rows reach the same leaves by hash tables as by reading each split's list of categories."""

import numpy as np
import pandas as pd
import pytest

import dtengine
from dtengine.model import lookup
from dtengine.model.conditions import INTERVALS, MULTIWAY, NONE, REVERSED, SUBSET
from dtengine.model.rows import encode_for


def branch_by_the_lists(conditions, index, row):
    while index != NONE:
        value, kind = row[conditions.column[index]], conditions.kind[index]
        listed = slice(conditions.start[index], conditions.start[index + 1])
        sides = dict(zip(conditions.codes[listed].tolist(), conditions.sides[listed], strict=True))
        if kind == SUBSET and value in sides:
            return sides[value]
        if kind == INTERVALS and not np.isnan(value):
            return (value > conditions.coefficients[listed]).sum()
        if kind != SUBSET and not np.isnan(value):
            is_above = value > conditions.threshold[index]
            return value if kind == MULTIWAY else is_above != (kind == REVERSED)
        index = conditions.fallback[index]
    return None


def estimate_by_the_lists(tree, row, node=0):
    children = np.flatnonzero(tree.parent == node)
    branch = branch_by_the_lists(tree.conditions, tree.condition[node], row)
    shares = tree.prediction_share[children] if branch is None else tree.branch[children] == branch
    parts = [
        share * estimate_by_the_lists(tree, row, child)
        for child, share in zip(children[shares > 0], shares[shares > 0], strict=True)
    ]
    return sum(parts) if parts else tree.estimates[node]


def offices(n_rows, n_offices, seed):
    """Deep nodes name a few offices of many, so some of them compete for a place in a table."""
    random = np.random.default_rng(seed)
    office, x = random.integers(n_offices, size=n_rows), random.normal(size=n_rows)
    X = pd.DataFrame({"office": office.astype(str), "region": (office % 7).astype(str), "x": x})
    y = np.sin(office) + x / 2 + random.normal(size=n_rows) / 3 > 0
    return X.mask(random.random(X.shape) < 0.05), y


@pytest.mark.parametrize(
    "model",
    [
        dtengine.CARTClassifier(),
        dtengine.CARTClassifier(missing="learned"),
        dtengine.C45Classifier(categories="grouped", confidence=None),
        dtengine.ID3Classifier(),
        dtengine.GradientBoostedClassifier(n_estimators=1, category_correction=False),
    ],
    ids=repr,
)
@pytest.mark.parametrize("n_offices", [2, 3, 40, 600])
def test_new_rows_reach_the_leaves_that_the_splits_name(model, n_offices):
    [tree] = model.fit(*offices(2_000, n_offices, 0)).model_.trees
    new = encode_for(tree, offices(600, n_offices + 9, 1)[0])
    np.testing.assert_allclose(tree.estimate(new), [estimate_by_the_lists(tree, r) for r in new])


def test_a_split_may_have_more_branches_than_an_entry_can_number():
    codes = np.arange(lookup.MAX_NUMBER + 50)
    X = pd.DataFrame({"office": codes.astype(str)})
    assert (dtengine.ID3Classifier().fit(X, codes % 3).predict(X) == codes % 3).all()


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, -1.0, 1e300, 5.0, 2.0**32 + 1, 2.0])
def test_only_an_entered_code_is_found(value):
    table = lookup.room_for(4)
    lookup.clear(table)
    lookup.enter(table, 1, 7)
    lookup.enter(table, 2**32 + 1, 8)
    assert lookup.find(table, 0, 3, lookup.code_of(1.0)) == (7, True)
    assert not lookup.find(table, 0, 3, lookup.code_of(value))[1]
