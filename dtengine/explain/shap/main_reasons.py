"""Puts a row's SHAP values into words, for the waterfall chart and the reasons in scored files.

The text contains names from the user's table, so whoever embeds it must escape it.
"""

from functools import cache
from math import isnan

import numpy as np

from dtengine.explain.card import reason_codes
from dtengine.explain.shap.values import VALUES_AT_ONCE, Shap
from dtengine.model.columns import Column
from dtengine.model.models import Model
from dtengine.model.scorecard import Scorecard
from dtengine.model.targets import Classes
from dtengine.model.wording import percent, value_text
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _, ngettext
from dtengine.runtime.progress import Progress, part, quietly

N_REASONS = 3
MAX_STEPS = 10
ROWS_AT_ONCE = 10_000
# A reason must reach these fractions of its row's largest SHAP value, and of the output's spread.
MIN_OF_LARGEST, MIN_OF_SPREAD = 0.05, 0.01
ROUNDING = 1e-10  # of the scale: a smaller value is what is left of terms that cancel


def fact(column: Column, encoded: float) -> str:
    if np.isnan(encoded):
        return _("{column} is missing", column=column.name)
    return f"{column.name} = {value_text(column, encoded)}"


def without_rounding(shap: Shap, values: Array) -> Array:
    """Sets values that are only rounding error to 0. The last axis is the features."""
    min_scale = 1.0 if shap.is_probability else 0.0
    scale = np.maximum(np.abs(values).max(axis=-1, keepdims=True), min_scale)
    return np.where(np.abs(values) > ROUNDING * scale, values, 0.0)


def ranked_columns(values: Array) -> list[int]:
    """The features that have any effect, by mean absolute value. `values` is rows × features."""
    sizes = np.abs(values).mean(axis=0)
    return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist()


def steps_of(model: Model, X: Array, values: Array) -> tuple[list[str], list[float]]:
    """One row's feature values and their SHAP values, largest first. The smallest are summed."""
    ranked = ranked_columns(values[None])
    n_named = MAX_STEPS - 1 if len(ranked) > MAX_STEPS else MAX_STEPS
    names = [fact(model.columns[index], X[index]) for index in ranked[:n_named]]
    steps = values[ranked[:n_named]].tolist()
    if others := ranked[n_named:]:
        names.append(ngettext("{n} other feature", "{n} other features", len(others)))
        steps.append(float(values[others].sum()))
    return names, steps


def end_names(shap: Shap, X: Array, output: int) -> tuple[str, str]:
    """The labels of a waterfall's two ends. For log-odds and raw scores they give a probability."""
    model = shap.model
    if shap.is_probability or not isinstance(model.target, Classes):
        return _("expected value"), _("this row")
    first = shap.probabilities_at(shap.expected)[output]
    final = model.target.reported(model.estimate(X[None]))[0, output]
    return (
        _("expected value (probability {share})", share=percent(first)),
        _("this row (probability {share})", share=percent(final)),
    )


def main_reasons(
    model: Model, X: Array, labels: Array, progress: Progress = quietly
) -> dict[str, Array]:
    """For each row, the features that most support its class, or most change its
    predicted value.
    """
    if isinstance(model, Scorecard):  # its lines are its reasons
        return _by_rank(reason_codes(model, X, labels, N_REASONS))
    shap, by_class = Shap(model), isinstance(model.target, Classes)
    outputs = labels if by_class else np.zeros(len(X), int)
    texts, n_done = np.full((N_REASONS, len(X)), "", object), 0
    at_once = min(ROWS_AT_ONCE, 1 + VALUES_AT_ONCE // len(model.columns))
    for output in np.unique(outputs).tolist():
        group = np.flatnonzero(outputs == output)
        for rows in np.split(group, range(at_once, len(group), at_once)):
            stretch = part(progress, n_done / len(X), (n_done + len(rows)) / len(X))
            values = without_rounding(shap, shap.values_for(X[rows], output, stretch))
            strengths = values if by_class else np.abs(values)
            least = MIN_OF_LARGEST * np.abs(values).max(axis=1, keepdims=True)
            is_trivial = strengths < np.maximum(least, MIN_OF_SPREAD * _spread(shap, output))
            reasons = _reasons(model, X[rows], values, np.where(is_trivial, 0, strengths))
            texts[: len(reasons), rows] = reasons
            n_done += len(rows)
    return _by_rank(texts)


def _by_rank(texts: Array) -> dict[str, Array]:
    return {f"reason_{rank}": column for rank, column in enumerate(texts, 1)}


def _spread(shap: Shap, output: int) -> float:
    """About how much the output differs between rows, known from the model alone."""
    if shap.is_probability:
        rate = np.clip(shap.expected[output], 0, 1)
        return float(np.sqrt(rate * (1 - rate)))
    if isinstance(shap.model.target, Classes):
        return 1.0  # in log-odds
    first = shap.model.trees[0]
    return float(first.spread or np.ptp(first.predictions))


def _reasons(model: Model, X: Array, values: Array, strengths: Array) -> Array:
    """The text of each reason, as ranks × rows."""

    @cache
    def described(column: int, encoded: float | None) -> str:
        return fact(model.columns[column], np.nan if encoded is None else encoded)

    signed = model.target.format.signed
    ranked = np.argsort(-strengths, axis=1, kind="stable")[:, :N_REASONS]
    picked = (np.take_along_axis(each, ranked, 1).ravel() for each in (X, values, strengths))
    texts = [
        f"{described(column, None if isnan(encoded) else encoded)} ({signed(value)})"
        if strength > 0
        else ""
        for column, encoded, value, strength in zip(
            ranked.ravel().tolist(), *(each.tolist() for each in picked), strict=True
        )
    ]
    return np.array(texts, object).reshape(ranked.shape).T
