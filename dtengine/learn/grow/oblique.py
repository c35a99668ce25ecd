"""Splits on a weighted sum of a few numeric columns.

A regression only proposes the weights. The sum then competes as one more column, in the same scan.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.special import expit

from dtengine.learn.grow.candidates import NO_SPLIT
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.regressors import forward_selection, standardise
from dtengine.learn.grow.search import Search
from dtengine.model.conditions import OBLIQUE, Conditions, offsets, spans
from dtengine.runtime.compiled import Array

MOST_TERMS = 3
MOST_COLUMNS = 20  # the best on their own, from which the terms are chosen
MOST_CLASSES = 3  # the heaviest, each set against the rest
ROWS_PER_TERM = 4
MARGIN = 1.03  # each further term must raise the gain by this factor
DIGITS = 4
NEWTON_STEPS = 25


@dataclass(frozen=True)
class Combination:
    columns: tuple[int, ...]
    coefficients: tuple[float, ...]
    threshold: float = np.nan
    gain: float = 0.0

    def values(self, cells: Array, rows: Array) -> Array:
        """Added in the order that routing adds them, so that both round alike."""
        total: Array = np.zeros(1)
        with np.errstate(all="ignore"):
            for column, coefficient in zip(self.columns, self.coefficients, strict=True):
                total = total + coefficient * cells[rows, column]
        return total


def find_combinations(found: Search) -> dict[int, Combination]:
    """By node: a sum that beats the best single column."""
    level, growth = found.level, found.growth
    scores, bounds = found.candidates.offers.score, level.entries.bounds.tolist()
    proposals = [_propose(level, node, scores[:, node]) for node in range(level.n_nodes)]
    sums = np.full((bounds[-1], max(map(len, proposals))), np.nan, order="F")
    if not sums.size:
        return {}
    for (start, end), combinations in zip(pairwise(bounds), proposals, strict=True):
        rows = level.entries.rows[start:end]
        for place, combination in enumerate(combinations):
            sums[start:end, place] = combination.values(level.data.cells, rows)
    candidates = Search(level.with_columns(sums), growth).candidates

    gains, best = candidates.offers.score, dict[int, int]()
    for node, combinations in enumerate(proposals):
        handicaps = MARGIN ** np.array([len(each.columns) - 1 for each in combinations])
        per_term = gains[: len(combinations), node] / handicaps
        if combinations and per_term.max() > scores[:, node].max() + found.nodes.tolerance[node]:
            best[node] = int(per_term.argmax())
    nodes, places = np.array(list(best), int), np.array(list(best.values()), int)
    thresholds = candidates.conditions(places, nodes, growth.thresholds).threshold.tolist()
    return {
        node: replace(proposals[node][place], threshold=threshold, gain=gains[place, node])
        for (node, place), threshold in zip(best.items(), thresholds, strict=True)
    }


def with_combinations(conditions: Conditions, combinations: dict[int, Combination]) -> Conditions:
    """`conditions` with the thresholds at some indexes replaced by oblique ones."""
    if not combinations:
        return conditions
    kind, threshold = conditions.kind.copy(), conditions.threshold.copy()
    old_lengths, lengths = np.diff(conditions.start), np.diff(conditions.start)
    lengths[list(combinations)] = [len(each.columns) for each in combinations.values()]
    start = offsets(lengths)
    codes, sides, coefficients = np.zeros((3, start[-1]))
    kept = spans(start[:-1], old_lengths)
    codes[kept], sides[kept] = conditions.codes, conditions.sides
    for index, combination in combinations.items():
        terms = slice(start[index], start[index + 1])
        kind[index], threshold[index] = OBLIQUE, combination.threshold
        codes[terms], coefficients[terms] = combination.columns, combination.coefficients
    return Conditions.of(
        conditions.column, kind, threshold, conditions.fallback, start, codes, sides, coefficients
    )


def _propose(level: Level, node: int, scores: Array) -> list[Combination]:
    entries, data = level.entries, level.data
    mine = slice(entries.bounds[node], entries.bounds[node + 1])
    most_terms = min(MOST_TERMS, int(level.summary.size[node]) // ROWS_PER_TERM)
    is_number = np.array([column.kind == "number" for column in data.columns])
    usable = np.flatnonzero(is_number & (scores != NO_SPLIT))
    if min(most_terms, len(usable)) < 2:
        return []
    columns = np.sort(sorted(usable, key=lambda index: -scores[index])[:MOST_COLUMNS])
    weight = entries.weight[mine] / entries.weight[mine].mean()
    values, _, scales = standardise(data.cells[np.ix_(entries.rows[mine], columns)], weight)
    stats, combinations = level.summary.stats[node], []
    n_present = np.count_nonzero(stats)
    n_tried = 1 if n_present == 2 else min(n_present, MOST_CLASSES)
    for label in np.argsort(-stats, kind="stable")[:n_tried]:
        is_label = (entries.outcome[mine] == label).astype(float)
        centred = is_label - is_label @ weight / len(weight)
        chosen = forward_selection(values, centred, weight, most_terms)[0]
        for count in range(2, len(chosen) + 1):
            terms = sorted(chosen[:count])
            slopes = _logistic(values[:, terms], is_label, weight) / scales[terms]
            if slopes.all() and np.isfinite(slopes / slopes[0]).all():
                rounded = tuple(float(f"{slope / slopes[0]:.{DIGITS}g}") for slope in slopes)
                combinations.append(Combination(tuple(columns[terms].tolist()), rounded))
    return combinations


def _logistic(values: Array, is_label: Array, weight: Array) -> Array:
    """Slopes by Newton's method. The faint ridge lets separable classes reach a wide margin."""
    design = np.column_stack([values, np.ones(len(values))])
    coefficients, ridge = np.zeros(design.shape[1]), 1e-6
    for _ in range(NEWTON_STEPS):
        chance = expit(design @ coefficients)
        slope = design.T @ (weight * (is_label - chance)) - ridge * coefficients
        curvature = (design.T * (weight * chance * (1 - chance))) @ design
        step = np.linalg.solve(curvature + ridge * np.eye(len(slope)), slope)
        coefficients += step
        if np.abs(step).max() <= 1e-3 * np.abs(coefficients).max():
            break
    return coefficients[:-1]
