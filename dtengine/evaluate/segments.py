"""Treats a tree's leaves as segments: the size of each, its rate or mean, and how it does in
testing.

Each row counts fully in one segment, the one that scored files name, even if a missing value
divides the row among several leaves. `results/segment_table.py` lays the figures out.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dtengine.evaluate.intervals import effective_rows, t_interval, wilson
from dtengine.explain.rules import conditions_to_end_at
from dtengine.model import wording
from dtengine.model.models import Model
from dtengine.model.nodes import Node
from dtengine.model.rule_set import RuleSet
from dtengine.model.scorecard import Scorecard
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import N_, _

HOLDS = N_("Holds up")
ROSE, FELL = N_("Higher than in training"), N_("Lower than in training")
ROSE_BUT_LOW = N_("Higher, but still below average")
FELL_BUT_HIGH = N_("Lower, but still above average")
ABOVE, BELOW = N_("Above the average"), N_("Below the average")
AVERAGE = N_("Near the average")
UNSURE = N_("Needs more test rows")
MAX_STOPS_NOTED = 2


class AssignedRows(NamedTuple):
    """Some rows, each with the node where it ends."""

    nodes: Array  # the index of the node where each ends
    values: Array  # 1 for the positive class and 0 for the others, or the numeric target
    weight: Array  # their own, without class weights
    groups: Array | None = None  # equal for duplicate rows, which add no evidence
    are_counts: bool = False  # whether a weight of 20 stands for 20 observed rows

    @property
    def squared_weight(self) -> Array:
        """Each row's part of the square of its group's weight."""
        if self.are_counts:  # each of the rows that are counted has a weight of 1
            return self.weight
        if self.groups is None:
            return self.weight**2
        return self.weight * np.bincount(self.groups, self.weight)[self.groups]


@dataclass(frozen=True, eq=False)
class Figures:
    """Each segment's figures in one set of rows. They are NaN where it has too few rows."""

    rows: Array
    weight: Array
    total: Array  # the weight of the positives, or the weighted sum of the target
    value: Array  # the rate or the mean
    low: Array
    high: Array
    is_additive: bool  # whether the values are amounts, so that lifts and totals make sense

    @classmethod
    def of(
        cls,
        assigned: AssignedRows,
        segments: Array,
        n_nodes: int,
        is_rate: bool,
        has_true_zero: bool = True,
    ) -> "Figures":
        nodes, values, weight = assigned[:3]

        def sums(amounts: Array | None) -> Array:
            return np.bincount(nodes, amounts, n_nodes)

        with np.errstate(invalid="ignore", divide="ignore"):
            mass, total = sums(weight), sums(weight * values)
            mean, size = total / mass, effective_rows(mass, sums(assigned.squared_weight))
            variance = sums(weight * (values - mean[nodes]) ** 2) / mass
        mean, size, variance = mean[segments], size[segments], variance[segments]
        low, high = wilson(mean, size) if is_rate else t_interval(mean, variance, size)
        is_additive = bool((values >= 0).all() and values.any()) and has_true_zero
        counted = sums(None)[segments], mass[segments], total[segments]
        return cls(*counted, mean, low, high, is_additive)

    @property
    def overall(self) -> float:
        """The rate or mean of all these rows."""
        return float(self.total.sum() / self.weight.sum())

    @cached_property
    def share(self) -> Array:
        """Of all these rows."""
        return self.weight / self.weight.sum()

    @cached_property
    def lift(self) -> Array:
        return self.value / (self.overall if self.is_additive else np.nan)

    @property
    def cumulative_share(self) -> Array:
        return np.cumsum(self.share)

    @cached_property
    def captured(self) -> Array:
        """The share of all the positives, or of the total, in this segment and those before it."""
        return np.cumsum(self.total) / (self.total.sum() if self.is_additive else np.nan)


@dataclass(frozen=True, eq=False)
class Segments:
    """A tree's segments. Only the training set ranks them, so the test set is a fair check."""

    tree: Tree
    positive: str | None  # None for a numeric target
    nodes: Array  # indexes in the tree, best first
    training: Figures
    test: Figures | None
    rules_miss_rows: bool = False  # see `explain.rules.omit_rows`
    weights_are_counts: bool = False

    @classmethod
    def of(
        cls,
        tree: Tree,
        positive: str | None,
        training: AssignedRows,
        test: AssignedRows | None = None,
    ) -> "Segments":
        sides = [training] if test is None else [training, test]
        reached = np.unique(np.concatenate([side.nodes for side in sides]))
        about = len(tree), positive is not None, tree.target.format.has_true_zero
        unranked = Figures.of(training, reached, *about)
        nodes = reached[np.lexsort((-unranked.weight, -unranked.value))]
        found = [Figures.of(side, nodes, *about) for side in sides]
        tested = None if test is None else found[1]
        return cls(tree, positive, nodes, found[0], tested, weights_are_counts=training.are_counts)

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def ids(self) -> Array:
        return self.tree.ids[self.nodes]

    def node(self, rank: int) -> Node:
        return Node(self.tree, int(self.nodes[rank]))

    def rule(self, rank: int, most: int | None = None) -> str:
        """`rank` counts from 0. `most` shortens long lists of categories."""
        return wording.all_of(conditions_to_end_at(self.node(rank), most)) or _("All rows")

    def rank_of(self, node: Node) -> int | None:
        """The rank of the segment whose rows end at a node, or None if no row ends there."""
        found = np.flatnonzero(self.nodes == node.index)
        return int(found[0]) if len(found) else None

    def place(self, rank: int) -> str:
        """Where a segment's rows end."""
        node = self.node(rank)
        return _("stops at node {id}", id=node.id) if node.split else _("leaf {id}", id=node.id)

    def text(self, value: float) -> str:
        """A rate or a mean."""
        if np.isnan(value):
            return "–"
        if self.positive is None:
            return self.tree.target.text(value, self.tree.spread)
        return wording.percent(value, ".1f")

    @cached_property
    def verdicts(self) -> list[str]:
        """Each segment's verdict from the test set, for `_` to translate. Empty without
        a test set.
        """
        training, test = self.training, self.test
        if test is None:
            return [""] * len(self)
        is_high, is_low = training.value > training.overall, training.value < training.overall
        is_above, is_below = test.low > test.overall, test.high < test.overall
        # Newcombe's interval for a difference, which allows for chance in both sets.
        change = np.where(
            np.isclose(test.value, training.value, atol=0), 0, test.value - training.value
        )
        rose = change > np.hypot(test.value - test.low, training.high - training.value)
        fell = -change > np.hypot(test.high - test.value, training.value - training.low)
        was_average = (training.low <= training.overall) & (training.overall <= training.high)
        cases = {
            ROSE_BUT_LOW: rose & is_low & is_below,
            FELL_BUT_HIGH: fell & is_high & is_above,
            ROSE: rose,
            FELL: fell,
            HOLDS: (is_high & is_above) | (is_low & is_below),
            ABOVE: is_above,
            BELOW: is_below,
            AVERAGE: was_average & (test.rows > 0),
        }
        return np.select([*cases.values()], [*cases], UNSURE).tolist()

    @property
    def is_weighted(self) -> bool:
        sides = filter(None, (self.training, self.test))
        return any(not np.allclose(side.weight, side.rows) for side in sides)

    @property
    def notes(self) -> list[str]:
        """The cautions that a reader needs in order to read the figures correctly."""
        tree, notes = self.tree, self._notes_on_stopped_rows()
        if self.test is None:
            notes.append(
                _(
                    "There is no test set to check these figures, so they are likely to be "
                    "optimistic."
                )
            )
        if tree.target.has_uneven_weights:
            notes.append(_("Rates count real rows, without the class weights."))
        if self.is_weighted and self.weights_are_counts:
            notes.append(
                _("The figures and their intervals treat the row weights as counts of rows.")
            )
        elif self.is_weighted:
            notes.append(
                _(
                    "The figures use the row weights. The intervals treat them as sampling "
                    "weights, so they are too wide if a weight is a count of rows."
                )
            )
        is_off = ~np.isclose(self.training.rows, tree.n_rows[self.nodes])
        if (is_off & tree.is_leaf[self.nodes]).any():
            notes.append(
                _(
                    "A row with a missing value is counted in the leaf that gets the largest part "
                    "of it, so these figures differ a little from those in the tree's nodes."
                )
            )
        elif self.rules_miss_rows:
            notes.append(
                _(
                    "A row with a missing value or a new category is counted in the segment that "
                    "the model sends it to, so filtering the table by the rule may find fewer "
                    "rows."
                )
            )
        return notes

    def _notes_on_stopped_rows(self) -> list[str]:
        """A leaf predicts its segment's own rate or mean, but a split predicts that of its node."""
        ranks = np.flatnonzero(~self.tree.is_leaf[self.nodes]).tolist()
        notes = [
            _(
                "No branch applies to the rows of segment #{number}, so they stop at node {id}. "
                "The model predicts them from all of that node's training rows, which have "
                "{value}, and not from the segment's own.",
                number=rank + 1,
                id=self.node(rank).id,
                value=self.text(self._value_at(self.node(rank))),
            )
            for rank in ranks[:MAX_STOPS_NOTED]
        ]
        if others := [f"#{rank + 1}" for rank in ranks[MAX_STOPS_NOTED:]]:
            numbers = wording.listing(others, most=10)
            notes.append(_("The same holds for {segments}, each at its node.", segments=numbers))
        return notes

    def _value_at(self, node: Node) -> float:
        """The rate or mean of all the training rows of a node."""
        target = self.tree.target
        if not isinstance(target, Classes):
            return float(target.estimate(node.stats[None])[0, 0])
        is_positive = np.array([name == self.positive for name in target.names])
        return float(node.counts[is_positive].sum() / node.counts.sum())


def at_or_under(node: Node, stopped_only: bool = False) -> Array:
    """A mask of a node and the nodes under it. With `stopped_only`, just the node itself."""
    is_itself = np.arange(len(node.tree)) == node.index
    return is_itself if stopped_only else is_itself | ~node.tree.survivors(is_itself)


def why_no_segments(model: Model) -> str:
    """Why the model has no segments. It is empty for a single tree."""
    if isinstance(model, Tree):
        return ""
    if isinstance(model, Scorecard):
        return _("A row can meet several lines, so a scorecard has no segments.")
    if isinstance(model, RuleSet):
        return _("A row can meet several rules, so rules do not divide the rows into segments.")
    return _(
        "This model combines many trees, so no single set of leaves divides the rows into segments."
    )
