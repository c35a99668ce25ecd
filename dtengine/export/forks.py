"""What the code exporters need to know of a split, in the terms of a table's own cells."""

from dataclasses import dataclass
from typing import Any

from dtengine.compiled import Array
from dtengine.tree.columns import Column, as_text
from dtengine.tree.nodes import MultiwaySplit, Node, Split, SubsetSplit, ThresholdSplit
from dtengine.tree.targets import Classes
from dtengine.tree.tree import Tree


@dataclass(frozen=True)
class Fork:
    """An inner node. Nodes are named by their index in the tree."""

    node: int
    splits: list[Split]  # the split, then its surrogates
    children: dict[int, int]  # by branch; a row on any other branch stops here
    empty_branches: list[int]
    shares: dict[int, float]  # by child, of a row that no split answers; if none, it stops here


def forks_of(tree: Tree) -> dict[int, Fork]:
    """In breadth-first order."""
    forks, share = {}, tree.prediction_share.tolist()
    for index in (~tree.is_leaf).nonzero()[0].tolist():
        node = Node(tree, index)
        children = {child.branch: child.index for child in node.children}
        shares = {child: share[child] for child in children.values() if share[child] > 0}
        forks[index] = Fork(index, node.splits, children, node.empty_branches, shares)
    return forks


def columns_in(forks: dict[int, Fork]) -> list[Column]:
    used = {split.column.name: split.column for fork in forks.values() for split in fork.splits}
    return list(used.values())


def groups_of(split: Split) -> list[tuple[str, ...]]:
    """The categories on each branch; nothing for a cut of numbers or dates."""
    categories = split.column.categories
    if isinstance(split, MultiwaySplit):
        return [(name,) for name in categories]
    if isinstance(split, SubsetSplit):
        return list(split.groups)
    if not categories:
        return []
    assert isinstance(split, ThresholdSplit)
    n_low = int(split.threshold) + 1
    groups = [categories[:n_low], categories[n_low:]]
    return groups[::-1] if split.low_branch else groups


def is_number_coded(categories: tuple[str, ...]) -> bool:
    """Whether the categories are numbers, which a table may hold as 2, 2.0 or '2'."""
    try:
        return all(as_text(float(name)) == name and abs(float(name)) < 1e15 for name in categories)
    except ValueError:
        return False


def plain_labels(target: Classes) -> list[Any]:
    """The classes as values that have a literal: dates and the like become text."""
    return [
        label if type(label) in (bool, int, float) else as_text(label)
        for label in (each.item() if hasattr(each, "item") else each for each in target.labels)
    ]


def merits(tree: Tree) -> Array:
    """What a node adds to each class's case, or to the mean, for a whole row."""
    target = tree.target
    if isinstance(target, Classes) and target.costs:
        return -tree.estimates @ target.costs / max(map(max, target.costs))
    return tree.estimates
