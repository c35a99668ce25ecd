"""Kernels that pass over all the nodes of a tree, upward or downward. `Tree` wraps them."""

from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import BoolArray, FloatArray, IndexArray, kernel


@kernel
def list_breadth_first(
    starts: IndexArray, counts: IndexArray, kin: IndexArray, order: IndexArray, parent: IndexArray
) -> int:
    """List the nodes that can be reached from node 0, and return their number.

    Reads `counts[node]` children from `kin[starts[node]]` on.
    Writes the nodes to `order`, and the place of each one's parent in that list to `parent`.
    Requires no node to be a child twice, and both lists to be longer than `kin`.
    """
    order[0], parent[0], place, count = 0, NONE, 0, 1
    while place < count:
        for child in kin[starts[order[place]] :][: counts[order[place]]]:
            order[count], parent[count] = child, place
            count += 1
        place += 1
    return count


@kernel
def add_upward(parent: IndexArray, totals: FloatArray) -> None:
    """Add each node's total to its parent's, so that each ends as the sum over its subtree.

    Reads `parent`.
    Writes `totals` in place.
    Requires parents to come before their children.
    """
    for node in range(len(parent) - 1, 0, -1):
        totals[parent[node]] += totals[node]


@kernel
def mark_downward(parent: IndexArray, make_leaf: BoolArray, keep: BoolArray) -> None:
    """Clear `keep` for every node that has an ancestor in `make_leaf`.

    Reads `parent` and `make_leaf`.
    Writes `keep`.
    Requires `keep[0]` to be true, and parents to come before their children.
    """
    for node in range(1, len(parent)):
        keep[node] = keep[parent[node]] and not make_leaf[parent[node]]
