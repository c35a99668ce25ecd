"""Score every column in every node of a level."""

from dataclasses import dataclass

import numpy as np

from dtengine.compiled import Array
from dtengine.learn import scans
from dtengine.learn.candidates import Candidates
from dtengine.learn.level import Level
from dtengine.learn.memory import check_budget
from dtengine.learn.settings import RELATIVE_TIE, Growth
from dtengine.threads import parallel_map
from dtengine.tree.targets import Classes

J48_TIE = 1e-6
ROUNDING_OF_IMPURITY = 1e-14


@dataclass
class Search:
    candidates: Candidates
    extras: scans.Extras
    weight: Array  # by node
    tolerance: Array  # by node
    traces: list[Array]  # by column, on request: the gain of the cut after each sorted item


def search(level: Level, growth: Growth, traced: bool = False) -> Search:
    data, entries, summary = level.data, level.entries, level.summary
    by_class = isinstance(data.target, Classes)
    width = data.target.width if by_class else 1
    by_mean = not by_class or (width == 2 and not growth.uses_entropy)

    weight = np.ascontiguousarray(data.target.weight(summary.stats))
    tolerance = RELATIVE_TIE * data.target.impurity(summary.stats, growth.criterion)
    if by_class:
        tolerance = np.maximum(tolerance, J48_TIE if growth.guarded else ROUNDING_OF_IMPURITY)
    nodes = nodes_by_mean = scans.Nodes(
        summary.stats, weight, summary.size, tolerance, entries.outcome
    )
    if not by_class:
        # Sums of raw values would lose the digits of a target such as 1e9 + noise.
        residual = entries.outcome - np.repeat(summary.stats[:, 1], summary.n_entries)
        sums = np.add.reduceat(residual * entries.weight, entries.bounds[:-1])
        nodes = nodes_by_mean = nodes._replace(sums=sums.reshape(-1, 1), residual=residual)
    elif by_mean:
        nodes_by_mean = nodes._replace(sums=summary.stats[:, 1:].copy())

    rules = scans.Rules(
        float(growth.min_leaf), by_class, growth.uses_entropy, growth.guarded, level.is_plain
    )
    candidates = Candidates.empty(level)
    offers = candidates.offers
    extras = scans.Extras(np.zeros(offers.score.shape), np.ones(offers.score.shape, np.int32))

    is_counted = growth.uses_entropy and level.is_plain
    counts = np.arange(summary.n_entries.max() + 1.0 if is_counted else 0.0)
    xlogx = counts * np.log2(np.maximum(counts, 1))

    def scan(column: int) -> Array:
        items = level.items[column]
        trace = np.full(len(items), np.nan) if traced else np.empty(0)
        if data.columns[column].kind == "category":
            count = len(data.columns[column].categories)
            check_budget(count * width * 8, data.columns[column])
            scratch = scans.Scratch(
                np.empty((count, width)),
                np.empty(count),
                np.empty(count),
                np.empty(count),
                np.empty(count, np.int64),
                np.empty(width),
                np.empty(width),
            )
            kernel = scans.scan_multiway if growth.categories == "multiway" else scans.scan_subsets
            groups = candidates.add_groups(column)
            kernel(column, items, entries, nodes, rules, offers, extras, groups, scratch)
        elif by_mean:
            scans.scan_cuts_by_mean(column, items, entries, nodes_by_mean, rules, offers, trace)
        else:
            known, left = (
                np.empty(width + 16)[:width],
                np.empty(width + 16)[:width],
            )  # own cache lines
            scans.scan_cuts_by_class(
                column, items, entries, nodes, rules, offers, trace, extras, known, left, xlogx
            )
        return trace

    traces = parallel_map(scan, range(len(level.items)), level.n_cells)
    return Search(candidates, extras, weight, tolerance, traces)
