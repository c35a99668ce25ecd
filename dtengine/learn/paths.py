"""The address of a node, by which an edit finds its rows again in a tree that was regrown.

A path has a step for each split above the node: the feature's name, and the values on the branch.

    ("role", ("Sales", "Support"))   these categories
    ("age", (30.5, None))            above the first bound and up to the second; None is no bound
    ("age", ())                      the missing values, where they have a branch of their own
    ("outlook", "sunny")             a category, where every category has a branch of its own
    ("age", 0)                       the first branch, whichever values it has

A step with values leads on only if a branch takes exactly the rows that have them. So it follows a
group that has changed places, and ends where a group or a threshold has come to hold other rows.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.model.columns import Column, as_text
from dtengine.model.nodes import MultiwaySplit, Node, ObliqueSplit, Split
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import BoolArray, FloatArray, IndexArray

Values = tuple[str | float | None, ...]
PathStep = tuple[str, str | int | Values]
Path = tuple[PathStep, ...]


def values_on(split: Split, branch: int) -> Values:
    if not split.has_values_on(branch):
        return ()
    if names := split.categories_on(branch):
        return tuple(names)
    low, high = -math.inf, math.inf
    for cut, side in split.bounds(branch):
        if side == cut.low_branch:
            high = cut.threshold
        else:
            low = cut.threshold
    if ranks := split.column.categories:  # by name, since a visitor can put them in another order
        return tuple(name for rank, name in enumerate(ranks) if low < rank <= high)
    return tuple(bound if math.isfinite(bound) else None for bound in (low, high))


def path_by_values(node: Node) -> Path:
    """It also leads to the node's rows once their categories are grouped, or no longer are."""
    return tuple(
        (split.column.name, values_on(split, below.branch))
        for above, below in pairwise(node.path)
        if (split := above.split)
    )


def path_to(node: Node) -> Path:
    """As people write it, with a category that has a branch of its own by its bare name."""
    steps = list(path_by_values(node))
    for depth, (above, below) in enumerate(pairwise(node.path)):
        if isinstance(split := above.split, MultiwaySplit):
            steps[depth] = split.column.name, split.column.categories[below.branch]
    return tuple(steps)


def has_values(path: Path) -> bool:
    """Whether any step asks for exactly some rows."""
    return any(isinstance(values, tuple) for _name, values in path)


def branch_for(
    step: PathStep,
    split: Split,
    branches: Sequence[int],
    data: Dataset,
    rows: IndexArray,
    takes_nearest: bool = False,
) -> int | None:
    """Which of the `branches` of a split of `rows` a step leads to, if any.

    With `takes_nearest`, it is the one whose rows are most like those that the step asks for.
    """
    name, wanted = step
    if name != split.column.name:
        return None
    if isinstance(wanted, tuple) and wanted:
        return _branch_with_rows(wanted, split, branches, _read(split, data, rows), takes_nearest)
    if isinstance(wanted, tuple):
        found = (branch for branch in branches if not split.has_values_on(branch))
    elif isinstance(split, MultiwaySplit):
        found = (branch for branch in branches if split.column.categories[branch] == wanted)
    else:
        found = (branch for branch in branches if branch == wanted)
    return next(found, None)


def _read(split: Split, data: Dataset, rows: IndexArray) -> FloatArray:
    """The values that a split compares, without the missing ones."""
    terms = split.terms if isinstance(split, ObliqueSplit) else [(split.column, 1.0)]
    place = {column.name: index for index, column in enumerate(data.columns)}
    values = np.zeros(len(rows))
    for column, factor in terms:
        values += factor * data.X[rows, place[column.name]]
    return values[~np.isnan(values)]


def _branch_with_rows(
    wanted: Values, split: Split, branches: Sequence[int], found: FloatArray, takes_nearest: bool
) -> int | None:
    distinct, counts = np.unique(found, return_counts=True)
    is_wanted, overlaps = _are_among(wanted, split.column, distinct), {}
    names = set(map(as_text, wanted))
    for branch in branches:
        own = values_on(split, branch)
        if split.column.categories and names.isdisjoint(own):  # there may be thousands of these
            continue
        is_taken = _are_among(own, split.column, distinct)
        if n_common := counts[is_taken & is_wanted].sum():
            overlaps[branch] = n_common / counts[is_taken | is_wanted].sum()
    best = max(overlaps, key=overlaps.__getitem__, default=None)
    return best if best is not None and (takes_nearest or overlaps[best] == 1) else None


def _are_among(values: Values, column: Column, encoded: FloatArray) -> BoolArray:
    if column.categories:
        names = set(map(as_text, values))
        return np.array([name in names for name in column.categories])[encoded.astype(int)]
    if (bounds := bounds_of(values)) is None:  # the feature was categorical when the step was made
        return np.zeros(len(encoded), bool)
    low, high = bounds
    return ((encoded > low) | (values[0] is None)) & (encoded <= high)


def bounds_of(values: Values) -> tuple[float, float] | None:
    """None if the values are categories."""
    if len(values) != 2 or any(isinstance(each, str) for each in values):
        return None
    low, high = values
    return -math.inf if low is None else float(low), math.inf if high is None else float(high)


def node_at(path: Path, tree: Tree, data: Dataset, takes_nearest: bool = False) -> Node | None:
    """`data` is what the tree was grown on."""
    node = Node(tree)
    for step in path:
        split = node.split
        children = {child.branch: child for child in node.children}
        if split is None or split.column.name != step[0]:
            return None
        rows = tree.rows_at(node.index, data.X)[0]
        if (branch := branch_for(step, split, [*children], data, rows, takes_nearest)) is None:
            return None
        node = children[branch]
    return node
