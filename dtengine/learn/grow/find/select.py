"""Choose among the columns' offers."""

import math

import numpy as np

from dtengine.learn.grow.find.significance import select_by_test
from dtengine.learn.grow.level import Level
from dtengine.learn.grow.records import NO_SPLIT, Rules, Scan
from dtengine.learn.settings import J48_TIE, gains_too_little
from dtengine.model.conditions import NONE
from dtengine.runtime.compiled import Array, helper, steady_kernel

AVERAGE_GAIN_SLACK = 1e-3
XGBOOST_LEAST_GAIN = 1e-6


def select(level: Level) -> None:
    """Give each node its winner, and each offer its standing."""
    if level.growth.test:
        return select_by_test(level)
    return _select(level.rules, level.scan, level.nodes, level.sapling.tables.stats)


@helper
def _apply_guards(rules: Rules, columns: Array, offers: Array, weight: float) -> float:
    """C4.5's penalty and its filter. Returns the average gain."""
    total, count = 0.0, 0
    for column in range(len(columns)):
        offer = offers[column]
        if rules.by_entropy and offer["is_eligible"]:  # the penalty is in bits
            offer["gain"] -= math.log2(offer["n_choices"]) / weight
        if not columns[column]["n_categories"] and offer["gain"] < J48_TIE:
            offer["is_eligible"] = False
        offer["is_averaged"] = offer["is_eligible"] and columns[column]["is_averaged"]
        if offer["is_averaged"]:
            total, count = total + offer["gain"], count + 1
    average = total / count if count else np.inf
    for column in range(len(columns)):
        if offers[column]["gain"] < average - AVERAGE_GAIN_SLACK:
            offers[column]["is_eligible"] = False
    return average


@steady_kernel
def _select(rules: Rules, scan: Scan, nodes: Array, stats: Array) -> None:
    for place in range(len(nodes)):
        node, offers = nodes[place], scan.offers[place]
        for offer in offers:
            offer["gain"], offer["is_eligible"] = offer["score"], offer["score"] != NO_SPLIT
        least, best = 0.0 if rules.by_lines else -np.inf, -np.inf
        if rules.guarded:
            node["average_gain"] = _apply_guards(rules, scan.columns, offers, node["weight"])
            least = J48_TIE
        if rules.by_newton:  # scaled down for a target in small units
            squared_error = stats[node["id"], 2]
            least = XGBOOST_LEAST_GAIN * (squared_error if squared_error < 1 else 1.0)
        for offer in offers:
            score, info = offer["gain"], offer["split_info"]
            if rules.by_ratio:
                score = score / info if info > 0 else 0.0
            offer["compared"], offer["is_eligible"] = score, offer["is_eligible"] & (score > least)
            best = score if offer["is_eligible"] & (score > best) else best
        node["winner"], node["gain"] = NONE, 0.0
        enough, first = best - node["tolerance"], node["first_in_tie"]
        for column in range(len(offers)):
            offer = offers[column]
            offer["is_tied"] = offer["is_eligible"] & (offer["compared"] >= enough)
        for turn in range(len(offers)):  # the earliest wins a tie
            column = first + turn - len(offers) * (first + turn >= len(offers))
            if offers[column]["is_tied"]:
                node["winner"], node["gain"] = column, offers[column]["score"]
                break
        if gains_too_little(node["gain"], rules.min_gain) or not best < np.inf:
            node["winner"] = NONE
