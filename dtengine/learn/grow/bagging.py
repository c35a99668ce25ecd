"""Several trees at once, each on its own sample of the rows.

They start as the roots of one level, so that the steps between kernels are taken once for all.
"""

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.grower import grow_levels
from dtengine.learn.grow.level import Level, Roots
from dtengine.learn.grow.prepare.sorting import SortedFeatures
from dtengine.learn.grow.records import ENTRY
from dtengine.learn.settings import Growth, Limits
from dtengine.model.conditions import NONE
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array, kernel
from dtengine.runtime.progress import quietly


def grow_on_bootstrap_samples(
    data: Dataset, growth: Growth, limits: Limits, whole: SortedFeatures, draws: Array, seeds: Array
) -> list[Tree]:
    """`draws` is trees × rows: how often each was drawn. `whole` has all the rows sorted."""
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
    grow_levels(level, limits, None, quietly)
    return level.builder.finish_each()


@kernel
def _keep_drawn(whole: Array, samples: Array, items: Array) -> None:
    for column in range(len(items)):
        sorted_rows, out, count = whole[column, : samples.shape[1]], items[column], 0
        for entry_of in samples:
            for item in sorted_rows:
                entry = entry_of[item & ENTRY]
                out[count & ENTRY] = item & ~ENTRY | entry
                count += entry >= 0
