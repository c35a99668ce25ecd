"""The misclassification error as a criterion, against a textbook and against brute force."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from dtengine import C45Classifier, CARTClassifier, ID3Classifier
from dtengine.explain.notation import PLAIN
from dtengine.explain.working.arithmetic import read_counts, working


def errors(y, weight, groups):
    return sum(weight[g].sum() - np.bincount(y[g], weight[g]).max() for g in groups) / weight.sum()


def partitions(column, is_multiway):
    values = sorted(set(column))
    if column.dtype.kind == "f":
        return [[column <= value, column > value] for value in values[:-1]]
    if is_multiway:
        return [[column == value for value in values]]
    sides = (np.isin(column, c) for n in range(1, len(values)) for c in combinations(values, n))
    return [[side, ~side] for side in sides]


@pytest.mark.parametrize("n_classes", [2, 3, 10])
@pytest.mark.parametrize("kind", [ID3Classifier, CARTClassifier])
def test_each_feature_gets_the_split_with_the_least_error(kind, n_classes):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({"n": rng.normal(size=60).round(1), "c": rng.choice(list("abcd"), 60)})
        y = rng.permutation(np.arange(60) % n_classes)
        weight = rng.uniform(1, 3, 60) if seed % 2 else np.ones(60)
        model = kind(criterion="error").fit(X, y, sample_weight=weight)
        scores = model.split_scores(X, y, sample_weight=weight)
        before = errors(y, weight, [np.ones(60, bool)])
        for name in X:
            tried = partitions(X[name].to_numpy(), kind is ID3Classifier)
            least = min(errors(y, weight, groups) for groups in tried)
            assert scores.loc[name, "error"] == pytest.approx(least)
            assert scores.loc[name, "score"] == pytest.approx(before - least)


@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier, CARTClassifier])
def test_a_split_must_lower_the_error(kind):
    X = pd.DataFrame({"x": np.arange(30.0)})
    never_a_majority = (np.arange(30) % 5 == 2).astype(int)
    assert kind(criterion="error").fit(X, never_a_majority).tree_.n_leaves == 1
    assert kind(criterion="error").fit(X, X.x > 9).tree_.n_leaves == 2


def test_missing_values_join_the_branch_where_they_are_right():
    X = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6, np.nan, np.nan]})
    y = [0, 0, 1, 1, 1, 1, 0, 0]
    model = CARTClassifier(criterion="error", missing="learned").fit(X, y)
    assert model.tree_.n_leaves == 2 and model.predict(X).tolist() == y


def test_the_working_of_two_splits_that_only_the_error_cannot_tell_apart():
    """From The Elements of Statistical Learning, section 9.2.3: both have an error of 0.25."""
    one, other = read_counts("300 100\n100 300\n\n200 400\n200 0").values()
    assert one.error == pytest.approx(0.25) == other.error and other.gini < one.gini
    assert working(other, ["error"], PLAIN)["Misclassification error"] == [
        "Error(D) = 1 - 400/800 = 0.5000",
        "Error(D₁) = 1 - 400/600 = 0.3333",
        "Error(D₂) = 1 - 200/200 = 0",
        "Weighted error = 600/800 × 0.3333 + 200/800 × 0 = 0.2500",
        "Decrease in error = 0.5000 - 0.2500 = 0.2500",
    ]
