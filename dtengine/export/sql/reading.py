"""SQL that reads a table's cell as the model's feature does, and tests it for categories."""

from collections.abc import Sequence

from dtengine.export.sql.dialects import Dialect
from dtengine.model.columns import Column
from dtengine.model.wording import shown_value
from dtengine.tables import units
from dtengine.tables.spelling import TRUTHS, code_of


def read(dialect: Dialect, column: Column, cell: str) -> str:
    """A cell in the form that thresholds and `is_among` compare with, or NULL if it is missing."""
    if column.marks:
        return _read_mark(dialect, column, cell)
    if column.kind in ("category", "ordered"):
        text = dialect.as_text.format(cell)
        forms = {"code": dialect.as_number.format(cell), "exact": text}
        return forms.get(column.form, _in_any_case(text))
    value = parse(dialect, column, cell)
    for marked in column.marked:
        marker = marked if column.kind == "number" else str(shown_value(column, marked))
        value = f"NULLIF({value}, {dialect.threshold(column, marker)})"
    return value


def _read_mark(dialect: Dialect, column: Column, cell: str) -> str:
    """In a column that is either marked or blank, NULL is a blank and not a missing value."""
    text, whens = _in_any_case(f"COALESCE({dialect.as_text.format(cell)}, '')"), ""
    for name in column.categories:
        cells = [dialect.text(each) for each, means in column.marks.items() if means == name]
        whens += f" WHEN {_is_in(text, cells)} THEN {dialect.text(name)}"
    return f"CASE{whens} END"


def parse(dialect: Dialect, column: Column, cell: str) -> str:
    """A number or a date, or NULL for a cell that is none."""
    if column.kind != "number":
        return _parse_date(dialect, column, cell)
    number, text = dialect.as_number.format(cell), dialect.as_text.format(cell)
    if is_clock(column):
        seconds = f"COALESCE({number}, {dialect.as_seconds.format(text)})"
        return _by_type(dialect, cell, "interval", dialect.interval_seconds.format(text), seconds)
    if dialect.exact_double:
        return _by_type(dialect, cell, "double", dialect.exact_double.format(cell), number)
    return number


def is_clock(column: Column) -> bool:
    return column.recipe.unit in (units.TIME, units.DURATION)


def _parse_date(dialect: Dialect, column: Column, cell: str) -> str:
    cast = (dialect.as_date if column.kind == "date" else dialect.as_time).format
    moment = (
        f"CASE WHEN {dialect.as_iso_text.format(cell)} LIKE '____-__-__%' THEN {cast(cell)} END"
    )
    if column.recipe.has_zone:
        return _by_type(dialect, cell, "zoned", cast(dialect.in_utc.format(cell)), moment)
    return moment


def _by_type(dialect: Dialect, cell: str, name: str, if_so: str, otherwise: str) -> str:
    """`if_so` for a column of the type `name`, in a database that has such a type."""
    if name not in dialect.type_names:
        return otherwise
    return f"CASE WHEN {dialect.has_type(cell, name)} THEN {if_so} ELSE {otherwise} END"


def is_among(dialect: Dialect, column: Column, value: str, names: Sequence[str]) -> str:
    """Whether `value`, which comes from `read`, is one of the categories `names`."""
    if column.form != "exact":
        return _is_in(value, _literals(dialect, column, names))
    # East may be written EAST, also beside categories whose case matters.
    words = [n for n in names if n in column.words and n.lower() != n.upper()]
    others = [n for n in names if n not in column.words or n.lower() == n.upper()]
    is_other = _is_in(value, _literals(dialect, column, others))
    if not words:
        return is_other
    is_word = _is_in(_in_any_case(value), [dialect.text(word.lower()) for word in words])
    return f"({is_word} OR {is_other})" if others else is_word


def _in_any_case(text: str) -> str:
    return f"LOWER(TRIM({text}))"


def _is_in(value: str, literals: list[str]) -> str:
    if len(literals) > 1:
        return f"{value} IN ({', '.join(literals)})"
    return f"{value} = {literals[0]}" if literals else "FALSE"


def _literals(dialect: Dialect, column: Column, names: Sequence[str]) -> list[str]:
    form = column.form
    if form == "code":
        codes = (code_of(name) or "" for name in names)
        return [c if c.lstrip("-").isdecimal() else dialect.number(float(c)) for c in codes]
    if form == "boolean":
        truths = {TRUTHS[name.lower()] for name in names}
        return [dialect.text(word) for word, truth in TRUTHS.items() if truth in truths]
    # A missing value turns a column's 2 into 2.0.
    floats = [f"{n}.0" for n in names if n.isdecimal() and f"{n}.0" not in column.categories]
    return [dialect.text(name.lower() if form == "word" else name) for name in (*names, *floats)]
