"""Categories: which words mark a gap, which spellings are one, and their order."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa

from dtengine.runtime.language import _
from dtengine.tables.model import Findings, listing, quote
from dtengine.tables.values.cells import DASHES, FULL_WIDTH, MOST_CATEGORIES, Cells, matches

SHORT_WORDS = frozenset(("no", "ok", "on", "up", "ja", "si", "sí", "да"))
# Where case carries meaning: AAA and Aaa, AaBb and aabb.
CASED_CODE = re.compile(r"(.)\1*|((.)\3)+")


def meant_as_values(cells: Cells, gaps: np.ndarray) -> np.ndarray:
    """The usual markers that this column uses as categories: - beside +, NA beside EU."""
    if not gaps.any():
        return gaps
    others = cells.values.filter(~gaps)
    meant: set[str] = set()
    for marker in set(cells.texts(gaps)):
        if marker in DASHES and matches(others, r"^[+＋±/-]+$|^\d\+$").any():
            meant.add(marker)
        elif marker in ("NA", "Na") and len(others) > 1:
            siblings = r"^[A-Z]{2}$" if marker == "NA" else r"^[A-Z][a-z]?$"
            if matches(others, siblings).mean() > 0.5:
                meant.add(marker)
        elif marker == "Nan" and len(others):  # a name; the marker is NaN or nan
            meant.add(marker)
    mask = gaps.copy()
    mask[gaps] = [marker in meant for marker in cells.texts(gaps)]
    return mask


def merge_spellings(cells: Cells, known: np.ndarray, findings: Findings) -> pa.Array:
    """The values, with each word in its commonest spelling."""
    if len(cells.values) > MOST_CATEGORIES:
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


def put_in_order(
    name: str, column: pd.Series, order: tuple[str, ...] | None, findings: Findings
) -> pd.Series:
    """An ordered column. With no order given, values go by their numbers, else as first met."""
    met = sorted(column.dropna().unique(), key=_leading_number)
    listed = dict.fromkeys(map(str, order or ()))
    unlisted = [value for value in met if value not in listed]
    if listed and unlisted:
        findings.warn(
            "options",
            _(
                "The order of {name} does not list {values}. Unlisted values were put last.",
                name=quote(name),
                values=", ".join(map(quote, unlisted[:5])),
            ),
        )
    return column.astype(pd.CategoricalDtype([*listed, *unlisted], ordered=True))


def word_of(text: str) -> str:
    """What the spellings of one word share. A code keeps its case."""
    text = text.translate(FULL_WIDTH)
    word = " ".join(text.casefold().split()).rstrip(".。")
    letters = sum(map(str.isalpha, word))
    if any(map(str.isdigit, word)) or (word.isascii() and CASED_CODE.fullmatch(word)):
        return text
    has_case = word != word.upper()
    return word if letters >= (3 if has_case else 1) or word in SHORT_WORDS else text


def _plainness(text: str) -> tuple[bool, int, bool]:
    return text.isascii(), -len(text), not text.isupper()


def _leading_number(text: str) -> tuple[float, int]:
    found = re.search(r"((?<!\w)-)?\d+(\.\d+)?", text)
    side = text.startswith((">", "≥")) - text.startswith(("<", "≤"))
    return (float(found[0]), side) if found else (np.inf, 0)
