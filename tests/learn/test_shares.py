"""For CART, a size below 1 is a share of the rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from dtengine import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from dtengine.estimators import from_fit
from dtengine.learn.presets import PRESETS
from dtengine.model.nodes import Node
from dtengine.study.plan import Holdout, Problem
from dtengine.study.study import Study

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(700, 3)).astype(np.float32), columns=list("abc"))
Y = X.a + X.b * X.c + RANDOM.normal(size=700)
WEIGHT = RANDOM.uniform(1, 3, 700)


@pytest.mark.parametrize("weight", [None, WEIGHT], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    "sizes",
    [
        {"min_samples_leaf": 0.05},
        {"min_samples_leaf": 0.07},  # 0.07 × 700 is a hair over 49
        {"min_samples_leaf": 0.0333, "min_samples_split": 0.2},
        {"min_samples_split": 0.101},
    ],
    ids=str,
)
def test_shares_grow_the_trees_of_scikit_learn(sizes, weight):
    pairs = (
        (CARTClassifier, DecisionTreeClassifier, Y > 0),
        (CARTRegressor, DecisionTreeRegressor, Y),
    )
    for ours, theirs, y in pairs:
        tree = ours(**sizes).fit(X, y, weight).tree_
        expected = theirs(**sizes, random_state=0).fit(X, y, weight).tree_
        assert sorted(tree.n_rows) == sorted(expected.n_node_samples)


@pytest.mark.parametrize("estimator", [ID3Classifier, C45Classifier])
def test_other_algorithms_keep_parts_of_a_row(estimator):
    part, whole = (estimator(min_samples_leaf=size).fit(X, Y > 0) for size in (0.5, 1))
    assert part.export_text() == whole.export_text()


def test_a_slider_cuts_the_tree_that_a_share_would_grow():
    problem = Problem("y", "regression", tuple(X))
    study = Study(X.assign(y=Y), problem, Holdout("none"))
    fit = study.fit(PRESETS["cart"].config("regression").with_values({"min_split": 0.25}))
    model = from_fit("cart", fit, problem)
    assert clone(model).fit(X, Y.rename("y")).export_text() == model.export_text()
    largest = int(np.argmax(fit.tree.n_rows * fit.tree.is_leaf))
    assert "fewer than the 175 rows" in fit.why(Node(fit.tree, largest))
