"""Names the likely cause of a change in a feature, where the values make it plain."""

import numpy as np

from dtengine.evaluate.drift.significance import LARGE_PSI, LARGE_RISE, Spread
from dtengine.evaluate.drift.summary import Histogram
from dtengine.model.columns import Column
from dtengine.model.wording import percent, value_text
from dtengine.runtime.compiled import FloatArray
from dtengine.runtime.language import _
from dtengine.tables.model import quote

# Between common units: cents, grams, percentages, and seconds, minutes, hours, days and months.
ROUND_FACTORS = (10, 12, 24, 60, 100, 1_000, 3_600, 10_000, 1_000_000)
NEAR, LEAST_FACTOR = 1.15, 1.5
MIN_VALUES = 10
SPIKE = 0.15  # the proportion of the rows that one value must have beyond its whole bin's


def cause_in_numbers(column: Column, histogram: Histogram, known: FloatArray) -> str:
    if len(known) < MIN_VALUES or not histogram.edges:
        return ""
    if column.kind == "number" and (cause := _factor(histogram, known)):
        return cause
    then = np.array(histogram.counts) / (sum(histogram.counts) or 1)
    values, counts = np.unique(known, return_counts=True)
    commonest, share = values[counts.argmax()], counts.max() / len(known)
    is_odd = column.kind == "number" and (commonest <= 0 or set(f"{commonest:g}") == {"9"})
    if is_odd and share >= SPIKE + then @ histogram.count(np.array([commonest])):
        return _(
            "{share} of the values are {value}, which may stand for a missing value.",
            share=percent(share, ".0f"),
            value=value_text(column, float(commonest)),
        )
    # How much more of the rows lies at or below each edge than in training.
    surplus = np.cumsum(histogram.count(known) / len(known) - then)
    is_higher, is_lower = surplus.min() < -2 * LARGE_RISE, surplus.max() > 2 * LARGE_RISE
    if is_higher == is_lower:
        return ""
    if column.kind != "number":
        return _("The dates are later.") if is_higher else _("The dates are earlier.")
    return _("The values are higher.") if is_higher else _("The values are lower.")


def _factor(histogram: Histogram, known: FloatArray) -> str:
    """If dividing by one number gives back the training distribution, the unit has changed."""
    edges, then = np.array(histogram.edges), np.array(histogram.counts)
    shares = np.cumsum(then)[:-1] / (then.sum() or 1)
    # Just below each edge's proportion, so that tied values give the value at the edge itself.
    quantiles = np.quantile(known, (shares - 0.02).clip(0), method="lower")
    usable = np.isfinite(quantiles) & (quantiles * np.sign(edges) > 0)
    if not usable.any():
        return ""
    ratio = float(np.median(quantiles[usable] / edges[usable]))
    size = max(ratio, 1 / ratio)
    if not LEAST_FACTOR <= size < np.inf:
        return ""

    def psi_without(factor: float) -> float:
        restored = known / factor if ratio > 1 else known * factor
        return Spread.of([""] * len(then), then, histogram.count(restored)).psi

    by_chance = 3 * len(then) * (1 / len(known) + 1 / (then.sum() or 1))
    allowed = min(LARGE_PSI + by_chance, psi_without(1) / 3)
    near = [factor for factor in ROUND_FACTORS if 1 / NEAR**2 < factor / size < NEAR**2]
    for factor in [*sorted(near, key=psi_without), float(f"{size:.2g}")]:
        if psi_without(factor) < allowed:
            text = f"{factor:,.10g}"
            if ratio > 1:
                return _(
                    "The values are about {factor} times as large, so the unit may have changed.",
                    factor=text,
                )
            return _(
                "The values are about 1/{factor} as large, so the unit may have changed.",
                factor=text,
            )
    return ""


def renamed_category(spread: Spread, names: list[str], unseen: dict[str, int]) -> str:
    """A category that has all but gone, while a new one has about as many rows as it had."""
    then, now = spread.shares
    new_name, n_new = next(iter(unseen.items()))
    new_share = n_new / spread.now.sum()
    gone = [
        at for at, label in enumerate(spread.labels) if label in names and now[at] < then[at] / 10
    ]
    old = min(gone, key=lambda at: abs(then[at] - new_share), default=None)
    if old is None or not 0.5 < new_share / then[old] < 2:
        return ""
    return _(
        "{old} may have been renamed to {new}.", old=quote(spread.labels[old]), new=quote(new_name)
    )


def largest_move(spread: Spread) -> str:
    """The bin that adds most to the PSI. A rise says more than a fall, so it counts double."""
    then, now = spread.shares
    at = int((spread.contributions * np.where(now > then, 2, 1)).argmax())
    return _(
        '"{group}" went from {then} to {now} of the rows.',
        group=spread.labels[at],
        then=percent(then[at], ".1f"),
        now=percent(now[at], ".1f"),
    )
