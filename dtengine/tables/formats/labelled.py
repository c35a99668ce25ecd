"""SPSS and Stata files, with what they declare: labels, formats, scales and the row weight.

A child process reads them, since a damaged file can crash pyreadstat.
"""

import re
import struct
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _, ngettext
from dtengine.tables.formats import labelled_dates
from dtengine.tables.formats.labelled_text import decode_texts
from dtengine.tables.formats.spss_dictionary import Dictionary, read_dictionary
from dtengine.tables.formats.workbook import run_child
from dtengine.tables.grid import Grid, ParsedFile, is_filled, to_mask
from dtengine.tables.model import ReaderFindings, ReadOptions, quote
from dtengine.tables.spelling import code_of, tidy
from dtengine.tables.units import DURATION
from dtengine.tables.values.order import known_order

START = re.compile(rb"\$FL[23]@|<stata_dta>|[h-s][\x01\x02]\x01")
STATA_IN_UTF8 = re.compile(rb"<stata_dta><header><release>(?!117)")  # from Stata 14


@dataclass(frozen=True)
class Variable:
    """A column as the file describes it."""

    name: str
    label: str
    format: str
    is_text: bool
    is_ordinal: bool
    value_labels: dict[str, str]  # by code, lowest first
    is_decoded: bool = False  # its cells are text already, and not one character for each byte


@dataclass
class Declarations:
    """How the file wants its columns read, by their names."""

    kinds: dict[str, str] = field(default_factory=dict)
    orders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    column_missing: dict[str, tuple[str, ...]] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)

    def as_options(self) -> ReadOptions:
        pairs = {option: tuple(by_name.items()) for option, by_name in vars(self).items()}
        return ReadOptions(**pairs)  # type: ignore[arg-type]


def read_labelled(data: bytes, options: ReadOptions, findings: ReaderFindings) -> ParsedFile:
    kind = "sav" if data.startswith(b"$") else "dta"
    try:
        report, grid = run_child("labelled_child.py", data, kind)
        dictionary = read_dictionary(data) if kind == "sav" else _stata_dictionary(data)
    except (DataError, struct.error, IndexError) as error:
        text = _("The file is damaged, cut off or too large. Save its table as CSV.")
        raise DataError(text) from error
    if not len(grid):
        raise DataError(_("The table is empty. Choose one with data."))
    stored = [Variable(**fields) for fields in report["variables"]]
    texts = (text for pair in zip(stored, grid.columns, strict=True) for text in _texts(*pair))
    decoded, encoding = decode_texts(texts, options.encoding, dictionary.encodings, findings)

    declared, names, columns = Declarations(), [], []
    for as_stored, cells in zip(stored, grid.columns, strict=True):
        variable = _decoded(as_stored, decoded)
        if variable.is_text and not variable.is_decoded:
            cells = _replaced(cells, decoded)
        if as_stored.name == dictionary.weight and not variable.is_text:
            declared.roles[variable.name] = "weight"
            cells = cells if options.as_written else _weights(variable.name, cells, findings)
        elif labelled_dates.has_time_format(variable.format) and not variable.is_text:
            cells = _times(variable, cells, options, declared, findings)
        else:
            cells = _with_labels(variable, cells, options, declared, findings)
        if variable.label not in ("", variable.name):
            declared.labels[variable.name] = variable.label
        names.append(variable.name)
        columns.append(cells)
    return ParsedFile(
        kind, Grid(columns, grid.rows), names, encoding, declared=declared.as_options()
    )


def _stata_dictionary(data: bytes) -> Dictionary:
    """Stata gives weights to each command, not to the file."""
    return Dictionary(weight="", encodings=("utf-8",) if STATA_IN_UTF8.match(data) else ())


def _texts(variable: Variable, cells: pa.ChunkedArray) -> list[str]:
    """All of a variable's text that is in the file's encoding."""
    texts = [variable.name, variable.label, *variable.value_labels, *variable.value_labels.values()]
    if variable.is_text and not variable.is_decoded:
        texts += cells.filter(pc.invert(pc.string_is_ascii(cells))).unique().to_pylist()
    return texts


def _decoded(variable: Variable, decoded: dict[str, str]) -> Variable:
    def read(text: str) -> str:
        return tidy(decoded.get(text, text))

    # A blank label is no label: it names nothing, and would be read as a missing value.
    labels = {decoded.get(code, code): read(label) for code, label in variable.value_labels.items()}
    labels = {code: label for code, label in labels.items() if label}
    return replace(
        variable, name=read(variable.name), label=read(variable.label), value_labels=labels
    )


def _replaced(cells: pa.ChunkedArray, replacements: dict[str, str]) -> pa.ChunkedArray:
    encoded = cells.combine_chunks().dictionary_encode()
    texts = [replacements.get(text, text) for text in encoded.dictionary.to_pylist()]
    return pa.chunked_array([pa.array(texts, pa.string()).take(encoded.indices)])


def _numbers(cells: pa.ChunkedArray) -> np.ndarray:
    return np.array(pc.if_else(is_filled(cells), cells, None).cast(pa.float64()))


def _weights(name: str, cells: pa.ChunkedArray, findings: ReaderFindings) -> pa.ChunkedArray:
    findings.tell("weight", _("The file is weighted by {name}.", name=quote(name)))
    if (is_unusable := ~(_numbers(cells) >= 0)).any():
        text = ngettext(
            "In {n} row, {name} is missing or negative. It was read as 0, as SPSS does.",
            "In {n} rows, {name} is missing or negative. It was read as 0, as SPSS does.",
            is_unusable.sum(),
            name=quote(name),
        )
        findings.warn("weights", text)
    return pc.if_else(is_unusable, "0", cells)


def _times(
    variable: Variable,
    cells: pa.ChunkedArray,
    options: ReadOptions,
    declared: Declarations,
    findings: ReaderFindings,
) -> pa.ChunkedArray:
    numbers = _numbers(cells)
    times = labelled_dates.read_times(numbers, variable.format)
    if labelled_dates.is_duration(variable.format):
        declared.kinds[variable.name] = DURATION
    if pa.types.is_timestamp(times.type) and dict(options.kinds).get(variable.name) == "number":
        return cells
    if (is_lost := to_mask(times.is_null()) & ~np.isnan(numbers)).any():
        text = N_(
            "{name} has values such as {value} that are not dates. They were read as missing."
        )
        value = cells[is_lost.argmax()].as_py()
        findings.warn("dates", _(text, name=quote(variable.name), value=value))
    return pa.chunked_array([times])


def _with_labels(
    variable: Variable,
    cells: pa.ChunkedArray,
    options: ReadOptions,
    declared: Declarations,
    findings: ReaderFindings,
) -> pa.ChunkedArray:
    """Labels in place of codes, unless the codes are amounts of which a few have a name."""
    name, labels = variable.name, variable.value_labels
    if not labels and not (variable.is_ordinal and variable.is_text):
        return cells
    kind = dict(options.kinds).get(name, "ordered" if name in dict(options.orders) else None)
    codes = set(cells.unique().to_pylist()) - {""}
    # A label such as "2" for 2 says that the code is an amount, unless it is a step of a scale.
    named = {code for code in codes & labels.keys() if code_of(labels[code]) != code}
    is_scale = variable.is_ordinal and (variable.is_text or (named and codes <= labels.keys()))
    if not named and not is_scale:
        return cells
    if named == codes and all(code_of(labels[code]) for code in codes):
        return _replaced(cells, labels)  # such as 1 for 2019 and 2 for 2020
    if kind not in (None, "category", "ordered"):
        return cells
    if kind is None and named != codes and not is_scale and not options.as_written:
        code = next(code for code in reversed(labels) if code in named)
        text = N_(
            "{name} keeps its codes, because only some of them have a label, such as {code} "
            "for {label}."
        )
        findings.warn("labels", _(text, name=quote(name), code=code, label=quote(labels[code])))
        return cells

    cells = _replaced(cells, labels)
    order = None
    if kind == "ordered" or (kind is None and is_scale):
        in_order = sorted(codes | labels.keys(), key=str if variable.is_text else float)
        order = tuple(dict.fromkeys(labels.get(code, tidy(code)) for code in in_order))
        if not labels:  # text has no codes to go by, and "high" comes before "low"
            order = known_order(pa.array(order)) or order
    elif kind is None and len(cells) >= options.rows_for_order:
        order = known_order(cells.filter(is_filled(cells)))
    declared.kinds[name] = "ordered" if order else "category"
    if order:
        declared.orders[name] = order
    if options.missing is None:  # "N/A" is an answer, or the file would declare its code missing
        declared.column_missing[name] = ()
    return cells
