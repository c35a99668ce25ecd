"""The interface of a stage of pruning. `stages` lists the stages in order.

To add one, subclass `Stage`: name the settings that it `reads`, write `apply`, and give the
`reason` that a node which it cut is a leaf.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.edits import Edit
from dtengine.learn.settings import UNPRUNED, Growth, Limits, Pruning
from dtengine.learn.weights import total_size
from dtengine.model.nodes import Node
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import BoolArray, IndexArray
from dtengine.runtime.language import _


@dataclass(frozen=True)
class Job:
    """What a stage can ask for besides the tree. The functions cost nothing until called."""

    pruning: Pruning
    growth: Growth
    rows: Callable[[], Dataset]
    validation: Callable[[], Dataset]
    leaf_cost: Callable[[], tuple[Any, float]]  # the tree's `Complexities`, and α
    edits: tuple[Edit, ...]
    n_grown: int  # nodes

    @property
    def limits(self) -> Limits:
        """The limits, with a proportion turned into a number of the rows that the tree was grown
        on.
        """
        limits, growth = self.pruning.limits, self.growth
        is_share = growth.is_share(limits.min_split)  # a fold's rows cost a copy
        return limits.in_rows(growth, total_size(self.rows(), growth)) if is_share else limits

    def next_id(self, tree: Tree) -> int:
        """An id for a new node, which no node of the grown tree has had."""
        return max(self.n_grown, int(tree.ids.max()) + 1)


class PruningStep(NamedTuple):
    before: Tree  # as the decision met it
    after: Tree
    node_id: int
    sentence: str


Steps = Sequence[Callable[[], PruningStep]]  # each is worked out when it is shown


class Stage:
    reads: ClassVar[tuple[str, ...]] = ()  # the fields of `Pruning` that its result depends on
    stops_growth: ClassVar[bool] = False  # it is pre-pruning, though applied after the fact
    reason: ClassVar[str]  # why a node that it cut is a leaf
    # If the sidebar offers it as a method: its key, its title, and the values that start it.
    method: ClassVar[str] = ""
    title: ClassVar[str] = ""
    start: ClassVar[Mapping[str, Any]] = {}

    def values(self, pruning: Pruning) -> tuple[Any, ...]:
        return tuple([getattr(pruning, name) for name in self.reads])

    def key(self, pruning: Pruning) -> tuple[Any, ...]:
        """The settings that the result depends on. The trainer caches the result under this key."""
        return self.values(pruning)

    def is_on(self, job: Job) -> bool:
        return self.values(job.pruning) != self._values_when_off

    @cached_property
    def _values_when_off(self) -> tuple[Any, ...]:
        return self.values(UNPRUNED)

    def is_done_by_growth(self, pruning: Pruning, limits: Limits) -> bool:
        """Whether a tree that grew within `limits` leaves this stage nothing to cut."""
        return False

    def apply(self, tree: Tree, job: Job) -> Tree:
        raise NotImplementedError

    def why(self, node: Node, job: Job) -> str:
        """Why the stage made this node a leaf. `node` belongs to the tree before the stage."""
        return _(self.reason)

    def steps(self, tree: Tree, job: Job) -> Steps:
        """The decisions for the step-through. By default, one for each subtree that is cut."""
        pruned = self.apply(tree, job)
        order = np.flatnonzero(np.isin(tree.ids, pruned.ids[pruned.is_leaf]) & ~tree.is_leaf)
        is_cut = np.ones(len(order), bool)
        return steps_of(tree, order, is_cut, lambda node, before: self.tell(node, job))

    def tell(self, node: Node, job: Job) -> str:
        return self.why(node, job)


def steps_of(
    tree: Tree, order: IndexArray, is_cut: BoolArray, tell: Callable[[Node, Tree], str]
) -> Steps:
    """A step for each node in `order`. `tell` gets the node, and the tree as it is by then."""

    def after(count: int) -> Tree:
        return tree.cut(np.isin(np.arange(len(tree)), order[:count][is_cut[:count]]))

    def step(count: int) -> PruningStep:
        node, before = Node(tree, int(order[count])), after(count)
        return PruningStep(before, after(count + 1), node.id, tell(node, before))

    return [partial(step, count) for count in range(len(order))]


def verdict(is_cut: bool) -> str:
    return _("So it becomes a leaf.") if is_cut else _("So the split stays.")
