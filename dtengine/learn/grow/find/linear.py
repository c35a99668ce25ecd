"""Model trees, whose leaves predict with a linear regression.

`scan_by_lines` replaces the usual scans: it scores a split by the squared error of a regression on
each side. Once the tree has grown, `with_lines` fits the regression that each node keeps.
"""

import math
from dataclasses import replace

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.find.regressors import forward_selection, standardise
from dtengine.learn.grow.find.scans.lines import JITTER, LineScratch, list_terms, scan_node
from dtengine.learn.grow.level import Level
from dtengine.model.conditions import NONE
from dtengine.model.linear_leaves import LinearLeaves
from dtengine.model.nodes import Node
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import BoolArray, FloatArray, IndexArray
from dtengine.runtime.progress import checkpoint
from dtengine.runtime.threads import in_parts

MAX_TERMS = 6
MAX_REGRESSORS = 8  # while splits are compared
MAX_GRAM_SIZE = MAX_REGRESSORS + 2  # the regressors, the constant and the target
EXACT_FIT = 1e-12


def _numbers(data: Dataset) -> IndexArray:
    return np.flatnonzero([column.kind == "number" for column in data.columns])


def _values_at(data: Dataset, rows: IndexArray, columns: IndexArray) -> FloatArray:
    """Rows × columns. They are stored column by column, which makes `standardise` quicker."""
    return data.by_column.take(columns[:, None] * len(data) + rows).T


class NodeRegression:
    """The least-squares problem by which the splits of one node are compared."""

    def __init__(self, level: Level, place: int, mean: float) -> None:
        samples, numbers = level.samples, _numbers(level.data)
        here = slice(level.nodes["start"][place], level.nodes["end"][place])
        weight, outcome = samples.weight[here], samples.outcome[here] - mean
        values = standardise(_values_at(level.data, samples.rows[here], numbers), weight)[0]
        # A constant, each numeric column and the outcome, all times the root of the row's weight.
        self.design = np.empty((len(weight), len(numbers) + 2))
        self.design[:, 0], self.design[:, 1:-1], self.design[:, -1] = 1, values, outcome
        self.design *= np.sqrt(weight)[:, None]
        self._numbers, self.own_terms = numbers, np.full(len(level.data.columns), NONE)
        self.own_terms[numbers] = np.arange(len(numbers)) + 1
        self.is_always_term = np.ones(len(numbers) + 2, bool)
        if len(numbers) > MAX_REGRESSORS:
            chosen = forward_selection(values, outcome, weight, MAX_REGRESSORS - 1)[0]
            self.is_always_term[1:-1] = [at in chosen for at in range(len(numbers))]

    def terms(self, column: int) -> IndexArray:
        """The design's columns for judging a split on `column`, which is among them if numeric."""
        terms = np.empty(MAX_GRAM_SIZE, int)
        return terms[: list_terms(self.is_always_term, self.own_terms[column], terms)]

    def regressors(self, column: int) -> IndexArray:
        """The same terms, as indexes of the dataset's features."""
        return self._numbers[self.terms(column)[1:-1] - 1]

    def squared_error(self, column: int, is_included: BoolArray) -> float:
        """Around the best linear function for some of the node's rows."""
        design = self.design[np.ix_(is_included, self.terms(column))]
        slopes = np.linalg.lstsq(design[:, :-1], design[:, -1], rcond=JITTER**0.5)[0]
        return float(((design[:, -1] - design[:, :-1] @ slopes) ** 2).sum())


def scan_by_lines(level: Level) -> None:
    """Fill in each feature's candidate. Its gain is the decrease in mean squared error."""
    for place, mean in enumerate(level.stats[:, 1]):
        checkpoint()
        _scan_node(level, place, NodeRegression(level, place, mean))


def _scan_node(level: Level, place: int, regression: NodeRegression) -> None:
    node, design, n_features = level.nodes[place], regression.design, len(level.scan.columns)
    given = design, regression.is_always_term, regression.own_terms
    sizes = level.samples.size[node["start"] : node["end"]], level.parameters.min_leaf

    def scan(first: int, end: int) -> None:
        scratch = LineScratch.of(len(design), MAX_GRAM_SIZE, level.max_categories)
        scan_node(level.scan, level.nodes, place, first, end, *given, *sizes, scratch)

    in_parts(scan, n_features, len(design) * n_features * MAX_GRAM_SIZE)


def with_lines(tree: Tree, data: Dataset) -> Tree:
    """Fit every node's function to the training rows that reach it."""
    shape, numbers = (len(tree), MAX_TERMS), _numbers(data)
    errors = tree.stats[:, 2].copy()
    lines = LinearLeaves(np.zeros(shape, np.int32), np.zeros(shape), np.zeros(shape), errors)
    found = tree.map_leaf_assignments(lambda assignments: assignments, data.X, as_trained=True)
    rows, ends, fractions = map(np.concatenate, zip(*found, strict=True))
    # In depth-first order, the nodes of a subtree are adjacent.
    place = np.argsort([node.index for node in Node(tree).walk()])
    in_order = np.argsort(place[ends], kind="stable")
    bounds = place[ends][in_order].searchsorted([place, place + tree.sum_below(np.ones(len(tree)))])
    for node in range(len(tree)):
        here = in_order[slice(*bounds[:, node])]
        weight = data.weight[rows[here]] * fractions[here]
        values, centres, scales = standardise(_values_at(data, rows[here], numbers), weight)
        outcome = data.outcome[rows[here]] - tree.stats[node, 1]
        terms, slopes = _small_function(values, outcome, weight)
        used = node, slice(len(terms))
        lines.columns[used] = numbers[terms]
        lines.centres[used] = centres[terms]
        lines.slopes[used] = slopes / scales[terms]
        lines.error[node] = (outcome - values[:, terms] @ slopes) ** 2 @ weight
    return replace(tree, lines=lines)


def _small_function(
    values: FloatArray, outcome: FloatArray, weight: FloatArray
) -> tuple[list[int], FloatArray]:
    """Choose the terms by BIC, and fit their slopes with a ridge penalty."""
    count = len(outcome)
    terms, errors = forward_selection(values, outcome, weight, min(MAX_TERMS, (count - 1) // 3))
    if not errors[0]:
        return [], np.zeros(0)
    shares = np.maximum(np.array(errors) / errors[0], EXACT_FIT)
    n_terms = int(np.argmin(count * np.log(shares) + np.arange(len(shares)) * math.log(count)))
    terms = sorted(terms[:n_terms])
    chosen = values[:, terms]
    # The pull of one row toward no slope, which fades as the fit becomes exact.
    ridge = weight.mean() * shares[n_terms] * np.eye(n_terms)
    weighted = chosen.T * weight
    return terms, np.linalg.solve(weighted @ chosen + ridge, weighted @ outcome)
