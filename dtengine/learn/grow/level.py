"""A level: the nodes at one depth that may still be split, with their samples sorted by feature.

One `Level` object is passed through every step of growth, and `apply.partition` turns it into the
next level in place. `records` describes its arrays.
"""

from copy import copy
from typing import Any, NamedTuple

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow import records
from dtengine.learn.grow.node_statistics import make_roots
from dtengine.learn.grow.prepare.sorting import SortedFeatures, prepare, sort_columns, stay_sorted
from dtengine.learn.grow.records import SAMPLE_BITS, Samples, Scan, SplitParameters
from dtengine.learn.grow.tree_builder import TreeBuilder
from dtengine.learn.monotone import directions_of
from dtengine.learn.settings import FEW_CATEGORIES, J48_TIE, Growth, Limits
from dtengine.learn.weights import ONE_EACH, rows_per_observation
from dtengine.model.columns import Column
from dtengine.model.conditions import NONE
from dtengine.model.criteria import CRITERIA
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array, FloatArray, IndexArray, RecordArray

# C4.5 leaves a feature with this many categories per training row out of the average gain.
MANY_VALUES = 0.3
MIN_CONDITIONAL_SHARE = 0.01  # partykit's minprob
MAX_EXHAUSTIVE, MAX_IN_FOREST = 12, 6  # categories whose every subset is tried
MAX_ROOM = 600_000  # for statistics, at the start of trees that will be full
NO_LIMITS = Limits()
NO_COLUMNS = np.empty(0, np.int64)


class Roots(NamedTuple):
    """Describes several trees that grow together, each on its own stretch of the samples."""

    bounds: IndexArray
    draws: FloatArray  # for each of the rows, what its weight is multiplied by
    seeds: IndexArray


class Level:
    """Starts as the root. Its arrays are reused, since allocation would dominate a small level."""

    scan: Scan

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
        """`start` is the rows and the fraction of each. `prepared` saves sorting them again."""
        if growth.criterion == "newton" and isinstance(data.target, Classes):
            # The kernels would read a node's class weights as its mean and its squared error.
            raise ValueError("The second-order gain needs residuals as the target, not classes.")
        self.growth = growth
        self.parameters = _split_parameters(data, growth, limits)
        self.directions = directions_of(growth.monotone, data) if growth.monotone else NO_COLUMNS
        self.owns_items = prepared is None or roots is not None
        self._plant(data, start, roots)
        self._set_columns(data, prepared or prepare(data, growth, start[0], cuts), cuts)

    def restart(
        self, data: Dataset, start: tuple[IndexArray, FloatArray], prepared: SortedFeatures
    ) -> None:
        """Become the root of a new tree, on the same features with other targets and weights."""
        self._plant(data, start, None)
        self.data, self.owns_items = data, False
        self.scan = self.scan._replace(items=prepared.items)

    def _plant(
        self, data: Dataset, start: tuple[IndexArray, FloatArray], roots: Roots | None
    ) -> None:
        """Make the samples, and a tree that has only its roots."""
        growth, (rows, fractions) = self.growth, start
        self.n_samples = len(rows)
        every = slice(None) if len(rows) == len(data) and roots is None else rows
        weight = data.weight[every] * (fractions if roots is None else roots.draws)
        # Every weight and size is 1, so kernels need not read them.
        self.is_plain = bool(weight[0] == 1 and (weight == 1).all() and (fractions == 1).all())
        self.is_plain &= not growth.sizes_are_counts
        self.samples = samples = self.new_samples(len(rows))
        samples.rows[:] = rows
        samples.outcome[:] = data.outcome[every]
        samples.weight[:] = weight
        samples.size[:] = weight if growth.sizes_are_weights else fractions
        if growth.sizes_are_counts:
            samples.size[:] *= data.own_weight[every]
        self.child, self.spare_samples = np.empty(len(rows), np.int32), self.new_samples(0)
        bounds, n_roots = ((0, len(rows)), 1) if roots is None else (roots.bounds, len(roots.seeds))
        if roots is None:
            room = min(2 * len(rows) + 2, 512)
        else:
            room = min(2 * len(rows), MAX_ROOM // data.target.width) + n_roots
        self.builder = TreeBuilder(data, growth, room, n_roots)
        self.nodes = np.empty(n_roots, records.OPEN)
        self.nodes["start"], self.nodes["end"] = bounds[:-1], bounds[1:]
        self.builder.tables.grown["seed"][:n_roots] = roots.seeds if roots else growth.column_seed
        self.is_open = make_roots(
            self.parameters, self.nodes, self.samples, self.child, self.builder.tables
        )
        self.ends: IndexArray | None = None  # on request, the node where each whole row ends
        self.tests: Any = None  # nodes × features, if significance tests choose the split
        self.chance: Any = None  # nodes × `corrected_columns`, if there are any
        self.merges: Any = None  # CHAID's steps, on request
        self.histograms: Any = None  # the last level's, if they were kept

    def new_samples(self, count: int) -> Samples:
        outcome, weight = np.empty(count), np.empty(count)
        size = weight if self.growth.sizes_are_weights else np.empty(count)
        if self.is_plain:
            weight[:] = size[:] = 1
        is_centred = not (self.parameters.by_class or self.parameters.by_newton)
        residual = np.empty(count) if is_centred else outcome
        return Samples(np.empty(count, np.int32), outcome, weight, size, residual)

    def _set_columns(
        self, data: Dataset, prepared: SortedFeatures, cuts: FloatArray | None
    ) -> None:
        self.data, self.bins, counts = data, prepared.bins, data.n_unordered
        self.edges = prepared.edges
        if self.edges:
            counts = np.where(counts, counts, [len(edges) + 1 for edges in self.edges])
        self.is_binned = len(self.bins.codes) > 0
        self.max_categories = int(counts.max())
        self.has_numbers = not counts.all()
        columns = np.zeros(len(counts), records.COLUMN)
        columns["n_categories"] = counts
        columns["cut"] = np.nan if cuts is None else cuts
        columns["slot"] = np.arange(len(counts))
        columns["is_ordered"] = data.n_unordered == 0
        self.corrected_columns, self.copies = NO_COLUMNS, ONE_EACH
        if self.growth.category_correction and self.max_categories > FEW_CATEGORIES:
            columns["is_corrected"] = data.n_unordered > FEW_CATEGORIES
            self.corrected_columns = np.flatnonzero(columns["is_corrected"])
            self.copies = rows_per_observation(data, self.growth, self.corrected_columns)
        if self.is_binned:
            is_sorted = stay_sorted(data, self.growth)
            columns["slot"] = np.where(is_sorted, np.cumsum(is_sorted) - 1, NONE)
        if self.parameters.guarded:
            has_many = counts > max(MANY_VALUES * data.total_weight - J48_TIE, 0)
            columns["is_averaged"] = ~has_many | has_many.all()
        candidates = np.empty((0, len(counts)), records.CANDIDATE)
        traces = np.empty((len(counts), 0))
        self.scan = Scan(
            columns, prepared.items, candidates, np.empty(0, np.int32), np.empty(0, np.int8), traces
        )
        # These are kept for later levels by `find.search`.
        self.scratch: dict[int, Any] = {}
        self.histogram_rooms: list[Array] = [np.empty(0), np.empty(0)]
        self._most_nodes = self._most_samples = 0  # that the categories have room for
        self.make_room()

    def make_room(self) -> None:
        """Enlarge the tables of candidates and categories if this level needs more room."""
        scan, n_nodes = self.scan, len(self.nodes)
        if n_nodes > len(scan.candidates):
            shape = max(n_nodes + n_nodes // 4, 2_000 // len(scan.columns)), len(scan.columns)
            scan = self.scan = scan._replace(candidates=np.zeros(shape, records.CANDIDATE))
        has_grown = n_nodes > self._most_nodes or self.n_samples > self._most_samples
        if self.max_categories and has_grown:
            self._most_nodes = max(self._most_nodes, n_nodes)
            self._most_samples = max(self._most_samples, self.n_samples)
            rooms = np.minimum(scan.columns["n_categories"] * self._most_nodes, self._most_samples)
            ends = rooms.cumsum()
            scan.columns["first_code"] = ends - rooms
            if (room := ends[-1]) > len(scan.codes):
                self.scan = scan._replace(
                    codes=np.empty(2 * room, np.int32), sides=np.zeros(2 * room, np.int8)
                )

    def with_columns(self, values: FloatArray) -> "Level":
        """The same nodes with other numeric features. `values` is samples × features."""
        other, count = copy(self), self.n_samples
        other.samples = self.samples._replace(rows=np.arange(count, dtype=np.int32))
        outcome = self.samples.outcome[:count]
        weight = self.samples.weight[:count]
        rows = np.arange(count)
        columns = tuple(Column(str(index)) for index in range(values.shape[1]))
        data = Dataset(columns, self.data.target, values, outcome, weight, rows)
        node = np.repeat(np.arange(len(self.nodes)), self.nodes["end"] - self.nodes["start"])
        items = sort_columns(data.X.T, rows, data.n_unordered > 0)[:, :count]
        items = np.take_along_axis(
            items, np.argsort(node[items & SAMPLE_BITS], kind="stable"), axis=1
        )
        other._set_columns(data, SortedFeatures(np.ascontiguousarray(items)), None)
        return other

    @property
    def candidates(self) -> RecordArray:
        return self.scan.candidates[: len(self.nodes)]

    @property
    def stats(self) -> FloatArray:
        return self.builder.tables.stats[self.nodes["id"]]

    @property
    def n_cells(self) -> int:
        return self.n_samples * len(self.scan.columns)


def _split_parameters(data: Dataset, growth: Growth, limits: Limits) -> SplitParameters:
    return SplitParameters(
        min_leaf=float(growth.min_leaf),
        min_share=MIN_CONDITIONAL_SHARE if growth.test == "conditional" else 0.0,
        min_split=float(max(limits.min_split, 2 * growth.min_leaf)),
        min_gain=float(limits.min_gain),
        ridge=float(growth.ridge),
        max_surrogates=0 if growth.is_fractional else growth.max_surrogates,
        max_exhaustive=MAX_EXHAUSTIVE if growth.max_features is None else MAX_IN_FOREST,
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
