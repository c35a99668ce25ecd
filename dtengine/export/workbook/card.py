"""The sheet on which a person scores a case with a scorecard, by live formulas.

No formula contains a user's text. A category is looked up on a second sheet and becomes a number,
which is what the lines test. The sheet opens with every value missing, so it reveals no row.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from dtengine.draw import colours
from dtengine.evaluate.results.card_table import POINTS, card_table, scale_table
from dtengine.export.rows.spreadsheet import write_text
from dtengine.export.workbook.sheets import HEADER, RULED, SHARE, WHOLE, Sheet, SheetField
from dtengine.model.columns import MICROSECONDS_A_DAY, Column
from dtengine.model.models import columns_read
from dtengine.model.number_format import NumberFormat
from dtengine.model.scorecard import POINTS_TO_DOUBLE, Scorecard
from dtengine.model.targets import CLASS_TIE, Classes
from dtengine.model.terms import Condition, Slope, Term, filled
from dtengine.model.wording import bound, exact, shown_value
from dtengine.runtime.compiled import FloatArray
from dtengine.runtime.language import _

EXCEL_DAY_OF_1970 = 25_569
MAX_LISTED = 100  # categories in the text of a line
INPUT_FORMATS = {"number": "General", "date": "yyyy-mm-dd", "time": "yyyy-mm-dd hh:mm:ss"}
MAX_LEAD = 10_000  # points, so that no power of 2 overflows
SIGNED = str(POINTS.office_format)


def add_card(book: Any, card: Scorecard, cutoff_text: str) -> None:
    sheet = Sheet(book, _("Scorecard"), [64, *[18] * (2 + 2 * card.n_outputs)])
    sheet.title(_("Score a case"))
    sheet.note(card.combination)
    sheet.note(_("Fill in the yellow cells. A blank cell is a missing value."))
    sheet.note(card.missing_text)
    # Viewers that do not calculate show stored results, which are those of the blank form.
    X = np.array([[column.encode(pd.Series([np.nan]))[0] for column in card.columns]])
    X = filled(X, card.typical)
    cells = _add_form(sheet, card, X[0])
    sheet.heading(_("Result"))
    result_row = sheet.row
    sheet.row += 3 + (card.target.width if isinstance(card.target, Classes) else 0)
    totals = _add_lines(sheet, card, cells, X)
    end, sheet.row = sheet.row, result_row
    _add_result(sheet, card, totals, X)
    sheet.row = end
    if cutoff_text:
        sheet.note(cutoff_text)
    if card.link == "logistic":
        sheet.heading(_("From total to probability"))
        fields = zip(scale_table(card), (SIGNED, SHARE), strict=True)
        sheet.table([SheetField(column.title, column.values, form) for column, form in fields])


def _cell(row: int, column: int) -> str:
    from xlsxwriter.utility import xl_rowcol_to_cell  # the first page should not wait for it

    return str(xl_rowcol_to_cell(row, column, True, True))


def _formula(
    sheet: Sheet, row: int, column: int, formula: str, value: Any, form: str, **look: Any
) -> str:
    """Writes a formula with its present value, and returns the cell's address."""
    style = sheet.style(num_format=form, align="right", indent=1, **RULED, **look)
    sheet.page.write_formula(row, column, f"={formula}", style, value)
    return _cell(row, column)


def _add_form(sheet: Sheet, card: Scorecard, blank: FloatArray) -> dict[int, str]:
    """Returns, by feature, the cell that holds its value as a number, or "" if it is missing."""
    used = columns_read(card)
    names = [_label(card.columns[at].name, card.columns[at].recipe.unit) for at in used]
    nothing = [np.nan] * len(used)
    fields = [SheetField(name, nothing, WHOLE) for name in (_("Value"), _("Read as"))]
    sheet.row += 1
    first, cells, lists = sheet.table([SheetField(_("Feature"), names), *fields]), {}, None
    n_listed, yellow = 0, colours.tint(colours.class_colour(1), 0.2)
    for row, index in enumerate(used, first):
        column, typed = card.columns[index], _cell(row, 1)
        form = INPUT_FORMATS.get(column.kind, "@")
        style = sheet.style(num_format=form, align="right", indent=1, bg_color=yellow, **RULED)
        sheet.page.write_blank(row, 1, None, style)
        if_missing = '""'
        if index in card.typical:
            if_missing = exact(_as_in_sheet(column, card.typical[index])).upper()
        if column.categories:
            lists = lists or sheet.book.add_worksheet(_("Categories"))
            listed, codes = _list_categories(lists, n_listed, column)
            n_listed += len(column.categories) + 2
            code = f"SUMPRODUCT(EXACT({listed},{typed})*{codes})"
            if_blank = int(blank[index]) + 1 if column.marks else if_missing
            formula = f'IF({code}>0,{code},IF({typed}="",{if_blank},{if_missing}))'
            # Another category may be typed, and counts as missing, as it does in the model.
            check = {"validate": "list", "source": f"={listed}", "error_type": "warning"}
        else:
            number = f"INT({typed})" if column.kind == "date" else typed
            formula = f"IF(ISNUMBER({typed}),{number},{if_missing})"
            check = {"validate": "custom", "value": f"=ISNUMBER({typed})"}
        sheet.page.data_validation(row, 1, row, 1, check)
        value = "" if np.isnan(blank[index]) else _as_in_sheet(column, blank[index])
        faint = {"font_color": colours.FAINT_INK}
        cells[index] = _formula(sheet, row, 2, formula, value, form.replace("@", "0"), **faint)
    return cells


def _as_in_sheet(column: Column, encoded: float) -> float:
    """An encoded value as the number that the formulas test."""
    if column.kind == "number":
        return float(shown_value(column, encoded))
    return encoded + 1 if column.categories else encoded / MICROSECONDS_A_DAY + EXCEL_DAY_OF_1970


def _label(name: str, unit: str) -> str:
    return _("{name} ({unit})", name=name, unit=NumberFormat(unit).held_unit) if unit else name


def _list_categories(page: Any, top: int, column: Column) -> tuple[str, str]:
    """Writes the categories with their numbers from 1. Returns the two ranges."""
    page.set_column(0, 0, 40)
    write_text(page, top, 0, column.name)
    for code, name in enumerate(column.categories, 1):
        write_text(page, top + code, 0, name)
        page.write_number(top + code, 1, code)
    last = top + len(column.categories)
    listed, codes = (f"'{page.name}'!{_cell(top + 1, at)}:{_cell(last, at)}" for at in (0, 1))
    return listed, codes


def _test(condition: Condition, column: Column, cell: str) -> str:
    if condition.relation == "missing":
        return f"NOT(ISNUMBER({cell}))"
    if condition.relation == "among":
        codes = ",".join(str(code + 1) for code in condition.codes)
        return f"ISNUMBER(MATCH({cell},{{{codes}}},0))"
    threshold, is_strict = condition.threshold, False
    if column.kind == "number":
        threshold, is_strict = bound(shown_value(column, threshold))
    elif column.kind == "ordered":
        threshold += 1
    else:
        # Excel counts days, and rounds a typed time in its last digits.
        threshold = _as_in_sheet(column, threshold + (100 if column.kind == "time" else 0))
    low, high = ("<", ">=") if is_strict else ("<=", ">")
    sign = low if condition.relation == "at most" else high
    return f"AND(ISNUMBER({cell}),{cell}{sign}{exact(threshold).upper()})"


def _units(slope: Slope, cell: str) -> str:
    low, high, start, unit = (exact(n).upper() for n in (*slope.bounds, slope.start, slope.unit))
    return f"IF(ISNUMBER({cell}),ABS(MIN(MAX({cell},{low}),{high})-({start}))/{unit},0)"


def _times(term: Term, columns: Sequence[Column], cells: dict[int, str]) -> str:
    """The formula for how many times the case gets a line's points."""
    formula = _units(term.slope, cells[term.slope.column]) if term.slope else "1"
    for each in term.conditions:
        formula = f"IF({_test(each, columns[each.column], cells[each.column])},{formula},0)"
    return formula


def _add_lines(sheet: Sheet, card: Scorecard, cells: dict[int, str], X: FloatArray) -> list[str]:
    """Returns the cells of the totals."""
    sheet.heading(_("The scorecard"))
    condition, *points, rows = card_table(card, MAX_LISTED)
    n_outputs, nothing = card.n_outputs, [np.nan] * len(rows.values)
    earned = [_("This case: {points}", points=title) for title in card.point_titles]
    first = sheet.table(
        [
            SheetField(condition.title, condition.values),
            *(SheetField(each.title, each.values, SIGNED) for each in points),
            *(SheetField(name, nothing, SIGNED) for name in (_("Times met"), *earned)),
            SheetField(rows.title, rows.values, WHOLE),
        ]
    )
    terms, values = [Term(()), *(line.term for line in card.lines)], [1, *card.term_values(X)[0]]
    for place, (term, value) in enumerate(zip(terms, values, strict=True)):
        row, formula = first + place, _times(term, card.columns, cells)
        times = _formula(sheet, row, 1 + n_outputs, formula, value, "General")
        for output, own in enumerate(points):
            product, at = f"{_cell(row, 1 + output)}*{times}", 2 + n_outputs + output
            _formula(sheet, row, at, product, float(own.values[place] * value) + 0.0, SIGNED)
    last, totals = sheet.row - 1, []
    write_text(sheet.page, sheet.row, 0, _("Total"), sheet.style(bold=True, indent=1))
    for at, total in enumerate(card.total_points(X)[0], 2 + n_outputs):
        formula = f"SUM({_cell(first, at)}:{_cell(last, at)})"
        totals.append(_formula(sheet, sheet.row, at, formula, total, SIGNED, bold=True))
    sheet.row += 1
    return totals


def _add_result(sheet: Sheet, card: Scorecard, totals: list[str], X: FloatArray) -> None:
    def add(name: str, formula: str, value: Any, form: str = "General") -> None:
        write_text(sheet.page, sheet.row, 0, name, sheet.style(bold=True, indent=1, **RULED))
        _formula(sheet, sheet.row, 1, formula, value, form, bold=True)
        sheet.row += 1

    target, [estimate] = card.target, card.estimate(X)
    if not isinstance(target, Classes):
        add(_label(target.name, target.format.unit), totals[0], estimate[0])
        return
    if card.link == "logistic":
        add(_("Total"), totals[0], card.total_points(X)[0, 0], SIGNED)
        totals = ["0", *totals]
    fields = [SheetField(_("Class"), target.names), SheetField(_("Probability"), estimate, SHARE)]
    first = sheet.table(fields)
    for label, own in enumerate(totals):
        odds = "+".join(f"2^(MIN({other}-{own},{MAX_LEAD})/{POINTS_TO_DOUBLE})" for other in totals)
        _formula(sheet, first + label, 1, f"1/({odds})", estimate[label], SHARE)
    add(_("Prediction"), _decision(sheet, target, first, estimate), target.text(card.predict(X)[0]))


def _decision(sheet: Sheet, target: Classes, first: int, estimate: FloatArray) -> str:
    """`Classes.decide` as a formula. The classes and their probabilities start in row `first`.

    Each class's expected cost goes beside it, unless the cut-off decides about that class.
    """
    cutoff, last = target.cutoff, first + target.width - 1
    labels = [each for each in target.precedence if not (cutoff and each == cutoff.label)]
    shares, compared = (f"{_cell(first, at)}:{_cell(last, at)}" for at in (1, 2))
    if len(labels) > 1:
        heading = sheet.style(align="right", indent=1, valign="vcenter", **HEADER)
        write_text(sheet.page, first - 1, 2, _("Expected cost"), heading)
        for label in labels:
            costs = target.mistake_costs[:, label]
            expected = f"SUMPRODUCT({shares},{{{';'.join(f'{each:.15G}' for each in costs)}}})"
            _formula(sheet, first + label, 2, expected, float(estimate @ costs), "0.000")
    formula = _cell(first + labels[-1], 0)
    for label in reversed(labels[:-1]):
        is_least = f"{_cell(first + label, 2)}<=MIN({compared})+{CLASS_TIE:G}"
        formula = f"IF({is_least},{_cell(first + label, 0)},{formula})"
    if cutoff:
        is_chosen = f"{_cell(first + cutoff.label, 1)}>={cutoff.probability - CLASS_TIE:.15G}"
        formula = f"IF({is_chosen},{_cell(first + cutoff.label, 0)},{formula})"
    return formula
