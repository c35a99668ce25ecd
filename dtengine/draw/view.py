"""Which part of a tree a picture shows."""

from collections import deque
from dataclasses import dataclass

from dtengine.tree.nodes import Node


@dataclass(frozen=True)
class View:
    top: Node
    branches: dict[int, list[Node]]  # by a shown node's index: its shown children

    @property
    def nodes(self) -> list[Node]:
        return [self.top, *(child for shown in self.branches.values() for child in shown)]

    def is_folded(self, node: Node) -> bool:
        return not node.tree.is_leaf[node.index] and node.index not in self.branches

    @property
    def n_hidden(self) -> int:
        tree = self.top.tree
        return int(tree.sum_below(tree.ids >= 0)[self.top.index]) - len(self.nodes)


def whole(top: Node) -> View:
    return View(top, {node.index: node.children for node in top.walk() if node.children})


def top_levels(
    top: Node,
    most_across: int,
    most_levels: int,
    opened: frozenset[int] = frozenset(),
    closed: frozenset[int] = frozenset(),
    page: int = 0,
    wanted: frozenset[int] = frozenset(),
) -> View:
    """Unfold level by level, heavy nodes first, while the picture stays within the bounds.

    Nodes whose ids are in `opened` or `closed` are so whatever the bounds. They do not count
    toward them, so a click changes nothing elsewhere. Of a node with very many children only the
    heaviest are shown, and any that are `wanted`; `page` steps through those of the top node.
    """
    automatic, across, level = set(), 1, [top]
    for _ in range(most_levels - 1):
        below = []
        for node in sorted(level, key=lambda node: -node.tree.weight[node.index]):
            children = _heaviest_children(node, page if node is top else 0, wanted)
            added = len(children) - 1 + (node.tree.n_branches[node.index] > len(children))
            if children and (node is top or across + added <= most_across):
                automatic.add(node.id)
                across += added
                below += children
        level = below

    branches, waiting = {}, deque([top])
    while waiting:
        node = waiting.popleft()
        is_open = node.id in opened or (node.id in automatic and node.id not in closed)
        if is_open and not node.tree.is_leaf[node.index]:
            branches[node.index] = _heaviest_children(node, page if node is top else 0, wanted)
            waiting += branches[node.index]
    return View(top, branches)


MOST_CHILDREN = 20


def _heaviest_children(node: Node, page: int, wanted: frozenset[int]) -> list[Node]:
    ranked = sorted(node.children, key=lambda child: -node.tree.weight[child.index])
    shown = ranked[page * MOST_CHILDREN :][:MOST_CHILDREN] or ranked[:MOST_CHILDREN]
    shown += [child for child in ranked if child.id in wanted and child not in shown]
    return sorted(shown, key=lambda child: child.index)
