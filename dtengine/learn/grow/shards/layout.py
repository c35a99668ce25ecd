"""Decides whether a table's rows are put into shards, and gives a level the steps for them."""

import numpy as np

from dtengine.learn.grow.apply.partition import move_samples
from dtengine.learn.grow.apply.route_rows import note_ends, send_down
from dtengine.learn.grow.find.scans.bins import scan_bins
from dtengine.learn.grow.find.scans.chance import correct_scores
from dtengine.learn.grow.find.search import search_steps
from dtengine.learn.grow.find.surrogates import routing_steps
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.records import BIN, GROWN, PIECE, Shards
from dtengine.learn.grow.rooms import MAX_HISTOGRAM_BYTES, PADDING
from dtengine.learn.grow.shards import routing, scanning
from dtengine.learn.grow.sharing import efforts_of_bins, parts_for
from dtengine.runtime.steps import Entry

# Two shards pay from this many rows on, and so many more for each bin of the widest level.
FEWEST_ROWS, ROWS_PER_BIN = 8_000, 0.1
MOST_SHARDS, MOST_LEVELS = 8, 10


def count_shards(level: Level) -> int:
    """A power of two, so that most machines' cores get equally many."""
    growth, n_levels = level.growth, int(level.state["most_levels"])
    steps = {*search_steps(level), *routing_steps(level)}
    if steps - {scan_bins, correct_scores, send_down} or growth.is_monotone or growth.oblique:
        return 1  # some step needs each node's samples in one stretch
    if not 0 < n_levels <= MOST_LEVELS:
        return 1
    widest, length = 2 ** (n_levels - 1), level.bins.histogram_length
    if widest * len(level.scan.columns) * length * BIN.itemsize > MAX_HISTOGRAM_BYTES:
        return 1  # the level could not keep every node's histograms
    for_two = FEWEST_ROWS + ROWS_PER_BIN * widest * level.bins.n_bins.sum()
    wanted = parts_for(level.n_samples, int(for_two), MOST_SHARDS)
    return 2 ** (int(wanted).bit_length() - 1)


def put_into_shards(level: Level, n_shards: int, n_earlier: int) -> None:
    """The builder holds up to `n_earlier` nodes of earlier trees."""
    work, widest = level.work, 2 ** (int(level.state["most_levels"]) - 1)
    columns, length = work.scan.columns, work.bins.histogram_length
    # A full tree, and then the places for its last level's unknown samples.
    most_nodes = n_earlier + 4 * widest + widest
    shards = Shards(
        bounds=np.arange(n_shards + 1) * level.n_samples // n_shards,
        pieces=np.empty((n_shards, 2, widest + PADDING), PIECE),
        grown=np.empty((n_shards, most_nodes + PADDING), GROWN),
        stats=np.empty((n_shards, most_nodes + PADDING, work.tree.stats.shape[1])),
        histograms=np.empty((n_shards, (widest + 1) // 2, len(columns), length), BIN),
        powers=np.empty((n_shards, widest, len(work.corrected_columns), 2 * length), BIN),
    )
    level.work = work._replace(boosting=work.boosting._replace(shards=shards))
    columns["effort_so_far"] = efforts_of_bins(columns, work.bins).cumsum()


def for_shards(level: Level, steps: list[Entry]) -> list[Entry]:
    """The steps of a level, with those that read the samples replaced."""
    for_chance = [scanning.sum_powers] if len(level.corrected_columns) else []
    replacements: dict[Entry, list[Entry]] = {
        scan_bins: [scanning.count_pieces, scanning.gather, *for_chance, scanning.scan_gathered],
        send_down: [routing.send_pieces, routing.join_children],
        note_ends: [],
        move_samples: [routing.move_pieces],
    }
    return [new for old in steps for new in replacements.get(old, [old])]
