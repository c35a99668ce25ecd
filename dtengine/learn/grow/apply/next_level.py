"""Turns a level into the next one, which holds the children that can still be split.

It runs after `route_rows` has given every sample a child. It opens the children and makes room for
them, and `partition` then moves their samples together.
"""

import numpy as np

from dtengine.learn.grow import rooms
from dtengine.learn.grow.apply.partition import move_samples, partition_items
from dtengine.learn.grow.apply.route_rows import note_ends
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.memory import BYTES_PER_SAMPLE, check_budget
from dtengine.learn.grow.node_statistics import can_split, merge
from dtengine.learn.grow.records import OPEN
from dtengine.learn.grow.sharing import choose_parts
from dtengine.learn.grow.work import Work, this_level
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import integer
from dtengine.runtime.steps import FINISHED, GO_ON, NEEDS_ROOM, PAUSE, Entry, step

CELLS_BETWEEN_PAUSES = 1_000_000  # a few milliseconds
BINNED_SPEED = 8  # binned cells, in the time of a sorted one


def moving_steps(level: Level) -> list[Entry]:
    """The steps that follow `open_children`. The last one makes the children the level."""
    steps: list[Entry] = [_make_room]
    if len(level.work.boosting.ends):
        steps.append(note_ends)
    steps.append(move_samples)
    if len(level.scan.items):  # with bins there may be none
        steps.append(partition_items)
    return [*steps, _turn]


def _enlarge_next_nodes(level: Level) -> None:
    n_children = int(level.builder.tables.routes.n_children[level.nodes["id"]].sum())
    level.work = level.work._replace(next_nodes=np.empty(n_children + n_children // 2, OPEN))


def _enlarge_level(level: Level) -> None:
    state, nodes, data, builder = level.state, level.nodes, level.data, level.builder
    n_nodes, n_samples = int(state["next_nodes"]), int(state["next_samples"])

    def most_copied() -> int:
        n_unknown = builder.tables.grown["n_samples"][builder.n_nodes :][: len(nodes)]
        n_copies = n_unknown * (nodes["end_open"] - nodes["first_open"])
        return nodes["winner"][n_copies.argmax()]

    if state["is_divided"]:
        per_sample = BYTES_PER_SAMPLE + 8 * len(level.scan.items)
        allowed = 3 * len(data) * per_sample
        check_budget(n_samples * per_sample, lambda: data.columns[most_copied()], allowed)
        level.work = level.work._replace(last_items=level.scan.items)  # frees the older ones first
    level.work = rooms.with_room_for_level(level.work, n_nodes, n_samples)
    level.work = rooms.with_room_for_samples(level.work)


@step(make_room=_enlarge_next_nodes)
def open_children(work: Work, part: int, n_parts: int) -> int:
    """Decide which children can be split, and give each its stretch of the next level's samples.

    Reads the nodes, the children's statistics, and those of each node's unknown samples, which
    `send_down` has left after the tree's last node.
    Writes `next_nodes`, each node's range of open children, each child's share of the unknown
    samples into its statistics, and the size of the next level into the state.
    """
    parameters, _, old, _ = this_level(work)
    state, new, n_nodes = work.state[0], work.next_nodes, work.tree_counts[0]
    grown, stats, routes, _, _ = work.tree
    most_open, may_split = 0, state["levels_left"] != 1
    for parent in old:
        most_open += integer(routes.n_children[parent["id"]])
    if may_split and most_open > len(new):
        return NEEDS_ROOM
    n_open, count, size, is_divided = 0, 0, 0.0, False
    for place in range(len(old)):
        parent, unknown = old[place], grown[n_nodes + place]
        first_child = routes.first_child[parent["id"]]
        n_children = routes.n_children[parent["id"]]
        parent["first_open"] = n_open
        for index in range(integer(first_child), integer(first_child) + n_children):
            child = grown[index]
            n_own = child["n_samples"]
            share = child["share"] if unknown["n_samples"] else 0.0
            if share > 0:  # added as totals: a child that is not opened never gets its samples
                merge(stats[index], stats[n_nodes + place], share, parameters.by_class)
                child["size"] += unknown["size"] * share
                child["n_samples"] += unknown["n_samples"]
            child["opened"] = NONE
            if may_split and can_split(parameters, child["size"], stats[index]):
                node, child["opened"] = new[n_open], n_open
                node["id"], node["parent"], node["sibling"] = index, place, NONE
                node["start"] = count
                node["cursor"] = count
                node["first_copy"] = count + n_own
                node["end"], node["copy_share"] = count + child["n_samples"], share
                n_open, count, size = n_open + 1, node["end"], size + child["size"]
                is_divided = is_divided or 0 < share < 1
        parent["end_open"] = n_open
        if n_children == 2 and n_open - parent["first_open"] == 2:
            new[n_open - 2]["sibling"] = n_open - 1
            new[n_open - 1]["sibling"] = n_open - 2
    state["next_nodes"], state["next_samples"], state["next_size"] = n_open, count, size
    state["is_divided"] = state["needs_new_items"] = is_divided
    state["is_plain"] &= not is_divided
    # Read now, since making room for the next level may enlarge the histograms.
    state["has_parents"] = len(old) <= len(work.histograms[0])
    return GO_ON


@step(make_room=_enlarge_level)
def _make_room(work: Work, part: int, n_parts: int) -> int:
    return GO_ON if rooms.next_level_has_room(work) else NEEDS_ROOM


@step()
def _turn(work: Work, part: int, n_parts: int) -> int:
    """Make the next level this one. If it has no nodes, finish, unless more trees may follow."""
    state = work.state[0]
    n_cells = state["n_samples"] * len(work.scan.columns)
    state["cells_since_pause"] += n_cells // BINNED_SPEED if len(work.bins.codes) else n_cells
    if state["next_nodes"]:
        for place in range(state["next_nodes"]):
            work.nodes[place] = work.next_nodes[place]
        state["n_nodes"], state["n_samples"] = state["next_nodes"], state["next_samples"]
        state["turn"] = 1 - state["turn"]
        state["levels_left"] -= 1
        choose_parts(work)
    elif not len(work.boosting.ends):
        return FINISHED
    if state["cells_since_pause"] < CELLS_BETWEEN_PAUSES:
        return GO_ON
    state["cells_since_pause"] = 0
    return PAUSE
