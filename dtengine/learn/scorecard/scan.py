"""Scores every candidate term from sums over bins, and returns a shortlist of the best.

With residuals g and hessians H, a candidate x scores (gᵀx)² / (xᵀHx − |QᵀHx|² + ridge). The columns
of Q span the terms so far, so the subtraction discounts what those already say. The grower's scans
have no such discount, which is why a scorecard has its own.

Sums are bins × channels × outputs × scopes. The channels are g, H, and then HQ. A scope is all the
rows, or the rows that meet one earlier condition.
"""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from dtengine.learn.scorecard.bins import N_BINS, N_CONDITIONS, Bins, CategoryBlock
from dtengine.model.terms import Condition, Slope
from dtengine.runtime.compiled import FloatArray, IndexArray, kernel

SHORTLIST = 4
CATEGORY_SMOOTHING = 2.0  # added to a category's hessian, so that a small one is not ranked first
LUCK_OF_THRESHOLD = 4.0  # about what the best threshold of a useless feature scores
FEATURES_AT_ONCE = 16  # so that their sums stay in the cache


class Found(NamedTuple):
    score: float
    scope: int
    part: Condition | Slope
    luck: float = 0.0  # already taken off the score: see `_luck_of_subsets`


@kernel
def add_by_bin(bins: IndexArray, rows: IndexArray, values: FloatArray, sums: FloatArray) -> None:
    """Add the values of some rows to the sums of their bins, once for each feature.

    Reads `bins` (rows × features) and `values` (rows × channels) at `rows`.
    Writes `sums` (bins × channels).
    Requires every bin to be below `len(sums)`.
    """
    for row in rows:
        added = values[row]
        for feature in range(bins.shape[1]):
            total = sums[bins[row, feature] & 0x7FFFFFFF]
            for channel in range(len(added)):
                total[channel] += added[channel]


class Scan(NamedTuple):
    bins: Bins
    sums: FloatArray
    ridge: float
    dispersion: float  # what a useless candidate scores on average
    directions: IndexArray  # of each feature's monotone constraint
    signs: IndexArray  # for each scope, the sign that its condition asks of a coefficient, or 0
    scope_columns: IndexArray  # the feature of each scope's condition, or -1

    def shortlist(self) -> list[Found]:
        found = [*self._ordered()]
        for block in self.bins.category_blocks:
            found += self._categories(block)
        return sorted(found, key=lambda each: -each.score)[:SHORTLIST]

    def _scores(self, sums: FloatArray, squares: FloatArray, columns: IndexArray) -> FloatArray:
        """Features × candidates × scopes, from each candidate's sums and its xᵀHx."""
        shared = sums[:, :, 2:]
        unexplained = squares - np.einsum("fckos,fckos->fcos", shared, shared)
        scores = (sums[:, :, 0] ** 2 / (np.maximum(unexplained, 0) + self.ridge)).sum(axis=2)
        if self.signs.any():
            scores *= sums[:, :, 0, 0] * self.signs >= 0
        return scores * (columns[:, None, None] != self.scope_columns)

    def _best(self, scores: FloatArray) -> Iterator[tuple[float, int, int, int]]:
        """The score, feature, candidate and scope of the best few, one for a feature and scope."""
        best = scores.max(axis=1)
        for place in np.argsort(-best, axis=None, kind="stable")[:SHORTLIST].tolist():
            feature, scope = divmod(place, best.shape[1])
            if best[feature, scope] > 0:
                yield best[feature, scope], feature, int(scores[feature, :, scope].argmax()), scope

    def _ordered(self) -> Iterator[Found]:
        block, tail = self.bins.ordered, self.sums.shape[1:]
        by_feature = self.sums[: len(block.columns) * N_BINS].reshape(-1, N_BINS, math.prod(tail))
        hessians = slice(math.prod(tail[1:]), 2 * math.prod(tail[1:]))
        for first in range(0, len(block.columns), FEATURES_AT_ONCE):
            some = slice(first, first + FEATURES_AT_ONCE)
            sums = block.values[some] @ by_feature[some]
            sums = sums.reshape(*sums.shape[:2], *tail)
            squares = block.squares[some] @ by_feature[some, :, hessians]
            scores = self._scores(sums, squares.reshape(sums[:, :, 0].shape), block.columns[some])
            if self.directions.any():
                wanted = self.directions[block.columns[some], None] * block.directions
                scores *= sums[:, :, 0, 0] * wanted[:, :, None] >= 0
            # A slope's score is approximate, so it must not keep the best condition off the list.
            for start, end in (0, N_CONDITIONS), (N_CONDITIONS, scores.shape[1]):
                for score, feature, at, scope in (
                    self._best(scores[:, start:end]) if end > start else ()
                ):
                    yield Found(score, scope, self.bins.part(first + feature, start + at))

    def _categories(self, block: CategoryBlock) -> Iterator[Found]:
        """Ranks the categories by their mean residual, and tries the first few and the last few."""
        n_features, width = len(block.columns), block.width - 2
        sums = self.sums[block.first_bin :][: n_features * block.width]
        sums = sums.reshape(n_features, block.width, *sums.shape[1:])
        own = sums[:, :width]
        residuals, hessians = own[:, :, 0], own[:, :, 1]
        overall = residuals.sum(axis=1) / (hessians.sum(axis=1) + CATEGORY_SMOOTHING)
        residuals = residuals - overall[:, None] * hessians
        means = residuals / (hessians + CATEGORY_SMOOTHING)
        # With several outputs, the ranking follows the one that differs most between categories.
        output = (means * residuals).sum(axis=1, keepdims=True).argmax(axis=2, keepdims=True)
        means = np.take_along_axis(means, output, 2)[:, :, 0]
        is_present = hessians.any(axis=2)
        keys = [np.where(is_present, sign * means, np.inf) for sign in (1, -1)]
        orders = [np.argsort(key, axis=1, kind="stable") for key in keys]
        runs = [np.take_along_axis(own, o[:, :, None, None], 1).cumsum(axis=1) for o in orders]
        candidates = np.concatenate([*runs, sums[:, -1:]], axis=1)
        scores = self._scores(candidates, candidates[:, :, 1], np.array(block.columns))
        luck = self.dispersion * _luck_of_subsets(width)[is_present.sum(axis=1)].swapaxes(1, 2)
        for score, feature, at, scope in self._best(scores - luck):
            side, last = divmod(at, width)
            part = Condition(block.columns[feature], "missing")
            if side < 2:
                codes = block.codes[feature][orders[side][feature, : last + 1, scope]]
                part = Condition(part.column, "among", codes=tuple(sorted(codes.tolist())))
            yield Found(score, scope, part, luck[feature, at, scope])


@cache
def _luck_of_subsets(width: int) -> FloatArray:
    """What the best subset of k useless categories would score, as k × candidates.

    Without this allowance a feature of many categories would win by chance. The best of N tries
    scores about 2 ln N. The best of all subsets has about 2/π of a χ² on k − 1 degrees of freedom,
    to which two standard deviations are added.
    """
    k, size = np.arange(width + 1)[:, None], np.arange(1, width + 1)
    log_factorials = np.append(0, np.log(size).cumsum())
    log_tries = log_factorials[k] - log_factorials[size] - log_factorials[np.maximum(k - size, 0)]
    luck = np.minimum(2 * log_tries, 2 / math.pi * (k + 2 * np.sqrt(2 * k)))
    # All k categories say only "is known", which "is missing" says more plainly.
    luck = np.where(size < k, np.maximum(luck - LUCK_OF_THRESHOLD, 0), 1e100)
    return np.hstack([luck, luck, np.zeros((width + 1, 1))])
