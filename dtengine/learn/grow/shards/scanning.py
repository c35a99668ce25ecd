"""`scans.bins` for shards: each counts its own pieces, and their histograms are then added up."""

from dtengine.learn.grow.find.scans.bins import (
    ABREAST,
    complete_histograms,
    count_bins,
    counted_of_family,
    lower_bars,
    split_features,
)
from dtengine.learn.grow.find.scans.chance import known_in, sum_powers_by_bin
from dtengine.learn.grow.sharing import (
    BY_BLOCKS,
    BY_FEATURES,
    BY_SHARDS,
    features_of_part,
    shards_of_part,
    share_of_part,
)
from dtengine.learn.grow.work import Work, this_level
from dtengine.runtime.compiled import Array, loop_helper
from dtengine.runtime.machine import plus
from dtengine.runtime.steps import GO_ON, step


@step(BY_BLOCKS)
def count_pieces(work: Work, part: int, n_parts: int) -> int:
    """Count the smaller of every two siblings, and each node without one, in the part's shards.

    Where there are more threads than shards, each takes only some of the features.
    Writes `shards.histograms`, at the place of the node's parent.
    """
    _, scan, nodes, _ = this_level(work)
    shards = work.boosting.shards
    n_sets = min(n_parts, len(shards.pieces))
    group, n_groups, n_features = part // n_sets, n_parts // n_sets, len(scan.columns)
    first, end = n_features * group // n_groups, n_features * (group + 1) // n_groups
    for shard in shards_of_part(work, part % n_sets, n_sets):
        pieces = shards.pieces[shard, work.state[0]["turn"]]
        for start in range(first, end, ABREAST):
            for place in range(len(nodes)):
                if counted_of_family(nodes, place, nodes[place]["sibling"]) == place:
                    histograms = shards.histograms[shard, nodes[place]["parent"]]
                    count_bins(work, start, min(start + ABREAST, end), pieces[place], histograms)
    return GO_ON


@loop_helper
def _add_shards(by_shard: Array, parent: int, column: int, n_bins: int, out: Array) -> None:
    one = by_shard[0, parent, column]
    for shard in range(1, len(by_shard)):
        other = by_shard[shard, parent, column]
        for code in range(n_bins + 1):
            out[code] = plus(one[code], other[code])
        one = out


@step(BY_FEATURES)
def gather(work: Work, part: int, n_parts: int) -> int:
    """Write every node's histograms for the part's features, from what `count_pieces` has found."""
    _, _, nodes, _ = this_level(work)
    first, end = features_of_part(work, part, n_parts)
    histograms, by_shard = work.histograms[work.state[0]["turn"]], work.boosting.shards.histograms
    for place in range(len(nodes)):
        parent, sibling = nodes[place]["parent"], nodes[place]["sibling"]
        if counted_of_family(nodes, place, sibling) == place:
            for column in range(first, end):
                n_bins = work.bins.n_bins[column]
                _add_shards(by_shard, parent, column, n_bins, histograms[place, column])
            complete_histograms(work, first, end, parent, place, sibling)
    return GO_ON


@step(BY_SHARDS)
def sum_powers(work: Work, part: int, n_parts: int) -> int:
    """Write `shards.powers` for the correction for chance. Requires `gather` to have run."""
    _, _, nodes, _ = this_level(work)
    shards, turn = work.boosting.shards, work.state[0]["turn"]
    for shard in shards_of_part(work, part, n_parts):
        for place in range(len(nodes)):
            piece, powers = shards.pieces[shard, turn, place], shards.powers[shard, place]
            for index, column in enumerate(work.corrected_columns):
                histogram = work.histograms[turn][place, column][: work.bins.n_bins[column]]
                known, n_filled = known_in(histogram)
                if n_filled > 1:
                    sum_powers_by_bin(work, nodes[place], piece, column, known, powers[index])
    return GO_ON


@step(BY_FEATURES)
def scan_gathered(work: Work, part: int, n_parts: int) -> int:
    """Write the part's candidates, from the histograms that `gather` has left."""
    first, end, first_place, end_place = share_of_part(work, part, n_parts)
    lower_bars(work, part)
    histograms = work.histograms[work.state[0]["turn"]]
    for place in range(first_place, end_place):
        split_features(work, part, place, first, end, histograms[place])
    return GO_ON
