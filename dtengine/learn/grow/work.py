"""`Work`: all the arrays of a level in one tuple, which every step of growth receives.

`runtime.steps` explains steps and their parts. The helpers here find a part's share of the features
or of the nodes. `records` describes the arrays, and `rooms` allocates them.
"""

import math
from typing import NamedTuple

from dtengine.learn.grow.records import (
    Bins,
    Boosting,
    Samples,
    Scan,
    Sparsity,
    SplitParameters,
    TreeArrays,
    record,
)
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import Array, FloatArray, IndexArray, RecordArray, helper, integer

# The ways in which threads share a step. They are indexes into `Work.n_parts`.
BY_FEATURES, BY_NODES = 1, 2
# A second thread pays from this much work on; see `choose_parts`.
CELLS_FOR_TWO_PARTS, SAMPLES_FOR_TWO_PARTS = 10_000, 20_000
# Moving data between cores takes as long as scanning this many features for each sample, and this
# many samples for each node.
FEATURES_LOST, SAMPLES_LOST = 3, 10
SAMPLES_IN_HISTOGRAM = 150  # scanning a node's bins takes about as long as counting these

# What changes from level to level. Only steps that run whole may write it.
STATE = record(
    n_nodes=int,
    n_samples=int,
    most_levels=int,  # that may be split; negative without a limit
    levels_left=int,  # of those, this one included
    turn=int,  # which of each pair of arrays in `Work` is this level's
    is_open=bool,  # some root can be split, and the limit on depth allows it
    is_plain=bool,  # every weight and size is 1, so steps need not read them
    needs_only_winner=bool,  # so a scan may give no split to a feature that is surely beaten
    may_scan_by_nodes=bool,  # all the scans use `share_of_part`, and none moves sorted items
    scans_by_nodes=bool,  # in this level; see `choose_parts`
    has_parents=bool,  # the last level kept its nodes' histograms
    ceiling=float,  # a power of two above the root's weight; see `scans.gradient_cuts`
    root_size=float,  # of all the roots, from which progress is estimated
    cells_since_pause=int,
    # The next level, once its nodes are known.
    next_nodes=int,
    next_samples=int,
    next_size=float,
    is_divided=bool,  # a sample is copied into several of its nodes
    needs_new_items=bool,
    # The nodes and samples that the lists of categories have room for.
    most_nodes=int,
    most_samples=int,
    # What the last step that needed room in the tree wants to add to it.
    new_nodes=int,
    new_conditions=int,
    new_codes=int,
    # Gradient boosting's trees, by their places in the ensemble; see `rounds`.
    this_tree=int,
    end_tree=int,  # the first that is not wanted yet
    is_planted=bool,  # this tree has its root
    n_waiting=int,  # grown trees that are still in the builder
)


class Scratch(NamedTuple):
    """Space for a step's own use. The first index of each array is the part."""

    sums: FloatArray  # categories × classes
    by_category: FloatArray  # two rows
    order: IndexArray  # of the categories; four rows
    sides: IndexArray  # of the categories
    lookup: IndexArray  # for `routing.send`
    child_by_bin: IndexArray  # two rows, of which the first numbers the bins and never changes
    by_class: FloatArray  # five rows
    by_bin: FloatArray
    sums_by_bin: Array  # complex numbers: two for each bin or category, or for each sample
    sparse_histograms: Array  # of one feature: a place for each node and one more, by bins
    to_beat: FloatArray  # with bins, for each node: see `scans.thresholds.raised_bar`
    items: IndexArray  # a place for each sample and each node of the next level, and one more
    features: IndexArray  # only one part uses this, so it has no index for the part


class Work(NamedTuple):
    """Most arrays have spare room at their end, and `state` says how much is in use."""

    state: RecordArray  # one STATE
    n_parts: IndexArray
    parameters: SplitParameters
    scan: Scan
    nodes: RecordArray
    next_nodes: RecordArray
    samples: tuple[Samples, Samples]  # this level's and the next one's take turns
    child: IndexArray  # where each sample goes
    last_items: IndexArray  # if samples are divided, the items from which `scan.items` are made
    X: FloatArray  # features × rows
    tree: TreeArrays
    tree_counts: IndexArray  # the numbers of nodes and conditions in `tree`
    scratch: Scratch
    # The rest are empty unless the settings need them.
    bins: Bins
    sparsity: Sparsity
    by_row: RecordArray  # for sparse features, a `records.ROW` for each
    histograms: tuple[Array, Array]  # nodes × dense features × bins; they take turns too
    boosting: Boosting
    pull: FloatArray  # see `find.surrogates`
    corrected_columns: IndexArray
    chance: RecordArray  # nodes × `corrected_columns`
    copies: FloatArray  # from `weights.rows_per_observation`
    directions: IndexArray  # of the monotone constraints
    terms: FloatArray  # for every count n of a class: n·log₂(n) for entropy, or n² for Gini


@helper
def this_level(work: Work) -> tuple[SplitParameters, Scan, RecordArray, Samples]:
    state = work.state[0]
    return work.parameters, work.scan, work.nodes[: state["n_nodes"]], work.samples[state["turn"]]


@helper
def _effort_before(columns: RecordArray, column: int) -> int:
    """Of scanning the features before this one, which may be one past the last."""
    return columns[column - 1]["effort_so_far"] if column else 0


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
    first = _first_family_of_part(nodes, part, n_parts)
    return 0, len(work.scan.columns), first, _first_family_of_part(nodes, part + 1, n_parts)


@helper
def _is_worth_scanning_by_nodes(work: Work, n_parts: int) -> bool:
    """Whether the busiest part then has less to do. Its samples also stay with one core."""
    state, columns = work.state[0], work.scan.columns
    nodes, most_samples, most_effort, start = work.nodes[: state["n_nodes"]], 0, 0, 0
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
    state, n_threads, n_features = work.state[0], len(work.scratch.items), len(work.scan.columns)
    most = n_threads if n_threads < n_features else n_features
    n_cells = cells_to_share(
        state["n_samples"], state["n_nodes"], n_features, len(work.bins.codes) > 0
    )
    work.n_parts[BY_FEATURES] = parts_for(n_cells, integer(CELLS_FOR_TWO_PARTS), most)
    most = n_threads if n_threads < state["n_nodes"] else state["n_nodes"]
    work.n_parts[BY_NODES] = parts_for(state["n_samples"], integer(SAMPLES_FOR_TWO_PARTS), most)
    state["scans_by_nodes"] = _is_worth_scanning_by_nodes(work, work.n_parts[BY_NODES])
    if state["scans_by_nodes"]:
        work.n_parts[BY_FEATURES] = work.n_parts[BY_NODES]


@helper
def tree_has_room(work: Work, new_nodes: int, new_conditions: int, new_codes: int) -> bool:
    """Whether this much more fits in the tree. It notes the amounts for `splits.enlarge_tree`."""
    state, tree = work.state[0], work.tree
    state["new_nodes"], state["new_conditions"] = new_nodes, new_conditions
    state["new_codes"] = new_codes
    n_nodes, n_conditions = work.tree_counts[0], work.tree_counts[1]
    return (
        n_nodes + new_nodes <= len(tree.grown)
        and n_conditions + new_conditions < len(tree.above)
        and tree.conditions.start[n_conditions] + new_codes <= len(tree.conditions.codes)
    )
