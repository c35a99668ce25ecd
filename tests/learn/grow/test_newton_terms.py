"""The regression that a round of gradient boosting solves, against the formulas."""

import math

import numpy as np
import pytest
from scipy.special import expit

from dtengine.learn.grow.newton_terms import MIN_HESSIAN, exp, newton_terms
from dtengine.learn.grow.records import Loss


def test_our_exponential_is_the_standard_one():
    random = np.random.default_rng(0)
    for x in [0.0, *random.normal(size=500), *random.uniform(-700, 700, 500)]:
        assert exp(x) == pytest.approx(math.exp(x), rel=5e-16, abs=0)


def test_the_logistic_terms_hold_for_any_total():
    totals = np.array([0, 1e-9, -0.3, 2.5, -12, 40, -40, 800, -800, 1e18, -1e18] * 2, float)
    labels, row_weights = np.repeat([0.0, 1.0], 11), np.linspace(0.5, 2, 22)
    outcome, weight = np.empty((2, 22))
    newton_terms(Loss(True, labels, row_weights, totals[None], totals[None]), 0, outcome, weight)
    hessians = np.maximum(expit(totals) * (1 - expit(totals)), MIN_HESSIAN)
    assert weight == pytest.approx(row_weights * hessians, rel=1e-13, abs=0)
    assert outcome * hessians == pytest.approx(labels - expit(totals), rel=1e-13, abs=1e-300)
