"""Dates, with or without a time of day."""

import datetime
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.tables.cells import FULL_WIDTH, Cells, matches, rewrite
from dtengine.tables.model import Findings

MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {
    spelling: number
    for number, name in enumerate(MONTH_NAMES.split(), start=1)
    for spelling in (name, name[:3], name[:4])
}
RESEMBLES_DATE = re.compile(
    r"\d{1,4} ?[-/.年／－] ?\d{1,2} ?[-/.月／－]|\d{4}[-/]\d\d$"
    r"|(\d\d?\w{0,2}[ -])?(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*\.?[ ,-]+\d",
    re.IGNORECASE,
)
DATE_AND_TIME = r"^(?P<date>.*?)(?:[T ,]+(?P<time>\d\d?:\d\d.*))?$"
YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)")
CHINESE = re.compile(r"(\d{4}) ?年 ?(\d\d?) ?月(?: ?(\d\d?) ?[日号]?)?")
YEAR_AND_MONTH = re.compile(r"((?:19|20)\d\d)[-/](\d\d)()")
YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")
DAY_AND_NAME = re.compile(
    r"(?P<day>\d\d?)(st|nd|rd|th)?[ -](?P<month>[a-z]+)\.?[ ,-]+(?P<year>\d+)"
)
NAME_AND_DAY = re.compile(
    r"(?P<month>[a-z]+)\.?[ -]((?P<day>\d\d?)(st|nd|rd|th)?[ ,-]+)?(?P<year>\d{4})"
)
TIME = re.compile(
    r"(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)? ?(?:z|utc|([+-])(\d\d):?(\d\d)?)?"
)
NO_DATE = np.datetime64("NaT", "us")
SERIAL_ZERO = np.datetime64("1899-12-30", "us")


@dataclass(frozen=True)
class Dates:
    """A column's distinct values, read with the day first and with the month first."""

    day_first: np.ndarray
    month_first: np.ndarray

    @property
    def readable(self) -> np.ndarray:
        return ~np.isnat(self.day_first) | ~np.isnat(self.month_first)


def parse_dates(cells: Cells, known: np.ndarray) -> Dates:
    values = pc.if_else(known, cells.values, None)
    try:
        values[:100].cast(pa.timestamp("us"))  # failing is slow, so fail on a few
        moments = np.array(values.cast(pa.timestamp("us")))
        return Dates(moments, moments)
    except pa.ArrowInvalid:
        pass  # not all ISO 8601
    values = rewrite(
        values.fill_null(""), r"[\x{ff01}-\x{ff5e}]", lambda s: s.translate(FULL_WIDTH)
    )
    # Days and times of day each have few distinct values, even where moments have millions.
    parts = pc.extract_regex(pc.utf8_lower(values), "(?is)" + DATE_AND_TIME).flatten()
    days, times = (part.fill_null("").dictionary_encode() for part in parts)
    clock = np.array([_time(text) for text in times.dictionary.to_pylist()], "timedelta64[us]")
    readings = np.array([_readings(text) for text in days.dictionary.to_pylist()], "datetime64[us]")
    moments = readings[days.indices.to_numpy()] + clock[times.indices.to_numpy(), np.newaxis]
    return Dates(moments[:, 0], moments[:, 1])


def settle_order(cells: Cells, dates: Dates, chosen: bool | None, findings: Findings) -> np.ndarray:
    """Choose between day and month first by the dates that allow only one, or else ask."""
    by_day, by_month = ~np.isnat(dates.day_first), ~np.isnat(dates.month_first)
    only_day, only_month = by_day & ~by_month, by_month & ~by_day
    twofold = by_day & by_month & (dates.day_first != dates.month_first)
    day_first = chosen
    if only_day.any() != only_month.any():
        day_first = bool(only_day.any())
        if chosen not in (None, day_first):
            findings.warn(
                "dates",
                f"{cells.cite(only_day | only_month)} can only have the "
                f"{'day' if day_first else 'month'} first, so the column was read that way.",
            )
    elif only_day.any():
        findings.warn(
            "dates",
            f"The day is first in {cells.cite(only_day)}, but the month in "
            f"{cells.cite(only_month)}. Write the dates in one way.",
        )
    if twofold.any() and day_first is None:
        first = twofold.argmax()
        findings.ask(
            "day_first",
            f"{cells.cite(twofold)} can be read in two ways. Is the day or the month first?",
            (f"Day first: {_spell(dates.day_first[first])}", True),
            (f"Month first: {_spell(dates.month_first[first])}", False),
        )
    elif (twofold | only_day | only_month).any():
        findings.day_first = day_first
    use_day = only_day if day_first is False else by_day
    return np.where(use_day, dates.day_first, dates.month_first)


def dates_from_numbers(values: pa.Array) -> np.ndarray:
    """Years, 20240131 and spreadsheets' day counts, for a column that is said to hold dates."""
    moments = np.full(len(values), NO_DATE)
    for position in np.flatnonzero(matches(values, r"^(\d{4}|\d{8}|\d{5}(\.\d+)?)$")):
        text = values[position].as_py()
        if text.isdecimal() and len(text) != 5:
            moments[position] = _day(text[:4], text[4:6] or "1", text[6:]) or NO_DATE
        else:
            moments[position] = SERIAL_ZERO + np.timedelta64(round(float(text) * 86_400), "s")
    return moments


def _readings(text: str) -> tuple[datetime.date | None, datetime.date | None]:
    day = None
    if found := YEAR_LAST.fullmatch(text):
        first, mark, second, year = found.groups()
        if mark == "/" or len(text) >= 8:  # 1.2.10 is a version
            return _day(year, second, first), _day(year, first, second)
    elif found := YEAR_FIRST.fullmatch(text):
        day = _day(found[1], found[3], found[4])
    elif found := CHINESE.fullmatch(text) or YEAR_AND_MONTH.fullmatch(text):
        day = _day(*found.groups())
    elif found := DAY_AND_NAME.fullmatch(text) or NAME_AND_DAY.fullmatch(text):
        day = _day(found["year"], MONTHS.get(found["month"], 0), found["day"])
    return day, day


def _day(year: str, month: str | int, day: str | None) -> datetime.date | None:
    if len(year) not in (2, 4):
        return None
    # Excel's rule for two digits: 29 is 2029 and 30 is 1930.
    century = 0 if len(year) == 4 else 2000 if int(year) < 30 else 1900
    try:
        return datetime.date(century + int(year), int(month), int(day or 1))
    except ValueError:
        return None


def _time(text: str) -> datetime.timedelta | None:
    """The time since midnight, in UTC if a zone is given."""
    found = TIME.fullmatch(text or "0:00")
    if not found or int(found[1]) > (12 if found[4] else 24):
        return None
    hour, minute, second, half, sign, zone_hours, zone_minutes = found.groups("0")
    hours = int(hour) % 12 + 12 * (half == "pm") if found[4] else int(hour)
    zone = (60 * int(zone_hours) + int(zone_minutes)) * (-1 if sign == "-" else 1)
    return datetime.timedelta(hours=hours, minutes=int(minute) - zone, seconds=float(second))


def _spell(moment: np.datetime64) -> str:
    day = moment.astype(datetime.datetime)
    return f"{day.day} {MONTH_NAMES.split()[day.month - 1].title()} {day.year}"
