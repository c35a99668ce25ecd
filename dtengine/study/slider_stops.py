"""The stops of each pruning slider, chosen so that moving to the next one changes the tree."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from dtengine.learn.prune.complexity import Complexities
from dtengine.learn.prune.cross_validation import MAX_COMPLEXITIES
from dtengine.model.tree import Tree

Item = TypeVar("Item")

MOST_STOPS = 30
CONFIDENCES = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)
_ROUND_NUMBERS = (
    *range(1, 10),
    *(step * 10**power for power in range(12) for step in (10, 12, 15, 20, 25, 30, 40, 50, 60, 80)),
)


def round_up(number: float) -> int:
    return next((value for value in _ROUND_NUMBERS if value >= number), math.ceil(number))


def leaf_sizes(least: float, n_rows: float) -> list[float]:
    most = max(n_rows / 4, least + 2)
    return [least, *_thin([size for size in _ROUND_NUMBERS if least < size <= most])]


def depths(tree: Tree) -> list[int]:
    return _thin(range(tree.depth > 1, tree.depth))


def split_sizes(tree: Tree) -> list[int]:
    """Each stops one more split of `tree`, but the root only if it is the one split."""
    splits = tree.size[~tree.is_leaf]
    sizes = np.unique(np.floor((splits[1:] if len(splits) > 1 else splits) + 1e-6) + 1)
    stops = {round_up(size) if round_up(size) <= tree.size[0] else int(size) for size in sizes}
    return _thin(sorted(stops))


def gains(tree: Tree) -> list[float]:
    """Each stops one more split of `tree`; the last stops the root."""
    weakest = tree.gain.copy()
    for level in tree.levels[1:]:
        weakest[level] = np.minimum(weakest[level], weakest[tree.parent[level]])
    stops = set()
    for gain in np.maximum(np.unique(weakest[~tree.is_leaf]), tree.gain.max() * 1e-6).tolist():
        if gain > 0:
            unit = 10.0 ** (math.floor(math.log10(gain)) - 1)
            stops.add(float(f"{(math.floor(gain / unit + 1e-9) + 1) * unit:.2g}"))
    return _thin(sorted(stops))


def complexity_stops(complexities: Complexities) -> dict[int, float]:
    """A short cp for each size of subtree, from the smallest."""
    alphas = complexities.typical(MAX_COMPLEXITIES)
    sizes = complexities.leaves_along(alphas).tolist()
    return {
        size: short_cp(complexities, alpha)
        for size, alpha in zip(sizes[::-1], alphas[::-1], strict=True)
    }


def short_cp(complexities: Complexities, alpha: float) -> float:
    """The cp with the fewest digits that prunes as `alpha` does."""
    root_risk, steps = complexities.risk[0] or 1.0, complexities.steps
    step = np.searchsorted(steps, alpha, side="right")
    for digits in range(2, 17):
        cp = float(f"{alpha / root_risk:.{digits}g}")
        if np.searchsorted(steps, cp * root_risk, side="right") == step:
            break
    return cp


def _thin(values: Sequence[Item]) -> list[Item]:
    picks = np.linspace(0, len(values) - 1, min(len(values), MOST_STOPS)).round().astype(int)
    return [values[index] for index in picks]
