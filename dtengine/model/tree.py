"""`Tree`: a decision tree as flat, read-only arrays with one element for each node.

`learn.grow` makes trees, pruning returns smaller copies, and `routing` has the kernels that
predict. To read a tree one node at a time, use `nodes.Node`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from dtengine.model import routing
from dtengine.model.amount import Amount
from dtengine.model.batches import route_in_batches
from dtengine.model.bounds import bounded
from dtengine.model.columns import Column
from dtengine.model.conditions import MULTIWAY, NONE, OBLIQUE, Conditions, FeaturesRead, offsets
from dtengine.model.linear_leaves import LinearLeaves
from dtengine.model.routing import LeafAssignments
from dtengine.model.shortcuts import Shortcuts
from dtengine.model.targets import Classes, Target
from dtengine.model.traversal import add_upward, list_breadth_first, mark_downward
from dtengine.runtime.compiled import (
    Array,
    BoolArray,
    FloatArray,
    IndexArray,
    as_frozen,
    frozen,
)
from dtengine.runtime.language import _, ngettext

Result = TypeVar("Result")

ROW_TOLERANCE = 1e-4  # rows are counted by routing, which drops the smallest shares
NODE_FIELDS: dict[str, Any] = {
    "ids": np.int32,
    "parent": np.int32,
    "branch": np.int32,
    "share": np.float64,
    "stats": np.float64,
    "size": np.float64,
    "n_rows": np.float64,
    "condition": np.int32,
    "gain": np.float64,
    "is_edited": np.bool_,
}


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes in breadth-first order: levels are adjacent, and so are a node's children."""

    columns: tuple[Column, ...]
    target: Target
    # Whether a row with a missing value is shared among branches, or moves whole.
    is_fractional: bool
    conditions: Conditions
    ids: IndexArray  # a node's position in the tree as grown, which pruning keeps
    parent: IndexArray
    branch: IndexArray
    share: FloatArray  # of the parent's training rows that no condition could place
    stats: FloatArray  # see `targets`
    size: FloatArray  # what the limits on rows are compared with: a count, or C4.5's weight
    n_rows: FloatArray  # the training rows, unweighted; NaN if a model file did not keep them
    condition: IndexArray  # index into `conditions`, or NONE at a leaf
    gain: FloatArray  # the decrease in impurity that the split was chosen with
    is_edited: BoolArray  # a person chose this split, or made this a leaf
    lines: LinearLeaves | None = None  # in a model tree
    directions: tuple[int, ...] = ()  # of each feature, if any has a monotone constraint

    def __post_init__(self) -> None:
        fields = vars(self)  # the way past a frozen class's guard that takes the least time
        for name, dtype in NODE_FIELDS.items():
            fields[name] = as_frozen(fields[name], dtype)
        fields["conditions"] = Conditions.of(*self.conditions)

    @classmethod
    def of_frozen(cls, fields: dict[str, Any]) -> "Tree":
        """A quicker constructor, for arrays that are already read-only and of the right types."""
        tree = object.__new__(cls)
        vars(tree).update(fields)
        return tree

    def __reduce__(self) -> tuple[Any, ...]:
        # Copies go through __init__, so their arrays are read-only too.
        nodes = (getattr(self, name) for name in NODE_FIELDS)
        return Tree, (
            self.columns,
            self.target,
            self.is_fractional,
            self.conditions,
            *nodes,
            self.lines,
            self.directions,
        )

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def routes(self) -> routing.Routes:
        n_children = np.bincount(self.parent[1:], minlength=len(self))
        first_child = offsets(n_children)[:-1] + 1
        return routing.Routes.of(self.condition, first_child, n_children, self.branch)

    @cached_property
    def _shortcuts(self) -> Shortcuts:
        return Shortcuts.of(self.columns, self.routes, self.conditions, self.prediction_share)

    @cached_property
    def levels(self) -> list[slice]:
        bounds = [0, 1]
        while bounds[-1] < len(self):
            bounds.append(int(self.routes.first_child[bounds[-1]]))
        return [slice(start, end) for start, end in pairwise(bounds)]

    @cached_property
    def depths(self) -> IndexArray:
        lengths = [level.stop - level.start for level in self.levels]
        return np.repeat(np.arange(len(lengths)), lengths)

    @cached_property
    def is_leaf(self) -> BoolArray:
        return self.condition == NONE

    @cached_property
    def is_pinned(self) -> BoolArray:
        """Splits that pruning must leave: the edited ones, and those above any edit."""
        if not self.is_edited.any():
            return self.is_edited
        return (self.sum_below(self.is_edited) > 0) & ~self.is_leaf

    @cached_property
    def weight(self) -> FloatArray:
        return self.target.weight(self.stats)

    @cached_property
    def own_weight(self) -> FloatArray:
        """Without class weights."""
        return self.target.counts(self.stats).sum(axis=1)

    @cached_property
    def is_weighted(self) -> bool:
        return not np.allclose(self.own_weight, self.n_rows, rtol=ROW_TOLERANCE)

    @cached_property
    def limits_weigh(self) -> bool:
        """Whether limits on rows were applied to something other than their number."""
        return not np.allclose(self.size, self.n_rows, rtol=ROW_TOLERANCE)

    def amount(self, nodes: int | list[int]) -> Amount:
        rows = float(self.n_rows[nodes].sum())
        weight = float(self.own_weight[nodes].sum())
        return Amount(rows, weight) if self.is_weighted else Amount(weight)

    @cached_property
    def estimates(self) -> FloatArray:
        return self.find_estimates()

    def find_estimates(self) -> FloatArray:
        """Each node's class proportions or mean, within any bounds of monotone constraints."""
        own = self.target.estimate(self.stats)
        if not self.directions:
            return own
        last = bounded(self.routes, self.conditions, np.array(self.directions), own[:, -1])[0]
        has_two_classes = own.shape[1] == 2
        return np.column_stack([1 - last, last] if has_two_classes else [last])

    @cached_property
    def is_at_bound(self) -> BoolArray:
        """The nodes that predict a bound, and not what their own rows would give."""
        return self.estimates[:, -1] != self.target.estimate(self.stats)[:, -1]

    @property
    def excess_squares(self) -> FloatArray:
        """What predicting a bound adds to each node's squared error, summed over any classes."""
        return self.weight * ((self.estimates - self.target.estimate(self.stats)) ** 2).sum(axis=1)

    @property
    def risks(self) -> FloatArray:
        """The training loss of each node as a leaf."""
        target = self.target
        if not self.directions:
            return target.risk(self.stats)
        if not isinstance(target, Classes):
            return target.risk(self.stats) + self.excess_squares
        labels, predicted = np.arange(target.width), self.predictions[:, None]
        return (self.stats * target.loss(labels, predicted)).sum(axis=1)

    @cached_property
    def predictions(self) -> Array:
        """Each node's prediction as a leaf: a class index or a mean."""
        return self.target.decide(self.estimates)

    @cached_property
    def spread(self) -> float:
        """The standard deviation of a numeric target at the root."""
        return float(np.sqrt(self.target.risk(self.stats[:1])[0] / self.weight[0]))

    @cached_property
    def prediction_range(self) -> tuple[float, float]:
        return self.predictions.min(), self.predictions.max()

    @cached_property
    def n_branches(self) -> IndexArray:
        """Counts the empty branches of a multiway split, which have no node."""
        n_categories = np.array([len(column.categories) for column in self.columns])
        splits = self.condition[~self.is_leaf]
        counts = np.zeros(len(self), int)
        counts[~self.is_leaf] = np.where(
            self.conditions.kind[splits] == MULTIWAY,
            n_categories[self.conditions.column[splits]],
            self.conditions.n_sides(splits),
        )
        return counts

    @cached_property
    def leaves_below(self) -> IndexArray:
        return 1 + self.sum_below(np.maximum(self.n_branches - 1, 0)).astype(int)

    @property
    def n_leaves(self) -> int:
        return 1 + int(np.maximum(self.n_branches - 1, 0).sum())

    @property
    def depth(self) -> int:
        return len(self.levels) - 1

    @property
    def trees(self) -> tuple["Tree", ...]:
        return (self,)

    @property
    def sizes(self) -> dict[str, int]:
        return {_("Leaves"): self.n_leaves, _("Depth"): self.depth}

    @property
    def size_text(self) -> str:
        return ngettext("{n} leaf", "{n} leaves", self.n_leaves)

    def columns_of(self, node: int) -> IndexArray:
        """The columns that a node's split reads."""
        index, conditions = self.condition[node], self.conditions
        if conditions.kind[index] == OBLIQUE:
            return conditions.codes[conditions.start[index] : conditions.start[index + 1]]
        return conditions.column[index : index + 1]

    @cached_property
    def features_read(self) -> FeaturesRead:
        """The features of any linear leaves count among those of the splits."""
        found = self.conditions.features_read(self.condition)
        if self.lines is None:
            return found
        in_lines = self.lines.columns[self.ids][self.lines.slopes[self.ids] != 0].tolist()
        return found._replace(by_splits=found.by_splits.union(in_lines))

    def index_of(self, node_id: int) -> int | None:
        found = np.flatnonzero(self.ids == node_id)
        return int(found[0]) if len(found) else None

    def sum_of_children(self, values: Array) -> Array:
        return np.bincount(self.parent[1:], values[1:], minlength=len(self))

    def sum_below(self, values: Array) -> FloatArray:
        """For each node, the sum of `values` over it and its descendants."""
        totals = values.astype(float)
        add_upward(self.parent, totals)
        return totals

    def survivors(self, make_leaf: BoolArray) -> BoolArray:
        """Which nodes have no ancestor in the mask `make_leaf`."""
        keep = np.ones(len(self), bool)
        mark_downward(self.parent, np.array(make_leaf, bool), keep)
        return keep

    def prune(self, make_leaf: BoolArray) -> "Tree":
        """`cut`, sparing the pinned splits."""
        return self.cut(make_leaf & ~self.is_pinned)

    def cut(self, make_leaf: BoolArray) -> "Tree":
        """The tree with the nodes in the mask `make_leaf` turned into leaves."""
        if not (make_leaf & ~self.is_leaf).any():
            return self
        keep = self.survivors(make_leaf)
        nodes = {name: getattr(self, name)[keep] for name in NODE_FIELDS}
        nodes["parent"][1:] = (np.cumsum(keep) - 1)[nodes["parent"][1:]]
        nodes["condition"][make_leaf[keep]] = NONE
        nodes["is_edited"][(make_leaf & ~self.is_leaf)[keep]] = False
        return replace(self, **nodes)

    def rebuilt(
        self, nodes: dict[str, Array], starts: IndexArray, counts: IndexArray, kin: IndexArray
    ) -> "Tree":
        """From nodes in any order after the root. A node's children are a stretch of `kin`."""
        found = np.empty((2, len(kin) + 1), np.int64)
        links = (np.asarray(each, np.int64) for each in (starts, counts, kin))
        order, parent = found[:, : list_breadth_first(*links, *found)]
        fields: Any = {name: nodes[name][order] for name in NODE_FIELDS if name != "parent"}
        return replace(self, parent=parent, **fields)

    def _estimates_of(self, X: FloatArray, found: LeafAssignments) -> FloatArray:
        """For each row, the weighted mean over the places where it ends."""
        parts = self.estimates.take(found.nodes, axis=0)
        if self.lines is not None:
            parts[:, 0] += self.lines.shifts(self.ids[found.nodes], X, found.rows)
        if found.are_whole:
            return parts
        firsts = np.flatnonzero(np.diff(found.rows, prepend=-1))
        return np.add.reduceat(parts * found.fractions[:, None], firsts)

    def estimate(self, X: FloatArray) -> FloatArray:
        """Class probabilities, or a column of means, for encoded rows."""
        batches = self.map_leaf_assignments(partial(self._estimates_of, X), X)
        return np.concatenate([self.estimates[:0], *batches])

    def predict(self, X: FloatArray) -> Array:
        def predictions_of(found: LeafAssignments) -> Array:
            if found.are_whole and self.lines is None:
                return self.predictions.take(found.nodes)
            return self.target.decide(self._estimates_of(X, found))

        return np.concatenate([self.predictions[:0], *self.map_leaf_assignments(predictions_of, X)])

    def takes_branch(self, node: int, X: FloatArray) -> BoolArray:
        """Which rows its parent's conditions would send to a node, wherever else they may be."""
        rows = np.arange(len(X), dtype=np.int32)
        by_column = frozen(np.ascontiguousarray(X.T))
        child = routing.step(self.routes, self.conditions, int(self.parent[node]), by_column, rows)
        return child == node

    def main_leaves(self, X: FloatArray) -> IndexArray:
        """For each row, the node where it ends, or where the largest part of it does."""

        def largest(found: LeafAssignments) -> IndexArray:
            order = np.lexsort((-found.fractions, found.rows))
            return found.nodes[order[np.diff(found.rows, prepend=-1) > 0]]

        return np.concatenate([np.zeros(0, int), *self.map_leaf_assignments(largest, X)])

    def map_leaf_assignments(
        self, function: Callable[[LeafAssignments], Result], X: FloatArray, as_trained: bool = False
    ) -> list[Result]:
        """Route rows in batches of bounded size, and apply `function` to each batch."""
        shortcuts = self._shortcuts._replace(share=self.share) if as_trained else self._shortcuts
        return route_in_batches(shortcuts, function, X)

    @cached_property
    def divides_rows(self) -> bool:
        """Whether any split sends a row with a missing value down several branches."""
        return self.is_fractional and bool((self.share % 1).any())

    @cached_property
    def prediction_share(self) -> FloatArray:
        """Each node's share of the rows that its parent's conditions cannot place."""
        missing_branch = self.conditions.gap_side[self.condition[self.parent[1:]]]
        children = self.parent[1:], self.branch[1:], self.share[1:], self.size[1:]
        shares = routing.shares_in_prediction(*children, missing_branch, self.is_fractional)
        return frozen(np.concatenate([[1.0], shares]))

    def rows_at(
        self, node: int, X: FloatArray, as_trained: bool = True
    ) -> tuple[IndexArray, FloatArray]:
        """The rows that reach a node, and the fraction of each that does."""
        is_above = self.sum_below(np.arange(len(self)) == self.parent[node]) > 0
        path = self.cut(~is_above)
        goal = path.index_of(self.ids[node])

        def at_goal(found: LeafAssignments) -> tuple[IndexArray, FloatArray]:
            return found.rows[found.nodes == goal], found.fractions[found.nodes == goal]

        parts = [
            (np.zeros(0, int), np.zeros(0)),
            *path.map_leaf_assignments(at_goal, X, as_trained),
        ]
        rows, fractions = zip(*parts, strict=True)
        return np.concatenate(rows), np.concatenate(fractions)
