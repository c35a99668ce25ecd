"""Model trees: splits that are judged by a linear function on each side, and those functions."""

import math
from dataclasses import replace

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.records import ENTRY, GAP
from dtengine.learn.grow.regressors import forward_selection, standardise
from dtengine.learn.scans.shared import first_code, withdraw
from dtengine.learn.settings import SIZE_SLACK
from dtengine.model.conditions import SUBSET, THRESHOLD
from dtengine.model.lines import Lines
from dtengine.model.nodes import Node
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array

MOST_TERMS = 6
MOST_REGRESSORS = 8  # while splits are compared
LEAST_ROWS = 10  # on each side of a split, and at least two for each coefficient
CUTS_AT_ONCE = 24
JITTER = 1e-9  # keeps the equations solvable where columns repeat or are constant
EXACT_FIT = 1e-12


def _numbers(data: Dataset) -> Array:
    return np.flatnonzero([column.kind == "number" for column in data.columns])


def scan_by_lines(level: Level) -> None:
    """Fill in each column's offer. Its gain is the fall in mean squared error around the lines."""
    data, entries, numbers = level.data, level.entries, _numbers(level.data)
    scan, growth, means = level.scan, level.growth, level.stats[:, 1]
    for place, node in enumerate(level.nodes):
        start, end = node["start"], node["end"]
        weight, size = entries.weight[start:end], entries.size[start:end]
        values = standardise(data.cells[np.ix_(entries.rows[start:end], numbers)], weight)[0]
        outcome = entries.outcome[start:end] - means[place]
        chosen = list(range(len(numbers)))
        if len(numbers) > MOST_REGRESSORS:
            chosen = forward_selection(values, outcome, weight, MOST_REGRESSORS - 1)[0]
        for column, items in enumerate(scan.items):
            items = items[start:end][items[start:end] < GAP]
            terms = sorted({*chosen, *np.flatnonzero(numbers == column).tolist()})
            design = np.column_stack([np.ones(end - start), values[:, terms], outcome])
            order, ranks = (items & ENTRY) - start, items >> 32
            is_category, offer = data.n_unordered[column] > 0, withdraw(scan.offers[place, column])
            if is_category:
                codes, group = np.unique(ranks, return_inverse=True)
                ranking = _by_mean_residual(design[order], weight[order], group)
                regrouped = np.argsort(ranking[group], kind="stable")
                order, ranks = order[regrouped], ranking[group][regrouped]
            least = max(growth.min_leaf, LEAST_ROWS, 2 * (len(terms) + 1)) - SIZE_SLACK
            left = np.cumsum(size[order])
            smaller_side = np.minimum(left, size[order].sum() - left)[:-1]
            is_cut = (ranks[1:] != ranks[:-1]) & (smaller_side >= least)
            scaled = design[order] * np.sqrt(weight[order])[:, None]
            falls = _search_cuts(scaled, np.flatnonzero(is_cut))
            if not falls:
                continue
            cut = max(sorted(falls), key=falls.__getitem__)
            is_real = _is_beyond_noise(falls[cut], scaled, left[-1])
            offer["score"] = falls[cut] / weight.sum() if is_real else 0.0
            offer["kind"] = SUBSET if is_category else THRESHOLD
            offer["below"], offer["above"] = order[cut : cut + 2] + start
            if is_category:
                listed = first_code(scan.columns[column], node, place) + np.arange(len(codes))
                offer["count"], scan.codes[listed] = len(codes), codes
                scan.sides[listed] = (ranking > ranks[cut]) != (ranking[0] > ranks[cut])
            elif scan.traces.size:
                scan.traces[column, list(falls)] = np.array(list(falls.values())) / weight.sum()


def _solve(grams: Array) -> tuple[Array, Array]:
    """Coefficients and squared errors from stacked cross-products of [1, regressors, outcome]."""
    products, jitter = grams[:, :-1, -1], JITTER * grams[:, :1, :1] * np.eye(grams.shape[1] - 1)
    coefficients = np.linalg.solve(grams[:, :-1, :-1] + jitter, products[..., None])[..., 0]
    return coefficients, np.maximum(grams[:, -1, -1] - (coefficients * products).sum(axis=1), 0)


def _by_mean_residual(design: Array, weight: Array, group: Array) -> Array:
    """Each category's rank."""
    if not len(group):
        return group
    residual = design[:, -1] - design[:, :-1] @ _solve(((design.T * weight) @ design)[None])[0][0]
    means = np.bincount(group, residual * weight) / np.bincount(group, weight)
    return np.argsort(np.argsort(means, kind="stable"))


def _search_cuts(scaled: Array, cuts: Array) -> dict[int, float]:
    """The fall in squared error at a spread of cuts, then ever closer around the best of them."""
    falls: dict[int, float] = {}
    if not len(cuts):
        return falls
    whole, low, high = scaled.T @ scaled, 0, len(cuts) - 1
    before = _solve(whole[None])[1][0]
    while True:
        picks = np.unique(np.linspace(low, high, CUTS_AT_ONCE).round().astype(int))
        pieces = np.split(scaled, cuts[picks] + 1)[:-1]
        left = np.cumsum([piece.T @ piece for piece in pieces], axis=0)
        found = before - _solve(np.concatenate([left, whole - left]))[1].reshape(2, -1).sum(axis=0)
        falls |= zip(cuts[picks].tolist(), found.tolist(), strict=True)
        if len(picks) > high - low:
            return falls
        best = int(found.argmax())
        low, high = picks[max(best - 1, 0)], picks[min(best + 1, len(picks) - 1)]


def _is_beyond_noise(fall: float, scaled: Array, n_rows: float) -> bool:
    """Half of the test that pruning will apply, so that growth stops where it is hopeless."""
    gram = scaled.T @ scaled
    error = _solve(gram[None])[1][0]
    needed = 1 - math.exp(-scaled.shape[1] * math.log(n_rows) / (2 * n_rows))
    return fall > max(error * needed, gram[-1, -1] * JITTER * 100)


def with_lines(tree: Tree, data: Dataset) -> Tree:
    """Fit every node's function to the training rows that reach it."""
    shape, numbers = (len(tree), MOST_TERMS), _numbers(data)
    errors = tree.stats[:, 2].copy()
    lines = Lines(np.zeros(shape, np.int32), np.zeros(shape), np.zeros(shape), errors)
    found = tree.map_arrivals(lambda arrivals: arrivals, data.cells, as_trained=True)
    rows, ends, fractions = map(np.concatenate, zip(*found, strict=True))
    # In depth-first order, the nodes of a subtree are adjacent.
    place = np.argsort([node.index for node in Node(tree).walk()])
    n_below, ends = tree.sum_below(np.ones(len(tree))), place[ends]
    for node in range(len(tree)):
        here = (ends >= place[node]) & (ends < place[node] + n_below[node])
        weight = data.weight[rows[here]] * fractions[here]
        values, centres, scales = standardise(data.cells[np.ix_(rows[here], numbers)], weight)
        outcome = data.outcome[rows[here]] - tree.stats[node, 1]
        terms, slopes = _small_function(values, outcome, weight)
        used = node, slice(len(terms))
        lines.columns[used], lines.centres[used] = numbers[terms], centres[terms]
        lines.slopes[used] = slopes / scales[terms]
        lines.error[node] = (outcome - values[:, terms] @ slopes) ** 2 @ weight
    return replace(tree, lines=lines)


def _small_function(values: Array, outcome: Array, weight: Array) -> tuple[list[int], Array]:
    """The terms that earn their place by BIC, and their slopes under a ridge penalty."""
    count = len(outcome)
    terms, errors = forward_selection(values, outcome, weight, min(MOST_TERMS, (count - 1) // 3))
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
