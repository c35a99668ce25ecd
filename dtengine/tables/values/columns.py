"""Deciding what kind each column is, and saying so where that is in doubt."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.runtime.threads import parallel_map
from dtengine.tables.grid import to_mask
from dtengine.tables.model import Findings, ReadOptions, quote
from dtengine.tables.values import dates, doubts, numeric, words
from dtengine.tables.values.bare_numbers import read_bare_numbers
from dtengine.tables.values.cells import NUMBER_GAPS, TEXT_GAPS, Cells

# With no more numbers than this, a recurring word is one more category: 2, 3, 4, "5more".
FEW_NUMBERS = 10
NONE_READ = {
    "number": N_("No cell is a number, starting with {cell}. Choose another kind for the column."),
    "date": N_("No cell is a date, starting with {cell}. Choose another kind for the column."),
}
STRAY = {
    "number": N_("{cell} is not a number like the others, and was read as missing."),
    "date": N_("{cell} is not a date like the others, and was read as missing."),
}


def read_columns(
    columns: dict[str, pa.ChunkedArray],
    rows: np.ndarray,
    options: ReadOptions,
    decimal: str | None,
    findings: Findings,
) -> pd.DataFrame:
    for name in dict(options.orders + options.kinds + options.column_missing):
        if name not in columns and not options.as_written:
            text = _("An option names the column {name}, but there is none.", name=quote(name))
            findings.warn("options", text)
    readers = {name: ColumnReader(name, rows, options, decimal) for name in columns}
    n_cells = len(rows) * len(columns)
    typed = parallel_map(lambda name: readers[name].read(columns[name]), [*columns], n_cells)
    for reader in readers.values():
        findings.add(reader.findings)
    frame = pd.DataFrame(dict(zip(columns, typed, strict=True)), copy=False)
    doubts.check_last_row(frame, rows[-1], findings)
    return frame


class ColumnReader:
    """Types one column, with findings of its own so that their order never depends on threads."""

    def __init__(self, name: str, rows: np.ndarray, options: ReadOptions, decimal: str | None):
        self.name, self.rows, self.options, self.decimal = name, rows, options, decimal
        self.missing = dict(options.column_missing).get(name, options.missing)
        self.order = dict(options.orders).get(name)
        self.kind = dict(options.kinds).get(name, None if self.order is None else "ordered")
        self.findings = Findings()
        self.markers = self.findings.markers[name]

    def read(self, column: pa.ChunkedArray) -> pd.Series | np.ndarray:
        name, kind = self.name, self.kind
        if column.type != pa.string():
            return self._read_typed(column, kind)
        may_be_numbers = kind in (None, "number")
        if may_be_numbers and (bare := read_bare_numbers(column, self.decimal, self.missing)):
            numbers, markers = bare
            self.markers |= markers
            if kind is None:
                doubts.check_dates(name, column, numbers, self.findings)
            # Arrow lends a short column read-only.
            return self._without_marked(np.require(numbers, requirements="W"))
        cells = Cells(name, column, self.rows)
        gaps = self._gaps(cells, NUMBER_GAPS)
        values = None
        # Without numbers beside them, words such as None are values.
        if gaps.all() and kind is None and self._gaps(cells, TEXT_GAPS).all():
            values = np.full(len(gaps), np.nan)
        if values is None and kind in (None, "date"):
            values = self._dates(cells, ~gaps, forced=kind is not None)
        if values is None and may_be_numbers:
            values = self._seconds(cells, ~gaps, forced=kind is not None)
        if values is None and may_be_numbers:
            values = self._numbers(cells, ~gaps, forced=kind is not None)
        if values is None:
            return self._categories(cells, kind)
        self.markers.update(filter(None, cells.texts(gaps)))
        return self._without_marked(values)[cells.codes]

    def _without_marked(self, values: np.ndarray) -> np.ndarray:
        """A marker such as -999 also stands for -999.00."""
        for marker in self.missing or ():
            is_number = values.dtype.kind in "if" and re.fullmatch(r"-?\d+(\.\d+)?", marker)
            if is_number and (is_marked := values == float(marker)).any():
                values = np.where(is_marked, np.nan, values)
                self.markers.add(marker)
        return values

    def _read_typed(self, column: pa.ChunkedArray, kind: str | None) -> pd.Series | np.ndarray:
        """A column whose file gives its type. It goes through text only to change that."""
        nominal = pa.types.is_dictionary(column.type)
        own = "category" if nominal else "date" if pa.types.is_timestamp(column.type) else "number"
        series = column.to_pandas()
        if nominal:
            declared = series.cat.categories
            series = series.cat.remove_categories(declared[declared.isin(self.missing or ())])
            if kind == "ordered" and self.order is None:
                return series.cat.as_ordered()
            if kind in (None, own):
                return series.cat.as_unordered() if kind else series
        elif kind in (None, own) and not self.missing and not np.isinf(series).any():
            return series.copy()
        texts = pa.array(series.astype("str"), pa.string())
        if own == "number":
            texts = pc.replace_substring_regex(texts, r"\.0$", "")
        return self.read(pa.chunked_array([texts]))

    def _gaps(self, cells: Cells, usual: frozenset[str]) -> np.ndarray:
        if self.missing is not None:
            return to_mask(pc.is_in(cells.values, pa.array(["", *self.missing])))
        short = np.asarray(pc.binary_length(cells.values)) <= 8
        if short.any():
            lowered = pc.ascii_lower(cells.values.filter(short))
            short[short] = to_mask(pc.is_in(lowered, pa.array(list(usual))))
        return short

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
        values = dates.settle_year(cells, found, self.options, self.findings)
        if values is None:
            values = dates.settle_order(cells, found, self.options.day_first, self.findings)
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
        text = _("Times were read as seconds, starting with {cell}.", cell=cells.cite(~unread))
        self.findings.tell("numbers", text)
        return values

    def _numbers(self, cells: Cells, known: np.ndarray, forced: bool) -> np.ndarray | None:
        if not forced and not self._may_be_numbers(cells, known):
            return None
        numbers = numeric.parse_numbers(cells, known, self.options.decimal, self.decimal)
        values = numbers.values
        if np.isnan(values).all() and not forced:
            return None
        # The commonest unit is the column's. "5 g" among kilograms is not a number of them.
        units = pc.replace_substring_regex(numbers.units, r"(\w\w)s$", r"\1").dictionary_encode()
        has_unit = to_mask(pc.not_equal(numbers.units, "")) & ~np.isnan(values)
        if has_unit.any():
            codes = units.indices.to_numpy()
            usual = int(np.bincount(codes[has_unit], cells.counts[has_unit]).argmax())
            is_word = units.dictionary[usual].as_py().isalpha()
            if is_word and 2 * cells.count(has_unit) < cells.count(known):
                usual = -1  # "5 more" among bare numbers
            values[has_unit & (codes != usual)] = np.nan
        if not forced and not self._is_numeric(cells, known, ~np.isnan(values)):
            return None
        numeric.report_notation(cells, numbers, self.findings)
        self._report_strays(cells, known, np.isnan(values), "number")
        return values.astype(np.int64) if numbers.whole and not np.isnan(values).any() else values

    def _may_be_numbers(self, cells: Cells, known: np.ndarray) -> bool:
        if not cells.mostly_match(numeric.RESEMBLES_NUMBER, known):
            return False
        if (codes := known & numeric.are_codes(cells.values)).any():
            self.findings.tell(
                "codes", _("{cell} is a code, so the column is text.", cell=cells.cite(codes))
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
        if strays.any() and unread.all():
            raise DataError(_(NONE_READ[kind], cell=cells.cite(strays)))
        if strays.any():
            remedy = _("Correct the file, or set the column's kind to category.")
            self.findings.warn("stray", _(STRAY[kind], cell=cells.cite(strays)) + " " + remedy)

    def _categories(self, cells: Cells, kind: str | None) -> pd.Series:
        gaps = self._gaps(cells, TEXT_GAPS)
        if self.missing is None:
            gaps &= ~words.meant_as_values(cells, gaps)
        if (marked := gaps & to_mask(pc.not_equal(cells.values, ""))).any():
            self.markers.update(cells.texts(marked))
            self.findings.marked_gaps[self.name] = cells.count(marked)
        values = cells.values
        if self.options.merge_spellings:
            values = words.merge_spellings(cells, ~gaps, self.findings)
        texts = pc.if_else(gaps, None, values).take(cells.codes)
        series = pd.Series(texts.cast(pa.large_string()), dtype="str", copy=False)
        order = self.order or words.known_order(values.filter(~gaps))
        if kind == "ordered" or (order and kind is None):
            return words.put_in_order(self.name, series, order, self.findings)
        return series
