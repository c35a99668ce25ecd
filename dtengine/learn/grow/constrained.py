"""Chooses each node's split under monotone constraints, in place of a plain `select`.

`scans.monotone` checks the candidates against their nodes' bounds. It cannot know where surrogates
or a majority will send the rows with a missing value. So such a winner is also given a trial: it
is applied, checked on its real branches, and taken back. If it fails, the next best feature wins.
"""

from collections.abc import Callable
from copy import copy

import numpy as np

from dtengine.learn.grow.apply.splits import splitting_steps
from dtengine.learn.grow.bounds import bounds_for, predictions_of
from dtengine.learn.grow.find.scans import monotone
from dtengine.learn.grow.find.select import select
from dtengine.learn.grow.find.surrogates import routing_steps
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.node_statistics import merge
from dtengine.learn.grow.records import NO_SPLIT, TreeArrays
from dtengine.learn.grow.sharing import nodes_among
from dtengine.learn.grow.tree_builder import with_room
from dtengine.model.bounds import UNBOUNDED, Range, bound_children
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import FloatArray, IndexArray, RecordArray, kernel
from dtengine.runtime.threads import in_parts


class ConstrainedSelector:
    """Keeps the bounds of every node of the trees that grow in one `Level`."""

    def __init__(self, level: Level, root_range: Range = UNBOUNDED) -> None:
        self._level = level
        self._ranges = np.full((level.builder.n_nodes, 2), root_range)

    def select(self, checks_all: bool = False) -> None:
        """Give each node its best allowed split. `search` must have filled the candidates.

        `checks_all` also corrects the candidates that cannot win, for an edit or an explanation.
        """
        level, growth = self._level, self._level.growth
        ranges = self._ranges[level.nodes["id"]]
        self.bounds = bounds_for(level.stats, ranges, level.data.target, growth)
        states = np.zeros(level.candidates.shape, np.int8)
        # A split with a lower gain can have a higher gain ratio.
        checks_all = checks_all or level.parameters.by_ratio
        checks = monotone.Checks(
            level.directions, self.bounds, states, checks_all, growth.categories == "subsets"
        )
        while True:
            self._check_candidates(checks)
            select(level)
            winners = level.nodes["winner"]
            places = np.flatnonzero(winners != NONE)
            places = places[states[places, winners[places]] == monotone.NEEDS_TRIAL]
            failed = self.failing(places) if len(places) else places
            if not len(failed):
                break
            states[places, winners[places]] = monotone.CHECKED
            level.candidates["score"][failed, winners[failed]] = NO_SPLIT

    def _check_candidates(self, checks: monotone.Checks) -> None:
        level = self._level
        given = level.parameters, level.scan, level.nodes, level.samples, level.bins, checks
        width = level.data.target.width if level.parameters.by_class else 1

        def check(first_sample: int, end_sample: int) -> None:
            first, end = nodes_among(level.nodes, first_sample, end_sample)
            if first < end:
                largest = (level.nodes["end"] - level.nodes["start"])[first:end].max()
                groups = monotone.Groups.of(int(largest), width)
                monotone.check_candidates(*given, groups, first, end)

        in_parts(check, level.n_samples, level.n_samples)

    def failing(self, places: IndexArray, complete: Callable[[], None] | None = None) -> IndexArray:
        """Those of the level's nodes at `places` whose winning split breaks a constraint.

        `complete` writes the conditions that `apply.splits` leaves to its caller.
        """
        level, builder = self._level, self._level.builder
        trial, scan = copy(level), level.scan
        # A node's categories are found by its place, so the others stay, but without a split.
        nodes = level.nodes.copy()
        nodes["winner"] = NONE
        nodes["winner"][places] = level.nodes["winner"][places]
        if level.parameters.max_surrogates:  # their search overwrites these
            scan = scan._replace(
                candidates=level.candidates.copy(), codes=scan.codes.copy(), sides=scan.sides.copy()
            )
        trial.work = level.work._replace(nodes=nodes, scan=scan)
        (n_nodes, n_conditions), ids = builder.counts.tolist(), level.nodes["id"][places]
        trial.run(*splitting_steps(trial))
        if complete:
            complete()
        trial.run(*routing_steps(trial))
        _add_unknown(trial.nodes, builder.tables, builder.n_nodes, level.parameters.by_class)

        rises = self._bound_children(ids, n_nodes)

        grown, routes = builder.tables.grown, builder.tables.routes
        routes.condition[ids], routes.n_children[ids], grown["gain"][ids] = NONE, 0, 0.0
        builder.counts[:] = n_nodes, n_conditions
        # With half the margin, rounding cannot fail a split that the scan rightly allowed.
        return places[rises <= self.bounds["margin"][places] / 2]

    def bound_new_children(self) -> None:
        """Work out the bounds of the children of this level's nodes."""
        ids, routes = self._level.nodes["id"].copy(), self._level.builder.tables.routes
        if self._level.state["next_nodes"]:
            self._bound_children(
                ids, self._level.builder.n_nodes - int(routes.n_children[ids].sum())
            )

    def _bound_children(self, parents: IndexArray, first_child: int) -> FloatArray:
        """Work out the bounds of the nodes from `first_child` on.

        Returns each parent's least step between branches, in the direction of its split's feature.
        """
        level, tables = self._level, self._level.builder.tables
        n_nodes = level.builder.n_nodes
        predictions, rises = np.empty(n_nodes), np.empty(len(parents))
        stats = tables.stats[first_child:n_nodes]
        predictions[first_child:] = predictions_of(stats, level.data.target, level.growth.ridge)
        self._ranges = with_room(self._ranges, n_nodes)
        splits = tables.routes, tables.conditions, level.directions
        bound_children(*splits, parents, predictions, self._ranges, rises)
        return rises


@kernel
def _add_unknown(nodes: RecordArray, tables: TreeArrays, n_nodes: int, by_class: bool) -> None:
    """Add each child's share of its parent's unknown samples to its statistics, as growth will.

    Reads the statistics of each node's unknown samples at `n_nodes + place`.
    Writes the children's statistics in `tables`.
    Requires `send_down` to have run.
    """
    grown, stats, routes, _, _ = tables
    for place in range(len(nodes)):
        node = nodes[place]
        if node["winner"] != NONE and grown[n_nodes + place]["n_samples"]:
            first = routes.first_child[node["id"]]
            for child in range(first, first + routes.n_children[node["id"]]):
                if grown[child]["share"] > 0:
                    merge(stats[child], stats[n_nodes + place], grown[child]["share"], by_class)
