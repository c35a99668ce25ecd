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
    report_data: ReportData, ranks: Sequence[int], most: int, separator: str = " "
) -> TextTable:
    """The segments of these ranks, with at most `most` categories listed in a condition.

    `separator` stands between a figure and its interval.
    """
    assert report_data.segments is not None
    table = segment_table(report_data.segments, ranks, most)
    chosen = table.only("number", "rule", "rows", "rate", "mean", "lift", "verdict")
    shown = ResultTable(*(c for c in chosen if (c.key, c.row_set) != ("lift", "test")))
    titles = {"rate": _("Rate (95% interval)"), "mean": _("Mean (95% interval)"), "lift": _("Lift")}

    def text(column: ResultColumn, row: int) -> str:
        if column.key == "verdict":
            return _(report_data.verdict(ranks[row]))
        if column.key not in ("rate", "mean"):
            return column.text(row)
        if column.row_set == "test" and not report_data.is_tested(ranks[row]):
            return NO_NUMBER  # the figure of so few rows would reveal their values
        interval = interval_text(table, column.row_set, row)
        return f"{column.text(row)}{separator}({interval})" if interval else column.text(row)

    header = [titles.get(column.key, column.title) for column in shown]
    rows = [[text(column, row) for column in shown] for row in range(len(shown))]
    return TextTable(header, rows, shown.word_columns)
