"""Rules that vote."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from dtengine.model.columns import Column
from dtengine.model.nodes import Node, Split, columns_of
from dtengine.model.targets import Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _, ngettext


@dataclass(frozen=True)
class Rule:
    conditions: tuple[int, ...]  # indexes of nodes: each stands for the branch that it hangs on
    label: int
    support: float  # the training weight that meets the conditions
    errors: float  # and the part of it that has another class

    @property
    def confidence(self) -> float:
        """Laplace's estimate of the share that the rule gets right."""
        return (self.support - self.errors + 1) / (self.support + 2)

    def vote(self, n_classes: int) -> Array:
        """The confidence goes to the rule's class, and the rest evenly to the others."""
        vote = np.full(n_classes, (1 - self.confidence) / max(n_classes - 1, 1))
        vote[self.label] = self.confidence
        return vote


@dataclass(frozen=True, eq=False)
class RuleSet:
    """A row gets the mean vote of the rules that it meets. A gap meets no condition."""

    tree: Tree  # that the conditions were drawn from
    rules: tuple[Rule, ...]
    default: tuple[float, ...]  # class probabilities for a row that meets no rule

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.tree.columns

    @property
    def target(self) -> Target:
        return self.tree.target

    @property
    def default_class(self) -> int:
        return int(self.target.decide(np.array([self.default]))[0])

    @property
    def trees(self) -> tuple[Tree, ...]:
        return (self.tree,)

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
        parents = (Node(self.tree, int(self.tree.parent[node])) for node in rule.conditions)
        branches = self.tree.branch[list(rule.conditions)].tolist()
        return [
            (parent.splits[0], branch) for parent, branch in zip(parents, branches, strict=True)
        ]

    def met(self, cells: Array) -> Array:
        """Rules × rows."""
        cells = np.asfortranarray(cells)
        meets = cache(lambda node: self.tree.takes_branch(node, cells))
        met = [np.logical_and.reduce([*map(meets, rule.conditions)]) for rule in self.rules]
        return np.array(met, bool).reshape(len(self.rules), len(cells))

    def estimate(self, cells: Array) -> Array:
        met, totals = self.met(cells), np.zeros((len(cells), self.target.width))
        for rule, rows in zip(self.rules, met, strict=True):
            totals[rows] += rule.vote(self.target.width)
        n_voters = met.sum(axis=0)[:, None]
        return np.where(n_voters > 0, totals / np.maximum(n_voters, 1), self.default)

    def predict(self, cells: Array) -> Array:
        return self.target.decide(self.estimate(cells))
