"""`apply.route_rows` and `apply.partition` for shards: each sends and moves its own pieces."""

from dtengine.learn.grow.apply.partition import move_to_two
from dtengine.learn.grow.apply.route_rows import note_ends_of, send_samples, share_out_unknown
from dtengine.learn.grow.node_statistics import clear, describe, merge
from dtengine.learn.grow.sharing import BY_SHARDS, shards_of_part
from dtengine.learn.grow.work import Work, this_level
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import helper, integer
from dtengine.runtime.steps import GO_ON, step


@step(BY_SHARDS)
def send_pieces(work: Work, part: int, n_parts: int) -> int:
    """Like `send_down`, but the statistics go into the shard's own tables."""
    _, _, nodes, _ = this_level(work)
    shards = work.boosting.shards
    for shard in shards_of_part(work, part, n_parts):
        pieces = shards.pieces[shard, work.state[0]["turn"]]
        for place in range(len(nodes)):
            if nodes[place]["winner"] != NONE:
                grown, stats = shards.grown[shard], shards.stats[shard]
                send_samples(work, part, place, pieces[place], grown, stats)
    return GO_ON


@helper
def join_statistics(work: Work, group: int) -> None:
    """Write the statistics of a node of the tree, or of some unknown samples, from the shards'."""
    shards, grown, stats = work.boosting.shards, work.tree.grown, work.tree.stats
    clear(grown, stats, group)
    for shard in range(len(shards.grown)):
        counts, sums = shards.grown[shard, group], shards.stats[shard, group]
        if counts["n_samples"] and grown[group]["n_samples"]:
            merge(stats[group], sums, 1.0, False)
        elif counts["n_samples"]:  # copied, so that equal values keep an error of exactly 0
            for index in range(len(sums)):
                stats[group, index] = sums[index]
        grown[group]["size"] += counts["size"]
        grown[group]["n_samples"] += counts["n_samples"]


@step()
def join_children(work: Work, part: int, n_parts: int) -> int:
    """Do the rest of what `send_down` does, once all the shards have sent their pieces."""
    _, _, nodes, _ = this_level(work)
    for place in range(len(nodes)):
        if nodes[place]["winner"] != NONE:
            first_child = integer(work.tree.routes.first_child[nodes[place]["id"]])
            for group in (first_child, first_child + 1, work.tree_counts[0] + place):
                join_statistics(work, group)
            share_out_unknown(work, place)
    return GO_ON


@step(BY_SHARDS)
def move_pieces(work: Work, part: int, n_parts: int) -> int:
    """Do what `note_ends` and `move_samples` do, and write the pieces of the next level.

    Requires every split to have two children, one of which takes all the unknown samples.
    """
    parameters, _, old, samples = this_level(work)
    shards, new, state = work.boosting.shards, work.next_nodes, work.state[0]
    for shard in shards_of_part(work, part, n_parts):
        pieces, counts = shards.pieces[shard, state["turn"]], shards.grown[shard]
        next_pieces, end = shards.pieces[shard, 1 - state["turn"]], shards.bounds[shard]
        for place in range(len(old)):
            parent, unknown = old[place], work.tree_counts[0] + place
            note_ends_of(work, parent, pieces[place])
            first_open, end_open = parent["first_open"], parent["end_open"]
            for index in range(first_open, end_open):
                node, piece = new[index], next_pieces[index]
                n_unknown = counts[unknown]["n_samples"] if node["copy_share"] else 0
                piece["id"], piece["copy_share"] = node["id"], node["copy_share"]
                piece["start"] = end
                piece["end"] = end = end + counts[node["id"]]["n_samples"] + n_unknown
            if first_open < end_open:
                move_to_two(work, pieces[place], next_pieces[first_open:end_open])
    for node in new[: 0 if part else state["next_nodes"]]:  # one part does this for all
        size, sums = work.tree.grown[node["id"]]["size"], work.tree.stats[node["id"]]
        describe(parameters, node, size, sums, samples)
    return GO_ON
