"""Choose among the columns' offers."""

from dataclasses import dataclass

import numpy as np

from dtengine.learn.grow.candidates import NO_SPLIT
from dtengine.learn.grow.search import J48_TIE, Search
from dtengine.learn.settings import Growth
from dtengine.model.conditions import NONE
from dtengine.model.criteria import CRITERIA
from dtengine.runtime.compiled import Array

AVERAGE_GAIN_SLACK = 1e-3
XGBOOST_LEAST_GAIN = 1e-6
# C4.5 leaves a column with this many categories per training row out of the average gain.
MANY_VALUES = 0.3


@dataclass
class Selection:
    """The winners, and the columns × nodes tables behind them."""

    winner: Array  # by node: a column or NONE
    gain: Array  # after C4.5's penalty, if any
    score: Array  # what is compared: the gain or the gain ratio
    is_eligible: Array
    average_gain: Array | None  # by node, under C4.5's guards
    is_averaged: Array
    is_tied: Array  # eligible, and as good as the best


def select(found: Search, growth: Growth) -> Selection:
    gain = found.candidates.offers.score
    is_eligible = gain != NO_SPLIT
    average, counted = None, is_eligible
    if growth.guarded:
        data = found.level.data
        is_nominal = np.array([column.kind == "category" for column in data.columns])
        if growth.uses_entropy:  # the penalty is in bits
            gain = gain - np.log2(found.extras.n_choices) / found.nodes.weight
        is_eligible &= is_nominal[:, None] | (gain >= J48_TIE)
        n_values = np.array([len(column.categories) for column in data.columns])
        has_many = is_nominal & (n_values > MANY_VALUES * data.total_weight - J48_TIE)
        counted = is_eligible & (~has_many | has_many.all())[:, None]
        n_counted = counted.sum(axis=0)
        mean = (gain * counted).sum(axis=0) / np.maximum(n_counted, 1)
        average = np.where(n_counted, mean, np.inf)
        is_eligible &= gain >= average - AVERAGE_GAIN_SLACK

    score = gain
    if CRITERIA[growth.criterion].is_ratio:
        split_info = found.extras.split_info
        score = np.divide(gain, split_info, out=np.zeros_like(gain), where=split_info > 0)
    if growth.guarded:
        is_eligible &= score > J48_TIE
    if growth.criterion == "newton":  # scaled down for a target in small units
        squared_error = found.level.summary.stats[:, 2]
        is_eligible &= score > XGBOOST_LEAST_GAIN * np.minimum(squared_error, 1)
    if growth.leaf == "linear":
        is_eligible &= score > 0

    best = score.max(axis=0, where=is_eligible, initial=-np.inf)
    is_tied = is_eligible & (score >= best - found.nodes.tolerance)
    winner = np.where(np.isfinite(best), is_tied.argmax(axis=0), NONE)
    return Selection(winner, gain, score, is_eligible, average, counted, is_tied)
