"""The stops of each pruning slider, chosen so that moving to the next one changes the tree.

A setting in `settings` names one of these functions as its `stops`, and the sidebar calls it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from dtengine.model.tree import Tree

Item = TypeVar("Item")

MAX_STOPS = 30
_ROUND_NUMBERS = (
    *range(1, 10),
    *(step * 10**power for power in range(12) for step in (10, 12, 15, 20, 25, 30, 40, 50, 60, 80)),
)


class SliderRanges(NamedTuple):
    """What the stops range over."""

    tree: Tree  # without any limit: stops past its end would do nothing
    n_rows: int
    usual: float  # the algorithm's own value of the setting


def round_up(number: float) -> int:
    return next((value for value in _ROUND_NUMBERS if value >= number), math.ceil(number))


def leaf_sizes(ranges: SliderRanges) -> list[float]:
    least = min(ranges.usual, 1)
    most = max(ranges.n_rows / 4, least + 2)
    return [least, *_thin([size for size in _ROUND_NUMBERS if least < size <= most])]


def depths(ranges: SliderRanges) -> list[int | None]:
    first = 1 if ranges.tree.depth > 1 else 0
    return [*_thin(range(first, ranges.tree.depth)), None]


def split_sizes(ranges: SliderRanges) -> list[float]:
    """Each stop prevents one more split. The root's is included only if it is the only split."""
    tree = ranges.tree
    splits = tree.size[~tree.is_leaf]
    sizes = np.unique(np.floor((splits[1:] if len(splits) > 1 else splits) + 1e-6) + 1)
    stops = {round_up(size) if round_up(size) <= tree.size[0] else int(size) for size in sizes}
    return [ranges.usual, *_thin(sorted(stops))]


def gains(ranges: SliderRanges) -> list[float]:
    """Each stop prevents one more split, and the last prevents the root's."""
    tree, weakest = ranges.tree, ranges.tree.gain.copy()
    for level in tree.levels[1:]:
        weakest[level] = np.minimum(weakest[level], weakest[tree.parent[level]])
    stops = set()
    for gain in np.maximum(np.unique(weakest[~tree.is_leaf]), tree.gain.max() * 1e-6).tolist():
        if gain > 0:
            unit = 10.0 ** (math.floor(math.log10(gain)) - 1)
            stops.add(float(f"{(math.floor(gain / unit + 1e-9) + 1) * unit:.2g}"))
    return [ranges.usual, *_thin(sorted(stops))]


def _thin(values: Sequence[Item]) -> list[Item]:
    picks = np.linspace(0, len(values) - 1, min(len(values), MAX_STOPS)).round().astype(int)
    return [values[index] for index in picks]
