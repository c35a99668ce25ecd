"""`Node` and the `Split` classes: objects for reading a tree one node at a time.

A `Tree` is flat arrays, which are fast but awkward to read. Explanations, pictures and exports use
these views instead.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from dtengine.model import leaves, wording
from dtengine.model.amount import Amount
from dtengine.model.columns import Column
from dtengine.model.conditions import (
    INTERVALS,
    MULTIWAY,
    NONE,
    OBLIQUE,
    REVERSED,
    SUBSET,
    Conditions,
)
from dtengine.model.targets import BoostingTarget, Classes
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray


class _Split:
    """A branch takes some categories, or the values within bounds, and perhaps missing values."""

    missing_branch_index: int | None = None  # the branch that takes the missing values

    def categories_on(self, branch: int) -> Sequence[str]:
        return ()

    def bounds(self, branch: int) -> list[tuple["ThresholdSplit", int]]:
        """The thresholds around a branch's values, each with the side that they are on."""
        return []

    def has_values_on(self, branch: int) -> bool:
        return True


@dataclass(frozen=True)
class ThresholdSplit(_Split):
    column: Column
    threshold: float
    low_branch: int = 0  # the branch of values <= threshold
    missing_branch_index: int | None = None

    def bounds(self, branch: int) -> list[tuple["ThresholdSplit", int]]:
        if self.missing_branch_index is None:
            return [(self, branch)]
        return [(replace(self, missing_branch_index=None), branch)]


@dataclass(frozen=True)
class ObliqueSplit(ThresholdSplit):
    """Its `column` is in no table: it is the sum of `terms`, named by its formula."""

    terms: tuple[tuple[Column, float], ...] = ()


@dataclass(frozen=True)
class MultiwaySplit(_Split):
    column: Column

    def categories_on(self, branch: int) -> Sequence[str]:
        return (self.column.categories[branch],)


@dataclass(frozen=True)
class SubsetSplit(_Split):
    column: Column
    groups: tuple[tuple[str, ...], ...]  # the categories of each branch
    missing_branch_index: int | None = None

    def categories_on(self, branch: int) -> Sequence[str]:
        return self.groups[branch]

    def has_values_on(self, branch: int) -> bool:
        return bool(self.groups[branch])


@dataclass(frozen=True)
class IntervalSplit(_Split):
    """A branch up to each cut, one above the last, and after that perhaps one for missing
    values.
    """

    column: Column
    cuts: tuple[float, ...]
    missing_branch_index: int | None = None

    def has_values_on(self, branch: int) -> bool:
        return branch <= len(self.cuts)

    def bounds(self, branch: int) -> list[tuple[ThresholdSplit, int]]:
        around = [(branch - 1, 1), (branch, 0)] if self.has_values_on(branch) else []
        return [
            (ThresholdSplit(self.column, self.cuts[place]), side)
            for place, side in around
            if 0 <= place < len(self.cuts)
        ]


Split = ThresholdSplit | MultiwaySplit | SubsetSplit | IntervalSplit


def without_missing(split: Split) -> Split:
    """How a split divides the rows that have a value."""
    if split.missing_branch_index is None or isinstance(split, MultiwaySplit):
        return split
    return replace(split, missing_branch_index=None)


def columns_of(split: Split) -> list[Column]:
    """The table's own columns behind a split."""
    if isinstance(split, ObliqueSplit):
        return [column for column, _ in split.terms]
    return [split.column]


def sum_of(terms: Sequence[tuple[Column, float]]) -> Column:
    return Column(" ".join(wording.signed_terms(terms, 15)).removeprefix("+ "))


def read_split(columns: Sequence[Column], conditions: Conditions, index: int) -> Split:
    column = columns[conditions.column[index]]
    kind = conditions.kind[index]
    if kind == MULTIWAY:
        return MultiwaySplit(column)
    listed = slice(conditions.start[index], conditions.start[index + 1])
    missing_branch = int(conditions.gap_side[index])
    missing_branch_index = None if missing_branch == NONE else missing_branch
    threshold = float(conditions.threshold[index])
    if kind == OBLIQUE:
        summed = [columns[code] for code in conditions.codes[listed]]
        terms = tuple(zip(summed, conditions.coefficients[listed].tolist(), strict=True))
        return ObliqueSplit(sum_of(terms), threshold, 0, missing_branch_index, terms)
    if kind == INTERVALS:
        return IntervalSplit(
            column, tuple(conditions.coefficients[listed].tolist()), missing_branch_index
        )
    if kind == SUBSET:
        codes, sides = conditions.codes[listed], conditions.sides[listed]
        groups = (
            tuple(column.categories[code] for code in codes[sides == s])
            for s in range(max(sides.max(), missing_branch) + 1)
        )
        return SubsetSplit(column, tuple(groups), missing_branch_index)
    return ThresholdSplit(column, threshold, int(kind == REVERSED), missing_branch_index)


@dataclass(frozen=True)
class Node:
    tree: Tree
    index: int = 0

    @property
    def id(self) -> int:
        return int(self.tree.ids[self.index])

    @property
    def depth(self) -> int:
        return int(self.tree.depths[self.index])

    @property
    def branch(self) -> int:
        return int(self.tree.branch[self.index])

    @property
    def stats(self) -> FloatArray:
        return self.tree.stats[self.index]

    @property
    def counts(self) -> FloatArray:
        """Training weight by class, or in all for regression, without class weights."""
        return self.tree.target.counts(self.stats[None])[0]

    @property
    def amount(self) -> Amount:
        return self.tree.amount(self.index)

    @property
    def prediction(self) -> float:
        """A class index or a mean."""
        return self.tree.predictions[self.index].item()

    @property
    def is_at_bound(self) -> bool:
        """Whether a monotone constraint keeps its prediction from being that of its own rows."""
        return bool(self.tree.directions and self.tree.is_at_bound[self.index])

    @property
    def value(self) -> leaves.LeafValue:
        """What the node predicts, or would predict as a leaf."""
        tree = self.tree
        target = self.tree.target
        lines = self.tree.lines
        counts = self.counts
        common = self.amount, target.text(self.prediction, tree.spread)
        if isinstance(target, Classes):
            return leaves.ClassWeights(*common, target.names, counts, int(self.prediction))
        has_slope = lines is not None and lines.slopes[self.id].any()
        if isinstance(target, BoostingTarget) and not has_slope:
            return leaves.BoostingStep(*common)
        weight, mean, squares = self.stats.tolist()
        error = squares if lines is None else lines.error[self.id]
        error += weight * (self.prediction - mean) ** 2
        moments = mean, (squares / weight) ** 0.5, (error / weight) ** 0.5
        if self.is_at_bound:
            mean_text = target.text(mean, tree.spread)
            return leaves.BoundedMean(*common, target.format, *moments, mean_text)
        if lines is None or not (is_used := lines.slopes[self.id] != 0).any():
            return leaves.Mean(*common, target.format, *moments)
        indexes, slopes, centres = (table[self.id][is_used] for table in lines[:3])
        columns = [tree.columns[index] for index in indexes]
        return leaves.LinearFormula(*common, target.format, *moments, columns, slopes, centres)

    @property
    def n_leaves(self) -> int:
        return int(self.tree.leaves_below[self.index])

    @property
    def splits(self) -> list[Split]:
        """The split, then its surrogates from best to worst."""
        found, index = [], self.tree.condition[self.index]
        while index != NONE:
            found.append(read_split(self.tree.columns, self.tree.conditions, index))
            index = self.tree.conditions.fallback[index]
        return found

    @property
    def split(self) -> Split | None:
        index = self.tree.condition[self.index]
        return None if index == NONE else read_split(self.tree.columns, self.tree.conditions, index)

    @property
    def parent(self) -> "Node | None":
        return Node(self.tree, int(self.tree.parent[self.index])) if self.index else None

    @property
    def children(self) -> list["Node"]:
        first = int(self.tree.routes.first_child[self.index])
        count = int(self.tree.routes.n_children[self.index])
        return [Node(self.tree, child) for child in range(first, first + count)]

    @property
    def empty_branches(self) -> list[int]:
        """Branches that no training row took. They predict what this node would."""
        taken = {child.branch for child in self.children}
        return [b for b in range(self.tree.n_branches[self.index]) if b not in taken]

    @property
    def path(self) -> list["Node"]:
        """The nodes from the root down to this one."""
        nodes = [self]
        while (parent := nodes[-1].parent) is not None:
            nodes.append(parent)
        return nodes[::-1]

    def twin_in(self, tree: Tree) -> "Node | None":
        """The same node before or after some pruning."""
        index = tree.index_of(self.id)
        return None if index is None else Node(tree, index)

    def is_as_in(self, grown: Tree) -> bool:
        """Whether it has the path and the rows that it was grown with. Raising shortens a path."""
        twin = self.twin_in(grown)
        return twin is not None and twin.depth == self.depth

    def walk(self) -> Iterator["Node"]:
        """This node and its descendants, each before its children."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting.extend(reversed(node.children))
