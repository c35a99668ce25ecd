"""Chooses the bins of a histogram, and writes their labels."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from dtengine.evaluate.drift.ranges import LARGEST, MIN_ROWS, round_step
from dtengine.evaluate.drift.summary import Histogram
from dtengine.runtime.compiled import FloatArray
from dtengine.runtime.language import _

# The deciles, and a low quantile that gives the zeros a bin of their own if most values are 1.
QUANTILES = (0.02, *np.arange(1, 10) / 10)
MIN_BIN_SHARE = 0.025
MAX_CATEGORIES, MIN_CATEGORY_ROWS, MIN_CATEGORY_SHARE = 30, 10, 0.005


def histogram_of(values: FloatArray, are_codes: bool) -> Histogram:
    """`values` has no missing value."""
    return _of_codes(values) if are_codes else _of_numbers(values)


def _of_codes(values: FloatArray) -> Histogram:
    counts = np.bincount(values.astype(int))
    largest = np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]
    least = max(MIN_CATEGORY_ROWS, MIN_CATEGORY_SHARE * len(values))
    codes = np.sort(largest[counts[largest] >= least])
    own = counts[codes].tolist()
    return Histogram((*own, len(values) - sum(own)), codes=tuple(codes.tolist()))


def _of_numbers(values: FloatArray) -> Histogram:
    if len(values) < 2 * MIN_ROWS:
        return Histogram((len(values),))
    bounded = values.clip(-LARGEST, LARGEST)
    quantiles = np.unique(np.quantile(bounded, QUANTILES, method="lower"))
    # A quantile is some row's value, so it is rounded to one digit of the distance to the next.
    distances = np.diff(quantiles) if len(quantiles) > 1 else abs(quantiles)
    nearest = np.minimum(np.append(distances[0], distances), np.append(distances, distances[-1]))
    step = round_step(nearest[: len(quantiles)] / 2)
    rounded = np.ceil(quantiles / step - 1e-4) * step
    candidates = tuple(sorted({short(each) for each in rounded}))

    least = max(MIN_ROWS, MIN_BIN_SHARE * len(values))
    totals = np.cumsum(Histogram((), candidates).count(values)).tolist()
    edges, ends = [], [0]
    for edge, total in zip(candidates, totals, strict=False):
        if total - ends[-1] >= least and len(values) - total >= least:
            edges.append(edge)
            ends.append(total)
    return Histogram(tuple(np.diff([*ends, len(values)]).tolist()), tuple(edges))


def short(number: float) -> float:
    """Without the error that multiplying by a power of ten leaves in the last digits."""
    return float(f"{number:.14g}") + 0.0


def bin_labels(
    histogram: Histogram, categories: Sequence[str], write: Callable[[float], str]
) -> list[str]:
    if histogram.codes:
        return [*(categories[code] for code in histogram.codes), _("(other)")]
    if not histogram.edges:
        return [_("(any value)")]
    texts = [*map(write, histogram.edges)]
    between = (f"({low}, {high}]" for low, high in pairwise(texts))
    return [f"≤ {texts[0]}", *between, f"> {texts[-1]}"]
