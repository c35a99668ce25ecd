"""Grows gradient boosting's trees one after another, on the same features.

The trees differ only in their targets and weights. So they share one `Level` and one plan, which
goes from tree to tree without returning to Python. Their nodes stay in one `TreeBuilder` until
several can be finished together.
"""

import math
from collections.abc import Sequence

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.apply.splits import enlarge_tree
from dtengine.learn.grow.grower import steps_of_a_level
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.newton_terms import linearise
from dtengine.learn.grow.node_statistics import plant_roots
from dtengine.learn.grow.prepare.sorting import SortedFeatures
from dtengine.learn.grow.records import SAMPLE_BITS, Boosting, Loss
from dtengine.learn.grow.work import Work, tree_has_room
from dtengine.learn.settings import Growth, Limits
from dtengine.model.targets import Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray, RecordArray, helper, integer
from dtengine.runtime.progress import Progress
from dtengine.runtime.steps import FINISHED, GO_ON, NEEDS_ROOM, Plan, step

MAX_WAITING_NODES = 2_500  # finishing more at once saves no time, and they would leave the cache


class RoundGrower:
    """Grows trees of an ensemble, and adds their steps to the rows' `totals`."""

    def __init__(
        self,
        data: Dataset,
        growth: Growth,
        limits: Limits,
        prepared: SortedFeatures,
        loss: Loss,
        learning_rate: float,
        totals: FloatArray,
        targets: Sequence[Target],
    ) -> None:
        """`targets` has what each output's trees predict, and `data` has one of them."""
        start = np.arange(len(data)), np.ones(len(data))
        own = prepared._replace(items=prepared.items.copy())
        self._level = level = Level(data, growth, start, limits, prepared=own)
        ends, counts = np.empty(len(data), np.int64), np.empty((MAX_WAITING_NODES, 2), np.int64)
        boosting = Boosting(loss, float(learning_rate), totals, prepared.items, ends, counts)
        level.work = level.work._replace(boosting=boosting)
        level.state["is_plain"] &= not loss.by_class  # whose weights are hessians
        self._plan = Plan([_next_tree, *steps_of_a_level(level)], is_repeated=True)
        level.builder.counts[:] = 0
        self._targets, self._finished = targets, dict[int, Tree]()
        self._waiting: list[int] = []  # the numbers of the trees that are still in the builder

    def grow(self, numbers: range, progress: Progress) -> None:
        """Grow the trees at these places in the ensemble, in turn."""
        level, state, first = self._level, self._level.state, numbers.start
        is_bounded = len(level.directions) > 0
        while first < numbers.stop:
            state["this_tree"], state["end_tree"] = first, first + 1 if is_bounded else numbers.stop
            while self._plan.run(level):
                progress((state["this_tree"] - numbers.start + level.share_grown) / len(numbers))
            grown = range(first, int(state["this_tree"]))
            self._waiting += grown
            first = grown.stop
            if is_bounded:  # only the finished tree keeps its steps within their bounds
                self._finish()
                steps, boosting = self._finished[first - 1].estimates[:, 0], level.work.boosting
                boosting.totals[(first - 1) % len(self._targets)] += steps.take(boosting.ends)
            elif level.builder.n_nodes >= MAX_WAITING_NODES:
                self._finish()
            progress((first - numbers.start) / len(numbers))

    def take_trees(self) -> dict[int, Tree]:
        """The trees that have grown since the last call, by their numbers."""
        self._finish()
        trees, self._finished = self._finished, {}
        return trees

    def _finish(self) -> None:
        if numbers := self._waiting:
            level, targets = self._level, self._targets
            counts = level.work.boosting.counts_after[: len(numbers)]
            trees = level.builder.take_trees(counts, [targets[at % len(targets)] for at in numbers])
            self._finished |= zip(numbers, trees, strict=True)
            self._waiting, level.state["n_waiting"] = [], 0


@step(make_room=enlarge_tree)
def _next_tree(work: Work, part: int, n_parts: int) -> int:
    """Once a tree has no level left, add its steps to the totals and plant the next one.

    It finishes at `end_tree`, or sooner if the builder has `MAX_WAITING_NODES` nodes.
    """
    state = work.state[0]
    while not state["next_nodes"]:
        if state["is_planted"]:
            _close_tree(work)
        if state["this_tree"] == state["end_tree"] or work.tree_counts[0] >= MAX_WAITING_NODES:
            return FINISHED
        if not tree_has_room(work, integer(1), integer(0), integer(0)):
            return NEEDS_ROOM
        _plant_tree(work)
    return GO_ON


@helper
def _plant_tree(work: Work) -> None:
    """Make the level a new root with all the rows, and with the regression that is to be solved."""
    state, samples, boosting = work.state[0], work.samples[0], work.boosting
    output = state["this_tree"] % len(boosting.totals)
    linearise(boosting.loss, output, samples.outcome, samples.weight)
    for slot in range(len(boosting.root_items)):
        items, root_items = work.scan.items[slot], boosting.root_items[slot]
        for position in range(len(root_items)):
            items[position] = root_items[position]
    rows, ends, root = samples.rows, boosting.ends, work.tree_counts[0]
    for row in range(len(ends)):
        rows[row], ends[row] = row, root
    work.tree_counts[0] = root + 1
    state["turn"], state["levels_left"] = 0, state["most_levels"]
    state["n_nodes"], state["n_samples"] = 1, len(ends)
    work.nodes[0]["start"], work.nodes[0]["end"] = 0, len(ends)
    plant_roots(work)
    state["is_planted"], state["next_nodes"] = True, state["is_open"]


@helper
def _close_tree(work: Work) -> None:
    """Turn the last tree's means into steps, and add to each row's total the step where it ends."""
    state, boosting, stats = work.state[0], work.boosting, work.tree.stats
    counts, ends, n_waiting = boosting.counts_after, boosting.ends, state["n_waiting"]
    nodes = slice(counts[n_waiting - 1, 0] if n_waiting else 0, work.tree_counts[0])
    ridge, has_unit = work.parameters.ridge, not boosting.loss.by_class
    _turn_into_steps(work.tree.grown[nodes], stats[nodes], ridge, boosting.learning_rate, has_unit)
    totals = boosting.totals[state["this_tree"] % len(boosting.totals)]
    for row in range(0 if len(work.directions) else len(ends)):
        totals[row] += stats[ends[row] & SAMPLE_BITS, 1]
    counts[n_waiting, 0], counts[n_waiting, 1] = work.tree_counts[0], work.tree_counts[1]
    state["this_tree"] += 1
    state["is_planted"], state["n_waiting"] = False, n_waiting + 1


@helper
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
