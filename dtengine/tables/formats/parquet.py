"""Reads Parquet files. Their schema gives the columns' names and types, so no header is sought."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.tables import limits
from dtengine.tables.grid import Grid, ParsedFile
from dtengine.tables.model import ReaderFindings, quote


def read_parquet(data: bytes, findings: ReaderFindings) -> ParsedFile:
    try:
        return _read(data, findings)
    except DataError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise DataError(
            _("The Parquet file is damaged or cut off. Save or download it again.")
        ) from error


def _read(data: bytes, findings: ReaderFindings) -> ParsedFile:
    file = pq.ParquetFile(pa.BufferReader(data))
    metadata, schema = file.metadata, file.schema_arrow
    limits.check_shape(metadata.num_rows, len(schema))
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    limits.check_unpacked(sum(group.total_byte_size for group in groups))

    declared = {}
    for field in schema:
        if not _is_text(field.type) and not _is_scalar(field.type):
            text = N_("{name} was left out, because its type, {type}, is not supported.")
            findings.warn("columns", _(text, name=quote(field.name), type=field.type))
        elif not field.name.startswith("__index_level_"):
            declared[field.name] = field.type
    if not declared or not metadata.num_rows:
        raise DataError(_("The Parquet file has no rows or no usable column. Choose another file."))

    # Text stays packed until its full size is known: one long value can fill every row.
    texts = [name for name, kind in declared.items() if _is_text(kind)]
    # In nanoseconds, Spark's INT96 times would wrap around outside 1677 to 2262.
    file = pq.ParquetFile(
        pa.BufferReader(data), read_dictionary=texts, coerce_int96_timestamp_unit="us"
    )
    table = file.read(list(declared))
    table.validate(full=True)
    limits.check_unpacked(sum(map(_text_size, table.columns)))
    columns = [
        _convert(column, declared[name])
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    grid = Grid(columns, np.arange(len(table)) + 1)
    saved = (schema.metadata or {}).get(b"dtengine")
    return ParsedFile("parquet", grid, table.column_names, saved_reading=saved or "")


def _is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _is_scalar(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_null(kind)


def _text_size(column: pa.ChunkedArray) -> int:
    if not pa.types.is_dictionary(column.type) or not _is_text(column.type):
        return 0
    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in column.chunks)
    return sum(pc.sum(chunk).as_py() or 0 for chunk in lengths)


def _convert(column: pa.ChunkedArray, declared: pa.DataType) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_dictionary(declared) and _is_text(kind):
        return column.cast(pa.dictionary(pa.int32(), pa.string(), declared.ordered))
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return column.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_duration(kind):
        return pa.chunked_array([pa.array(column.to_pandas().astype("str"), pa.string())])
    if pa.types.is_decimal(kind):  # a direct cast can miss the nearest float
        return column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_floating(kind):
        return column if kind == pa.float64() else column.cast(pa.float32())
    if pa.types.is_integer(kind) and all(
        abs(n or 0) < 2**53 for n in pc.min_max(column).as_py().values()
    ):
        return column.cast(pa.int64())
    return column.cast(pa.string())
