"""Several cuts, and groups of categories, against rows counted with pandas."""

import io

import numpy as np
import pandas as pd
import pytest

from dtengine import C45Classifier, CARTClassifier, CHAIDClassifier, DataError, Edit, load_model
from dtengine.estimators.saving import to_json
from dtengine.explain.splits.by_hand import round_cuts, table_by_hand, what_it_gives_up
from dtengine.model.columns import Column
from dtengine.model.nodes import Node
from tests.random_tables import CLASSIFIERS, random_table
from tests.reference_tables import example

ALL = [*CLASSIFIERS, lambda **given: CHAIDClassifier(min_samples_leaf=5, **given)]


def counts_below(model):
    return [child.counts.tolist() for child in Node(model.tree_).children]


@pytest.mark.parametrize("estimator", ALL)
def test_a_number_is_cut_at_each_value_that_divides_rows(estimator):
    X, y = random_table(0, n_rows=200, gaps=0)
    model = estimator(edits=[Edit((), "smooth", [1, -1, 0, 99])]).fit(X, y)
    bands = pd.cut(X.smooth, [-np.inf, -1, 0, 1, np.inf])
    assert counts_below(model) == pd.crosstab(bands, y).to_numpy().tolist()
    assert "smooth > -1, ≤ 0" in model.export_text()


@pytest.mark.parametrize("estimator", ALL)
def test_categories_take_their_groups_branch_and_the_rest_the_last(estimator):
    X, y = random_table(0, n_rows=200, gaps=0)
    model = estimator(edits=[Edit((), "many", groups=[["z", "u"], ["absent"], ["v"]])]).fit(X, y)
    group = X.many.map({"u": 0, "z": 0, "v": 1}).fillna(2)
    assert counts_below(model) == pd.crosstab(group, y).to_numpy().tolist()


@pytest.mark.parametrize("estimator", ALL)
def test_edits_below_edits_outlast_gaps_pruning_and_a_model_file(estimator):
    X, y = random_table(5, n_rows=300, gaps=0.15)
    edits = (
        Edit((), "steps", (0, 1, 3)),
        Edit((("steps", 2),), "many", groups=(("u",), ("v", "w"))),
    )
    model = estimator(edits=edits, min_samples_split=2).fit(X, y)
    groups = (("u",), ("v", "w"), ("x", "y", "z"))
    if estimator is CARTClassifier:  # no group has the majority, so missing values get a branch
        groups += ((),)
    assert Node(model.tree_).children[2].split.groups == groups
    opened = load_model(io.StringIO(to_json(model)))
    assert opened.edits == edits and opened.export_rules() == model.export_rules()
    assert (opened.predict_proba(X) == model.predict_proba(X)).all()


def test_an_edit_that_cannot_be_meant_is_refused():
    X, y = random_table(0)
    with pytest.raises(ValueError, match="each category once"):
        Edit((), "few", groups=[["a"], ["a", "b"]])
    with pytest.raises(DataError, match="has an order"):
        CARTClassifier(edits=[Edit((), "steps", groups=[["1"]])]).fit(X, y)


def test_the_score_that_a_grouping_gives_up():
    """Overcast against the rest has a gain of 0.2260, and a branch for each has 0.2467."""
    X, y = example("play_tennis")
    search = C45Classifier(criterion="gain").fit(X, y)._search(X, y, 0, None)
    table = table_by_hand(search, Edit((), "outlook", groups=[["overcast"]]), 0)
    assert "is 0.226. That is 0.02075 lower than the algorithm's" in what_it_gives_up(
        search, table, 0
    )


def test_suggested_cuts_are_round_and_divide_the_rows():
    assert round_cuts(Column("age"), np.array([18.0, 60, np.nan])) == [*range(20, 60, 5)]
