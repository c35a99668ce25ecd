"""How threads share the steps of a level: how many parts there are, and what each part gets.

Scans are shared by features, and moving the samples is shared by nodes. With bins, a level's scans
may be shared by nodes too, so that one slow feature does not keep the other threads waiting.
`shards` describes how gradient boosting shares many rows.
"""

import math

import numpy as np

from dtengine.learn.grow.records import Bins, Sparsity
from dtengine.learn.grow.work import Work
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import FloatArray, RecordArray, helper, integer

# The ways in which threads share a step. They are indexes into `Work.n_parts`.
N_DIVISIONS = 5  # with `steps.WHOLE`
BY_FEATURES, BY_NODES, BY_SHARDS, BY_BLOCKS = range(1, N_DIVISIONS)  # a block is shards × features
# A second thread pays from this much work on; see `choose_parts`.
CELLS_FOR_TWO_PARTS, SAMPLES_FOR_TWO_PARTS, EFFORT_FOR_TWO_PARTS = 10_000, 20_000, 100_000
# Moving data between cores takes as long as scanning this many features for each sample, and this
# many samples for each node.
FEATURES_LOST, SAMPLES_LOST = 3, 10
FEATURES_IN_BLOCK = 8  # for which a further thread pays, where there are more threads than shards
SAMPLES_IN_HISTOGRAM = 150  # scanning a node's bins takes about as long as counting these
# The effort of a feature is counted in passes over the samples. Counting a binned one takes 1.
EFFORT_OF_SPARSE, EFFORT_OF_SORTED, EFFORT_OF_CORRECTING = 0.2, 6, 4
# In a usual level, each bin adds as much as so many samples, and a feature as much as so many bins.
SAMPLES_PER_BIN, SAMPLES_PER_CATEGORY, BINS_PER_FEATURE = 30, 90, 30


def efforts_of_bins(columns: RecordArray, bins: Bins) -> FloatArray:
    """About how long each feature takes to scan once its samples are counted, in samples."""
    per_bin = np.where(columns["is_ordered"], SAMPLES_PER_BIN, SAMPLES_PER_CATEGORY)
    return per_bin * (bins.n_bins * (columns["slot"] == NONE) + BINS_PER_FEATURE)


def efforts_of(columns: RecordArray, bins: Bins, sparsity: Sparsity) -> FloatArray:
    """About how long each feature takes to scan, where some are binned."""
    is_sorted, n_rows = columns["slot"] != NONE, bins.codes.shape[1]
    by_samples = np.where(sparsity.usual_bin == NONE, 1, EFFORT_OF_SPARSE)
    by_samples = np.where(is_sorted, EFFORT_OF_SORTED, by_samples)
    by_samples += columns["is_corrected"] * np.where(is_sorted, 3, 1) * EFFORT_OF_CORRECTING
    return by_samples + efforts_of_bins(columns, bins) / n_rows


@helper
def _effort_before(columns: RecordArray, column: int) -> float:
    """Of scanning the features before this one, which may be one past the last."""
    return columns[column - 1]["effort_so_far"] if column else 0.0


@helper
def _first_feature_of_part(columns: RecordArray, part: int, n_parts: int) -> int:
    """The first feature whose middle is past the effort of the earlier parts, by binary search."""
    earlier, low, high = _effort_before(columns, len(columns)) * part, 0, len(columns)
    while low < high:
        middle = (low + high) >> 1
        doubled = _effort_before(columns, middle) + _effort_before(columns, middle + 1)
        low, high = (middle + 1, high) if doubled * n_parts < 2 * earlier else (low, middle)
    return low


@helper
def features_of_part(work: Work, part: int, n_parts: int) -> tuple[int, int]:
    """The first feature that is a part's, and the first after those."""
    columns = work.scan.columns
    if n_parts == 1:
        return 0, len(columns)
    first = _first_feature_of_part(columns, part, n_parts)
    return first, _first_feature_of_part(columns, part + 1, n_parts)


@helper
def _first_node_from(nodes: RecordArray, sample: int) -> int:
    """The first node whose middle is at or after a sample, by binary search."""
    low, high = 0, len(nodes)
    while low < high:
        middle = (low + high) >> 1
        if nodes[middle]["start"] + nodes[middle]["end"] < 2 * sample:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def nodes_among(nodes: RecordArray, first_sample: int, end_sample: int) -> tuple[int, int]:
    """The range of places of the nodes whose middle is in a range of samples."""
    return _first_node_from(nodes, first_sample), _first_node_from(nodes, end_sample)


@helper
def nodes_of_part(nodes: RecordArray, part: int, n_parts: int) -> tuple[int, int]:
    """The range of places of a part's nodes. The parts have about equally many samples."""
    count = nodes[len(nodes) - 1]["end"]
    return nodes_among(nodes, count * part // n_parts, count * (part + 1) // n_parts)


@helper
def shards_of_part(work: Work, part: int, n_parts: int) -> range:
    count = len(work.boosting.shards.pieces)
    return range(count * part // n_parts, count * (part + 1) // n_parts)


@helper
def _first_family_of_part(nodes: RecordArray, part: int, n_parts: int) -> int:
    """Like the start of `nodes_of_part`, but never between two siblings."""
    sample = nodes[len(nodes) - 1]["end"] * part // n_parts
    place = _first_node_from(nodes, sample)
    if place == len(nodes) or not NONE < nodes[place]["sibling"] < place:
        return place
    is_nearer_start = 2 * sample < nodes[place - 1]["start"] + nodes[place]["end"]
    return place - 1 if is_nearer_start else place + 1


@helper
def share_of_part(work: Work, part: int, n_parts: int) -> tuple[int, int, int, int]:
    """A part's range of features and its range of places. One of the two is whole."""
    state = work.state[0]
    if not state["scans_by_nodes"]:
        first, end = features_of_part(work, part, n_parts)
        return first, end, 0, state["n_nodes"]
    nodes = work.nodes[: state["n_nodes"]]
    if len(work.boosting.shards.pieces):  # which have counted the samples, so only bins are left
        first, end = len(nodes) * part // n_parts, len(nodes) * (part + 1) // n_parts
        return 0, len(work.scan.columns), first, end
    first = _first_family_of_part(nodes, part, n_parts)
    return 0, len(work.scan.columns), first, _first_family_of_part(nodes, part + 1, n_parts)


@helper
def _is_worth_scanning_by_nodes(work: Work, n_parts: int) -> bool:
    """Whether the busiest part then has less to do. Its samples also stay with one core."""
    state, columns = work.state[0], work.scan.columns
    nodes, most_samples, most_effort, start = work.nodes[: state["n_nodes"]], 0, 0.0, 0
    if not (state["may_scan_by_nodes"] and n_parts > 1 and len(nodes) <= len(work.histograms[0])):
        return False
    for part in range(n_parts):
        place = _first_family_of_part(nodes, part + 1, n_parts)
        end = nodes[place - 1]["end"] if place else 0
        most_samples, start = max(most_samples, end - start), end
        first, last = features_of_part(work, part, n_parts)
        effort = _effort_before(columns, last) - _effort_before(columns, first)
        most_effort = max(most_effort, effort)
    by_nodes = _effort_before(columns, len(columns)) * most_samples / state["n_samples"]
    return most_samples < state["n_samples"] and by_nodes < most_effort + FEATURES_LOST


@helper
def cells_to_share(n_samples: int, n_nodes: int, n_features: int, is_binned: bool) -> int:
    """The size of a level, less what it costs to bring its data to a second core and back."""
    per_node = SAMPLES_IN_HISTOGRAM if is_binned else -SAMPLES_LOST
    return max(n_samples + per_node * n_nodes, 0) * max(n_features - FEATURES_LOST, 1)


@helper
def parts_for(amount: int, for_two: int, most: int) -> int:
    """Every further thread adds to the waiting, so parts grow only with the root of the work."""
    wanted = 1 + integer(math.sqrt(amount / for_two))
    return wanted if wanted < most else most


@helper
def choose_parts(work: Work) -> None:
    """Decide how many threads share each kind of step in this level."""
    state, n_threads, n_features = work.state[0], work.state[0]["n_threads"], len(work.scan.columns)
    most = n_threads if n_threads < n_features else n_features
    n_shards = len(work.boosting.shards.pieces)
    if n_shards:
        work.n_parts[BY_SHARDS] = n_sets = min(n_threads, n_shards)
        n_groups = min(n_threads // n_sets, 1 + n_features // FEATURES_IN_BLOCK)
        work.n_parts[BY_BLOCKS] = n_sets * n_groups
        effort = integer(_effort_before(work.scan.columns, n_features)) * state["n_nodes"]
        work.n_parts[BY_FEATURES] = parts_for(effort, integer(EFFORT_FOR_TWO_PARTS), most)
        work.n_parts[BY_NODES] = 1
        # One wide feature would keep the other threads waiting. They may take each other's
        # histograms only because `sum_powers`, for the correction, comes between the steps.
        state["scans_by_nodes"] = work.bins.wide_codes.size > 0 and len(work.corrected_columns) > 0
        return
    n_cells = cells_to_share(
        state["n_samples"], state["n_nodes"], n_features, len(work.bins.codes) > 0
    )
    work.n_parts[BY_FEATURES] = parts_for(n_cells, integer(CELLS_FOR_TWO_PARTS), most)
    most = n_threads if n_threads < state["n_nodes"] else state["n_nodes"]
    work.n_parts[BY_NODES] = parts_for(state["n_samples"], integer(SAMPLES_FOR_TWO_PARTS), most)
    state["scans_by_nodes"] = _is_worth_scanning_by_nodes(work, work.n_parts[BY_NODES])
    if state["scans_by_nodes"]:
        work.n_parts[BY_FEATURES] = work.n_parts[BY_NODES]
