"""The best split that each column offers each node of a level."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dtengine.learn.grow.level import Level
from dtengine.learn.grow.thresholds import place_thresholds
from dtengine.model.conditions import NONE, REVERSED, SUBSET, Conditions, offsets, spans
from dtengine.runtime.compiled import Array

NO_SPLIT = -1.0


class Offers(NamedTuple):
    """Columns × nodes tables, filled by the scans."""

    score: Array  # the gain, or a surrogate's agreement; NO_SPLIT if there is no offer
    kind: Array
    below: Array  # the entries on either side of a cut
    above: Array


class Groups(NamedTuple):
    """One column's categories in each node: codes[start[i]:start[i + 1]], with their sides."""

    start: Array
    codes: Array
    sides: Array


@dataclass
class Candidates:
    level: Level
    offers: Offers
    groups: dict[int, Groups] = field(default_factory=dict)

    @classmethod
    def empty(cls, level: Level) -> "Candidates":
        shape = len(level.items), level.n_nodes
        tables = (np.empty(shape, dtype) for dtype in (np.int8, np.int32, np.int32))
        return cls(level, Offers(np.full(shape, NO_SPLIT), *tables))

    def add_groups(self, column: int) -> Groups:
        n_categories = len(self.level.data.columns[column].categories)
        room = min(len(self.level.entries.rows), self.level.n_nodes * n_categories)
        start = np.zeros(self.level.n_nodes + 1, np.int64)
        self.groups[column] = Groups(start, np.empty(room, np.int32), np.zeros(room, np.int8))
        return self.groups[column]

    def categories(self, columns: Array, nodes: Array, listed: Array) -> Groups:
        """The categories of the offers at (columns, nodes), where `listed`, end to end."""
        lengths = np.zeros(len(nodes), np.int64)
        picks = [
            (self.groups[column], np.flatnonzero(listed & (columns == column)))
            for column in np.unique(columns[listed]).tolist()
        ]
        for groups, picked in picks:
            lengths[picked] = groups.start[nodes[picked] + 1] - groups.start[nodes[picked]]
        start = offsets(lengths)
        joined = Groups(start, np.empty(start[-1], np.int32), np.empty(start[-1], np.int8))
        for groups, picked in picks:
            source = spans(groups.start[nodes[picked]], lengths[picked])
            target = spans(start[picked], lengths[picked])
            joined.codes[target], joined.sides[target] = groups.codes[source], groups.sides[source]
        return joined

    def place(self, columns: Array, below: Array, above: Array, rule: str) -> Array:
        """The thresholds of cuts between pairs of entries."""
        data, rows = self.level.data, self.level.entries.rows
        values = data.cells[rows[below], columns], data.cells[rows[above], columns]
        thresholds, cuts = place_thresholds(data, columns, *values, rule), self.level.cuts
        if cuts is None:
            return thresholds
        return np.where(np.isnan(cuts[columns]), thresholds, cuts[columns])

    def conditions(self, columns: Array, nodes: Array, rule: str) -> Conditions:
        """The offers at (columns, nodes) as conditions, with thresholds placed by `rule`."""
        kind = self.offers.kind[columns, nodes]
        is_cut = kind <= REVERSED
        cut = columns[is_cut], nodes[is_cut]
        thresholds, offers = np.zeros(len(nodes)), self.offers
        thresholds[is_cut] = self.place(cut[0], offers.below[cut], offers.above[cut], rule)
        groups = self.categories(columns, nodes, kind == SUBSET)
        return Conditions.of(columns, kind, thresholds, np.full(len(nodes), NONE), *groups)
