"""Types all of a table's columns, in parallel, and puts them in one frame with their recipes."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa
from msgspec.structs import replace

from dtengine.runtime.language import _
from dtengine.runtime.threads import parallel_map
from dtengine.tables.model import ReaderFindings, ReadOptions, quote
from dtengine.tables.recipe import attach
from dtengine.tables.values import doubts
from dtengine.tables.values.columns import ColumnReader


def read_columns(
    columns: dict[str, pa.ChunkedArray],
    rows: np.ndarray,
    options: ReadOptions,
    decimal: str | None,
    findings: ReaderFindings,
) -> pd.DataFrame:
    for name in dict(options.orders + options.kinds + options.column_missing):
        if name not in columns and not options.as_written:
            text = _("An option names the column {name}, but there is none.", name=quote(name))
            findings.warn("absent column", text)
    readers = {name: ColumnReader(name, rows, options, decimal) for name in columns}
    n_cells = len(rows) * len(columns)
    typed = parallel_map(lambda name: readers[name].read(columns[name]), [*columns], n_cells)
    for reader in readers.values():
        findings.add(reader.findings)
    frame = pd.DataFrame(dict(zip(columns, typed, strict=True)), copy=False)
    doubts.check_last_row(frame, rows[-1], findings)
    by_lower_case = defaultdict(list)
    for name in columns:
        by_lower_case[name.lower()].append(name)
    for names in by_lower_case.values():
        if len(names) == 1:
            continue
        for name, twin in zip(names, names[::-1], strict=True):
            findings.recipes[name] = replace(findings.recipes[name], twin=twin)
    attach(frame, findings.recipes)
    return frame
