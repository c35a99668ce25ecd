"""Turns a C4.5 tree into a rule set, in the style of C5.0.

The path to each node is a candidate rule. Conditions that do not help are dropped from each rule,
and then a subset of the rules is chosen by minimum description length. The result is a
`model.rule_set.RuleSet`.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.declaration import Number, setting
from dtengine.learn.families.family import FromC45
from dtengine.learn.prune.complexity import Complexities
from dtengine.learn.settings import Pruning
from dtengine.learn.trainer import Trainer
from dtengine.model.nodes import MultiwaySplit, Node, SubsetSplit
from dtengine.model.rule_set import Rule, RuleSet
from dtengine.model.targets import Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array, IndexArray
from dtengine.runtime.language import N_
from dtengine.runtime.progress import Progress, checkpoint, quietly

MAX_LEAVES = 250  # a larger tree is first pruned to this, since each rule is tried on every row
MAX_PASSES = 10


@dataclass(frozen=True)
class RuleExtraction(FromC45):
    views = frozenset({"rules"})
    tree_note = N_(
        "The rules were made from this tree. The rules that match a row vote on its class, "
        "and each vote is weighted by the rule's confidence."
    )

    # The cost of a bit that describes a rule, relative to a bit that describes the errors.
    simplicity: float = setting(
        0.5,
        Number(),
        N_("Simplicity"),
        N_("Higher values keep fewer rules."),
        place="pruning",
        stops=(0.05, 0.1, 0.25, 0.5, 1, 2, 4),
    )

    def learn(self, trainer: Trainer, pruning: Pruning, progress: Progress = quietly) -> RuleSet:
        return _extract_rules(trainer.tree(pruning, progress), trainer.data, self.simplicity)

    def stored_kind(self, target: Target) -> str:
        return "rules"


def _extract_rules(tree: Tree, data: Dataset, simplicity: float) -> RuleSet:
    extractor = _RuleExtractor(_small_enough(tree), data, simplicity)
    candidates: dict[Rule, bool] = {}  # and whether each starts in the set
    for index in range(1, len(extractor.tree)):
        rule = extractor.generalise(Node(extractor.tree, index))
        if rule.confidence > 1 / data.target.width:
            candidates[rule] = candidates.get(rule, False) or bool(extractor.tree.is_leaf[index])
    return extractor.select(candidates)


def _small_enough(tree: Tree) -> Tree:
    """The tree, pruned by cost-complexity to at most `MAX_LEAVES` leaves."""
    if tree.is_leaf.sum() <= MAX_LEAVES:
        return tree
    complexities = Complexities.by_risk(tree)
    sizes = complexities.sum_along(complexities.steps, np.ones(len(tree)), np.zeros(len(tree)))
    return complexities.prune(complexities.steps[np.argmax(sizes <= MAX_LEAVES)])


class _RuleExtractor:
    def __init__(self, tree: Tree, data: Dataset, simplicity: float) -> None:
        self.tree, self.data, self.simplicity = tree, data, simplicity
        self.labels, self.width = data.outcome.astype(int), data.target.width
        self.meets = cache(lambda node: tree.takes_branch(node, data.X))
        self.bits = cache(self._condition_bits)

    def _condition_bits(self, node: int) -> float:
        """The bits needed to name a condition's feature, and then its values."""
        split = Node(self.tree, int(self.tree.parent[node])).splits[0]
        if isinstance(split, SubsetSplit):
            group = split.groups[self.tree.branch[node]]
            choices = math.comb(len(split.column.categories), len(group))
        elif isinstance(split, MultiwaySplit):
            choices = len(split.column.categories)
        else:
            values = self.data.sorted_values(self.tree.columns.index(split.column))
            choices = 2 * math.isqrt(int((values[1:] > values[:-1]).sum()) + 1)
        return math.log2(len(self.tree.columns)) + math.log2(choices)

    def _rule_bits(self, conditions: tuple[int, ...]) -> float:
        orders = math.lgamma(len(conditions) + 1) / math.log(2)
        premise = max(sum(map(self.bits, conditions)) - orders, 0)
        return self.simplicity * (premise + math.log2(self.width))

    def _rule(self, conditions: list[int], label: int, rows: IndexArray) -> Rule:
        weight = self.data.weight[rows]
        errors = float(weight[self.labels[rows] != label].sum())
        return Rule(tuple(conditions), label, float(weight.sum()), errors, len(rows))

    def _rows_meeting(self, rule: Rule) -> IndexArray:
        checkpoint()
        is_met = np.logical_and.reduce([*map(self.meets, rule.conditions)])
        return np.flatnonzero(is_met).astype(np.int32)

    def generalise(self, node: Node) -> Rule:
        """Drop the least useful condition, for as long as the rule's confidence does not fall."""
        conditions = [step.index for step in node.path[1:]]
        label = int(node.prediction)
        n_failed = np.zeros(len(self.data), np.int16)
        for condition in conditions:
            n_failed += ~self.meets(condition)
        rule = self._rule(conditions, label, np.flatnonzero(n_failed == 0))
        while len(conditions) > 1:
            checkpoint()
            near = np.flatnonzero(n_failed <= 1)
            is_covered = n_failed[near] == 0
            shorter = {
                dropped: self._rule(
                    [kept for kept in conditions if kept != dropped],
                    label,
                    near[is_covered | ~self.meets(dropped)[near]],
                )
                for dropped in conditions
            }
            dropped = max(shorter, key=lambda each: shorter[each].confidence)
            if shorter[dropped].confidence < rule.confidence - 1e-12:
                break
            rule = shorter[dropped]
            conditions.remove(dropped)
            n_failed -= ~self.meets(dropped)
        return rule

    def select(self, candidates: dict[Rule, bool]) -> RuleSet:
        """Add and drop rules while that shortens the description of the rules and their errors."""
        votes, chosen = _Votes(self.data, self.labels), set()
        covered = {rule: self._rows_meeting(rule) for rule in candidates}
        for rule in filter(candidates.get, candidates):
            votes.count(rule, covered[rule], +1)
            chosen.add(rule)
        weakest_first = sorted(candidates, key=lambda rule: (rule.confidence, rule.support))
        for _pass in range(MAX_PASSES):
            before = set(chosen)
            for rule in weakest_first:
                sign, old_bits = -1 if rule in chosen else +1, votes.error_bits()
                votes.count(rule, covered[rule], sign)
                if votes.error_bits() + sign * self._rule_bits(rule.conditions) < old_bits - 1e-9:
                    chosen ^= {rule}
                else:
                    votes.count(rule, covered[rule], -sign)
            if chosen == before:
                break
        parameters = [rule for rule in candidates if rule in chosen]
        parameters.sort(key=lambda rule: (rule.label, -rule.confidence))
        default = np.maximum(votes.uncovered, 0) + self.tree.estimates[0]
        shares = tuple((default / default.sum()).tolist())
        return RuleSet(self.tree, tuple(parameters), shares, self.tree.target)


class _Votes:
    """The votes of the chosen rules on the training rows, and the errors that follow."""

    def __init__(self, data: Dataset, labels: IndexArray) -> None:
        self.data, self.labels, self.width = data, labels, data.target.width
        self.votes = np.zeros((len(data), self.width))
        self.n_voters = np.zeros(len(data), int)
        self.loss = np.zeros(len(data))
        self.uncovered: Array = np.bincount(labels, data.weight, self.width)
        self.covered_loss = 0.0

    def count(self, rule: Rule, rows: IndexArray, sign: int) -> None:
        """Add a rule's votes on the rows that it covers, or remove them if `sign` is -1."""
        checkpoint()
        labels = self.labels[rows]
        weight = self.data.weight[rows]
        target = self.data.target
        was_uncovered = self.n_voters[rows] == 0
        self.votes[rows] = votes = self.votes[rows] + sign * rule.vote(self.width)
        self.n_voters[rows] += sign
        is_uncovered = self.n_voters[rows] == 0
        change = weight * (1.0 * is_uncovered - was_uncovered)
        self.uncovered += np.bincount(labels, change, self.width)
        loss = np.where(is_uncovered, 0.0, weight * target.loss(labels, target.decide(votes)))
        self.covered_loss += float(loss.sum() - self.loss[rows].sum())
        self.loss[rows] = loss

    def error_bits(self) -> float:
        """The bits needed to say which rows are misclassified, and what their classes are."""
        total = self.data.total_weight
        errors = max(self.covered_loss + float(self.data.target.risk(self.uncovered[None])[0]), 0)
        # Past half of the rows, more errors would be cheaper to name.
        named = min(errors, total / 2)
        ways = math.lgamma(total + 1) - math.lgamma(named + 1) - math.lgamma(total - named + 1)
        return ways / math.log(2) + errors * math.log2(max(self.width - 1, 1)) + errors - named
