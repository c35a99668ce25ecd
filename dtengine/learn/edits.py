"""Splits and leaves that a person chose, and how the grower obeys them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.records import GIVEN, NO_SPLIT
from dtengine.model.columns import Column, as_text, float32_reach
from dtengine.model.conditions import INTERVALS, MULTIWAY, NONE, SUBSET, THRESHOLD
from dtengine.model.nodes import MultiwaySplit, Node, read_split
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _

_UNKNOWN_COLUMN = N_("An edit splits on '{name}', which is not among the columns.")
_NO_ORDER = N_("Column '{name}' has no order, so an edit cannot give it a threshold.")

_HAS_ORDER = N_(
    "Column '{name}' has an order, so an edit cuts it at thresholds and cannot group it."
)
MOST_BRANCHES = 100

# A column's name, and the category of a multiway branch or else the branch's number.
Path = tuple[tuple[str, str | int], ...]


@dataclass(frozen=True)
class Edit:
    """Split the node at `path` on `column`, or with no column make it a leaf.

    A path outlasts regrowth, which a node's id would not. The edit has no effect in a tree that
    lacks the path, or where the split would leave a branch without rows.
    """

    path: Path = ()
    column: str | None = None
    threshold: Any = (
        None  # splits at value <= threshold, or at each of several; None finds the best
    )
    after_raising: bool = False  # the path is in the tree that pessimistic pruning leaves
    groups: tuple[tuple[str, ...], ...] = ()  # a branch for each, and one for any other categories

    def __post_init__(self) -> None:
        if not all(isinstance(step, tuple | list) and len(step) == 2 for step in self.path):
            raise ValueError("An edit's path is made of (column, branch) steps: use path_to(node).")
        object.__setattr__(self, "path", tuple(map(tuple, self.path)))
        if isinstance(self.threshold, list | tuple | np.ndarray):
            object.__setattr__(self, "threshold", tuple(self.threshold))
        if any(isinstance(group, str) for group in self.groups):
            raise ValueError("An edit's groups are lists of categories: [['a', 'b'], ['c']].")
        groups = tuple(tuple(map(as_text, group)) for group in self.groups)
        object.__setattr__(self, "groups", groups)
        named = [name for group in groups for name in group]
        if len(set(named)) < len(named) or (groups and self.thresholds):
            raise ValueError("An edit has thresholds or groups, and names each category once.")
        is_flat = all(isinstance(each, Hashable) for each in self.thresholds)
        if not is_flat or max(len(groups), len(self.thresholds)) > MOST_BRANCHES:
            raise ValueError(f"An edit has at most {MOST_BRANCHES} plain thresholds or groups.")

    @property
    def thresholds(self) -> tuple[Any, ...]:
        if isinstance(self.threshold, tuple):
            return self.threshold
        return () if self.threshold is None else (self.threshold,)


class Given(NamedTuple):
    """The condition that an edit comes to in one node."""

    kind: int
    n_branches: int
    codes: Array
    sides: Array
    cuts: Array


def path_to(node: Node) -> Path:
    steps: list[tuple[str, str | int]] = []
    for above, below in pairwise(node.path):
        split = above.split
        assert split is not None
        is_multiway = isinstance(split, MultiwaySplit)
        branch = split.column.categories[below.branch] if is_multiway else below.branch
        steps.append((split.column.name, branch))
    return tuple(steps)


def edit_at(node: Node, grown: Tree, column: str | None = None, **how: Any) -> Edit:
    """For a node of the pruned tree, whose path is not the grown tree's if a split was raised."""
    is_late = node.parent is not None and not node.parent.is_as_in(grown)
    return Edit(path_to(node), column, after_raising=is_late, **how)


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
        self._given: dict[int, Given] = {}
        for edit in edits:
            if edit.column is not None and edit.column not in self._index:
                raise DataError(_(_UNKNOWN_COLUMN, name=edit.column))

    def overrule(self, level: Level) -> None:
        """Change the winners of the nodes that were edited."""
        self._given, ids = {}, level.nodes["id"]
        for node, path in self._paths.items():
            place = int(ids.searchsorted(node))
            if (edit := self._edits.get(path)) is None or node not in ids[place : place + 1]:
                continue
            column = NONE if edit.column is None else self._index[edit.column]
            if column != NONE and level.offers["score"][place, column] == NO_SPLIT:
                continue
            if column != NONE and (edit.thresholds or edit.groups):
                rows = level.entries.rows[level.nodes["start"][place] : level.nodes["end"][place]]
                given = condition_for(edit, self._columns[column], level.data.cells[rows, column])
                if given.n_branches < 2:
                    continue
                self._given[node], offer = given, level.offers[place, column]
                offer["kind"], offer["count"] = GIVEN, len(given.codes)
                offer["n_branches"], offer["gap_side"] = given.n_branches, NONE
            level.nodes["winner"][place] = column
            level.sapling.tables.grown["is_edited"][node] = True

    def follow(self, level: Level) -> None:
        """Once the level has its splits: write those that were given, and go on to the children."""
        _grown, _stats, routes, conditions, _above = level.sapling.tables
        for node, given in self._given.items():
            index = routes.condition[node]
            conditions.kind[index] = given.kind
            if given.kind == THRESHOLD:
                [conditions.threshold[index]] = given.cuts
                continue
            listed = slice(conditions.start[index], conditions.start[index + 1])
            conditions.codes[listed], conditions.sides[listed] = given.codes, given.sides
            conditions.coefficients[listed] = given.cuts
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
    if np.isnan(encoded):
        raise DataError(
            _("'{value}' is no value of column '{name}'.", value=value, name=column.name)
        )
    return float(float32_reach(encoded) if column.recipe.is_float32 else encoded)


def condition_for(edit: Edit, column: Column, values: Array) -> Given:
    """For the rows with these values. A cut or a group that would get none of them is left out."""
    values = values[~np.isnan(values)]
    if edit.thresholds:
        cuts = np.unique([encode_threshold(column, each) for each in edit.thresholds])
        cuts = cuts[np.unique(cuts.searchsorted(values))[:-1]]
        unused = np.zeros(len(cuts) * (len(cuts) > 1))
        return Given(INTERVALS if len(unused) else THRESHOLD, len(cuts) + 1, unused, unused, cuts)
    if column.kind != "category":
        raise DataError(_(_HAS_ORDER, name=column.name))
    group_of = {name: number for number, group in enumerate(edit.groups) for name in group}
    groups = np.array([group_of.get(name, len(edit.groups)) for name in column.categories])
    taken = np.unique(groups[values.astype(int)])
    codes = np.flatnonzero(np.isin(groups, taken))
    return Given(SUBSET, len(taken), codes, taken.searchsorted(groups[codes]), np.zeros(len(codes)))
