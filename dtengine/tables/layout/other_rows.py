"""Leaves out the rows below the header that are not data: totals, footnotes, repeated headers."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.runtime.language import _
from dtengine.tables.grid import PADDING, Grid, to_mask
from dtengine.tables.layout.header import FIGURE, Row, Sample, count_filled
from dtengine.tables.layout.side_notes import count_note_rows
from dtengine.tables.model import ReaderFindings
from dtengine.tables.values.cells import Cells
from dtengine.tables.values.numeric import parse_numbers

TAIL_ROWS = 50
TOTAL = re.compile(
    r"(grand |sub-?)?totals?( \w+)?|sum|summe|gesamt|totale?|totaal|итого"
    r"|[合总總小共]\s*[计計]|总和|汇总",
    re.IGNORECASE,
)
AVERAGE = re.compile(r"average|avg\.?|mean|median|mittelwert|平均[值分数]?|均值", re.IGNORECASE)
SUBTOTALS = ("Subtotal", "subtotal", "SUBTOTAL", "Sub-total", "小计", "小計")
# These may be categories, as in "Partial" and "Total", unless their rows add up.
TOTALS = ("Total", "total", "TOTAL", "合计", "总计", "合計", "總計")
GROUP_TOTAL = re.compile(r".+?( (?:sub)?total| ergebnis| ?(?:汇总|合计|小计))", re.IGNORECASE)
FOOTNOTE = re.compile(r"[#*`(注]|.*[:：]")


def without_summaries(body: Grid, sample: Sample, findings: ReaderFindings) -> Grid:
    body = _without_group_totals(_without_footer(body, sample, findings), findings)
    subtotals = []
    for column in body.columns[:2]:
        rows = _rows_holding(column, SUBTOTALS + TOTALS)
        is_sure = to_mask(pc.is_in(_trimmed(column, rows), pa.array(SUBTOTALS)))
        subtotals.append(rows if _add_up(body, rows[~is_sure], sample) else rows[is_sure])
    if len(found := np.unique(np.concatenate(subtotals))):
        findings.warn("footer", _("Left out as subtotals: {rows}.", rows=body.cite(found)))
    return body.without(found)


def without_repeated_headers(body: Grid, header: Row, findings: ReaderFindings) -> Grid:
    """Leaves out rows that repeat the header, as they do where files were joined."""
    if len(body.columns) < 2:
        return body
    last = max(position for position, name in enumerate(header) if name)
    repeats = _rows_holding(body.columns[last], [header[last]])
    for column, name in zip(body.columns, header, strict=True):
        if len(repeats):
            repeats = repeats[to_mask(pc.equal(_trimmed(column, repeats), name))]
    if len(repeats):
        findings.warn("header", _("Left out as a second header: {rows}.", rows=body.cite(repeats)))
    return body.without(repeats)


def _rows_holding(column: pa.ChunkedArray, texts: Sequence[str]) -> np.ndarray:
    return np.flatnonzero(to_mask(pc.is_in(pc.utf8_trim(column, PADDING), pa.array(texts))))


def _trimmed(column: pa.ChunkedArray, rows: np.ndarray) -> pa.ChunkedArray:
    return pc.utf8_trim((column.take(rows) if len(rows) else column[:0]).fill_null(""), PADDING)


def _add_up(body: Grid, rows: np.ndarray, sample: Sample) -> bool:
    """Whether the first of these rows hold the sums of their groups in some column."""

    def is_sum(column: pa.ChunkedArray, above: int, row: int) -> bool:
        numbers = _numbers(column[above + 1 : row + 1])
        parts = np.nan_to_num(numbers[:-1])
        return bool(np.count_nonzero(parts) > 1 and np.isclose(parts.sum(), numbers[-1]))

    groups = list(pairwise([-1, *rows[:3].tolist()]))
    columns = (body.columns[position] for position in sample.figures[:20])
    return bool(groups) and any(all(is_sum(c, *group) for group in groups) for c in columns)


def _numbers(column: pa.ChunkedArray) -> np.ndarray:
    cells = Cells("", column, np.arange(len(column)))
    return parse_numbers(cells, np.ones(len(cells.values), bool), None, None).values[cells.codes]


def _without_footer(body: Grid, sample: Sample, findings: ReaderFindings) -> Grid:
    start = max(1, len(body) - TAIL_ROWS)
    tail = body.texts(start, len(body))
    end = len(body)
    # Blank rows set a footnote apart, unless they stand between the data rows as well.
    after_blanks = np.flatnonzero(np.diff(body.rows) > 1) + 1
    wide = [i for i, row in enumerate(tail, start) if count_filled(row) >= min(3, sample.width)]
    last_data = max((i for i in wide if not _is_summary(tail[i - start], sample)), default=0)
    set_apart = end
    if np.sum(after_blanks <= last_data) < 3:
        set_apart = min(after_blanks[after_blanks > last_data], default=end)

    def is_footer(index: int) -> bool:
        row, is_apart = tail[index], start + index >= set_apart
        return _is_summary(row, sample) or _is_footnote(row, is_apart, sample)

    end -= count_note_rows(tail, sample, is_footer)
    if end < len(body):
        cited = body.cite(range(end, len(body)))
        findings.warn(
            "footer", _("Left out as totals or notes below the table: {rows}.", rows=cited)
        )
    return body.between(0, end)


def _is_summary(row: Row, sample: Sample) -> bool:
    position, label = next((p, cell) for p, cell in enumerate(row) if cell)
    if not sample.figures or sum(other[position] == label for other in sample.rows) > 1:
        return False  # a label that recurs is a category
    label = label.rstrip(":： ")
    if TOTAL.fullmatch(label):
        return True
    # "Average" may be a grade, but not where a number belongs or in a row with empty cells.
    odd = position in sample.figures or count_filled(row) < sample.width
    return odd and bool(AVERAGE.fullmatch(label))


def _is_footnote(row: Row, set_apart: bool, sample: Sample) -> bool:
    filled = count_filled(row)
    position, first = next((p, cell) for p, cell in enumerate(row) if cell)
    if filled >= sample.width or filled > 2:
        return False
    if FIGURE.fullmatch(first):
        return set_apart and filled == 1 and sample.width > 2
    misplaced = position in sample.figures and len(first) > 3
    if filled == 2:
        return first.endswith((":", "：")) or (set_apart and misplaced)
    return set_apart or misplaced or bool(FOOTNOTE.match(first))


def _without_group_totals(body: Grid, findings: ReaderFindings) -> Grid:
    """Excel ends each group with a row such as "North Total", so the last row is one too."""
    last = body.texts(len(body) - 1, len(body))[0] if len(body) else []
    for column, cell in zip(body.columns, last, strict=False):
        if not (found := GROUP_TOTAL.fullmatch(cell)):
            continue
        labels = pc.utf8_trim(column, PADDING)
        rows = np.flatnonzero(to_mask(pc.ends_with(labels, found[1])))
        groups = pc.utf8_slice_codeunits(labels.take(rows), 0, -len(found[1]))
        if len(groups.unique()) == len(rows) and pc.all(pc.is_in(groups, labels)).as_py():
            findings.warn("footer", _("Left out as subtotals: {rows}.", rows=body.cite(rows)))
            return _without_group_totals(body.without(rows), findings)  # groups can nest
    return body
