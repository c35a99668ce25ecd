"""The importance of a scorecard's features, which is the spread of the points that they give."""

import numpy as np

from dtengine.model.scorecard import Scorecard
from dtengine.model.term_trees import Line
from dtengine.model.terms import Term
from dtengine.runtime.compiled import FloatArray


def spread_by_feature(card: Scorecard) -> FloatArray:
    """The sum of the standard deviations of each feature's lines. Two parts share their line's.

    A slope that applies under a condition often gives all those rows many points, which the
    condition's own line takes back. Only what is left of the two should count, so the slope's mean
    points are first moved to that line.
    """
    points, spreads = card.points.astype(float), np.array([line.spread for line in card.lines])
    place_of = {line.term: place for place, line in enumerate(card.lines)}
    for place, line in enumerate(card.lines):
        if not (line.term.slope and line.term.conditions):
            continue
        [condition] = line.term.conditions
        signs = {condition: 1}
        if condition.relation != "missing":
            signs[condition.opposite(card.columns)] = -1
        for own, sign in signs.items():
            if (other := place_of.get(Term((own,)))) is not None:
                share, mean = _share_and_mean_units(line)
                points[other] += sign * mean * points[place]
                spreads[place] = np.sqrt(max(line.spread**2 - mean**2 * share * (1 - share), 0))
                break
    totals = np.zeros(len(card.columns))
    for line, amount in zip(card.lines, abs(points).sum(axis=1) * spreads, strict=True):
        for part in line.term.parts:
            totals[part.column] += amount / len(line.term.parts)
    return totals


def _share_and_mean_units(line: Line) -> tuple[float, float]:
    """The proportion of the rows that meet a slope's condition, and the mean of their units."""
    slope, shares = line.term.slope, np.array(line.shares[-3:])
    assert slope is not None
    values = np.array([slope.bounds[0], line.centre, slope.bounds[1]])
    units = abs(values - slope.start) / slope.unit
    return float(shares.sum()), float(units @ shares / (shares.sum() or 1))
