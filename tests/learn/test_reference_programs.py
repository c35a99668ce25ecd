"""Equality with Weka's J48, R's rpart and scikit-learn."""

import re

import numpy as np
import pytest
from sklearn.datasets import make_classification, make_regression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from dtengine import C45Classifier, CARTClassifier, CARTRegressor
from dtengine.learn.prune.complexity import Complexities
from dtengine.model.nodes import Node
from tests.reference_tables import ALL, CLASSIFICATION, load


def test_every_table_is_there():
    assert (len(ALL), len(CLASSIFICATION)) == (14, 11)


@pytest.mark.parametrize("name", CLASSIFICATION)
@pytest.mark.parametrize(("run", "confidence"), [("j48", 0.25), ("j48_unpruned", None)])
def test_c45_is_j48(name, run, confidence):
    table = load(name)
    expected = table.results[run]
    model = C45Classifier(confidence=confidence).fit(table.X, table.y)
    assert model.get_n_leaves() == expected["leaves"]
    assert list(model.classes_) == expected["classes"]
    np.testing.assert_allclose(
        model.predict_proba(table.X_test), expected["probabilities"], atol=1e-6
    )
    assert list(model.predict(table.X_test)) == expected["predictions"]

    def without_counts(text):
        return [re.sub(r" \([\d.,/e-]+\)$", "", line) for line in text.splitlines()]

    printed = expected["text"].split("\n\n")[1].replace("<=", "≤")
    assert without_counts(model.export_text()) == without_counts(printed)


@pytest.mark.parametrize("name", ALL)
def test_cart_is_rpart(name):
    table = load(name)
    expected = table.results["rpart"]
    estimator = CARTClassifier if name in CLASSIFICATION else CARTRegressor
    model = estimator(min_samples_split=20, min_samples_leaf=7, cp=0.01).fit(table.X, table.y)
    assert model.get_n_leaves() == expected["leaves"]
    assert model.tree_.size[0] == expected["rows_used"]
    if name in CLASSIFICATION:
        assert list(model.predict(table.X_test)) == expected["predictions"]
        np.testing.assert_allclose(
            model.predict_proba(table.X_test), expected["probabilities"], atol=1e-9
        )
    else:
        np.testing.assert_allclose(model.predict(table.X_test), expected["predictions"], rtol=1e-9)


def twins(kind, seed, **settings):
    """Our tree and scikit-learn's on the same rows, and fresh rows."""
    if kind == "squared_error":
        X, y = make_regression(1500, 6, n_informative=4, noise=20, random_state=seed)
        pair = CARTRegressor(**settings), DecisionTreeRegressor(**settings)
    else:
        X, y = make_classification(
            1500, 6, n_informative=4, n_redundant=0, n_classes=2 + seed % 2, random_state=seed
        )
        pair = (cls(criterion=kind, **settings) for cls in (CARTClassifier, DecisionTreeClassifier))
    X = X.astype(np.float32)  # what scikit-learn works in
    # Unequal weights keep two different splits from scoring the same.
    # They add up exactly, or scikit-learn would take some pure nodes for impure.
    weights = np.random.default_rng(seed).integers(1024, 2048, 1000) / 1024
    return *(model.fit(X[:1000], y[:1000], sample_weight=weights) for model in pair), X


KINDS = ["gini", "entropy", "squared_error"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", KINDS)
def test_cart_grows_scikit_learns_tree(kind, seed):
    ours, theirs, X = twins(kind, seed, min_samples_leaf=15, min_samples_split=60)
    splits = [node.split for node in Node(ours.tree_).walk()]
    assert [int(s.column.name[1:]) if s else -2 for s in splits] == list(theirs.tree_.feature)
    thresholds = [split.threshold if split else -2 for split in splits]
    np.testing.assert_allclose(thresholds, theirs.tree_.threshold, atol=1e-4)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_ccp_alpha_prunes_as_in_scikit_learn(kind):
    ours, _, _ = twins(kind, 1, min_samples_leaf=15)
    steps = Complexities.by_impurity(ours.tree_, kind.replace("entropy", "gain")).steps
    assert len(steps) > 10
    for alpha in np.sqrt(steps[1:-1] * steps[2:])[::3]:
        ours, theirs, X = twins(kind, 1, min_samples_leaf=15, ccp_alpha=alpha)
        assert ours.get_n_leaves() == theirs.get_n_leaves()
        np.testing.assert_allclose(ours.predict(X[:1000]), theirs.predict(X[:1000]))
