"""Surrogate splits, as in rpart: splits on other features that imitate a node's own split.

A row whose value is missing follows the best surrogate for which it has a value. The search reuses
the level's table of candidates, with a surrogate's agreement as its score.
"""

import numpy as np

from dtengine.learn.grow.apply.route_rows import send_down, send_down_by_surrogates
from dtengine.learn.grow.apply.splits import add_condition, enlarge_tree, n_listed
from dtengine.learn.grow.find.scans.thresholds import known_end
from dtengine.learn.grow.impurity import first_code, span_of_cuts, varies
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.records import NO_SPLIT, SAMPLE_BITS, Record, Scan, TreeArrays
from dtengine.learn.grow.sharing import BY_FEATURES, BY_NODES, features_of_part, nodes_of_part
from dtengine.learn.grow.work import Work, this_level, tree_has_room
from dtengine.model.conditions import NONE, OBLIQUE, REVERSED, SUBSET, THRESHOLD
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    RecordArray,
    helper,
    integer,
)
from dtengine.runtime.steps import GO_ON, NEEDS_ROOM, Entry, step

TIE = 1e-12
PLACES = 1e11  # agreements that are equal to as many are tied


def routing_steps(level: Level) -> list[Entry]:
    """The steps that send the samples down the new splits, and the unknown ones by surrogates."""
    if not level.parameters.max_surrogates:
        return [send_down]
    steps: list[Entry] = [send_down, _fill_pull, _scan, _keep_best]
    return [*steps, send_down_by_surrogates] if level.data.has_missing else steps


@step(BY_NODES)
def _fill_pull(work: Work, part: int, n_parts: int) -> int:
    """Write each sample's pull: its weight, negative on the second branch, and 0 if unplaced.

    Reads `child`, `weight` and the routes in `tables`.
    Writes `pull`, which is 0 throughout a node that has no binary split.
    Requires `send_down` to have filled `child`.
    """
    _, _, nodes, samples = this_level(work)
    tables, child, weight, pull = work.tree, work.child, samples.weight, work.pull
    first_node, end_node = nodes_of_part(nodes, part, n_parts)
    for node in nodes[first_node:end_node]:
        first = tables.routes.first_child[node["id"]]
        is_pair = tables.routes.n_children[node["id"]] == 2
        span = slice(node["start"], node["end"])
        sides, weights, pulls = child[span], weight[span], pull[span]
        for sample in range(len(sides)):
            sign = 1 - 2 * (sides[sample] - first) if is_pair and sides[sample] >= 0 else 0
            pulls[sample] = weights[sample] * sign
    return GO_ON


@helper
def _to_beat(node: Record) -> tuple[float, float]:
    """The majority's weight, which a surrogate must exceed, and the whole."""
    first, second = node["first_weight"], node["second_weight"]
    return (first if first > second else second) + TIE * (first + second), first + second


@helper
def _best_cut(
    node: Record,
    node_items: IndexArray,
    pull: FloatArray,
    first: float,
    second: float,
    candidate: Record,
) -> None:
    """Write into `candidate` the threshold that agrees best with the split, if it beats the
    majority.

    `first` and `second` are the branches' weights among the samples that have both values.
    """
    # Each side needs two rows that the primary split could place.
    lowest, highest = -1, len(node_items)
    seen = 0
    while seen < 2 and lowest + 1 < len(node_items):
        lowest += 1
        seen += pull[node_items[lowest] & SAMPLE_BITS] != 0
    seen = 0
    while seen < 2 and highest > 0:
        highest -= 1
        seen += pull[node_items[highest] & SAMPLE_BITS] != 0

    # A cut agrees on `second + lead`, or on `first - lead` if reversed.
    bar, whole = _to_beat(node)
    high, low, cut, best = bar - second, first - bar, -1, 0.0
    start, end = span_of_cuts(node_items)
    lead = first - second if start else 0.0
    for item in node_items[start : len(node_items) if start else 0]:
        lead -= pull[item & SAMPLE_BITS]
    for position in range(start, min(end, highest)):
        position &= SAMPLE_BITS
        lead += pull[node_items[position] & SAMPLE_BITS]
        if low <= lead <= high:
            continue
        if position >= lowest and node_items[position] >> 32 != node_items[position + 1] >> 32:
            candidate["kind"] = THRESHOLD if lead > high else REVERSED
            best, cut = second + lead if lead > high else first - lead, position
            bar = best + TIE * whole
            high, low = bar - second, first - bar
    if cut >= 0:
        candidate["score"] = best / whole
        candidate["below"] = node_items[cut] & SAMPLE_BITS
        candidate["above"] = node_items[cut + 1] & SAMPLE_BITS


@helper
def _best_groups(
    node: Record,
    node_items: IndexArray,
    pulls: FloatArray,
    first: float,
    second: float,
    codes: IndexArray,
    sides: IndexArray,
    candidate: Record,
) -> None:
    """Send each category to the branch that most of its weight took, and score the agreement.

    Writes the categories to `codes` and their branches to `sides`.
    """
    bar, whole = _to_beat(node)
    tie = TIE * whole
    default = int(second > first) if abs(first - second) > tie else node["tie_side"]
    agreement, n_agree, n_differ, position, count = 0.0, 0, 0, 0, 0
    while position < len(node_items):
        code = node_items[position] >> 32
        lead, weight, n_first, n_second = 0.0, 0.0, 0, 0
        while position < len(node_items) and node_items[position] >> 32 == code:
            pull = pulls[node_items[position] & SAMPLE_BITS]
            lead += pull
            weight += abs(pull)
            n_first += pull > 0
            n_second += pull < 0
            position += 1
        if weight > 0:
            side = int(lead < 0) if abs(lead) > tie else default
            codes[count], sides[count] = code, side
            count += 1
            agreement += (weight + abs(lead)) / 2
            n_agree += n_second if side else n_first
            n_differ += n_first if side else n_second
    candidate["count"] = count
    # rpart's own test, which turns down even a perfect surrogate.
    if agreement > bar and n_agree >= 2 and n_differ >= 2:
        candidate["score"], candidate["kind"] = agreement / whole, SUBSET


@step(BY_FEATURES)
def _scan(work: Work, part: int, n_parts: int) -> int:
    """Find the best surrogate of each of the part's features, in every split node.

    Reads `scan.items`, `pull`, and the branches' weights in `nodes`.
    Writes over the candidates, `scan.codes` and `scan.sides`.
    Requires the winning splits to be in the tree already, and `_fill_pull` to have run.
    """
    _, scan, nodes, _ = this_level(work)
    first, end = features_of_part(work, part, n_parts)
    pull, is_plain = work.pull, work.state[0]["is_plain"]
    for place in range(len(nodes)):
        node = nodes[place]
        # A surrogate puts two rows on each side. So if the split parts one row from the others,
        # it is wrong about one at least, and does no better than the majority.
        is_hopeless = is_plain and min(node["first_weight"], node["second_weight"]) < 2
        for column in range(first, first if node["winner"] == NONE else end):
            candidate = scan.candidates[place, column]
            feature = scan.columns[column]
            items = scan.items[column]
            candidate["score"] = NO_SPLIT
            if is_hopeless:
                continue
            # A feature cannot be its own surrogate, but any feature may imitate an oblique split.
            if column == node["winner"] and candidate["kind"] != OBLIQUE:
                continue
            if feature["is_corrected"]:  # many categories can imitate any split by chance
                continue
            # A constrained feature could move a row to a branch that predicts anything.
            if len(work.directions) and work.directions[column]:
                continue
            node_items = items[node["start"] : known_end(items, node)]
            if not varies(node_items):
                continue
            one = node["first_weight"]
            other = node["second_weight"]
            for position in range(node["end"] - 1, node["start"] + len(node_items) - 1, -1):
                lost = pull[items[position] & SAMPLE_BITS]
                one = one - (lost if lost > 0 else 0.0)
                other = other + (lost if lost < 0 else 0.0)
            if feature["n_categories"]:
                at = first_code(feature, node, place)
                _best_groups(
                    node, node_items, pull, one, other, scan.codes[at:], scan.sides[at:], candidate
                )
            else:
                _best_cut(node, node_items, pull, one, other, candidate)
    return GO_ON


@helper
def _room_needed(scan: Scan, nodes: RecordArray, tables: TreeArrays, most: int) -> tuple[int, int]:
    """Upper bounds on the conditions and category codes that `_keep_best` will write.

    Reads the candidates that `_scan` left. Writes nothing.
    """
    n_conditions = n_codes = 0
    for place in range(len(nodes)):
        if tables.routes.n_children[nodes[place]["id"]] == 2:
            n_found = 0
            for candidate in scan.candidates[place]:
                if candidate["score"] != NO_SPLIT:
                    n_found, n_codes = n_found + 1, n_codes + n_listed(candidate)
            n_conditions += n_found if n_found < most else most
    return n_conditions, n_codes


@step(make_room=enlarge_tree)
def _keep_best(work: Work, part: int, n_parts: int) -> int:
    """Chain up to `most` surrogates behind each binary split, the best first.

    Reads the candidates that `_scan` left, and resets the score of each one that it takes.
    Writes new conditions into the tree.
    """
    parameters, scan, nodes, samples = this_level(work)
    tables, most, count = work.tree, parameters.max_surrogates, work.tree_counts[1]
    n_conditions, n_codes = _room_needed(scan, nodes, tables, most)
    if not tree_has_room(work, integer(0), n_conditions, n_codes):
        return NEEDS_ROOM
    rows, X, bins = samples.rows, work.X, work.bins
    _, _, routes, conditions, above = tables
    for place in range(len(nodes)):
        node, candidates = nodes[place], scan.candidates[place]
        last = int(routes.condition[node["id"]])
        for _rank in range(most if routes.n_children[node["id"]] == 2 else 0):
            best, column = 0.0, NONE
            for other in range(len(candidates)):
                if np.rint(candidates[other]["score"] * PLACES) > best:
                    best, column = np.rint(candidates[other]["score"] * PLACES), other
            if column == NONE:
                break
            add_condition(scan, place, node, column, rows, X, bins, conditions, above, count)
            candidates[column]["score"] = NO_SPLIT
            conditions.fallback[last] = count
            last, count = count, count + 1
    work.tree_counts[1] = count
    return GO_ON
