"""SQL for predictions that take more than one expression.

A WITH clause works them out for each distinct row. The result is joined back to the table by the
row's values, so the table needs no key and gains no working columns.
"""

from collections.abc import Mapping, Sequence

from dtengine.export.code.branches import plain_labels
from dtengine.export.details import DetailColumns
from dtengine.export.sql.cases import Cases
from dtengine.export.sql.decision import decision
from dtengine.export.sql.dialects import Dialect, batches
from dtengine.export.sql.guard import guard
from dtengine.export.sql.reading import read
from dtengine.model.columns import Column
from dtengine.model.models import Model
from dtengine.model.targets import Classes

# SQLite 3.40 misjudges a list of over 32,767 rows as tiny, and then scans it for every row.
MAX_LISTED = 5_000


class Lookup:
    """The table is `t`. In the WITH clause a row is `p`, with values c0, … and estimates s0, …"""

    def __init__(
        self,
        dialect: Dialect,
        table: list[str],
        columns: list[Column],
        name: str,
        details: DetailColumns,
        model: Model,
    ) -> None:
        self.source = ".".join(map(dialect.name, table))
        target, self._guard = model.target, guard(model, columns, dialect, self.source)
        self.dialect, self.target, self.details = dialect, target, details
        # The result's new columns, by what the WITH clause calls them.
        probabilities = {f"p{index}": each for index, each in enumerate(details.probabilities)}
        self._names = {"predicted": name, **probabilities}
        if details.leaf:
            self._names["leaf"] = details.leaf
        self.labels = _labels(target, dialect) if isinstance(target, Classes) else []
        cells = {c.name: read(dialect, c, f"t.{dialect.name(c.name)}") for c in columns}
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
        cells = ",\n    ".join(
            f"{self.of_table.cells[n]} AS {key}" for n, key in self._keys.items()
        )
        return f"SELECT DISTINCT\n    {cells}\n  FROM {self.source} AS t"

    def with_columns(self, table: str, added: Mapping[str, str]) -> str:
        """The rows of `table` with columns added.

        DISTINCT keeps a planner from copying each expression into every place that uses it.
        """
        listed = "".join(f",\n    {value} AS {name}" for name, value in added.items())
        return f"SELECT DISTINCT {self.values}{listed}\n  FROM {self.prefix}{table} AS p"

    def constants(self, whole: list[str], real: list[str], rows: Sequence[Sequence[float]]) -> str:
        names = ", ".join([*whole, *real])
        typed = ", ".join([*whole, *(f"{self.as_float(name)} AS {name}" for name in real)])
        lists = {}
        for index, batch in enumerate(batches(rows, MAX_LISTED)):
            values = ",\n    ".join(f"({', '.join(map(self.dialect.literal, r))})" for r in batch)
            lists[f"{self.prefix}listed{index or ''}"] = values
        heads = ", ".join(f"{name}({names}) AS (VALUES\n    {v})" for name, v in lists.items())
        selects = "\n  UNION ALL ".join(f"SELECT {typed} FROM {name}" for name in lists)
        return f"WITH {heads}\n  {selects}"

    def as_float(self, value: str) -> str:
        return f"CAST({value} AS {self.dialect.float_type})"

    def select(self, prediction: str, details: Sequence[str] = ()) -> str:
        """A plain SELECT, for a prediction and details that are one expression each."""
        outputs = [prediction if self.labels else self.as_float(prediction), *details]
        rows = f"FROM {self.source} AS t\n{self._guard}"
        return f"{self.dialect.preface}SELECT\n{self._named(outputs)}  t.*\n{rows}"

    def query(
        self, remark: str, tables: Mapping[str, str], otherwise: Sequence[str] = (), join: str = ""
    ) -> str:
        """The whole query, where the last of `tables` holds the estimates.

        `otherwise` has the prediction and details for the rows that it lacks, and may read `join`.
        """
        tables = {**tables, "decided": self._decision(self.prefix + list(tables)[-1])}
        outputs = [f"b.{key}" for key in self._names]
        if otherwise:
            outputs = [f"COALESCE({a}, {b})" for a, b in zip(outputs, otherwise, strict=True)]
        same = "\n  AND ".join(
            self.dialect.same.format(f"b.{key}", self.of_table.cells[name])
            for name, key in self._keys.items()
        )
        join += f"LEFT JOIN {self.prefix}decided AS b\n  ON {same}\n"
        return self.joined(remark, tables, outputs, join)

    def joined(
        self, remark: str, tables: Mapping[str, str], outputs: Sequence[str], join: str
    ) -> str:
        dialect, prefix = self.dialect, self.prefix
        body = ",\n".join(f"{prefix}{name} AS (\n  {query}\n)" for name, query in tables.items())
        kept, rows, order = "t.*", self.source, ""
        if dialect.restores_order:
            kept, order = f"t.* EXCLUDE ({prefix}row)", f"ORDER BY t.{prefix}row ASC\n"
            rows = f"(SELECT ROW_NUMBER() OVER () AS {prefix}row, * FROM {self.source})"
        keyword = "WITH RECURSIVE" if "parts" in tables else "WITH"
        return (
            f"{dialect.preface}-- {remark}\n{keyword} {body}\n"
            f"SELECT\n{self._named(outputs)}  {kept}\nFROM {rows} AS t\n{join}{self._guard}{order}"
        )

    def _named(self, outputs: Sequence[str]) -> str:
        names = map(self.dialect.name, self._names.values())
        return "".join(f"  {each} AS {name},\n" for each, name in zip(outputs, names, strict=True))

    def _decision(self, totals: str) -> str:
        kept = f"{self.values}, p.leaf" if self.details.leaf else self.values
        if not isinstance(self.target, Classes):
            return f"SELECT {kept}, p.s0 AS predicted FROM {totals} AS p"
        n_shown = len(self.details.probabilities)
        return decision(self.target, self.labels, self.dialect, totals, kept, n_shown)


def _labels(target: Classes, dialect: Dialect) -> list[str]:
    """A column has one type, so numbers beside words become words."""
    labels = plain_labels(target)
    kinds = set(map(type, labels))
    is_uniform = len(kinds) == 1 or kinds == {int, float}
    return [*map(dialect.literal, labels if is_uniform else target.names)]
