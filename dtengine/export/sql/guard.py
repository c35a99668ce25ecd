"""A WHERE clause that stops the query at a cell which SQL and the model would read differently.

SQL cannot repeat the reader. It takes the common forms, and must not guess at the others. Its
messages are not translated, so that a model has one query in every language.
"""

import unicodedata
from collections.abc import Iterator

import numpy as np

from dtengine.export.sql.dialects import Dialect, SQLite
from dtengine.export.sql.reading import is_among, parse, read
from dtengine.export.sql.settings import Check, checks_of_column, checks_of_query
from dtengine.model.columns import Column
from dtengine.model.models import Model
from dtengine.model.rows import thresholds_on
from dtengine.tables.spelling import FULL_WIDTH, PADDING, TRUTHS, code_of

COMMON_MISSING = ("", "?", "-", "n/a", "na", "nan", "nat", "none", "null")
SPACES = " \t\r\n\xa0\u3000"  # that may stand between words
_PADDING = PADDING.replace("\0", "")
_WIDE = {narrow: wide for wide, narrow in FULL_WIDTH.items()}


def guard(model: Model, columns: list[Column], dialect: Dialect, table: str) -> str:
    stops = [(test, dialect.text(text)) for test, text in checks_of_query(dialect, model, columns)]
    for column in columns:
        cell = f"t.{dialect.name(column.name)}"
        checks = _odd_spelling if column.categories else _odd_value
        for condition, problem in (
            *checks_of_column(dialect, column, cell),
            *checks(column, cell, dialect),
            *_points(column, cell, dialect, table),
            *_float32(model, column, cell, dialect),
        ):
            message = f"{dialect.text(problem + ' ')} || {dialect.as_text.format(cell)}"
            stops.append((condition, message))
    whens = "".join(
        f"\n  WHEN {condition}\n    THEN {dialect.failure.format(message)}"
        for condition, message in stops
    )
    return f"WHERE CASE{whens}\n  ELSE TRUE END\n" if whens else ""


def _odd_value(column: Column, cell: str, dialect: Dialect) -> Iterator[Check]:
    text, recipe = dialect.as_text.format(cell), column.recipe
    markers = dict.fromkeys([*COMMON_MISSING, *(marker.lower() for marker in recipe.markers)])
    is_filled = f"LOWER(TRIM({text})) NOT IN ({', '.join(map(dialect.text, markers))})"
    unread = f"{parse(dialect, column, cell)} IS NULL"
    if column.kind != "number":
        unread += f" OR {_has_more_than_a_time(cell, dialect)} OR {_is_irregular(cell, dialect)}"
        problem = f"{column.name} needs dates such as 2024-01-31, without a time zone, not:"
    else:
        if recipe.decimal == ",":
            unread += f" OR {dialect.is_text.format(cell)} AND TRIM({text}) LIKE '%.___'"
        problem = f"{column.name} needs plain numbers, not:"
    yield f"({unread}) AND {is_filled}", problem


def _has_more_than_a_time(cell: str, dialect: Dialect) -> str:
    """Whether more than a time follows the date. A cast would silently drop PM or +08:00."""
    rest = f"SUBSTR({dialect.as_iso_text.format(cell)}, 11)"
    rest = f"REPLACE(REPLACE({rest} || '|', '+00:00|', '|'), '+00|', '|')"
    has_more = f"""{dialect.trim.format(rest, "'T 0123456789:.'")} NOT IN ('|', 'Z|')"""
    if "zoned" in dialect.type_names:
        return f"{has_more} AND NOT {dialect.has_type(cell, 'zoned')}"
    return has_more


def _is_irregular(cell: str, dialect: Dialect) -> str:
    """Whether the text has 24:00, a second space or an impossible day, which SQL would misread."""
    text = dialect.as_iso_text.format(cell)
    is_irregular = f"{text} LIKE '___________24%' OR {text} LIKE '___________ %'"
    if isinstance(dialect, SQLite):  # it takes 30 February, until it has to count from there
        day = f"SUBSTR({text}, 1, 10)"
        return f"{is_irregular} OR DATE({day}, '+0 days') <> {day}"
    return is_irregular


def _odd_spelling(column: Column, cell: str, dialect: Dialect) -> Iterator[Check]:
    """Stops at a spelling that the model would match to a category, but SQL would not."""
    text = dialect.as_text.format(cell)
    rough = dialect.lower.format(dialect.trim.format(text, dialect.invisible(_PADDING)))
    for space in SPACES:
        rough = f"REPLACE({rough}, {dialect.invisible(space)}, '')"
    names = TRUTHS if column.form == "boolean" else column.marks or column.categories
    spellings = dict.fromkeys(each for name in names for each in _rough_spellings(name))
    resembles = f"{rough} IN ({', '.join(map(dialect.text, spellings))})"
    numbers = [float(name) for name in column.categories if code_of(name) == name]
    if numbers and column.form in ("word", "exact"):  # 07 and 7.00 are the category 7
        listed = ", ".join(map(dialect.number, numbers))
        resembles = f"({resembles} OR {dialect.as_number.format(text)} IN ({listed}))"
    is_known = is_among(dialect, column, read(dialect, column, cell), column.categories)
    yield (
        f"({is_known}) IS NOT TRUE\n    AND {resembles}",
        f"{column.name} needs the spellings of the training table, not:",
    )


def _rough_spellings(name: str) -> Iterator[str]:
    """Ways to write a category, in lower case and without spaces."""
    name = name.strip(_PADDING)
    code, cases = code_of(name) or name, [name, name.upper(), name.title(), name.lower()]
    forms = [*cases, *(each.translate(_WIDE) for each in cases), name.translate(FULL_WIDTH)]
    forms += [name + ".", name.rstrip(".。") or name]
    if not name.isascii():
        forms.append(name + "。")
    if code_of(name):
        forms += [code, code + ".0"]
    for form in (*forms, unicodedata.normalize("NFD", name)):
        bare = "".join(letter for letter in form if letter not in SPACES)
        yield bare.lower()
        yield bare.encode().lower().decode()  # SQLite lowers only ASCII


def _points(column: Column, cell: str, dialect: Dialect, table: str) -> Iterator[Check]:
    """Stops if most of a column has 3 for 3%, not 0.03. One large value alone may be meant."""
    if most := column.recipe.most_bare:
        size = f"ABS({read(dialect, column, cell)})"
        votes = f"SELECT SUM(CASE WHEN {size} > {most} THEN 1 WHEN {size} >= 0 THEN -1 END)"
        yield (
            f"{size} > {most}\n    AND ({votes} FROM {table} AS t) > 0",
            f"{column.name} needs fractions, such as 0.03 for 3%, not:",
        )


def _float32(model: Model, column: Column, cell: str, dialect: Dialect) -> Iterator[Check]:
    """Stops at a 4-byte float on a threshold. Its 0.1 is above 0.1 in SQL, but not in the model."""
    if column.kind != "number" or column.recipe.is_float32 or "float32" not in dialect.type_names:
        return
    thresholds = thresholds_on(model, model.columns.index(column))
    with np.errstate(over="ignore"):
        images = thresholds.astype(np.float32).astype(float)
    if moved := ", ".join(map(dialect.number, images[images != thresholds].tolist())):
        yield (
            f"{dialect.has_type(cell, 'float32')} AND {parse(dialect, column, cell)} IN ({moved})",
            f"{column.name} needs 8-byte floats, since a 4-byte one is on a threshold:",
        )
