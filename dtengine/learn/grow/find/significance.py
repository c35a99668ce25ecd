"""Chooses features by the adjusted p-value of a significance test, as ctree and CHAID do.

`search` and `select` hand over to this module when `Growth.test` is set. The tests themselves are
the kernels in `scans.association` and `scans.chaid`.
"""

import math

import numpy as np

from dtengine.learn.grow.find.scans import association, categories, chaid
from dtengine.learn.grow.find.scans.chaid_tests import Groups
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.records import NO_SPLIT, TEST, Samples
from dtengine.learn.settings import gains_too_little
from dtengine.learn.weights import scale_to_effective_rows
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import FloatArray, RecordArray
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.runtime.threads import in_parts

MAX_CHAID_CATEGORIES = 1_000  # every pair of them is tested
CONDITIONAL_TRIES = 2  # columns, from the best, that may give the split
LOG_UNDERFLOW = math.log(np.finfo(float).smallest_subnormal)
DIGITS = 9  # to which the strengths of tests are compared


def _width(level: Level) -> int:
    return level.data.target.width if level.parameters.by_class else 1


def _as_observed(level: Level) -> tuple[RecordArray, Samples]:
    """The nodes and samples, with weights that a test can take for numbers of observed rows."""
    if level.growth.weight_kind != "sampling":
        return level.nodes, level.samples
    nodes, weight = level.nodes.copy(), level.samples.weight[: level.n_samples]
    scales = scale_to_effective_rows(weight, nodes["start"])
    nodes["weight"] *= scales
    weight = weight * np.repeat(scales, nodes["end"] - nodes["start"])
    return nodes, level.samples._replace(weight=weight)


def scan_by_tests(level: Level) -> None:
    """Run ctree's test for every feature in every node."""
    level.tests = np.zeros(level.candidates.shape, TEST)
    given = level.parameters, level.scan, *_as_observed(level)

    def scan(first: int, end: int) -> None:
        scratch = categories.CategoryScratch.of(level.max_categories, _width(level))
        association.scan_tests(*given, first, end, level.data.by_column, scratch, level.tests)

    in_parts(scan, len(level.scan.columns), level.n_cells)


def merge_categories(level: Level) -> None:
    """Fill in CHAID's candidates and tests. In a traced search, `level.merges` lists the merges."""
    data, room = level.data, level.max_categories + 1
    if level.max_categories > MAX_CHAID_CATEGORIES:
        raise DataError(
            _(
                "CHAID merges at most {most:,} categories, but the feature '{name}' has {found:,}. "
                "Leave it out, or use CART.",
                most=MAX_CHAID_CATEGORIES,
                name=data.columns[data.n_unordered.argmax()].name,
                found=level.max_categories,
            )
        )
    level.tests = np.zeros(level.candidates.shape, TEST)
    level.merges = np.zeros((len(data.columns), room if level.scan.traces.size else 0, 4))

    def scan(first: int, end: int) -> None:
        table = np.empty((room, max(_width(level), 2)))
        likeness, ways = np.empty((room, room)), np.empty(room + 1)
        weight, size, highest = np.empty((3, room))
        (owner, members) = np.empty((2, room), np.int64)
        groups = Groups(table, weight, size, owner, members, likeness, highest, ways)
        given = level.parameters, level.scan, *_as_observed(level), first, end
        log_alpha = math.log(level.growth.alpha_merge)
        chaid.scan_groups(*given, log_alpha, groups, level.tests, level.merges)

    in_parts(scan, len(data.columns), level.n_cells)


def _sidak(log_p: FloatArray, count: FloatArray) -> FloatArray:
    """The logarithm of 1 - (1 - p)^count."""
    with np.errstate(divide="ignore", invalid="ignore"):
        adjusted = np.log(-np.expm1(count * np.log1p(-np.exp(log_p))))
        return np.where(log_p < -40, log_p + np.log(count), np.nan_to_num(adjusted))


def select_by_test(level: Level) -> None:
    """Give each node the feature with the smallest adjusted p-value, if that is significant."""
    tests, candidates, nodes = level.tests, level.candidates, level.nodes
    is_tested = tests["freedom"] > 0
    is_chaid = level.growth.test == "chaid"
    if is_chaid:
        tests["log_adjusted"] = np.minimum(tests["log_p"] + tests["log_ways"], 0)
    else:
        tests["log_adjusted"] = _sidak(tests["log_p"], is_tested.sum(axis=1, keepdims=True))
    strength = 0.0 - tests["log_adjusted"]
    candidates["gain"] = candidates["score"]
    candidates["compared"] = strength / math.log(10)
    is_eligible = is_tested & (strength >= -math.log(level.growth.alpha))
    is_eligible &= candidates["discount"] < 1
    if not is_chaid:  # as partykit, whose p would be 0
        strength = np.where(tests["log_p"] < LOG_UNDERFLOW, tests["statistic"], strength)
    strength = np.where(is_eligible, np.round(np.log1p(strength), DIGITS), -1)
    if not is_chaid:
        rank = np.argsort(np.argsort(-strength, axis=1, kind="stable"), axis=1)
        is_eligible &= rank < CONDITIONAL_TRIES
    strength = np.where(is_eligible & (candidates["score"] != NO_SPLIT), strength, -1)
    winner, places = strength.argmax(axis=1), np.arange(len(nodes))
    best = strength[places, winner]
    candidates["is_eligible"] = strength >= 0
    candidates["is_tied"] = (strength >= 0) & (strength == best[:, None])
    nodes["gain"] = np.maximum(candidates["score"][places, winner], 0)
    is_leaf = (best < 0) | gains_too_little(nodes["gain"], level.parameters.min_gain)
    nodes["winner"] = np.where(is_leaf, NONE, winner)
