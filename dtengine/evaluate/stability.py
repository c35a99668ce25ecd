"""Measures a split's stability: how often it is chosen again in bootstrap samples of the rows.

The splits above the node are kept, so every sample is searched at the same place in the tree.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtengine.learn.dataset import Dataset
from dtengine.learn.folds import side_by_side
from dtengine.learn.grow.bagging import with_copies
from dtengine.learn.grow.bounds import range_at
from dtengine.learn.grow.grower import grow, training_rows_at
from dtengine.learn.grow.prepare.features import SortedFeatures, learns_from_rows, prepare
from dtengine.learn.settings import Growth, Limits
from dtengine.learn.weights import as_tested, total_size
from dtengine.model import split_wording
from dtengine.model.bounds import Range
from dtengine.model.conditions import offsets
from dtengine.model.nodes import (
    IntervalSplit,
    Node,
    Split,
    SubsetSplit,
    ThresholdSplit,
    columns_of,
)
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _
from dtengine.runtime.progress import Progress, part, quietly

MIDDLE = 0.05, 0.95
MANY_CELLS = 100_000
MIN_FOR_SPREAD = 5  # a range needs this many samples that chose the feature


def resample_count(data: Dataset) -> int:
    return 100 if data.X.size <= MANY_CELLS else 25


def times_drawn(groups: Array, seed: int, number: int) -> Array:
    """How often each row is in one bootstrap sample. Groups, numbered from 0, are drawn whole."""
    n_groups = int(groups.max()) + 1
    drawn = np.random.RandomState([seed, number]).randint(n_groups, size=n_groups)
    return np.bincount(drawn, minlength=n_groups).astype(np.uint8)[groups]


def _features_of(split: Split) -> str:
    """The names of the features that a split uses, whatever its threshold or coefficients."""
    return " + ".join(sorted(column.name for column in columns_of(split)))


def _cuts(split: Split) -> tuple[float, ...]:
    """A split's thresholds. An oblique split gives none, as its scale differs between samples."""
    if isinstance(split, IntervalSplit):
        return split.cuts
    return (split.threshold,) if type(split) is ThresholdSplit else ()


@dataclass(frozen=True)
class Stability:
    split: Split  # the split in the fitted tree
    chosen: tuple[Split | None, ...]  # the split that each bootstrap sample chose
    is_two_way: bool = False  # the algorithm never makes more than two groups

    @property
    def _alike(self) -> list[Split]:
        return [
            each for each in self.chosen if each and _features_of(each) == _features_of(self.split)
        ]

    @property
    def share(self) -> float:
        """The proportion of the samples that chose the same feature."""
        return len(self._alike) / len(self.chosen)

    @property
    def rival(self) -> tuple[str, float] | None:
        """The other feature that was chosen most often, and the proportion of samples that chose
        it.
        """
        votes = Counter(_features_of(each) for each in self.chosen if each)
        del votes[_features_of(self.split)]
        return next(((name, n / len(self.chosen)) for name, n in votes.most_common(1)), None)

    @property
    def threshold_ranges(self) -> list[tuple[float, float]]:
        """For each threshold, the middle 90% of the nearest thresholds that the samples chose."""
        others = [cuts for each in self._alike if (cuts := _cuts(each))]
        nearest = [
            [cuts[np.abs(np.subtract(cuts, own)).argmin()] for cuts in others]
            for own in _cuts(self.split)
        ]
        ends = (np.quantile(each, MIDDLE, method="nearest") for each in nearest if each)
        return [(float(low), float(high)) for low, high in ends]

    @property
    def spread_text(self) -> str:
        alike, column = self._alike, self.split.column

        def stretch(ends: tuple[float, float]) -> str:
            low, high = (
                split_wording.comparison(ThresholdSplit(column, at), True)[1] for at in ends
            )
            return low if low == high else _("{low} to {high}", low=low, high=high)

        if len(alike) < MIN_FOR_SPREAD:
            return "–"
        if ranges := self.threshold_ranges:
            return "; ".join(map(stretch, ranges))
        if not (isinstance(self.split, SubsetSplit) and len(column.categories) > 2):
            return "–"
        if self.is_two_way and len(self.split.groups) > 2:
            return _("the algorithm makes only two groups")
        if not any(isinstance(each, SubsetSplit) for each in alike):
            return _("the algorithm gives each category a branch")
        same = sum(_parts_alike(self.split, each) for each in alike)
        return _("the same branches in {same} of those {all}", same=same, all=len(alike))


def _parts_alike(first: Split, second: Split) -> bool:
    """Whether two splits group the categories that they both saw in the same way, in any order."""
    if not (isinstance(first, SubsetSplit) and isinstance(second, SubsetSplit)):
        return False
    ours, theirs = (
        {name: side for side, group in enumerate(each.groups) for name in group}
        for each in (first, second)
    )
    pairs = {(ours[name], theirs[name]) for name in ours.keys() & theirs.keys()}
    return all(len(set(sides)) == len(pairs) for sides in zip(*pairs, strict=True))


class _Start(NamedTuple):
    """A node's training rows, the fraction of each, and any bounds of monotone constraints."""

    rows: Array
    fractions: Array
    bounds: Range

    def split_in(
        self, sample: Dataset, growth: Growth, prepared: SortedFeatures | None = None
    ) -> Split | None:
        if not len(self.rows):
            return None
        start, stump = (self.rows, self.fractions), Limits(max_depth=1)
        return Node(grow(sample, growth, stump, (), quietly, start, self.bounds, prepared)).split


def _choose_with_all_rows(
    starts: list[_Start], samples: list[Array], data: Dataset, growth: Growth, progress: Progress
) -> Iterator[Iterable[Split | None]]:
    """For each node, the split that each sample chooses. A sample is made once for all nodes."""

    def choose_in(number: int) -> Iterator[Split | None]:
        drawn = np.arange(len(data)).repeat(samples[number])
        sample = as_tested(data.take(drawn), growth)
        for start in starts:
            fractions = np.bincount(start.rows, start.fractions, len(data))[drawn]
            here = np.flatnonzero(fractions > 0)
            yield _Start(here, fractions[here], start.bounds).split_in(sample, growth)

    by_sample = side_by_side(lambda number: [*choose_in(number)], len(samples), data, progress)
    return zip(*by_sample, strict=True)


def _choose_with_own_rows(
    starts: list[_Start], samples: list[Array], data: Dataset, growth: Growth, progress: Progress
) -> Iterator[Iterable[Split | None]]:
    """The same, where only a node's own rows matter. They are sorted once for all the samples."""

    def choose_at(start: _Start, report: Progress) -> Iterator[Split | None]:
        own = data.take(start.rows)
        in_order = prepare(own, growth, np.arange(len(own)))

        def choose_in(number: int) -> Split | None:
            counts = samples[number][start.rows]
            drawn = np.arange(len(own)).repeat(counts)
            here = _Start(np.arange(len(drawn)), start.fractions[drawn], start.bounds)
            return here.split_in(own.take(drawn), growth, with_copies(in_order, counts))

        return side_by_side(choose_in, len(samples), own, report)

    done = offsets(np.array([len(start.rows) for start in starts], int))
    for start, (first, end) in zip(starts, pairwise(done / max(done[-1], 1)), strict=True):
        yield choose_at(start, part(progress, first, end))


def stabilities_of(
    nodes: Sequence[Node], data: Dataset, growth: Growth, seed: int, progress: Progress = quietly
) -> list[Stability]:
    """The stability of each node's split. The same seed gives every node the same samples."""
    groups = np.arange(len(data)) if data.groups is None else pd.factorize(data.groups)[0]
    starts = [
        _Start(
            *training_rows_at(node.tree, node.index, data, growth),
            range_at(node.tree, node.index, data, growth),
        )
        for node in nodes
    ]
    # Surrogates change no split, unless a monotone constraint depends on where they send rows.
    n_surrogates = growth.max_surrogates if growth.is_monotone and data.has_missing else 0
    growth = replace(growth.in_rows(total_size(data, growth)), max_surrogates=n_surrogates)
    samples = [times_drawn(groups, seed, number) for number in range(resample_count(data))]
    # A row that was drawn twice is no evidence that its category matters.
    data = replace(data, groups=groups)
    # These take bins, cuts or thresholds from the rows of other nodes too.
    needs_all = growth.guarded or learns_from_rows(growth, len(data))
    choose = _choose_with_all_rows if needs_all else _choose_with_own_rows
    by_node = choose(starts, samples, data, growth, progress)
    is_two_way = growth.categories == "subsets" and growth.test != "chaid"
    stabilities = []
    for node, chosen in zip(nodes, by_node, strict=True):
        assert node.split is not None
        stabilities.append(Stability(node.split, tuple(chosen), is_two_way))
    return stabilities
