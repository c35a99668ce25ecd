"""Tables of results as the grids of text that the report and the deck show."""

from collections.abc import Sequence

from dtengine.evaluate.results.segment_table import interval_text, segment_table
from dtengine.evaluate.results.table import NO_NUMBER, ResultColumn, ResultTable
from dtengine.export.documents.blocks import TextTable
from dtengine.export.documents.report_data import ReportData
from dtengine.runtime.language import _


def grid_of(table: ResultTable) -> TextTable:
    return TextTable(table.titles, table.texts, table.word_columns)


def segment_grid(
    report_data: ReportData, ranks: Sequence[int], most: int, is_brief: bool = False
) -> TextTable:
    """The segments of these ranks, with at most `most` categories listed in a condition.

    A brief grid leaves the rules more room. It has only the most trustworthy of the intervals, on
    a line of its own.
    """
    assert report_data.segments is not None
    table = segment_table(report_data.segments, ranks, most)
    chosen = table.only("number", "rule", "rows", "rate", "mean", "lift", "verdict")
    left_out = {("lift", "test"), *([("rows", "test")] if is_brief else [])}
    shown = ResultTable(*(each for each in chosen if (each.key, each.row_set) not in left_out))
    is_tested, separator = report_data.segments.test is not None, "\n" if is_brief else " "

    def has_interval(column: ResultColumn) -> bool:
        is_spared = is_brief and is_tested and column.row_set == "training"
        return column.key in ("rate", "mean") and not is_spared

    def title(column: ResultColumn) -> str:
        if has_interval(column):
            return _("{figure} (95% interval)", figure=column.title)
        return _("Lift") if column.key == "lift" else column.title

    def text(column: ResultColumn, row: int) -> str:
        if column.key == "verdict":
            return _(report_data.verdict(ranks[row]))
        if not has_interval(column):
            return column.text(row)
        if column.row_set == "test" and not report_data.is_tested(ranks[row]):
            return NO_NUMBER  # the figure of so few rows would reveal their values
        interval = interval_text(table, column.row_set, row)
        return f"{column.text(row)}{separator}({interval})" if interval else column.text(row)

    header = [*map(title, shown)]
    rows = [[text(column, row) for column in shown] for row in range(len(shown))]
    return TextTable(header, rows, shown.word_columns)
