"""The workbook's last sheet: the table's rows with their predictions, from the highest down."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dtengine.draw import colours
from dtengine.draw.text import width
from dtengine.evaluate.metrics import MAX_RANKED
from dtengine.export.documents.report_data import ReportData
from dtengine.export.rows.as_read import columns_with_forms
from dtengine.export.rows.as_written import workbook_columns
from dtengine.export.rows.row_list import uses_of_rows
from dtengine.export.rows.sheet_rows import TEXT, SheetColumn, form_for, with_rows
from dtengine.export.rows.spreadsheet import free_suffix, write_text
from dtengine.export.workbook.sheets import EMS_PER_UNIT, HEADER, SHARE
from dtengine.model.prediction import Predictions, predict_rows
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _, count
from dtengine.runtime.progress import Progress, part
from dtengine.study.selection import select_rows

MAX_ROWS, MAX_COLUMNS = 1_048_575, 16_000  # Excel's, less the header and our own columns
MAX_CELLS = 4_000_000  # of the table
ROWS_SCORED_AT_ONCE = 50_000


def kept_shape(frame: pd.DataFrame) -> tuple[int, int]:
    n_columns = min(frame.shape[1], MAX_COLUMNS)
    return min(len(frame), MAX_ROWS, MAX_CELLS // n_columns), n_columns


def about_rows(frame: pd.DataFrame) -> str:
    """Says which of the table's rows and columns the workbook holds."""
    n_rows, n_columns = kept_shape(frame)
    text = _("The workbook holds every row, including the columns that the model does not use.")
    if n_rows < len(frame):
        text = _(
            "The workbook holds the {some} highest of {all} rows, including the columns that the "
            "model does not use. Score the file to get every row.",
            some=count(n_rows),
            all=count(len(frame)),
        )
    if n_columns < frame.shape[1]:
        text += " " + _("Only the first {n:,} columns fit.", n=n_columns)
    return text


def add_rows(book: Any, report_data: ReportData, progress: Progress) -> Callable[[bytes], bytes]:
    """Adds the sheet with its header. Returns what puts the rows into the closed workbook."""
    frame, sheet = report_data.study.frame, book.add_worksheet(_("Scored rows"))
    n_rows, n_columns = kept_shape(frame)
    added, probabilities, sort_key = _added_columns(report_data, part(progress, 0, 0.2))
    order = np.argsort(-sort_key, kind="stable")[:n_rows]
    suffix = free_suffix([*added, *probabilities], frame.columns)
    ours = [
        *(
            (name + suffix, _our_column(report_data, name, cells))
            for name, cells in pd.DataFrame(added).items()
        ),
        *(
            (name + suffix, SheetColumn(pd.Series(values), SHARE))
            for name, values in probabilities.items()
        ),
    ]
    columns = []
    sheet.set_row(0, 33)
    for place, (name, column) in enumerate(ours + _their_columns(report_data)[:n_columns]):
        cells, form, is_text = column.values, column.form, column.form == TEXT
        side = {"align": "left", "indent": 1} if is_text else {"align": "right"}
        columns.append(column)
        style = book.add_format(side | {"num_format": form})
        texts = [name, *map(str, cells.iloc[order[:20]])] if is_text else [name, form]
        units = max(width(text[:60]) for text in texts) / EMS_PER_UNIT
        sheet.set_column(place, place, min(max(units + 3, 9), 32), style)
        look = HEADER | side | {"valign": "top"}
        look |= {"bg_color": colours.class_colour(0)} if place < len(ours) else {}
        write_text(sheet, 0, place, name, book.add_format(look))
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, n_rows, len(columns) - 1)
    sheet.repeat_rows(0)
    rest = part(progress, 0.2, 1)
    return partial(with_rows, sheet=sheet, columns=columns, order=order, progress=rest)


def _our_column(report_data: ReportData, name: str, values: pd.Series) -> SheetColumn:
    if name == _("Prediction") and not isinstance(report_data.fit.model.target, Classes):
        numbers, form = report_data.cell_format.cells(values)
        return SheetColumn(pd.Series(numbers), form)
    return SheetColumn(values, form_for(values))


def _their_columns(report_data: ReportData) -> list[tuple[str, SheetColumn]]:
    """The user's columns, from their file if there is one.

    The study's frame may differ from the file: a price may have become a class.
    """
    if table := report_data.table:
        columns = dict(workbook_columns(table.frame, table.read_written()))
    else:
        typed = columns_with_forms(report_data.study.frame)
        columns = {name: SheetColumn(values, form) for name, values, form in typed}
    if (target := report_data.fit.model.target).format.is_clock:
        # Other times are text, but these must be numbers to be compared with the predictions.
        times, written = report_data.study.frame[target.name], columns[target.name].values
        numbers, form = report_data.cell_format.cells(times)
        columns[target.name] = SheetColumn(pd.Series(numbers), form, written.where(times.isna()))
    return [*columns.items()]


def _added_columns(
    report_data: ReportData, progress: Progress
) -> tuple[dict[str, Array], dict[str, Array], Array]:
    """For every row: the columns that are added, the probabilities, and what ranks it."""
    study, fit, segments = report_data.study, report_data.fit, report_data.segments
    target, n_rows = fit.model.target, len(study.frame)
    names = target.names if isinstance(target, Classes) else ()
    shown = [at for at, name in enumerate(names) if name == report_data.positive]
    shown += [at for at in range(len(names)) if at not in shown and 2 < len(names) <= MAX_RANKED]
    parts, ends = [], []
    for start in range(0, n_rows, ROWS_SCORED_AT_ONCE):
        progress(start / n_rows)
        X = study.encode(np.arange(start, min(start + ROWS_SCORED_AT_ONCE, n_rows)))
        parts.append(predict_rows(fit.model, X, shown))
        if segments:
            ends.append(fit.tree.main_leaves(X))

    added = {_("Row"): np.arange(n_rows) + 1, _("Used for"): uses_of_rows(study, fit)}
    if segments:
        numbers = np.full(len(fit.tree), np.nan)
        numbers[segments.nodes] = np.arange(len(segments)) + 1
        added[_("Segment")] = numbers[np.concatenate(ends)]
    found = Predictions.join(parts)
    predicted = found.values
    added[_("Prediction")] = np.array(names, object)[predicted] if names else predicted
    if not names:
        return added, {}, predicted
    if fit.config.decision.is_set and len(fit.model.trees) > 1 and report_data.positive in names:
        # An ensemble overfits its training rows, so its predictions alone would select too many.
        listed = select_rows(study, fit, report_data.positive).rows
        added[_("Selected")] = np.where(np.isin(np.arange(n_rows), listed), _("yes"), _("no"))
    probabilities = found.probabilities.T
    titles = [_("Probability of {name}", name=names[label]) for label in shown]
    sort_key = probabilities[0] if report_data.positive in names else np.zeros(n_rows)
    return added, dict(zip(titles, probabilities, strict=True)), sort_key
