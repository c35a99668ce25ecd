"""Boosting from zero, against example 8.2 of Li Hang's Statistical Learning Methods."""

import numpy as np
import pandas as pd
import pytest

from dtengine import GradientBoostedClassifier, GradientBoostedRegressor
from dtengine.explain.notation import PLAIN
from dtengine.explain.residuals import BoostingRound
from dtengine.learn.dataset import Dataset

X = pd.DataFrame({"x": np.arange(1.0, 11)})
Y = np.array([5.56, 5.70, 5.91, 6.40, 6.80, 7.05, 8.90, 8.70, 9.00, 9.05])
STUMPS = {"init": "zero", "max_depth": 1, "learning_rate": 1, "reg_lambda": 0}


def rounds_of(model, outcome):
    data = Dataset(
        columns=model.columns,
        target=model.target,
        X=X.to_numpy(),
        outcome=outcome,
        weight=np.ones(10),
        origin=np.arange(10),
    )
    return [BoostingRound.of(model, index, data) for index in range(len(model.members))]


def test_the_rounds_are_those_of_the_book():
    model = GradientBoostedRegressor(n_estimators=6, **STUMPS).fit(X, Y).model_
    rounds = rounds_of(model, Y)
    table = rounds[0].rows(PLAIN.styled("2", 2))[1]
    assert " ".join(row[-1] for row in table) == (
        "-0.68 -0.54 -0.33 0.16 0.56 0.81 -0.01 -0.21 0.09 0.14"
    )
    assert {row[2] for row in table} == {"0"}
    # The book rounds to two decimals at every step.
    losses = [each.squared_errors[1] for each in rounds]
    assert losses == pytest.approx([1.93, 0.79, 0.47, 0.30, 0.23, 0.17], abs=0.015)
    final = [5.63, 5.63, 5.82, 6.56, 6.83, 6.83, 8.95, 8.95, 8.95, 8.95]
    assert rounds[-1].after == pytest.approx(final, abs=0.015)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_from_zero_every_class_starts_equally_likely(n_classes):
    labels = np.arange(10) // 3 % n_classes
    fitted = GradientBoostedClassifier(n_estimators=1, min_child_weight=0, **STUMPS).fit(X, labels)
    last = rounds_of(fitted.model_, labels.astype(float))[-1]
    assert last.before == pytest.approx(1 / n_classes)
    assert last.actual.tolist() == (labels == n_classes - 1).tolist()
    assert last.after == pytest.approx(fitted.predict_proba(X)[:, -1])
