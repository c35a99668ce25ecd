"""Chooses each node's split from the candidates that `search` found, one for each feature.

C4.5's rules for that choice are here: the penalty for numeric features, and the filter that keeps
only features with at least the average gain.
"""

import math

import numpy as np

from dtengine.learn.grow.find.significance import select_by_test
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.records import NO_SPLIT, SplitParameters
from dtengine.learn.grow.sharing import BY_NODES, nodes_of_part
from dtengine.learn.grow.work import Work, this_level
from dtengine.learn.settings import J48_TIE, gains_too_little
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import (
    RecordArray,
    helper,
)
from dtengine.runtime.steps import GO_ON, Entry, step

AVERAGE_GAIN_SLACK = 1e-3
XGBOOST_MIN_GAIN = 1e-6


def select(level: Level) -> None:
    """Give each node its winning feature, and mark each candidate as eligible or tied."""
    level.run(selection_step(level))


def highest_score_wins(level: Level) -> bool:
    """Whether a numeric feature's scan has the last word on it, and only the best score counts."""
    growth = level.growth
    is_scanned_again = growth.learns_missing_branch and level.data.has_missing
    return not (growth.test or growth.guarded or level.parameters.by_ratio or is_scanned_again)


def selection_step(level: Level) -> Entry:
    return select_by_test if level.growth.test else _select


@helper
def _apply_guards(
    parameters: SplitParameters, columns: RecordArray, candidates: RecordArray, weight: float
) -> float:
    """Subtract C4.5's penalty from each gain, and rule out the gains below the average.

    Writes `gain`, `is_eligible` and `is_averaged` in one node's candidates. Returns the average.
    """
    total, count = 0.0, 0
    for column in range(len(columns)):
        candidate = candidates[column]
        if parameters.by_entropy and candidate["is_eligible"]:  # the penalty is in bits
            candidate["gain"] -= math.log2(candidate["n_choices"]) / weight
        if not columns[column]["n_categories"] and candidate["gain"] < J48_TIE:
            candidate["is_eligible"] = False
        candidate["is_averaged"] = candidate["is_eligible"] and columns[column]["is_averaged"]
        if candidate["is_averaged"]:
            total, count = total + candidate["gain"], count + 1
    average = total / count if count else np.inf
    for column in range(len(columns)):
        if candidates[column]["gain"] < average - AVERAGE_GAIN_SLACK:
            candidates[column]["is_eligible"] = False
    return average


@step(BY_NODES)
def _select(work: Work, part: int, n_parts: int) -> int:
    """Choose the feature with the best gain or gain ratio in each node.

    Reads each candidate's `score`, `split_info` and `n_choices`, and the node's statistics.
    Writes each node's `winner` (NONE for a leaf) and `gain`, and how each candidate compared.
    Requires `search` to have filled the candidates.
    """
    parameters, scan, nodes, _ = this_level(work)
    first, end = nodes_of_part(nodes, part, n_parts)
    stats = work.tree.stats
    for place in range(first, end):
        node, candidates = nodes[place], scan.candidates[place]
        for candidate in candidates:
            candidate["gain"] = candidate["score"]
            candidate["is_eligible"] = candidate["score"] != NO_SPLIT and candidate["discount"] < 1
        least, best = 0.0 if parameters.by_lines else -np.inf, -np.inf
        if parameters.guarded:
            node["average_gain"] = _apply_guards(
                parameters, scan.columns, candidates, node["weight"]
            )
            least = J48_TIE
        if parameters.by_error:
            # Most splits leave the error as it is. Taking one would peel off a row at a time.
            least = node["tolerance"]
        if parameters.by_newton:  # scaled down for a target in small units
            squared_error = stats[node["id"], 2]
            least = XGBOOST_MIN_GAIN * (squared_error if squared_error < 1 else 1.0)
        for candidate in candidates:
            score, info = candidate["gain"], candidate["split_info"]
            if parameters.by_ratio:
                score = score / info if info > 0 else 0.0
            candidate["compared"] = score
            candidate["is_eligible"] = candidate["is_eligible"] & (score > least)
            best = score if candidate["is_eligible"] & (score > best) else best
        node["winner"], node["gain"] = NONE, 0.0
        enough, first_in_tie = best - node["tolerance"], node["first_in_tie"]
        for column in range(len(candidates)):
            candidate = candidates[column]
            candidate["is_tied"] = candidate["is_eligible"] & (candidate["compared"] >= enough)
        for turn in range(len(candidates)):  # the earliest wins a tie
            column = first_in_tie + turn
            if column >= len(candidates):
                column -= len(candidates)
            if candidates[column]["is_tied"]:
                node["winner"], node["gain"] = column, candidates[column]["score"]
                break
        if gains_too_little(node["gain"], parameters.min_gain) or not best < np.inf:
            node["winner"] = NONE
    return GO_ON
