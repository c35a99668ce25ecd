"""Pruning by rows that the tree was not grown on."""

from dataclasses import dataclass

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.model.conditions import NONE
from dtengine.model.tree import Arrivals, Tree
from dtengine.runtime.compiled import Array

TIE = 1e-9


@dataclass(frozen=True)
class Losses:
    """Nodes × 2 tables of Σ weight·loss and Σ weight·loss². Each part of a row counts by itself."""

    as_leaf: Array  # of the rows that reach a node, if it answered them
    stopped: Array  # of the rows that end there as things are


def node_losses(tree: Tree, rows: Dataset) -> Losses:
    predictions = tree.predictions

    def add_up(found: Arrivals) -> Array:
        sums = np.zeros((2, 2, len(tree)))
        nodes, actual = found.nodes, rows.outcome[found.rows]
        weight, tables = rows.weight[found.rows] * found.fractions, sums
        while len(nodes):
            loss = tree.target.loss(actual, predictions[nodes])
            for table in tables:
                np.add.at(table[0], nodes, weight * loss)
                np.add.at(table[1], nodes, weight * loss * loss)
            nodes, tables = tree.parent[nodes], sums[:1]
            climbs = nodes != NONE
            nodes, actual, weight = nodes[climbs], actual[climbs], weight[climbs]
        return sums

    total = sum(tree.map_arrivals(add_up, rows.cells), np.zeros((2, 2, len(tree))))
    return Losses(total[0].T, total[1].T)


@dataclass(frozen=True)
class Verdicts:
    """The validation loss of each node as a leaf and as a split, and which one lost."""

    as_leaf: Array
    as_subtree: Array
    make_leaf: Array


def _is_no_better(as_subtree: Array, as_leaf: Array, prune_ties: bool) -> Array:
    if prune_ties:
        return as_subtree >= as_leaf * (1 - TIE)
    return as_subtree > as_leaf * (1 + TIE)


def judge_each_split(tree: Tree, rows: Dataset) -> Verdicts:
    """Pre-pruning: a split stays only if it beats a leaf by itself, with its children as leaves."""
    losses = node_losses(tree, rows)
    as_leaf = losses.as_leaf[:, 0]
    as_stump = losses.stopped[:, 0] + tree.sum_of_children(as_leaf)
    return Verdicts(as_leaf, as_stump, _is_no_better(as_stump, as_leaf, prune_ties=True))


def judge_subtrees(tree: Tree, rows: Dataset, prune_ties: bool) -> Verdicts:
    """Reduced-error pruning: from the bottom up, a subtree stays only if it beats a leaf."""
    losses = node_losses(tree, rows)
    as_leaf, as_subtree = losses.as_leaf[:, 0], losses.stopped[:, 0].copy()
    make_leaf = np.zeros(len(tree), bool)
    for level in reversed(tree.levels):
        make_leaf[level] = _is_no_better(as_subtree[level], as_leaf[level], prune_ties)
        if level.start:
            best = np.where(make_leaf[level], as_leaf[level], as_subtree[level])
            np.add.at(as_subtree, tree.parent[level], best)
    return Verdicts(as_leaf, as_subtree, make_leaf)
