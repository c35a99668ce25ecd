"""Score every column in every node of a level."""

from dataclasses import dataclass

import numpy as np

from dtengine.learn.grow.candidates import Candidates
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.linear import scan_by_lines
from dtengine.learn.grow.memory import check_budget
from dtengine.learn.scans import categories, grouping, thresholds
from dtengine.learn.scans.shared import Extras, Nodes, Rules
from dtengine.learn.settings import RELATIVE_TIE, Growth
from dtengine.model.criteria import CRITERIA
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array
from dtengine.runtime.threads import parallel_map

J48_TIE = 1e-6
ROUNDING_OF_IMPURITY = 1e-14


@dataclass
class Search:
    candidates: Candidates
    extras: Extras
    weight: Array  # by node
    tolerance: Array  # by node
    traces: list[Array]  # by column, on request: the gain of the cut after each sorted item


def search(level: Level, growth: Growth, traced: bool = False) -> Search:
    scanner = _Scanner(level, growth)
    traces = [np.full(len(items) if traced else 0, np.nan) for items in level.items]

    def scan(column: int) -> None:
        if level.data.columns[column].kind == "category":
            scanner.scan_categories(column)
        else:
            scanner.scan_cuts(column, traces[column])

    if growth.leaf == "linear":
        scan_by_lines(level, growth, scanner.candidates, traces)
    else:
        parallel_map(scan, range(len(level.items)), level.n_cells)
    return Search(
        scanner.candidates, scanner.extras, scanner.nodes.weight, scanner.nodes.tolerance, traces
    )


class _Scanner:
    """Prepares what the kernels read, and picks the kernel for a column."""

    def __init__(self, level: Level, growth: Growth) -> None:
        self.level, self.growth, self.nodes = level, growth, _describe_nodes(level, growth)
        by_class = isinstance(level.data.target, Classes)
        self.rules = Rules(
            float(growth.min_leaf),
            by_class,
            growth.uses_entropy,
            growth.guarded,
            level.is_plain,
            float(growth.ridge),
        )
        self.candidates = Candidates.empty(level)
        shape = self.candidates.offers.score.shape
        self.extras = Extras(np.zeros(shape), np.ones(shape))
        self.width = self.nodes.sums.shape[1]
        self.by_mean = not by_class or (self.width == 2 and not growth.uses_entropy)
        # Of two classes, the second's weight is the sum of a 0/1 outcome.
        self.means = self.nodes._replace(sums=self.nodes.sums[:, -1:].copy())
        is_counted = growth.uses_entropy and level.is_plain
        counts = np.arange(level.summary.n_entries.max() + 1.0 if is_counted else 0.0)
        self.xlogx = counts * np.log2(np.maximum(counts, 1))

    def _by_class(self) -> Array:
        """Scratch that shares no cache line with another thread's."""
        return np.empty(self.width + 16)[: self.width]

    def scan_cuts(self, column: int, trace: Array) -> None:
        rows = column, self.level.items[column], self.level.entries
        rest = self.rules, self.candidates.offers, trace
        if self.growth.criterion == "newton":
            thresholds.scan_cuts_by_gradient(*rows, self.nodes, *rest)
        elif self.by_mean:
            thresholds.scan_cuts_by_mean(*rows, self.means, *rest)
        else:
            thresholds.scan_cuts_by_class(
                *rows,
                self.nodes,
                *rest,
                self.extras,
                self._by_class(),
                self._by_class(),
                self.xlogx,
            )

    def scan_categories(self, column: int) -> None:
        described, offers = self.level.data.columns[column], self.candidates.offers
        count = len(described.categories)
        check_budget(count * self.width * 8, described)
        scratch = categories.Scratch(
            np.empty((count, self.width)),
            np.empty(count),
            np.empty(count),
            np.empty(count),
            np.empty(count, np.int64),
            self._by_class(),
            self._by_class(),
        )
        rows, groups = (
            (column, self.level.items[column], self.level.entries),
            self.candidates.add_groups(column),
        )
        kernel = (
            categories.scan_multiway
            if self.growth.categories == "multiway"
            else categories.scan_subsets
        )
        kernel(*rows, self.nodes, self.rules, offers, self.extras, groups, scratch)
        if self.growth.categories == "grouped" and count > 2:
            room = grouping.MOST_MERGED + 1
            tables = np.empty((room, self.width)), np.empty((3, room)), np.empty(room, np.int64)
            grouping.merge_groups(
                *rows,
                self.nodes.weight,
                self.rules.min_leaf,
                offers,
                self.extras.split_info,
                self.extras.n_choices,
                groups,
                grouping.GROUPING_BITS,
                *tables,
            )
        if self.growth.criterion == "newton":  # its gain is a total, not a mean
            offers.score[column] *= np.where(offers.score[column] > 0, self.nodes.weight, 1)


def _describe_nodes(level: Level, growth: Growth) -> Nodes:
    target, entries, summary = level.data.target, level.entries, level.summary
    weight = np.ascontiguousarray(target.weight(summary.stats))
    tolerance = RELATIVE_TIE * CRITERIA[growth.criterion].impurity(summary.stats)
    if isinstance(target, Classes):
        tolerance = np.maximum(tolerance, J48_TIE if growth.guarded else ROUNDING_OF_IMPURITY)
        return Nodes(summary.stats, weight, summary.size, tolerance, entries.outcome)
    residual = entries.outcome
    if growth.criterion != "newton":  # whose penalty pulls toward 0, not toward the mean
        # Sums of raw values would lose the digits of a target such as 1e9 + noise.
        residual = residual - np.repeat(summary.stats[:, 1], summary.n_entries)
    sums = np.add.reduceat(residual * entries.weight, entries.bounds[:-1]).reshape(-1, 1)
    return Nodes(sums, weight, summary.size, tolerance, residual)
