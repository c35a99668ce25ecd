"""Score every column in every node of a level."""

import numpy as np

from dtengine.learn.grow.candidates import Candidates
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.linear import scan_by_lines
from dtengine.learn.grow.memory import check_budget
from dtengine.learn.scans import categories, grouping, thresholds
from dtengine.learn.scans.shared import Extras, Nodes, Rules, Scan
from dtengine.learn.settings import RELATIVE_TIE, Growth
from dtengine.model.criteria import CRITERIA
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array
from dtengine.runtime.threads import parallel_map

J48_TIE = 1e-6
ROUNDING_OF_IMPURITY = 1e-14


class Search:
    """Prepares what the kernels read, runs the one that suits each column, and keeps the offers."""

    def __init__(self, level: Level, growth: Growth, traced: bool = False) -> None:
        self.level, self.growth, self.nodes = level, growth, _describe_nodes(level, growth)
        by_class, by_entropy = isinstance(level.data.target, Classes), growth.uses_entropy
        min_leaf, ridge = float(growth.min_leaf), float(growth.ridge)
        self.rules = Rules(min_leaf, by_class, by_entropy, growth.guarded, level.is_plain, ridge)
        self.candidates = Candidates.empty(level)
        shape = self.candidates.offers.score.shape
        self.extras = Extras(np.zeros(shape), np.ones(shape))
        # By column, on request: the gain of the cut after each sorted item.
        self.traces = [np.full(len(items) if traced else 0, np.nan) for items in level.items]
        self.width = self.nodes.sums.shape[1]
        self.by_mean = not by_class or (self.width == 2 and not by_entropy)
        # Of two classes, the second's weight is the sum of a 0/1 outcome.
        self.means = self.nodes._replace(sums=self.nodes.sums[:, -1:].copy())
        is_counted = by_entropy and level.is_plain
        counts = np.arange(level.summary.n_entries.max() + 1.0 if is_counted else 0.0)
        self.xlogx = counts * np.log2(np.maximum(counts, 1))
        if growth.leaf == "linear":
            scan_by_lines(level, growth, self.candidates, self.traces)
        else:
            parallel_map(self._scan, range(len(level.items)), level.n_cells)

    def _by_class(self) -> list[Array]:
        """Two scratch arrays that share no cache line with another thread's."""
        return [np.empty(self.width + 16)[: self.width] for _ in range(2)]

    def _scan(self, column: int) -> None:
        level, trace, tables = (
            self.level,
            self.traces[column],
            (self.candidates.offers, self.extras),
        )
        scan = Scan(column, level.items[column], level.entries, self.nodes, self.rules, *tables)
        if level.data.columns[column].kind == "category":
            self._scan_categories(scan)
        elif self.growth.criterion == "newton":
            thresholds.scan_cuts_by_gradient(scan, trace)
        elif self.by_mean:
            thresholds.scan_cuts_by_mean(scan._replace(nodes=self.means), trace)
        else:
            known, left = self._by_class()
            thresholds.scan_cuts_by_class(scan, trace, known, left, self.xlogx)

    def _scan_categories(self, scan: Scan) -> None:
        described, scores = self.level.data.columns[scan.column], scan.offers.score[scan.column]
        count, groups = len(described.categories), self.candidates.add_groups(scan.column)
        check_budget(count * self.width * 8, described)
        sums, order = np.empty((count, self.width)), np.empty(count, np.int64)
        weight, size, key = np.empty((3, count))
        scratch = categories.Scratch(sums, weight, size, key, order, *self._by_class())
        if self.growth.categories == "multiway":
            categories.scan_multiway(scan, groups, scratch)
        else:
            categories.scan_subsets(scan, groups, scratch)
        if self.growth.categories == "grouped" and count > 2:
            room = grouping.MOST_MERGED + 1
            tables = np.empty((room, self.width)), np.empty((3, room)), np.empty(room, np.int64)
            grouping.merge_groups(scan, groups, grouping.GROUPING_BITS, *tables)
        if self.growth.criterion == "newton":  # its gain is a total, not a mean
            scores *= np.where(scores > 0, self.nodes.weight, 1)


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
