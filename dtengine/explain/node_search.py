"""The grower's own search, run again on one node."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from dtengine.explain.measures import BranchTable, ClassTable, MeanTable
from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.candidates import NO_SPLIT
from dtengine.learn.grow.grower import learned_shares, make_splits, training_rows_at
from dtengine.learn.grow.level import ENTRY, Level, summarise
from dtengine.learn.grow.oblique import find_combinations
from dtengine.learn.grow.precut import learn_cuts
from dtengine.learn.grow.search import J48_TIE, Search
from dtengine.learn.grow.select import AVERAGE_GAIN_SLACK, select
from dtengine.learn.settings import Growth
from dtengine.model import routing
from dtengine.model.columns import Column
from dtengine.model.conditions import NONE
from dtengine.model.nodes import Node, ObliqueSplit, Split, ThresholdSplit, read_split, sum_of
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.model.wording import shown_threshold
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _


@dataclass(frozen=True)
class Offer:
    """One column's best split of a node."""

    column: int
    split: Split | None
    branches: list[int]  # the branch behind each row of `table`
    table: BranchTable
    status: str  # in English, to compare; `_` translates it
    score: float  # what the grower compared


def is_same_split(own: Split, found: Split | None) -> bool:
    """A sum is searched as a column, so its split there is a plain threshold."""
    return found == (
        ThresholdSplit(own.column, own.threshold) if isinstance(own, ObliqueSplit) else own
    )


class NodeSearch:
    def __init__(self, tree: Tree, node: int, data: Dataset, growth: Growth) -> None:
        self.rows, self.fractions = training_rows_at(tree, node, data, growth)
        if not len(self.rows):
            raise DataError(_("None of these rows reaches node {id}.", id=tree.ids[node]))
        self.data, self.growth, self.n_columns = data, growth.in_rows(len(data)), len(data.columns)
        self.limits_weigh = tree.limits_weigh
        self._run()
        if growth.oblique and (terms := self._terms(Node(tree, node).split)):
            # The sum joins the table as a last column, to be explained like any other.
            sums = sum(data.cells[:, data.columns.index(column)] * k for column, k in terms)
            cells = np.column_stack([data.cells, sums])
            self.data = replace(data, columns=(*data.columns, sum_of(terms)), cells=cells)
            self._run()

    def _terms(self, own: Split | None) -> Sequence[tuple[Column, float]]:
        """Of the node's own sum, or else of the best one, if that beats every column."""
        if isinstance(own, ObliqueSplit):
            return own.terms
        found = find_combinations(self.found).get(0)
        columns = [self.data.columns[index] for index in found.columns] if found else []
        return list(zip(columns, found.coefficients if found else (), strict=True))

    def _run(self) -> None:
        cuts = learn_cuts(self.data, self.growth)
        self.level = Level.of_rows(self.data, self.growth, self.rows, self.fractions, cuts)
        self.found = Search(self.level, self.growth, traced=True)
        self.selection = select(self.found, self.growth)

    @property
    def winner(self) -> int | None:
        winner = int(self.selection.winner[0])
        return None if winner == NONE else winner

    @property
    def is_pure(self) -> bool:
        return bool(self.data.target.is_pure(self.level.summary.stats)[0])

    @property
    def is_penalised(self) -> bool:
        """Whether any column pays C4.5's penalty for its choice of thresholds."""
        return bool((self.selection.gain != self.found.candidates.offers.score).any())

    @cached_property
    def offers(self) -> list[Offer]:
        return [self._offer(column) for column in range(len(self.data.columns))]

    def offer_on(self, name: str, node: Node) -> Offer:
        """A column's best split, or the node's own if an edit or raising gave it another."""
        offer, own = self.offers[[c.name for c in self.data.columns].index(name)], node.split
        if own is None or own.column.name != name or is_same_split(own, offer.split):
            return offer
        cells, children = self.data.cells[self.rows, : self.n_columns], node.children
        conditions, child = node.tree.conditions, np.full(len(cells), routing.UNKNOWN, np.int32)
        no_surrogates = conditions._replace(fallback=np.full_like(conditions.fallback, NONE))
        tree = replace(node.tree, conditions=no_surrogates)
        for place, each in enumerate(children):
            child[tree.takes_branch(each.index, cells)] = place
        table = self._table(child, len(children), is_split=True)
        return Offer(offer.column, own, [each.branch for each in children], table, "own", np.nan)

    def _offer(self, column: int) -> Offer:
        entries, split, branches = self.level.entries, None, [0]
        is_gap = np.isnan(self.data.cells[self.rows, column])
        child = np.where(is_gap, routing.UNKNOWN, 0).astype(np.int32)
        if self.found.candidates.offers.score[column, 0] != NO_SPLIT:
            routes, conditions = make_splits(self.found.candidates, np.array([column]), self.growth)
            routing.step(routes, conditions, self.data.cells.T, entries.bounds, entries.rows, child)
            split, branches = read_split(self.data.columns, conditions, 0), routes.branch.tolist()
        table = self._table(child, len(branches), split is not None)
        score = float(self.selection.score[column, 0]) if split else np.nan
        return Offer(column, split, branches, table, self._status(column, split), score)

    def _table(self, child: Array, n_branches: int, is_split: bool) -> BranchTable:
        stats = summarise(self.data, self.level.entries, child, n_branches).stats
        if self.growth.missing == "learned" and is_split:  # its gain counts the gaps on their side
            side = learned_shares(stats[:-1], stats[-1:], self.growth).argmax()
            child[child == routing.UNKNOWN] = side
            stats = summarise(self.data, self.level.entries, child, n_branches).stats
        kind = ClassTable if isinstance(self.data.target, Classes) else MeanTable
        return kind(stats[:-1], float(self.data.target.weight(stats[-1:])[0]))

    def _status(self, column: int, split: Split | None) -> str:
        selection = self.selection
        if split is None:
            values = self.data.cells[self.rows, column]
            varies = np.fmax.reduce(values) > np.fmin.reduce(values)
            return N_("too few rows") if varies else N_("one value")
        if selection.is_tied[column, 0]:
            return N_("best") if column == self.winner else N_("tied")
        if selection.is_eligible[column, 0]:
            return N_("lower")
        gain, average = selection.gain[column, 0], selection.average_gain
        if gain > J48_TIE and average is not None and gain < average[0] - AVERAGE_GAIN_SLACK:
            return N_("below average gain")
        return N_("no gain")

    def curve(self, column: int) -> tuple[Array, Array]:
        """The thresholds that were tried on a column, and the gain of each."""
        tried = np.flatnonzero(~np.isnan(self.found.traces[column]))
        items, columns = self.level.items[column], np.full(len(tried), column)
        below, above = items[tried] & ENTRY, items[tried + 1] & ENTRY
        thresholds = self.found.candidates.place(columns, below, above, self.growth.thresholds)
        return thresholds, np.maximum(self.found.traces[column][tried], 0)

    def scores(self) -> pd.DataFrame:
        """A row for each column."""
        records = []
        for offer in self.offers:
            record = {name: getattr(offer.table, name) for name in offer.table.MEASURES}
            record["threshold"] = np.nan
            if isinstance(offer.split, ThresholdSplit):
                record["threshold"] = shown_threshold(offer.split)
            if self.growth.guarded and self.growth.uses_entropy:
                gain = self.selection.gain[offer.column, 0] if offer.split else 0.0
                split_info = self.found.extras.split_info[offer.column, 0]
                record["penalised_gain"] = gain
                record["penalised_gain_ratio"] = gain / split_info if split_info else 0.0
            records.append(record | {"score": offer.score, "status": offer.status})
        names = pd.Index([column.name for column in self.data.columns], name="column")
        return pd.DataFrame(records, index=names)
