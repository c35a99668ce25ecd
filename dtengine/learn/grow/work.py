"""`Work`: all the arrays of a level in one tuple, which every step of growth receives.

`runtime.steps` explains steps. `records` describes the arrays, `rooms` allocates them, and
`sharing` divides them among threads.
"""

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
from dtengine.runtime.compiled import Array, FloatArray, IndexArray, RecordArray, helper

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
    scans_by_nodes=bool,  # in this level; see `sharing.choose_parts`
    has_parents=bool,  # the last level kept its nodes' histograms
    ceiling=float,  # a power of two above the root's weight; see `scans.gradient_cuts`
    root_size=float,  # of all the roots, from which progress is estimated
    cells_since_pause=int,
    n_threads=int,  # in the level's team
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
    # Gradient boosting's trees; see `rounds`.
    this_tree=int,  # its place in the ensemble
    is_planted=bool,  # this tree has its root
    awaits_shards=bool,  # which have not yet put their rows into that root
    is_on_trial=bool,  # each tree returns to Python, to be timed; see `trial`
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
