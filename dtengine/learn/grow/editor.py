"""Applies a user's edits while the tree grows.

At each level, `grower` calls `Editor.overrule` after the search has chosen its splits, and
`Editor.follow` after they are written into the tree. `learn.edits` defines an edit.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.edits import _UNKNOWN_COLUMN, Edit, EditCondition, condition_for
from dtengine.learn.grow.constrained import ConstrainedSelector
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.records import GIVEN, NO_SPLIT
from dtengine.learn.paths import branch_for
from dtengine.model.conditions import NONE, THRESHOLD
from dtengine.model.nodes import read_split
from dtengine.model.routing import share_taken
from dtengine.runtime.compiled import FloatArray, IndexArray
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _


class Editor:
    """Follows the paths of the edits down the levels as they grow."""

    def __init__(self, data: Dataset, edits: Sequence[Edit]) -> None:
        self._columns = data.columns
        self._index = {column.name: index for index, column in enumerate(data.columns)}
        # For each node of the level, the edits that are for it or for a node below it.
        self._waiting = {0: [edit for edit in edits if not edit.after_raising]}
        self._rows: dict[int, IndexArray] = {}
        self._depth = 0
        self._given: dict[int, EditCondition] = {}
        for edit in edits:
            if edit.column is not None and edit.column not in self._index:
                raise DataError(_(_UNKNOWN_COLUMN, name=edit.column))

    @property
    def has_more(self) -> bool:
        """Whether any edit is for this level or a deeper one."""
        return any(self._waiting.values())

    def overrule(self, level: Level, selector: ConstrainedSelector | None) -> None:
        """Replace the winning feature, or the whole split, of each node that was edited.

        An edit that would break one of the `selector`'s monotone constraints is not made.
        """
        self._given, self._rows, ids = {}, {}, level.nodes["id"]
        for node, waiting in self._waiting.items():
            place = int(ids.searchsorted(node))
            if node not in ids[place : place + 1]:
                continue
            samples = slice(level.nodes["start"][place], level.nodes["end"][place])
            self._rows[node] = rows = level.samples.rows[samples]
            if not (own := [edit for edit in waiting if len(edit.path) == self._depth]):
                continue
            edit = own[-1]  # the last one wins
            column = NONE if edit.column is None else self._index[edit.column]
            if column != NONE and level.candidates["score"][place, column] == NO_SPLIT:
                continue
            own_winner, own_candidates = (
                level.nodes["winner"][place],
                level.candidates[place].copy(),
            )
            if column != NONE and (edit.thresholds or edit.groups):
                values = level.data.X[rows, column]
                given = condition_for(edit, self._columns[column], values)
                if given.n_branches < 2:
                    continue
                self._given[node], candidate = given, level.candidates[place, column]
                candidate["kind"], candidate["count"] = GIVEN, len(given.codes)
                candidate["n_branches"], candidate["gap_side"] = given.n_branches, NONE
                if edit.missing_branch and _would_stop(level, samples, given, values):
                    candidate["n_branches"] = given.n_branches + 1
                    candidate["gap_side"] = given.n_branches
            level.nodes["winner"][place] = column
            complete = partial(self._write_given, level, node)
            if selector and column != NONE and len(selector.failing(np.array([place]), complete)):
                level.nodes["winner"][place], level.candidates[place] = own_winner, own_candidates
                self._given.pop(node, None)
                continue
            level.builder.tables.grown["is_edited"][node] = True

    def _write_given(self, level: Level, node: int) -> None:
        """Write the node's thresholds or groups into its condition, if the user gave any."""
        if (given := self._given.get(node)) is None:
            return
        _grown, _stats, routes, conditions, _above = level.builder.tables
        index = routes.condition[node]
        conditions.kind[index] = given.kind
        if given.kind == THRESHOLD:
            [conditions.threshold[index]] = given.cuts
            return
        listed = slice(conditions.start[index], conditions.start[index + 1])
        conditions.codes[listed] = given.codes
        conditions.sides[listed] = given.sides
        conditions.coefficients[listed] = given.cuts

    def follow(self, level: Level) -> None:
        """Write the splits that the user gave, and pass the deeper edits on to the children."""
        _grown, _stats, routes, conditions, _above = level.builder.tables
        for node in self._given:
            self._write_given(level, node)
        below = defaultdict(list)
        for node, rows in self._rows.items():
            first = int(routes.first_child[node])
            count = int(routes.n_children[node])
            if not count:
                continue
            split = read_split(self._columns, conditions, routes.condition[node])
            branches = routes.branch[first : first + count].tolist()
            for edit in (each for each in self._waiting[node] if len(each.path) > self._depth):
                step = edit.path[self._depth]
                branch = branch_for(step, split, branches, level.data, rows, edit.takes_nearest)
                if branch is not None:
                    below[first + branches.index(branch)].append(edit)
        self._waiting, self._depth = below, self._depth + 1


def _would_stop(level: Level, samples: slice, given: EditCondition, values: FloatArray) -> bool:
    """Whether rows with a missing value would end at the node, in training or in prediction.

    Only a two-way split has surrogates, and with more branches there may be no majority either.
    """
    is_known = ~np.isnan(values)
    if level.growth.is_fractional or given.n_branches < 3 or is_known.all():
        return False
    branches = given.branches_of(values[is_known])
    sizes = level.samples.size[samples]
    weights = np.bincount(branches, level.samples.weight[samples][is_known])
    # They would train the heaviest branch, and be predicted by the one with the most rows.
    fullness = np.bincount(branches, sizes[is_known])
    fullness[weights.argmax()] += sizes[~is_known].sum()
    return not all(share_taken(each.max() / each.sum(), False) for each in (weights, fullness))
