"""The two ways in: `parse_table` for the dashboard and `read_table` for scripts."""

import mmap
import os
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import pandas as pd

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.tables import limits
from dtengine.tables.formats import arff, delimited, parquet
from dtengine.tables.formats.encoding import detect_encoding, plain_lines, to_utf8
from dtengine.tables.formats.workbooks import workbook
from dtengine.tables.grid import Grid
from dtengine.tables.layout import written
from dtengine.tables.layout.body import distinct_names, lay_out
from dtengine.tables.model import Findings, ReadOptions, Table, quote
from dtengine.tables.values.columns import read_columns
from dtengine.tables.values.numeric import table_decimal

Content = bytes | memoryview | str

AUTOMATIC = ReadOptions()
# Mapping a file saves a copy, but Windows lets nobody save over it until the map is collected.
WORTH_MAPPING = 20 * limits.MEGABYTE
MARKUP = re.compile(
    rb'\s*(<(\?xml|!doctype|html|table|meta)\b|(\[\s*)?\{\s*"[^"\n]*"\s*:|\{\\rtf|%PDF-)',
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Source:
    """Named columns from a file of any format, and the options that produced them."""

    format: str
    names: list[str]
    body: Grid
    understood: ReadOptions = AUTOMATIC
    sheets: tuple[str, ...] = ()


def parse_table(data: Content, name: str = "", options: ReadOptions = AUTOMATIC) -> Table:
    """Read a file's bytes, or pasted text. The content decides the format, not the name."""
    limits.check_bytes(len(data))
    if not (data.strip() if isinstance(data, str) else re.search(rb"\S", data)):
        if name:
            raise DataError(_("{file} is empty. Choose one with data.", file=quote(name)))
        raise DataError(_("The table is empty. Choose one with data."))
    findings = Findings()
    source = _open(data, options, findings)
    limits.check_shape(len(source.body), len(source.names))
    # Formats that declare their types write numbers as a comma-separated file does.
    typed = source.format in ("arff", "parquet")
    separator = "," if typed else source.understood.separator
    decimal = options.decimal or table_decimal(source.body.columns, separator)
    cells = None
    if options.as_written:
        cells = written.texts(source.names, source.body)
        names, body = written.only(dict(options.kinds), source.names, source.body)
        source = replace(source, names=names, body=body)
        options = replace(options, kinds=tuple(k for k in options.kinds if k[0] in names))
    frame = read_columns(source.names, source.body, options, decimal, findings)
    decimal = decimal or findings.decimal or "."
    dtypes = frame.dtypes.to_dict()
    understood = replace(
        source.understood,
        decimal=None if typed or "decimal" in findings.questions else decimal,
        missing=tuple(sorted(findings.markers)),
        day_first=None if "day_first" in findings.questions else findings.day_first,
        year_first=options.year_first,
        merge_spellings=options.merge_spellings,
        kinds=tuple((column, _kind(dtype)) for column, dtype in dtypes.items()),
        orders=tuple(
            (column, tuple(dtype.categories))
            for column, dtype in dtypes.items()
            if _kind(dtype) == "ordered"
        ),
    )
    notes, questions = tuple(findings.notes), tuple(findings.questions.values())
    return Table(frame, source.format, source.sheets, understood, notes, questions, cells)


def read_table(source: str | os.PathLike[str] | bytes | IO[Any], **options: Any) -> pd.DataFrame:
    """Read a path, bytes or an open file into a typed DataFrame.

    The options are the fields of `ReadOptions`; lists and dicts do for its tuples. Doubts are
    issued as warnings, and an ambiguity raises a `DataError` that names the option to give.
    """
    table = parse_table(*_load(source), ReadOptions(**_frozen(options)))
    for question in table.questions:
        *ways, last = (
            f"{question.option}={value!r} ({label})" for label, value in question.choices
        )
        remedy = _("Pass {choices} or {last}.", choices=", ".join(ways), last=last)
        raise DataError(f"{question.text} {remedy}")
    for note in table.notes:
        if note.warning:
            warnings.warn(note.text, stacklevel=2)
    return table.frame


def _open(data: Content, options: ReadOptions, findings: Findings) -> Source:
    if isinstance(data, str):
        return _open_text(
            plain_lines(memoryview(data.encode(errors="replace"))), None, options, findings
        )
    if data[:4] in (workbook.ZIP, workbook.OLE):
        sheet = workbook.read_workbook(bytes(data), options.sheet, findings)
        if not len(sheet.grid):
            raise DataError(
                _("Sheet {sheet} is empty. Choose a sheet with data.", sheet=quote(sheet.name))
            )
        layout = lay_out(
            sheet.grid, options.header_row, findings, unfinished=False, every_row=options.as_written
        )
        if options.as_written:
            layout = written.with_blank_rows(layout, range(layout.body.rows[-1]))
        understood = ReadOptions(sheet=sheet.name, header_row=layout.header_row)
        return Source(sheet.format, layout.names, layout.body, understood, sheet.all_names)
    # A column of a text file may be named PAR1, but no control character follows it.
    if re.match(rb"PAR1[\0-\x08\x0e-\x1f]", data):
        names, body = parquet.read_parquet(bytes(data), findings)
        return Source("parquet", distinct_names(names, findings), body)
    text = memoryview(data)
    encoding = options.encoding or detect_encoding(text, findings)
    if options.encoding or encoding != "ascii":  # else every byte has been seen to be
        text = to_utf8(text, encoding)
    return _open_text(plain_lines(text), encoding, options, findings)


def _open_text(
    lines: memoryview, encoding: str | None, options: ReadOptions, findings: Findings
) -> Source:
    if arff.START.match(lines):
        names, body = arff.read_arff(bytes(lines), findings)
        return Source("arff", distinct_names(names, findings), body, ReadOptions(encoding=encoding))
    if MARKUP.match(lines) and options.separator is None:
        raise DataError(
            _(
                "This is a document, a web page, XML or JSON, not a table of rows and columns. "
                "Open it in a spreadsheet program and save it as .xlsx or CSV."
            )
        )
    grid, separator = delimited.read_delimited(lines, options.separator, findings)
    unfinished = encoding is not None and lines[-1:] != b"\n"  # a paste never ends its line
    layout = lay_out(
        grid, options.header_row, findings, unfinished=unfinished, every_row=options.as_written
    )
    if options.as_written:
        layout = written.with_blank_rows(layout, delimited.rows_of_empty_cells(lines, separator))
    understood = ReadOptions(encoding=encoding, separator=separator, header_row=layout.header_row)
    return Source("csv", layout.names, layout.body, understood)


def _kind(dtype: Any) -> str:
    if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        return "ordered"
    return {"i": "number", "f": "number", "M": "date"}.get(dtype.kind, "category")


def _load(source: str | os.PathLike[str] | bytes | IO[Any]) -> tuple[Content, str]:
    """The content and name of a source, reading no further than the limit."""
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source), ""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        limits.check_bytes(size := path.stat().st_size)
        with path.open("rb") as file:
            if size >= WORTH_MAPPING:
                return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)), path.name
            return file.read(size or limits.MAX_BYTES + 1), path.name  # a pipe has no size
    try:
        return source.read(limits.MAX_BYTES + 1), ""
    except UnicodeError as error:
        raise DataError(
            _("The file was opened with the wrong encoding. Pass its path, or open it as binary.")
        ) from error


def _frozen(options: dict[str, Any]) -> dict[str, Any]:
    """Lists and dicts as the tuples that ReadOptions holds."""

    def pairs(name: str) -> Any:
        given = options.get(name) or ()
        return given.items() if isinstance(given, Mapping) else given

    missing = options.get("missing")
    if missing is not None:
        missing = tuple(map(str, [missing] if isinstance(missing, str | int | float) else missing))
    return options | {
        "missing": missing,
        "kinds": tuple((name, kind) for name, kind in pairs("kinds")),
        "orders": tuple((name, tuple(map(str, order))) for name, order in pairs("orders")),
    }
