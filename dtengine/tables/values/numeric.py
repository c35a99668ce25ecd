"""Numbers as people write them."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.runtime.language import N_, _
from dtengine.tables.grid import to_mask
from dtengine.tables.model import Findings, quote
from dtengine.tables.values.cells import FULL_WIDTH, Cells, matches, rewrite

# Spelled out, because Arrow takes milliseconds to compile a Unicode class, for each column.
SIGNS = "[$£¥€₹₩₽₺₫฿]"
CURRENCY = rf"(?:US|HK|NT|R)?{SIGNS}|USD|EUR|GBP|CNY|RMB|CHF|JPY"
UNITS = (
    rf"%|‰|{SIGNS}|°[CF]?|℃|[kcm]m|[km]g|[mg]|m[²³]|㎡|m[lL]|lbs?|ms|min|km/h|[KMGT]B"
    r"|[万亿]?元|[万亿]|岁|[厘毫千]?[米克]|公斤|公里|平方米|分钟|小时|天"
)
# A short word counts as a unit only after a space: "3 rooms", but not "3rd" or "3a".
WRITTEN = (
    rf"^(?P<open>\(?)(?P<sign>[+-]?) ?(?P<before>{CURRENCY})? ?(?P<inner>[+-]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*[\d.])?)(?P<exponent>[eE][+-]?\d+)?(?P<minus>-?)"
    rf"(?P<after> ?(?:{UNITS})| [A-Za-zµ一-龥][A-Za-z一-龥/²³]{{0,7}})?(?P<close>\)?)$"
)
WITH_POINT = r"^(\d*|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?$"
WITH_COMMA = r"^(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?$"
RESEMBLES_NUMBER = re.compile(rf"\W*+({CURRENCY})?\W*+\d")
LARGEST_EXACT = 2**53
TYPOGRAPHY = FULL_WIDTH | str.maketrans("−–’￥￡\xa0\u2009\u202f\u3000", "--'¥£    ")


@dataclass(frozen=True)
class Numbers:
    """A column's distinct values as numbers, with NaN for what is not one."""

    values: np.ndarray
    whole: bool
    units: pa.Array
    commas: np.ndarray  # read with a decimal comma
    twofold: np.ndarray  # 1.234 or 1,234, which could be read either way
    mark: str | None  # the decimal mark for those, if anything settles it


def table_decimal(columns: list[pa.ChunkedArray], separator: str | None) -> str | None:
    """The decimal mark that the table's first rows show or its separator implies."""
    height = max(10, min(500, 4_000 // len(columns)))
    heads = [column[:height].combine_chunks() for column in columns if column.type == pa.string()]
    shown = set()
    values = pa.concat_arrays(heads).unique() if heads else None
    if values and (separator != "," or matches(values, "[,，][0-9０-９]").any()):
        digits = _parts(pc.utf8_trim_whitespace(values))["digits"]
        point, comma = matches(digits, WITH_POINT), matches(digits, WITH_COMMA)
        shown = {"."} if (point & ~comma & matches(digits, r"\.\d")).any() else set()
        shown |= {","} if (comma & ~point & matches(digits, ",")).any() else set()
    if separator == ",":
        return None if shown == {","} else "."
    if not shown and separator in (" ", "|"):
        return "."
    return shown.pop() if len(shown) == 1 else None


def are_codes(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Digits that are not an amount: a leading zero, or more of them than a float holds."""
    is_digits = pc.ascii_is_decimal(values)
    lengths = np.asarray(pc.binary_length(values))
    padded = to_mask(pc.starts_with(values, "0")) & (lengths > 1)
    inexact = lengths + to_mask(pc.greater(values, str(LARGEST_EXACT))) > 16
    return to_mask(is_digits) & (padded | inexact)


def parse_numbers(
    cells: Cells, known: np.ndarray, chosen: str | None, usual: str | None
) -> Numbers:
    """The user's decimal mark comes first, then the column's own, then the table's usual one."""
    parts = _parts(cells.values)
    digits = parts["digits"]
    has = {name: to_mask(pc.not_equal(part, "")) for name, part in parts.items()}
    signs = sum(has[name].astype(int) for name in ("open", "sign", "inner", "minus"))
    sound = known & has["digits"] & (has["open"] == has["close"]) & (signs <= 1)
    point, comma = sound & matches(digits, WITH_POINT), sound & matches(digits, WITH_COMMA)
    twofold = point & comma & matches(digits, "[.,]")
    # Nobody groups thousands before an exponent.
    point &= ~(twofold & has["exponent"] & matches(digits, ","))
    comma &= ~(twofold & has["exponent"] & point)
    if chosen == ".":
        comma &= point
    twofold &= point & comma
    only_point, only_comma = point & ~comma, comma & ~point

    if only_point.any() != only_comma.any():
        usual = "." if only_point.any() else ","
    elif only_point.any():
        usual = None
    elif matches(parts["before"], "^[$£¥]").any():
        usual = "."
    mark = chosen or usual
    commas = only_comma | (twofold & (mark == ","))

    bare = pc.replace_substring_regex(digits, "[ ']", "")
    by_comma = pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", ".")
    bare = pc.if_else(commas, by_comma, pc.replace_substring(bare, ",", ""))
    bare = pc.if_else(point | comma, pc.binary_join_element_wise(bare, parts["exponent"], ""), None)
    values = np.array(bare.cast(pa.float64()))
    signed = pc.binary_join_element_wise(parts["sign"], parts["inner"], parts["minus"], "")
    values[to_mask(pc.equal(signed, "-")) | has["open"]] *= -1
    values[np.isinf(values)] = np.nan
    units = pc.binary_join_element_wise(parts["before"], parts["after"], "")
    if has["after"].any():
        for word, exponent in (("万", 4), ("亿", 8)):
            scaled = matches(units, word)
            values[scaled] = np.round(values[scaled] * 10**exponent, 6)
        units = pc.replace_substring_regex(units, "[万亿]", "")
    whole = not matches(bare, "[.eE]").any() and not (np.abs(values) > LARGEST_EXACT).any()
    return Numbers(values, whole, pc.utf8_trim_whitespace(units), commas, twofold, mark)


def report_notation(cells: Cells, numbers: Numbers, findings: Findings) -> None:
    """Say how marks and units were taken, or ask."""
    read = ~np.isnan(numbers.values)
    if numbers.twofold.any() and numbers.mark is None:
        example = cells.texts(numbers.twofold)[0]
        if "," in example:
            point, comma = N_("Point: {number} has thousands"), N_("Comma: {number} has a fraction")
        else:
            point, comma = N_("Point: {number} has a fraction"), N_("Comma: {number} has thousands")
        cell = cells.cite(numbers.twofold)
        findings.ask(
            "decimal",
            _("{cell} can be read in two ways. Which is the decimal mark?", cell=cell),
            (_(point, number=example), "."),
            (_(comma, number=example), ","),
        )
    elif numbers.twofold.any():
        grouped = numbers.twofold & matches(cells.values, r"\." if numbers.mark == "," else ",")
        if grouped.any():
            findings.tell("numbers", _("{cell} was read as thousands.", cell=cells.cite(grouped)))
    if numbers.commas.any():
        findings.decimal = ","
    units = pc.unique(numbers.units.filter(read)).to_pylist()
    if unit := max(units, key=len, default=""):
        bare = read & to_mask(pc.equal(numbers.units, ""))
        text = _(
            "{unit} was dropped from the numbers of {column}.",
            unit=quote(unit),
            column=quote(cells.name),
        )
        if bare.any() and unit in ("%", "‰"):
            findings.warn(
                "numbers", text + " " + _("Check the scale of {cell}.", cell=cells.cite(bare))
            )
        else:
            findings.tell("numbers", text)


def _parts(values: pa.Array) -> dict[str, pa.Array]:
    """The pieces of each written number. All are empty for other text."""
    values = rewrite(values, r"[−–’\x{a0}\x{2009}\x{202f}\x{3000}\x{ff01}-\x{ffe5}]", _plain)
    found = pc.extract_regex(values, WRITTEN)
    names = [field.name for field in found.type]
    return {name: part.fill_null("") for name, part in zip(names, found.flatten(), strict=True)}


def _plain(text: str) -> str:
    return text.translate(TYPOGRAPHY)
