"""Decides whether a column holds numbers, dates or categories, and reports any doubt about it.

`ColumnReader` tries the kinds in turn, with the parsers in the other modules of this package. A
"stray" is a cell that does not fit the kind of its column.
"""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.tables.grid import to_mask
from dtengine.tables.model import ReaderFindings, ReadOptions
from dtengine.tables.recipe import AS_LEARNT, PLAIN
from dtengine.tables.spelling import BLANK, TRUTHS
from dtengine.tables.units import DURATION, TIME, scaled
from dtengine.tables.values import dates, doubts, marks, numeric, past_midnight, words
from dtengine.tables.values.bare_numbers import read_bare_numbers
from dtengine.tables.values.cells import NUMBER_MISSING, TEXT_MISSING, Cells, matches
from dtengine.tables.values.choice_lists import are_choice_lists, may_be_pairs
from dtengine.tables.values.order import known_order, put_in_order

# With no more numbers than this, a recurring word is one more category: 2, 3, 4, "5more".
FEW_NUMBERS = 10
DIGIT = "[0-9０-９]"
NONE_READ = {
    "number": N_("No cell is a number, starting with {cell}. Choose another kind for the column."),
    "date": N_("No cell is a date, starting with {cell}. Choose another kind for the column."),
}
SHOULD_HOLD = {
    "number": N_("Column '{name}' should hold numbers, but has '{cell}'."),
    "date": N_("Column '{name}' should hold dates such as 2024-01-31, but has '{cell}'."),
}
STRAY = {
    "number": N_("{cell} is not a number like the others, and was read as missing."),
    "date": N_("{cell} is not a date like the others, and was read as missing."),
}


class ColumnReader:
    """Types one column, with findings of its own so that their order never depends on threads."""

    refuses_strays = False

    def __init__(self, name: str, rows: np.ndarray, options: ReadOptions, decimal: str | None):
        self.name, self.rows, self.options, self.decimal = name, rows, options, decimal
        self.missing = dict(options.column_missing).get(name, options.missing)
        self.order = dict(options.orders).get(name)
        self.kind = dict(options.kinds).get(name, None if self.order is None else "ordered")
        self.learnt = dict(options.recipes).get(name)
        self.findings = ReaderFindings()
        self.markers = self.findings.markers[name]
        before = self.learnt or PLAIN
        given = (*before.markers, *(m for m in self.missing or () if m.lower() not in TEXT_MISSING))
        self.recipe = replace(before, markers=tuple(dict.fromkeys(given)))

    def _note(self, **found: Any) -> None:
        self.recipe = replace(self.recipe, **found)

    def _note_unit(self, unit: str) -> None:
        if not self.learnt:
            self._note(unit=self.recipe.unit or unit)
        elif doubt := self.recipe.doubt(self.name, unit):
            self.findings.warn("numbers", doubt)

    def read(self, column: pa.ChunkedArray) -> pd.Series | np.ndarray:
        if self.kind in (TIME, DURATION):
            self._note(unit=self.kind)
        values = self._read(column, "number" if self.kind in (TIME, DURATION) else self.kind)
        if values.dtype.kind not in "if":
            self._note(unit="")
        self.findings.recipes[self.name] = self.recipe
        return values

    def _read(self, column: pa.ChunkedArray, kind: str | None) -> pd.Series | np.ndarray:
        name = self.name
        if column.type != pa.string():
            return self._read_typed(column, kind)
        may_be_numbers = kind in (None, "number")
        is_guessed = kind is None and not self.options.verbatim
        bare = read_bare_numbers(column, self.decimal, self.missing) if may_be_numbers else None
        if bare and not (is_guessed and self._may_be_marks_or_choices(bare[0])):
            numbers, markers = bare
            self.markers |= markers
            if kind is None:
                doubts.check_dates(name, column, numbers, self.findings)
            # Arrow lends a short column read-only.
            numbers = self._without_marked(np.require(numbers, requirements="W"))
            self.recipe.check_bare(name, numbers)
            self._note(decimal="," if self.decimal == "," else self.recipe.decimal)
            return numbers
        cells = Cells(name, column, self.rows)
        is_missing = self._missing_among(cells, NUMBER_MISSING)
        if is_guessed and self._are_marks_or_choices(cells, is_missing):
            return self._categories(cells, kind)
        if may_be_numbers and (hours := past_midnight.as_hours(cells, ~is_missing)) is not None:
            cells.values = hours
            if kind is None and not dates.DURATION_NAME.search(name):
                self._note(unit=TIME)
        if kind == "ordered" and self.order is None:
            self.order = self._order_of_dates(cells, ~is_missing)
        values = None
        # Without numbers beside them, words such as None are values.
        if is_missing.all() and kind is None and self._missing_among(cells, TEXT_MISSING).all():
            values = np.full(len(is_missing), np.nan)
        if values is None and kind in (None, "date"):
            values = self._dates(cells, ~is_missing, forced=kind is not None)
        if values is None and may_be_numbers:
            values = self._seconds(cells, ~is_missing, forced=kind is not None)
        if values is None and may_be_numbers:
            values = self._numbers(cells, ~is_missing, forced=kind is not None)
        if values is None:
            return self._categories(cells, kind)
        self.markers.update(filter(None, cells.texts(is_missing)))
        return self._without_marked(values)[cells.codes]

    def _may_be_marks_or_choices(self, numbers: np.ndarray) -> bool:
        """Whether bare numbers need a closer look, as marks of 1 or as lists of choices."""
        is_blank = np.isnan(numbers)
        is_marked = is_blank.any() and (is_blank | (numbers == 1)).all()
        return bool(is_marked or (self.decimal == "," and may_be_pairs(numbers)))

    def _are_marks_or_choices(self, cells: Cells, is_missing: np.ndarray) -> bool:
        """Whether the cells are marks or lists of choices, which are categories even in digits."""
        return self._with_blanks_named(cells, is_missing) is not None or are_choice_lists(
            cells, ~is_missing, self.options, self.decimal, self.findings
        )

    def _with_blanks_named(self, cells: Cells, is_missing: np.ndarray) -> pa.Array | None:
        keeps_blanks = self.options.verbatim or "" in (self.missing or ())
        return None if keeps_blanks else marks.with_blanks_named(cells, is_missing)

    def _order_of_dates(self, cells: Cells, known: np.ndarray) -> tuple[str, ...] | None:
        if not cells.mostly_match(dates.RESEMBLES_DATE, known):
            return None
        found = dates.parse_dates(cells, known)
        moments = dates.settle(cells, found, self.options, None, self.findings)[0]
        places = np.argsort(moments, kind="stable")  # what is no date comes last
        is_shown = ~self._missing_among(cells, TEXT_MISSING)
        return tuple(cells.values.take(places[is_shown[places]]).to_pylist())

    def _without_marked(self, values: np.ndarray) -> np.ndarray:
        if values.dtype.kind not in "if":
            return values
        for number, marker in self.recipe.marked_numbers.items():
            if (is_marked := values == number).any():
                values = np.where(is_marked, np.nan, values)
                self.markers.add(marker)
        return values

    def _read_typed(self, column: pa.ChunkedArray, kind: str | None) -> pd.Series | np.ndarray:
        """A column whose file gives its type. It goes through text only to change that."""
        nominal = pa.types.is_dictionary(column.type)
        if nominal:
            own = "category"
        elif pa.types.is_timestamp(column.type):
            own = "date"
        else:
            own = "number"
        series = column.to_pandas()
        if nominal:
            declared = series.cat.categories
            series = series.cat.remove_categories(declared[declared.isin(self.missing or ())])
            if kind == "ordered" and self.order is None:
                return series.cat.as_ordered()
            if kind in (None, own):
                return series.cat.as_unordered() if kind else series
        elif kind in (None, own) and not self.recipe.markers and not np.isinf(series).any():
            self.recipe.check_bare(self.name, series.to_numpy())
            return series.copy()
        texts = pa.array(series.astype("str"), pa.string())
        if own == "number":
            texts = pc.replace_substring_regex(texts, r"\.0$", "")
        return self._read(pa.chunked_array([texts]), kind)

    def _missing_among(self, cells: Cells, usual: frozenset[str]) -> np.ndarray:
        given = pa.array(["", *self.recipe.markers, *(self.missing or ())])
        is_missing = to_mask(pc.is_in(cells.values, given))
        short = np.asarray(pc.binary_length(cells.values)) <= 8
        if self.missing is None and short.any():
            lowered = pc.ascii_lower(cells.values.filter(short))
            is_missing[short] |= to_mask(pc.is_in(lowered, pa.array(list(usual))))
        return is_missing

    def _dates(self, cells: Cells, known: np.ndarray, forced: bool) -> np.ndarray | None:
        if not forced and not cells.mostly_match(dates.RESEMBLES_DATE, known):
            return None
        found = dates.parse_dates(cells, known)
        strays = known & ~found.readable
        good, bad = cells.count(found.readable), cells.count(strays)
        if not forced and bad >= good:
            return None
        if not forced and bad > max(1, 0.1 * (good + bad)):
            text = N_("{cell} is not a date, so the column was kept as text.")
            self.findings.warn("stray", _(text, cell=cells.cite(strays)))
            return None
        values, order = dates.settle(
            cells, found, self.options, self.recipe.date_order, self.findings
        )
        self._note(date_order=order or self.recipe.date_order)
        if not self.learnt and matches(cells.values.filter(known)[:1], dates.ZONED).any():
            self._note(has_zone=True)
        if forced:
            values = np.where(strays, dates.dates_from_numbers(cells.values), values)
        self._report_strays(cells, known, np.isnat(values), "date")
        return values

    def _seconds(self, cells: Cells, known: np.ndarray, forced: bool) -> np.ndarray | None:
        if not cells.mostly_match(dates.RESEMBLES_TIME, known):
            return None
        unread = np.isnan(values := dates.parse_seconds(cells, known))
        if not forced and cells.count(known & unread) > cells.count(known) / 10:
            return None
        self._report_strays(cells, known, unread, "number")
        if self.kind != "number" and not self.recipe.unit:
            self._note(unit=DURATION if dates.are_durations(cells, values) else TIME)
        if (factor := self.recipe.factor(DURATION)) is None:
            raise self.recipe.refusal(cells.cite(~unread))
        if self.learnt:
            self._note_unit(DURATION)
        return scaled(values, factor)

    def _numbers(self, cells: Cells, known: np.ndarray, forced: bool) -> np.ndarray | None:
        if not forced and not self._may_be_numbers(cells, known):
            return None
        if self.learnt and known.any() and not matches(cells.values.filter(known), DIGIT).any():
            truths = (TRUTHS.get(text.lower()) for text in cells.values.to_pylist())
            values = np.array(list(truths), float)  # for a model that learnt from 1 and 0
            self._report_strays(cells, known, np.isnan(values), "number")
            return values
        usual = self.decimal if self.recipe.decimal in (None, self.decimal) else None
        numbers = numeric.parse_numbers(cells, known, self.options.decimal, usual)
        if numbers.twofold.any() and numbers.mark is None and self.recipe.decimal:
            numbers = numeric.parse_numbers(cells, known, None, self.recipe.decimal)
            self.findings.warn("numbers", _(AS_LEARNT, cell=cells.cite(numbers.twofold)))
        values, unit = numeric.in_one_unit(cells, numbers, self.learnt, found := ReaderFindings())
        is_read = ~np.isnan(values)
        if not forced and not (is_read.any() and self._is_numeric(cells, known, is_read)):
            return None
        self.findings.add(found)
        numeric.report_notation(cells, numbers, self.findings)
        self._report_strays(cells, known, ~is_read, "number")
        if forced and (inexact := numeric.are_inexact(cells.values)).any():
            text = N_("{cell} has more digits than can be stored, and was rounded.")
            self.findings.warn("numbers", _(text, cell=cells.cite(inexact)))
        if not matches(numbers.units, ".").any():
            self.recipe.check_bare(self.name, values[cells.codes])
        if matches(cells.values.filter(is_read), ",").any():
            self._note(decimal="," if numbers.commas.any() else ".")
        self._note_unit(unit)
        is_whole = numbers.whole and is_read.all() and (values % 1 == 0).all()
        return values.astype(np.int64) if is_whole else values

    def _may_be_numbers(self, cells: Cells, known: np.ndarray) -> bool:
        if not cells.mostly_match(numeric.RESEMBLES_NUMBER, known):
            return False
        if (codes := known & numeric.are_codes(cells.values)).any():
            self.findings.tell(
                "codes",
                _(
                    "{cell} is a code, not an amount, so the column was read as text.",
                    cell=cells.cite(codes),
                ),
            )
        return not codes.any()

    def _is_numeric(self, cells: Cells, known: np.ndarray, read: np.ndarray) -> bool:
        strays = known & ~read
        good, bad = cells.count(read), cells.count(strays)
        many = read.sum() > FEW_NUMBERS
        if bad == 0 or (bad <= max(1, good / 50) and good >= 2 * bad):
            return True
        if many and (good >= 4 * bad or (good >= bad and strays.sum() <= 3)):
            return True
        if good >= bad:
            report = self.findings.warn if many or bad == strays.sum() else self.findings.tell
            report(
                "stray",
                _(
                    "{cell} is not a number, so the column was kept as categories. Set its kind "
                    "to number to make such cells missing.",
                    cell=cells.cite(strays),
                ),
            )
        return False

    def _report_strays(
        self, cells: Cells, known: np.ndarray, unread: np.ndarray, kind: str
    ) -> None:
        strays = known & unread
        if strays.any() and self.refuses_strays:
            cell = cells.texts(strays)[0]
            raise DataError(_(SHOULD_HOLD[kind], name=self.name, cell=cell))
        if strays.any() and unread.all():
            raise DataError(_(NONE_READ[kind], cell=cells.cite(strays)))
        if strays.any():
            remedy = _("Correct the file, or set the column's kind to category.")
            self.findings.warn("stray", _(STRAY[kind], cell=cells.cite(strays)) + " " + remedy)

    def _categories(self, cells: Cells, kind: str | None) -> pd.Series:
        is_missing = self._missing_among(cells, TEXT_MISSING)
        if (named := self._with_blanks_named(cells, is_missing)) is not None:
            self.findings.tell("marks", marks.note(self.name))
            cells.values, is_missing = named, is_missing & to_mask(pc.not_equal(named, BLANK))
        if self.missing is None:
            is_missing &= ~words.meant_as_values(cells, is_missing)
        if (marked := is_missing & to_mask(pc.not_equal(cells.values, ""))).any():
            self.markers.update(cells.texts(marked))
            self.findings.marked_missing[self.name] = cells.count(marked)
        values = cells.values
        self._note(merges_spellings=self.options.merge_spellings and self.recipe.merges_spellings)
        if self.options.merge_spellings:
            values = words.merge_spellings(cells, ~is_missing, self.findings)
        texts = pc.if_else(is_missing, None, values).take(cells.codes)
        series = pd.Series(texts.cast(pa.large_string()), dtype="str", copy=False)
        order = self.order or known_order(values.filter(~is_missing))
        is_meant = self.order or len(series) >= self.options.rows_for_order
        if kind == "ordered" or (order and is_meant and kind is None):
            return put_in_order(self.name, series, order, self.findings)
        return series
