"""Units of measurement: which can be converted, and how a number is written with one."""

import re
from decimal import Decimal

import numpy as np

# These two are held as seconds.
TIME, DURATION = "time", "duration"
# These are held as fractions, as in a workbook: 3% is 0.03. With each, its power of ten.
SHARES = {"%": 2, "‰": 3}
# Spelled out, because Arrow takes milliseconds to compile a Unicode class, for each column.
SIGNS = "[$£¥€₹₩₽₺₫฿]"
CURRENCY = rf"(?:US|HK|NT|R)?{SIGNS}|USD|EUR|GBP|CNY|RMB|CHF|JPY"
_SIZES: tuple[dict[str, float], ...] = (
    {"mg 毫克": 1e-3, "g gram 克": 1, "kg kilo kilogram 千克 公斤": 1e3, "斤": 500}
    | {"oz": 28.349523125, "lb pound": 453.59237, "t tonne 吨": 1e6},
    {"mm 毫米": 1e-3, "cm 厘米": 1e-2, "m metre meter 米": 1, "km 千米 公里": 1e3}
    | {"in inch": 0.0254, "ft feet": 0.3048, "mi mile": 1609.344},
    {"ms": 1e-3, f"s sec second 秒 {TIME} {DURATION}": 1, "min minute 分钟": 60}
    | {"h hr hour 小时": 3600, "day 天": 86_400, "week 周": 604_800},
    {"month 个月": 1, "yr year 岁": 12},
    {"ml 毫升": 1e-3, "l L litre liter 升": 1},
    *({names: 1.0} for names in ("% ‰", "$ us$ usd", "€ eur", "£ gbp", "¥ 元 cny rmb", "°c ℃")),
    {"m² ㎡ 平方米": 1},
)
USUAL = ("kg", "m", "s", "year", "l")  # one for each thing that has several
# By spelling: what it measures, and its size.
KNOWN = {
    name: (measure, size)
    for measure, sizes in enumerate(_SIZES)
    for names, size in sizes.items()
    for name in names.split()
}


def plain_unit(unit: str) -> str:
    """Without capitals or a plural. A lone letter keeps its case: M is no metre."""
    return re.sub(r"(?<=\w\w)s$", "", unit.lower()) if len(unit) > 1 else unit


def ratio(unit: str, to: str) -> float | None:
    """How many of `to` there are in one `unit`, if both measure the same thing."""
    (measure, size), (wanted, per) = (KNOWN.get(u, (u, 1)) for u in map(plain_unit, (unit, to)))
    return size / per if measure == wanted else None


def is_one_of_many(unit: str) -> bool:
    """Whether the same thing is also measured in larger or smaller units."""
    return any(ratio(unit, other) not in (None, 1) for other in KNOWN) if unit else False


def is_unusual(unit: str) -> bool:
    """Whether another table may well hold the same thing in the usual unit, as kg for g."""
    return is_one_of_many(unit) and all(ratio(unit, usual) != 1 for usual in USUAL)


def scaled(values: np.ndarray, factor: float) -> np.ndarray:
    """The values times `factor`, rounded so that floating-point error crosses no threshold."""
    if factor == 1:
        return values
    distinct, places = np.unique(values * factor, return_inverse=True)
    return np.array([float(f"{value:.15g}") for value in distinct.tolist()])[places]


def is_prefix(unit: str) -> bool:
    """Whether it is a currency's sign, which stands before the digits."""
    return bool(re.fullmatch(CURRENCY, unit)) and not unit.isalpha()


def with_unit(digits: str, unit: str) -> str:
    """A number as its column writes it."""
    if not unit or not re.fullmatch(r"-?\d+(\.\d+)?(e[-+]\d+)?", digits):
        return digits
    number = Decimal(digits)
    sign = "-" if number < 0 else ""
    if unit in SHARES:
        return f"{number.scaleb(SHARES[unit]).normalize():f}{unit}"
    if unit in (TIME, DURATION) and abs(number) < 1e15:
        minutes, seconds = divmod(abs(number), 60)
        clock = f"{sign}{int(minutes) // 60}:{int(minutes) % 60:02}"
        if unit == TIME and not seconds:
            return clock
        padding = "0" if seconds < 10 else ""
        return f"{clock}:{padding}{seconds:f}"
    if is_prefix(unit):
        return f"{sign}{unit}{digits.removeprefix('-')}"
    space = " " if unit[0].isascii() else ""
    return f"{digits}{space}{unit}"
