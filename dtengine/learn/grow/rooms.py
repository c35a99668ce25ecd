"""Allocates the arrays of `Work`, and enlarges them when a level needs more room.

Steps cannot allocate. Arrays are reused from level to level, since allocation would take longer
than a small level does.
"""

import math
from typing import Any

import numpy as np

from dtengine.learn.grow import records
from dtengine.learn.grow.records import (
    BIN,
    MOST_SPARSE_BINS,
    Samples,
    SplitParameters,
)
from dtengine.learn.grow.work import Scratch, Work
from dtengine.model import lookup
from dtengine.runtime.compiled import Array, helper

# Past this, a level's histograms are not kept for the next to subtract from.
MAX_HISTOGRAM_BYTES = 50_000_000
# Enlarging takes as long as a small level, so tables start with room for this many candidates.
STARTING_CANDIDATES = 6_000
PADDING = 16  # places, so that no two parts write to one cache line
NO_HISTOGRAMS = np.empty((0, 0, 0), BIN)


def new_samples(count: int, parameters: SplitParameters, is_plain: bool) -> Samples:
    outcome, weight = np.empty(count), np.ones(count) if is_plain else np.empty(count)
    size = weight if parameters.weights_are_sizes else weight.copy()
    is_centred = not (parameters.by_class or parameters.by_newton)
    residual = np.empty(count) if is_centred else outcome
    return Samples(np.empty(count, np.int32), outcome, weight, size, residual)


def new_scratch(
    n_parts: int, n_features: int, n_categories: int, histogram_length: int, width: int
) -> Scratch:
    """`width` is the number of classes, or 1. `with_room_for_level` adds the room for items."""
    child_by_bin = np.empty((n_parts, 2, histogram_length), np.int32)
    child_by_bin[:, 0] = np.arange(histogram_length)
    room = n_categories + 1 + PADDING  # missing values may be one more category
    return Scratch(
        sums=np.empty((n_parts, room, width)),
        by_category=np.empty((n_parts, 2, room)),
        order=np.empty((n_parts, 4, room), np.int64),
        sides=np.empty((n_parts, room + 8 * PADDING), np.int8),
        lookup=np.empty((n_parts, lookup.length_for(room + 2 * PADDING)), np.int32),
        child_by_bin=child_by_bin,
        by_class=np.empty((n_parts, 5, width + PADDING)),
        by_bin=np.empty((n_parts, histogram_length + PADDING)),
        sums_by_bin=np.empty((n_parts, 2 * max(histogram_length, room)), BIN),
        sparse_histograms=NO_HISTOGRAMS,
        to_beat=np.empty((n_parts, 0)),
        items=np.empty((n_parts, 0), np.int64),
        features=np.empty(n_features, np.int64),
    )


@helper
def next_level_has_room(work: Work) -> bool:
    """If not, `with_room_for_level` and `with_room_for_samples` must run."""
    state = work.state[0]
    return (
        state["next_nodes"] <= state["most_nodes"]
        and state["next_samples"] <= state["most_samples"]
        and state["next_samples"] <= len(work.samples[1 - state["turn"]].rows)
        and not state["needs_new_items"]
    )


def with_room_for_level(work: Work, n_nodes: int, n_samples: int) -> Work:
    """The work with room to search and to split a level of this size.

    What a level still needs while the next one is being made is kept.
    """
    state, scan = work.state[0], work.scan
    most_nodes, most_samples = int(state["most_nodes"]), int(state["most_samples"])
    if n_nodes <= most_nodes and n_samples <= most_samples:
        return work
    changes: dict[str, Any] = {}
    if n_nodes > most_nodes:
        at_start = min(STARTING_CANDIDATES // len(scan.columns), n_samples // 4)
        if state["levels_left"] > 0:
            at_start = min(at_start, 2 ** min(int(state["levels_left"]) - 1, 20))
        most_nodes = state["most_nodes"] = max(n_nodes + n_nodes // 2, at_start)
        scan = scan._replace(candidates=_blank_candidates(n_nodes, most_nodes, len(scan.columns)))
        changes["nodes"] = _enlarged(work.nodes, most_nodes)
        changes["chance"] = np.empty((most_nodes, len(work.corrected_columns)), records.CHANCE)
        if len(work.bins.codes):
            changes["histograms"] = _histograms_for(work, most_nodes)
    if n_samples > most_samples:
        most_samples = state["most_samples"] = n_samples
        changes["child"] = _enlarged(work.child, n_samples)
        changes["pull"] = np.empty(n_samples if work.parameters.max_surrogates else 0)
    if scan.columns["n_categories"].any():
        rooms = np.minimum(scan.columns["n_categories"] * most_nodes, most_samples)
        ends = rooms.cumsum()
        scan.columns["first_code"] = ends - rooms
        scan = scan._replace(codes=np.empty(ends[-1], np.int32), sides=np.zeros(ends[-1], np.int8))
    n_items = most_samples + most_nodes + 1 if len(scan.items) else 0
    scratch = work.scratch._replace(items=np.empty((len(work.scratch.items), n_items), np.int64))
    if len(work.bins.codes):
        scratch = scratch._replace(to_beat=np.empty((len(scratch.items), most_nodes + PADDING)))
    if len(work.by_row):
        lengths = len(scratch.items), most_nodes + 1, MOST_SPARSE_BINS + 1
        scratch = scratch._replace(sparse_histograms=np.empty(lengths, BIN))
    is_exact_boosting = work.parameters.by_newton and len(scan.items)
    if is_exact_boosting and 2 * most_samples > scratch.by_bin.shape[1]:  # each item may get a bin
        shape = len(scratch.by_bin), max(2 * most_samples, scratch.sums_by_bin.shape[1])
        scratch = scratch._replace(by_bin=np.empty(shape), sums_by_bin=np.empty(shape, BIN))
    return work._replace(scan=scan, scratch=scratch, **changes)


def with_room_for_samples(work: Work) -> Work:
    """The work with room for the next level's samples, and for their items if they are divided."""
    state, samples = work.state[0], list(work.samples)
    count, turn = int(state["next_samples"]), 1 - state["turn"]
    if count > len(samples[turn].rows):
        samples[turn] = new_samples(count, work.parameters, state["is_plain"])
        work = work._replace(samples=(samples[0], samples[1]))
    if state["needs_new_items"]:
        state["needs_new_items"] = False
        items = np.empty((len(work.scan.items), count + 1), np.int64)
        work = work._replace(scan=work.scan._replace(items=items), last_items=work.scan.items)
    return work


def _blank_candidates(n_nodes: int, most_nodes: int, n_features: int) -> Array:
    candidates = np.zeros((most_nodes, n_features), records.CANDIDATE)
    # A new page that is read before it is written, as by a scan, stops every core for a moment.
    # The spare ones are left alone, since they take no memory until they are used.
    candidates[:n_nodes].view(np.uint8).fill(0)
    return candidates


def _enlarged(array: Array, length: int) -> Array:
    if len(array) >= length:
        return array
    larger = np.empty((length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def _histograms_for(work: Work, n_nodes: int) -> tuple[Array, Array]:
    """Room for the histograms of this many nodes, or of as many as the limit allows."""
    shape = max(len(work.sparsity.dense), 1), work.bins.histogram_length
    count = max(min(n_nodes, MAX_HISTOGRAM_BYTES // (math.prod(shape) * BIN.itemsize)), 1)
    one, other = (
        _enlarged(each if len(each) else np.empty((0, *shape), BIN), count)
        for each in work.histograms
    )
    return one, other
