"""Segments of rows that no branch takes, against filtering the table by each rule."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from dtengine import CARTClassifier, CARTRegressor, Edit, ID3Classifier
from dtengine.export.rows.row_list import segment_rows
from dtengine.store.view import Focus
from dtengine.study.findings import segments_of
from dtengine.tables import parse_table
from tests.study.posing import fitted, pose
from tests.ui.harness import Page


def regions():
    """Two regions of one size, so that CART leaves the rows without a region at the root."""
    region = np.repeat(["east", "west", None], 20)
    is_yes = np.concatenate([np.arange(20) < count for count in (1, 8, 15)])
    # CART leaves out a row that has no value in any feature.
    other = np.where(np.arange(60) < 40, 0, np.arange(60) % 2)
    return pd.DataFrame({"region": region, "other": other, "y": np.where(is_yes, "yes", "no")})


def by_region():
    about = {"edits": {"cart": (Edit((), "region"),)}}
    return pose(regions(), about=about, max_depth=1, method="none", scoring="none")


def test_the_segment_has_its_own_rows_and_says_what_the_model_predicts_for_them():
    study, fit = fitted(by_region())
    found = segments_of(study, fit, "yes")
    assert found.rule(0) == "(region is missing or region is a new category)"
    assert found.training.value[0] == 15 / 20
    table = parse_table(regions().to_csv(index=False))
    listed = pd.read_csv(io.BytesIO(segment_rows(table, study, fit, found, found.node(0), True)))
    assert set(listed["segment"]) == {1} and set(listed["leaf"]) == {0}
    assert listed["row"].tolist() == [*range(41, 61)]
    assert "segment #1, so they stop at node 0" in found.notes[0]
    assert f"{(1 + 8 + 15) / 60:.1%}" in found.notes[0]


def test_the_page_tells_the_segment_from_its_node():
    page = Page().upload(regions())
    page.store.choose(lambda _: by_region().choices)
    assert "Segment #1: (region is missing" in page.tab("Segments").text
    page.store.show(focus=Focus(selected=0))
    assert "Node 0: All rows" in page.run().text


def meets(rule, X, known):
    """Reads the rules of a tree on categories."""
    condition = r"(\w+) (?:= (\w+)|in \{(.*?)\}|is (missing|a new category))"
    result = pd.Series(True, X.index)
    for part in rule.split(" and "):
        either = pd.Series(False, X.index)
        for name, one, several, lack in re.findall(condition, part):
            if lack:
                is_new = X[name].notna() & ~X[name].isin(known[name])
                either |= X[name].isna() if lack == "missing" else is_new
            else:
                either |= X[name].isin([one] if one else several.split(", "))
        result &= either
    return result


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("is_cart", [True, False])
def test_the_rule_of_a_stopped_segment_finds_its_rows(seed, is_cart):
    rng = np.random.default_rng(seed)

    def table(n, names):
        return pd.DataFrame({column: rng.choice([*names], n) for column in "pqr"})

    X, later = table(40, "abcde"), table(2000, "abcdez" if is_cart else "abcde")
    by_hand = Edit((), "p", groups=[["a"], ["b"], ["c"], ["d"]])
    model = CARTClassifier(max_depth=1, edits=[by_hand]) if is_cart else ID3Classifier()
    model.fit(X, rng.integers(0, 2, len(X)))
    later = later.mask(rng.random(later.shape) < 0.1 * is_cart)
    tree, ends = model.model_, model.apply(later)
    found = model.segments(later, rng.integers(0, 2, len(later)))
    stopped = found.rule[np.isin(found.index, tree.ids[~tree.is_leaf])]
    assert len(stopped)
    for node_id, rule in stopped.items():
        assert meets(rule, later, X).tolist() == (ends == node_id).tolist()


def test_a_tie_with_surrogates_says_that_none_applies():
    X = pd.DataFrame({"x": [1.0, 2, 3, 4], "twin": [1.0, 2, 3, 4]})
    model, later = CARTRegressor().fit(X, [0, 0, 1, 1]), X.mask(X == 4)
    assert model.segments(later, [0, 0, 1, 5]).rule[0] == (
        "x is missing and no surrogate split applies"
    )
