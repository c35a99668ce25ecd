"""The scores of each class agree with scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from dtengine.evaluate.gains import Gains
from tests.study.posing import REFERENCE, fitted, pose


def test_f1_and_specificity_are_scikit_learns_even_for_a_class_that_is_never_predicted():
    frame = pd.read_csv(REFERENCE / "glass.csv")
    study, fit = fitted(
        pose(frame, frame.columns[-1], about={"task": "classification"}, max_depth=1)
    )
    evaluation = study.evaluate(fit, "training")
    assert len(set(evaluation.predicted)) < len(evaluation.classes)
    expected = metrics.f1_score(evaluation.actual, evaluation.predicted, average=None)
    assert evaluation.f1 == pytest.approx(expected)
    others = [(evaluation.actual != c, evaluation.predicted != c) for c in range(len(expected))]
    assert evaluation.specificity == pytest.approx([metrics.recall_score(*pair) for pair in others])


@pytest.mark.parametrize("seed", range(5))
def test_the_roc_and_precision_recall_curves_are_scikit_learns(seed):
    random = np.random.default_rng(seed)
    probability = random.integers(0, 12, 200) / 11  # with ties, as in the leaves of a tree
    is_positive, weight = random.random(200) < probability, random.uniform(0.2, 3, 200)
    gains = Gains.of(probability, is_positive, weight)
    given = {"y_true": is_positive, "y_score": probability, "sample_weight": weight}
    false_rate, true_rate, _ = metrics.roc_curve(**given, drop_intermediate=False)
    assert gains.false_positive_rate == pytest.approx(false_rate)
    assert gains.captured == pytest.approx(true_rate)
    precision, _, _ = metrics.precision_recall_curve(is_positive, probability, sample_weight=weight)
    assert gains.precision == pytest.approx(precision[::-1])
    assert gains.average_precision == pytest.approx(metrics.average_precision_score(**given))
