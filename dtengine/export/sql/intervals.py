"""Adds a regressor's prediction interval to the query that predicts."""

from itertools import pairwise
from typing import cast

from dtengine.export.code.branches import Nodes
from dtengine.export.sql.lookup import Lookup
from dtengine.model.intervals import PredictionIntervals
from dtengine.model.tree import Tree


def with_intervals(query: str, intervals: PredictionIntervals, lookup: Lookup, column: str) -> str:
    """`column` is the name of the prediction in `query`. The two ends become the last columns."""
    dialect = lookup.dialect
    prediction, scale = f"t.{dialect.name(column)}", ""
    if intervals.scale is not None:
        nodes = Nodes(cast(Tree, intervals.scale))
        scales = nodes.estimates[:, 0].tolist()
        by_leaf = lookup.of_table.nested_case(
            nodes.inner, lambda node: dialect.number(scales[node])
        )
        scale = f"{by_leaf} * "

    def reach(at_knots: tuple[float, ...]) -> str:
        knots, number = intervals.knots, dialect.number
        whens = [f"WHEN {prediction} <= {number(knots[0])} THEN {number(at_knots[0])}"]
        for (first, start), (last, end) in pairwise(zip(knots, at_knots, strict=True)):
            slope = number((end - start) / (last - first))
            line = f"{number(start)} + ({prediction} - ({number(first)})) * ({slope})"
            whens.append(f"WHEN {prediction} <= {number(last)} THEN {line}")
        listed = "".join(f"\n    {when}" for when in whens)
        return f"{scale}CASE{listed}\n    ELSE {number(at_knots[-1])}\n  END"

    low, high = (
        f"{prediction} - {reach(intervals.below)}",
        f"{prediction} + {reach(intervals.above)}",
    )
    if intervals.stops_at_zero:
        low = f"CASE WHEN {prediction} < 0 THEN {low} ELSE {dialect.greatest}({low}, 0) END"
    low_name, high_name = map(dialect.name, lookup.details.interval)
    return (
        f"{dialect.preface}"
        f"-- The inner query predicts. The outer one adds a {100 * intervals.coverage:g}% "
        "prediction interval.\n"
        f"SELECT\n  t.*,\n  {lookup.as_float(low)} AS {low_name},\n"
        f"  {lookup.as_float(high)} AS {high_name}\n"
        f"FROM (\nSELECT * FROM (\n{query.removeprefix(dialect.preface)}) AS predicted"
        f"{dialect.barrier}\n) AS t\n"
    )
