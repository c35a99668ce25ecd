"""Grow a tree one level at a time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.edits import Edit, Editor
from dtengine.learn.grow.candidates import Candidates
from dtengine.learn.grow.level import Children, Level, Summary, summarise
from dtengine.learn.grow.linear import with_lines
from dtengine.learn.grow.memory import check_budget
from dtengine.learn.grow.oblique import find_combinations, with_combinations
from dtengine.learn.grow.precut import learn_cuts
from dtengine.learn.grow.search import Search
from dtengine.learn.grow.select import select
from dtengine.learn.grow.surrogates import add_surrogates
from dtengine.learn.settings import RELATIVE_TIE, SIZE_SLACK, Growth, Limits
from dtengine.model import routing
from dtengine.model.conditions import MULTIWAY, NONE, Conditions, offsets, spans
from dtengine.model.routing import Arrivals, Routes
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array
from dtengine.runtime.progress import Progress, quietly
from dtengine.runtime.threads import parallel_map

BYTES_PER_ENTRY = 72  # besides 8 for each column
ENTRIES_AT_ONCE = 25_000


def training_rows(data: Dataset, growth: Growth) -> Array:
    """The rows that enter the root. As in rpart, no surrogate can place a row of blanks."""
    if data.has_gaps and not growth.is_fractional:
        rows = np.flatnonzero(~np.isnan(data.cells).all(axis=1))
        if len(rows):
            return rows
    return np.arange(len(data))


def training_rows_at(tree: Tree, node: int, data: Dataset, growth: Growth) -> tuple[Array, Array]:
    """Those that reach a node, and the fraction of each that does."""
    rows, fractions = tree.rows_at(node, data.cells)
    is_used = np.isin(rows, training_rows(data, growth), kind="table")
    return rows[is_used], fractions[is_used]


def is_too_small(size: Array, minimum: float) -> Array:
    return size < minimum - SIZE_SLACK


def gains_too_little(gain: Array, limits: Limits) -> Array:
    return gain < limits.min_gain * (1 - RELATIVE_TIE)


def grow(
    data: Dataset,
    growth: Growth,
    limits: Limits,
    edits: Sequence[Edit] = (),
    progress: Progress = quietly,
    items: list[Array] | None = None,
    start: tuple[Array, Array] | None = None,
) -> Tree:
    """`items` is `sort_columns(data)`, for callers that grow many trees on the same cells.

    `start` is the rows of a node and the fraction of each, to grow only what lies below it.
    """
    growth, limits = growth.in_rows(len(data)), limits.in_rows(growth, len(data))
    rows, fractions = start or (rows := training_rows(data, growth), np.ones(len(rows)))
    level = Level.of_rows(data, growth, rows, fractions, learn_cuts(data, growth), items)
    builder, editor = _Builder(level.summary), Editor(data, edits)

    def can_split(summary: Summary, depth: int) -> Array:
        is_large = ~is_too_small(summary.size, max(limits.min_split, 2 * growth.min_leaf))
        is_shallow = limits.max_depth is None or depth < limits.max_depth
        return is_large & ~data.target.is_pure(summary.stats) & is_shallow

    depth, root_size = 0, level.summary.size.sum()
    is_open = can_split(level.summary, depth)
    while is_open.any():
        found = Search(level, growth)
        winner = select(found, growth).winner
        gain = found.candidates.offers.score[winner, np.arange(level.n_nodes)]
        sums = find_combinations(found) if growth.oblique else {}
        gain[list(sums)] = [each.gain for each in sums.values()]
        winner[gains_too_little(gain, limits)] = NONE
        is_edited = editor.overrule(found.candidates, winner)
        builder.mark_edited(is_open, is_edited)
        if (winner == NONE).all():
            break
        is_free = (winner != NONE) & ~is_edited
        sums = {node: each for node, each in sums.items() if is_free[node]}
        winner[list(sums)] = [each.columns[0] for each in sums.values()]
        routes, conditions = make_splits(found.candidates, winner, growth)
        conditions = editor.with_thresholds(routes, conditions)
        conditions = with_combinations(conditions, {routes.condition[n]: sums[n] for n in sums})
        del found
        child, conditions, children = _send_down(level, growth, winner, routes, conditions)
        builder.add_level(is_open, routes, conditions, gain, children)

        depth += 1
        is_open = can_split(children.summary, depth)
        if is_open.any():
            _check_next_level(level, winner, children, is_open)
            level.descend(routes, child, children, is_open)
            editor.descend(routes, conditions, is_open)
        progress(1 - min(1, children.summary.size[is_open].sum() / root_size))
    del level
    tree = builder.finish(data, growth)
    # Gradient boosting counts the rows itself, as it routes them anyway.
    if growth.weights_are_sizes and growth.criterion != "newton" and (data.weight != 1).any():
        cells = data.cells if len(rows) == len(data) else data.cells[rows]
        tree = _with_row_counts(tree, cells, fractions)
    return with_lines(tree, data) if growth.leaf == "linear" else tree


def _with_row_counts(tree: Tree, cells: Array, fractions: Array) -> Tree:
    def ending(found: Arrivals) -> Array:
        return np.bincount(found.nodes, found.fractions * fractions[found.rows], len(tree))

    ends = np.sum(tree.map_arrivals(ending, cells, as_trained=True), axis=0)
    return replace(tree, n_rows=tree.sum_below(ends))


def make_splits(candidates: Candidates, winner: Array, growth: Growth) -> tuple[Routes, Conditions]:
    """The level as a forest of stumps, with children numbered from 0."""
    nodes = np.flatnonzero(winner != NONE)
    conditions = candidates.conditions(winner[nodes], nodes, growth.thresholds)
    is_multiway = conditions.kind == MULTIWAY
    present = candidates.categories(winner[nodes], nodes, is_multiway)
    n_sides = conditions.n_sides(np.arange(len(nodes)))
    counts = np.where(is_multiway, np.diff(present.start), n_sides)
    branch = spans(np.zeros_like(counts), counts)
    branch[np.repeat(is_multiway, counts)] = present.codes

    condition, n_children = np.full(len(winner), NONE), np.zeros(len(winner), int)
    condition[nodes], n_children[nodes] = np.arange(len(nodes)), counts
    return Routes.of(condition, offsets(n_children)[:-1], n_children, branch), conditions


def _send_down(
    level: Level, growth: Growth, winner: Array, routes: Routes, conditions: Conditions
) -> tuple[Array, Conditions, Children]:
    """Each entry's child, the conditions with their surrogates, and the children."""
    data, entries, n_children = level.data, level.entries, len(routes.branch)
    parent = np.repeat(np.arange(level.n_nodes), routes.n_children)
    child = np.empty(len(entries.rows), np.int32)
    widest = data.columns[winner[routes.n_children.argmax()]]
    check_budget(n_children * data.target.width * 32, widest, allowed=len(data) * 400)

    def route(conditions: Conditions) -> Summary:
        def step(start: int) -> None:
            bounds = entries.bounds.clip(start, start + ENTRIES_AT_ONCE)
            routing.step(routes, conditions, data.cells.T, bounds, entries.rows, child)

        parallel_map(step, range(0, len(child), ENTRIES_AT_ONCE), len(child))
        return summarise(data, entries, child, n_children)

    routed = route(conditions)
    known_weight = data.target.weight(routed.stats[:n_children])
    share = routing.shares_of_unknown(known_weight, parent, growth.is_fractional)
    if growth.missing == "learned":
        gaps = routed.stats[n_children + parent[::2]]
        share = learned_shares(routed.stats[:n_children], gaps, growth)
    if not growth.is_fractional and growth.max_surrogates:
        conditions = add_surrogates(level, growth, winner, conditions, child, routed)
        if routed.n_entries[n_children:].any():
            routed = route(conditions)

    summary, unknown = routed.take(slice(n_children)), routed.take(n_children + parent)
    n_copies = np.where(share > 0, unknown.n_entries, 0)
    if n_copies.any():
        # Added as totals: a child that is too small to split never gets its entries.
        summary = Summary(
            data.target.merge(summary.stats, unknown.stats, share),
            summary.size + unknown.size * share,
            summary.n_entries + n_copies,
        )
    return child, conditions, Children(parent, share, n_copies, summary)


def learned_shares(children: Array, unknown: Array, growth: Growth) -> Array:
    """All of the gaps go to the child where they gain more, or if there are none to the heavier."""
    weight, total = children[:, 0].reshape(-1, 2), (children[:, 0] * children[:, 1]).reshape(-1, 2)
    extra_weight, extra = unknown[:, :1], unknown[:, :1] * unknown[:, 1:2]
    before = total**2 / (weight + growth.ridge)
    rise = (total + extra) ** 2 / (weight + extra_weight + growth.ridge) - before
    rise[is_too_small(weight, growth.min_leaf)] = np.inf
    side = np.where(extra_weight > 0, rise, weight).argmax(axis=1)
    return np.eye(2)[side].ravel()


def _check_next_level(level: Level, winner: Array, children: Children, is_open: Array) -> None:
    copies = np.bincount(winner[children.parent], children.n_copies * is_open)
    per_entry = BYTES_PER_ENTRY + 8 * len(level.items)
    needed = children.summary.n_entries[is_open].sum() * per_entry
    check_budget(needed, level.data.columns[copies.argmax()], 3 * len(level.data) * per_entry)


class _Builder:
    """Collects the nodes of each level and joins them into a tree."""

    def __init__(self, root: Summary) -> None:
        self.n_nodes, self.n_conditions = 1, 0
        self.conditions: list[Conditions] = []
        self.fields: dict[str, list[Array]] = {}
        self._add_nodes(np.array([NONE]), np.zeros(1, np.int32), np.ones(1), root)

    def _add_nodes(self, parent: Array, branch: Array, share: Array, summary: Summary) -> None:
        nodes = {
            "parent": parent.astype(np.int32),
            "branch": branch,
            "share": share,
            "stats": summary.stats.copy(),
            "size": summary.size.copy(),
            "condition": np.full(len(parent), NONE, np.int32),
            "gain": np.zeros(len(parent)),
            "is_edited": np.zeros(len(parent), bool),
        }
        for name, values in nodes.items():
            self.fields.setdefault(name, []).append(values)

    def mark_edited(self, was_open: Array, is_edited: Array) -> None:
        self.fields["is_edited"][-1][was_open] = is_edited

    def add_level(
        self, was_open: Array, routes: Routes, splits: Conditions, gain: Array, children: Children
    ) -> None:
        """Give the last level's nodes their splits, and add their children."""
        opened, is_split = np.flatnonzero(was_open), routes.condition != NONE
        split = opened[is_split]
        self.fields["condition"][-1][split] = routes.condition[is_split] + self.n_conditions
        self.fields["gain"][-1][split] = gain[is_split]
        self.conditions.append(splits)
        parent = self.n_nodes - len(was_open) + opened[children.parent]
        self._add_nodes(parent, routes.branch, children.share, children.summary)
        self.n_nodes += len(parent)
        self.n_conditions += len(splits.column)

    def finish(self, data: Dataset, growth: Growth) -> Tree:
        nodes: Any = {name: np.concatenate(self.fields.pop(name)) for name in list(self.fields)}
        nodes["n_rows"] = nodes["size"]
        conditions = Conditions.join(self.conditions)
        ids = np.arange(self.n_nodes, dtype=np.int32)
        return Tree(data.columns, data.target, growth.is_fractional, conditions, ids, **nodes)
