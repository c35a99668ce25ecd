"""How each database spells names, values and the reading of a column."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from dtengine.model.columns import Column
from dtengine.model.wording import shown_value
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.tables.values import units
from dtengine.tables.values.spelling import TRUTHS, code_of

MOST_ARGUMENTS = 100  # SQLite allows a function 127
_DECIMAL = "'^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$|^-?Infinity$|^NaN$'"
_CLOCK = "'^[0-9]+:[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?$'"


def batches(items: Sequence[Any], size: int) -> list[Sequence[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


@dataclass(frozen=True)
class Dialect:
    """In the templates, {0} and {1} stand for expressions."""

    title: str
    float_type: str = "DOUBLE"
    text_type: str = "TEXT"
    infinity: str = "CAST('{0}Infinity' AS DOUBLE)"
    exponent: str = "e0"  # without one, a literal is a decimal and may round differently
    as_number: str = "NULLIF(TRY_CAST({0} AS DOUBLE), 'NaN')"  # NULL for what is no number
    as_seconds: str = (  # of text, and NULL unless it is h:mm or h:mm:ss
        f"CASE WHEN REGEXP_MATCHES({{0}}, {_CLOCK}) THEN EPOCH(CAST({{0}} AS INTERVAL)) END"
    )
    as_date: str = "CAST({0} AS DATE)"
    as_time: str = "CAST({0} AS TIMESTAMP)"
    failure: str = "CAST(ERROR({0}) AS BOOLEAN)"
    type_of: str = "TYPEOF({0})"
    type_names: dict[str, str] = field(
        default_factory=lambda: {"text": "VARCHAR", "float32": "FLOAT"}
    )
    types_dates: bool = True
    same: str = "{0} IS NOT DISTINCT FROM {1}"  # in a form that a join can hash
    greatest: str = "GREATEST"
    recurses: bool = True
    # An ordinary join loses the table's order in DuckDB, where people rely on it.
    restores_order: bool = False
    preface: str = ""

    def name(self, name: str) -> str:
        self._refuse(name, "\0")
        return '"' + name.replace('"', '""') + '"'

    def text(self, text: str) -> str:
        self._refuse(text, "\0")
        return "'" + text.replace("'", "''") + "'"

    def number(self, number: float) -> str:
        if math.isinf(number):
            return self.infinity.format("-" * (number < 0))
        text = repr(number + 0.0)
        return text if "e" in text else text + self.exponent

    def literal(self, value: Any) -> str:
        if isinstance(value, int):  # booleans too
            return str(value).upper()
        return self.number(value) if isinstance(value, float) else self.text(value)

    def largest(self, values: Sequence[str]) -> str:
        if len(values) > MOST_ARGUMENTS:
            return self.largest([*map(self.largest, batches(values, MOST_ARGUMENTS))])
        return f"{self.greatest}({', '.join(values)})" if len(values) > 1 else values[0]

    def threshold(self, column: Column, value: Any) -> str:
        if column.kind == "number":
            return self.number(value)
        keyword = "DATE " if column.kind == "date" else "TIMESTAMP "
        return keyword * self.types_dates + self.text(value)

    def as_text(self, cell: str) -> str:
        return f"CAST({cell} AS {self.text_type})"

    def has_type(self, cell: str, name: str) -> str:
        return f"{self.type_of.format(cell)} = '{self.type_names[name]}'"

    def categories(self, column: Column, names: Sequence[str]) -> list[str]:
        """The literals that stand for them."""
        form = column.form
        if form == "code":
            codes = (code_of(name) or "" for name in names)
            return [c if c.lstrip("-").isdecimal() else self.number(float(c)) for c in codes]
        if form == "boolean":
            truths = {TRUTHS[name.lower()] for name in names}
            return [self.text(word) for word, truth in TRUTHS.items() if truth in truths]
        # A gap turns a column's 2 into 2.0.
        floats = [f"{n}.0" for n in names if n.isdecimal() and f"{n}.0" not in column.categories]
        return [self.text(name.lower() if form == "word" else name) for name in (*names, *floats)]

    def parse(self, column: Column, cell: str) -> str:
        """A number or a date, or NULL for a cell that is none."""
        text = self.as_text(cell)
        if column.kind != "number":
            moment = (self.as_date if column.kind == "date" else self.as_time).format(cell)
            return f"CASE WHEN {text} LIKE '____-__-__%' THEN {moment} END"
        if column.recipe.unit in (units.TIME, units.DURATION):
            return f"COALESCE({self.as_number.format(cell)}, {self.as_seconds.format(text)})"
        return self.as_number.format(cell)

    def read(self, column: Column, cell: str) -> str:
        """A cell in the form that the literals above compare with, or NULL for a gap."""
        if column.kind in ("category", "ordered"):
            text = self.as_text(cell)
            forms = {"code": self.as_number.format(cell), "exact": text}
            return forms.get(column.form, f"LOWER(TRIM({text}))")
        value = self.parse(column, cell)
        for marked in column.marked:
            gap = marked if column.kind == "number" else str(shown_value(column, marked))
            value = f"NULLIF({value}, {self.threshold(column, gap)})"
        return value

    def _refuse(self, text: str, part: str) -> None:
        if part in text:
            values = {"database": self.title, "part": repr(part), "text": repr(text)}
            raise DataError(_("{database} cannot take {part} in {text}. Rename it.", **values))


class SQLite(Dialect):
    def number(self, number: float) -> str:
        # SQLite rounds a literal twice, which moves one that lies nearly between two floats.
        if math.isfinite(number):
            error = abs(Fraction(repr(number)) - Fraction(number))
            if error > 0.49 * math.ulp(number):
                return f"{number:.17e}"
        return super().number(number)


class Postgres(Dialect):
    def text(self, text: str) -> str:
        # An E string means the same whatever standard_conforming_strings is.
        return "E" * ("\\" in text) + super().text(text.replace("\\", "\\\\"))


class Spark(Dialect):
    # Spark fills in ${variables} before it parses, even between quotes.
    def name(self, name: str) -> str:
        self._refuse(name, "${")
        return "`" + name.replace("`", "``") + "`"

    def text(self, text: str) -> str:
        escaped = text.replace("\\", "\\\\").replace("'", "\\'").replace("${", "\\u0024{")
        return f"'{escaped}'"


DIALECTS = {
    "sqlite": SQLite(
        "SQLite",
        float_type="REAL",
        infinity="{0}1e999",
        exponent="",
        # A plain cast would read ? or n/a as 0.
        as_number="IIF(CAST({0} AS NUMERIC) = {0}, CAST({0} AS REAL), NULL)",
        as_seconds="IIF(LTRIM({0}, '0123456789') GLOB ':[0-5][0-9]*' "
        "AND {0} NOT GLOB '*[^0-9:.]*', "
        "3600 * {0} + 60 * SUBSTR({0}, INSTR({0}, ':') + 1, 2) + SUBSTR({0}, INSTR({0}, ':') + 4), "
        "NULL)",
        as_date="DATE(SUBSTR({0}, 1, 10))",
        # Times compare as text, so 9:30 must not pass for 09:30.
        as_time="IIF(JULIANDAY({0}), "
        "SUBSTR(REPLACE(REPLACE(RTRIM({0}, 'Z'), '+00:00', ''), 'T', ' '), 1, 26), NULL)",
        failure="JSON_EXTRACT('[]', 'dtengine: ' || {0})",  # it has no other way to raise one
        type_names={"text": "text"},
        types_dates=False,
        same="{0} IS +{1}",  # + drops the type affinity, which would rule out an index
        greatest="MAX",
    ),
    "duckdb": Dialect("DuckDB", restores_order=True),
    "postgres": Postgres(
        "PostgreSQL",
        float_type="DOUBLE PRECISION",
        infinity="CAST('{0}Infinity' AS DOUBLE PRECISION)",
        exponent="",
        as_number=f"CASE WHEN CAST({{0}} AS TEXT) ~ {_DECIMAL} "
        "THEN NULLIF(CAST(CAST({0} AS TEXT) AS DOUBLE PRECISION), 'NaN') END",
        as_seconds=f"CASE WHEN {{0}} ~ {_CLOCK} "
        "THEN EXTRACT(EPOCH FROM CAST({0} AS INTERVAL)) END",
        failure="CAST({0} AS BOOLEAN)",
        type_of="CAST(PG_TYPEOF({0}) AS TEXT)",
        type_names={"text": "text"},  # a real goes through its digits
        same="ARRAY[{0}] = ARRAY[{1}]",
        preface="-- For a large tree, first SET jit = off: compiling takes longer than running.\n",
    ),
    "spark": Spark(
        "Spark SQL",
        text_type="STRING",
        as_number="NANVL(TRY_CAST({0} AS DOUBLE), NULL)",
        as_seconds=f"CASE WHEN {{0}} RLIKE {_CLOCK} "
        "THEN 3600 * DOUBLE(SPLIT_PART({0}, ':', 1)) + "
        "60 * DOUBLE(SPLIT_PART({0}, ':', 2)) + DOUBLE('0' || SPLIT_PART({0}, ':', 3)) END",
        failure="CAST(RAISE_ERROR({0}) AS BOOLEAN)",
        type_names={"text": "string", "float32": "float"},
        same="{0} <=> {1}",
        recurses=False,
    ),
}
