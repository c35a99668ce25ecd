"""The nodes and splits of a model, in the form that the Python and SQL exporters share.

A model works on encoded values, but exported code reads a table's own values. So thresholds become
numbers or dates here, and category codes become names.
"""

from collections.abc import Collection
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from dtengine.model.columns import Column, as_text
from dtengine.model.leaves import LinearFormula
from dtengine.model.models import Model
from dtengine.model.nodes import (
    IntervalSplit,
    MultiwaySplit,
    Node,
    Split,
    SubsetSplit,
    ThresholdSplit,
    columns_of,
)
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.model.wording import bound, shown_value
from dtengine.runtime.progress import checkpoint

Term = tuple[Column, float, float]  # adds slope × (value - centre), if the column's value is finite


class InnerNode(NamedTuple):
    number: int
    depth: int
    splits: list[Split]  # the split, then its surrogates
    children: dict[int, int]  # by branch; a row on any other branch stops here
    empty_branches: list[int]
    shares: dict[int, float]  # each child's fraction of a row that no split can test


class Nodes:
    """The nodes of all a model's trees, numbered in one run, each tree in breadth-first order.

    A row that no split of a node can test is divided by the node's `shares`. If it has none, the
    row stops there and gets that node's prediction. `stops` lists the nodes where a row can stop.
    """

    def __init__(self, model: Model, absent: Collection[str] = ()) -> None:
        """The surrogate splits on the features `absent` are left out, as if those were missing."""
        self.by_root: dict[int, dict[int, InnerNode]] = {}
        self.terms: dict[int, list[Term]] = {}
        self.count = 0
        trees = [model.smoothed_tree] if isinstance(model, RuleSet) else model.trees
        for tree in trees:
            checkpoint()
            self.by_root[self.count] = _inner_nodes(tree, self.count, absent)
            for index in range(len(tree)) if tree.lines else ():
                if isinstance(line := Node(tree, index).value, LinearFormula):
                    numbers = line.slopes.tolist(), line.centres.tolist()
                    self.terms[self.count + index] = [*zip(line.columns, *numbers, strict=True)]
            self.count += len(tree)
        self.inner = {n: node for nodes in self.by_root.values() for n, node in nodes.items()}
        self.estimates = np.concatenate([tree.estimates for tree in trees])
        self.ids: list[int] = np.concatenate([tree.ids for tree in trees]).tolist()
        self.leaves = [number for number in range(self.count) if number not in self.inner]
        self.stops = [n for n, node in self.inner.items() if node.empty_branches or not node.shares]
        fractions = (list(node.shares.values()) for node in self.inner.values())
        self.shares_rows = any(each not in ([], [1]) for each in fractions)
        self.terms = {n: self.terms[n] for n in [*self.leaves, *self.stops] if n in self.terms}
        self.regressors = list(dict.fromkeys(t[0] for line in self.terms.values() for t in line))
        tested = (c for node in self.inner.values() for s in node.splits for c in columns_of(s))
        self.columns = list({c.name: c for c in [*tested, *self.regressors]}.values())


def _inner_nodes(tree: Tree, first: int, absent: Collection[str]) -> dict[int, InnerNode]:
    inner, share = {}, tree.prediction_share.tolist()
    for index in (~tree.is_leaf).nonzero()[0].tolist():
        node = Node(tree, index)
        children = {child.branch: first + child.index for child in node.children}
        shares = {child: part for child in children.values() if (part := share[child - first]) > 0}
        split, *surrogates = node.splits
        splits = [split, *(each for each in surrogates if each.column.name not in absent)]
        inner[first + index] = InnerNode(
            first + index, node.depth, splits, children, node.empty_branches, shares
        )
    return inner


def threshold_of(split: ThresholdSplit) -> tuple[Any, str]:
    """The threshold, and the operator of the low branch. A date is given as ISO text."""
    if split.column.kind == "number":
        number, is_strict = bound(split.threshold)
        return number, "<" if is_strict else "<="
    moment = shown_value(split.column, split.threshold)
    is_date = split.column.kind == "date"
    return str(moment) if is_date else moment.isoformat(" ", "microseconds"), "<="


def groups_of(split: Split) -> list[tuple[str, ...]]:
    """The categories on each branch; nothing for cuts on numbers or dates."""
    categories = split.column.categories
    if isinstance(split, SubsetSplit):
        return list(split.groups)
    if isinstance(split, MultiwaySplit) or not categories:
        return [(name,) for name in categories]
    if isinstance(split, IntervalSplit):
        starts = [0, *(int(cut) + 1 for cut in split.cuts), len(categories)]
        return [categories[start:end] for start, end in pairwise(starts)]
    n_low = int(split.threshold) + 1
    groups = [categories[:n_low], categories[n_low:]]
    return groups[::-1] if split.low_branch else groups


def plain_labels(target: Classes) -> list[Any]:
    """The classes as values that have a literal: dates and the like become text."""
    return [
        label if type(label) in (bool, int, float) else as_text(label)
        for label in (each.item() if hasattr(each, "item") else each for each in target.labels)
    ]
