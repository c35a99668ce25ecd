"""Runs the grower's own search again on one node, and keeps every feature's best split.

A fitted tree stores only the splits that won. Since the same kernels run here, an explanation
always agrees with the tree. `Fit.search` caches the result.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from dtengine.explain.split_tables import BranchTable, ClassTable, LineTable, MeanTable
from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.apply.missing_branches import best_branch
from dtengine.learn.grow.apply.route_rows import learned_side, send_down
from dtengine.learn.grow.apply.splits import splitting_steps, thresholds_at
from dtengine.learn.grow.bounds import is_allowed, range_at
from dtengine.learn.grow.constrained import ConstrainedSelector
from dtengine.learn.grow.find.column_draw import seed_below
from dtengine.learn.grow.find.linear import NodeRegression
from dtengine.learn.grow.find.oblique import find_combinations
from dtengine.learn.grow.find.scans.chance import note_lowered_scores
from dtengine.learn.grow.find.search import search
from dtengine.learn.grow.find.select import AVERAGE_GAIN_SLACK, select
from dtengine.learn.grow.grower import training_rows_at
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.node_statistics import summarise
from dtengine.learn.grow.precut import learn_cuts
from dtengine.learn.grow.records import GROWN, NO_SPLIT, SAMPLE_BITS
from dtengine.learn.settings import J48_TIE, Growth
from dtengine.learn.weights import as_tested, total_size
from dtengine.model import routing
from dtengine.model.columns import Column
from dtengine.model.conditions import NONE
from dtengine.model.nodes import (
    Node,
    ObliqueSplit,
    Split,
    ThresholdSplit,
    read_split,
    sum_of,
    without_missing,
)
from dtengine.model.split_wording import shown_threshold
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array, IndexArray
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _


@dataclass(frozen=True)
class SplitCandidate:
    """One feature's best split of a node."""

    column: int
    split: Split | None
    branches: list[int]  # the branch behind each row of `table`
    table: BranchTable
    status: str  # in English, to compare; `_` translates it
    score: float  # what the grower compared


def is_same_split(own: Split, found: Split | None) -> bool:
    """Whether a node's own split is the one that the search found.

    An oblique split's weighted sum is searched as one more feature, so it is found as a threshold.
    """
    if isinstance(own, ObliqueSplit):
        own = ThresholdSplit(own.column, own.threshold, 0, own.missing_branch_index)
    if found is not None and found.missing_branch_index is None:  # no row here lacks the value
        own = without_missing(own)
    return found == own


class NodeSearch:
    """The search for one node's split. `winner` is the index of the best feature, or None."""

    def __init__(self, tree: Tree, node: int, data: Dataset, growth: Growth) -> None:
        self.rows, self.fractions = training_rows_at(tree, node, data, growth)
        if not len(self.rows):
            raise DataError(_("None of these rows reaches node {id}.", id=tree.ids[node]))
        self.data = data = as_tested(data, growth)
        self.growth, self.n_columns = growth.in_rows(total_size(data, growth)), len(data.columns)
        if growth.max_features is not None:
            branches = (step.branch for step in Node(tree, node).path[1:])
            self.growth = replace(self.growth, column_seed=seed_below(growth.column_seed, branches))
        self.limits_weigh = tree.limits_weigh
        self.range = range_at(tree, node, data, growth)  # of the predictions of its branches
        # The same search without the monotone constraints, if there are any.
        self.unconstrained: NodeSearch | None = None
        if growth.is_monotone:
            free = copy(self)
            free.growth, self.unconstrained = replace(self.growth, monotone=None), free
            free._run()
        self._run()
        if growth.oblique and (terms := self._terms(Node(tree, node).split)):
            # The sum joins the table as a last column, to be explained like any other.
            sums = sum(data.X[:, data.columns.index(column)] * k for column, k in terms)
            X = np.column_stack([data.X, sums])
            self.data = replace(data, columns=(*data.columns, sum_of(terms)), X=X)
            self._run()

    def _terms(self, own: Split | None) -> Sequence[tuple[Column, float]]:
        """The terms of the node's own oblique split, or of the best one if it beats
        every feature.
        """
        if isinstance(own, ObliqueSplit):
            return own.terms
        found = find_combinations(self.level).get(0)
        columns = [self.data.columns[index] for index in found.columns] if found else []
        return list(zip(columns, found.coefficients if found else (), strict=True))

    def _run(self) -> None:
        cuts = learn_cuts(self.data, self.growth)
        self.level = level = Level(self.data, self.growth, (self.rows, self.fractions), cuts=cuts)
        search(level, traced=True)
        if self.growth.is_monotone:
            selector = ConstrainedSelector(level, self.range)
            selector.select(checks_all=True)
            self._bounds = selector.bounds[0]
            if len(level.corrected_columns):
                note_lowered_scores(level)
        else:
            select(level)
        root, self.found = level.nodes[0], level.candidates[0]  # one record for each feature
        self.winner = None if root["winner"] == NONE else int(root["winner"])
        self.average_gain = float(root["average_gain"]) if self.growth.guarded else None

    @property
    def tests(self) -> Array:
        """The record of each feature's significance test, for ctree and CHAID."""
        return self.level.tests[0]

    @property
    def is_pure(self) -> bool:
        return bool(self.data.target.is_pure(self.level.stats)[0])

    def is_ruled_out(self, column: int) -> bool:
        """Whether a monotone constraint ruled out the split that a feature would otherwise have."""
        if self.unconstrained is None:
            return False
        return self.candidates[column].split != self.unconstrained.candidates[column].split

    def allows(self, candidate: SplitCandidate) -> bool:
        """Whether a two-way split keeps the monotone constraints, as the search judges it."""
        if self.unconstrained is None:
            return True
        stats = np.vstack([candidate.table.branches, self.level.stats])
        weight = self.data.target.weight(stats)
        total = weight * (self.data.target.estimate(stats)[:, -1] - self._bounds["centre"])
        left, right, whole = np.column_stack([weight, total, weight])
        has_order = isinstance(candidate.split, ThresholdSplit)
        direction = self.level.directions[candidate.column] if has_order else 0
        return bool(is_allowed(self._bounds, direction, left, right, whole - left - right))

    def kept_share(self, column: int) -> float:
        """The proportion of a feature's score that the correction for many categories leaves."""
        return 1 - float(self.found["discount"][column])

    @property
    def is_corrected(self) -> bool:
        """Whether that correction lowers the score of any split."""
        return bool(self.found["discount"][self.found["score"] != NO_SPLIT].any())

    @property
    def is_penalised(self) -> bool:
        """Whether any feature's gain has C4.5's penalty for its choice of thresholds."""
        return bool((self.found["gain"] != self.found["score"]).any())

    @cached_property
    def candidates(self) -> list[SplitCandidate]:
        """Each feature's best split, with its table of branches.

        Each split is applied in turn, as if the node were a root. The thresholds are placed
        afterwards.
        """
        level, builder, tried = self.level, self.level.builder, []
        builder.counts[1] = 0
        for column in range(len(self.data.columns)):
            branches, is_split = [0], self.found["score"][column] != NO_SPLIT
            if is_split:
                level.nodes["winner"], builder.counts[0] = column, 1
                level.run(*splitting_steps(level), send_down)
                child = np.where(level.child > 0, level.child - 1, level.child)
                if (missing_side := self.found["gap_side"][column]) != NONE:
                    child[child == routing.UNKNOWN] = missing_side
                branches = builder.tables.routes.branch[1 : builder.n_nodes].tolist()
            else:
                child = np.where(np.isnan(self.data.X[self.rows, column]), routing.UNKNOWN, 0)
            table = self.table_on(column, child.astype(np.int32), len(branches), is_split)
            tried.append((builder.n_conditions - 1 if is_split else None, branches, table))
        conditions, candidates = builder.conditions(), []
        for column, (index, branches, table) in enumerate(tried):
            split = None if index is None else read_split(self.data.columns, conditions, index)
            score = float(self.found["compared"][column]) if split else np.nan
            candidates.append(
                SplitCandidate(column, split, branches, table, self._status(column, split), score)
            )
        return candidates

    def candidate_on(self, name: str, node: Node) -> SplitCandidate:
        """A feature's best split, or the node's own if an edit or subtree raising gave
        it another.
        """
        names = [column.name for column in self.data.columns]
        candidate, own = self.candidates[names.index(name)], node.split
        if own is None or own.column.name != name or is_same_split(own, candidate.split):
            return candidate
        X = self.data.X[self.rows, : self.n_columns]
        is_learned = self.growth.learns_missing_branch
        children = [each for each in node.children if is_learned or own.has_values_on(each.branch)]
        conditions, child = node.tree.conditions, np.full(len(X), routing.UNKNOWN, np.int32)
        no_surrogates = conditions._replace(fallback=np.full_like(conditions.fallback, NONE))
        tree = replace(node.tree, conditions=no_surrogates)
        for place, each in enumerate(children):
            child[tree.takes_branch(each.index, X)] = place
            if is_learned and each.branch == own.missing_branch_index:
                child[np.isnan(self.data.X[self.rows, candidate.column])] = place
        table = self.table_on(candidate.column, child, len(children))
        return SplitCandidate(
            candidate.column, own, [each.branch for each in children], table, "own", np.nan
        )

    @cached_property
    def _regression(self) -> NodeRegression:
        return NodeRegression(self.level, 0, self.level.stats[0, 1])

    def table_on(
        self, column: int, child: IndexArray, n_branches: int, is_split: bool = True
    ) -> BranchTable:
        """The table that a split on a column is scored from."""
        table = self.table_of(child, n_branches, is_split)
        if self.growth.leaf != "linear":
            return table
        regression, branches = self._regression, table.branches.copy()
        branches[:, 2] = [regression.squared_error(column, child == b) for b in range(n_branches)]
        names = tuple(self.data.columns[each].name for each in regression.regressors(column))
        before = regression.squared_error(column, child >= 0)
        return LineTable(branches, table.unknown, before, names)

    def table_of(self, child: IndexArray, n_branches: int, is_split: bool) -> BranchTable:
        """The table of branches. `child` gives the branch of each of the node's rows."""
        stats = np.zeros((n_branches + 1, self.data.target.width))
        counts = np.zeros(n_branches + 1, GROWN)
        summarise(self.level.samples, child, self.level.parameters.by_class, counts, stats)
        if self.level.parameters.by_newton and is_split:  # missing values count on their side
            side = learned_side(stats[0], stats[1], stats[2], self.level.parameters)
            child[child == routing.UNKNOWN] = side
            return self.table_of(child, n_branches, is_split=False)
        if self.growth.learns_missing_branch and is_split and counts["n_samples"][-1]:
            child[child == routing.UNKNOWN] = best_branch(
                self.level.parameters, stats[:-1], stats[-1]
            )
            return self.table_of(child, n_branches, is_split=False)
        kind = ClassTable if isinstance(self.data.target, Classes) else MeanTable
        return kind(stats[:-1], float(self.data.target.weight(stats[-1:])[0]))

    def _status(self, column: int, split: Split | None) -> str:
        found = self.found[column]
        if found["is_left_out"]:
            return N_("not offered")
        if split is None and self.unconstrained and self.unconstrained.candidates[column].split:
            return N_("ruled out")
        if split is None:
            values = self.data.X[self.rows, column]
            varies = np.fmax.reduce(values) > np.fmin.reduce(values)
            return N_("too few rows") if varies else N_("one value")
        if not self.kept_share(column):
            return N_("within chance")
        if found["is_tied"]:
            return N_("best") if column == self.winner else N_("tied")
        if found["is_eligible"]:
            return N_("lower")
        if self.growth.test:
            is_beaten = self.tests["log_adjusted"][column] <= np.log(self.growth.alpha)
            return N_("lower") if is_beaten else N_("not significant")
        gain, average = found["gain"], self.average_gain
        if gain > J48_TIE and average is not None and gain < average - AVERAGE_GAIN_SLACK:
            return N_("below average gain")
        return N_("no gain")

    def curve(self, column: int) -> tuple[Array, Array]:
        """The thresholds that were tried on a column, and the gain of each."""
        level, trace = self.level, self.level.scan.traces[column]
        below = tried = np.flatnonzero(~np.isnan(trace))
        if level.is_binned:
            filled = np.unique(level.bins.codes[column, self.rows])
            above = filled[filled.searchsorted(tried, side="right")]
        else:
            below, above = level.scan.items[column, np.array([tried, tried + 1])] & SAMPLE_BITS
        return thresholds_at(level, column, below, above), np.maximum(trace[tried], 0)

    def scores(self) -> pd.DataFrame:
        """A table with a row of scores for each feature."""
        records = []
        for candidate in self.candidates:
            record = {name: getattr(candidate.table, name) for name in candidate.table.MEASURES}
            if self.growth.criterion == "error" and isinstance(candidate.table, ClassTable):
                record["error"] = candidate.table.error
            record["threshold"] = np.nan
            if isinstance(candidate.split, ThresholdSplit):
                record["threshold"] = shown_threshold(candidate.split)
            if self.growth.guarded and self.growth.uses_entropy:
                gain = self.found["gain"][candidate.column] if candidate.split else 0.0
                split_info = self.found["split_info"][candidate.column]
                record["penalised_gain"] = gain
                record["penalised_gain_ratio"] = gain / split_info if split_info else 0.0
            if self.is_corrected:
                record["kept_share"] = self.kept_share(candidate.column)
            if self.growth.test:
                test = self.tests[candidate.column]
                record |= {"statistic": test["statistic"], "df": test["freedom"]}
                record |= {"p": np.exp(test["log_p"]), "adjusted_p": np.exp(test["log_adjusted"])}
            records.append(record | {"score": candidate.score, "status": candidate.status})
        names = pd.Index([column.name for column in self.data.columns], name="column")
        return pd.DataFrame(records, index=names)
