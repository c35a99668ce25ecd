"""The part of an exported Python module that reads a row by its columns' recipes."""

import inspect

from dtengine.tables.values import spelling
from dtengine.tables.values.cells import NUMBER_GAPS, TEXT_GAPS

_SPELLING = inspect.getsource(spelling)
READING = (
    f"""
{_SPELLING[_SPELLING.index("# What is trimmed") :]}

TEXT_GAPS = {sorted(TEXT_GAPS)!r}
NUMBER_GAPS = TEXT_GAPS + {sorted(NUMBER_GAPS - TEXT_GAPS)!r}
"""
    + r"""MATCHERS = {
    name: matcher(about["categories"], TEXT_GAPS + about.get("markers", []), "merges" in about)
    for name, about in COLUMNS.items()
    if "categories" in about
}


def _values(row):
    row = {str(name): value for name, value in row.items()}
    others = {tidy(name).casefold(): value for name, value in row.items() if name not in COLUMNS}
    values = {}
    for name in COLUMNS:
        cell = row[name] if name in row else others.get(tidy(name).casefold())
        try:
            values[name] = _read(cell, name)
        except (KeyError, ValueError):
            raise ValueError(f"{cell!r} cannot be read as a value of {name!r}.") from None
    return values


def _read(cell, name):
    about = COLUMNS[name]
    try:
        if cell is None or cell != cell:
            return None
    except TypeError:  # pandas.NA
        return None
    if about["kind"] in ("category", "ordered"):
        is_whole = isinstance(cell, Real) and not isinstance(cell, Integral) and cell % 1 == 0
        return MATCHERS[name](str(int(cell) if is_whole else cell)) if name in MATCHERS else None
    if isinstance(cell, str) and tidy(cell).lower() in NUMBER_GAPS + about.get("markers", []):
        return None
    value = (_number if about["kind"] == "number" else _moment)(cell, about)
    if value != value or value in about.get("marked", ()):
        return None
    return value[:10] if about["kind"] == "date" else value


def _number(cell, about):
    text, unit = tidy(str(cell)).translate(FULL_WIDTH), ""
    if hasattr(cell, "total_seconds"):
        number, unit = cell.total_seconds(), "duration"
    elif isinstance(cell, Real):  # the float32 for 0.1 means 0.1
        number = float(text if type(cell).__name__ == "float32" else cell)
    elif clock := re.fullmatch(r"(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?", text):
        number, unit = 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3] or 0), "duration"
    elif found := re.fullmatch(r"(-?)([^-+.,\d]*)(-?[.,\d]+)(\D*)", text):
        digits, unit = found[3], found[2].strip() + found[4].strip()
        decimal = isinstance(cell, str) and about.get("decimal")
        if decimal == "," and re.fullmatch(r"-?(\d+|[1-9]\d?\d?(\.\d{3})+)(,\d+)?", digits):
            digits = digits.replace(".", "").replace(",", ".")
        elif decimal and re.fullmatch(r"-?[1-9]\d?\d?(,\d{3})+(\.\d*)?", digits):
            digits = digits.replace(",", "")
        number = float(found[1] + digits + {"%": "e-2", "‰": "e-3"}.get(unit, ""))
    else:
        number = float(text)
    is_bare = not unit and number not in about.get("marked", ())
    if is_bare and abs(number) > about.get("most", abs(number)):
        raise ValueError  # a percentage without its sign
    plain = re.sub(r"(?<=\w\w)s$", "", unit.lower()) if len(unit) > 1 else unit
    factor = about["units"][plain] if unit else 1
    return number if factor == 1 else float(f"{number * factor:.15g}")


def _moment(cell, about):
    if not isinstance(cell, datetime):
        text = tidy(str(cell))
        if found := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)( .*)?", text):
            fields = dict(zip(about["order"], map(int, found.groups()[:3])))
            year = fields["y"] + (2000 if fields["y"] < 30 else 1900 if fields["y"] < 100 else 0)
            text = f"{year:04}-{fields['m']:02}-{fields['d']:02}{found[4] or ''}"
        cell = datetime.fromisoformat(text)
    if cell.tzinfo:
        cell = cell.astimezone(timezone.utc)
    return cell.isoformat(" ", "microseconds")[:26]
"""
)
