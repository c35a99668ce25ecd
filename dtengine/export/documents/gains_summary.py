"""The cumulative gains by tenths, with the headline and caption for the workbook and the deck.

The rows are sorted by the probability of one class or, in regression, by their prediction.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dtengine.evaluate.gains import Gains
from dtengine.evaluate.metrics import EVALUATION_SETS, EvaluationSet
from dtengine.evaluate.results.table import (
    COUNT,
    PERCENTAGE,
    TIMES,
    WHOLE_PERCENTAGE,
    ResultColumn,
    ResultTable,
    Style,
)
from dtengine.export.documents.disclosure import ENOUGH_ROWS
from dtengine.model import wording
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.study.findings import gains_of
from dtengine.study.fit import Fit
from dtengine.study.study import Study
from dtengine.study.verdict import TOP_SHARE


@dataclass(frozen=True, eq=False)
class GainsSummary:
    steps: Gains  # in regression, `positives` holds the sums of the target
    evaluation_set: EvaluationSet
    subject: str
    mean_text: Callable[[float], str] | None  # None for a class

    @property
    def means_by_tenth(self) -> Array:
        """The actual rate or mean in each tenth of the rows, from the highest predictions."""
        steps = self.steps
        sums = np.interp(np.linspace(0, 1, 11), steps.share, np.append(0, steps.positives.cumsum()))
        return np.diff(sums) / (steps.weight.sum() / 10)

    def table(self, from_zero: bool = False) -> ResultTable:
        """A row for the top 10% of the rows, the top 20% and so on. A curve starts `from_zero`."""
        tops = [self.steps.top(0), *self.steps.by_tenths()] if from_zero else self.steps.by_tenths()
        means = [np.nan, *self.means_by_tenth] if from_zero else self.means_by_tenth
        if self.mean_text:
            style, names = Style(self.mean_text, None), (_("Mean in this tenth"), _("Mean so far"))
        else:
            style, names = PERCENTAGE, (_("Rate in this tenth"), _("Rate so far"))
        # Not from the share that is captured, which has no value if a target's sum is zero.
        so_far = self.means_by_tenth.cumsum() / np.arange(1, 11)
        return ResultTable(
            ResultColumn(
                "share", _("Top share of the rows"), [top.share for top in tops], WHOLE_PERCENTAGE
            ),
            ResultColumn("rows", _("Rows"), [top.rows for top in tops], COUNT),
            ResultColumn("in_tenth", names[0], means, style),
            ResultColumn("so_far", names[1], [np.nan, *so_far] if from_zero else so_far, style),
            ResultColumn("captured", _("Share found"), [top.captured for top in tops], PERCENTAGE),
            ResultColumn("lift", _("Lift"), [top.lift for top in tops], TIMES),
        )

    @property
    def headline(self) -> str:
        if self.mean_text:
            first, last = map(self.mean_text, self.means_by_tenth[[0, -1]])
            sentence = N_("{subject} averages {first} in the top tenth, and {last} in the last")
            return _(sentence, subject=self.subject, first=first, last=last)
        return _(
            "The top {share} of the rows hold {captured} of those with {subject}",
            share=share_text(TOP_SHARE),
            captured=share_text(self.steps.top(TOP_SHARE).captured),
            subject=self.subject,
        )

    @property
    def caption(self) -> str:
        sentence = N_(
            "{rows}, sorted from the highest prediction to the lowest. Ties are broken at random."
        )
        return _(sentence, rows=_(EVALUATION_SETS[self.evaluation_set]))


def gains_or_reason(study: Study, fit: Fit, positive: str | None) -> Gains | str:
    evaluation = study.evaluate(fit)
    if positive is None:
        ranks = np.unique(evaluation.predicted, return_inverse=True)[1]
        gains = Gains.of(ranks.astype(float), evaluation.actual, evaluation.weight)
    else:
        try:
            gains = gains_of(study, fit, positive)
        except DataError as fault:
            return str(fault)
    if len(gains.rows) < 2:
        return _(
            "There are no gains to show, because the model gives all these rows the same score."
        )
    if not gains.positives.any():
        return _("There are no gains to show, because these rows have no positive cases.")
    if positive is None and len(evaluation.rows) < 10 * ENOUGH_ROWS:
        return _(
            "There are no gains to show, because there are too few rows to divide into tenths."
        )
    return gains


def share_text(share: float) -> str:
    return wording.percent(share, ".1f" if 0 < share < 0.01 else ".0f")


def lift_text(lift: float) -> str:
    return "–" if np.isnan(lift) else f"{lift:.1f}×"
