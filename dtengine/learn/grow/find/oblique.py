"""Splits on a weighted sum of a few numeric columns.

A regression only proposes the weights. The sum then competes as one more column, in the same scan.
"""

from dataclasses import dataclass, replace

import numpy as np

from dtengine.learn.grow.apply.splits import thresholds_at
from dtengine.learn.grow.find.regressors import forward_selection, standardise
from dtengine.learn.grow.find.search import search
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.records import NO_SPLIT
from dtengine.learn.settings import gains_too_little
from dtengine.model.conditions import OBLIQUE
from dtengine.runtime.compiled import Array, helper, kernel

MAX_TERMS = 3
MAX_COLUMNS = 20  # the best on their own, from which the terms are chosen
MAX_CLASSES = 3  # the heaviest, each set against the rest
ROWS_PER_TERM = 4
MARGIN = 1.03  # each further term must raise the gain by this factor
DIGITS = 4
NEWTON_STEPS = 25
RIDGE = 1e-6


@dataclass(frozen=True)
class Combination:
    columns: tuple[int, ...]
    coefficients: tuple[float, ...]
    threshold: float = np.nan
    gain: float = 0.0

    def values(self, X: Array, rows: Array) -> Array:
        """Added in the order that routing adds them, so that both round alike."""
        total: Array = np.zeros(1)
        with np.errstate(all="ignore"):
            for column, coefficient in zip(self.columns, self.coefficients, strict=True):
                total = total + coefficient * X[rows, column]
        return total


def find_combinations(level: Level) -> dict[int, Combination]:
    """By node: a sum that beats the best single column."""
    scores, nodes = level.candidates["score"], level.nodes
    proposals = [_propose(level, node, scores[node]) for node in range(len(nodes))]
    sums = np.full((level.n_samples, max(map(len, proposals))), np.nan, order="F")
    if not sums.size:
        return {}
    for start, end, combinations in zip(nodes["start"], nodes["end"], proposals, strict=True):
        rows = level.samples.rows[start:end]
        for place, combination in enumerate(combinations):
            sums[start:end, place] = combination.values(level.data.X, rows)
    search(of_sums := level.with_columns(sums))

    best = {}
    for node, combinations in enumerate(proposals):
        candidates = of_sums.candidates[node, : len(combinations)]
        per_term = candidates["score"] / MARGIN ** np.array(
            [len(c.columns) - 1 for c in combinations]
        )
        if combinations and per_term.max() > scores[node].max() + nodes["tolerance"][node]:
            candidate = candidates[place := int(per_term.argmax())]
            [threshold] = thresholds_at(
                of_sums, place, [candidate["below"]], [candidate["above"]]
            ).tolist()
            best[node] = replace(combinations[place], threshold=threshold, gain=candidate["score"])
    return best


def offer_combinations(level: Level, sums: dict[int, Combination]) -> dict[int, Combination]:
    """Each takes the place of its first column's offer, and wins. Returns those that may."""
    is_edited, kept = level.builder.tables.grown["is_edited"], {}
    for place, each in sums.items():
        node, candidate = level.nodes[place], level.candidates[place, each.columns[0]]
        node["gain"] = each.gain
        if not (is_edited[node["id"]] or gains_too_little(each.gain, level.rules.min_gain)):
            node["winner"], kept[place] = each.columns[0], each
            candidate["kind"], candidate["count"] = OBLIQUE, len(each.columns)
    return kept


def write_combinations(level: Level, sums: dict[int, Combination]) -> None:
    """Into the conditions that were made for them."""
    routes, conditions = level.builder.tables.routes, level.builder.tables.conditions
    for place, each in sums.items():
        index = routes.condition[level.nodes["id"][place]]
        terms = slice(conditions.start[index], conditions.start[index + 1])
        conditions.threshold[index], conditions.sides[terms] = each.threshold, 0
        conditions.codes[terms], conditions.coefficients[terms] = each.columns, each.coefficients


def _propose(level: Level, node: int, scores: Array) -> list[Combination]:
    samples, data = level.samples, level.data
    mine = slice(level.nodes["start"][node], level.nodes["end"][node])
    most_terms = min(MAX_TERMS, int(level.nodes["size"][node]) // ROWS_PER_TERM)
    is_number = np.array([column.kind == "number" for column in data.columns])
    usable = np.flatnonzero(is_number & (scores != NO_SPLIT))
    if min(most_terms, len(usable)) < 2:
        return []
    columns = np.sort(sorted(usable, key=lambda index: -scores[index])[:MAX_COLUMNS])
    weight = samples.weight[mine] / samples.weight[mine].mean()
    values, _, scales = standardise(data.X[np.ix_(samples.rows[mine], columns)], weight)
    stats, combinations = level.builder.tables.stats[level.nodes["id"][node]], []
    n_present = np.count_nonzero(stats)
    n_tried = 1 if n_present == 2 else min(n_present, MAX_CLASSES)
    for label in np.argsort(-stats, kind="stable")[:n_tried]:
        is_label = (samples.outcome[mine] == label).astype(float)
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
    design = np.ones((len(values), values.shape[1] + 1))
    design[:, :-1], count = values, design.shape[1]
    _newton_steps(design, is_label, weight, np.empty((count, count + 1)), found := np.zeros(count))
    return found[:-1]


@helper
def _solve(system: Array) -> None:
    """By Gauss and Jordan, into the last column. A curvature needs no pivoting."""
    for pivot in range(len(system)):
        for row in range(len(system)):
            factor = 0.0 if row == pivot else system[row, pivot] / system[pivot, pivot]
            for column in range(pivot, system.shape[1]):
                system[row, column] -= factor * system[pivot, column]
    for row in range(len(system)):
        system[row, len(system)] /= system[row, row]


@kernel
def _newton_steps(
    design: Array, is_label: Array, weight: Array, system: Array, found: Array
) -> None:
    count = len(found)
    for _step in range(NEWTON_STEPS):
        for one in range(count):
            for other in range(count):
                system[one, other] = RIDGE * (one == other)
            system[one, count] = -RIDGE * found[one]
        for row in range(len(design)):
            values, score = design[row], 0.0
            for one in range(count):
                score += values[one] * found[one]
            chance = 1 / (1 + np.exp(-score))
            for one in range(count):
                pull = values[one] * weight[row]
                system[one, count] += pull * (is_label[row] - chance)
                for other in range(count):
                    system[one, other] += pull * chance * (1 - chance) * values[other]
        _solve(system)
        largest = longest_step = 0.0
        for one in range(count):
            found[one] += system[one, count]
            largest, longest_step = (
                max(largest, abs(found[one])),
                max(longest_step, abs(system[one, count])),
            )
        if longest_step <= 1e-3 * largest:
            break
