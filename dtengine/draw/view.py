"""Chooses which nodes of a tree a picture shows, since a large tree does not fit. `dot`
draws them.
"""

from collections import deque
from dataclasses import dataclass

from dtengine.draw.text import width
from dtengine.model.nodes import Node
from dtengine.model.split_wording import branch_label
from dtengine.model.tree import Tree

MAX_CHILDREN = 20
LINE_EMS = 9.5  # longer labels wrap
_POINTS_PER_EM, _NARROWEST, _PADDING = 13.5, 58, 22


@dataclass(frozen=True)
class TreeView:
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


def whole(top: Node) -> TreeView:
    return TreeView(top, {node.index: node.children for node in top.walk() if node.children})


def overview(tree: Tree, most_nodes: int, most_across: int = 0, most_levels: int = 12) -> TreeView:
    """The whole tree, or as much of its top as a picture of about `most_nodes` holds."""
    if len(tree) <= most_nodes:
        return whole(Node(tree))
    return top_levels(Node(tree), most_across or most_nodes // 8, most_levels)


def top_levels(
    top: Node,
    most_across: int,
    most_levels: int,
    opened: frozenset[int] = frozenset(),
    closed: frozenset[int] = frozenset(),
    page: int = 0,
    wanted: frozenset[int] = frozenset(),
) -> TreeView:
    """Unfolds the tree level by level, heaviest nodes first, to about `most_across` nodes wide.

    Nodes whose ids are in `opened` or `closed` are so regardless of the limits. They do not count
    toward the limits, so a click changes nothing elsewhere. A node with very many children shows
    only the heaviest, and any that are `wanted`. `page` steps through the children of the top node.
    """

    def shown_children(node: Node) -> list[Node]:
        ranked = sorted(node.children, key=_heaviest_first)
        shown = ranked[(page if node is top else 0) * MAX_CHILDREN :][:MAX_CHILDREN]
        shown = shown or ranked[:MAX_CHILDREN]
        shown += [child for child in ranked if child.id in wanted and child not in shown]
        return sorted(shown, key=lambda child: child.index)

    automatic, level = set(), [top]
    room, all_ends, widest_level = most_across * 100, _box_width(top), 0.0
    for _ in range(most_levels - 1):
        below, this_level = [], 0.0
        for node in sorted(level, key=_heaviest_first):
            if not (children := shown_children(node)):
                continue
            has_placeholder = node.tree.n_branches[node.index] > len(children)
            added = sum(map(_box_width, children))
            if has_placeholder:
                added += _NARROWEST + _PADDING
            ends = all_ends + added - _box_width(node)
            # Ends on different levels partly overlap, so the width lies between these two.
            if node is top or (ends + max(widest_level, this_level + added)) / 2 <= room:
                automatic.add(node.id)
                all_ends, this_level = ends, this_level + added
                below += children
        level, widest_level = below, max(widest_level, this_level)

    branches, waiting = {}, deque([top])
    while waiting:
        node = waiting.popleft()
        is_open = node.id in opened or (node.id in automatic and node.id not in closed)
        if is_open and not node.tree.is_leaf[node.index]:
            branches[node.index] = shown_children(node)
            waiting += branches[node.index]
    return TreeView(top, branches)


def _heaviest_first(node: Node) -> float:
    return -node.tree.weight[node.index]


def _box_width(node: Node) -> float:
    """A guess in points, from the node's title and the label of its branch."""
    split, above = node.split, node.parent
    texts = [split.column.name if split else node.value.answer]
    if above is not None and above.split is not None:
        texts.append(branch_label(above.split, node.branch, 5))
    ems = min(max(width(text[:30]) for text in texts), LINE_EMS)
    narrowest = _NARROWEST if split is None else _NARROWEST + 12
    return max(ems * _POINTS_PER_EM, narrowest) + _PADDING
