"""Model trees, whose leaves predict with a linear regression.

`scan_by_lines` replaces the usual scans: it scores a split by the squared error of a regression on
each side. Once the tree has grown, `with_lines` fits the regression that each node keeps.
"""

import math
from dataclasses import replace

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.find.regressors import forward_selection, standardise
from dtengine.learn.grow.find.scans.lines import JITTER, best_cut
from dtengine.learn.grow.find.scans.thresholds import known_end
from dtengine.learn.grow.impurity import first_code, reset_candidate
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.records import SAMPLE_BITS
from dtengine.learn.settings import SIZE_SLACK
from dtengine.model.conditions import SUBSET, THRESHOLD
from dtengine.model.linear_leaves import LinearLeaves
from dtengine.model.nodes import Node
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import BoolArray, FloatArray, IndexArray
from dtengine.runtime.progress import checkpoint

MAX_TERMS = 6
MAX_REGRESSORS = 8  # while splits are compared
MIN_ROWS = 10  # on each side of a split, and at least two for each coefficient
EXACT_FIT = 1e-12


def _numbers(data: Dataset) -> IndexArray:
    return np.flatnonzero([column.kind == "number" for column in data.columns])


class NodeRegression:
    """The least-squares problem by which the splits of one node are compared."""

    def __init__(self, level: Level, place: int, mean: float) -> None:
        samples, numbers = level.samples, _numbers(level.data)
        here = slice(level.nodes["start"][place], level.nodes["end"][place])
        weight, outcome = samples.weight[here], samples.outcome[here] - mean
        values = standardise(level.data.X[np.ix_(samples.rows[here], numbers)], weight)[0]
        self._numbers, self._chosen = numbers, set(range(len(numbers)))
        self._place_of = {column: at for at, column in enumerate(numbers.tolist())}
        if len(numbers) > MAX_REGRESSORS:
            self._chosen = set(forward_selection(values, outcome, weight, MAX_REGRESSORS - 1)[0])
        # A constant, each numeric column and the outcome, all times the root of the row's weight.
        self.design = np.column_stack([np.ones(len(weight)), values, outcome])
        self.design *= np.sqrt(weight)[:, None]

    def terms(self, column: int) -> IndexArray:
        """The design's columns for judging a split on `column`, which is among them if numeric."""
        own = {self._place_of[column]} if column in self._place_of else set()
        return np.array([-1, *sorted(self._chosen | own), len(self._numbers)]) + 1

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
    data = level.data
    scan = level.scan
    growth = level.growth
    means = level.stats[:, 1]
    for place, node in enumerate(level.nodes):
        checkpoint()
        start = node["start"]
        regression = NodeRegression(level, place, means[place])
        design = regression.design
        size = level.samples.size[start : node["end"]]
        for column, items in enumerate(scan.items):
            items = items[start : known_end(items, node)]
            terms = regression.terms(column)
            order, ranks = (items & SAMPLE_BITS) - start, items >> 32
            is_category = data.n_unordered[column] > 0
            candidate = reset_candidate(scan.candidates[place, column])
            if len(items) < 2 or ranks[0] == ranks[-1]:
                continue
            if is_category:
                codes, group = np.unique(ranks, return_inverse=True)
                ranking = _by_mean_residual(design[np.ix_(order, terms)], group)
                regrouped = np.argsort(ranking[group], kind="stable")
                order, ranks = order[regrouped], ranking[group][regrouped]
            least = max(growth.min_leaf, MIN_ROWS, 2 * (len(terms) - 1)) - SIZE_SLACK
            decreases = np.full(len(items), np.nan)
            cuts = np.empty(len(items), np.int64)
            grams = np.empty((4, len(terms), len(terms)))
            cut, decrease = best_cut(
                design, terms, order, ranks, size, least, cuts, grams, decreases
            )
            if cut < 0:
                continue
            candidate["score"] = decrease / node["weight"]
            candidate["kind"] = SUBSET if is_category else THRESHOLD
            candidate["below"], candidate["above"] = order[cut : cut + 2] + start
            if is_category:
                listed = first_code(scan.columns[column], node, place) + np.arange(len(codes))
                candidate["count"], scan.codes[listed] = len(codes), codes
                scan.sides[listed] = (ranking > ranks[cut]) != (ranking[0] > ranks[cut])
            elif scan.traces.size:
                scan.traces[column, : len(decreases)] = decreases / node["weight"]


def _by_mean_residual(design: FloatArray, group: IndexArray) -> IndexArray:
    """Each category's rank. The design's first column is the root of each row's weight."""
    gram, root = design.T @ design, design[:, 0]
    jitter = JITTER * gram[0, 0] * np.eye(len(gram) - 1)
    residual = design[:, -1] - design[:, :-1] @ np.linalg.solve(
        gram[:-1, :-1] + jitter, gram[:-1, -1]
    )
    means = np.bincount(group, residual * root) / np.bincount(group, root * root)
    return np.argsort(np.argsort(means, kind="stable"))


def with_lines(tree: Tree, data: Dataset) -> Tree:
    """Fit every node's function to the training rows that reach it."""
    shape, numbers = (len(tree), MAX_TERMS), _numbers(data)
    errors = tree.stats[:, 2].copy()
    lines = LinearLeaves(np.zeros(shape, np.int32), np.zeros(shape), np.zeros(shape), errors)
    found = tree.map_leaf_assignments(lambda assignments: assignments, data.X, as_trained=True)
    rows, ends, fractions = map(np.concatenate, zip(*found, strict=True))
    # In depth-first order, the nodes of a subtree are adjacent.
    place = np.argsort([node.index for node in Node(tree).walk()])
    n_below, ends = tree.sum_below(np.ones(len(tree))), place[ends]
    for node in range(len(tree)):
        here = (ends >= place[node]) & (ends < place[node] + n_below[node])
        weight = data.weight[rows[here]] * fractions[here]
        values, centres, scales = standardise(data.X[np.ix_(rows[here], numbers)], weight)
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
