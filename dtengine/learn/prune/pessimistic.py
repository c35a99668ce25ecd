"""C4.5's pessimistic pruning with subtree raising, as Weka's J48 does it.

From the bottom up, it compares an upper confidence limit of each node's error in three forms: as a
leaf, with its subtree, and with its largest branch raised into its place. Raising sends rows down
new paths, which `redistribution` computes.
"""

import math
from collections.abc import Generator
from functools import partial
from statistics import NormalDist
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.grower import training_rows
from dtengine.learn.prune.redistribution import Redistributor, RowGroup
from dtengine.learn.prune.stage import Job, PruningStep, Stage, Steps, verdict
from dtengine.model.conditions import NONE, SUBSET
from dtengine.model.routing import UNKNOWN, Routes
from dtengine.model.targets import Classes
from dtengine.model.tree import NODE_FIELDS, Tree
from dtengine.model.wording import rounded
from dtengine.runtime.compiled import (
    Array,
    FloatArray,
    IndexArray,
    helper,
    unchecked_kernel,
)
from dtengine.runtime.language import N_, _

SLACK = 0.1 + 1e-6  # a smaller tree wins unless it is estimated this much worse

Visit = Generator["Visit", float, float]


class PessimisticStep(NamedTuple):
    node_id: int
    action: Literal["keep", "prune", "raise"]
    as_leaf: float  # the estimates that were compared
    as_subtree: float
    as_branch: float  # with the heaviest branch raised into the node's place


class Pessimistic(Stage):
    reads = ("confidence",)
    method = "pessimistic"
    title = N_("Pessimistic")
    start: ClassVar = {"confidence": 0.25}
    reason = N_(
        "Pessimistic pruning expects no more errors from a leaf than from its splits. A "
        "higher confidence factor prunes less."
    )

    def apply(self, tree: Tree, job: Job) -> Tree:
        return _prune(tree, job)[0]

    def steps(self, tree: Tree, job: Job) -> Steps:
        def step(count: int, decision: PessimisticStep) -> PruningStep:
            before, after = (_prune(tree, job, n)[0] for n in (count, count + 1))
            return PruningStep(before, after, decision.node_id, _tell(decision))

        return [partial(step, *each) for each in enumerate(_prune(tree, job)[1])]


def _tell(decision: PessimisticStep) -> str:
    errors = _(
        "The pessimistic error of this node is {leaf} as a leaf, and {subtree} with its subtree.",
        leaf=rounded(decision.as_leaf),
        subtree=rounded(decision.as_subtree),
    )
    if decision.action == "raise":
        raised = _(
            "With only its largest branch the error is {branch}, so that branch replaces the "
            "node (subtree raising).",
            branch=rounded(decision.as_branch),
        )
        return f"{errors} {raised}"
    is_close = decision.action == "prune" and decision.as_leaf > decision.as_subtree
    close = [_("The difference is at most 0.1, which counts as a tie.")] if is_close else []
    return " ".join([errors, *close, verdict(decision.action == "prune")])


def _prune(
    tree: Tree, job: Job, n_decisions: int | None = None
) -> tuple[Tree, list[PessimisticStep]]:
    """The pruned tree and the decisions taken, or only the first `n_decisions` of them."""
    data = job.rows()
    pruner = _Pruner(tree, data, job, n_decisions)
    rows = training_rows(data, job.growth)
    # Generators on a stack stand in for recursion, which a deep tree would overflow.
    stack = [pruner.visit(0, rows.astype(np.int32), data.weight[rows], has_new_rows=False)]
    returned: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(returned))
            returned = None
        except StopIteration as finished:
            stack.pop()
            returned = finished.value
    return pruner.finish(), pruner.decisions


class Confidence(NamedTuple):
    confidence: float
    z: float
    costs: FloatArray  # empty if each mistake costs 1


@helper
def _added_errors(weight: float, errors: float, level: Confidence) -> float:
    """How far the upper confidence limit of the errors lies above the observed errors."""
    if level.confidence > 0.5:
        return 0.0
    whole = errors if errors > 1 else 1.0
    if whole + 0.5 >= weight:
        added = weight - whole if weight > whole else 0.0
    else:
        z, rate = level.z, (whole + 0.5) / weight
        spread = math.sqrt(rate * (1 - rate) / weight + z * z / (4 * weight * weight))
        added = weight * (rate + z * z / (2 * weight) + z * spread) / (1 + z * z / weight) - whole
    if errors >= 1:
        return added
    at_none = weight * (1 - math.exp(math.log(level.confidence) / weight))
    return at_none + errors * (added - at_none)


@unchecked_kernel
def _estimate_errors(stats: FloatArray, level: Confidence, estimates: FloatArray) -> float:
    """Compute the pessimistic error of each node as a leaf, and return their sum.

    Reads `stats` (nodes × classes) and `level`.
    Writes `estimates`.
    Requires contiguous float64 arrays, with a place in `estimates` for each row of `stats`.
    """
    total, n_classes = 0.0, stats.shape[1]
    for leaf in range(len(stats)):
        weight = 0.0
        for label in range(n_classes):
            weight += stats[leaf, label]
        risk, errors, price = np.inf, 0.0, 1.0
        for label in range(n_classes):
            cost, mean_cost = weight - stats[leaf, label], 1.0
            if len(level.costs):
                cost = mean_cost = 0.0
                for actual in range(n_classes):
                    cost += stats[leaf, actual] * level.costs[actual, label]
                    mean_cost += level.costs[actual, label] / (n_classes - 1)
            if cost < risk:
                risk, errors, price = cost, weight - stats[leaf, label], mean_cost
        estimates[leaf] = risk + price * _added_errors(weight, errors, level) if weight > 0 else 0.0
        total += estimates[leaf]
    return total


class _Pruner:
    """Holds a copy of the tree that it can change in place, and records each decision."""

    def __init__(self, tree: Tree, data: Dataset, job: Job, n_decisions: int | None) -> None:
        confidence = job.pruning.confidence
        assert isinstance(tree.target, Classes) and confidence is not None
        self.tree = tree
        self.data = data
        self.growth = job.growth
        self.n_decisions = n_decisions
        costs = np.array(tree.target.costs, float).reshape(-1, tree.target.width)
        self.level = Confidence(float(confidence), NormalDist().inv_cdf(1 - confidence), costs)
        self.decisions: list[PessimisticStep] = []
        self.nodes = {name: getattr(tree, name).copy() for name in NODE_FIELDS if name != "parent"}
        self.nodes["first_child"] = tree.routes.first_child.copy()
        self.nodes["n_children"] = tree.routes.n_children.copy()
        self.nodes["is_pinned"] = tree.is_pinned.copy()
        self.nodes["estimate"] = np.empty(len(tree))
        _estimate_errors(self.nodes["stats"], self.level, self.nodes["estimate"])
        self.n_nodes, self.next_id = len(tree), job.next_id(tree)
        self.redistributor = Redistributor(tree, data, self._routes())
        # If every split can place every row, more rows cannot change where the others go.
        self.rows_are_independent = (
            not data.has_missing and not (tree.conditions.kind == SUBSET).any()
        )

    def _routes(self) -> Routes:
        return Routes.of(*(self.nodes[name] for name in Routes._fields))

    def _total_error(self, stats: FloatArray) -> float:
        return _estimate_errors(stats, self.level, np.empty(len(stats)))

    def _class_weights(self, rows: IndexArray, weights: FloatArray) -> Array:
        labels = self.data.outcome[rows].astype(int)
        return np.bincount(labels, weights, self.tree.target.width)[None]

    def visit(self, node: int, rows: IndexArray, weights: FloatArray, has_new_rows: bool) -> Visit:
        """Prune below `node`, then at it. Returns the estimate for what is left."""
        nodes = self.nodes
        if has_new_rows:
            nodes["stats"][node] = stats = self._class_weights(rows, weights)
            nodes["estimate"][node] = self._total_error(stats)
            nodes["n_rows"][node] = n_rows = (weights / self.data.weight[rows]).sum()
            nodes["size"][node] = weights.sum() if self.growth.sizes_are_weights else n_rows
            if self.growth.sizes_are_counts:
                nodes["size"][node] = self.tree.target.counts(stats).sum()
        as_leaf = float(nodes["estimate"][node])
        while nodes["condition"][node] != NONE:
            groups = self.redistributor.divide(node, rows, weights)
            stopped = groups.pop(0) if groups[0].branch == UNKNOWN else None
            if not groups:
                break
            if has_new_rows:
                self._match_children(node, groups)
            first, estimates = int(nodes["first_child"][node]), []
            for child, group in enumerate(groups, first):
                if has_new_rows or nodes["condition"][child] != NONE:
                    estimate = yield self.visit(child, group.rows, group.weights, has_new_rows)
                else:
                    estimate = float(nodes["estimate"][child])
                estimates.append(estimate)
            as_subtree = sum(estimates)
            if stopped:
                as_subtree += self._total_error(self._class_weights(stopped.rows, stopped.weights))
            if len(self.decisions) == self.n_decisions or nodes["is_pinned"][node]:
                return as_subtree

            loads = nodes["stats"][first : first + len(groups)].sum(axis=1).tolist()
            heavy = max(loads) - 1e-6
            last = max(index for index, load in enumerate(loads) if load >= heavy)
            heaviest = first + last
            # With its new rows, a raised split might go against its monotone constraint.
            if nodes["condition"][heaviest] == NONE or self.growth.is_monotone:
                as_branch = as_leaf
            elif self.rows_are_independent:
                others = groups[:last] + groups[last + 1 :]
                as_branch = estimates[last] + self._rise(heaviest, others)
            else:
                _leaves, stats = self.redistributor.redistribute(heaviest, rows, weights)
                as_branch = self._total_error(stats)

            is_leaf = as_leaf <= min(as_subtree, as_branch) + SLACK
            is_raised = not is_leaf and as_branch <= as_subtree + SLACK
            action: Literal["keep", "prune", "raise"] = "keep"
            if is_leaf:
                action = "prune"
            elif is_raised:
                action = "raise"
            node_id = int(nodes["ids"][node])
            self.decisions.append(PessimisticStep(node_id, action, as_leaf, as_subtree, as_branch))
            if is_leaf:
                break
            if not is_raised:
                return as_subtree
            for name in ("ids", "condition", "gain", "first_child", "n_children"):
                nodes[name][node] = nodes[name][heaviest]
            has_new_rows = True
        nodes["condition"][node], nodes["n_children"][node] = NONE, 0
        return as_leaf

    def _rise(self, node: int, groups: list[RowGroup]) -> float:
        """What the rows of `groups` would add to the estimate for the subtree at `node`."""
        rows = np.concatenate([group.rows for group in groups])
        weights = np.concatenate([group.weights for group in groups])
        leaves, stats = self.redistributor.redistribute(node, rows, weights)
        exists = leaves >= 0
        stats += self.nodes["stats"][leaves] * exists[:, None]
        return self._total_error(stats) - float(self.nodes["estimate"][leaves[exists]].sum())

    def _match_children(self, node: int, groups: list[RowGroup]) -> None:
        """Give `node` a child for each group: new rows may take a branch that was empty."""
        nodes, count = self.nodes, len(groups)
        old = np.array([group.node for group in groups])
        if count != nodes["n_children"][node] or (old < 0).any():
            if self.n_nodes + count > len(nodes["ids"]):
                for name, values in nodes.items():
                    nodes[name] = np.resize(values, (2 * (self.n_nodes + count), *values.shape[1:]))
                course = self.redistributor.course
                self.redistributor.course = course._replace(routes=self._routes())
            block = np.arange(self.n_nodes, self.n_nodes + count)
            for values in nodes.values():
                values[block] = values[np.maximum(old, 0)]
            new = block[old < 0]
            nodes["condition"][new], nodes["n_children"][new] = NONE, 0
            nodes["is_edited"][new] = nodes["is_pinned"][new] = False
            nodes["ids"][new] = np.arange(self.next_id, self.next_id + len(new))
            nodes["branch"][block] = [group.branch for group in groups]
            nodes["first_child"][node] = self.n_nodes
            nodes["n_children"][node] = count
            self.n_nodes += count
            self.next_id += len(new)
        first = nodes["first_child"][node]
        nodes["share"][first : first + count] = [group.share for group in groups]

    def finish(self) -> Tree:
        first_child = self.nodes["first_child"]
        n_children = self.nodes["n_children"]
        return self.tree.rebuilt(self.nodes, first_child, n_children, np.arange(self.n_nodes))
