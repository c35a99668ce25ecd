"""Finds out what became of each manual edit in the current tree, and describes edits in words.

An edit can be made, replaced by a later one, or dropped because a setting has changed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from dtengine.explain.rules import merge
from dtengine.learn.edits import Edit
from dtengine.learn.paths import PathStep, bounds_of, node_at, path_by_values
from dtengine.learn.refused_edits import breaks_constraint
from dtengine.model import wording
from dtengine.model.columns import Column
from dtengine.model.nodes import Node, Split, ThresholdSplit
from dtengine.model.rows import Rows, learn_columns
from dtengine.runtime.language import N_, _
from dtengine.study.fit import Fit

MAX_LISTED = 6  # categories
NO_FEATURE = N_("Its feature is switched off, or is now of another kind.")
TOO_DEEP = N_("The maximum depth leaves no room for it.")
NO_NODE = N_("A split above it has changed, so no node has its rows any more.")
NOT_RAISED = N_("Its node came from subtree raising, and pruning no longer gives that node.")
NO_SPLIT = N_("With these settings, the node's rows cannot be split that way.")
NOT_MONOTONE = N_("It would break a monotone constraint.")
LEAF_ANYWAY = N_("With these settings, the node would not be split anyway.")


@dataclass(frozen=True)
class EditOutcome:
    edit: Edit
    status: Literal["made", "replaced", "dropped"]  # replaced by a later edit to the same node
    node: Node | None = None  # the node that holds the edit's rows
    reason: str = ""  # why it was dropped, for `_` to translate

    @property
    def by_values(self) -> Edit:
        """The edit, with its path given by feature values.

        Older links number the branches, and a number leads to other rows once a split above
        changes.
        """
        return replace(self.edit, path=path_by_values(self.node)) if self.node else self.edit


def outcomes_of(edits: Sequence[Edit], fit: Fit) -> list[EditOutcome]:
    """One outcome for each edit, including those that the fit's config had to leave out."""
    key = tuple(edits), fit.config.edits, fit.tree
    return fit.memo.get("edit outcomes", key, lambda: _outcomes(edits, fit)) if edits else []


def _outcomes(edits: Sequence[Edit], fit: Fit) -> list[EditOutcome]:
    nodes = [node_at(edit.path, fit.tree, fit.trainer.data) for edit in edits]
    # The last edit to a node counts. Those below a raised split are made after all the others.
    in_turn = sorted(range(len(edits)), key=lambda place: edits[place].after_raising)
    edit_made_at = {
        nodes[place]: place for place in in_turn if _is_made(edits[place], nodes[place], fit)
    }
    last_at = {edit.path: place for place, edit in enumerate(edits)}

    def outcome(place: int) -> EditOutcome:
        edit, node = edits[place], nodes[place]
        if edit_made_at.get(node) == place:
            return EditOutcome(edit, "made", node)
        if edit_made_at.get(node, last_at[edit.path]) > place:
            return EditOutcome(edit, "replaced", node)
        return EditOutcome(edit, "dropped", node, _why_dropped(edit, node, fit))

    return [*map(outcome, range(len(edits)))]


def _is_made(edit: Edit, node: Node | None, fit: Fit) -> bool:
    if node is None or edit not in fit.config.edits or not node.tree.is_edited[node.index]:
        return False
    if edit.after_raising and fit.config.pruning.confidence is None:
        return False
    return edit.column == (node.split.column.name if node.split else None)


def _why_dropped(edit: Edit, node: Node | None, fit: Fit) -> str:
    max_depth = fit.config.pruning.limits.max_depth
    if edit not in fit.config.edits:
        return NO_FEATURE
    if max_depth is not None and len(edit.path) + (edit.column is not None) > max_depth:
        return TOO_DEEP
    if edit.after_raising and (node is None or fit.config.pruning.confidence is None):
        return NOT_RAISED
    # Pruning spares only the edits that were made, so look for the node before pruning too.
    if node is None and node_at(edit.path, fit.trainer.grown(), fit.trainer.data) is None:
        return NO_NODE
    if breaks_constraint(edit, fit.trainer):
        return NOT_MONOTONE
    return LEAF_ANYWAY if edit.column is None else NO_SPLIT


def edit_text(edit: Edit, frame: pd.DataFrame) -> str:
    """As in "Root → age > 30: a split on income." `frame` is the table."""
    path = " → ".join([_("Root"), *(_step_text(step, frame) for step in edit.path)])
    if edit.column is None:
        return _("{path}: a leaf.", path=path)
    facts = {"path": path, "column": edit.column}
    if edit.groups:
        groups = wording.listing([f"{{{wording.category_list(group)}}}" for group in edit.groups])
        return _("{path}: a split on {column} into {groups}.", groups=groups, **facts)
    if not edit.thresholds:
        return _("{path}: a split on {column}.", **facts)
    at = wording.listing([*map(str, edit.thresholds)])
    return _("{path}: a split on {column} at {at}.", at=at, **facts)


def _step_text(step: PathStep, frame: pd.DataFrame) -> str:
    name, values = step
    if isinstance(values, str):
        return f"{name} = {values}"
    if isinstance(values, int):
        return _("{column}, branch {number}", column=name, number=values + 1)
    if not values:
        return _("{column} is missing", column=name)
    if (bounds := bounds_of(values)) is None:
        return f"{name} {wording.membership([*map(str, values)], MAX_LISTED)}"
    [column] = learn_columns(Rows(frame[[name]])) if name in frame else [Column(name)]
    if column.categories or (column.kind != "number" and not _could_be_dates(bounds)):
        column = Column(name)  # it was of another kind when the edit was made
    sides: list[tuple[Split, int]] = [
        (ThresholdSplit(column, bound), side)
        for bound, side in zip(bounds, (1, 0), strict=True)
        if math.isfinite(bound)
    ]
    return merge(sides)[0] if sides else f"{name} {_('is known')}"


def _could_be_dates(bounds: tuple[float, float]) -> bool:
    """Whether the bounds, read as microseconds, lie within the years that a date can have."""
    return all(math.isinf(bound) or -6e16 < bound < 2.5e17 for bound in bounds)
