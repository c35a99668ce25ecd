"""Dates and times in SPSS and Stata files. Both store numbers, and a format says what they count.

SPSS's WKDAY and MONTH hold 1 to 7 and 1 to 12, and Stata's %tg and %tb count periods that the file
does not define, so those stay numbers.
"""

import datetime
import re

import numpy as np
import pyarrow as pa

from dtengine.tables.units import DURATION, with_unit

SPSS_DAY = re.compile(r"([AEJS]?DATE|QYR|MOYR|WKYR)(\d|$)")
SPSS_MOMENT = re.compile(r"DATETIME|YMDHMS")
SPSS_TIME = re.compile(r"[DM]?TIME")
SPSS_DURATION = re.compile(r"[DM]TIME")  # TIME may be a time of day or a duration
STATA = re.compile(r"%-?(?:t(?P<period>[cCdwmqhy])|d)(?P<shown>.*)")
STATA_CLOCK = re.compile(r"(HH|Hh|hH|hh|MM|mm|SS|ss|\.s+|[aA]\.?[mM]\.?|[:._ ]|!.)+")
SPSS_ZERO, STATA_ZERO = np.datetime64("1582-10-14", "us"), np.datetime64("1960-01-01", "us")
MONTHS_IN = {"m": 1, "q": 3, "h": 6}
SECONDS_A_DAY = 86_400
# The months that began just after a leap second. Stata's %tC counts those seconds.
AFTER_LEAP_SECONDS = np.array(
    [f"{year}-07" for year in (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015)]
    + [f"{year}-01" for year in (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009)]
    + ["2017-01"],
    "datetime64[us]",
)
FIRST_DATE, LAST_DATE = np.datetime64("0001-01-01"), np.datetime64("9999-12-31T23:59:59.999999")
NO_DATE = np.datetime64("NaT", "us")
MAX_CLOCK_SECONDS = 100_000 * 3600  # the reader takes five digits of hours
MAX_SECONDS = 1e12  # a larger number is no date, and would overflow as microseconds


def has_time_format(format: str) -> bool:
    return any(each.match(format) for each in (SPSS_DAY, SPSS_MOMENT, SPSS_TIME, STATA))


def is_duration(format: str) -> bool:
    return bool(SPSS_DURATION.match(format))


def read_times(values: np.ndarray, format: str) -> pa.Array:
    """Timestamps, or text such as 30:00:00 for times of day and durations."""
    if SPSS_TIME.match(format):
        return _clock_texts(values)
    if stata := STATA.match(format):
        period = stata["period"] or "d"
        # A time of day is stored as a moment on the first day, and shown without that day.
        is_clock = period in "cC" and STATA_CLOCK.fullmatch(stata["shown"])
        if is_clock and not (np.abs(values) > 1000 * 365 * SECONDS_A_DAY).any():
            return _clock_texts(values / 1000)
        moments = _stata_moments(values, period)
    elif SPSS_DAY.match(format):
        moments = _after(SPSS_ZERO, np.floor(values / SECONDS_A_DAY) * SECONDS_A_DAY)
    else:
        moments = _after(SPSS_ZERO, values)
    return pa.array(np.where((moments >= FIRST_DATE) & (moments <= LAST_DATE), moments, NO_DATE))


def _stata_moments(values: np.ndarray, period: str) -> np.ndarray:
    """A week, month, quarter, half or year is read as its first day."""
    if period == "c":
        return _after(STATA_ZERO, values / 1000)
    if period == "C":
        leaps = np.sort(AFTER_LEAP_SECONDS - STATA_ZERO) / np.timedelta64(1, "s")
        n_passed = np.searchsorted(leaps + np.arange(len(leaps)), values / 1000, side="right")
        return _after(STATA_ZERO, values / 1000 - n_passed)
    counts = np.floor(values)
    if period == "d":
        return _after(STATA_ZERO, counts * SECONDS_A_DAY)
    if period == "w":  # every year has 52 weeks, of which the last is longer
        years, weeks = np.divmod(counts, 52)
        return _after(_months_from_1960(12 * years), 7 * weeks * SECONDS_A_DAY)
    return _months_from_1960(12 * (counts - 1960) if period == "y" else counts * MONTHS_IN[period])


def _months_from_1960(months: np.ndarray) -> np.ndarray:
    steps = np.where(np.abs(months) < 1e6, months, np.nan).astype("timedelta64[M]")
    return (STATA_ZERO.astype("datetime64[M]") + steps).astype("datetime64[us]")


def _after(start: np.ndarray | np.datetime64, seconds: np.ndarray) -> np.ndarray:
    """The moments `seconds` after `start`, to the millisecond, as floats are no more exact."""
    milliseconds = np.round(np.where(np.abs(seconds) < MAX_SECONDS, seconds, np.nan) * 1000)
    return start + milliseconds.astype("timedelta64[ms]")


def _clock_texts(seconds: np.ndarray) -> pa.Array:
    def text(value: float) -> str:
        if abs(value) < MAX_CLOCK_SECONDS:
            return with_unit(f"{value:.6f}".rstrip("0").rstrip("."), DURATION)
        return str(datetime.timedelta(seconds=value)) if abs(value) < MAX_SECONDS else ""

    distinct, places = np.unique(seconds, return_inverse=True)
    return pa.array(map(text, distinct.tolist()), pa.string()).take(places)
