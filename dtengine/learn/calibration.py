"""Fits a `model.calibration.Calibration` to held-out estimates, by maximum likelihood.

`finishing` calls it after an ensemble or a rule set has been learned.
"""

import numpy as np

from dtengine.model.calibration import Calibration
from dtengine.runtime.compiled import Array, FloatArray, IndexArray

# For a model that averages votes. One whose scores are log-odds needs none, and without one its
# SHAP values stay exact.
VOTE_FLOOR = 0.01
MIN_POWER, MAX_POWER = 0.05, 10.0
# A fold that lacks a class gives it an estimate of almost 0, which must not decide the power.
MIN_ESTIMATE = 1e-12
MAX_CELLS = 2_000_000  # rows × classes that the fit looks at


def fit_calibration(
    estimates: FloatArray,
    labels: IndexArray,
    weights: FloatArray,
    floor: float,
    fits_power: bool = True,
) -> Calibration:
    """At the best fit, each class's mean probability over these rows equals its rate among them."""
    from scipy.optimize import minimize  # a tenth of a second, which a single tree never needs
    from scipy.special import log_softmax

    n_classes = estimates.shape[1]
    rows, weights = _sample_of_each_class(labels, weights * len(weights) / weights.sum(), n_classes)
    scores = np.log(np.maximum(estimates[rows] + floor, MIN_ESTIMATE))
    is_own = labels[rows, None] == np.arange(n_classes)
    totals = np.maximum(weights @ is_own, 1e-6)
    # In these units the loss curves about equally in every direction, however rare a class is.
    unit = np.sqrt(np.append(totals, totals.min() + 1))

    def loss_and_gradient(scaled: Array) -> tuple[float, Array]:
        offsets, log_power = (scaled / unit)[:-1], scaled[-1] / unit[-1]
        power = np.exp(log_power)
        logs = log_softmax(power * scores + offsets, axis=1)
        errors = weights[:, None] * (np.exp(logs) - is_own)
        # A weak prior keeps the power finite where the held-out rows are all predicted right.
        loss = log_power**2 / 2 - weights @ logs[is_own]
        gradient = np.append(errors.sum(axis=0), power * (errors * scores).sum() + log_power)
        return loss, gradient / unit

    powers = (MIN_POWER, MAX_POWER) if fits_power else (1, 1)
    bounds = [*[(None, None)] * n_classes, np.log(powers) * unit[-1]]
    start = np.append(np.log(totals / (weights @ np.exp(scores))), 0) * unit
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x / unit
    factors = np.exp(np.maximum(best[:-1] - best[:-1].max(), -200))  # none may round to 0
    # Six digits are more than the rows can tell, and come out alike on every processor.
    *short, power = (float(f"{number:.6g}") for number in (*factors, np.exp(best[-1])))
    return Calibration(tuple(short), power, floor)


def _sample_of_each_class(
    labels: IndexArray, weights: FloatArray, n_classes: int
) -> tuple[IndexArray, FloatArray]:
    """The rows to fit on and their weights. A sample of a large class stands for all of it."""
    most = max(MAX_CELLS // n_classes**2, 5)
    members = (np.flatnonzero(labels == label) for label in range(n_classes))
    rows = np.concatenate([each[:: len(each) // most + 1] for each in members])
    whole, kept = (np.bincount(labels[at], weights[at], n_classes) for at in (slice(None), rows))
    return rows, weights[rows] * whole[labels[rows]] / kept[labels[rows]]
