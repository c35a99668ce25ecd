"""Reads Weka's ARFF files, dense or sparse, which declare their columns' names and types."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _, ngettext
from dtengine.tables import limits
from dtengine.tables.grid import Grid, ParsedFile, grid_from_rows, to_mask
from dtengine.tables.model import ReaderFindings, quote

START = re.compile(rb"(?:\s++|%[^\n]*+)*+@(relation|attribute)\s", re.IGNORECASE)
QUOTED = r"'(?:[^'\\]|\\.)*+'|\"(?:[^\"\\]|\\.)*+\""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
TOKEN = re.compile(rf"{QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
NEEDS_TOKENS = re.compile(r"""['"{%\s]""")
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
JAVA_DATE = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
JAVA_DATE |= {"dd": "%d", "d": "%d", "HH": "%H", "hh": "%I", "mm": "%M", "ss": "%S"}
JAVA_DATE |= {"SSS": "%f", "a": "%p", "Z": "%z"}
MISSING = "\0"  # a bare ?, as opposed to the text '?'


@dataclass(frozen=True)
class Attribute:
    name: str
    type: str  # numeric, nominal, string or date
    details: tuple[str, ...]  # the nominal values, or the date format


def read_arff(data: bytes, findings: ReaderFindings) -> ParsedFile:
    lines = _lines(data)
    attributes = []
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if not line.lower().startswith("@relation"):
            attributes.append(_attribute(number, line))
            limits.check_shape(0, len(attributes))
    # Counting the rows that are not indented is enough to refuse a long file before reading it.
    n_rows = pc.count_substring_regex(pa.scalar(data), r"\n[^\s%@]").as_py()
    limits.check_shape(n_rows, len(attributes))
    zeros = [a.details[0] if a.type == "nominal" else "0" for a in attributes]
    grid = grid_from_rows(
        ((n, _row(n, line, zeros, findings)) for n, line in lines), keep_blank=True
    )
    if not attributes or not len(grid):
        raise DataError(_("The ARFF file has no rows after @data, or was cut off. Save it again."))
    columns = [
        _typed(attribute, column, grid, findings)
        for attribute, column in zip(attributes, grid.columns, strict=True)
    ]
    return ParsedFile(
        "arff", Grid(columns, grid.rows), [attribute.name for attribute in attributes]
    )


def _lines(data: bytes) -> Iterator[tuple[int, str]]:
    for number, raw in enumerate(io.BytesIO(data), start=1):
        line = raw.decode().strip()
        if line and not line.startswith("%"):
            yield number, line


def _tokens(text: str) -> list[str]:
    return [token for token in TOKEN.findall(text) if not token.startswith("%")]


def _unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda found: ESCAPES.get(found[1], found[1]), token[1:-1])


def _attribute(number: int, line: str) -> Attribute:
    found = ATTRIBUTE.fullmatch(line)
    if found and (tokens := _tokens(found[2])):
        name, kind = _unquote(found[1]), tokens[0].lower()
        if kind == "{" and tokens[-1] == "}" and len(tokens) > 2:
            return Attribute(name, "nominal", tuple(dict.fromkeys(map(_unquote, tokens[1:-1]))))
        if kind in ("numeric", "real", "integer"):
            return Attribute(name, "numeric", ())
        if kind in ("string", "date"):
            return Attribute(name, kind, tuple(map(_unquote, tokens[1:])))
    raise DataError(
        _(
            "Line {line} of the ARFF file, {text}, does not declare a numeric, nominal, string or "
            "date attribute. Correct it or remove the attribute.",
            line=number,
            text=quote(line),
        )
    )


def _row(number: int, line: str, zeros: list[str], findings: ReaderFindings) -> list[str]:
    if NEEDS_TOKENS.search(line):
        tokens = _tokens(line)
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            tokens = tokens[:-3]
            if all(note.topic != "weights" for note in findings.notes):
                findings.warn(
                    "weights", _("Row weights, as on line {line}, were ignored.", line=number)
                )
        if tokens[:1] == ["{"] and tokens[-1] == "}":
            return _sparse_row(number, tokens[1:-1], zeros)
        cells = list(map(_cell, tokens))
    else:
        cells = [MISSING if cell in ("?", "") else cell for cell in line.rstrip(",").split(",")]
    if len(cells) != len(zeros):
        raise DataError(
            ngettext(
                "Line {line} has {n} value for {attributes}.",
                "Line {line} has {n} values for {attributes}.",
                len(cells),
                line=number,
                attributes=ngettext("{n} attribute", "{n} attributes", len(zeros)),
            )
            + " "
            + _(
                "Put quotation marks around a value with spaces. "
                "If the file was cut off, save it again."
            )
        )
    return cells


def _cell(token: str) -> str:
    return MISSING if token == "?" else _unquote(token)


def _sparse_row(number: int, tokens: list[str], zeros: list[str]) -> list[str]:
    cells = list(zeros)
    try:
        for index, token in zip(tokens[::2], tokens[1::2], strict=True):
            cells[int(index)] = _cell(token)
    except (ValueError, IndexError) as error:
        raise DataError(
            _("Line {line} is not a list of attribute numbers and values. Correct it.", line=number)
        ) from error
    return cells


def _typed(
    attribute: Attribute, cells: pa.ChunkedArray, grid: Grid, findings: ReaderFindings
) -> pa.ChunkedArray:
    is_missing = pc.equal(cells, MISSING)
    if pc.any(is_missing).as_py():
        findings.markers[attribute.name].add("?")
    cells = pc.if_else(is_missing, None, cells).combine_chunks()
    if attribute.type == "string":
        return pa.chunked_array([cells])
    if attribute.type == "nominal":
        declared = pa.array(attribute.details)
        typed = pa.DictionaryArray.from_arrays(pc.index_in(cells, declared), declared)
    elif attribute.type == "numeric":
        typed = pa.array(pd.to_numeric(cells.to_pandas(), errors="coerce"), from_pandas=True)
    else:
        typed = _dates(cells, attribute)
    wrong = to_mask(pc.and_(typed.is_null(), cells.is_valid()))
    if wrong.any():
        first = int(wrong.argmax())
        raise DataError(
            _(
                "{cell} on line {line} does not fit the {type} attribute {name}. Correct the "
                "value or the declaration, or write ? for a missing value.",
                cell=quote(cells[first].as_py()),
                line=grid.rows[first],
                type=attribute.type,
                name=quote(attribute.name),
            )
        )
    return pa.chunked_array([typed])


def _dates(cells: pa.Array, attribute: Attribute) -> pa.Array:
    layout = re.sub(
        r"'([^']*)'|([A-Za-z])\2*",
        lambda found: found[1] or JAVA_DATE.get(found[0], found[0]),
        " ".join(attribute.details),
    )
    try:
        read = pd.to_datetime(
            cells.to_pandas(), format=layout or "ISO8601", errors="coerce", utc=True
        )
    except (ValueError, re.error) as error:
        raise DataError(
            _(
                "The date format of {name} cannot be read. Use yyyy-MM-dd.",
                name=quote(attribute.name),
            )
        ) from error
    return pa.array(read).cast(pa.timestamp("us"), safe=False)
