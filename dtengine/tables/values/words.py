"""For a column of categories: which words mark a missing value, and which spellings are merged."""

from collections import defaultdict

import numpy as np
import pyarrow as pa

from dtengine.runtime.language import _
from dtengine.tables.model import ReaderFindings, listing, quote
from dtengine.tables.spelling import word_of
from dtengine.tables.values.cells import DASHES, MAX_CATEGORIES, Cells, matches

SIBLINGS = {"NA": r"^[A-Z]{2}$", "Na": r"^[A-Z][a-z]?$"}
REGIONS = r"^(EMEA|APAC|APJ|LATAM|MENA|ANZ|EU[A-Z]{0,2})$"  # beside which NA is North America


def meant_as_values(cells: Cells, is_missing: np.ndarray) -> np.ndarray:
    """The usual markers that this column uses as categories: - beside +, NA beside EU."""
    others, meant = cells.values.filter(~is_missing), is_missing.copy()
    meant[is_missing] = [_is_meant(marker, others) for marker in cells.texts(is_missing)]
    return meant


def _is_meant(marker: str, others: pa.Array) -> bool:
    if marker in DASHES:
        return bool(matches(others, r"^[+＋±/-]+$|^\d\+$").any())
    if marker == "NA" and matches(others, REGIONS).any():
        return True
    if marker in SIBLINGS and len(others) > 1:
        return matches(others, SIBLINGS[marker]).mean() > 0.5
    return marker == "Nan" and len(others) > 0  # a name; the marker is NaN or nan


def merge_spellings(cells: Cells, known: np.ndarray, findings: ReaderFindings) -> pa.Array:
    """The values, with each word in its most frequent spelling."""
    if len(cells.values) > MAX_CATEGORIES:
        return cells.values
    texts = cells.values.to_pylist()
    groups = defaultdict(list)
    for position in np.flatnonzero(known).tolist():
        groups[word_of(texts[position])].append(position)
    merged = []
    for group in groups.values():
        if len(group) > 1:
            kept = max(group, key=lambda p: (cells.counts[p], _plainness(texts[p])))
            others = [position for position in group if position != kept]
            written = ", ".join(quote(texts[p]) for p in others)
            merged.append(_("{written} as {kept}", written=written, kept=quote(texts[kept])))
            for position in others:
                texts[position] = texts[kept]
    if not merged:
        return cells.values
    listed = listing(merged[:5], len(merged), "; ")
    findings.tell(
        "merged",
        _(
            "Spellings were merged in {column}: {spellings}.",
            column=quote(cells.name),
            spellings=listed,
        ),
    )
    return pa.array(texts, pa.string())


def _plainness(text: str) -> tuple[bool, int, bool]:
    return text.isascii(), -len(text), not text.isupper()
