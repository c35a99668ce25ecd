"""Pruning by a validation set: pre-pruning one split at a time, and reduced-error pruning.

`node_losses` scores every node on rows that the tree was not grown on. `cross_validation` uses it
too.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.prune.risks import ERROR, Risk
from dtengine.learn.prune.stage import Job, Stage, Steps, steps_of, verdict
from dtengine.model.conditions import NONE
from dtengine.model.nodes import Node
from dtengine.model.routing import LeafAssignments
from dtengine.model.tree import Tree
from dtengine.model.wording import rounded
from dtengine.runtime.compiled import Array, BoolArray, FloatArray, IndexArray
from dtengine.runtime.language import N_, _

TIE = 1e-9


class Losses(NamedTuple):
    """Tables of sums × nodes. Each part of a divided row counts by itself."""

    as_leaf: FloatArray  # of the rows that reach a node, if it were a leaf
    stopped: FloatArray  # of the rows that end there as things are


def node_losses(
    tree: Tree,
    rows: Dataset,
    terms: Callable[[Array, Array], Sequence[Array]] | None = None,
    risk: Risk = ERROR,
) -> Losses:
    """The sums are of weight × loss, or of weight × each of `terms(row numbers, losses)`."""
    terms = terms or (lambda numbers, loss: [loss])
    shape = 2, len(terms(np.zeros(0, int), np.zeros(0))), len(tree)

    def add_up(found: LeafAssignments) -> Array:
        sums = np.zeros(shape)
        # A row counts in both tables where it ends, and only in the first at each ancestor.
        nodes, numbers, tables = found.nodes, found.rows, sums
        weight = rows.weight[numbers] * found.fractions
        while len(nodes):
            loss = risk.at_nodes(tree, rows.outcome[numbers], nodes)
            for place, term in enumerate(terms(numbers, loss)):
                for table in tables:
                    np.add.at(table[place], nodes, weight * term)
            nodes, tables = tree.parent[nodes], sums[:1]
            climbs = nodes != NONE
            nodes, numbers, weight = nodes[climbs], numbers[climbs], weight[climbs]
        return sums

    return Losses(*sum(tree.map_leaf_assignments(add_up, rows.X), np.zeros(shape)))


@dataclass(frozen=True)
class Verdicts:
    """The validation loss of each node as a leaf and as a split, and which one lost."""

    as_leaf: FloatArray
    as_subtree: FloatArray
    make_leaf: BoolArray


def _is_no_better(as_subtree: FloatArray, as_leaf: FloatArray, prune_ties: bool) -> BoolArray:
    if prune_ties:
        return as_subtree >= as_leaf * (1 - TIE)
    return as_subtree > as_leaf * (1 + TIE)


class StopByValidation(Stage):
    reads, stops_growth = ("stop_by_validation",), True
    reason = N_(
        "Its split does not raise the validation score. Switch off that pre-pruning rule to "
        "keep the split."
    )
    errors = N_(
        "The validation error of this node is {leaf} as a leaf, and {split} with this one split."
    )

    def judge(self, tree: Tree, job: Job) -> Verdicts:
        """A split stays only if it beats a leaf by itself, with its children as leaves."""
        [as_leaf], [stopped] = node_losses(tree, job.validation())
        as_stump = stopped + tree.sum_of_children(as_leaf)
        return Verdicts(as_leaf, as_stump, _is_no_better(as_stump, as_leaf, prune_ties=True))

    def order(self, tree: Tree, verdicts: Verdicts) -> IndexArray:
        return np.flatnonzero(tree.survivors(verdicts.make_leaf & ~tree.is_pinned))

    def apply(self, tree: Tree, job: Job) -> Tree:
        return tree.prune(self.judge(tree, job).make_leaf)

    def steps(self, tree: Tree, job: Job) -> Steps:
        verdicts = self.judge(tree, job)
        order = self.order(tree, verdicts)
        order = order[~(tree.is_leaf | tree.is_pinned)[order]]

        def tell(node: Node, before: Tree) -> str:
            leaf = verdicts.as_leaf[node.index]
            split = verdicts.as_subtree[node.index]
            is_cut = verdicts.make_leaf[node.index]
            sentences = [_(self.errors, leaf=rounded(leaf), split=rounded(split))]
            if np.isclose(leaf, split, rtol=TIE, atol=0):
                tie = (
                    _("When the errors are equal, the leaf is chosen.")
                    if is_cut
                    else _("When the errors are equal, the subtree is kept.")
                )
                sentences.append(tie)
            return " ".join([*sentences, verdict(is_cut)])

        return steps_of(tree, order, verdicts.make_leaf[order], tell)


class ReducedError(StopByValidation):
    reads, stops_growth = ("reduced_error",), False
    method, title = "reduced_error", N_("Reduced-error")
    start: ClassVar = {"reduced_error": "prune_ties"}
    reason = N_(
        "Its splits do no better than a leaf on the validation set. Switch pruning off to see them."
    )
    errors = N_(
        "The validation error of this node is {leaf} as a leaf, and {split} with its subtree."
    )

    def judge(self, tree: Tree, job: Job) -> Verdicts:
        """From the bottom up, a subtree stays only if it beats a leaf."""
        [as_leaf], [as_subtree] = node_losses(tree, job.validation())
        make_leaf = np.zeros(len(tree), bool)
        prune_ties = job.pruning.reduced_error == "prune_ties"
        for level in reversed(tree.levels):
            make_leaf[level] = _is_no_better(as_subtree[level], as_leaf[level], prune_ties)
            if level.start:
                best = np.where(make_leaf[level], as_leaf[level], as_subtree[level])
                np.add.at(as_subtree, tree.parent[level], best)
        return Verdicts(as_leaf, as_subtree, make_leaf)

    def order(self, tree: Tree, verdicts: Verdicts) -> IndexArray:
        return np.argsort(-tree.depths, kind="stable")
