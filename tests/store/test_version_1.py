"""Model files and links of version 1 keep their meaning."""

import json

import numpy as np
import pytest
from sklearn.base import clone

from dtengine import CARTClassifier, CARTRegressor, ID3Classifier
from dtengine.estimators.saving import from_json, to_json
from dtengine.store import link_v1
from tests.random_tables import random_table, shape_of
from tests.store.test_sample_models import document_of, sample


def with_parameters(name, **parameters):
    return from_json(json.dumps(document_of(name) | {"parameters": parameters}))


@pytest.mark.parametrize(("name", "kind"), [("tree", CARTClassifier), ("linear", CARTRegressor)])
def test_a_size_below_one_is_no_share_when_refitted(name, kind):
    X, y = random_table(0, kind, n_rows=100)
    old = with_parameters(name, min_samples_leaf=0.3, min_samples_split=0.9)
    for model in old, from_json(to_json(old)):
        assert shape_of(clone(model).fit(X, y).tree_) == shape_of(kind().fit(X, y).tree_)


def test_it_is_still_part_of_a_divided_row():
    X, y = random_table(0, n_rows=100, gaps=0.15)
    shared = {"missing": "fractional", "min_samples_leaf": 0.1, "min_samples_split": 0.5}
    tree = with_parameters("tree", **shared).fit(X, y).tree_
    expected = ID3Classifier(criterion="gini", categories="subsets", **shared).fit(X, y).tree_
    assert tree.n_rows.min() < 1 and len(tree) == len(expected)


def test_a_link_keeps_parts_of_a_row_from_becoming_shares():
    choices = {"target": "y", "min_split": 0.5, "cart.min_leaf": 0.05, "id3.min_leaf": 0.05}
    settings = link_v1.migrate({"choices": choices})["choices"]["settings"]
    assert settings["cart.min_leaf"] == settings["cart.min_split"] == 1
    assert settings["oblique.min_split"] == settings["linear.min_split"] == 1
    assert (settings["id3.min_leaf"], settings["id3.min_split"]) == (0.05, 0.5)


def c45(scale, multipliers=(1, 1), **parameters):
    """The rule set's tree, whose ten rows weigh `scale` before the multipliers."""
    document = document_of("rules") | {"estimator": "C45Classifier", "parameters": parameters}
    document["model"] = {"kind": "tree", "trees": document["model"]["trees"]}
    document["target"]["multipliers"] = multipliers
    nodes = document["model"]["trees"][0]["nodes"]
    stats = np.reshape(nodes["stats"], (-1, 2)) * multipliers * scale
    nodes |= {"stats": stats.ravel().tolist(), "size": stats.sum(axis=1).tolist()}
    return from_json(json.dumps(document))


@pytest.mark.parametrize(
    ("model", "leaf"),
    [
        (c45(1), "yes (4)"),
        (c45(1, (3, 1), class_weight=[["no", 3]]), "yes (4)"),
        (c45(1.5), "yes (weight 6)"),
        (c45(0.2, (5, 5)), "yes (weight 0.8)"),
    ],
    ids=["plain", "class weights", "fractions", "scaled up"],
)
def test_weights_that_can_be_told_are_not_called_rows(model, leaf):
    for each in model, from_json(to_json(model)):
        assert each.export_text().startswith(f"humidity ≤ 75: {leaf}\n")
        assert ("rows" in each.to_dot()) == ("weight" not in leaf)


def test_later_boosted_trees_are_always_weighted():
    model = sample("vote")
    assert "rows" in model.to_dot(tree=0) and "support weight" in model.export_rules()
