"""The two ways in: `parse_table` for the dashboard and `read_table` for scripts."""

import io
import os
from pathlib import Path
from typing import IO, Any

import chardet
import pandas as pd

from dtengine.errors import DataError
from dtengine.tables import limits
from dtengine.tables.model import ReadOptions, Table

AUTOMATIC = ReadOptions()


def parse_table(data: bytes | str, name: str = "", options: ReadOptions = AUTOMATIC) -> Table:
    """Read a file's bytes, or pasted text."""
    limits.check_bytes(len(data))
    if isinstance(data, bytes):
        data = data.decode(options.encoding or chardet.detect(data)["encoding"] or "utf-8")
    separator = options.separator or ("\t" if "\t" in data else ",")
    try:
        frame = pd.read_csv(io.StringIO(data), sep=separator)
    except ValueError as error:
        raise DataError(f"{name or 'The file'} is not a table: {error}") from error
    return Table(frame, "csv", (), ReadOptions(separator=separator, header_row=1), (), ())


def read_table(source: str | os.PathLike[str] | bytes | IO[Any], **options: Any) -> pd.DataFrame:
    """Read a path, bytes or an open file into a typed DataFrame."""
    if isinstance(source, str | os.PathLike):
        source = Path(source).read_bytes()
    data = source if isinstance(source, bytes) else source.read()
    return parse_table(data, "", ReadOptions(**options)).frame
