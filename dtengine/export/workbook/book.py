"""Lays out the Excel workbook: a summary, the segments, the gains and the scored rows.

The facts come from `ReportData`, `sheets` gives them their style, and `scored_rows` adds the last
sheet.
"""

import io
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from dtengine.draw import colours
from dtengine.draw.text import one_line
from dtengine.evaluate.metrics import Metric
from dtengine.evaluate.results.rule_table import about_rules, whole_rules
from dtengine.evaluate.results.segment_table import segment_table
from dtengine.evaluate.results.table import ResultColumn, ResultTable
from dtengine.evaluate.segments import Segments
from dtengine.export.documents.gains_summary import GainsSummary
from dtengine.export.documents.report_data import ReportData
from dtengine.export.workbook.card import add_card
from dtengine.export.workbook.scored_rows import about_rows, add_rows, kept_shape
from dtengine.export.workbook.sheets import SHARE, TIMES, WHOLE, Sheet, SheetField
from dtengine.model.rule_set import RuleSet
from dtengine.model.scorecard import Scorecard
from dtengine.runtime.language import _, count
from dtengine.runtime.progress import Progress, part, quietly
from dtengine.study.summary import describe_settings

MAX_LISTED = 2_000  # segments or rules
MAX_CHARTED = 12
MAX_CATEGORIES = 100  # in a rule
SEGMENT_COLUMNS = (
    *("number", "rule", "rows", "weight", "rate", "mean", "low", "high"),
    *("lift", "captured", "verdict", "leaf"),
)
BYTES_PER_ROW, BYTES_PER_CELL = 250, 25  # the predictions, and the zip file with its copy
STRONG, FAINT = colours.class_colour(0), colours.NEUTRAL


def bytes_for_workbook(frame: pd.DataFrame) -> float:
    """The memory that writing takes, besides that of reading the table's text again."""
    return BYTES_PER_ROW * len(frame) + BYTES_PER_CELL * float(np.prod(kept_shape(frame)))


def to_workbook(report_data: ReportData, progress: Progress = quietly) -> bytes:
    import xlsxwriter  # the first page should not wait for it

    file = io.BytesIO()
    book = xlsxwriter.Workbook(file, {"in_memory": True, "nan_inf_to_errors": True})
    book.set_properties({"title": one_line(report_data.title), "created": datetime.now(UTC)})
    _summary(book, report_data)
    if report_data.segments:
        _segments(book, report_data, report_data.segments)
    if isinstance(model := report_data.fit.model, RuleSet):
        _rules(book, report_data, model)
    if isinstance(model, Scorecard):
        add_card(book, model, report_data.cutoff_text)
    if gains := report_data.gains:
        _gains(book, report_data, gains)
    with_rows = add_rows(book, report_data, part(progress, 0.05, 1))
    book.close()
    return with_rows(file.getvalue())


def _summary(book: Any, report_data: ReportData) -> None:
    sheet = Sheet(book, _("Summary"), [38, 18, 18, 18, 18])
    sheet.page.set_portrait()
    sheet.title(report_data.headline)
    sheet.note(f"{report_data.title} · {report_data.byline}")
    if report_data.segments and (rank := report_data.featured) is not None:
        sheet.heading(_("Segment {number}", number=rank + 1))
        sheet.say(report_data.segments.rule(rank, MAX_CATEGORIES), bold=True)
        sides = {_("Training set"): report_data.segments.training}
        sides |= {_("Test set"): test} if (test := report_data.segments.test) else {}
        is_rate, each = report_data.positive is not None, sides.values()
        cells = report_data.cell_format.cells
        fields = [
            SheetField("", [*sides]),
            SheetField(_("rows"), [side.rows[rank] for side in each], WHOLE),
            SheetField(
                _("rate") if is_rate else _("mean"), *cells([side.value[rank] for side in each])
            ),
            SheetField(_("overall"), *cells([side.overall for side in each])),
            SheetField(_("lift"), [side.lift[rank] for side in each], TIMES),
        ]
        sheet.table(fields if report_data.is_additive else fields[:-1])
        if verdict := report_data.verdict(rank):
            sheet.note(_("Check on the test set: {verdict}", verdict=_(verdict)))
    if gains := report_data.gains:
        sheet.heading(_("Gains"))
        sheet.say(gains.headline, bold=True)
        sheet.note(gains.caption)

    sheet.heading(_("Scores"))
    if report_data.summary:
        sheet.say(report_data.summary)
    scored = report_data.scored
    sizes = SheetField(_("rows"), [len(evaluation.rows) for evaluation in scored.values()], WHOLE)
    scores = [
        _scores(report_data, each, [*map(each.of, scored.values())]) for each in report_data.metrics
    ]
    sheet.table([SheetField("", [*scored]), sizes, *scores])
    sheet.heading(_("Good to know"))
    for note in [*report_data.notes, about_rows(report_data.study.frame)]:
        sheet.say(note)
    if ranked := report_data.importance.head(MAX_CHARTED):
        sheet.heading(_("The most important features"))
        _add_bars(sheet, sheet.table(_fields(ranked, report_data)), 1)
    sheet.heading(_("Settings"))
    for name, text in describe_settings(report_data.study, report_data.fit):
        sheet.say(_("{setting}: {value}", setting=name, value=text))


def _scores(report_data: ReportData, metric: Metric, values: list[float]) -> SheetField:
    if metric.has_unit:
        return SheetField(metric.name, *report_data.cell_format.differences.cells(values))
    return SheetField(metric.name, values, SHARE if metric.is_share else "0.000")


def _add_bars(sheet: Sheet, first: int, column: int) -> None:
    bars = {"type": "data_bar", "bar_color": colours.tint(STRONG, 0.35), "bar_solid": True}
    bars |= {"min_type": "num", "min_value": 0, "bar_no_border": True}
    sheet.page.conditional_format(first, column, sheet.row - 1, column, bars)


def _fields(table: ResultTable, report_data: ReportData) -> list[SheetField]:
    def field(column: ResultColumn) -> SheetField:
        if column.style is None:
            return SheetField(column.title, column.values)
        if column.style.office_format is None:
            return SheetField(column.title, *report_data.cell_format.cells(column.values))
        return SheetField(column.title, column.values, column.style.office_format)

    return [*map(field, table)]


def _segments(book: Any, report_data: ReportData, segments: Segments) -> None:
    n_listed = min(len(segments), MAX_LISTED)
    table = segment_table(segments, range(n_listed), MAX_CATEGORIES).only(*SEGMENT_COLUMNS)
    fields, is_rate = _fields(table, report_data), segments.positive is not None
    charted = [
        (place, FAINT if segments.test and column.row_set == "training" else STRONG)
        for place, column in enumerate(table)
        if column.key in ("rate", "mean")
    ]
    widths = [7, 56, *(11.5 if field.form else 22 for field in fields[2:])]
    sheet = Sheet(book, _("Segments"), widths)
    sheet.title(_("Segments for {subject}", subject=report_data.subject))
    for note in [report_data.about_segments(len(segments)), *segments.notes]:
        sheet.note(note)
    _say_if_cut(sheet, len(segments))
    above = sheet.leave_room() if n_listed > MAX_CHARTED else None  # or nobody would find it
    sheet.row += 1
    first = sheet.table(fields)
    sheet.page.autofilter(first - 1, 0, sheet.row - 1, len(fields) - 1)
    title = _("Rate by segment") if is_rate else _("Mean by segment")
    x = {"name": _("Segment"), "label_position": "low"}
    highest = np.nanmax(segments.training.value)
    y = {"num_format": "0%"} if is_rate else report_data.cell_format.axis(highest)
    chart = sheet.chart({"type": "column"}, title, x, y | _from_zero(report_data))
    for column, colour in charted:
        look = {"fill": {"color": colour}, "gap": 60}
        chart.add_series(sheet.series(fields, first, 0, column, 2 * MAX_CHARTED) | look)
        if segments.training.is_additive:
            _add_bars(sheet, first, column)
    sheet.place(chart, title, above)


def _from_zero(report_data: ReportData) -> dict[str, Any]:
    """The option that starts an axis at 0. Excel would otherwise cut the bars short."""
    return {} if report_data.cell_format.has_negatives else {"min": 0}


def _say_if_cut(sheet: Sheet, total: int) -> None:
    if total > MAX_LISTED:
        facts = {"some": count(MAX_LISTED), "all": count(total)}
        sheet.note(_("The first {some} of {all} are listed.", **facts))


def _rules(book: Any, report_data: ReportData, model: RuleSet) -> None:
    sheet = Sheet(book, _("Rules"), [7, 100, 14, 14])
    sheet.title(_("Rules"))
    sheet.note(about_rules(model))
    _say_if_cut(sheet, len(model.rules))
    table = whole_rules(model, range(min(len(model.rules), MAX_LISTED)), MAX_CATEGORIES)
    sheet.table(_fields(table, report_data))


def _gains(book: Any, report_data: ReportData, gains: GainsSummary) -> None:
    is_rate = report_data.positive is not None
    fields = _fields(gains.table(from_zero=is_rate), report_data)
    sheet = Sheet(book, _("Gains"), [18] * len(fields))
    sheet.page.set_portrait()
    sheet.title(gains.headline)
    for note in filter(None, [gains.caption, report_data.cutoff_text]):
        sheet.note(note)
    sheet.row += 1
    first = sheet.table(fields if report_data.is_additive else fields[:4])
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
        y = report_data.cell_format.axis(gains.means_by_tenth.max()) | _from_zero(report_data)
        chart = sheet.chart({"type": "column"}, fields[2].name, x, y)
        chart.add_series(sheet.series(fields, first, 0, 2) | {"fill": {"color": STRONG}, "gap": 50})
        chart.set_legend({"none": True})
    sheet.place(chart, gains.headline)
