"""Edits: the splits and leaves that a user chooses by hand.

An edit names its node by a path from `paths`, so it survives regrowth. `grow.editor` applies edits
during growth, and `prune.late_edits` applies those that were made below a raised subtree.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from dtengine.learn.dataset import Dataset
from dtengine.learn.paths import Path, has_values, node_at, path_by_values
from dtengine.model.columns import Column, as_text, float32_reach
from dtengine.model.conditions import INTERVALS, SUBSET, THRESHOLD
from dtengine.model.nodes import Node
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array, FloatArray
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _

_UNKNOWN_COLUMN = N_("An edit splits on '{name}', which is not one of the features.")
_NO_ORDER = N_("The feature '{name}' has no order, so an edit cannot give it a threshold.")

_HAS_ORDER = N_(
    "The feature '{name}' has an order, so an edit must split it at thresholds and "
    "cannot group its values."
)
MAX_BRANCHES = 100


@dataclass(frozen=True)
class Edit:
    """Split the node at `path` on `column`, or with no column make it a leaf.

    A path outlasts regrowth, which a node's id would not; `paths` describes its steps. The edit
    has no effect in a tree that lacks the path, or where the split would leave a branch without
    rows.
    """

    path: Path = ()
    column: str | None = None
    # Splits at value <= threshold, or at each of several. None finds the best threshold.
    threshold: Any = None
    after_raising: bool = False  # the path is in the tree that pessimistic pruning leaves
    groups: tuple[tuple[str, ...], ...] = ()  # a branch for each, and one for any other categories
    # Missing values that neither a surrogate nor a majority can place get a branch of their own.
    missing_branch: bool = True
    takes_nearest: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not all(isinstance(step, tuple | list) and len(step) == 2 for step in self.path):
            raise ValueError("An edit's path is made of (column, branch) steps: use path_to(node).")
        path = ((name, tuple(on) if isinstance(on, list) else on) for name, on in self.path)
        object.__setattr__(self, "path", tuple(path))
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
        if not is_flat or max(len(groups), len(self.thresholds)) > MAX_BRANCHES:
            raise ValueError(f"An edit has at most {MAX_BRANCHES} plain thresholds or groups.")

    @property
    def thresholds(self) -> tuple[Any, ...]:
        if isinstance(self.threshold, tuple):
            return self.threshold
        return () if self.threshold is None else (self.threshold,)


class FoldEdit(Edit):
    """An edit in a fold of cross-validation, where the splits above it fall a little differently.

    It follows the branch whose rows are most like its own, so that the fold's tree has it too.
    """

    takes_nearest = True


def edits_for_folds(
    edits: Sequence[Edit], data: Dataset, tree_for: Callable[[Edit], Tree]
) -> tuple[Edit, ...]:
    """The edits to apply in cross-validation, without those whose node no longer exists.

    `tree_for` gives the tree, grown on all of `data`, in which to look for an edit's node.
    """
    return tuple(
        FoldEdit(**vars(edit)) if has_values(edit.path) else edit
        for edit in edits
        if not has_values(edit.path) or node_at(edit.path, tree_for(edit), data, edit.takes_nearest)
    )


class EditCondition(NamedTuple):
    """The condition that an edit becomes in one node, given the rows there."""

    kind: int
    n_branches: int
    codes: Array
    sides: Array
    cuts: FloatArray

    def branches_of(self, values: FloatArray) -> Array:
        """For values that are not missing."""
        if self.kind == SUBSET:
            return self.sides[self.codes.searchsorted(values)]
        return self.cuts.searchsorted(values)


def edit_at(node: Node, grown: Tree, column: str | None = None, **how: Any) -> Edit:
    """For a node of the pruned tree, whose path is not the grown tree's if a split was raised."""
    is_late = node.parent is not None and not node.parent.is_as_in(grown)
    return Edit(path_by_values(node), column, after_raising=is_late, **how)


def count_idle(edits: Sequence[Edit], tree: Tree, max_depth: int | None) -> int:
    """The number of splits that the edits ask for and that could not be made."""
    latest = {e.path: e for e in edits if max_depth is None or len(e.path) < max_depth}.values()
    n_made = np.count_nonzero(tree.is_edited & ~tree.is_leaf)
    return sum(edit.column is not None for edit in latest) - int(n_made)


def suits(edit: Edit, column: Column) -> bool:
    """Whether its thresholds or groups mean anything for a column of this kind."""
    try:
        if edit.thresholds or edit.groups:
            condition_for(edit, column, np.zeros(0))
    except DataError:
        return False
    return True


def encode_threshold(column: Column, value: Any) -> float:
    if column.kind == "category":
        raise DataError(_(_NO_ORDER, name=column.name))
    [encoded] = column.encode(pd.Series([value]), column.recipe.unit)
    if np.isnan(encoded):
        raise DataError(
            _("'{value}' is not a value of the feature '{name}'.", value=value, name=column.name)
        )
    return float(float32_reach(encoded) if column.recipe.is_float32 else encoded)


def condition_for(edit: Edit, column: Column, values: FloatArray) -> EditCondition:
    """For the rows with these values. A cut or a group that would get none of them is left out."""
    values = values[~np.isnan(values)]
    if edit.thresholds:
        cuts = np.unique([encode_threshold(column, each) for each in edit.thresholds])
        cuts = cuts[np.unique(cuts.searchsorted(values))[:-1]]
        unused = np.zeros(len(cuts) if len(cuts) > 1 else 0)
        return EditCondition(
            INTERVALS if len(unused) else THRESHOLD, len(cuts) + 1, unused, unused, cuts
        )
    if column.kind != "category":
        raise DataError(_(_HAS_ORDER, name=column.name))
    group_of = {name: number for number, group in enumerate(edit.groups) for name in group}
    groups = np.array([group_of.get(name, len(edit.groups)) for name in column.categories])
    taken = np.unique(groups[values.astype(int)])
    codes = np.flatnonzero(np.isin(groups, taken))
    return EditCondition(
        SUBSET, len(taken), codes, taken.searchsorted(groups[codes]), np.zeros(len(codes))
    )
