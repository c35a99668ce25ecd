"""CART's cost-complexity pruning: the smallest subtree that minimises risk + α × leaves.

`Complexities` finds, in one pass, the α at which each split is pruned, so the subtree for any α is
then a simple cut. `risks` defines the risk, and `cross_validation` chooses α.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from dtengine.learn.prune.risks import ERROR, Risk
from dtengine.learn.prune.stage import Job, Stage, Steps, steps_of, verdict
from dtengine.learn.settings import Pruning
from dtengine.model.conditions import NONE
from dtengine.model.criteria import CRITERIA
from dtengine.model.nodes import Node
from dtengine.model.tree import Tree
from dtengine.model.wording import rounded
from dtengine.runtime.compiled import (
    Array,
    FloatArray,
    IndexArray,
    helper,
    integer,
    kernel,
)
from dtengine.runtime.language import N_, _, ngettext

TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Complexities:
    """For each split, the least α at which it is pruned. It never exceeds its parent's."""

    tree: Tree
    risk: FloatArray
    alpha: FloatArray  # -inf at a leaf, inf at a pinned split

    @classmethod
    def of(cls, tree: Tree, risk: FloatArray) -> "Complexities":
        saved = risk - tree.sum_of_children(risk)
        saved[saved <= risk * 1e-12] = 0
        saved[tree.is_pinned] = np.inf
        alpha = np.full(len(tree), -np.inf)
        heaps = np.full((3, len(tree)), NONE, np.int64)
        _weakest_links(tree.parent, saved, tree.n_branches - 1.0, alpha, *heaps)
        return cls(tree, risk, alpha)

    @classmethod
    def by_risk(cls, tree: Tree, risk: Risk = ERROR) -> "Complexities":
        return cls.of(tree, risk.of_nodes(tree))

    @classmethod
    def by_impurity(cls, tree: Tree, criterion: str) -> "Complexities":
        """scikit-learn's risk: impurity times the share of the training weight."""
        return cls.of(tree, CRITERIA[criterion].impurity(tree.stats) * tree.weight / tree.weight[0])

    def prune(self, alpha: float) -> Tree:
        return self.tree.cut(self.alpha <= alpha * (1 + TIE))

    def sum_along(self, alphas: FloatArray, as_leaf: FloatArray, as_split: Array) -> Array:
        """For the subtree of each ascending α, the sum of its nodes' values."""
        becomes_leaf = np.searchsorted(alphas * (1 + TIE), self.alpha)
        disappears = np.append(len(alphas), becomes_leaf[self.tree.parent[1:]])
        count = len(alphas) + 1
        changes = np.bincount(becomes_leaf, as_leaf - as_split, count)
        changes -= np.bincount(disappears, as_leaf, count)
        return np.maximum(as_split.sum() + np.cumsum(changes)[:-1], 0)

    def leaves_along(self, alphas: FloatArray) -> IndexArray:
        n_empty = self.tree.n_branches - self.tree.routes.n_children
        return np.rint(self.sum_along(alphas, np.ones(len(self.tree)), n_empty)).astype(int)

    @cached_property
    def steps(self) -> FloatArray:
        """The values of α at which the best subtree changes, ascending from 0."""
        alphas = np.unique(np.append(self.alpha[np.isfinite(self.alpha)], 0.0))
        return alphas[np.append(alphas[1:] > alphas[:-1] * (1 + TIE), True)]

    def alpha_for(self, max_leaves: int) -> float:
        """A typical α of the largest subtree that is small enough, or else of the smallest."""
        alphas = self.typical(len(self.steps))
        n_too_large = int((self.leaves_along(alphas) > max_leaves).sum())
        return float(alphas[min(n_too_large, len(alphas) - 1)])

    def typical(self, limit: int) -> FloatArray:
        """One α inside each step, as rpart chooses them: at most `limit`, spread by log of tree
        size.
        """
        # No split saves more than the root's whole risk.
        alphas = np.append(np.sqrt(self.steps[:-1]) * np.sqrt(self.steps[1:]), self.risk[0])
        if len(alphas) > limit:
            from_smallest = np.geomspace(1, len(alphas), limit).round().astype(int)
            alphas = alphas[np.unique(len(alphas) - from_smallest)]
        return alphas


class CostComplexity(Stage):
    reads = ("cp", "max_leaves")
    method = "complexity"
    title = N_("Cost-complexity")
    start: ClassVar = {"cp": "cv"}
    reason = N_(
        "Its splits reduce the error too little to justify the extra leaves. Keep more "
        "leaves to see them."
    )

    def key(self, pruning: Pruning) -> tuple[Any, ...]:
        return *self.values(pruning), pruning.risk, pruning.cv_rule, pruning.cv_folds

    def apply(self, tree: Tree, job: Job) -> Tree:
        complexities, alpha = job.leaf_cost()
        return complexities.prune(alpha)

    def steps(self, tree: Tree, job: Job) -> Steps:
        """The weakest links in turn, up to the first that holds."""
        complexities, alpha = job.leaf_cost()
        strength, risk = complexities.alpha, complexities.risk
        above = np.append(np.inf, strength[tree.parent[1:]])
        links = np.flatnonzero(np.isfinite(strength) & (strength * (1 + TIE) < above))
        links = links[np.argsort(strength[links], kind="stable")]
        is_cut = strength <= alpha * (1 + TIE)
        links = links[: is_cut[links].sum() + 1]

        def tell(node: Node, before: Tree) -> str:
            n_added = int(before.leaves_below[before.index_of(node.id)]) - 1
            as_leaf, saved = risk[node.index], strength[node.index]
            errors = ngettext(
                "This node is the weakest link. Its training error is {leaf} as a leaf, and "
                "{subtree} with {n} more leaf. Each extra leaf reduces the error by {saved} and "
                "costs {cost}.",
                "This node is the weakest link. Its training error is {leaf} as a leaf, and "
                "{subtree} with {n} more leaves. Each extra leaf reduces the error by {saved} and "
                "costs {cost}.",
                n_added,
                leaf=rounded(as_leaf),
                subtree=rounded(round(max(as_leaf - saved * n_added, 0), 10)),
                saved=rounded(saved),
                cost=rounded(alpha),
            )
            sentences = [errors]
            if job.pruning.risk == "brier":
                sentences.append(_("The error here is the Brier score, summed over the rows."))
            return " ".join([*sentences, verdict(is_cut[node.index])])

        return steps_of(tree, links, is_cut[links], tell)


class ByImpurity(Stage):
    reads = ("ccp_alpha",)
    reason = N_(
        "Its splits reduce the impurity too little to justify the extra leaves. Lower "
        "ccp_alpha to see them."
    )

    def apply(self, tree: Tree, job: Job) -> Tree:
        return Complexities.by_impurity(tree, job.growth.criterion).prune(job.pruning.ccp_alpha)


@helper
def _meld(first: int, second: int, key: FloatArray, left: IndexArray, right: IndexArray) -> int:
    """Join two skew heaps that have their largest key on top."""
    top = last = integer(NONE)
    while first != NONE or second != NONE:
        if first == NONE or (second != NONE and key[second] > key[first]):
            first, second = second, first
        if last == NONE:
            top = first
        else:
            left[last] = first
        if second == NONE:
            break
        last, first = first, right[first]
        right[last], left[last] = left[last], NONE
    return top


@kernel
def _weakest_links(
    parent: IndexArray,
    saved: FloatArray,
    added: FloatArray,
    alpha: FloatArray,
    below: IndexArray,
    left: IndexArray,
    right: IndexArray,
) -> None:
    """Find the α at which each split is pruned, from the bottom up.

    A split is pruned together with the splits below it that have a higher α, so it absorbs them,
    the highest first. `below` is each node's heap of the splits under it that are not yet absorbed.

    Reads `parent`, the risk that each split removes (`saved`), and the leaves that it adds
    (`added`, which is -1 at a leaf).
    Writes `alpha`, and overwrites `saved` and `added`.
    Requires parents to come before their children, `alpha` to be -inf, and the heap arrays `below`,
    `left` and `right` to be NONE.
    """
    for node in range(len(parent) - 1, -1, -1):
        if added[node] < 0:
            continue
        top = below[node]
        while top != NONE and alpha[top] * added[node] > saved[node]:
            saved[node] += saved[top]
            added[node] += added[top]
            top = _meld(left[top], right[top], alpha, left, right)
        alpha[node] = saved[node] / added[node] if added[node] else 0.0
        top = _meld(top, node, alpha, left, right)
        if node:
            below[parent[node]] = _meld(below[parent[node]], top, alpha, left, right)
    for node in range(1, len(parent)):
        if alpha[node] > alpha[parent[node]]:
            alpha[node] = alpha[parent[node]]
