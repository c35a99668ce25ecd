"""SQL for answers that take more than one expression.

A WITH clause works them out for each distinct row. The result is joined back to the table by the
row's values, so the table needs no key and gains no working columns.
"""

from collections.abc import Mapping

from dtengine.export.code.branches import plain_labels
from dtengine.export.sql.cases import Cases
from dtengine.export.sql.dialects import Dialect
from dtengine.export.sql.guard import guard
from dtengine.model.columns import Column
from dtengine.model.models import Model
from dtengine.model.targets import CLASS_TIE, Classes


class Lookup:
    """The table is `t`. In the WITH clause a row is `p`, with values c0, c1, … and scores s0, …"""

    def __init__(
        self, dialect: Dialect, table: list[str], columns: list[Column], name: str, model: Model
    ) -> None:
        self.source = ".".join(map(dialect.name, table))
        target, self._guard = model.target, guard(model, columns, dialect, self.source)
        self.dialect, self.target, self._name = dialect, target, dialect.name(name)
        self.labels = _labels(target, dialect) if isinstance(target, Classes) else []
        cells = {c.name: dialect.read(c, f"t.{dialect.name(c.name)}") for c in columns}
        self._keys = {column: f"c{index}" for index, column in enumerate(cells)}
        self.of_table = Cases(dialect, cells)
        self.of_row = Cases(dialect, {column: f"p.{key}" for column, key in self._keys.items()})
        self.values = ", ".join(self.of_row.cells.values())
        self.prefix = "dtengine_"
        while any(each.lower().startswith(self.prefix) for each in [*table, *cells]):
            self.prefix += "_"

    def literal(self, prediction: float) -> str:
        return self.labels[int(prediction)] if self.labels else self.dialect.number(prediction)

    def distinct_rows(self) -> str:
        read = ",\n    ".join(f"{self.of_table.cells[n]} AS {key}" for n, key in self._keys.items())
        return f"SELECT DISTINCT\n    {read}\n  FROM {self.source} AS t"

    def with_columns(self, table: str, added: Mapping[str, str]) -> str:
        """DISTINCT keeps a planner from copying each expression into every place that uses it."""
        listed = "".join(f",\n    {value} AS {name}" for name, value in added.items())
        return f"SELECT DISTINCT {self.values}{listed}\n  FROM {self.prefix}{table} AS p"

    def select(self, prediction: str) -> str:
        """For an answer that is one expression after all."""
        preface, float_type = self.dialect.preface, self.dialect.float_type
        typed = prediction if self.labels else f"CAST({prediction} AS {float_type})"
        rows = f"FROM {self.source} AS t\n{self._guard}"
        return f"{preface}SELECT\n  {typed} AS {self._name},\n  t.*\n{rows}"

    def query(self, remark: str, tables: Mapping[str, str], otherwise: str = "") -> str:
        """The last of `tables` holds the scores. `otherwise` answers for the rows that it lacks."""
        dialect, prefix = self.dialect, self.prefix
        tables = {**tables, "decided": self._decision(prefix + list(tables)[-1])}
        body = ",\n".join(f"{prefix}{name} AS (\n  {query}\n)" for name, query in tables.items())
        answer = f"COALESCE(b.answer, {otherwise})" if otherwise else "b.answer"
        kept, rows, order = "t.*", self.source, ""
        if dialect.restores_order:
            kept, order = f"t.* EXCLUDE ({prefix}row)", f"ORDER BY t.{prefix}row\n"
            rows = f"(SELECT ROW_NUMBER() OVER () AS {prefix}row, * FROM {self.source})"
        same = "\n  AND ".join(
            dialect.same.format(f"b.{key}", self.of_table.cells[name])
            for name, key in self._keys.items()
        )
        return (
            f"{dialect.preface}-- {remark}\nWITH {'RECURSIVE ' * ('parts' in tables)}{body}\n"
            f"SELECT\n  {answer} AS {self._name},\n  {kept}\n"
            f"FROM {rows} AS t\nLEFT JOIN {prefix}decided AS b\n  ON {same}\n{self._guard}{order}"
        )

    def _decision(self, totals: str) -> str:
        target, labels = self.target, self.labels
        if not isinstance(target, Classes):
            return f"SELECT {self.values}, p.s0 AS answer FROM {totals} AS p"
        best = self.dialect.largest([f"s{index}" for index in range(target.width)])
        whens = "".join(f"\n    WHEN s{c} >= enough THEN {labels[c]}" for c in target.precedence)
        return (
            f"SELECT {self.values}, CASE{whens}\n  END AS answer\n"
            f"  FROM (SELECT *, {best} - {CLASS_TIE} AS enough FROM {totals}) AS p"
        )


def _labels(target: Classes, dialect: Dialect) -> list[str]:
    """A column has one type, so numbers beside words become words."""
    labels = plain_labels(target)
    kinds = set(map(type, labels))
    is_uniform = len(kinds) == 1 or kinds == {int, float}
    return [*map(dialect.literal, labels if is_uniform else target.names)]
