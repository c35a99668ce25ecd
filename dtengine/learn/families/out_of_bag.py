"""Out-of-bag estimates and permutation importance for a random forest.

Each training row is predicted only by the trees whose bootstrap sample left it out. The samples are
drawn again with `forest.draw_rows`, so the data and the seed must be those of training.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.families.forest import draw_rows
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import columns_read
from dtengine.model.routing import LeafAssignments
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array, FloatArray, IndexArray
from dtengine.runtime.progress import Progress, quietly
from dtengine.runtime.threads import parallel_map

TREES_AT_ONCE = 20
TREES_CHECKED = 3
MAX_SHUFFLED_ROWS = 2_000  # for each tree
MAX_CELLS_AT_ONCE = 2_000_000


def _draws(model: Ensemble, data: Dataset, seed: int, number: int) -> FloatArray:
    return draw_rows(data, seed, range(number, number + 1), model.members[0].is_fractional)[0]


def _left_out(model: Ensemble, data: Dataset, seed: int, number: int) -> IndexArray:
    return np.flatnonzero(_draws(model, data, seed, number) == 0)


def _running_sums(
    model: Ensemble, data: Dataset, seed: int
) -> Iterator[tuple[FloatArray, FloatArray]]:
    """After each tree, every row's summed estimates and its number of trees. Both are reused."""
    totals, counts = model.starting_totals(len(data)), np.zeros(len(data))
    X = np.ascontiguousarray(data.X)

    def predict_left_out(number: int) -> tuple[IndexArray, FloatArray]:
        rows = _left_out(model, data, seed, number)
        return rows, model.members[number].estimate(X.take(rows, axis=0))

    at_once = min(TREES_AT_ONCE, MAX_CELLS_AT_ONCE // totals.size + 1)
    for first in range(0, len(model.members), at_once):
        numbers = range(len(model.members))[first : first + at_once]
        for rows, estimates in parallel_map(predict_left_out, numbers, len(data) * 5):
            totals[rows] = totals.take(rows, axis=0) + estimates
            counts[rows] += 1
            yield totals, counts


def _means(totals: FloatArray, counts: FloatArray) -> tuple[IndexArray, FloatArray]:
    rows = np.flatnonzero(counts)
    return rows, totals[rows] / counts[rows, None]


def out_of_bag(model: Ensemble, data: Dataset, seed: int) -> tuple[IndexArray, FloatArray]:
    """The rows that some tree left out, and their estimates."""
    *_earlier, (totals, counts) = _running_sums(model, data, seed)
    return _means(totals, counts)


def staged_out_of_bag(
    model: Ensemble, data: Dataset, seed: int
) -> Iterator[tuple[IndexArray, FloatArray]]:
    """Like `out_of_bag`, after each tree in turn."""
    return (_means(*sums) for sums in _running_sums(model, data, seed))


def was_grown_on(model: Ensemble, data: Dataset, seed: int) -> bool:
    """Whether samples drawn again from these rows give the first trees' nodes their weights."""
    for number, tree in enumerate(model.members[:TREES_CHECKED]):
        draws = _draws(model, data, seed, number)
        weigh = partial(_weight_by_node, draws * data.weight, len(tree))
        at_ends = sum(
            tree.map_leaf_assignments(weigh, data.X, as_trained=True), np.zeros(len(tree))
        )
        if not np.allclose(tree.sum_below(at_ends), tree.weight, rtol=1e-5):
            return False
    return True


def _weight_by_node(weights: FloatArray, n_nodes: int, found: LeafAssignments) -> Array:
    return np.bincount(found.nodes, weights[found.rows] * found.fractions, n_nodes)


def out_of_bag_importance(
    model: Ensemble, data: Dataset, seed: int, progress: Progress = quietly
) -> FloatArray:
    """Breiman's permutation importance of each feature.

    It is the mean increase in a tree's out-of-bag error when that feature's values are shuffled.
    """

    def rises(tree: Tree, rows: IndexArray, random: np.random.Generator) -> FloatArray:
        found, left_out = np.zeros(len(data.columns)), data.take(rows)
        X, order = np.array(left_out.X), random.permutation(len(rows))

        def error() -> float:
            losses = tree.target.loss(left_out.outcome, tree.predict(X))
            return float(np.average(losses, weights=left_out.weight))

        before = error()
        for column in columns_read(tree):
            X[:, column] = left_out.X[order, column]
            found[column] = error() - before
            X[:, column] = left_out.X[:, column]
        return found

    by_tree = []
    for number, tree in enumerate(model.members):
        progress(number / len(model.members))
        random = np.random.default_rng([seed, number])
        if len(
            rows := random.permutation(_left_out(model, data, seed, number))[:MAX_SHUFFLED_ROWS]
        ):
            by_tree.append(rises(tree, rows, random))
    return np.mean(by_tree or [np.zeros(len(data.columns))], axis=0)
