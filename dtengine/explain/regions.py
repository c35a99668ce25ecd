"""A model's answers over a grid of two columns."""

from dataclasses import dataclass

import numpy as np

from dtengine.compiled import Array
from dtengine.learn.dataset import Dataset
from dtengine.tree.columns import Column
from dtengine.tree.tree import Tree

GRID_POINTS = 160
MOST_CATEGORIES = 40


@dataclass(frozen=True)
class Regions:
    columns: tuple[int, int]  # across and up
    axes: tuple[Array, Array]
    predicted: Array  # up × across
    held: dict[Column, float]  # the other columns that the tree splits on


def decision_regions(tree: Tree, data: Dataset, across: int, up: int) -> Regions:
    """Other columns are held at their training median, or their commonest category."""
    used = set(tree.conditions.column[tree.condition[~tree.is_leaf]].tolist()) - {across, up}
    axes = _axis(data, across), _axis(data, up)
    held = {column: _typical(data, column) for column in sorted(used)}
    row = np.full(len(data.columns), np.nan)
    row[list(held)] = list(held.values())
    predicted = []
    for height in axes[1]:  # a line at a time, since a table may have thousands of columns
        cells = np.tile(row, (len(axes[0]), 1))
        cells[:, across], cells[:, up] = axes[0], height
        predicted.append(tree.predict(cells))
    named = {data.columns[column]: value for column, value in held.items()}
    return Regions((across, up), axes, np.array(predicted), named)


def can_be_an_axis(data: Dataset, column: int) -> bool:
    values = data.cells[:, column]
    return len(data.columns[column].categories) <= MOST_CATEGORIES and bool(
        np.isfinite(values).any()
    )


def _axis(data: Dataset, column: int) -> Array:
    if categories := data.columns[column].categories:
        return np.arange(len(categories), dtype=float)
    values = data.cells[np.isfinite(data.cells[:, column]), column]
    margin = 0.04 * (np.ptp(values) or 1)
    return np.linspace(values.min() - margin, values.max() + margin, GRID_POINTS)


def _typical(data: Dataset, column: int) -> float:
    values = data.cells[~np.isnan(data.cells[:, column]), column]
    if data.columns[column].kind == "category":
        return float(np.bincount(values.astype(int)).argmax())
    return float(np.quantile(values, 0.5, method="lower"))
