"""Finds the order of ordinal categories, such as low, medium and high, when none is given."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from dtengine.runtime.language import _
from dtengine.tables import units
from dtengine.tables.model import ReaderFindings, quote
from dtengine.tables.spelling import FULL_WIDTH
from dtengine.tables.values.dates import MONTHS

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
_CHINESE_NUMBERS = (*"一二三四五六七八九十", "十一", "十二")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# Names that have an order, though a column of them is not taken as ordered unless someone says so.
CALENDARS = (
    MONTHS | {f"{name}月": month for month, name in enumerate(_CHINESE_NUMBERS, start=1)},
    {name[:end]: day for day, name in enumerate(_WEEKDAYS) for end in (2, 3, 4, 5, None)},
    {
        week + name: min(day, 6)
        for week in ("周", "週", "星期")
        for day, name in enumerate("一二三四五六日天")
    },
)
QUARTER = re.compile(r"[qh]([1-4])\W*(\d{4})")
AMOUNT = re.compile(
    rf"(?P<minus>(?<![\w%+ ])-{units.SIGNS}?)?"
    r"(?:(?P<grouped>[1-9]\d{0,2}(?:(?:,\d{3})+|(?:[ ']\d{3})+|(?:\.\d{3}){2,})(?!\d)(?:\.\d+)?)"
    r"|(?P<plain>\d+(?:[.,]\d+)?|(?<!\w)\.\d+))"
    r" ?(?P<word>[a-z]+|[千万亿](?![克米])|个月|[^\W\d]{1,2})?"
)
MULTIPLES = {"k": 1e3, "thousand": 1e3, "千": 1e3, "万": 1e4, "亿": 1e8}
MULTIPLES |= {"m": 1e6, "mn": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
# The reader does not convert months to days, but a rough length is enough to put them in order.
DAYS_IN = {"month": 30.4, "mo": 30.4, "个月": 30.4, "year": 365.25, "yr": 365.25, "年": 365.25}
BELOW = re.compile(
    r"^[<≤]|under|below|less|fewer|up ?to|before|younger|以[下内]|[小低少]于|不[足到满]"
)
ABOVE = re.compile(r"^[>≥]|\+|over|above|more|greater|after|older|以上|[大高多]于|超过")
NOTHING = re.compile(r"none|never|nothing|zero|no (?!answer|response|opinion)\w+|无|没有")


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
    name: str, column: pd.Series, order: tuple[str, ...] | None, findings: ReaderFindings
) -> pd.Series:
    """An ordered column. Values that `order` does not list come last, in their natural order."""
    listed = dict.fromkeys(map(str, order or ()))
    unlisted = natural_order([value for value in column.dropna().unique() if value not in listed])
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


def natural_order(texts: list[str]) -> list[str]:
    """By the calendar, or else by the amounts in them. Others come last, as first met."""
    plain = {text: text.translate(FULL_WIDTH).casefold() for text in texts}
    for ranks in CALENDARS:
        places = {text: ranks.get(plain[text].rstrip("."), np.inf) for text in texts}
        if 2 * np.isfinite(list(places.values())).sum() > len(texts):
            return sorted(texts, key=places.__getitem__)
    # One fraction with a comma, as in 1,5, shows that 1.500 has thousands.
    has_euro_style = any(re.search(r"\d,\d\d?(?!\d)|\d\.000 ?[-–€]", text) for text in texts)
    return sorted(texts, key=lambda text: _place(plain[text], has_euro_style))


def _place(text: str, points_group_thousands: bool) -> tuple[float, ...]:
    """A band such as "under $500" goes by its amount, and then by which side of it it is on."""
    text = QUARTER.sub(r"\2 q\1", text)
    if points_group_thousands:
        text = re.sub(r"(?<=\d)\.(?=\d{3}(?!\d))", "", text)
    found = list(AMOUNT.finditer(text))
    if not found:
        return (0, -2) if NOTHING.fullmatch(text) else (np.inf,)
    amounts = [_number(each) * (_size(each["word"]) or 1) for each in found]
    # In "10-20k" and "1 to 2 years", the word after the second number belongs to both.
    is_bare = _size(found[0]["word"]) is None
    if len(found) > 1 and is_bare and _number(found[0]) < _number(found[1]):
        amounts[0] *= _size(found[1]["word"]) or 1
    side = 0
    if len(found) == 1 and BELOW.search(text):
        side = -1
    elif len(found) == 1 and ABOVE.search(text):
        side = 1
    return amounts[0], side, *amounts[1:]


def _number(found: re.Match[str]) -> float:
    if grouped := found["grouped"]:
        digits = re.sub(r"[, '.]" if grouped.count(".") > 1 else r"[, ']", "", grouped)
    else:
        digits = found["plain"].replace(",", ".")
    return -float(digits) if found["minus"] else float(digits)


def _size(word: str | None) -> float | None:
    """What the word after a number multiplies it by, if it is a multiple or a unit."""
    word = units.plain_unit(word or "")
    for name in word, word[:1] if not word.isascii() else word:  # 年 in 3年以上
        if name in MULTIPLES:
            return MULTIPLES[name]
        if name in DAYS_IN:
            return DAYS_IN[name] * units.KNOWN["day"][1]
        if name in units.KNOWN:
            return units.KNOWN[name][1]
    return None
