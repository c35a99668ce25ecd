"""How each database spells names, values and the reading of a column."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from dtengine.export.code.branches import is_number_coded
from dtengine.model.columns import Column
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _

MOST_ARGUMENTS = 100  # SQLite allows a function 127
_DECIMAL = "'^-?[0-9]+([.][0-9]+)?(e[-+]?[0-9]+)?$'"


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
    as_number: str = "NULLIF(CAST({0} AS DOUBLE), 'NaN')"
    as_code: str = "TRY_CAST({0} AS DOUBLE)"  # NULL for what is no number
    as_date: str = "CAST({0} AS DATE)"
    as_time: str = "CAST({0} AS TIMESTAMP)"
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

    def categories(self, column: Column, names: Sequence[str]) -> list[str]:
        if not is_number_coded(column.categories):
            return [*map(self.text, names)]
        return [n if n.lstrip("-").isdecimal() else self.number(float(n)) for n in names]

    def read(self, column: Column, cell: str) -> str:
        """A cell in the form that the literals above compare with, or NULL for a gap."""
        forms = {"number": self.as_number, "date": self.as_date, "time": self.as_time}
        if column.kind in forms:
            return forms[column.kind].format(cell)
        if is_number_coded(column.categories):
            return self.as_code.format(cell)
        text = f"CAST({cell} AS {self.text_type})"
        if set(column.categories) <= {"False", "True"}:
            return (
                f"CASE WHEN LOWER({text}) IN ('true', '1', '1.0') THEN 'True' "
                f"WHEN LOWER({text}) IN ('false', '0', '0.0') THEN 'False' END"
            )
        return text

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
        as_code="CASE WHEN CAST({0} AS REAL) = {0} THEN CAST({0} AS REAL) END",
        as_date="SUBSTR(NULLIF({0}, ''), 1, 10)",
        as_time="SUBSTR(REPLACE(RTRIM(NULLIF({0}, ''), 'Z'), 'T', ' '), 1, 26)",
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
        as_number="NULLIF(CAST({0} AS DOUBLE PRECISION), 'NaN')",
        as_code=f"CASE WHEN CAST({{0}} AS TEXT) ~ {_DECIMAL} "
        "THEN CAST(CAST({0} AS TEXT) AS DOUBLE PRECISION) END",
        same="ARRAY[{0}] = ARRAY[{1}]",
        preface="-- For a large tree, first SET jit = off: compiling takes longer than running.\n",
    ),
    "spark": Spark(
        "Spark SQL",
        text_type="STRING",
        as_number="NANVL(CAST({0} AS DOUBLE), NULL)",
        same="{0} <=> {1}",
        recurses=False,
    ),
}
