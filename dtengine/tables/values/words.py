"""Categories: which words mark a gap, which spellings are one, and their order."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa

from dtengine.runtime.language import _
from dtengine.tables.model import Findings, listing, quote
from dtengine.tables.values.cells import DASHES, MOST_CATEGORIES, Cells, matches
from dtengine.tables.values.spelling import word_of

SIBLINGS = {"NA": r"^[A-Z]{2}$", "Na": r"^[A-Z][a-z]?$"}
REGIONS = r"^(EMEA|APAC|APJ|LATAM|MENA|ANZ|EU[A-Z]{0,2})$"  # beside which NA is North America
# Lowest first. A slash stands between words for one rank.
SCALES = (
    "none,very low/vlow,low,medium/med/mid/middle/moderate/normal/average,high,very high/vhigh",
    "very small/tiny,small,medium/med,large/big,very large/extra large/huge",
    "xxs,xs,s,m,l,xl,xxl/2xl,xxxl/3xl",
    "none,mild,moderate,severe,very severe/critical",
    "very poor/very bad,poor/bad,fair,average/ok,good,very good,excellent",
    "never,rarely/seldom,sometimes/occasionally,often/frequently,usually/very often,always",
    "strongly disagree,disagree,somewhat disagree,neutral/neither agree nor disagree,"
    "somewhat agree,agree,strongly agree",
    "very dissatisfied,dissatisfied,neutral,satisfied,very satisfied",
    "无,很低/极低,低,较低/偏低,中/中等/一般/正常,较高/偏高,高,很高/极高",
    "很差,差,较差,中/一般,良/良好/较好,好,优/优秀/很好",
    "小,中,大",
    "无,轻/轻度,中/中度,重/重度",
    "非常不满意/很不满意,不满意,一般,满意,非常满意/很满意",
    "非常不同意,不同意,一般/中立,同意,非常同意",
)


def meant_as_values(cells: Cells, gaps: np.ndarray) -> np.ndarray:
    """The usual markers that this column uses as categories: - beside +, NA beside EU."""
    others, meant = cells.values.filter(~gaps), gaps.copy()
    meant[gaps] = [_is_meant(marker, others) for marker in cells.texts(gaps)]
    return meant


def _is_meant(marker: str, others: pa.Array) -> bool:
    if marker in DASHES:
        return bool(matches(others, r"^[+＋±/-]+$|^\d\+$").any())
    if marker == "NA" and matches(others, REGIONS).any():
        return True
    if marker in SIBLINGS and len(others) > 1:
        return matches(others, SIBLINGS[marker]).mean() > 0.5
    return marker == "Nan" and len(others) > 0  # a name; the marker is NaN or nan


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


def known_order(values: pa.Array) -> tuple[str, ...] | None:
    """Three or more values, lowest first, if each is another rank of one well-known scale."""
    texts = values.unique().to_pylist() if len(values) < 50 else []
    for scale in SCALES if len(texts) > 2 else ():
        ranks = {word: i for i, rank in enumerate(scale.split(",")) for word in rank.split("/")}
        found = {ranks.get(re.sub("[_-]", " ", text.casefold()), -1): text for text in texts}
        if len(found) == len(texts) and -1 not in found:
            return tuple(found[rank] for rank in sorted(found))
    return None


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


def _plainness(text: str) -> tuple[bool, int, bool]:
    return text.isascii(), -len(text), not text.isupper()


def _leading_number(text: str) -> tuple[float, int]:
    found = re.search(r"((?<!\w)-)?\d+(\.\d+)?", text)
    side = text.startswith((">", "≥")) - text.startswith(("<", "≤"))
    return (float(found[0]), side) if found else (np.inf, 0)
