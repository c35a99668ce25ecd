"""Oblique splits, which test a weighted sum of a few numeric features.

A logistic regression proposes the coefficients. The sum is then scanned for its best threshold like
any other feature, and `grower` uses it where it beats the best single feature.
"""

from dataclasses import dataclass, replace

import numpy as np

from dtengine.learn.grow.apply.splits import thresholds_at
from dtengine.learn.grow.find.regressors import forward_selection, standardise
from dtengine.learn.grow.find.search import search
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.records import NO_SPLIT
from dtengine.learn.settings import gains_too_little
from dtengine.model.conditions import NONE, OBLIQUE, THRESHOLD
from dtengine.runtime.compiled import (
    FloatArray,
    IndexArray,
    helper,
    kernel,
)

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
    missing_branch: int = NONE

    def values(self, X: FloatArray, rows: IndexArray) -> FloatArray:
        """Added in the order that routing adds them, so that both round alike."""
        total: FloatArray = np.zeros(1)
        with np.errstate(all="ignore"):
            for column, coefficient in zip(self.columns, self.coefficients, strict=True):
                total = total + coefficient * X[rows, column]
        return total


def find_combinations(level: Level) -> dict[int, Combination]:
    """For each node that has one, a weighted sum that beats the best single feature."""
    scores, nodes = level.candidates["score"], level.nodes
    proposals = [_propose(level, node, scores[node]) for node in range(len(nodes))]
    sums = np.full((level.n_samples, max(map(len, proposals))), np.nan, order="F")
    if not sums.size:
        return {}
    for start, end, combinations in zip(nodes["start"], nodes["end"], proposals, strict=True):
        rows = level.samples.rows[start:end]
        for place, combination in enumerate(combinations):
            sums[start:end, place] = combination.values(level.data.X, rows)
    of_sums = level.with_columns(sums)
    search(of_sums)

    best = {}
    for node, combinations in enumerate(proposals):
        candidates = of_sums.candidates[node, : len(combinations)]
        n_extra_terms = np.array([len(each.columns) - 1 for each in combinations])
        per_term = candidates["score"] / MARGIN**n_extra_terms
        per_term[candidates["kind"] != THRESHOLD] = NO_SPLIT  # "is missing" needs no sum
        if combinations and per_term.max() > scores[node].max() + nodes["tolerance"][node]:
            candidate = candidates[place := int(per_term.argmax())]
            [threshold] = thresholds_at(
                of_sums, place, [candidate["below"]], [candidate["above"]]
            ).tolist()
            best[node] = replace(
                combinations[place],
                threshold=threshold,
                gain=candidate["score"],
                missing_branch=candidate["gap_side"],
            )
    return best


class ObliqueSplitter:
    """The three steps that a level needs for oblique splits, and the sums that they pass on."""

    def __init__(self) -> None:
        self._sums: dict[int, Combination] = {}  # by their node's place

    def find(self, level: Level) -> None:
        self._sums = find_combinations(level)

    def enter(self, level: Level) -> None:
        """Make each sum its node's winner, in place of the candidate of its first feature.

        The sums of edited nodes are dropped, and so are those below the minimum gain.
        """
        is_edited, kept = level.builder.tables.grown["is_edited"], {}
        for place, each in self._sums.items():
            node = level.nodes[place]
            candidate = level.candidates[place, each.columns[0]]
            node["gain"] = each.gain
            if is_edited[node["id"]] or gains_too_little(each.gain, level.parameters.min_gain):
                continue
            node["winner"], kept[place] = each.columns[0], each
            candidate["kind"], candidate["count"] = OBLIQUE, len(each.columns)
            candidate["gap_side"] = each.missing_branch
        self._sums = kept

    def write(self, level: Level) -> None:
        """Fill in the conditions that `apply.splits` made for the winning sums."""
        _, _, routes, conditions, _ = level.builder.tables
        for place, each in self._sums.items():
            index = routes.condition[level.nodes["id"][place]]
            terms = slice(conditions.start[index], conditions.start[index + 1])
            conditions.threshold[index] = each.threshold
            conditions.sides[terms] = 0
            conditions.codes[terms] = each.columns
            conditions.coefficients[terms] = each.coefficients


def _propose(level: Level, node: int, scores: FloatArray) -> list[Combination]:
    """The sums to try in one node: for each large class, its best two and three features."""
    samples, data = level.samples, level.data
    span = slice(level.nodes["start"][node], level.nodes["end"][node])
    most_terms = min(MAX_TERMS, int(level.nodes["size"][node]) // ROWS_PER_TERM)
    is_number = np.array([column.kind == "number" for column in data.columns])
    usable = np.flatnonzero(is_number & (scores != NO_SPLIT))
    if min(most_terms, len(usable)) < 2:
        return []
    columns = np.sort(sorted(usable, key=lambda index: -scores[index])[:MAX_COLUMNS])
    weight = samples.weight[span] / samples.weight[span].mean()
    values, _, scales = standardise(data.X[np.ix_(samples.rows[span], columns)], weight)
    stats = level.builder.tables.stats[level.nodes["id"][node]]
    combinations = []
    n_present = np.count_nonzero(stats)
    n_tried = 1 if n_present == 2 else min(n_present, MAX_CLASSES)
    for label in np.argsort(-stats, kind="stable")[:n_tried]:
        is_label = (samples.outcome[span] == label).astype(float)
        centred = is_label - is_label @ weight / len(weight)
        chosen = forward_selection(values, centred, weight, most_terms)[0]
        for count in range(2, len(chosen) + 1):
            terms = sorted(chosen[:count])
            slopes = _logistic(values[:, terms], is_label, weight) / scales[terms]
            if slopes.all() and np.isfinite(slopes / slopes[0]).all():
                rounded = tuple(float(f"{slope / slopes[0]:.{DIGITS}g}") for slope in slopes)
                combinations.append(Combination(tuple(columns[terms].tolist()), rounded))
    return combinations


def _logistic(values: FloatArray, is_label: FloatArray, weight: FloatArray) -> FloatArray:
    """Logistic regression by Newton's method. A tiny ridge keeps separable classes finite."""
    design = np.ones((len(values), values.shape[1] + 1))
    design[:, :-1], count = values, design.shape[1]
    found = np.zeros(count)
    _newton_steps(design, is_label, weight, np.empty((count, count + 1)), found)
    return found[:-1]


@helper
def _solve(system: FloatArray) -> None:
    """Gauss-Jordan elimination in place, into the last column. A Hessian needs no pivoting."""
    for pivot in range(len(system)):
        for row in range(len(system)):
            factor = 0.0 if row == pivot else system[row, pivot] / system[pivot, pivot]
            for column in range(pivot, system.shape[1]):
                system[row, column] -= factor * system[pivot, column]
    for row in range(len(system)):
        system[row, len(system)] /= system[row, row]


@kernel
def _newton_steps(
    design: FloatArray,
    is_label: FloatArray,
    weight: FloatArray,
    system: FloatArray,
    found: FloatArray,
) -> None:
    """Fit a weighted logistic regression by Newton's method.

    Reads `design` (rows × terms), the 0/1 target `is_label`, and `weight`.
    Writes the coefficients into `found`, which also holds their starting values.
    Requires `system`, which is scratch space, to be terms × (terms + 1).
    """
    count = len(found)
    for _step in range(NEWTON_STEPS):
        for one in range(count):
            for other in range(count):
                system[one, other] = RIDGE if one == other else 0.0
            system[one, count] = -RIDGE * found[one]
        for row in range(len(design)):
            values, score = design[row], 0.0
            for one in range(count):
                score += values[one] * found[one]
            probability = 1 / (1 + np.exp(-score))
            for one in range(count):
                pull = values[one] * weight[row]
                system[one, count] += pull * (is_label[row] - probability)
                for other in range(count):
                    system[one, other] += pull * probability * (1 - probability) * values[other]
        _solve(system)
        largest = longest_step = 0.0
        for one in range(count):
            found[one] += system[one, count]
            largest = max(largest, abs(found[one]))
            longest_step = max(longest_step, abs(system[one, count]))
        if longest_step <= 1e-3 * largest:
            break
