"""Measures a split's stability: how often it is chosen again in bootstrap samples of the rows.

The splits above the node are kept, so every sample is searched at the same place in the tree.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dtengine.learn.dataset import Dataset
from dtengine.learn.folds import side_by_side
from dtengine.learn.grow.bounds import range_at
from dtengine.learn.grow.grower import grow, training_rows_at
from dtengine.learn.settings import Growth, Limits
from dtengine.learn.weights import as_tested, total_size
from dtengine.model import split_wording
from dtengine.model.bounds import Range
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
from dtengine.runtime.progress import Progress, quietly

MIDDLE = 0.05, 0.95
MANY_CELLS = 100_000
MIN_FOR_SPREAD = 5  # a range needs this many samples that chose the feature


def resample_count(data: Dataset) -> int:
    return 100 if data.X.size <= MANY_CELLS else 25


def resample(groups: Array, seed: int, number: int) -> Array:
    """The rows of one bootstrap sample. Groups are numbered from 0, and each is drawn whole."""
    n_groups = int(groups.max()) + 1
    drawn = np.random.RandomState([seed, number]).randint(n_groups, size=n_groups)
    return np.repeat(np.arange(len(groups)), np.bincount(drawn, minlength=n_groups)[groups])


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


def stabilities_of(
    nodes: Sequence[Node], data: Dataset, growth: Growth, seed: int, progress: Progress = quietly
) -> list[Stability]:
    """The stability of each node's split. The same seed gives every node the same samples."""
    groups = np.arange(len(data)) if data.groups is None else pd.factorize(data.groups)[0]
    # A row that was drawn twice is no evidence that its category matters.
    grouped = replace(data, groups=groups)
    starts = [training_rows_at(node.tree, node.index, data, growth) for node in nodes]
    ranges = [range_at(node.tree, node.index, data, growth) for node in nodes]
    # Surrogates change no split, unless a monotone constraint depends on where they send rows.
    n_surrogates = growth.max_surrogates if growth.is_monotone and data.has_missing else 0
    growth = replace(growth.in_rows(total_size(data, growth)), max_surrogates=n_surrogates)
    # These take bins, cuts or thresholds from the rows of other nodes too.
    needs_all = growth.guarded or growth.test == "chaid" or growth.numeric != "every_node"

    def choose_in(number: int) -> list[Split | None]:
        drawn = resample(groups, seed, number)
        whole = as_tested(grouped.take(drawn), growth) if needs_all else None

        def choose(start: tuple[Array, Array], root_range: Range) -> Split | None:
            part_here = np.bincount(*start, len(data))[drawn]
            if not len(here := np.flatnonzero(part_here > 0)):
                return None
            sample = whole or grouped.take(drawn[here])
            start = here if whole else np.arange(len(here)), part_here[here]
            stump = grow(sample, growth, Limits(max_depth=1), start=start, root_range=root_range)
            return Node(stump).split

        return [*map(choose, starts, ranges)]

    by_sample = side_by_side(choose_in, resample_count(data), data, progress)
    is_two_way = growth.categories == "subsets" and growth.test != "chaid"
    stabilities = []
    for node, chosen in zip(nodes, zip(*by_sample, strict=True), strict=True):
        assert node.split is not None
        stabilities.append(Stability(node.split, chosen, is_two_way))
    return stabilities
