"""Grows trees on bootstrap samples and folds, without sorting each sample again.

A forest's trees start as the roots of one `Level`, so the Python that sets one up runs once.
"""

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.grower import grow_levels, training_rows
from dtengine.learn.grow.level import Level, Roots
from dtengine.learn.grow.prepare.features import SortedFeatures, learns_from_rows, prepare
from dtengine.learn.grow.records import SAMPLE_BITS
from dtengine.learn.settings import Growth, Limits
from dtengine.model.conditions import NONE, offsets
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray, IndexArray, UnsizedKernel, kernel
from dtengine.runtime.memo import Memo
from dtengine.runtime.progress import quietly

USUAL_COPIES = 4  # a bootstrap sample seldom has more of one row
MAX_SHARED_CELLS = 5_000_000  # a larger table's folds each sort again, to save memory


def grow_on_bootstrap_samples(
    data: Dataset,
    growth: Growth,
    limits: Limits,
    whole: SortedFeatures,
    draws: FloatArray,
    seeds: IndexArray,
) -> list[Tree]:
    """`draws` is trees × rows: how often each row was drawn. `whole` has all the rows sorted."""
    drawn = np.flatnonzero(draws > 0)
    rows, samples = drawn % len(data), np.full(draws.shape, NONE, np.int32)
    samples.put(drawn, np.arange(len(rows)))
    items = np.empty((len(whole.items), len(rows) + 1), np.int64)
    _keep_drawn(whole.items, samples, items)
    roots = Roots(
        drawn.searchsorted(np.arange(len(draws) + 1) * len(data)), draws.take(drawn), seeds
    )
    level = Level(
        data, growth, (rows, np.ones(len(rows))), limits, None, SortedFeatures(items), roots
    )
    grow_levels(level, None, quietly)
    return level.builder.finish_each()


class SubsetSorter:
    """Sorts a dataset when it is first asked, and derives each subset's order from that."""

    def __init__(self, data: Dataset, growth: Growth) -> None:
        self._data, self._growth, self._memo = data, growth, Memo()

    def for_rows(self, rows: IndexArray) -> SortedFeatures | None:
        """The sorted features of `data.take(rows)`, or None if growth must prepare its own.

        `rows` must be in ascending order.
        """
        whole = self._memo.get("whole", (), self._sort)
        return whole and with_copies(whole, np.bincount(rows, minlength=len(self._data)))

    def _sort(self) -> SortedFeatures | None:
        data, growth = self._data, self._growth
        if data.X.size > MAX_SHARED_CELLS or learns_from_rows(growth, len(data)):
            return None
        rows = training_rows(data, growth)
        return prepare(data, growth, rows) if len(rows) == len(data) else None


def with_copies(whole: SortedFeatures, counts: IndexArray) -> SortedFeatures:
    """The sorted features of the dataset in which each row stands `counts` times in turn."""
    firsts = offsets(counts)
    items = np.empty((len(whole.items), firsts[-1] + USUAL_COPIES), np.int64)
    _repeat_items(whole.items, firsts, items)
    return SortedFeatures(items)


@kernel
def _repeat_items(whole: IndexArray, firsts: IndexArray, items: IndexArray) -> None:
    """Replace each item by those of its sample's copies, which are numbered from its `firsts`.

    Reads `whole`, and `firsts`, which ends with the number of copies of all the samples.
    Writes `items`.
    Requires USUAL_COPIES spare places at the end of each row of `items`.
    """
    for column in range(len(items)):
        out, count = items[column], 0
        for item in whole[column, : len(firsts) - 1]:
            first, end = firsts[item & SAMPLE_BITS], firsts[(item & SAMPLE_BITS) + 1]
            copy = item & ~SAMPLE_BITS | first
            for number in range(USUAL_COPIES):  # needed or not, which saves a mispredicted branch
                out[(count & SAMPLE_BITS) + number] = copy + number
            for number in range(USUAL_COPIES, end - first):
                out[count + number] = copy + number
            count += end - first


@UnsizedKernel
def _keep_drawn(whole: IndexArray, samples: IndexArray, items: IndexArray) -> None:
    """Derive each tree's sorted items from those of the whole dataset, without sorting again.

    Reads `whole`, and `samples` (trees × rows), which numbers each drawn row and is NONE elsewhere.
    Writes `items`, one tree after another.
    Requires one spare place at the end of each row of `items`.
    """
    for column in range(len(items)):
        sorted_rows = whole[column, : samples.shape[1]]
        out = items[column]
        count = 0
        for sample_of in samples:
            for item in sorted_rows:
                sample = sample_of[item & SAMPLE_BITS]
                out[count & SAMPLE_BITS] = item & ~SAMPLE_BITS | sample
                count += sample >= 0  # branch-free for speed: an undrawn row is overwritten
