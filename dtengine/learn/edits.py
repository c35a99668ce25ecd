"""Splits and leaves that a person chose, and how the grower obeys them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.records import NO_SPLIT
from dtengine.model.columns import Column, float32_reach
from dtengine.model.conditions import MULTIWAY, NONE
from dtengine.model.nodes import MultiwaySplit, Node, read_split
from dtengine.model.tree import Tree
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _

_UNKNOWN_COLUMN = N_("An edit splits on '{name}', which is not among the columns.")
_NO_ORDER = N_("Column '{name}' has no order, so an edit cannot give it a threshold.")

# A column's name, and the category of a multiway branch or else 0 or 1.
Path = tuple[tuple[str, str | int], ...]


@dataclass(frozen=True)
class Edit:
    """Split the node at `path` on `column`, or with no column make it a leaf.

    A path outlasts regrowth, which a node's id would not. The edit has no effect in a tree that
    lacks the path, or where the split would leave a branch without rows.
    """

    path: Path = ()
    column: str | None = None
    threshold: Any = None  # splits at value <= threshold; None finds the column's best split
    after_raising: bool = False  # the path is in the tree that pessimistic pruning leaves

    def __post_init__(self) -> None:
        if not all(isinstance(step, tuple | list) and len(step) == 2 for step in self.path):
            raise ValueError("An edit's path is made of (column, branch) steps: use path_to(node).")
        object.__setattr__(self, "path", tuple(map(tuple, self.path)))


def path_to(node: Node) -> Path:
    steps: list[tuple[str, str | int]] = []
    for above, below in pairwise(node.path):
        split = above.split
        assert split is not None
        is_multiway = isinstance(split, MultiwaySplit)
        branch = split.column.categories[below.branch] if is_multiway else below.branch
        steps.append((split.column.name, branch))
    return tuple(steps)


def edit_at(node: Node, grown: Tree, column: str | None = None, threshold: Any = None) -> Edit:
    """For a node of the pruned tree, whose path is not the grown tree's if a split was raised."""
    is_late = node.parent is not None and not node.parent.is_as_in(grown)
    return Edit(path_to(node), column, threshold, is_late)


def count_idle(edits: Sequence[Edit], tree: Tree, max_depth: int | None) -> int:
    """The splits that were asked for and could not be made."""
    latest = {e.path: e for e in edits if max_depth is None or len(e.path) < max_depth}.values()
    n_made = np.count_nonzero(tree.is_edited & ~tree.is_leaf)
    return sum(edit.column is not None for edit in latest) - int(n_made)


class Editor:
    """Follows the paths of the edits down the levels as they grow."""

    def __init__(self, data: Dataset, edits: Sequence[Edit]) -> None:
        self._columns = data.columns
        self._index = {column.name: index for index, column in enumerate(data.columns)}
        self._edits = {edit.path: edit for edit in edits if not edit.after_raising}  # the last wins
        self._prefixes = {path[:end] for path in self._edits for end in range(len(path) + 1)}
        self._paths: dict[int, Path] = {0: ()} if edits else {}
        self._thresholds: dict[int, float] = {}
        for edit in edits:
            if edit.column is not None and edit.column not in self._index:
                raise DataError(_(_UNKNOWN_COLUMN, name=edit.column))

    def overrule(self, level: Level) -> None:
        """Change the winners of the nodes that were edited."""
        self._thresholds, ids = {}, level.nodes["id"]
        for node, path in self._paths.items():
            place = int(ids.searchsorted(node))
            if (edit := self._edits.get(path)) is None or node not in ids[place : place + 1]:
                continue
            column = NONE if edit.column is None else self._index[edit.column]
            if column != NONE and level.offers["score"][place, column] == NO_SPLIT:
                continue
            if column != NONE and edit.threshold is not None:
                threshold = encode_threshold(self._columns[column], edit.threshold)
                if not _divides(level, place, column, threshold):
                    continue
                self._thresholds[node] = threshold
            level.nodes["winner"][place] = column
            level.sapling.tables.grown["is_edited"][node] = True

    def follow(self, level: Level) -> None:
        """Once the level has its splits: set their thresholds, and go on to their children."""
        _grown, _stats, routes, conditions, above = level.sapling.tables
        for node, threshold in self._thresholds.items():
            index = routes.condition[node]
            conditions.threshold[index], above[index] = threshold, np.nan
        paths = {}
        for node, path in self._paths.items():
            first, index = int(routes.first_child[node]), routes.condition[node]
            for child in range(first, first + int(routes.n_children[node])):
                column = read_split(self._columns, conditions, index).column
                branch = int(routes.branch[child])
                key = column.categories[branch] if conditions.kind[index] == MULTIWAY else branch
                if (longer := (*path, (column.name, key))) in self._prefixes:
                    paths[child] = longer
        self._paths = paths


def encode_threshold(column: Column, value: Any) -> float:
    if column.kind == "category":
        raise DataError(_(_NO_ORDER, name=column.name))
    [encoded] = column.encode(pd.Series([value]), column.recipe.unit)
    return float(float32_reach(encoded) if column.recipe.is_float32 else encoded)


def _divides(level: Level, node: int, column: int, threshold: float) -> bool:
    rows = level.entries.rows[level.nodes["start"][node] : level.nodes["end"][node]]
    values = level.data.cells[rows, column]
    return bool((values <= threshold).any() and (values > threshold).any())
