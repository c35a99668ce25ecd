"""What the code exporters need to know of a model's trees, in the terms of a table's own cells."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from dtengine.model.columns import Column, as_text
from dtengine.model.nodes import MultiwaySplit, Node, Split, SubsetSplit, ThresholdSplit, columns_of
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Classes, Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array


@dataclass(frozen=True)
class Fork:
    """An inner node."""

    node: int
    depth: int
    splits: list[Split]  # the split, then its surrogates
    children: dict[int, int]  # by branch; a row on any other branch stops here
    empty_branches: list[int]
    shares: dict[int, float]  # by child, of a row that no split answers; if none, it stops here


class Term(NamedTuple):
    """Adds slope × (value - centre) to a node's mean, if the value is finite."""

    column: Column
    slope: float
    centre: float


class Forest:
    """Trees with their nodes numbered in one run, each tree in breadth-first order."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        self.by_root: dict[int, dict[int, Fork]] = {}
        self.terms: dict[int, list[Term]] = {}
        self.n_nodes = 0
        for tree in trees:
            self.by_root[self.n_nodes] = _forks_of(tree, self.n_nodes)
            self.terms |= _terms_of(tree, self.n_nodes)
            self.n_nodes += len(tree)
        self.forks = {n: fork for forks in self.by_root.values() for n, fork in forks.items()}
        self.estimates = np.concatenate([tree.estimates for tree in trees])
        self.leaves = [node for node in range(self.n_nodes) if node not in self.forks]
        self.stops = [n for n, fork in self.forks.items() if fork.empty_branches or not fork.shares]
        self.terms = {n: self.terms[n] for n in [*self.leaves, *self.stops] if self.terms.get(n)}

    @property
    def shares_rows(self) -> bool:
        return any(list(fork.shares.values()) not in ([], [1.0]) for fork in self.forks.values())

    @property
    def columns(self) -> list[Column]:
        in_lines = (term.column for terms in self.terms.values() for term in terms)
        return list({c.name: c for c in [*columns_in(self.forks.values()), *in_lines]}.values())


def _forks_of(tree: Tree, first: int) -> dict[int, Fork]:
    forks, share = {}, tree.prediction_share.tolist()
    for index in (~tree.is_leaf).nonzero()[0].tolist():
        node = Node(tree, index)
        children = {child.branch: first + child.index for child in node.children}
        shares = {child: share[child - first] for child in children.values()}
        shares = {child: part for child, part in shares.items() if part > 0}
        forks[first + index] = Fork(
            first + index, node.depth, node.splits, children, node.empty_branches, shares
        )
    return forks


def _terms_of(tree: Tree, first: int) -> dict[int, list[Term]]:
    if tree.lines is None:
        return {}
    tables = (table[tree.ids].tolist() for table in tree.lines[:3])
    return {
        node: [Term(tree.columns[c], s, centre) for c, s, centre in zip(*line, strict=True) if s]
        for node, line in enumerate(zip(*tables, strict=True), first)
    }


def rule_steps(rule_set: RuleSet) -> list[list[tuple[Fork, int]]]:
    """Each rule's conditions, as forks with the branch that each requires."""
    tree, forks = rule_set.tree, _forks_of(rule_set.tree, 0)
    return [
        [(forks[tree.parent[node]], int(tree.branch[node])) for node in rule.conditions]
        for rule in rule_set.rules
    ]


def columns_in(forks: Iterable[Fork]) -> list[Column]:
    splits = (split for fork in forks for split in fork.splits)
    return list({c.name: c for split in splits for c in columns_of(split)}.values())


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


def merits(target: Target, estimates: Array) -> Array:
    """What each estimate adds to each class's case, or to the mean."""
    if isinstance(target, Classes) and target.costs:
        return -estimates @ target.costs / max(map(max, target.costs))
    return estimates
