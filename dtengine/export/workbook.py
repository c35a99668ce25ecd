"""An Excel workbook to hand over: a summary, the segments, the gains and the scored rows."""

import io
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from dtengine.draw import colours
from dtengine.draw.text import one_line
from dtengine.explain.answers import MAE, RMSE, Measure
from dtengine.explain.rules import rule_text
from dtengine.explain.segments import Segments
from dtengine.export.briefing import Briefing
from dtengine.export.sheets import SHARE, TIMES, WHOLE, Field, Sheet
from dtengine.export.told_gains import ToldGains
from dtengine.export.workbook_rows import about_rows, add_rows, kept_shape
from dtengine.model.rule_set import RuleSet
from dtengine.runtime.language import N_, _, count
from dtengine.runtime.progress import Progress, checkpoint, part, quietly
from dtengine.study.summary import describe_settings

MOST_LISTED = 2_000  # segments or rules
MOST_CHARTED = 12
MOST_CATEGORIES = 100  # in a rule
BYTES_PER_ROW, BYTES_PER_CELL = 250, 25  # the answers, and the packed file with its copy
STRONG, FAINT = colours.class_colour(0), colours.NEUTRAL


def bytes_for_workbook(frame: pd.DataFrame) -> float:
    """The memory that writing takes, besides that of reading the table's text again."""
    return BYTES_PER_ROW * len(frame) + BYTES_PER_CELL * float(np.prod(kept_shape(frame)))


def to_workbook(briefing: Briefing, progress: Progress = quietly) -> bytes:
    import xlsxwriter  # the first page should not wait for it

    file = io.BytesIO()
    book = xlsxwriter.Workbook(file, {"in_memory": True, "nan_inf_to_errors": True})
    book.set_properties({"title": one_line(briefing.title), "created": datetime.now(UTC)})
    _summary(book, briefing)
    if briefing.segments:
        _segments(book, briefing, briefing.segments)
    if isinstance(model := briefing.fit.model, RuleSet):
        _rules(book, model)
    if told := briefing.gains:
        _gains(book, briefing, told)
    with_rows = add_rows(book, briefing, part(progress, 0.05, 1))
    book.close()
    return with_rows(file.getvalue())


def _summary(book: Any, briefing: Briefing) -> None:
    sheet = Sheet(book, _("Summary"), [38, 18, 18, 18, 18])
    sheet.page.set_portrait()
    sheet.title(briefing.headline)
    sheet.note(f"{briefing.title} · {briefing.byline}")
    if briefing.segments and (rank := briefing.featured) is not None:
        sheet.heading(_("Segment {number}", number=rank + 1))
        sheet.say(briefing.segments.rule(rank, MOST_CATEGORIES), bold=True)
        sides = {_("Training rows"): briefing.segments.training}
        sides |= {_("Test rows"): test} if (test := briefing.segments.test) else {}
        is_rate, form, each = briefing.positive is not None, briefing.number_format, sides.values()
        fields = [
            Field("", [*sides]),
            Field(_("rows"), [side.rows[rank] for side in each], WHOLE),
            Field(_("rate") if is_rate else _("mean"), [side.value[rank] for side in each], form),
            Field(_("overall"), [side.overall for side in each], form),
            Field(_("lift"), [side.lift[rank] for side in each], TIMES),
        ]
        sheet.table(fields[: 4 + briefing.is_additive])
        if verdict := briefing.verdict(rank):
            sheet.note(_("Verdict of the test rows: {verdict}", verdict=_(verdict)))
    if told := briefing.gains:
        sheet.heading(_("Gains"))
        sheet.say(told.headline, bold=True)
        sheet.note(told.caption)

    sheet.heading(_("Scores"))
    if briefing.summary:
        sheet.say(briefing.summary)
    scored = briefing.scored
    sizes = Field(_("rows"), [len(answers.rows) for answers in scored.values()], WHOLE)
    scores = [
        Field(each.name, [*map(each.of, scored.values())], _score_format(briefing, each))
        for each in briefing.measures
    ]
    sheet.table([Field("", [*scored]), sizes, *scores])
    sheet.heading(_("Good to know"))
    for note in [*briefing.notes, about_rows(briefing.study.frame)]:
        sheet.say(note)
    if ranked := briefing.importance[:MOST_CHARTED]:
        sheet.heading(_("The columns that matter most"))
        names, shares = zip(*ranked, strict=True)
        first = sheet.table([Field(_("column"), names), Field(_("importance"), shares, SHARE)])
        _add_bars(sheet, first, 1)
    sheet.heading(_("Settings"))
    for name, text in describe_settings(briefing.study, briefing.fit):
        sheet.say(_("{setting}: {value}", setting=name, value=text))


def _score_format(briefing: Briefing, measure: Measure) -> str:
    if measure in (RMSE, MAE):
        return briefing.number_format
    return SHARE if measure.is_share else "0.000"


def _add_bars(sheet: Sheet, first: int, column: int) -> None:
    bars = {"type": "data_bar", "bar_color": colours.tint(STRONG, 0.35), "bar_solid": True}
    bars |= {"min_type": "num", "min_value": 0, "bar_no_border": True}
    sheet.page.conditional_format(first, column, sheet.row - 1, column, bars)


def _segments(book: Any, briefing: Briefing, segments: Segments) -> None:
    n_listed, form = min(len(segments), MOST_LISTED), briefing.number_format
    rules = []
    for rank in range(n_listed):
        checkpoint()
        rules.append(segments.rule(rank, MOST_CATEGORIES))
    fields = [Field("#", range(1, n_listed + 1), "0"), Field(_("Segment"), rules)]
    is_rate, charted = segments.positive is not None, []
    sides = (
        (segments.training, N_("Training {measure}"), FAINT if segments.test else STRONG),
        (segments.test, N_("Test {measure}"), STRONG),
    )
    for side, title, colour in sides:
        if side is None:
            continue
        found = [
            Field(_("rows"), side.rows, WHOLE),
            *[Field(_("weight"), side.weight, "#,##0.0")] * segments.is_weighted,
            Field(_("rate") if is_rate else _("mean"), side.value, form),
            Field(_("95% low"), side.low, form),
            Field(_("95% high"), side.high, form),
            *[Field(_("lift"), side.lift, TIMES)] * side.is_additive,
            *[Field(_("cumulative share found"), side.captured, SHARE)] * side.is_additive,
        ]
        charted.append((len(fields) + 1 + segments.is_weighted, colour))
        fields += [Field(_(title, measure=f.name), f.values[:n_listed], f.form) for f in found]
    if segments.test:
        fields.append(Field(_("Verdict"), [*map(_, segments.verdicts[:n_listed])]))
    fields.append(Field(_("Leaf"), segments.ids[:n_listed].tolist(), "0"))

    widths = [7, 56, *(11.5 if field.form else 22 for field in fields[2:])]
    sheet = Sheet(book, _("Segments"), widths)
    sheet.title(_("Segments for {subject}", subject=briefing.subject))
    for note in [briefing.about_segments(len(segments)), *segments.notes]:
        sheet.note(note)
    _say_if_cut(sheet, len(segments))
    above = sheet.leave_room() if n_listed > MOST_CHARTED else None  # or nobody would find it
    sheet.row += 1
    first = sheet.table(fields)
    sheet.page.autofilter(first - 1, 0, sheet.row - 1, len(fields) - 1)
    title = _("Rate by segment") if is_rate else _("Mean by segment")
    x, y = {"name": _("Segment"), "label_position": "low"}, {"num_format": "0%" * is_rate or form}
    chart = sheet.chart({"type": "column"}, title, x, y | _from_zero(briefing))
    for column, colour in charted:
        look = {"fill": {"color": colour}, "gap": 60}
        chart.add_series(sheet.series(fields, first, 0, column, 2 * MOST_CHARTED) | look)
        if segments.training.is_additive:
            _add_bars(sheet, first, column)
    sheet.place(chart, title, above)


def _from_zero(briefing: Briefing) -> dict[str, Any]:
    """Excel would cut the bars short to stress their differences."""
    return {"min": 0} if briefing.is_additive and briefing.study.data.outcome.min() >= 0 else {}


def _say_if_cut(sheet: Sheet, total: int) -> None:
    if total > MOST_LISTED:
        facts = {"some": count(MOST_LISTED), "all": count(total)}
        sheet.note(_("The first {some} of {all} are listed.", **facts))


def _rules(book: Any, model: RuleSet) -> None:
    sheet, rules = Sheet(book, _("Rules"), [7, 100, 14, 14]), model.rules[:MOST_LISTED]
    sheet.title(_("Rules"))
    _say_if_cut(sheet, len(model.rules))
    fields = [
        Field("#", range(1, len(rules) + 1), "0"),
        Field(_("Rule"), [rule_text(model, rule, MOST_CATEGORIES) for rule in rules]),
        Field(_("Training rows"), [rule.n_rows for rule in rules], WHOLE),
        Field(_("Confidence"), [rule.confidence for rule in rules], SHARE),
    ]
    sheet.table(fields)


def _gains(book: Any, briefing: Briefing, told: ToldGains) -> None:
    gains = told.steps
    is_rate, form = briefing.positive is not None, briefing.number_format
    tops = [gains.top(tenths / 10) for tenths in range(0 if is_rate else 1, 11)]
    means = told.means_by_tenth
    so_far, blank = means.cumsum() / np.arange(1, 11), [np.nan] * is_rate
    fields = [
        Field(_("Top share of the rows"), [top.share for top in tops], "0%"),
        Field(_("Rows"), [top.rows for top in tops], WHOLE),
        Field(
            _("Rate in this tenth") if is_rate else _("Mean in this tenth"), [*blank, *means], form
        ),
        Field(_("Rate so far") if is_rate else _("Mean so far"), [*blank, *so_far], form),
        Field(_("Share found"), [top.captured for top in tops], SHARE),
        Field(_("Lift"), [top.lift for top in tops], TIMES),
    ]
    sheet = Sheet(book, _("Gains"), [18] * len(fields))
    sheet.page.set_portrait()
    sheet.title(told.headline)
    for note in filter(None, [told.caption, briefing.cutoff_text]):
        sheet.note(note)
    sheet.row += 1
    first = sheet.table(fields if briefing.is_additive else fields[:4])
    x = {"name": fields[0].name, "num_format": "0%", "label_position": "low"}
    if is_rate:
        unit = {"min": 0, "max": 1, "num_format": "0%"}
        kind = {"type": "scatter", "subtype": "straight"}
        chart = sheet.chart(kind, _("Gains"), x | unit, unit | {"name": fields[4].name})
        strong, dashed = {"color": STRONG, "width": 2.5}, {"color": FAINT, "dash_type": "dash"}
        chart.add_series(sheet.series(fields, first, 0, 4) | {"line": strong})
        by_chance = {"name": _("At random"), "name_data": None, "line": dashed}
        chart.add_series(sheet.series(fields, first, 0, 0) | by_chance)
    else:
        chart = sheet.chart(
            {"type": "column"}, fields[2].name, x, {"num_format": form} | _from_zero(briefing)
        )
        chart.add_series(sheet.series(fields, first, 0, 2) | {"fill": {"color": STRONG}, "gap": 50})
        chart.set_legend({"none": True})
    sheet.place(chart, told.headline)
