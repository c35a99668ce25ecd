"""Parses numbers as people write them: with thousands separators, decimal commas and units."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtengine.runtime.language import N_, _
from dtengine.tables import units
from dtengine.tables.grid import to_mask
from dtengine.tables.model import ReaderFindings
from dtengine.tables.recipe import ColumnRecipe
from dtengine.tables.spelling import FULL_WIDTH
from dtengine.tables.units import CURRENCY, SHARES, SIGNS
from dtengine.tables.values.cells import Cells, matches, rewrite

UNITS = (
    rf"%|‰|{SIGNS}|°[CF]?|℃|[kcm]m|[km]g|[mg]|m[²³]|㎡|m[lL]|lbs?|ms|min|km/h|[KMGT]B"
    r"|K[Gg]|[KC]M|[万亿]?元|[万亿]|岁|[厘毫千]?[米克]|公斤|公里|平方米|分钟|小时|天|个月|[秒斤吨]|毫?升"
)
# A short word counts as a unit only after a space: "3 rooms", but not "3rd" or "3a".
WRITTEN = (
    rf"^(?P<open>\(?)(?P<sign>[+-]?) ?(?P<before>{CURRENCY})? ?(?P<inner>[+-]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*[\d.])?)(?P<exponent>[eE][+-]?\d+)?(?P<minus>-?)"
    rf"(?:(?P<after> ?(?:{UNITS})| [A-Za-zµ一-龥][A-Za-z一-龥/²³]{{0,7}})|(?P<scale>[KkM]))?"
    r"(?P<close>\)?)$"
)
WITH_POINT = r"^(\d*|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?$"
WITH_COMMA = r"^(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?$"
RESEMBLES_NUMBER = re.compile(rf"\W*+({CURRENCY})?\W*+\d")
LARGEST_EXACT = 2**53
# These are letters that touch the digits, as in 130K. After a space, K is a unit: 300 K.
SCALES = {"K": 3, "k": 3, "M": 6}
POWERS_OF_TEN = {"万": 4, "亿": 8} | {sign: -power for sign, power in SHARES.items()}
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
    padded = to_mask(pc.starts_with(values, "0")) & (np.asarray(pc.binary_length(values)) > 1)
    return (padded & to_mask(pc.ascii_is_decimal(values))) | are_inexact(values)


def are_inexact(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    digits = pc.ascii_ltrim(values, "+-0")
    is_above = to_mask(pc.greater(digits, str(LARGEST_EXACT)))
    return to_mask(pc.ascii_is_decimal(digits)) & (
        np.asarray(pc.binary_length(digits)) + is_above > 16
    )


def parse_numbers(
    cells: Cells, known: np.ndarray, chosen: str | None, usual: str | None
) -> Numbers:
    """The user's decimal mark comes first, then the column's own, then the table's usual one."""
    parts = _parts(cells.values)
    digits = parts["digits"]
    has = {name: to_mask(pc.not_equal(part, "")) for name, part in parts.items()}
    signs = sum(has[name].astype(int) for name in ("open", "sign", "inner", "minus"))
    sound = known & has["digits"] & (has["open"] == has["close"]) & (signs <= 1)
    if not matches(parts["scale"], "[Kk]").any():  # without thousands, M may be metres or months
        sound &= ~has["scale"]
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
    exponent = parts["exponent"]
    moves = [
        (part, sign, power)
        for part, powers in (("after", POWERS_OF_TEN), ("scale", SCALES))
        if has[part].any()
        for sign, power in powers.items()
    ]
    for part, sign, power in moves:
        # Moving the point in the text is exact, and dividing is not.
        is_moved = to_mask(pc.match_substring(parts[part], sign))
        own = pc.utf8_lpad(pc.utf8_ltrim(exponent.filter(is_moved), "eE+"), 1, "0").to_pylist()
        moved = pa.array([f"e{int(digits[:9]) + power}" for digits in own], pa.string())
        exponent = pc.replace_with_mask(exponent, pa.array(is_moved), moved)
    bare = pc.if_else(
        sound & (point | comma), pc.binary_join_element_wise(bare, exponent, ""), None
    )
    values = np.array(bare.cast(pa.float64()))
    signed = pc.binary_join_element_wise(parts["sign"], parts["inner"], parts["minus"], "")
    values[to_mask(pc.equal(signed, "-")) | has["open"]] *= -1
    values[np.isinf(values)] = np.nan
    after = pc.replace_substring_regex(parts["after"], "[万亿 ]", "")
    whole = not matches(bare, r"\.|[eE]").any() and not (np.abs(values) > LARGEST_EXACT).any()
    written = pc.binary_join_element_wise(parts["before"], after, "")
    return Numbers(values, whole, written, commas, twofold, mark)


def in_one_unit(
    cells: Cells, numbers: Numbers, learnt: ColumnRecipe | None, findings: ReaderFindings
) -> tuple[np.ndarray, str]:
    """The values in the model's unit, or else the most frequent one. NaN if not convertible."""
    values, written = numbers.values.copy(), numbers.units.dictionary_encode()
    codes, names = written.indices.to_numpy(), written.dictionary.to_pylist()
    is_read = ~np.isnan(values)
    is_bare = is_read & to_mask(pc.equal(numbers.units, ""))
    has_unit, unit = is_read & ~is_bare, ""
    if has_unit.any():
        unit = names[np.bincount(codes[has_unit], cells.counts[has_unit]).argmax()]
    if (
        unit.isalpha()
        and units.plain_unit(unit) not in units.KNOWN
        and 2 * cells.count(has_unit) < cells.count(is_read)
    ):
        unit = ""  # "5 more" among bare numbers
    unit = learnt.unit if learnt and learnt.unit else unit
    for code in np.unique(codes[has_unit]).tolist():
        factor, these = units.ratio(names[code], unit), has_unit & (codes == code)
        if learnt and not learnt.unit and factor is not None:
            factor = learnt.factor(names[code]) if factor == 1 else None
            if factor is None:
                raise learnt.refusal(cells.cite(these))
        values[these] = np.nan if factor is None else units.scaled(values[these], factor)
    lost = has_unit & np.isnan(values)
    if learnt and lost.any() and 2 * cells.count(lost) >= cells.count(is_read):
        raise learnt.refusal(cells.cite(lost))
    if unit in SHARES and is_bare.any() and (has_unit & ~lost).any():
        is_points = is_bare & (np.abs(values) > 1)
        factor = 10.0 ** -SHARES[unit] * ((learnt and learnt.factor(unit)) or 1)
        values[is_points] = units.scaled(values[is_points], factor)
        text = N_(
            "Check the scale of {cell}. Other cells have {sign}, so a number above 1 was read as "
            "if it had {sign} too, and any other number as a fraction."
        )
        findings.warn("numbers", _(text, cell=cells.cite(is_bare), sign=unit))
    return values, unit


def report_notation(cells: Cells, numbers: Numbers, findings: ReaderFindings) -> None:
    """Say how the marks were taken, or ask."""
    if numbers.twofold.any() and numbers.mark is None:
        example = cells.texts(numbers.twofold)[0]
        if "," in example:
            point, comma = (
                N_("Point: {number} has a thousands separator"),
                N_("Comma: {number} has decimal places"),
            )
        else:
            point, comma = (
                N_("Point: {number} has decimal places"),
                N_("Comma: {number} has a thousands separator"),
            )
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
            findings.tell(
                "numbers",
                _(
                    "{cell} was read as a number with a thousands separator.",
                    cell=cells.cite(grouped),
                ),
            )
    if numbers.commas.any():
        findings.decimal = ","


def _parts(values: pa.Array) -> dict[str, pa.Array]:
    """The pieces of each written number. All are empty for other text."""
    values = rewrite(values, r"[−–’\x{a0}\x{2009}\x{202f}\x{3000}\x{ff01}-\x{ffe5}]", _plain)
    found = pc.extract_regex(values, WRITTEN)
    names = [field.name for field in found.type]
    return {name: part.fill_null("") for name, part in zip(names, found.flatten(), strict=True)}


def _plain(text: str) -> str:
    return text.translate(TYPOGRAPHY)
