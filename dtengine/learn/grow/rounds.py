"""Grows gradient boosting's trees one after another, on the same features.

The trees differ only in their targets and weights. So they share one `Level` and one plan, and
their nodes stay in one `TreeBuilder` until several can be finished together.
"""

import math

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.apply.splits import enlarge_tree
from dtengine.learn.grow.grower import run_with_progress, steps_of_a_level
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.node_statistics import make_roots
from dtengine.learn.grow.prepare.sorting import SortedFeatures
from dtengine.learn.grow.records import SAMPLE_BITS
from dtengine.learn.grow.work import Work, tree_has_room
from dtengine.learn.settings import Growth, Limits
from dtengine.model.targets import Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray, IndexArray, RecordArray, integer, unchecked_kernel
from dtengine.runtime.progress import Progress
from dtengine.runtime.steps import GO_ON, NEEDS_ROOM, Plan, step

MAX_WAITING_NODES = 2_500  # finishing more at once saves no time, and they would leave the cache


class RoundGrower:
    """Write a regression into `outcome` and `weight`, and `grow` adds its tree to the totals."""

    def __init__(
        self,
        data: Dataset,
        growth: Growth,
        limits: Limits,
        prepared: SortedFeatures,
        learning_rate: float,
        has_unit: bool,
    ) -> None:
        """`data` has a numeric target. `has_unit` says that it is the user's own, which also means
        that the weights stay as they are.
        """
        self._sorted_items, self._step_size = prepared.items, (float(learning_rate), has_unit)
        start = np.arange(len(data)), np.ones(len(data))
        own = prepared._replace(items=prepared.items.copy())
        self._level = level = Level(data, growth, start, limits, prepared=own)
        level.work = level.work._replace(ends=np.empty(len(data), np.int64))
        level.state["is_plain"] &= has_unit
        self.outcome, self.weight = level.samples.outcome, level.samples.weight
        self._plan = Plan([_replant, make_roots], steps_of_a_level(level))
        level.builder.counts[:] = 0
        self._finished: dict[int, Tree] = {}
        # For each tree that is still in the builder, the counts after it, and what it predicts.
        self._ends: list[list[int]] = []
        self._targets: dict[int, Target] = {}

    def grow(self, number: int, target: Target, totals: FloatArray, progress: Progress) -> None:
        """Grow the ensemble's tree of this number, and add its step for each row to `totals`."""
        level, builder = self._level, self._level.builder
        if len(self._sorted_items):
            level.scan.items[:] = self._sorted_items
        root = builder.n_nodes
        run_with_progress(self._plan, level, progress)
        (grown, stats, *_), ends = builder.tables, level.work.ends
        nodes = slice(root, builder.n_nodes)
        _turn_into_steps(grown[nodes], stats[nodes], level.parameters.ridge, *self._step_size)
        self._ends.append(builder.counts.tolist())
        self._targets[number] = target
        if len(level.directions):  # the finished tree keeps its steps within their bounds
            self._finish()
            totals += self._finished[number].estimates[:, 0].take(ends)
            return
        _add_steps(stats, ends, totals)
        if nodes.stop > MAX_WAITING_NODES:
            self._finish()

    def take_trees(self) -> dict[int, Tree]:
        """The trees that have grown since the last call, by their numbers."""
        self._finish()
        trees, self._finished = self._finished, {}
        return trees

    def _finish(self) -> None:
        if self._ends:
            trees = self._level.builder.take_trees(self._ends, self._targets.values())
            self._finished |= zip(self._targets, trees, strict=True)
            self._ends, self._targets = [], {}


@step(make_room=enlarge_tree)
def _replant(work: Work, part: int, n_parts: int) -> int:
    """Make the level one node with all the rows, which `make_roots` then makes a new root."""
    if not tree_has_room(work, integer(1), integer(0), integer(0)):
        return NEEDS_ROOM
    state, rows, ends, root = work.state[0], work.samples[0].rows, work.ends, work.tree_counts[0]
    state["turn"], state["levels_left"] = 0, state["most_levels"]
    state["n_nodes"], state["n_samples"] = 1, len(ends)
    work.nodes[0]["start"], work.nodes[0]["end"] = 0, len(ends)
    for row in range(len(ends)):
        rows[row], ends[row] = row, root
    work.tree_counts[0] = root + 1
    return GO_ON


@unchecked_kernel
def _turn_into_steps(
    grown: RecordArray, stats: FloatArray, ridge: float, learning_rate: float, has_unit: bool
) -> None:
    """Replace the means of one tree's nodes by shrunken steps, and their weights by their rows."""
    unit = math.sqrt(stats[0, 2] / stats[0, 0]) if has_unit else 1.0
    for node in range(len(grown)):
        weight, mean = stats[node, 0], stats[node, 1]
        change = learning_rate * mean * weight / (weight + ridge)
        is_rounding = abs(change) < 1e-13 * unit * learning_rate  # as at the first root
        grown[node]["size"] = stats[node, 0] = grown[node]["n_samples"]
        stats[node, 1], stats[node, 2] = 0.0 if is_rounding else change, 0.0


@unchecked_kernel
def _add_steps(stats: FloatArray, ends: IndexArray, totals: FloatArray) -> None:
    """Add to each row's total the step of the node where it ends."""
    for row in range(len(ends)):
        totals[row] += stats[ends[row] & SAMPLE_BITS, 1]
