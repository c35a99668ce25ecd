"""`RuleSet`: a model whose if-then rules vote on each row's class, in the style of C5.0.

A rule's conditions refer to the nodes of the tree that `learn.families.rules` extracted it from.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from dtengine.model.columns import Column
from dtengine.model.nodes import Node, Split, columns_of
from dtengine.model.targets import Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array, BoolArray, FloatArray, IndexArray
from dtengine.runtime.language import _, ngettext


@dataclass(frozen=True)
class Rule:
    conditions: tuple[int, ...]  # indexes of nodes: each stands for the branch that it hangs on
    label: int
    support: float  # the training weight that meets the conditions
    errors: float  # and the part of it that has another class
    n_rows: float  # that meet the conditions; NaN if a model file did not keep them

    @property
    def confidence(self) -> float:
        """Laplace's estimate of the share that the rule gets right."""
        return (self.support - self.errors + 1) / (self.support + 2)

    def vote(self, n_classes: int) -> FloatArray:
        """The confidence goes to the rule's class, and the rest evenly to the others."""
        vote = np.full(n_classes, (1 - self.confidence) / max(n_classes - 1, 1))
        vote[self.label] = self.confidence
        return vote


@dataclass(frozen=True, eq=False)
class RuleSet:
    """A row gets the mean vote of the rules that it meets. A missing value meets no condition.

    A row that meets no rule gets the default only if its known values fail every rule. Otherwise it
    is undecided, and the tree predicts it.
    """

    tree: Tree  # that the conditions were drawn from
    rules: tuple[Rule, ...]
    default: tuple[float, ...]  # class probabilities for a row that fails every rule
    target: Target  # the tree's, with any cut-off and calibration of the votes

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.tree.columns

    @property
    def default_class(self) -> int:
        return int(self.target.decide(np.array([self.default]))[0])

    @property
    def trees(self) -> tuple[Tree, ...]:
        return (self.tree,)

    @cached_property
    def smoothed_tree(self) -> Tree:
        """Each node gains one row at the class shares, so that, like a rule, it is never sure."""
        tree, added = self.tree, self.tree.estimates[:1]
        n_rows = tree.n_rows + tree.target.counts(added).sum()
        return replace(tree, stats=tree.stats + added, n_rows=n_rows)

    @property
    def sizes(self) -> dict[str, int]:
        n_conditions = sum(len(rule.conditions) for rule in self.rules)
        return {_("Rules"): len(self.rules), _("Conditions"): n_conditions}

    @property
    def size_text(self) -> str:
        return ngettext("{n} rule", "{n} rules", len(self.rules))

    @property
    def columns_asked(self) -> list[Column]:
        splits = (step[0] for rule in self.rules for step in self.steps(rule))
        return [*dict.fromkeys(column for split in splits for column in columns_of(split))]

    def steps(self, rule: Rule) -> list[tuple[Split, int]]:
        """A rule's conditions, as splits with the branch that each requires."""
        nodes = (Node(self.tree, index) for index in rule.conditions)
        return [(node.path[-2].splits[0], node.branch) for node in nodes]

    def met(self, X: FloatArray, missing_passes: bool = False) -> BoolArray:
        """Whether each row meets each rule, as a rules × rows matrix."""
        tree, X = self.tree, np.asfortranarray(X)

        @cache
        def meets(node: int) -> BoolArray:
            is_met = tree.takes_branch(node, X)
            if missing_passes:
                is_met |= np.isnan(X[:, tree.columns_of(tree.parent[node])]).any(axis=1)
            return is_met

        met = [np.logical_and.reduce([*map(meets, rule.conditions)]) for rule in self.rules]
        return np.array(met, bool).reshape(len(self.rules), len(X))

    def undecided(self, X: FloatArray) -> IndexArray:
        """The indexes of the rows that meet no rule, but might if no value were missing."""
        rows = np.flatnonzero(np.isnan(X).any(axis=1))
        rows = rows[~self.met(X[rows]).any(axis=0)]
        return rows[self.met(X[rows], missing_passes=True).any(axis=0)]

    def estimate(self, X: FloatArray) -> FloatArray:
        met, totals = self.met(X), np.zeros((len(X), self.target.width))
        for rule, rows in zip(self.rules, met, strict=True):
            totals[rows] += rule.vote(self.target.width)
        n_voters, undecided = met.sum(axis=0)[:, None], self.undecided(X)
        estimates = np.where(n_voters > 0, totals / np.maximum(n_voters, 1), self.default)
        estimates[undecided] = self.smoothed_tree.estimate(X[undecided])
        return estimates

    def predict(self, X: FloatArray) -> Array:
        return self.target.decide(self.estimate(X))
