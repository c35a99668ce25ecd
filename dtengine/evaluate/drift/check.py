"""Gathers the evidence on whether new rows are like the training rows, and gives one verdict.

`export/documents/check_report.py` lays a `Check` out for people.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from dtengine.evaluate.drift import causes, scores
from dtengine.evaluate.drift.alarm import UnseenFinder
from dtengine.evaluate.drift.features import FeatureCheck, check_features
from dtengine.evaluate.drift.histograms import bin_labels
from dtengine.evaluate.drift.scores import CalibrationBands, ScoreCheck
from dtengine.evaluate.drift.segments import (
    MIN_ROWS_TO_JUDGE,
    CheckedRows,
    SegmentCheck,
    check_segments,
    has_lines,
)
from dtengine.evaluate.drift.significance import (
    FALSE_ALARMS,
    LARGE_PSI,
    LARGE_RISE,
    Spread,
    has_risen,
)
from dtengine.evaluate.drift.summary import Histogram, TrainingSummary, has_held_out_predictions
from dtengine.model.models import Model, columns_read
from dtengine.model.prediction import predict_rows
from dtengine.model.targets import Classes, Target
from dtengine.model.tree import Tree
from dtengine.model.wording import listing, percent
from dtengine.runtime.compiled import Array, FloatArray
from dtengine.runtime.language import N_, _, ngettext
from dtengine.tables.model import quote

FEW_ROWS = 50
TRUST_IN_FITTED_ROWS = 0.5  # the model was fitted to them, so they spread less like new rows
# A model of many trees can fit its own rows so well that their predictions are unlike any others.
LARGE_PSI_OF_OPTIMISTIC_PREDICTIONS = 1.0


@dataclass(frozen=True, eq=False)
class NewRows:
    X: FloatArray
    present: Collection[int]  # the features that the model reads and the table has
    find_unseen: UnseenFinder
    actual: FloatArray | None = None  # NaN where the target is missing, or is an unseen class
    unseen_classes: dict[str, int] | None = None
    weights: FloatArray | None = None  # see `significance.as_evidence`


@dataclass(frozen=True, eq=False)
class SpreadCheck:
    spread: Spread
    has_changed: bool | None  # None if it is not judged


@dataclass(frozen=True, eq=False)
class Check:
    model: Model
    summary: TrainingSummary
    n_rows: int
    features: list[FeatureCheck]  # worst first
    segments: list[SegmentCheck]  # worst first
    over_segments: SpreadCheck
    over_predictions: SpreadCheck | None
    overall: SegmentCheck
    is_weighted: bool = False
    ignores_weights: bool = False  # they were given, but the model has no weighted summary
    # The rest needs the target.
    n_labelled: int = 0
    over_target: SpreadCheck | None = None
    scores: tuple[ScoreCheck, ...] = ()
    calibration: CalibrationBands | None = None
    about_classes: str = ""  # if many rows have a class that the model does not know

    @property
    def ok(self) -> bool:
        return not self.findings

    @property
    def verdict(self) -> str:
        if self.ok and self.n_rows < FEW_ROWS:
            return ngettext(
                "No change was found, but {n} row is too few to show any but a gross one.",
                "No change was found, but {n} rows are too few to show any but a gross one.",
                self.n_rows,
            )
        if self.ok and any(each.is_later for each in self.features):
            return _(
                "No change was found: these rows are like the training rows, with later dates."
            )
        if self.ok:
            return _("No change was found: these rows are like the training rows.")
        if names := [quote(each.name) for each in self.features if each.has_changed]:
            return ngettext(
                "The data has changed in {n} feature, so the predictions may be wrong: {names}.",
                "The data has changed in {n} features, so the predictions may be wrong: {names}.",
                len(names),
                names=listing(names, 5),
            )
        if [*self._about_target()]:
            return _(
                "The features look as before, but the target or the model's score has changed."
            )
        return _("Each feature looks as before, but the mix of rows has changed.")

    @cached_property
    def findings(self) -> list[str]:
        """Every change as a sentence or two. Features come first, as they may explain the rest."""
        found = [
            _("{name}: {findings}", name=each.name, findings=" ".join(each.findings))
            for each in self.features
            if each.has_changed
        ]
        found += self._about_target()
        found += _about_spread(_("Predictions"), self.over_predictions)
        return [*found, *_about_spread(_("Segments"), self.over_segments)]

    def _about_target(self) -> Iterator[str]:
        if self.about_classes:
            yield self.about_classes
        for score in self.scores:
            if score.is_worse:
                then, now = map(score.metric.text, (score.then, score.now))
                name = score.metric.name
                yield _("The {score} went from {then} to {now}.", score=name, then=then, now=now)
        # A tree without a split has one segment, which says the same as all the rows.
        has_parts = len(self.segments) > 1 or has_lines(self.model)
        for segment in [self.overall, *(self.segments if has_parts else [])]:
            if segment.has_changed:
                yield self._about_segment(segment)
        if not self.overall.has_changed:
            yield from _about_spread(self.model.target.name, self.over_target)

    def _about_segment(self, segment: SegmentCheck) -> str:
        facts = {"then": self.text(segment.expected), "now": self.text(segment.actual)}
        if isinstance(self.model.target, Classes):
            sentence = N_("The rate of {label} went from {then} to {now}.")
            if segment.expects_predictions:
                sentence = N_("The rate of {label} is {now}, where the model predicts {then}.")
        elif segment.expects_predictions:
            sentence = N_("The mean is {now}, where the model predicts {then}.")
        else:
            sentence = N_("The mean went from {then} to {now}.")
        text = _(sentence, label=quote(segment.label), **facts)
        return _("{name}: {findings}", name=segment.rule, findings=text)

    def text(self, value: float) -> str:
        """A rate or a mean."""
        if np.isnan(value):
            return "–"
        if isinstance(self.model.target, Classes):
            return percent(value, ".1f")
        return self.model.target.text(value, self.summary.overall.variance**0.5)


def _about_spread(name: str, check: SpreadCheck | None) -> list[str]:
    if check is None or not check.has_changed:
        return []
    return [_("{name}: {findings}", name=name, findings=causes.largest_move(check.spread))]


def check_rows(
    model: Model,
    summary: TrainingSummary,
    outcomes: TrainingSummary,
    rows: NewRows,
    positive: int,
    alarms: dict[int, str],
) -> Check:
    """`outcomes` is the summary for all but the features, which is weighted if `rows` are.

    `alarms` are the quick warnings for these rows, which the check must not contradict.
    """
    target, X = model.target, rows.X
    features = [
        replace(each, findings=each.findings or [alarms[each.index]])
        if each.index in alarms
        else each
        for each in check_features(model, summary, X, rows.present, rows.find_unseen)
    ]
    features.sort(key=lambda each: (not each.has_changed, each.is_later, -np.nan_to_num(each.psi)))
    tested = columns_read(model, surrogates=False)
    are_later = any(each.is_later and each.index in tested for each in features)

    weights = np.ones(len(X)) if rows.weights is None else rows.weights
    is_labelled = np.zeros(len(X), bool)
    if rows.actual is not None:
        is_labelled = ~np.isnan(rows.actual) & (weights > 0)
    actual = np.where(is_labelled, cast(Array, rows.actual), np.nan) if is_labelled.any() else None
    new = CheckedRows(X, actual, weights, are_later)
    overall, segments = check_segments(model, outcomes, new, positive)
    # If new categories are ordinary, as with postcodes, new rows take other paths than training
    # rows did, even when they come from the same source.
    n_singletons = max((f.n_singletons for f in summary.features if f.column in tested), default=0)
    least_psi = np.inf if n_singletons >= LARGE_RISE * summary.n_rows else LARGE_PSI
    if has_lines(model):
        over_segments = _over_lines(segments, summary.n_rows, len(X), least_psi)
    else:
        over_segments = _over_segments(segments, weights.sum(), least_psi)
    segments.sort(key=lambda s: (not s.has_changed, -s.excess, -abs(s.share_now - s.share_then)))

    labels = scores.labels_to_keep(target)
    found = predict_rows(model, X, labels)
    if has_held_out_predictions(model, summary.source):
        least_psi = LARGE_PSI
    elif not isinstance(model, Tree):
        least_psi = max(least_psi, LARGE_PSI_OF_OPTIMISTIC_PREDICTIONS)
    over_predictions = _over_values(
        target, outcomes.predictions, found.values, weights, least_psi, TRUST_IN_FITTED_ROWS
    )
    check = Check(
        model,
        outcomes,
        len(X),
        features,
        segments,
        over_segments,
        over_predictions,
        overall,
        is_weighted=rows.weights is not None,
        about_classes=_about_unseen_classes(summary, rows, int(is_labelled.sum())),
    )
    if actual is not None:
        if not is_labelled.all():
            X, actual, weights = X[is_labelled], actual[is_labelled], weights[is_labelled]
            found = predict_rows(model, X, labels)
        evaluation = scores.evaluation_of(target, actual, found, weights)
        check = replace(
            check,
            n_labelled=len(actual),
            over_target=_over_values(target, outcomes.target, actual, weights, LARGE_PSI, 1),
            scores=tuple(scores.check_scores(model, outcomes, evaluation, X)),
            calibration=scores.calibration_of(found, actual, weights, target, positive),
        )
    return _with_spreads_unjudged(check) if are_later else check


def _with_spreads_unjudged(check: Check) -> Check:
    """Later rows take only the latest branches of a model, so they are bound to differ."""
    spreads = {
        name: getattr(check, name) for name in ("over_segments", "over_predictions", "over_target")
    }
    unjudged: dict[str, Any] = {
        name: replace(each, has_changed=None) for name, each in spreads.items() if each
    }
    return replace(check, **unjudged)


def _over_segments(segments: list[SegmentCheck], n_now: float, least_psi: float) -> SpreadCheck:
    """The small segments are counted together."""
    counts = np.array([(each.n_then, each.share_now * n_now) for each in segments])
    is_large = counts[:, 0] >= MIN_ROWS_TO_JUDGE
    labels = [each.rule for each, is_own in zip(segments, is_large, strict=True) if is_own]
    then, now = np.vstack([counts[is_large], counts[~is_large].sum(axis=0)]).T
    spread = Spread.of([*labels, _("(other)")], then, now)
    return SpreadCheck(spread, spread.has_changed(FALSE_ALARMS, least_psi, TRUST_IN_FITTED_ROWS))


def _over_lines(
    lines: list[SegmentCheck], n_then: int, n_now: int, least_psi: float
) -> SpreadCheck:
    """A scorecard's lines overlap, so each is tested by itself. Returns the one that moved most."""

    def of_line(line: SegmentCheck) -> SpreadCheck:
        then, now = (np.array([share, 1 - share]) for share in (line.share_then, line.share_now))
        others = _("the rows that do not meet: {line}", line=line.rule)
        spread = Spread.of([line.rule, others], then * n_then, now * n_now)
        level = FALSE_ALARMS / len(lines)
        return SpreadCheck(spread, spread.has_changed(level, least_psi, TRUST_IN_FITTED_ROWS))

    return max(map(of_line, lines), key=lambda each: (each.has_changed, each.spread.psi))


def _over_values(
    target: Target,
    histogram: Histogram | None,
    values: Array,
    weights: FloatArray,
    least_psi: float,
    trust: float,
) -> SpreadCheck | None:
    """For predictions, or for actual values of the target."""
    if histogram is None:
        return None
    labels = bin_labels(histogram, getattr(target, "names", ()), target.text)
    spread = Spread.of(labels, np.array(histogram.counts), histogram.count(values, weights))
    return SpreadCheck(spread, spread.has_changed(FALSE_ALARMS, least_psi, trust))


def _about_unseen_classes(summary: TrainingSummary, rows: NewRows, n_known: int) -> str:
    if not (unseen := rows.unseen_classes):
        return ""
    n_unseen = sum(unseen.values())
    if not has_risen(0, summary.n_rows, n_unseen, n_unseen + n_known, FALSE_ALARMS):
        return ""
    return ngettext(
        "{n} row has a class that the model has never seen, so the scores leave it out: {values}.",
        "{n} rows have a class that the model has never seen, so the scores leave them out: "
        "{values}.",
        n_unseen,
        values=listing([*map(quote, unseen)], 5),
    )
