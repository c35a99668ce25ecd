"""An Excel workbook to hand over: a summary, the segments, the gains and the scored rows."""

import io
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from dtengine.draw import colours
from dtengine.draw.text import one_line
from dtengine.evaluate.metrics import Measure
from dtengine.evaluate.results.rule_table import about_rules, whole_rules
from dtengine.evaluate.results.segment_table import segment_table
from dtengine.evaluate.results.table import ResultColumn, ResultTable
from dtengine.evaluate.segments import Segments
from dtengine.export.documents.gains_summary import ToldGains
from dtengine.export.documents.report_data import Briefing
from dtengine.export.workbook.scored_rows import about_rows, add_rows, kept_shape
from dtengine.export.workbook.sheets import SHARE, TIMES, WHOLE, Field, Sheet
from dtengine.model.rule_set import RuleSet
from dtengine.runtime.language import _, count
from dtengine.runtime.progress import Progress, part, quietly
from dtengine.study.summary import describe_settings

MOST_LISTED = 2_000  # segments or rules
MOST_CHARTED = 12
MOST_CATEGORIES = 100  # in a rule
SEGMENT_COLUMNS = (
    *("number", "rule", "rows", "weight", "rate", "mean", "low", "high"),
    *("lift", "captured", "verdict", "leaf"),
)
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
        _rules(book, briefing, model)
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
        is_rate, each = briefing.positive is not None, sides.values()
        cells = briefing.cell_format.cells
        fields = [
            Field("", [*sides]),
            Field(_("rows"), [side.rows[rank] for side in each], WHOLE),
            Field(_("rate") if is_rate else _("mean"), *cells([side.value[rank] for side in each])),
            Field(_("overall"), *cells([side.overall for side in each])),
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
        _scores(briefing, each, [*map(each.of, scored.values())]) for each in briefing.measures
    ]
    sheet.table([Field("", [*scored]), sizes, *scores])
    sheet.heading(_("Good to know"))
    for note in [*briefing.notes, about_rows(briefing.study.frame)]:
        sheet.say(note)
    if ranked := briefing.importance.head(MOST_CHARTED):
        sheet.heading(_("The columns that matter most"))
        _add_bars(sheet, sheet.table(_fields(ranked, briefing)), 1)
    sheet.heading(_("Settings"))
    for name, text in describe_settings(briefing.study, briefing.fit):
        sheet.say(_("{setting}: {value}", setting=name, value=text))


def _scores(briefing: Briefing, measure: Measure, values: list[float]) -> Field:
    if measure.has_unit:
        return Field(measure.name, *briefing.cell_format.differences.cells(values))
    return Field(measure.name, values, SHARE if measure.is_share else "0.000")


def _add_bars(sheet: Sheet, first: int, column: int) -> None:
    bars = {"type": "data_bar", "bar_color": colours.tint(STRONG, 0.35), "bar_solid": True}
    bars |= {"min_type": "num", "min_value": 0, "bar_no_border": True}
    sheet.page.conditional_format(first, column, sheet.row - 1, column, bars)


def _fields(table: ResultTable, briefing: Briefing) -> list[Field]:
    def field(column: ResultColumn) -> Field:
        if column.style is None:
            return Field(column.title, column.values)
        if column.style.office_format is None:
            return Field(column.title, *briefing.cell_format.cells(column.values))
        return Field(column.title, column.values, column.style.office_format)

    return [*map(field, table)]


def _segments(book: Any, briefing: Briefing, segments: Segments) -> None:
    n_listed = min(len(segments), MOST_LISTED)
    table = segment_table(segments, range(n_listed), MOST_CATEGORIES).only(*SEGMENT_COLUMNS)
    fields, is_rate = _fields(table, briefing), segments.positive is not None
    charted = [
        (place, FAINT if segments.test and column.row_set == "training" else STRONG)
        for place, column in enumerate(table)
        if column.key in ("rate", "mean")
    ]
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
    x = {"name": _("Segment"), "label_position": "low"}
    highest = np.nanmax(segments.training.value)
    y = {"num_format": "0%"} if is_rate else briefing.cell_format.axis(highest)
    chart = sheet.chart({"type": "column"}, title, x, y | _from_zero(briefing))
    for column, colour in charted:
        look = {"fill": {"color": colour}, "gap": 60}
        chart.add_series(sheet.series(fields, first, 0, column, 2 * MOST_CHARTED) | look)
        if segments.training.is_additive:
            _add_bars(sheet, first, column)
    sheet.place(chart, title, above)


def _from_zero(briefing: Briefing) -> dict[str, Any]:
    """Excel would cut the bars short to stress their differences."""
    return {} if briefing.cell_format.has_negatives else {"min": 0}


def _say_if_cut(sheet: Sheet, total: int) -> None:
    if total > MOST_LISTED:
        facts = {"some": count(MOST_LISTED), "all": count(total)}
        sheet.note(_("The first {some} of {all} are listed.", **facts))


def _rules(book: Any, briefing: Briefing, model: RuleSet) -> None:
    sheet = Sheet(book, _("Rules"), [7, 100, 14, 14])
    sheet.title(_("Rules"))
    sheet.note(about_rules(model))
    _say_if_cut(sheet, len(model.rules))
    table = whole_rules(model, range(min(len(model.rules), MOST_LISTED)), MOST_CATEGORIES)
    sheet.table(_fields(table, briefing))


def _gains(book: Any, briefing: Briefing, told: ToldGains) -> None:
    is_rate = briefing.positive is not None
    fields = _fields(told.table(from_zero=is_rate), briefing)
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
        y = briefing.cell_format.axis(told.means_by_tenth.max()) | _from_zero(briefing)
        chart = sheet.chart({"type": "column"}, fields[2].name, x, y)
        chart.add_series(sheet.series(fields, first, 0, 2) | {"fill": {"color": STRONG}, "gap": 50})
        chart.set_legend({"none": True})
    sheet.place(chart, told.headline)
