"""The tests behind a check. A change must be both significant and large enough to matter.

Significance alone would flag any large file, and size alone would flag any small one. The tests
allow for chance in the training rows as well as in the new rows.
"""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from dtengine.learn.weights import scale_to_effective_rows
from dtengine.runtime.compiled import Array, FloatArray

# The chance of a false alarm that each part of the check may take. The features share theirs, and
# so do the segments and the scores. There are six parts, so the total is below 1 in 20.
FALSE_ALARMS = 0.005
LARGE_PSI = 0.1
LARGE_RISE = 0.05  # in the proportion of values that are missing, unseen or out of range


@dataclass(frozen=True, eq=False)
class Spread:
    """How the training rows and the new rows are spread over the same bins."""

    labels: list[str]
    then: Array  # counts of rows
    now: Array

    @classmethod
    def of(cls, labels: list[str], then: Array, now: Array) -> "Spread":
        """Leaves out the bins that are empty on both sides."""
        used = np.flatnonzero(then + now)
        return cls([labels[at] for at in used], then[used].astype(float), now[used].astype(float))

    @property
    def shares(self) -> tuple[Array, Array]:
        return self.then / (self.then.sum() or 1), self.now / (self.now.sum() or 1)

    @cached_property
    def psi(self) -> float:
        """The population stability index."""
        return float(self.contributions.sum()) if self.then.any() and self.now.any() else np.nan

    @property
    def contributions(self) -> Array:
        """Each bin's part of the PSI. An empty bin counts as half a row."""
        then, now = (np.maximum(counts, 0.5) / counts.sum() for counts in (self.then, self.now))
        return (now - then) * np.log(now / then)

    def has_changed(self, level: float, least_psi: float = LARGE_PSI, trust: float = 1) -> bool:
        """`trust` is what a training row counts for, where the bins were fitted to those rows."""
        from scipy.special import chdtrc, xlogy  # the first page should not wait for SciPy

        if not self.psi >= least_psi:
            return False
        n_counted = counted_rows(self.now.sum(), self.then.sum())
        observed = np.array([self.then * trust, self.now * n_counted / self.now.sum()])
        expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
        pearson = ((observed - expected) ** 2 / expected).sum()
        likelihood_ratio = 2 * xlogy(observed, observed / expected).sum()
        # Each of the two is too eager with some kinds of small counts, so the lower one is used.
        return bool(chdtrc(len(self.labels) - 1, min(pearson, likelihood_ratio)) < level)


def has_risen(then: int, n_then: int, now: int, n_now: int, level: float) -> bool:
    """Whether a proportion of the rows has clearly risen, by Fisher's exact test."""
    if now / n_now - then / n_then < LARGE_RISE:
        return False
    from scipy.stats import hypergeom

    n_counted = int(counted_rows(n_now, n_then))
    now, n_now = round(now * n_counted / n_now), n_counted
    return bool(hypergeom.sf(now - 1, n_then + n_now, then + now, n_now) < level)


def counted_rows(n_now: float, n_then: float) -> float:
    """New rows count as no more evidence than the training rows.

    The rows of a large file are seldom all independent: it may list each customer many times.
    """
    return min(n_now, n_then)


def critical_z(level: float) -> float:
    """The number of standard errors that chance exceeds, either way, with this probability."""
    return NormalDist().inv_cdf(1 - level / 2)


def as_evidence(weights: FloatArray, are_counts: bool) -> FloatArray:
    """The weights in units of independent rows, so that a test can take their sums as counts."""
    return weights if are_counts else weights * scale_to_effective_rows(weights)[0]
