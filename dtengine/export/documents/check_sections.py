"""The evidence of a `Check` as sections of words, tables and charts.

The page, the printed report and the HTML report all show these same sections.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dtengine.evaluate.drift.check import Check, SpreadCheck
from dtengine.evaluate.drift.segments import NO_CHANGE, NOT_JUDGED, SegmentCheck, has_lines
from dtengine.evaluate.drift.significance import Spread
from dtengine.evaluate.results.table import NO_NUMBER
from dtengine.export.documents.blocks import TextTable
from dtengine.export.documents.disclosure import ENOUGH_ROWS
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.model.wording import percent
from dtengine.runtime.language import N_, _, count, ngettext

MAX_FEATURES, MAX_SEGMENTS, MAX_FINDINGS = 50, 30, 12
CHANGED, WORSE, LATER = N_("Changed"), N_("Worse"), N_("Later dates")
_SOURCES = {
    "test": N_("The scores at training are from the test set, of {rows}."),
    "cross-validated": N_("The scores at training are from cross-validation on {rows}."),
    "validation": N_("The scores at training are from the validation set, of {rows}."),
    "out-of-bag": N_("The scores at training are out-of-bag scores on {rows}."),
    "training": N_(
        "The model has no held-out scores, so those at training are from its training set, of "
        "{rows}. They are optimistic, so a fall from them does not count as a change."
    ),
}


class Section(NamedTuple):
    title: str
    note: str
    table: TextTable
    charts: tuple[tuple[str, Spread], ...] = ()  # each with its title
    is_table_charted: bool = False  # whether the one chart shows all that the table does

    @property
    def table_beside_charts(self) -> TextTable | None:
        return None if self.is_table_charted else self.table


def main_findings(check: Check) -> list[str]:
    shown, n_more = check.findings[:MAX_FINDINGS], len(check.findings) - MAX_FINDINGS
    if n_more > 0:
        shown.append(ngettext("There is {n} more change.", "There are {n} more changes.", n_more))
    return shown


def scope_of(check: Check) -> str:
    """What was checked, and what could not be."""
    notes = [ngettext("{n} row was checked.", "{n} rows were checked.", check.n_rows)]
    if not check.n_labelled:
        name = check.model.target.name
        notes.append(_("Without values of the target, {name}, no score can be checked.", name=name))
    if check.is_weighted:
        notes.append(_("The row weights are used, except in comparing each feature."))
    if check.ignores_weights:
        notes.append(_("A saved model keeps no weighted figures, so every row counts once."))
    if check.summary.target is None:
        notes.append(
            _(
                "This model file has no summary of its training rows, so each feature is checked "
                "only at its largest split. Fit the model again for a full check."
            )
        )
    return " ".join(notes)


def sections_of(check: Check) -> Iterator[Section]:
    if check.scores:
        yield _scores(check)
    if check.features:
        yield _features(check)
    yield _segments(check)
    if check.over_predictions:
        yield _spread(_("Predictions"), check.over_predictions)
    if check.over_target:
        yield _spread(_("Actual values of the target"), check.over_target)
    if check.calibration:
        yield _calibration(check)


def score_verdict(is_worse: bool | None) -> str:
    return _({True: WORSE, False: NO_CHANGE, None: NOT_JUDGED}[is_worse])


def _share(value: float) -> str:
    return NO_NUMBER if np.isnan(value) else percent(value, ".1f")


def _psi(value: float) -> str:
    return NO_NUMBER if np.isnan(value) else f"{value:.3f}"


def _features(check: Check) -> Section:
    header = [_("Feature"), _("Verdict"), _("PSI"), _("Missing in training"), _("Missing now")]
    rows = []
    for each in check.features[:MAX_FEATURES]:
        verdict = NOT_JUDGED if np.isnan(each.psi) else NO_CHANGE
        verdict = LATER if each.is_later else verdict
        verdict = CHANGED if each.has_changed else verdict
        shares = each.missing_then, each.missing, each.unseen, each.out_of_range
        rows.append([each.name, _(verdict), _psi(each.psi), *map(_share, shares)])
    note = _(
        "The population stability index (PSI) measures how far a distribution has moved. It counts "
        "as a change from 0.1, if chance cannot explain it."
    )
    if len(check.features) > MAX_FEATURES:
        shown = {"some": MAX_FEATURES, "all": count(len(check.features))}
        note += " " + _("The top {some} of {all} features are shown.", **shown)
    charts = tuple((each.name, each.spread) for each in check.features if each.spread)
    table = TextTable([*header, _("Unseen categories"), _("Out of range")], rows, (0, 1))
    return Section(_("Features"), note, table, charts)


def _scores(check: Check) -> Section:
    rows = [
        [s.metric.name, score_verdict(s.is_worse), s.metric.text(s.then), s.metric.text(s.now)]
        for s in check.scores
    ]
    summary, notes = check.summary, []
    if summary.scores:
        n_rows = ngettext("{n} row", "{n} rows", summary.n_scored)
        if check.is_weighted:
            n_rows = _("weighted rows worth {rows}", rows=n_rows)
        notes.append(_(_SOURCES[summary.source], rows=n_rows))
    if check.model.target.intervals:
        notes.append(_("The coverage at training is the one that the intervals were made for."))
    header = [_("Score"), _("Verdict"), _("At training"), _("Now")]
    return Section(_("Scores"), " ".join(notes), TextTable(header, rows, (0, 1)))


def _about_spread(check: SpreadCheck) -> str:
    psi = _psi(check.spread.psi)
    if check.has_changed is None:
        return _("The spread of the rows is not judged, since later dates are bound to move it.")
    if check.has_changed:
        return _("The spread of the rows has changed, with a PSI of {psi}.", psi=psi)
    return _("The spread of the rows shows no clear change, with a PSI of {psi}.", psi=psi)


def _with_interval(check: Check, value: float, low: float, high: float, n_rows: float) -> str:
    if n_rows < ENOUGH_ROWS or np.isnan(value):  # so few rows would reveal their values
        return NO_NUMBER
    interval = _("{low} to {high}", low=check.text(low), high=check.text(high))
    return f"{check.text(value)} ({interval})"


def _segments(check: Check) -> Section:
    overall, has_classes = check.overall, isinstance(check.model.target, Classes)
    words, figures = [_("Segment")], [_("Rows in training"), _("Rows now")]
    if check.n_labelled:
        words += [_("Verdict"), _("Class")] if has_classes else [_("Verdict")]
        figures += [_("Expected"), _("Actual (95% interval)")]

    def line(each: SegmentCheck) -> list[str]:
        shares = _share(each.share_then), _share(each.share_now)
        if not check.n_labelled:
            return [each.rule, *shares]
        actual = _with_interval(check, each.actual, each.low, each.high, each.n_now)
        label = [each.label] if has_classes else []
        return [each.rule, _(each.verdict), *label, *shares, check.text(each.expected), actual]

    shown = check.segments[:MAX_SEGMENTS]
    if check.n_labelled and (len(shown) > 1 or has_lines(check.model)):
        shown.insert(0, overall)
    notes = [_about_spread(check.over_segments)]
    if has_lines(check.model):
        notes = [_("Each segment is the rows that get points from one line of the scorecard.")]
    elif not isinstance(check.model, Tree):
        notes.append(_("The segments are the largest branches of the model's first tree."))
    elif len(check.summary.segments) < len(check.model):
        notes.append(_("The tree has many leaves, so the segments are its largest branches."))
    if any(each.expects_predictions for each in check.segments):
        notes.append(_("The expected rate or mean of a segment is the model's mean prediction."))
    elif check.n_labelled:
        notes.append(_("The expected rate or mean is that of the segment's training rows."))
    table = TextTable([*words, *figures], [*map(line, shown)], range(len(words)))
    return Section(_("Segments"), " ".join(notes), table)


def _spread(title: str, check: SpreadCheck) -> Section:
    spread = check.spread
    rows = [
        [label, _share(a), _share(b)]
        for label, a, b in zip(spread.labels, *spread.shares, strict=True)
    ]
    table = TextTable([_("Value"), _("Rows in training"), _("Rows now")], rows)
    return Section(title, _about_spread(check), table, ((title, spread),), is_table_charted=True)


def _calibration(check: Check) -> Section:
    assert check.calibration
    (predicted, actual), target = check.calibration, check.model.target
    figures = zip(predicted, actual.value, actual.low, actual.high, actual.rows, strict=True)
    rows = [
        [check.text(mean), _with_interval(check, *rest), count(rest[-1])] for mean, *rest in figures
    ]
    if not isinstance(target, Classes):
        note = _("The rows are grouped by their prediction.")
    elif target.width == 2:
        note = _("The rows are grouped by their probability of {name}.", name=check.overall.label)
    else:
        note = _("The rows are grouped by the probability of their predicted class.")
    header = [_("Mean prediction"), _("Actual (95% interval)"), _("Rows")]
    return Section(_("Calibration"), note, TextTable(header, rows, ()))
