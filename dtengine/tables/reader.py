"""The two ways to read a table: `parse_table` for the dashboard and `read_table` for scripts.

Both choose the file's format, find its header and type its columns. `parse_table` returns what is
in doubt as notes and questions, which `read_table` turns into warnings and errors.
"""

import os
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.tables import exact, frame_units, limits
from dtengine.tables.formats import arff, labelled, packed, parquet, web_page, workbook
from dtengine.tables.formats.delimited import SeparatedText
from dtengine.tables.formats.encoding import detect_encoding, plain_lines, to_utf8
from dtengine.tables.grid import Grid, ParsedFile
from dtengine.tables.layout import reshaping, written
from dtengine.tables.layout.body import distinct_names, lay_out
from dtengine.tables.model import ReaderFindings, ReadOptions, Table, quote
from dtengine.tables.recipe import PLAIN
from dtengine.tables.roles import declared_weight
from dtengine.tables.units import DURATION, TIME
from dtengine.tables.values.frame import read_columns
from dtengine.tables.values.numeric import table_decimal

Content = bytes | memoryview | str

AUTOMATIC = ReadOptions()
MARKUP = re.compile(
    rb'\s*(<(\?xml|!doctype|html|table|meta)\b|(\[\s*)?\{\s*"[^"\n]*"\s*:|\{\\rtf|%PDF-)',
    re.IGNORECASE,
)


def parse_table(data: Content, name: str = "", options: ReadOptions = AUTOMATIC) -> Table:
    """Read a file's bytes, or pasted text. The content decides the format, not the name."""
    limits.check_bytes(len(data))
    if not (data.strip() if isinstance(data, str) else re.search(rb"\S", data)):
        if name:
            raise DataError(_("{file} is empty. Choose one with data.", file=quote(name)))
        raise DataError(_("The table is empty. Choose one with data."))
    findings, read_again = ReaderFindings(), partial(_written_cells, data, options)
    source, options, names, body, header_row = _open_and_lay_out(data, options, findings)
    limits.check_shape(len(body), len(names))
    # Formats that declare their columns write numbers as a comma-separated file does.
    separator = "," if source.names else source.separator
    decimal = options.decimal or table_decimal(body.columns, separator)
    columns, cells = dict(zip(distinct_names(names, findings), body.columns, strict=True)), None
    if options.as_written:
        cells = _as_text(columns)
        columns = {name: columns[name] for name in columns if name in dict(options.kinds)}
    frame = read_columns(columns, body.rows, options, decimal, findings)
    roles = {name: r for name, r in (findings.roles | dict(options.roles)).items() if name in frame}
    if roles:
        frame.attrs["roles"] = roles
    decimal = decimal or findings.decimal or "."
    dtypes = frame.dtypes.to_dict()
    understood = ReadOptions(
        sheet=source.sheet,
        encoding=None if "encoding" in findings.questions else source.encoding,
        separator=source.separator,
        header_row=header_row,
        decimal=None if source.names or "decimal" in findings.questions else decimal,
        missing=tuple(sorted(set().union(*findings.markers.values()))),
        column_missing=tuple((name, tuple(sorted(findings.markers[name]))) for name in frame),
        day_first=None if "day_first" in findings.questions else findings.day_first,
        year_first=options.year_first,
        merge_spellings=options.merge_spellings,
        choice_lists=options.choice_lists,
        roles=tuple(roles.items()),
        labels=options.labels,
        kinds=tuple(
            (name, _kind(dtype, findings.recipes[name].unit)) for name, dtype in dtypes.items()
        ),
        recipes=tuple(each for each in findings.recipes.items() if each[1] != PLAIN),
        orders=tuple(
            (column, tuple(dtype.categories))
            for column, dtype in dtypes.items()
            if _kind(dtype) == "ordered"
        ),
    )
    return Table(
        frame,
        source.format,
        source.sheets,
        understood,
        notes=tuple(findings.notes),
        questions=tuple(findings.questions.values()),
        cells=cells,
        marked_missing=findings.marked_missing,
        read_written=read_again,
    )


def read_table(
    source: str | os.PathLike[str] | bytes | IO[Any],
    *,
    units: Mapping[str, str] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Read a path, bytes or an open file into a typed DataFrame.

    The options are the fields of `ReadOptions`; lists and dicts do for its tuples. Doubts are
    issued as warnings, and an ambiguity raises a `DataError` that names the option to give.
    `units` converts columns to the units that it gives, such as `{"weight": "kg"}`.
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
    if units:
        frame_units.convert(table.frame, units)
    for text in frame_units.cautions(table.frame, units or {}):
        warnings.warn(text, stacklevel=2)
    if weight := declared_weight(table.frame):
        text = _(
            "The file is weighted by {name}. Pass that column as sample_weight, not as a feature.",
            name=quote(weight),
        )
        warnings.warn(text, stacklevel=2)
    return table.frame


def _open_and_lay_out(
    data: Content, options: ReadOptions, findings: ReaderFindings
) -> tuple[ParsedFile, ReadOptions, Sequence[str], Grid, int | None]:
    """Every step that decides which cells are the table, so that a second reading agrees."""
    source = _open(data, options, findings)
    options = exact.under(options, source)
    source = reshaping.upright(source, options, findings)
    names, body, header_row = lay_out(source, options, findings)
    if options.class_counts:
        names = distinct_names(names, findings)
        names, body = reshaping.with_a_row_for_each_class(names, body, options.class_counts)
    return source, options, names, body, header_row


def _written_cells(data: Content, options: ReadOptions) -> pd.DataFrame:
    findings = ReaderFindings()
    names, body = _open_and_lay_out(data, options, findings)[2:4]
    return _as_text(dict(zip(distinct_names(names, findings), body.columns, strict=True)))


def _as_text(columns: Mapping[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: written.texts(cells) for name, cells in columns.items()}, copy=False)


def _open(data: Content, options: ReadOptions, findings: ReaderFindings) -> ParsedFile:
    if isinstance(data, str):  # a paste never ends its last line
        lines = plain_lines(data.encode(errors="replace"))
        return replace(_open_text(lines, options, findings), unfinished=False)
    if (data := packed.unpack(bytes(data), findings)).startswith(workbook.SIGNATURES):
        return workbook.read_workbook(data, options.sheet, findings)
    # A column of a text file may be named PAR1, but no control character follows it.
    if re.match(rb"PAR1[\0-\x08\x0e-\x1f]", data):
        return parquet.read_parquet(data, findings)
    if labelled.START.match(data):
        return labelled.read_labelled(data, options, findings)
    encoding = options.encoding or detect_encoding(data, findings)
    source = _open_text(plain_lines(to_utf8(data, encoding)), options, findings)
    return replace(source, encoding=encoding)


def _open_text(lines: bytes, options: ReadOptions, findings: ReaderFindings) -> ParsedFile:
    if arff.START.match(lines):
        return arff.read_arff(lines, findings)
    if web_page.START.match(lines) and options.separator is None:
        return web_page.read_web_page(lines)
    if MARKUP.match(lines) and options.separator is None:
        raise DataError(
            _(
                "This is a document, a web page, XML or JSON, not a table of rows and columns. "
                "Open it in a spreadsheet program and save it as .xlsx or CSV."
            )
        )
    text = SeparatedText(lines, options.separator, options.verbatim)
    grid = text.split(findings)
    blank: list[int] = []
    if options.as_written:
        blank = np.setdiff1d(text.rows_with_cells(), grid.rows, assume_unique=True).tolist()
    unfinished = not lines.endswith(b"\n")
    return ParsedFile(
        "csv", grid, separator=text.separator, blank_rows=blank, unfinished=unfinished
    )


def _kind(dtype: Any, unit: str = "") -> str:
    if unit in (TIME, DURATION):
        return unit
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

    def texts(given: Any) -> tuple[str, ...]:
        return tuple(map(str, [given] if isinstance(given, str | int | float) else given))

    return options | {
        "missing": None if options.get("missing") is None else texts(options["missing"]),
        "class_counts": texts(options.get("class_counts") or ()),
        "kinds": tuple((name, kind) for name, kind in pairs("kinds")),
        "roles": tuple((name, role) for name, role in pairs("roles")),
        "labels": tuple((name, label) for name, label in pairs("labels")),
        "orders": tuple((name, texts(order)) for name, order in pairs("orders")),
        "column_missing": tuple((name, texts(cells)) for name, cells in pairs("column_missing")),
    }
