"""A level: the nodes at one depth that may still be split, with their samples sorted by feature.

A `Level` starts as the root, and the steps of growth turn it into each next level in place. They
read and write its `work`. The properties here show the same arrays to code in Python.
"""

from copy import copy
from typing import Any, NamedTuple

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow import records, rooms
from dtengine.learn.grow.agenda import Agenda
from dtengine.learn.grow.memory import check_budget
from dtengine.learn.grow.node_statistics import make_roots
from dtengine.learn.grow.prepare.features import SortedFeatures, prepare
from dtengine.learn.grow.prepare.sorting import sort_columns
from dtengine.learn.grow.records import (
    NO_INDEXES,
    NO_ITEMS,
    NO_NUMBERS,
    SAMPLE_BITS,
    Bins,
    Samples,
    Scan,
    SplitParameters,
)
from dtengine.learn.grow.sharing import (
    BY_FEATURES,
    CELLS_FOR_TWO_PARTS,
    N_DIVISIONS,
    cells_to_share,
    efforts_of,
    parts_for,
)
from dtengine.learn.grow.tree_builder import TreeBuilder
from dtengine.learn.grow.work import STATE, Work
from dtengine.learn.monotone import directions_of
from dtengine.learn.settings import J48_TIE, Growth, Limits
from dtengine.learn.weights import ONE_EACH, rows_per_observation
from dtengine.model.columns import Column
from dtengine.model.conditions import NONE
from dtengine.model.criteria import CRITERIA
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import FloatArray, IndexArray, RecordArray
from dtengine.runtime.steps import Entry, Plan
from dtengine.runtime.team import Team
from dtengine.runtime.threads import threads_allowed

# C4.5 leaves a feature with this many categories per training row out of the average gain.
MANY_VALUES = 0.3
MIN_CONDITIONAL_SHARE = 0.01  # partykit's minprob
MAX_EXHAUSTIVE, MAX_IN_FOREST = 12, 6  # categories whose every subset is tried
MAX_ROOM = 600_000  # for statistics, at the start of trees that will be full
# Nodes, at the start of a single tree: usually, and if nothing keeps it from having a leaf per row.
USUAL_ROOM_FOR_ONE, MAX_ROOM_FOR_ONE = 30_000, 250_000
USUAL_WIDTH = 16  # nodes, in the lower levels of gradient boosting's trees
NO_LIMITS = Limits()
NO_CHANCE = np.empty((0, 0), records.CHANCE)
NO_SCORES = np.empty((0, 0))
NO_LOSS = records.Loss(False, NO_NUMBERS, NO_NUMBERS, NO_SCORES, NO_SCORES)
NO_BOOSTING = records.Boosting(
    NO_LOSS, Agenda.of(1, 0), 0.0, NO_ITEMS, NO_INDEXES, NO_ITEMS, NO_NUMBERS
)


class Roots(NamedTuple):
    """Describes several trees that grow together, each on its own stretch of the samples."""

    bounds: IndexArray
    draws: FloatArray  # for each of the rows, what its weight is multiplied by
    seeds: IndexArray


class Level:
    def __init__(
        self,
        data: Dataset,
        growth: Growth,
        start: tuple[IndexArray, FloatArray],
        limits: Limits = NO_LIMITS,
        cuts: FloatArray | None = None,
        prepared: SortedFeatures | None = None,
        roots: Roots | None = None,
    ) -> None:
        """`start` is the rows and the fraction of each. `prepared` saves sorting them again.

        Growth reorders the `prepared` items.
        """
        if growth.criterion == "newton" and isinstance(data.target, Classes):
            # The kernels would read a node's class weights as its mean and its squared error.
            raise ValueError("The second-order gain needs residuals as the target, not classes.")
        self.growth = growth
        self.parameters = _split_parameters(data, growth, limits)
        self.directions = directions_of(growth.monotone, data) if growth.is_monotone else NO_INDEXES
        self.tests: Any = None  # nodes × features, if significance tests choose the split
        self.merges: Any = None  # CHAID's steps, on request

        n_samples, n_roots = len(start[0]), 1 if roots is None else len(roots.seeds)
        room = min(2 * n_samples, MAX_ROOM // data.target.width)
        if not roots:
            may_be_full = limits.max_depth is None and growth.min_leaf <= 1
            room = min(room, MAX_ROOM_FOR_ONE if may_be_full else USUAL_ROOM_FOR_ONE)
        self.builder = TreeBuilder(data, growth, room + n_roots, n_roots)
        self.builder.tables.grown["seed"][:n_roots] = roots.seeds if roots else growth.column_seed
        prepared = prepared or prepare(data, growth, start[0], cuts)
        is_binned = len(prepared.bins.codes) > 0  # then a level of many nodes is the most work
        n_nodes = min(n_samples, USUAL_WIDTH) if is_binned else n_roots
        n_cells = cells_to_share(n_samples, n_nodes, len(data.columns), is_binned)
        n_threads = threads_allowed() if n_cells >= CELLS_FOR_TWO_PARTS else 1
        self.team = Team(parts_for(n_cells, CELLS_FOR_TWO_PARTS, n_threads))

        samples, is_plain = self._first_samples(data, start, roots)
        state = np.zeros(1, STATE)
        state[0]["n_nodes"], state[0]["n_samples"] = n_roots, n_samples
        state[0]["n_threads"] = len(self.team.mailboxes)
        state[0]["is_plain"], depth = is_plain, limits.max_depth
        state[0]["levels_left"] = state[0]["most_levels"] = (
            -1 if depth is None else min(depth, n_samples)
        )
        nodes = np.empty(n_roots, records.OPEN)
        bounds = (0, n_samples) if roots is None else roots.bounds
        nodes["start"], nodes["end"] = bounds[:-1], bounds[1:]
        pair = samples, rooms.new_samples(n_samples, self.parameters, is_plain)
        self._set_work(data, prepared, cuts, state, nodes, pair)
        self.run(make_roots)

    def _first_samples(
        self, data: Dataset, start: tuple[IndexArray, FloatArray], roots: Roots | None
    ) -> tuple[Samples, bool]:
        """The samples of the roots, and whether all their weights and sizes are 1."""
        growth, (rows, fractions) = self.growth, start
        every = slice(None) if len(rows) == len(data) and roots is None else rows
        weight = data.weight[every] * (fractions if roots is None else roots.draws)
        is_plain = bool(weight[0] == 1 and (weight == 1).all() and (fractions == 1).all())
        is_plain &= not growth.sizes_are_counts
        samples = rooms.new_samples(len(rows), self.parameters, is_plain)
        samples.rows[:] = rows
        samples.outcome[:] = data.outcome[every]
        if not is_plain:
            samples.weight[:] = weight
            samples.size[:] = weight if growth.sizes_are_weights else fractions
        if growth.sizes_are_counts:
            samples.size[:] *= data.own_weight[every]
        return samples, is_plain

    def _set_work(
        self,
        data: Dataset,
        prepared: SortedFeatures,
        cuts: FloatArray | None,
        state: RecordArray,
        nodes: RecordArray,
        samples: tuple[Samples, Samples],
    ) -> None:
        self.data, self.edges, self.is_binned = data, prepared.edges, len(prepared.bins.codes) > 0
        self.has_sparse_features = self.is_binned and prepared.sparsity.usual_bin.max() != NONE
        columns = self._describe_columns(cuts, prepared)
        self.max_categories = int(columns["n_categories"].max())
        counts_of_sorted = columns["n_categories"][columns["slot"] != NONE]
        self.has_sorted_categories = bool(counts_of_sorted.any())
        self.has_sorted_numbers = not counts_of_sorted.all()
        corrected = columns["is_corrected"].nonzero()[0].copy()
        copies = rows_per_observation(data, self.growth, corrected) if len(corrected) else ONE_EACH
        width = data.target.width if self.parameters.by_class else 1
        check_budget(
            self.max_categories * width * 8, lambda: data.columns[data.n_unordered.argmax()]
        )
        candidates, traces = np.empty((0, 0), records.CANDIDATE), np.empty((len(columns), 0))
        codes, sides = np.empty(0, np.int32), np.empty(0, np.int8)
        n_parts, length = len(self.team.mailboxes), prepared.bins.histogram_length
        work = Work(
            state=state,
            n_parts=np.ones(N_DIVISIONS, np.int64),
            parameters=self.parameters,
            scan=Scan(columns, prepared.items, candidates, codes, sides, traces),
            nodes=nodes,
            next_nodes=nodes[:0],
            samples=samples,
            child=codes,
            last_items=NO_ITEMS,
            X=data.by_column,
            tree=self.builder.tables,
            tree_counts=self.builder.counts,
            scratch=rooms.new_scratch(n_parts, len(columns), self.max_categories, length, width),
            bins=prepared.bins,
            sparsity=prepared.sparsity,
            by_row=np.empty(len(data) if self.has_sparse_features else 0, records.ROW),
            histograms=(rooms.NO_HISTOGRAMS, rooms.NO_HISTOGRAMS),
            boosting=NO_BOOSTING,
            pull=NO_NUMBERS,
            corrected_columns=corrected,
            chance=NO_CHANCE,
            copies=copies,
            directions=self.directions,
            terms=_terms_of_counts(data, self.parameters) if state[0]["is_plain"] else NO_NUMBERS,
        )
        work = rooms.with_room_for_level(work, len(nodes), int(state[0]["n_samples"]))
        self._work = work._replace(next_nodes=np.empty(2 * len(work.nodes), records.OPEN))

    def _describe_columns(self, cuts: FloatArray | None, prepared: SortedFeatures) -> RecordArray:
        data, counts, is_sorted = self.data, self.data.n_unordered, prepared.is_sorted
        if self.edges:
            counts = np.where(counts, counts, [len(edges) + 1 for edges in self.edges])
        columns = np.zeros(len(counts), records.COLUMN)
        columns["n_categories"] = counts
        columns["cut"] = np.nan if cuts is None else cuts
        columns["slot"] = np.arange(len(counts))
        columns["effort_so_far"] = np.arange(1, len(counts) + 1)
        columns["is_ordered"] = data.n_unordered == 0
        if self.growth.category_correction:
            columns["is_corrected"] = self.growth.are_corrected(data.n_unordered)
            columns["place_in_chance"] = columns["is_corrected"].cumsum() - 1
        if is_sorted is not None:
            columns["slot"] = np.where(is_sorted, np.cumsum(is_sorted) - 1, NONE)
            efforts = efforts_of(columns, prepared.bins, prepared.sparsity)
            columns["effort_so_far"] = efforts.cumsum()
        if self.parameters.guarded:
            has_many = counts > max(MANY_VALUES * data.total_weight - J48_TIE, 0)
            columns["is_averaged"] = ~has_many | has_many.all()
        return columns

    def run(self, *steps: Entry) -> None:
        """Run some steps of growth once."""
        Plan(steps).run(self)

    def change_team(self, team: Team) -> None:
        """Requires a team no larger than the first, and that the next level is a new root."""
        self.team, self.state["n_threads"] = team, len(team.mailboxes)
        self._work.n_parts[:] = 1  # until the root chooses them
        self._work.n_parts[BY_FEATURES] = len(team.mailboxes)  # so that the plan starts its helpers

    def with_columns(self, values: FloatArray) -> "Level":
        """The same nodes with other numeric features. `values` is samples × features."""
        other, count = copy(self), self.n_samples
        samples = self.samples._replace(rows=np.arange(count, dtype=np.int32))
        outcome, weight, rows = samples.outcome[:count], samples.weight[:count], np.arange(count)
        columns = tuple(Column(str(index)) for index in range(values.shape[1]))
        data = Dataset(columns, self.data.target, values, outcome, weight, rows)
        node = np.repeat(np.arange(len(self.nodes)), self.nodes["end"] - self.nodes["start"])
        items = sort_columns(data.X.T, rows, data.n_unordered > 0)[:, :count]
        items = np.take_along_axis(
            items, np.argsort(node[items & SAMPLE_BITS], kind="stable"), axis=1
        )
        state = self.work.state.copy()
        state["most_nodes"] = state["most_samples"] = 0
        features = SortedFeatures(np.ascontiguousarray(items))
        other._set_work(data, features, None, state, self.nodes, (samples, samples))
        return other

    @property
    def work(self) -> Work:
        if self._work.tree is not self.builder.tables:  # the builder has enlarged them
            self._work = self._work._replace(tree=self.builder.tables)
        return self._work

    @work.setter
    def work(self, work: Work) -> None:
        self._work = work

    @property
    def state(self) -> records.Record:
        return self._work.state[0]

    @property
    def n_samples(self) -> int:
        return int(self.state["n_samples"])

    @property
    def share_grown(self) -> float:
        """An estimate of progress: the proportion of the rows that have reached a leaf."""
        return 1 - min(1, self.state["next_size"] / self.state["root_size"])

    @property
    def n_cells(self) -> int:
        return self.n_samples * len(self.scan.columns)

    @property
    def nodes(self) -> RecordArray:
        return self._work.nodes[: self.state["n_nodes"]]

    @property
    def samples(self) -> Samples:
        return self._work.samples[self.state["turn"]]

    @property
    def scan(self) -> Scan:
        return self._work.scan

    @property
    def bins(self) -> Bins:
        return self._work.bins

    @property
    def child(self) -> IndexArray:
        return self._work.child[: self.n_samples]

    @property
    def corrected_columns(self) -> IndexArray:
        return self._work.corrected_columns

    @property
    def candidates(self) -> RecordArray:
        return self.scan.candidates[: self.state["n_nodes"]]

    @property
    def chance(self) -> RecordArray:
        return self._work.chance[: self.state["n_nodes"]]

    @property
    def stats(self) -> FloatArray:
        return self.builder.tables.stats[self.nodes["id"]]


def _terms_of_counts(data: Dataset, parameters: SplitParameters) -> FloatArray:
    """`Work.terms`, if the criterion's scan can use them."""
    has_classes = parameters.by_class and data.target.width > 1
    if not has_classes or parameters.by_chi_square or parameters.by_error:
        return NO_NUMBERS
    if parameters.by_entropy:
        return data.xlogx
    return np.arange(len(data) + 1.0) ** 2 if data.target.width > 2 else NO_NUMBERS


def _split_parameters(data: Dataset, growth: Growth, limits: Limits) -> SplitParameters:
    return SplitParameters(
        min_leaf=float(growth.min_leaf),
        min_share=MIN_CONDITIONAL_SHARE if growth.test == "conditional" else 0.0,
        min_split=float(max(limits.min_split, 2 * growth.min_leaf)),
        min_gain=float(limits.min_gain),
        ridge=float(growth.ridge),
        max_surrogates=0 if growth.is_fractional else growth.max_surrogates,
        max_exhaustive=MAX_EXHAUSTIVE if growth.max_features is None else MAX_IN_FOREST,
        n_offered=growth.n_offered(len(data.columns)),
        by_class=isinstance(data.target, Classes),
        by_entropy=growth.uses_entropy,
        by_chi_square=growth.criterion == "chi_square",
        by_error=growth.criterion == "error",
        by_ratio=CRITERIA[growth.criterion].is_ratio,
        by_newton=growth.criterion == "newton",
        by_lines=growth.leaf == "linear",
        guarded=growth.guarded,
        is_fractional=growth.is_fractional,
        learns_missing=growth.missing == "learned",
        weights_are_sizes=growth.sizes_are_weights,
        learns_missing_branch=growth.learns_missing_branch,
    )
