"""C4.5's pessimistic estimate of a leaf's error: an upper confidence limit of its mistakes."""

import math
from typing import NamedTuple

import numpy as np

from dtengine.runtime.compiled import FloatArray, helper, loop_helper


class Confidence(NamedTuple):
    confidence: float
    z: float
    costs: FloatArray  # empty if each mistake costs 1


@helper
def _added_errors(weight: float, errors: float, level: Confidence) -> float:
    """How far the upper confidence limit of the errors lies above the observed errors."""
    if level.confidence > 0.5:
        return 0.0
    whole = errors if errors > 1 else 1.0
    if whole + 0.5 >= weight:
        added = weight - whole if weight > whole else 0.0
    else:
        z, rate = level.z, (whole + 0.5) / weight
        spread = math.sqrt(rate * (1 - rate) / weight + z * z / (4 * weight * weight))
        added = weight * (rate + z * z / (2 * weight) + z * spread) / (1 + z * z / weight) - whole
    if errors >= 1:
        return added
    at_none = weight * (1 - math.exp(math.log(level.confidence) / weight))
    return at_none + errors * (added - at_none)


@helper
def weight_of(stats: FloatArray) -> float:
    weight = 0.0
    for amount in stats:
        weight += amount
    return weight


@loop_helper
def estimated_error(stats: FloatArray, level: Confidence) -> float:
    """The pessimistic error of a leaf that has these class weights."""
    weight, n_classes = weight_of(stats), len(stats)
    risk, errors, price = np.inf, 0.0, 1.0
    for label in range(n_classes):
        cost, mean_cost = weight - stats[label], 1.0
        if len(level.costs):
            cost = mean_cost = 0.0
            for actual in range(n_classes):
                cost += stats[actual] * level.costs[actual, label]
                mean_cost += level.costs[actual, label] / (n_classes - 1)
        if cost < risk:
            risk, errors, price = cost, weight - stats[label], mean_cost
    return risk + price * _added_errors(weight, errors, level) if weight > 0 else 0.0
