"""How each database spells names and values, and the expressions that differ between them.

No expression may depend on a column's collation or on a setting of the connection. Where that
cannot be helped, `guard.py` stops the query.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from dtengine.model.columns import Column
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _

MAX_ARGUMENTS = 100  # SQLite allows a function 127
_DECIMAL = "'^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$|^-?Infinity$|^NaN$'"
_CLOCK = "'^[0-9]+:[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?$'"


def batches(items: Sequence[Any], size: int) -> list[Sequence[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


@dataclass(frozen=True)
class Dialect:
    """In the templates, {0} and {1} stand for expressions. The defaults are DuckDB's."""

    title: str
    longest_name: int | None = None  # in bytes
    type_of: str = "TYPEOF({0})"
    type_names: dict[str, str] = field(
        default_factory=lambda: {
            "float32": "FLOAT",
            "interval": "INTERVAL",
            "zoned": "TIMESTAMP WITH TIME ZONE",
        }
    )

    # Text.
    is_text: str = "TYPEOF({0}) LIKE 'VARCHAR%'"
    as_text: str = 'CAST({0} AS TEXT) COLLATE "C"'  # which equals only the very same text
    lower: str = "LOWER({0})"  # in as many alphabets as the database knows
    trim: str = "TRIM({0}, {1})"
    character: str | None = "CHR({0})"

    # Numbers.
    float_type: str = "DOUBLE"
    infinity: str = "CAST('{0}Infinity' AS DOUBLE)"
    exponent: str = "e0"  # without one, a literal is a decimal and may round differently
    as_number: str = "NULLIF(TRY_CAST({0} AS DOUBLE), 'NaN')"  # NULL for what is no number
    exact_double: str | None = None  # for a column of doubles, if `as_number` may round them
    unless_nan: str = "NULLIF({0}, 'NaN')"
    as_seconds: str = (  # of text, and NULL unless it is h:mm or h:mm:ss
        f"CASE WHEN REGEXP_MATCHES({{0}}, {_CLOCK}) THEN EPOCH(CAST({{0}} AS INTERVAL)) END"
    )
    interval_seconds: str = "EPOCH(CAST({0} AS INTERVAL))"  # of an interval's text

    # Dates and times.
    as_iso_text: str = "CAST({0} AS TEXT)"
    as_date: str = "CAST({0} AS DATE)"
    as_time: str = "CAST({0} AS TIMESTAMP)"
    in_utc: str = "MAKE_TIMESTAMP(EPOCH_US(CAST({0} AS TIMESTAMPTZ)))"  # of a time with a zone
    date_keyword: str = "DATE "
    time_keyword: str = "TIMESTAMP "

    # The shape of a query.
    failure: str = "CAST(ERROR({0}) AS BOOLEAN)"
    same: str = "{0} IS NOT DISTINCT FROM {1}"  # in a form that a join can hash
    greatest: str = "GREATEST"
    recurses: bool = True
    # Ends a subquery whose expressions the planner would otherwise copy into each of their uses.
    barrier: str = ""
    # An ordinary join loses the table's order in DuckDB, where people rely on it.
    restores_order: bool = False
    preface: str = ""

    def name(self, name: str) -> str:
        self._refuse(name, "\0")
        return '"' + name.replace('"', '""') + '"'

    def shortened(self, name: str, suffix: str = "") -> str:
        """`name` and then `suffix`, with as much of the name as the database would keep."""
        if self.longest_name is None:
            return name + suffix
        return name.encode()[: self.longest_name - len(suffix)].decode(errors="ignore") + suffix

    def text(self, text: str) -> str:
        self._refuse(text, "\0")
        return "'" + text.replace("'", "''") + "'"

    def invisible(self, text: str) -> str:
        """Text of tabs, line breaks and the like, which an editor might change in a literal."""
        if self.character is None:
            return self.text(text)
        return " || ".join(self.character.format(ord(each)) for each in text)

    def number(self, number: float) -> str:
        if math.isinf(number):
            return self.infinity.format("-" if number < 0 else "")
        text = repr(number + 0.0)
        return text if "e" in text else text + self.exponent

    def literal(self, value: Any) -> str:
        if isinstance(value, int):  # booleans too
            return str(value).upper()
        return self.number(value) if isinstance(value, float) else self.text(value)

    def largest(self, values: Sequence[str]) -> str:
        if len(values) > MAX_ARGUMENTS:
            return self.largest([*map(self.largest, batches(values, MAX_ARGUMENTS))])
        return f"{self.greatest}({', '.join(values)})" if len(values) > 1 else values[0]

    def threshold(self, column: Column, value: Any) -> str:
        if column.kind == "number":
            return self.number(value)
        keyword = self.date_keyword if column.kind == "date" else self.time_keyword
        return keyword + self.text(value)

    def has_type(self, cell: str, name: str) -> str:
        return f"{self.type_of.format(cell)} = '{self.type_names[name]}'"

    def _refuse(self, text: str, part: str) -> None:
        if part in text:
            values = {"database": self.title, "part": repr(part), "text": repr(text)}
            raise DataError(_("{database} does not allow {part} in {text}. Rename it.", **values))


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
        prefix = "E" if "\\" in text else ""
        return prefix + super().text(text.replace("\\", "\\\\"))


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
        type_names={},
        is_text="TYPEOF({0}) = 'text'",
        as_text="CAST({0} AS TEXT) COLLATE BINARY",
        character="CHAR({0})",
        float_type="REAL",
        infinity="{0}1e999",
        exponent="",
        # A plain cast would read ? or n/a as 0.
        as_number="IIF(CAST({0} AS NUMERIC) = {0}, CAST({0} AS REAL), NULL)",
        unless_nan="({0})",  # its NaN is NULL
        as_seconds="IIF(LTRIM({0}, '0123456789') GLOB ':[0-5][0-9]*' "
        "AND {0} NOT GLOB '*[^0-9:.]*', "
        "3600 * {0} + 60 * SUBSTR({0}, INSTR({0}, ':') + 1, 2) + SUBSTR({0}, INSTR({0}, ':') + 4), "
        "NULL)",
        as_date="DATE(SUBSTR({0}, 1, 10))",
        # Times compare as text, so 9:30 must not pass for 09:30.
        as_time="IIF(JULIANDAY({0}), "
        "SUBSTR(REPLACE(REPLACE(RTRIM({0}, 'Z'), '+00:00', ''), 'T', ' '), 1, 26), NULL)",
        date_keyword="",
        time_keyword="",
        failure="JSON_EXTRACT('[]', 'dtengine: ' || {0})",  # it has no other way to raise one
        same="{0} IS +{1}",  # + drops the type affinity, which would rule out an index
        greatest="MAX",
        barrier=" LIMIT -1 OFFSET 0",
    ),
    "duckdb": Dialect("DuckDB", restores_order=True),
    "postgres": Postgres(
        "PostgreSQL",
        longest_name=63,
        type_of="CAST(PG_TYPEOF(COALESCE({0}, NULL)) AS TEXT)",  # COALESCE sees through a domain
        type_names={
            "double": "double precision",
            "interval": "interval",
            "zoned": "timestamp with time zone",
        },
        is_text="JSON_TYPEOF(TO_JSON({0})) = 'string'",  # also varchar, char and citext
        # ASCII goes first, since a Turkish database would lower I to a dotless i.
        lower='LOWER(LOWER({0}) COLLATE "default")',
        trim="BTRIM({0}, {1})",
        float_type="DOUBLE PRECISION",
        infinity="CAST('{0}Infinity' AS DOUBLE PRECISION)",
        exponent="",
        # Through text, so that it takes a column of any type, and a real's 0.1 is 0.1.
        as_number=f'CASE WHEN CAST({{0}} AS TEXT) COLLATE "C" ~ {_DECIMAL} '
        "THEN NULLIF(CAST(CAST({0} AS TEXT) AS DOUBLE PRECISION), 'NaN') END",
        exact_double="NULLIF(CAST({0} AS DOUBLE PRECISION), 'NaN')",
        as_seconds=f"CASE WHEN {{0}} ~ {_CLOCK} "
        "THEN EXTRACT(EPOCH FROM CAST({0} AS INTERVAL)) END",
        interval_seconds="EXTRACT(EPOCH FROM CAST({0} AS INTERVAL))",
        as_iso_text="""(TO_JSON({0}) #>> '{{}}') COLLATE "C\"""",  # whatever DateStyle is
        in_utc="TIMEZONE('UTC', CAST({0} AS TIMESTAMPTZ))",
        failure="CAST({0} AS BOOLEAN)",
        same="ARRAY[{0}] = ARRAY[{1}]",
        barrier=" OFFSET 0",
        preface="-- For a large tree, first SET jit = off: compiling takes longer than running.\n",
    ),
    "spark": Spark(
        "Spark SQL",
        type_names={"float32": "float", "zoned": "timestamp"},
        is_text="TYPEOF({0}) RLIKE '^(string|varchar|char)'",
        # Bytes have no collation, and Spark 3 has no COLLATE.
        as_text="CAST(CAST(CAST({0} AS STRING) AS BINARY) AS STRING)",
        trim="BTRIM({0}, {1})",
        character=None,  # its CHR ends at 255
        as_number="NANVL(TRY_CAST({0} AS DOUBLE), NULL)",
        unless_nan="NANVL({0}, NULL)",
        as_seconds=f"CASE WHEN {{0}} RLIKE {_CLOCK} "
        "THEN 3600 * DOUBLE(SPLIT_PART({0}, ':', 1)) + "
        "60 * DOUBLE(SPLIT_PART({0}, ':', 2)) + DOUBLE('0' || SPLIT_PART({0}, ':', 3)) END",
        as_iso_text="CAST({0} AS STRING)",
        # Its plain TIMESTAMP is read and shown in the time zone of the connection.
        as_time="CAST({0} AS TIMESTAMP_NTZ)",
        in_utc="(TIMESTAMP_NTZ '1970-01-01 00:00:00' + "
        "MAKE_DT_INTERVAL(0, 0, 0, UNIX_MICROS(CAST({0} AS TIMESTAMP_LTZ)) * 0.000001BD))",
        time_keyword="TIMESTAMP_NTZ ",
        failure="CAST(RAISE_ERROR({0}) AS BOOLEAN)",
        same="{0} <=> {1}",
        recurses=False,
    ),
}
