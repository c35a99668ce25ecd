"""Finds the best split of every feature in every node of a level.

This module only chooses the kernel from `scans` that suits the criterion and the kind of feature,
and divides the features among threads. `select` then compares the features.
"""

import math
from functools import partial

import numpy as np

from dtengine.learn.grow.find.chance import compare_with_chance, correct_scores
from dtengine.learn.grow.find.column_draw import draw_columns
from dtengine.learn.grow.find.linear import scan_by_lines
from dtengine.learn.grow.find.scans import bins, categories, grouping, missing_values, thresholds
from dtengine.learn.grow.find.significance import merge_categories, scan_by_tests
from dtengine.learn.grow.impurity import by_class
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.memory import check_budget
from dtengine.learn.grow.records import BIN, MISSING_BIN, TEST, Samples, Scan, SplitParameters
from dtengine.runtime.compiled import Array, FloatArray, RecordArray
from dtengine.runtime.threads import in_parts

# Past this, a level's histograms are not kept for the next to subtract from.
MAX_HISTOGRAM_BYTES = 50_000_000
NO_HISTOGRAMS, NO_LOGS = np.empty((0, 0, 0), BIN), np.empty(0)


def search(level: Level, traced: bool = False) -> None:
    """Fill `level.candidates`. If `traced`, also keep every threshold's gain, to explain it."""
    is_corrected = len(level.corrected_columns) > 0
    if is_corrected:  # first, since a forest does not count a feature that is ruled out
        compare_with_chance(level)
    _score_features(level, traced)
    if level.growth.learns_missing_branch and level.data.has_missing:
        in_parts(partial(_scan_with_missing, level), len(level.scan.columns), level.n_cells)
    if is_corrected:
        correct_scores(level)


def _score_features(level: Level, traced: bool) -> None:
    n_columns = len(level.scan.columns)
    logs: FloatArray = NO_LOGS
    histograms = NO_HISTOGRAMS
    if traced:
        traces = np.full((n_columns, max(level.n_samples, MISSING_BIN)), np.nan)
        level.scan = level.scan._replace(traces=traces)
    if level.growth.max_features is not None:
        draw_columns(level)
    if level.growth.test == "chaid":
        return merge_categories(level, traced)
    if level.parameters.by_lines:
        return scan_by_lines(level)
    if level.parameters.by_entropy and level.is_plain:
        logs = level.data.xlogx
    if level.growth.test:
        level.tests = np.zeros(level.candidates.shape, TEST)
    if level.is_binned:
        histograms = _room_for_histograms(level)
    in_parts(partial(_scan, level, logs, histograms), n_columns, level.n_cells)
    level.histograms = histograms if len(histograms) == len(level.nodes) else None
    return None


def _room_for_histograms(level: Level) -> Array:
    """Room for every node's histograms, or for one node's if that would be too much.

    Two arrays take turns, since a level reads the histograms of the level before.
    """
    shape = len(level.scan.columns), bins.HISTOGRAM_LENGTH
    is_kept = len(level.nodes) * math.prod(shape) * BIN.itemsize <= MAX_HISTOGRAM_BYTES
    count, rooms = len(level.nodes) if is_kept else 1, level.histogram_rooms
    rooms.reverse()
    if len(rooms[0]) < count:
        rooms[0] = np.empty((count, *shape), BIN)
    return rooms[0][:count]


def _category_scratch(level: Level, first: int, width: int) -> categories.CategoryScratch:
    """The scratch space of the thread whose features start at `first`, kept for later levels."""
    if first not in level.scratch:
        count = level.max_categories
        check_budget(count * width * 8, lambda: level.data.columns[level.data.n_unordered.argmax()])
        level.scratch[first] = categories.CategoryScratch.of(count, width)
    return level.scratch[first]


def _scan(level: Level, logs: FloatArray, histograms: Array, first: int, end: int) -> None:
    parameters, width = level.parameters, level.data.target.width
    given = parameters, level.scan, level.nodes, level.samples, first, end
    if level.growth.test:
        scan_by_tests(level, first, end)
    if level.max_categories and len(level.scan.items):
        _scan_categories(level, given, width if parameters.by_class else 1)
    if level.is_binned:
        parents = NO_HISTOGRAMS if level.histograms is None else level.histograms
        ceiling = 2.0 ** math.frexp(level.builder.tables.stats[0, 0])[1]
        scratch = np.empty(MISSING_BIN, np.uint8), _category_scratch(level, first, 1)
        bins.scan_bins(*given, level.bins, ceiling, parents, histograms, *scratch)
    elif not level.has_numbers:
        return
    elif parameters.by_newton:
        thresholds.scan_cuts_by_gradient(*given)
    elif not parameters.by_class or (
        width == 2
        and not (parameters.by_entropy or parameters.by_chi_square or parameters.by_error)
    ):
        thresholds.scan_cuts_by_mean(*given, level.is_plain)
    else:
        stats, (known, left) = level.builder.tables.stats, by_class(width)
        thresholds.scan_cuts_by_class(*given, level.is_plain, stats, known, left, logs)


def _scan_with_missing(level: Level, first: int, end: int) -> None:
    width = level.data.target.width if level.parameters.by_class else 1
    scratch = missing_values.MissingScratch.of(level.max_categories, width)
    given = level.parameters, level.scan, level.nodes, level.samples, first, end
    missing_values.scan_with_missing(*given, scratch)


def _scan_categories(
    level: Level, given: tuple[SplitParameters, Scan, RecordArray, Samples, int, int], width: int
) -> None:
    count, style = level.max_categories, level.growth.categories
    scratch = _category_scratch(level, given[4], width)
    scan = categories.scan_multiway if style == "multiway" else categories.scan_subsets
    scan(*given, scratch)
    if style == "grouped" and count > 2:
        room = grouping.MAX_MERGED + 1
        tables = np.empty((room, width)), np.empty((3, room)), np.empty(room, np.int64)
        grouping.merge_groups(*given, grouping.GROUPING_BITS, *tables)
