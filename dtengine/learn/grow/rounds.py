"""Grows gradient boosting's trees one after another, on the same features.

The trees differ only in their targets and weights. So they share one `Level` and one plan, which
goes from tree to tree without returning to Python. Their nodes stay in one `TreeBuilder` until
several can be finished together. With several classes each thread has a grower, and `agenda` deals
out the work among them. With one tree in a round, threads may share its rows in `shards`.
"""

import math
import time
from collections.abc import Sequence

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.agenda import Agenda, finish_task, place_in_round, take_task, tree_of
from dtengine.learn.grow.apply.next_level import CELLS_BETWEEN_PAUSES
from dtengine.learn.grow.apply.splits import enlarge_tree
from dtengine.learn.grow.grower import steps_of_a_level
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.newton_terms import linearise, softmax
from dtengine.learn.grow.node_statistics import add_to_root, open_roots
from dtengine.learn.grow.prepare.features import SortedFeatures
from dtengine.learn.grow.records import SAMPLE_BITS, Boosting, Loss, Record
from dtengine.learn.grow.shards.layout import count_shards, for_shards, put_into_shards
from dtengine.learn.grow.shards.routing import join_statistics
from dtengine.learn.grow.sharing import BY_SHARDS, shards_of_part
from dtengine.learn.grow.trial import Trial
from dtengine.learn.grow.work import Work, tree_has_room
from dtengine.learn.settings import Growth, Limits
from dtengine.model.conditions import NONE
from dtengine.model.targets import Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray, RecordArray, helper, integer
from dtengine.runtime.progress import Progress
from dtengine.runtime.steps import FINISHED, GO_ON, NEEDS_ROOM, Plan, step

MAX_WAITING_NODES = 2_500  # finishing more at once saves no time, and they would leave the cache


class RoundGrower:
    """Grows trees of an ensemble, and adds their steps to the rows' totals."""

    def __init__(
        self,
        data: Dataset,
        growth: Growth,
        limits: Limits,
        prepared: SortedFeatures,
        loss: Loss,
        agenda: Agenda,
        learning_rate: float,
        targets: Sequence[Target],
    ) -> None:
        """`targets` has what each output's trees predict, and `data` has one of them."""
        start = np.arange(len(data)), np.ones(len(data))
        own = prepared._replace(items=prepared.items.copy())
        self._level = level = Level(data, growth, start, limits, prepared=own)
        # Every row starts at a node whose step is 0. A tree has fewer than two nodes for each row.
        ends, steps = np.zeros(len(data), np.int64), np.zeros(MAX_WAITING_NODES + 2 * len(data))
        waiting = np.empty((MAX_WAITING_NODES, 3), np.int64)
        boosting = Boosting(
            loss, agenda, float(learning_rate), prepared.items, ends, waiting, steps
        )
        level.work = level.work._replace(boosting=boosting)
        level.state["is_plain"] &= not loss.by_class  # whose weights are hessians
        entries = steps_of_a_level(level)
        if agenda.n_outputs == 1 and (n_shards := count_shards(level)) > 1:
            put_into_shards(level, n_shards, MAX_WAITING_NODES)
            entries = [_plant_pieces, _join_root, *for_shards(level, entries)]
        self._plan = Plan([_next_tree, *entries], is_repeated=True)
        level.builder.counts[:] = 0
        self._trial = Trial(level)
        self._targets, self._finished = targets, dict[int, Tree]()

    def can_share_agenda(self) -> bool:
        """Only compiled code can take a task safely. Requires that no task is wanted yet."""
        self._plan.run(self._level)  # which compiles its first step, unless the job is small
        return bool(_next_tree.address)

    def grow(self, progress: Progress) -> None:
        """Do tasks until all are taken. `progress` is told the number of rounds that are done."""
        level = self._level
        agenda = level.work.boosting.agenda
        while not agenda.is_all_taken:
            start = time.perf_counter()
            while self._plan.run(level):
                progress(agenda.rounds_done + level.share_grown / agenda.n_outputs)
            if level.state["is_on_trial"]:
                self._trial.note(time.perf_counter() - start)
            if len(level.directions):  # only the finished tree keeps its steps within their bounds
                self._finish()
                tree, boosting = self._finished[level.state["this_tree"]], level.work.boosting
                boosting.loss.totals[0] += tree.estimates[:, 0].take(boosting.ends)
            elif level.builder.n_nodes >= MAX_WAITING_NODES:
                self._finish()
            progress(agenda.rounds_done)
            while agenda.nap_if_blocked():
                progress(agenda.rounds_done)

    def take_trees(self) -> dict[int, Tree]:
        """The trees that have grown since the last call, by their numbers."""
        self._finish()
        trees, self._finished = self._finished, {}
        return trees

    def _finish(self) -> None:
        level, targets = self._level, self._targets
        waiting = level.work.boosting.waiting[: level.state["n_waiting"]]
        if numbers := waiting[:, 2].tolist():
            own_targets = [targets[at % len(targets)] for at in numbers]
            trees = level.builder.take_trees(waiting[:, :2], own_targets)
            self._finished |= zip(numbers, trees, strict=True)
            level.state["n_waiting"] = 0


@step(make_room=enlarge_tree)
def _next_tree(work: Work, part: int, n_parts: int) -> int:
    """Once a tree has no level left, add its steps to the totals. Then do tasks up to a new tree.

    It finishes if no task can start, if Python must finish the trees, or to let Python report.
    """
    state, agenda = work.state[0], work.boosting.agenda
    most_nodes, n_scores = 1 if len(work.directions) else MAX_WAITING_NODES, 0
    while not state["next_nodes"]:
        if state["is_planted"]:
            _close_tree(work)
            if state["is_on_trial"]:
                return FINISHED
        if work.tree_counts[0] >= most_nodes or n_scores >= CELLS_BETWEEN_PAUSES:
            return FINISHED
        if not tree_has_room(work, integer(1), integer(0), integer(0)):
            return NEEDS_ROOM
        task = take_task(agenda)
        if task == NONE:
            return FINISHED
        if place_in_round(agenda, task) < agenda.n_blocks:
            n_scores += _write_probabilities(work, place_in_round(agenda, task))
            finish_task(agenda)
        else:
            state["this_tree"] = tree_of(agenda, task)
            _plant_tree(work)
    return GO_ON


@helper
def _write_probabilities(work: Work, block: int) -> int:
    """Of one block of rows. Returns their number. Between trees, the samples serve as scratch."""
    boosting = work.boosting
    n_rows, n_blocks = len(boosting.ends), boosting.agenda.n_blocks
    first, end = n_rows * block // n_blocks, n_rows * (block + 1) // n_blocks
    one, other = work.samples[0].outcome, work.samples[1].outcome
    softmax(boosting.loss, first, one[: end - first], other[: end - first])
    return (end - first) * boosting.agenda.n_outputs


@helper
def _fill_root(work: Work, span: Record, grown: RecordArray, stats: FloatArray) -> None:
    """Put a span of the rows into the new root, with the regression that is to be solved."""
    samples, boosting, root = work.samples[0], work.boosting, work.tree_counts[0] - 1
    output = work.state[0]["this_tree"] % boosting.agenda.n_outputs
    rows, ends, start, end = samples.rows, boosting.ends, span["start"], span["end"]
    linearise(boosting.loss, output, slice(start, end), samples.outcome, samples.weight)
    for row in range(start, end):
        rows[row & SAMPLE_BITS], ends[row & SAMPLE_BITS] = row, root
    add_to_root(work, root, span, grown, stats)


@helper
def _plant_tree(work: Work) -> None:
    """Make the level a new root with all the rows. Any shards put in their own rows afterwards."""
    state, boosting = work.state[0], work.boosting
    for slot in range(len(boosting.root_items)):
        items, root_items = work.scan.items[slot], boosting.root_items[slot]
        for position in range(len(root_items)):
            items[position] = root_items[position]
    work.tree_counts[0] += 1
    state["turn"], state["levels_left"] = 0, state["most_levels"]
    state["n_nodes"], state["n_samples"] = 1, len(boosting.ends)
    work.nodes[0]["start"], work.nodes[0]["end"] = 0, len(boosting.ends)
    state["awaits_shards"] = len(boosting.shards.pieces) > 0
    if not state["awaits_shards"]:
        _fill_root(work, work.nodes[0], work.tree.grown, work.tree.stats)
        open_roots(work)
    state["is_planted"], state["next_nodes"] = True, state["awaits_shards"] or state["is_open"]


@step(BY_SHARDS)
def _plant_pieces(work: Work, part: int, n_parts: int) -> int:
    """At a new root, add the last tree's steps to the part's shards, and put their rows into it."""
    shards = work.boosting.shards
    for shard in shards_of_part(work, part, n_parts):
        if work.state[0]["awaits_shards"]:
            piece = shards.pieces[shard, 0, 0]
            piece["start"], piece["end"] = shards.bounds[shard], shards.bounds[shard + 1]
            _add_steps(work, slice(piece["start"], piece["end"]))
            _fill_root(work, piece, shards.grown[shard], shards.stats[shard])
    return GO_ON


@step()
def _join_root(work: Work, part: int, n_parts: int) -> int:
    """Open the root that the shards have filled. If it cannot be split, the tree is finished."""
    state = work.state[0]
    if state["awaits_shards"]:
        join_statistics(work, work.tree_counts[0] - 1)
        open_roots(work)
        state["awaits_shards"], state["next_nodes"] = False, state["is_open"]
    if state["next_nodes"]:
        return GO_ON
    _close_tree(work)
    return FINISHED


@helper
def _add_steps(work: Work, rows: slice) -> None:
    """Add to each row's total the step of the node where it ended."""
    boosting = work.boosting
    totals = boosting.loss.totals[work.state[0]["this_tree"] % boosting.agenda.n_outputs][rows]
    ends, steps = boosting.ends[rows], boosting.steps
    for row in range(len(ends)):
        totals[row] += steps[ends[row] & SAMPLE_BITS]


@helper
def _close_tree(work: Work) -> None:
    """Turn the last tree's means into steps, add them to the totals, and finish its task.

    Shards add them when the next tree is planted, since Python may have taken this one by then.
    """
    state, boosting, stats = work.state[0], work.boosting, work.tree.stats
    waiting, n_waiting = boosting.waiting, state["n_waiting"]
    nodes = slice(waiting[n_waiting - 1, 0] if n_waiting else 0, work.tree_counts[0])
    ridge, has_unit = work.parameters.ridge, not boosting.loss.by_class
    _turn_into_steps(work.tree.grown[nodes], stats[nodes], ridge, boosting.learning_rate, has_unit)
    for node in range(nodes.start, nodes.stop):
        boosting.steps[node] = stats[node, 1]
    if not (len(work.directions) or len(boosting.shards.pieces)):
        _add_steps(work, slice(0, len(boosting.ends)))
    waiting[n_waiting, 0], waiting[n_waiting, 1] = work.tree_counts[0], work.tree_counts[1]
    waiting[n_waiting, 2] = state["this_tree"]
    state["is_planted"], state["n_waiting"] = False, n_waiting + 1
    finish_task(boosting.agenda)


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
