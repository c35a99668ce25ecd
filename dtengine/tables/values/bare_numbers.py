"""The fast path for a column that holds only plain numbers and missing values.

Arrow's cast reads such a column 20 times faster than the rules in `numeric`.
"""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.tables.grid import is_filled, to_mask
from dtengine.tables.values.cells import NUMBER_MISSING
from dtengine.tables.values.numeric import LARGEST_EXACT, are_codes

USUAL_MISSING = (
    "NaN",
    *(case(marker) for marker in NUMBER_MISSING for case in (str, str.upper, str.title)),
)


def read_bare_numbers(
    column: pa.ChunkedArray, decimal: str | None, missing: tuple[str, ...] | None
) -> tuple[np.ndarray, set[str]] | None:
    """The numbers and the missing-value markers that were met, or None for any other column."""
    # A cast that fails is slow, so the first cells are tried alone.
    is_long = len(column) > 1_000 and is_filled(column[:1_000]).any()
    if is_long and not read_bare_numbers(column[:1_000], decimal, missing):
        return None
    texts = pc.ascii_trim(column.fill_null(""), " \t")
    is_missing = to_mask(
        pc.is_in(texts, pa.array(USUAL_MISSING if missing is None else ("", *missing)))
    )
    markers = set()
    if is_missing.any():
        markers = set(texts.filter(is_missing).unique().to_pylist()) - {""}
        texts = pc.if_else(is_missing, None, texts)
    if decimal != "." and pc.any(pc.match_substring(texts, ".")).as_py():
        return None  # a point may group thousands
    if decimal == ",":
        texts = pc.replace_substring(texts, ",", ".")
    try:
        values = np.array(texts.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    if not (np.isfinite(values) | is_missing).all() or is_missing.all():
        return None
    is_whole = values == np.floor(values)
    may_be_code = np.abs(values) >= LARGEST_EXACT
    if is_whole.all() and to_mask(pc.ascii_is_decimal(pc.ascii_ltrim(texts, "+-"))).all():
        with suppress(pa.ArrowInvalid):  # too large
            values, may_be_code = np.array(pc.ascii_ltrim(texts, "+").cast(pa.int64())), False
    may_be_code |= is_whole & to_mask(pc.starts_with(texts, "0"))
    has_codes = np.any(may_be_code) and are_codes(texts.filter(may_be_code)).any()
    return None if has_codes else (values, markers)
