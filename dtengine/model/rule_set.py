"""`RuleSet`: a model whose if-then rules vote on each row's class, in the style of C5.0.

A rule's conditions refer to the nodes of the tree that `learn.families.rules` extracted it from.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dtengine.model import lookup
from dtengine.model.columns import Column
from dtengine.model.conditions import Conditions, FeaturesRead
from dtengine.model.nodes import Node, Split, columns_of
from dtengine.model.routing import Routes, by_feature, send, value_of
from dtengine.model.targets import Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array, BoolArray, FloatArray, IndexArray, integer, kernel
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

    @property
    def features_read(self) -> FeaturesRead:
        return self.tree.features_read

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

    @cached_property
    def _conditions(self) -> tuple[IndexArray, IndexArray]:
        """All the rules' conditions end to end, and where those of each rule start."""
        nodes = [node for rule in self.rules for node in rule.conditions]
        counts = [len(rule.conditions) for rule in self.rules]
        return np.array(nodes, np.int64), np.cumsum([0, *counts])

    @cached_property
    def _votes(self) -> FloatArray:
        width = self.target.width
        return np.array([rule.vote(width) for rule in self.rules]).reshape(-1, width)

    def met(self, X: FloatArray, missing_passes: bool = False) -> BoolArray:
        """Whether each row meets each rule, as a rules × rows matrix."""
        tree, met = self.tree, np.zeros((len(self.rules), len(X)), bool)
        given = tree.routes, tree.conditions, tree.parent, *self._conditions, missing_passes
        rooms = np.empty((2, len(X)), np.int32), lookup.room_for()
        _meet_rules(*given, by_feature(np.asfortranarray(X)), *rooms, met)
        return met

    def undecided(self, X: FloatArray) -> IndexArray:
        """The indexes of the rows that meet no rule, but might if no value were missing."""
        return self._undecided(X, np.asarray(self.met(X).any(axis=0)))

    def _undecided(self, X: FloatArray, has_votes: BoolArray) -> IndexArray:
        rows = np.flatnonzero(~has_votes)
        rows = rows[np.isnan(X[rows]).any(axis=1)]
        return rows[self.met(X[rows], missing_passes=True).any(axis=0)]

    def estimate(self, X: FloatArray) -> FloatArray:
        totals, n_voters = np.zeros((len(X), self.target.width)), np.zeros((len(X), 1))
        _add_votes(self.met(X), self._votes, totals, n_voters)
        estimates = np.where(n_voters > 0, totals / np.maximum(n_voters, 1), self.default)
        undecided = self._undecided(X, n_voters[:, 0] > 0)
        estimates[undecided] = self.smoothed_tree.estimate(X[undecided])
        return estimates

    def predict(self, X: FloatArray) -> Array:
        return self.target.decide(self.estimate(X))


@kernel
def _meet_rules(
    routes: Routes,
    conditions: Conditions,
    parent: IndexArray,
    nodes: IndexArray,
    starts: IndexArray,
    missing_passes: bool,
    X: FloatArray,
    room: IndexArray,
    room_for_lookup: IndexArray,
    met: BoolArray,
) -> None:
    """Try each condition of a rule on the rows that have met those before it.

    Reads `X` (features × rows). The conditions of rule i are `nodes[starts[i]:starts[i + 1]]`.
    Writes True into `met` (rules × rows).
    Requires `met` to start as False, and `room` to be 2 × rows.
    """
    rows, child = room[0], room[1]
    for rule in range(len(met)):
        count = len(rows)
        for row in range(count):
            rows[row] = row
        for node in nodes[starts[rule] : starts[rule + 1]]:
            above, n_kept = integer(parent[node]), 0
            send(routes, conditions, above, X, rows[:count], child, room_for_lookup)
            for place in range(count):
                row = rows[n_kept] = rows[place]
                is_excused = missing_passes and np.isnan(
                    value_of(conditions, routes.condition[above], X, integer(row))
                )
                n_kept += int(child[place] == node or is_excused)
            count = n_kept
        for row in rows[:count]:
            met[rule, row] = True


@kernel
def _add_votes(met: BoolArray, votes: FloatArray, totals: FloatArray, n_voters: FloatArray) -> None:
    """Add each rule's vote to the rows that meet it.

    Reads `met` (rules × rows) and `votes` (rules × classes).
    Writes `totals` (rows × classes) and `n_voters` (rows × 1).
    """
    for rule in range(len(met)):
        for row in range(met.shape[1]):
            if met[rule, row]:
                n_voters[row, 0] += 1
                for label in range(votes.shape[1]):
                    totals[row, label] += votes[rule, label]
