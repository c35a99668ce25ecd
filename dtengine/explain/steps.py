"""Growth and pruning replayed one decision at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dtengine.learn.prune.complexity import TIE
from dtengine.learn.prune.pessimistic import prune_pessimistic
from dtengine.learn.prune.settings import Pruning
from dtengine.learn.prune.validation import Verdicts, judge_each_split, judge_subtrees
from dtengine.learn.trainer import Trainer
from dtengine.model.nodes import Node
from dtengine.model.tree import Tree
from dtengine.model.wording import plural, rounded
from dtengine.runtime.compiled import Array


@dataclass(frozen=True)
class Step:
    tree: Tree  # after the decision
    node_id: int
    sentence: str


Steps = Sequence[Callable[[], Step]]  # each is worked out when it is shown


def growth_steps(trainer: Trainer, pruning: Pruning) -> Steps:
    """The root alone, then each split in the order that it was made."""
    tree = trainer.tree(Pruning(pruning.limits, pruning.stop_by_validation))
    splits = np.flatnonzero(~tree.is_leaf)

    def after(count: int) -> Step:
        node = Node(tree, int(splits[count - 1]) if count else 0)
        rows = plural(node.counts.sum(), "row")
        sentence = f"All {rows} start in one node."
        if count and node.split:
            branches = tree.n_branches[node.index]
            sentence = f"{node.split.column.name} splits {rows} into {branches} branches."
        return Step(tree.cut(np.arange(len(tree)) >= node.index + bool(count)), node.id, sentence)

    return [partial(after, count) for count in range(len(splits) + 1)]


def pruning_steps(trainer: Trainer, pruning: Pruning) -> tuple[Tree, Steps]:
    """The tree that the first decision meets, and the decisions of every stage in turn."""
    start = trainer.tree(Pruning(pruning.limits))
    steps: list[Callable[[], Step]] = []
    if pruning.stop_by_validation:
        verdicts = judge_each_split(start, trainer.validation)
        order = np.flatnonzero(start.survivors(verdicts.make_leaf & ~start.is_pinned))
        steps += _validation_steps(start, verdicts, order, "with this one split")
    if pruning.collapse or pruning.confidence is not None:
        before = trainer.tree(Pruning(pruning.limits, pruning.stop_by_validation))
        collapsed = trainer.tree(replace(pruning.before_post_pruning(), collapse=True))
        steps += _collapse_steps(before, collapsed)
        if pruning.confidence is not None:
            steps += _pessimistic_steps(trainer, collapsed, pruning.confidence)
    if pruning.by_complexity:
        steps += _complexity_steps(trainer, pruning)
    if pruning.reduced_error:
        tree = trainer.tree(replace(pruning, reduced_error=None, merge_same_class=False))
        verdicts = judge_subtrees(tree, trainer.validation, pruning.reduced_error == "prune_ties")
        steps += _validation_steps(
            tree, verdicts, np.argsort(-tree.depths, kind="stable"), "with its subtree"
        )
    return start, steps


def _verdict(is_pruned: bool) -> str:
    return "so it becomes a leaf" if is_pruned else "so the split stays"


def _cut_at(tree: Tree, nodes: Array) -> Tree:
    return tree.cut(np.isin(np.arange(len(tree)), nodes))


def _validation_steps(tree: Tree, verdicts: Verdicts, order: Array, rival: str) -> Steps:
    order = order[~(tree.is_leaf | tree.is_pinned)[order]]

    def after(count: int) -> Step:
        node, decided = order[count - 1], order[:count]
        as_leaf, as_subtree, is_pruned = (
            verdicts.as_leaf[node],
            verdicts.as_subtree[node],
            verdicts.make_leaf[node],
        )
        tie = ""
        if np.isclose(as_leaf, as_subtree, rtol=1e-9, atol=0):
            tie = f"and a tie goes to the {'leaf' if is_pruned else 'subtree'}, "
        sentence = (
            f"Error on the validation rows here: {rounded(as_leaf)} as a leaf, "
            f"{rounded(as_subtree)} {rival}, {tie}{_verdict(is_pruned)}."
        )
        return Step(
            _cut_at(tree, decided[verdicts.make_leaf[decided]]), int(tree.ids[node]), sentence
        )

    return [partial(after, count + 1) for count in range(len(order))]


def _collapse_steps(tree: Tree, collapsed: Tree) -> Steps:
    order = np.flatnonzero(np.isin(tree.ids, collapsed.ids[collapsed.is_leaf]) & ~tree.is_leaf)

    def after(count: int) -> Step:
        node, risk = order[count - 1], tree.target.risk(tree.stats)
        sentence = (
            f"Training error here: {rounded(risk[node])} as a leaf, "
            f"{rounded(tree.sum_below(risk * tree.is_leaf)[node])} with its subtree, "
            f"{_verdict(True)}."
        )
        return Step(_cut_at(tree, order[:count]), int(tree.ids[node]), sentence)

    return [partial(after, count + 1) for count in range(len(order))]


def _pessimistic_steps(trainer: Trainer, tree: Tree, confidence: float) -> Steps:
    prune = partial(prune_pessimistic, tree, trainer.data, trainer.growth, confidence)
    decisions = prune()[1]

    def after(count: int) -> Step:
        decision = decisions[count - 1]
        sentence = (
            f"Pessimistic error here: {rounded(decision.as_leaf)} as a leaf, "
            f"{rounded(decision.as_subtree)} with its subtree, "
        )
        if decision.action == "raise":
            sentence += (
                f"{rounded(decision.as_branch)} with its largest branch alone, so that branch is "
                "raised."
            )
        else:
            is_close = decision.action == "prune" and decision.as_leaf > decision.as_subtree
            sentence += (
                "which is within 0.1, " * is_close + _verdict(decision.action == "prune") + "."
            )
        return Step(prune(count)[0], decision.node_id, sentence)

    return [partial(after, count + 1) for count in range(len(decisions))]


def _complexity_steps(trainer: Trainer, pruning: Pruning) -> Steps:
    """The weakest links in turn, up to the first that holds."""
    complexities, alpha = trainer.complexities(pruning), trainer.alpha(pruning)
    tree, strength, risk = complexities.tree, complexities.alpha, complexities.risk
    above = np.append(np.inf, strength[tree.parent[1:]])
    links = np.flatnonzero(np.isfinite(strength) & (strength * (1 + TIE) < above))
    links = links[np.argsort(strength[links], kind="stable")]
    n_pruned = int((strength[links] <= alpha * (1 + TIE)).sum())

    def after(count: int) -> Step:
        node, before = links[count - 1], _cut_at(tree, links[: count - 1])
        index = before.index_of(tree.ids[node])
        n_added = int(before.leaves_below[index]) - 1
        as_subtree = max(risk[node] - strength[node] * n_added, 0)
        sentence = (
            f"The weakest link. Training error here: {rounded(risk[node])} as a leaf, "
            f"{rounded(round(as_subtree, 10))} with "
            f"{plural(n_added, 'more leaf', 'more leaves')}. That saves "
            f"{rounded(strength[node])} a leaf and a leaf costs {rounded(alpha)}, "
            f"{_verdict(count <= n_pruned)}."
        )
        return Step(_cut_at(tree, links[: min(count, n_pruned)]), int(tree.ids[node]), sentence)

    return [partial(after, count + 1) for count in range(min(n_pruned + 1, len(links)))]
