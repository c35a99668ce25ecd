"""Finds the best split of every feature in every node of a level.

This module only chooses the steps from `scans` that suit the criterion and the kinds of feature.
`select` then compares the features.
"""

import numpy as np

from dtengine.learn.grow.find.column_draw import draw_columns
from dtengine.learn.grow.find.linear import scan_by_lines
from dtengine.learn.grow.find.scans import (
    bins,
    categories,
    class_cuts,
    gradient_cuts,
    grouping,
    missing_values,
    sparse_bins,
    thresholds,
)
from dtengine.learn.grow.find.scans.chance import compare_with_chance, correct_scores
from dtengine.learn.grow.find.significance import merge_categories, scan_by_tests
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.records import MOST_BINS
from dtengine.model.conditions import NONE
from dtengine.runtime.steps import Entry
from dtengine.runtime.threads import in_parts


def search(level: Level, traced: bool = False) -> None:
    """Fill `level.candidates`. If `traced`, also keep every threshold's gain, to explain it."""
    if traced:
        traces = np.full((len(level.scan.columns), max(level.n_samples, MOST_BINS)), np.nan)
        level.work = level.work._replace(scan=level.scan._replace(traces=traces))
    level.run(*search_steps(level))


def search_steps(level: Level) -> list[Entry]:
    growth, is_corrected = level.growth, len(level.corrected_columns) > 0
    steps: list[Entry] = []
    # First, since a forest does not count a feature that is ruled out. `bins` compares its own.
    if is_corrected and (level.scan.columns["slot"][level.corrected_columns] != NONE).any():
        steps.append(compare_with_chance)
    if growth.max_features is not None:
        steps.append(draw_columns)
    if growth.test == "chaid":
        steps.append(merge_categories)
    elif level.parameters.by_lines:
        steps.append(scan_by_lines)
    else:
        if growth.test:
            steps.append(scan_by_tests)
        steps += _category_scans(level) + _threshold_scans(level) + _bin_scans(level)
    if growth.learns_missing_branch and level.data.has_missing:
        steps.append(missing_values.scan_with_missing)
    if is_corrected:
        steps.append(correct_scores)
    return steps


def may_scan_by_nodes(level: Level, steps: list[Entry]) -> bool:
    """Whether threads may share these steps by nodes, which pays only where features are binned."""
    able = compare_with_chance, categories.scan_subsets, bins.scan_bins, correct_scores
    return level.is_binned and all(each in able for each in steps)


def _category_scans(level: Level) -> list[Entry]:
    if not level.has_sorted_categories:
        return []
    if level.growth.categories == "multiway":
        return [categories.scan_multiway]
    if level.growth.categories == "grouped" and level.max_categories > 2:
        return [categories.scan_subsets, _merge_groups]
    return [categories.scan_subsets]


def _bin_scans(level: Level) -> list[Entry]:
    """These scan every feature that is not kept sorted, whether it has an order or not."""
    if level.has_sparse_features:
        return [sparse_bins.locate_rows, sparse_bins.scan_sparse_bins, bins.scan_bins]
    return [bins.scan_bins] if level.is_binned else []


def _threshold_scans(level: Level) -> list[Entry]:
    parameters = level.parameters
    if not level.has_sorted_numbers:
        return []
    if parameters.by_newton:
        return [gradient_cuts.scan_cuts_by_gradient]
    by_gini = not (parameters.by_entropy or parameters.by_chi_square or parameters.by_error)
    if not parameters.by_class or (by_gini and level.data.target.width == 2):
        return [thresholds.scan_cuts_by_mean]
    return [class_cuts.scan_cuts_by_class]


def _merge_groups(level: Level) -> None:
    given = level.parameters, level.scan, level.nodes, level.samples
    room, width = grouping.MAX_MERGED + 1, level.data.target.width

    def merge(first: int, end: int) -> None:
        tables = np.empty((room, width)), np.empty((3, room)), np.empty(room, np.int64)
        grouping.merge_groups(*given, first, end, grouping.GROUPING_BITS, *tables)

    in_parts(merge, len(level.scan.columns), level.n_cells)
