"""SQL for answers that take more than one expression.

A WITH clause works them out for each distinct row. The result is joined back to the table by the
row's values, so the table needs no key and gains no working columns.
"""

from collections.abc import Mapping, Sequence

from dtengine.export.sql.cases import Cases
from dtengine.model.targets import CLASS_TIE, Classes, Target


class Lookup:
    """Inside the WITH clause a row is `p`, with the values c0, c1, … and the merits m0, m1, …"""

    def __init__(
        self, cases: Cases, table: Sequence[str], column: str, target: Target, labels: Sequence[str]
    ) -> None:
        self.of_table, self.dialect = cases, cases.dialect
        self._column, self._target, self._labels = column, target, labels
        self._keys = {name: f"c{index}" for index, name in enumerate(cases.cells)}
        self.of_row = Cases(self.dialect, {name: f"p.{key}" for name, key in self._keys.items()})
        self.values = ", ".join(self.of_row.cells.values())
        self.source = ".".join(map(self.dialect.name, table))
        self.prefix = "dtengine_"
        while any(each.lower().startswith(self.prefix) for each in [*table, *cases.cells]):
            self.prefix += "_"

    def distinct_rows(self) -> str:
        read = ",\n    ".join(f"{self.of_table.cells[n]} AS {key}" for n, key in self._keys.items())
        return f"SELECT DISTINCT\n    {read}\n  FROM {self.source} AS t"

    def with_columns(self, table: str, added: Mapping[str, str]) -> str:
        """DISTINCT keeps a planner from copying each expression into every place that uses it."""
        listed = "".join(f",\n    {value} AS {name}" for name, value in added.items())
        return f"SELECT DISTINCT {self.values}{listed}\n  FROM {self.prefix}{table} AS p"

    def query(self, remarks: Sequence[str], tables: Mapping[str, str], otherwise: str = "") -> str:
        """The last of `tables` holds the merits. `otherwise` answers for the rows that it lacks."""
        dialect, prefix = self.dialect, self.prefix
        tables = {**tables, "decided": self._decision(prefix + list(tables)[-1])}
        body = ",\n".join(f"{prefix}{name} AS (\n  {query}\n)" for name, query in tables.items())
        is_recursive = "parts" in tables
        answer = f"COALESCE(b.answer, {otherwise})" if otherwise else "b.answer"
        kept, rows, order = "t.*", self.source, ""
        if dialect.restores_order:
            kept, order = f"t.* EXCLUDE ({prefix}row)", f"ORDER BY t.{prefix}row\n"
            rows = f"(SELECT ROW_NUMBER() OVER () AS {prefix}row, * FROM {self.source})"
        same = "\n  AND ".join(
            dialect.same.format(f"b.{key}", self.of_table.cells[name])
            for name, key in self._keys.items()
        )
        comment = "".join(f"-- {remark}\n" for remark in remarks)
        return (
            f"{dialect.preface}{comment}WITH {'RECURSIVE ' * is_recursive}{body}\n"
            f"SELECT\n  {answer} AS {dialect.name(self._column)},\n  {kept}\n"
            f"FROM {rows} AS t\nLEFT JOIN {prefix}decided AS b\n  ON {same}\n{order}"
        )

    def _decision(self, totals: str) -> str:
        target, labels = self._target, self._labels
        if not isinstance(target, Classes):
            return f"SELECT {self.values}, p.m0 AS answer FROM {totals} AS p"
        best = self.dialect.largest([f"m{index}" for index in range(target.width)])
        whens = "".join(f"\n    WHEN m{c} >= enough THEN {labels[c]}" for c in target.precedence)
        return (
            f"SELECT {self.values}, CASE{whens}\n  END AS answer\n"
            f"  FROM (SELECT *, {best} - {CLASS_TIE} AS enough FROM {totals}) AS p"
        )
