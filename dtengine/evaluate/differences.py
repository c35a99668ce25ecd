"""For the Compare tab: where two trees first differ, and whether their scores differ
significantly.
"""

from collections import deque

import numpy as np
from scipy.special import stdtrit

from dtengine.model.nodes import Node
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array


def first_difference(one: Tree, other: Tree, X: Array) -> tuple[Node, Node] | None:
    """The shallowest pair of nodes that hold the same training rows and treat them differently."""
    waiting = deque([(Node(one), Node(other))])
    while waiting:
        pair = waiting.popleft()
        if not _split_alike(*pair, X):
            return pair
        waiting += zip(pair[0].children, pair[1].children, strict=True)
    return None


def _split_alike(one: Node, other: Node, X: Array) -> bool:
    first, second = one.split, other.split
    if first is None or second is None:
        return first is second
    if first.column.name != second.column.name or len(one.children) != len(other.children):
        return False
    # C4.5 puts a threshold at a value and CART at a midpoint; only the rows with a value matter.
    here = X[one.tree.rows_at(one.index, X)[0]]
    here = here[~np.isnan(here[:, one.tree.columns_of(one.index)]).any(axis=1)]
    return all(
        (one.tree.takes_branch(mine.index, here) == other.tree.takes_branch(its.index, here)).all()
        for mine, its in zip(one.children, other.children, strict=True)
    )


def differs_beyond_noise(one: Array, other: Array) -> bool:
    """Whether two models' scores in the same folds differ significantly at the 5% level.

    This is Nadeau and Bengio's corrected paired t-test.
    """
    differences = (one - other)[np.isfinite(one - other)]
    count = len(differences)
    if count < 2:
        return False
    # The folds' training rows overlap, so the plain variance of the mean is too small.
    error = np.sqrt((1 / count + 1 / (count - 1)) * differences.var(ddof=1))
    return bool(abs(differences.mean()) > stdtrit(count - 1, 0.975) * error + 1e-12)
