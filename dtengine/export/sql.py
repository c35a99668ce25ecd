"""A tree as one SELECT that adds its prediction to every row of a table."""

from collections.abc import Sequence

from dtengine.errors import DataError
from dtengine.export.forks import columns_in, forks_of, plain_labels
from dtengine.export.sql_blend import Blend
from dtengine.export.sql_cases import Cases
from dtengine.export.sql_dialects import DIALECTS, Dialect
from dtengine.tree.targets import Classes
from dtengine.tree.tree import Tree


def to_sql(
    tree: Tree, table: str | Sequence[str], dialect: str = "sqlite", column: str = "prediction"
) -> str:
    """`table` is one name, or its parts, as in ("sales", "orders").

    The prediction is the first column, so that it keeps its name beside one that the table has.
    """
    if dialect not in DIALECTS:
        raise ValueError(f"dialect must be one of {list(DIALECTS)}, not {dialect!r}.")
    parts = [table] if isinstance(table, str) else list(table)
    if not (parts and all(parts) and column):
        raise DataError("The SQL needs a name for the table and one for the prediction.")
    spelling, forks = DIALECTS[dialect], forks_of(tree)
    source = ".".join(map(spelling.name, parts))
    cells = {c.name: spelling.read(c, f"t.{spelling.name(c.name)}") for c in columns_in(forks)}
    cases, labels = Cases(spelling, cells), _labels(tree, spelling)
    predictions = tree.predictions.tolist()

    def answer(node: int) -> str:
        return labels[predictions[node]] if labels else spelling.number(predictions[node])

    prediction = cases.descent(forks, answer)
    if not labels:
        prediction = f"CAST({prediction} AS {spelling.float_type})"
    name = spelling.name(column)
    if all(list(fork.shares.values()) in ([], [1.0]) for fork in forks.values()):
        return f"{spelling.preface}SELECT\n  {prediction} AS {name},\n  t.*\nFROM {source} AS t\n"

    prefix = "dtengine_"
    while any(each.lower().startswith(prefix) for each in [*parts, *cells]):
        prefix += "_"
    blend, kept, rows, order = Blend(tree, forks, cases, prefix), "t.*", source, ""
    if spelling.restores_order:
        kept, order = f"t.* EXCLUDE ({prefix}row)", f"ORDER BY t.{prefix}row\n"
        rows = f"(SELECT ROW_NUMBER() OVER () AS {prefix}row, * FROM {source})"
    return (
        f"{spelling.preface}"
        "-- The WITH clause answers for rows that a missing value shares among branches.\n"
        "-- The tree itself is the CASE in the last SELECT.\n"
        f"{blend.with_clause(source, labels)}"
        f"SELECT\n  COALESCE(b.answer, {prediction}) AS {name},\n  {kept}\n"
        f"FROM {rows} AS t\n{blend.join()}\n{order}"
    )


def _labels(tree: Tree, dialect: Dialect) -> list[str]:
    """A column has one type, so numbers beside words become words."""
    if not isinstance(tree.target, Classes):
        return []
    labels = plain_labels(tree.target)
    kinds = set(map(type, labels))
    is_uniform = len(kinds) == 1 or kinds == {int, float}
    return [*map(dialect.literal, labels if is_uniform else tree.target.names)]
