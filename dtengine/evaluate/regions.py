"""A model's predictions over a grid of two features, for the chart of its decision regions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.model.columns import Column
from dtengine.model.models import Model, columns_read
from dtengine.runtime.compiled import Array

GRID_POINTS = 160
MAX_CATEGORIES = 40
MAX_CELLS = 2_000_000


@dataclass(frozen=True)
class Regions:
    columns: tuple[int, int]  # across and up
    axes: tuple[Array, Array]
    predicted: Array  # up × across
    held: dict[Column, float]  # the value at which each of the model's other features is held


def decision_regions(
    model: Model, data: Dataset, across: int, up: int, chosen: Mapping[int, float] | None = None
) -> Regions:
    """Predicts the grid. Other features are held at their `chosen` value, or a `typical` one."""
    used = [column for column in columns_read(model, False) if column not in (across, up)]
    axes = _axis(data, across), _axis(data, up)
    held = {column: typical(data, column) for column in used} | dict(chosen or {})
    row = np.full(len(data.columns), np.nan)
    row[list(held)] = list(held.values())
    grid, predicted = np.meshgrid(*axes), []
    # A table may have thousands of columns, or a thousand classes.
    n_parts = 1 + grid[0].size * max(len(row), model.target.width) // MAX_CELLS
    for part in np.array_split(np.arange(grid[0].size), n_parts):
        X = np.tile(row, (len(part), 1))
        X[:, across], X[:, up] = grid[0].flat[part], grid[1].flat[part]
        predicted.append(model.predict(X))
    named = {data.columns[column]: value for column, value in held.items()}
    return Regions((across, up), axes, np.concatenate(predicted).reshape(grid[0].shape), named)


def can_be_an_axis(data: Dataset, column: int) -> bool:
    has_values = bool(np.isfinite(data.X[:, column]).any())
    return has_values and len(data.columns[column].categories) <= MAX_CATEGORIES


def _axis(data: Dataset, column: int) -> Array:
    if categories := data.columns[column].categories:
        return np.arange(len(categories), dtype=float)
    values = data.X[np.isfinite(data.X[:, column]), column]
    margin = 0.04 * (np.ptp(values) or 1)
    return np.linspace(values.min() - margin, values.max() + margin, GRID_POINTS)


def typical(data: Dataset, column: int) -> float:
    """The feature's median in the training set, or its most frequent category."""
    values = data.X[~np.isnan(data.X[:, column]), column]
    if data.columns[column].kind == "category":
        return float(np.bincount(values.astype(int)).argmax())
    return float(np.quantile(values, 0.5, method="lower"))
