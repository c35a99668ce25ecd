"""Parses dates, times of day and durations, and settles whether the day or the month is first."""

import datetime
import re
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.runtime.language import N_, _
from dtengine.tables.grid import to_mask
from dtengine.tables.model import ReaderFindings, ReadOptions
from dtengine.tables.recipe import AS_LEARNT
from dtengine.tables.spelling import FULL_WIDTH
from dtengine.tables.values.cells import Cells, matches, rewrite

MONTH_NAMES = (
    *(N_("January"), N_("February"), N_("March"), N_("April"), N_("May"), N_("June"), N_("July")),
    *(N_("August"), N_("September"), N_("October"), N_("November"), N_("December")),
)
MONTHS = {
    spelling.lower(): number
    for number, name in enumerate(MONTH_NAMES, start=1)
    for spelling in (name, name[:3], name[:4])
}
RESEMBLES_DATE = re.compile(
    r"\d{1,4} ?[-/.年／－] ?\d{1,2} ?[-/.月／－]|\d{4}[-/]\d\d$"
    r"|(\d\d?\w{0,2}[ -])?(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*\.?[ ,-]+\d",
    re.IGNORECASE,
)
RESEMBLES_TIME = re.compile(r"([上下]午 ?|-?\d+ days?,? \+?|-)?\d+[:：时点]\d|-?PT\d+H")
ISO_DURATION = r"^(-?)pt(\d+)h(\d\d)m([\d.]+)s$"  # as .ods holds those of a day or more
DURATION_NAME = re.compile(r"(?i)duration|elapsed|length|wait|spent|taken|时长|用时|耗时")
YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)")
CHINESE = re.compile(r"(\d{4}) ?年 ?(\d\d?) ?月(?: ?(\d\d?) ?[日号]?)?")
YEAR_AND_MONTH = re.compile(r"((?:19|20)\d\d)(?:[-/](?=\d\d)|\.)(\d\d?)()")
YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")
DAY_AND_NAME = re.compile(
    r"(?P<day>\d\d?)(st|nd|rd|th)?[ -](?P<month>[a-z]+)\.?[ ,-]+(?P<year>\d+)"
)
NAME_AND_DAY = re.compile(
    r"(?P<month>[a-z]+)\.?[ -]((?P<day>\d\d?)(st|nd|rd|th)?[ ,-]+)?(?P<year>\d{4})"
)
DAY_AND_TIME = r"^(?P<day>[^:]*?)(?P<time>\d\d?:.*)?$"
TIME = (
    r"^(?:(?:(?P<days>-?\d{1,5}) days?,? \+?)?"
    r"(?P<hour>\d{1,5}):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap]m)? ?"
    r"(?:z|utc|(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?)?$"
)
ZONED = r"(?i):[0-5]\d[^-+]*(z|utc|[+-]\d\d(:?\d\d)?)$"
UNUSUAL = r"[\x{ff01}-\x{ff5e}\x{202f}时点午]"
NO_DATE = np.datetime64("NaT", "us")
SERIAL_ZERO = np.datetime64("1899-12-30", "us")


@dataclass(frozen=True)
class Dates:
    """A column's distinct values, read with the day first and with the month first."""

    day_first: np.ndarray
    month_first: np.ndarray
    year_first: np.ndarray | None = None  # if every date is like 24/01/05

    @property
    def readable(self) -> np.ndarray:
        return ~np.isnat(self.day_first) | ~np.isnat(self.month_first)


def parse_dates(cells: Cells, known: np.ndarray) -> Dates:
    values = pc.if_else(known, cells.values, None)
    with suppress(pa.ArrowInvalid):  # unless all are ISO 8601. Failing is slow, so it starts small
        values[:10].cast(pa.timestamp("us"))
        moments = np.array(values.cast(pa.timestamp("us")))
        return Dates(moments, moments)
    values = pc.ascii_lower(rewrite(values.fill_null(""), UNUSUAL, _usual))
    # Days and times of day each have few distinct values, even where moments have millions.
    parts = pc.extract_regex(values, DAY_AND_TIME).flatten()
    days, times = (part.fill_null("").dictionary_encode() for part in parts)
    texts = (text.rstrip("t ,") for text in days.dictionary.to_pylist())
    readings = np.array(list(map(_readings, texts)), "datetime64[us]").T
    is_read = ~np.isnat(readings)
    if not is_read[2].any() or ((is_read[0] | is_read[1]) & ~is_read[2]).any():
        readings = readings[:2]
    return Dates(*(readings.take(days.indices, axis=1) + _clock(times.dictionary)[times.indices]))


def parse_seconds(cells: Cells, known: np.ndarray) -> np.ndarray:
    """Times of day and durations, in the unit that a model gives to a timedelta."""
    values = pc.ascii_lower(rewrite(cells.values, UNUSUAL, _usual))
    values = pc.replace_substring_regex(values, ISO_DURATION, r"\1\2:\3:\4")
    is_negative = matches(values, r"^-\d+:")
    sizes = _clock(pc.if_else(is_negative, pc.ascii_ltrim(values, "-"), values), np.inf)
    seconds = np.where(is_negative, -sizes, sizes) / np.timedelta64(1, "s")
    # 08:00-09:00 is a slot, not a time with a zone.
    return np.where(known & ~matches(values, ":.*[+-]"), seconds, np.nan)


def are_durations(cells: Cells, seconds: np.ndarray) -> bool:
    """Whether the values are lengths of time, rather than times of day."""
    is_long = ((seconds < 0) | (seconds > 86_400)).any() or matches(cells.values, "day").any()
    return bool(is_long or DURATION_NAME.search(cells.name))


def settle(
    cells: Cells, dates: Dates, options: ReadOptions, learnt: str | None, findings: ReaderFindings
) -> tuple[np.ndarray, str | None]:
    """The dates, and the order of their fields. In doubt, the order that a model `learnt`."""
    if learnt and options.day_first is None and options.year_first is None:
        settle(cells, dates, options, None, unaided := ReaderFindings())
        if unaided.questions or (learnt == "ymd" and dates.year_first is not None):
            options = replace(options, day_first=learnt != "mdy", year_first=learnt == "ymd")
            findings.warn("dates", _(AS_LEARNT, cell=cells.cite(dates.readable)))
    if (moments := _settle_year(cells, dates, options, findings)) is not None:
        return moments, "ymd"
    moments = _settle_order(cells, dates, options.day_first, findings)
    return moments, {True: "dmy", False: "mdy", None: None}[findings.day_first]


def _settle_year(
    cells: Cells, dates: Dates, options: ReadOptions, findings: ReaderFindings
) -> np.ndarray | None:
    """The dates read with the year first, or None. It asks if that reading spans fewer years."""
    if dates.year_first is None or options.year_first is False:
        return None
    if options.year_first:
        return dates.year_first
    if options.day_first is not None:
        return None
    is_read = ~np.isnat(dates.year_first)
    year_last = np.where(np.isnat(dates.day_first), dates.month_first, dates.day_first)
    n_first, n_last = (
        len(np.unique(moments[is_read].astype("datetime64[Y]")))
        for moments in (dates.year_first, year_last)
    )
    if n_last <= max(n_first, 2):
        return None
    twofold = is_read & ~np.isnat(year_last)
    example = twofold.argmax()
    findings.ask(
        "year_first",
        _("{cell} can be read in two ways. Is the year first or last?", cell=cells.cite(twofold)),
        (_("Year first: {date}", date=_spell(dates.year_first[example])), True),
        (_("Year last: {date}", date=_spell(year_last[example])), False),
    )
    return dates.year_first


def _settle_order(
    cells: Cells, dates: Dates, chosen: bool | None, findings: ReaderFindings
) -> np.ndarray:
    """Choose between day and month first by the dates that allow only one, or else ask."""
    if dates.day_first is dates.month_first:
        return dates.day_first
    by_day, by_month = ~np.isnat(dates.day_first), ~np.isnat(dates.month_first)
    only_day, only_month = by_day & ~by_month, by_month & ~by_day
    twofold = by_day & by_month & (dates.day_first != dates.month_first)
    day_first = chosen
    if only_day.any() != only_month.any():
        day_first = bool(only_day.any())
        if chosen not in (None, day_first):
            text = (
                N_("{cell} can only have the day first, so the column was read that way.")
                if day_first
                else N_("{cell} can only have the month first, so the column was read that way.")
            )
            findings.warn("dates", _(text, cell=cells.cite(only_day | only_month)))
    elif only_day.any():
        findings.warn(
            "dates",
            _(
                "The day is first in {by_day}, but the month in {by_month}. Write the dates in "
                "one way.",
                by_day=cells.cite(only_day),
                by_month=cells.cite(only_month),
            ),
        )
    if twofold.any() and day_first is None:
        first = twofold.argmax()
        findings.ask(
            "day_first",
            _(
                "{cell} can be read in two ways. Is the day or the month first?",
                cell=cells.cite(twofold),
            ),
            (_("Day first: {date}", date=_spell(dates.day_first[first])), True),
            (_("Month first: {date}", date=_spell(dates.month_first[first])), False),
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


def _usual(text: str) -> str:
    text = text.translate(FULL_WIDTH).replace("\u202f", " ")
    text = re.sub(r"(\d)[时点](\d\d?)分?(?:(\d\d?)秒)?", _with_colons, text)
    return re.sub(r"([上下])午 ?(.*)", lambda m: m[2] + ("am" if m[1] == "上" else "pm"), text)


def _with_colons(found: re.Match[str]) -> str:
    return f"{found[1]}:{found[2]:0>2}:{found[3] or '':0>2}"


def _readings(text: str) -> tuple[datetime.date | None, ...]:
    """The date in three readings: day first, month first, and two-digit year first."""
    day = None
    if found := YEAR_LAST.fullmatch(text):
        first, mark, second, year = found.groups()
        if mark == "/" or len(text) >= 8:  # 1.2.10 is a version
            year_first = _day(first, second, year) if len(year) == 2 else None
            return _day(year, second, first), _day(year, first, second), year_first
    elif found := YEAR_FIRST.fullmatch(text):
        day = _day(found[1], found[3], found[4])
    elif found := CHINESE.fullmatch(text) or YEAR_AND_MONTH.fullmatch(text):
        day = _day(*found.groups())
    elif found := DAY_AND_NAME.fullmatch(text) or NAME_AND_DAY.fullmatch(text):
        day = _day(found["year"], MONTHS.get(found["month"], 0), found["day"])
    return day, day, None


def _day(year: str, month: str | int, day: str | None) -> datetime.date | None:
    if len(year) not in (2, 4):
        return None
    # Excel's rule for two digits: 29 is 2029 and 30 is 1930.
    century = 0
    if len(year) == 2:
        century = 2000 if int(year) < 30 else 1900
    try:
        return datetime.date(century + int(year), int(month), int(day or 1))
    except ValueError:
        return None


def _clock(times: pa.Array, most_hours: float = 24) -> np.ndarray:
    """The time since midnight, in UTC if a zone is given."""
    found = pc.extract_regex(times, TIME)

    def number(name: str) -> np.ndarray:
        digits = pc.utf8_lpad(pc.struct_field(found, name), 1, "0")
        return np.asarray(pc.replace_substring(digits, ",", ".").cast(pa.float64()))

    def has(name: str, text: str) -> np.ndarray:
        return to_mask(pc.equal(pc.struct_field(found, name), text))

    hour, of_twelve = number("hour"), ~has("half", "")
    is_sound = hour <= np.where(of_twelve, 12, most_hours)
    hour = np.where(of_twelve, hour % 12 + np.where(has("half", "pm"), 12, 0), hour)
    zone = (60 * number("zone_hours") + number("zone_minutes")) * np.where(has("sign", "-"), -1, 1)
    seconds = (
        3600 * (24 * number("days") + hour) + 60 * (number("minute") - zone) + number("second")
    )
    return np.where(is_sound, np.round(seconds * 1e6), np.nan).astype("timedelta64[us]")


def _spell(moment: np.datetime64) -> str:
    day = moment.astype(datetime.datetime)
    return _(
        "{day} {month} {year}", day=day.day, month=_(MONTH_NAMES[day.month - 1]), year=day.year
    )
