"""rpart's surrogates: splits on other columns that imitate a node's own, for rows with gaps."""

from typing import NamedTuple

import numpy as np

from dtengine.learn.grow.candidates import Candidates, Groups, Offers
from dtengine.learn.grow.level import ENTRY, GAP, Level, Summary
from dtengine.learn.settings import Growth
from dtengine.model.conditions import NONE, OBLIQUE, REVERSED, SUBSET, THRESHOLD, Conditions
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array, helper, kernel
from dtengine.runtime.threads import parallel_map

TIE = 1e-12


class Primaries(NamedTuple):
    """The splits to imitate."""

    bounds: Array
    column: Array  # by node, or NONE
    weight: Array  # nodes × 2: the weight that the split sent down each branch
    tie_side: Array  # by node: where a category goes if nothing else decides
    pull: Array  # by entry: its weight, negative for branch 1, and 0 if it has no value


def add_surrogates(
    level: Level, growth: Growth, winner: Array, splits: Conditions, child: Array, known: Summary
) -> Conditions:
    """`splits`, followed by their surrogates and linked to them. Every split has two children."""
    nodes = np.flatnonzero(winner != NONE)
    own_column = winner.copy()
    own_column[nodes[splits.kind == OBLIQUE]] = len(level.items)  # any column may imitate a sum
    primaries = _describe(level, own_column, nodes, child, known)
    candidates = Candidates.empty(level)

    def scan(column: int) -> None:
        items = level.items[column]
        if level.data.columns[column].kind == "category":
            _scan_groups(column, items, primaries, candidates.offers, candidates.add_groups(column))
        else:
            _scan_cuts(column, items, primaries, candidates.offers)

    parallel_map(scan, range(len(level.items)), level.n_cells)

    agreement = np.round(candidates.offers.score.T[nodes], 11)
    ranked = np.argsort(-agreement, axis=1, kind="stable")[:, : growth.max_surrogates]
    owners, ranks = np.nonzero(np.take_along_axis(agreement, ranked, axis=1) > 0)
    surrogates = candidates.conditions(ranked[owners, ranks], nodes[owners], growth.thresholds)

    positions = len(nodes) + np.arange(len(owners))
    fallback = np.full(len(nodes) + len(owners), NONE)
    fallback[np.where(ranks == 0, owners, positions - 1)] = positions
    return Conditions.of(*Conditions.join([splits, surrogates])._replace(fallback=fallback))


def _describe(level: Level, winner: Array, nodes: Array, child: Array, known: Summary) -> Primaries:
    target, stats = level.data.target, known.stats[: 2 * len(nodes)]
    weight, tie_side = np.zeros((level.n_nodes, 2)), np.zeros(level.n_nodes, np.int64)
    weight[nodes] = target.weight(stats).reshape(-1, 2)
    # rpart sends ties to its right child, which is the one with the higher mean or class index.
    means = target.estimate(stats)
    if isinstance(target, Classes):
        means = (means * np.arange(target.width)).sum(axis=1)
    means = means.reshape(-1, 2)
    tie_side[nodes] = means[:, 1] >= means[:, 0]
    pull = np.empty(len(child))
    _fill_pull(child, level.entries.weight, pull)
    return Primaries(level.entries.bounds, winner, weight, tie_side, pull)


@kernel
def _fill_pull(child: Array, weight: Array, pull: Array) -> None:
    for entry in range(len(child)):
        pull[entry] = weight[entry] * (1 - 2 * (child[entry] & 1)) if child[entry] >= 0 else 0.0


@helper
def _known_part(items: Array, primaries: Primaries, node: int) -> tuple[Array, float, float]:
    """A node's items that have a value, and their weight on each branch."""
    start, end = primaries.bounds[node], primaries.bounds[node + 1]
    first, second = primaries.weight[node, 0], primaries.weight[node, 1]
    while end > start and items[end - 1] >= GAP:
        end -= 1
        pull = primaries.pull[items[end] & ENTRY]
        first -= pull if pull > 0 else 0.0
        second += pull if pull < 0 else 0.0
    return items[start:end], first, second


@helper
def _to_beat(primaries: Primaries, node: int) -> tuple[float, float]:
    """The majority's weight, which a surrogate must exceed, and the whole."""
    first, second = primaries.weight[node, 0], primaries.weight[node, 1]
    return (first if first > second else second) + TIE * (first + second), first + second


@kernel
def _scan_cuts(column: int, items: Array, primaries: Primaries, offers: Offers) -> None:
    pull = primaries.pull
    for node in range(len(primaries.column)):
        if primaries.column[node] == NONE or primaries.column[node] == column:
            continue
        mine, first, second = _known_part(items, primaries, node)
        # Each side needs two rows that the primary split could place.
        lowest, highest, lead = -1, len(mine), 0.0
        seen = 0
        while seen < 2 and lowest + 1 < len(mine):
            lowest += 1
            seen += pull[mine[lowest] & ENTRY] != 0
        seen = 0
        while seen < 2 and highest > 0:
            highest -= 1
            seen += pull[mine[highest] & ENTRY] != 0

        # A cut agrees on `second + lead`, or on `first - lead` if reversed.
        bar, whole = _to_beat(primaries, node)
        high, low, cut, best = bar - second, first - bar, -1, 0.0
        for position in range(highest):
            lead += pull[mine[position] & ENTRY]
            if low <= lead <= high:
                continue
            if position >= lowest and mine[position] >> 32 != mine[position + 1] >> 32:
                offers.kind[column, node] = THRESHOLD if lead > high else REVERSED
                best, cut = second + lead if lead > high else first - lead, position
                bar = best + TIE * whole
                high, low = bar - second, first - bar
        if cut >= 0:
            offers.score[column, node] = best / whole
            offers.below[column, node] = mine[cut] & ENTRY
            offers.above[column, node] = mine[cut + 1] & ENTRY


@kernel
def _scan_groups(
    column: int, items: Array, primaries: Primaries, offers: Offers, groups: Groups
) -> None:
    for node in range(len(primaries.column)):
        count = groups.start[node + 1] = groups.start[node]
        if primaries.column[node] == NONE or primaries.column[node] == column:
            continue
        mine, first, second = _known_part(items, primaries, node)
        bar, whole = _to_beat(primaries, node)
        tie = TIE * whole
        default = int(second > first) if abs(first - second) > tie else primaries.tie_side[node]
        agreement, n_agree, n_differ, position = 0.0, 0, 0, 0
        while position < len(mine):
            code = mine[position] >> 32
            lead, weight, n_first, n_second = 0.0, 0.0, 0, 0
            while position < len(mine) and mine[position] >> 32 == code:
                pull = primaries.pull[mine[position] & ENTRY]
                lead += pull
                weight += abs(pull)
                n_first += pull > 0
                n_second += pull < 0
                position += 1
            if weight > 0:
                side = int(lead < 0) if abs(lead) > tie else default
                groups.codes[count], groups.sides[count] = code, side
                count += 1
                agreement += (weight + abs(lead)) / 2
                n_agree += n_second if side else n_first
                n_differ += n_first if side else n_second
        groups.start[node + 1] = count
        # rpart's own test, which turns down even a perfect surrogate.
        if agreement > bar and n_agree >= 2 and n_differ >= 2:
            offers.score[column, node], offers.kind[column, node] = agreement / whole, SUBSET
