"""A row's SHAP values in words. Whoever embeds the text escapes it."""

from functools import cache

import numpy as np

from dtengine.explain.shap import VALUES_AT_ONCE, Shap
from dtengine.model.columns import Column
from dtengine.model.models import Model
from dtengine.model.targets import Classes
from dtengine.model.wording import value_text
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _, ngettext
from dtengine.runtime.progress import Progress, part, quietly

N_REASONS = 3
MOST_STEPS = 10
ROWS_AT_ONCE = 10_000
ROUNDING = 1e-10  # of the scale: a smaller value is what is left of terms that cancel


def fact(column: Column, encoded: float) -> str:
    if np.isnan(encoded):
        return _("{column} is missing", column=column.name)
    return f"{column.name} = {value_text(column, encoded)}"


def without_rounding(shap: Shap, values: Array) -> Array:
    """The last axis is the columns."""
    scale = np.maximum(np.abs(values).max(axis=-1, keepdims=True), shap.is_probability)
    return np.where(np.abs(values) > ROUNDING * scale, values, 0.0)


def ranked_columns(values: Array) -> list[int]:
    """Those with any value but 0, by its mean size. `values` is rows × columns."""
    sizes = np.abs(values).mean(axis=0)
    return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist()


def steps_of(model: Model, cells: Array, values: Array) -> tuple[list[str], list[float]]:
    """One row's facts and their values, from the largest. The smallest are taken together."""
    ranked = ranked_columns(values[None])
    n_named = MOST_STEPS - (len(ranked) > MOST_STEPS)
    names = [fact(model.columns[index], cells[index]) for index in ranked[:n_named]]
    steps = values[ranked[:n_named]].tolist()
    if others := ranked[n_named:]:
        names.append(ngettext("{n} other column", "{n} other columns", len(others)))
        steps.append(float(values[others].sum()))
    return names, steps


def main_reasons(
    model: Model, cells: Array, predicted: Array, progress: Progress = quietly
) -> dict[str, Array]:
    """The columns that speak most for each row's class, or that move its quantity most."""
    shap, by_class = Shap(model), isinstance(model.target, Classes)
    outputs = predicted if by_class else np.zeros(len(cells), int)
    texts, n_done = np.full((N_REASONS, len(cells)), "", object), 0
    at_once = min(ROWS_AT_ONCE, 1 + VALUES_AT_ONCE // len(model.columns))
    for output in np.unique(outputs).tolist():
        group = np.flatnonzero(outputs == output)
        for rows in np.split(group, range(at_once, len(group), at_once)):
            stretch = part(progress, n_done / len(cells), (n_done + len(rows)) / len(cells))
            values = without_rounding(shap, shap.values_for(cells[rows], output, stretch))
            reasons = _reasons(model, cells[rows], values, values if by_class else np.abs(values))
            texts[: len(reasons), rows] = reasons
            n_done += len(rows)
    return {f"reason_{rank}": column for rank, column in enumerate(texts, 1)}


def _reasons(model: Model, cells: Array, values: Array, strengths: Array) -> Array:
    """Ranks × rows."""

    @cache
    def told(column: int, encoded: float | None) -> str:
        return fact(model.columns[column], np.nan if encoded is None else encoded)

    signed = model.target.format.signed
    ranked = np.argsort(-strengths, axis=1, kind="stable")[:, :N_REASONS]
    picked = (np.take_along_axis(each, ranked, 1).ravel() for each in (cells, values, strengths))
    texts = [
        f"{told(column, cell if cell == cell else None)} ({signed(value)})" if strength > 0 else ""
        for column, cell, value, strength in zip(
            ranked.ravel().tolist(), *(each.tolist() for each in picked), strict=True
        )
    ]
    return np.array(texts, object).reshape(ranked.shape).T
