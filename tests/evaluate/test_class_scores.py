"""The scores of each class agree with scikit-learn's."""

import pandas as pd
import pytest
from sklearn.metrics import f1_score, recall_score

from tests.study.posing import REFERENCE, fitted, pose


def test_f1_and_specificity_are_scikit_learns_even_for_a_class_that_is_never_predicted():
    frame = pd.read_csv(REFERENCE / "glass.csv")
    study, fit = fitted(
        pose(frame, frame.columns[-1], about={"task": "classification"}, max_depth=1)
    )
    evaluation = study.evaluate(fit, "training")
    assert len(set(evaluation.predicted)) < len(evaluation.classes)
    expected = f1_score(evaluation.actual, evaluation.predicted, average=None)
    assert evaluation.f1 == pytest.approx(expected)
    others = [(evaluation.actual != c, evaluation.predicted != c) for c in range(len(expected))]
    assert evaluation.specificity == pytest.approx([recall_score(*pair) for pair in others])
