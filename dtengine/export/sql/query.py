"""Writes a model as one SELECT that adds its prediction to every row of a table.

This module checks the names, and chooses the form of the query by the kind of model.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from dtengine.export.code.branches import Nodes
from dtengine.export.details import DetailColumns, details_of, unit_comment
from dtengine.export.rows.spreadsheet import free_suffix
from dtengine.export.size import check_size_for_sql
from dtengine.export.sql import votes
from dtengine.export.sql.cases import sum_of
from dtengine.export.sql.dialects import DIALECTS, Dialect
from dtengine.export.sql.fractional import FractionalRows
from dtengine.export.sql.intervals import with_intervals
from dtengine.export.sql.lookup import Lookup
from dtengine.model.columns import Column
from dtengine.model.models import Model, surrogate_only_names
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _

USUAL_NAME = "prediction"


def to_sql(
    model: Model,
    table: str | Sequence[str],
    dialect: str = "sqlite",
    column: str = USUAL_NAME,
    details: bool = True,
    surrogates: bool = True,
) -> str:
    """`table` is one name, or its parts, as in ("sales", "orders").

    With `details`, each class's probability and a tree's leaf follow the prediction, and the
    ends of a prediction interval come last. Without `surrogates`, the features that only surrogate
    splits read count as missing, so the table need not have them.
    """
    if dialect not in DIALECTS:
        facts = {"known": list(DIALECTS), "given": repr(dialect)}
        raise ValueError(_("dialect must be one of {known}, not {given}.", **facts))
    parts = [table] if isinstance(table, str) else list(table)
    if not (parts and all(parts) and column):
        raise DataError(_("The SQL needs a name for the table and one for the prediction."))
    check_size_for_sql(model)
    nodes = Nodes(model, () if surrogates else set(surrogate_only_names(model)))
    names = [each.name for each in model.columns]
    taken = [*names, model.target.name] if column == USUAL_NAME else names
    column += free_suffix([column.casefold()], taken)
    _check_names(nodes.columns, [*names, model.target.name], DIALECTS[dialect])
    added = details_of(model, [*names, model.target.name, column]) if details else DetailColumns()
    column, added = _shortened(column, added, [*names, model.target.name], DIALECTS[dialect])
    lookup = Lookup(DIALECTS[dialect], parts, nodes.columns, column, added, model)
    query = _query(model, nodes, lookup)
    if details and (intervals := model.target.intervals):
        query = with_intervals(query, intervals, lookup, column)
    return unit_comment(model.target, "--") + query


def _query(model: Model, nodes: Nodes, lookup: Lookup) -> str:
    if not nodes.columns or (isinstance(model, RuleSet) and not model.rules):
        return _constant_query(model, nodes, lookup)
    if isinstance(model, RuleSet):
        return votes.rules_query(model, nodes, lookup)
    if isinstance(model, Tree):
        return _tree_query(model, nodes, lookup)
    if model.is_average:
        remark = "Each row goes down every tree. A missing value may divide it among branches."
        return lookup.query(remark, FractionalRows(nodes, lookup).tables(lookup.distinct_rows()))
    return votes.boosting_query(model, nodes, lookup)


def _check_names(read: list[Column], names: list[str], dialect: Dialect) -> None:
    """Refuses two names that the database cannot tell apart.

    PostgreSQL keeps only the start of a long name, and the others ignore letter case.
    """
    key = dialect.shortened if dialect.longest_name else str.lower
    alike = defaultdict(set)
    for name in [*names, *(column.recipe.twin for column in read)]:
        alike[key(name)].add(name)
    for column in read:
        for twin in sorted(alike[key(column.name)] - {column.name, ""}):
            text = N_(
                "The database treats '{name}' and '{twin}' as the same column. Rename one of them."
            )
            raise DataError(_(text, name=column.name, twin=twin))


def _shortened(
    column: str, details: DetailColumns, names: list[str], dialect: Dialect
) -> tuple[str, DetailColumns]:
    """The names of the new columns, which must still differ once the database has cut them."""
    taken = set(map(dialect.shortened, names))
    taken |= {name for name in (column, *details.names) if dialect.shortened(name) == name}

    def fitted(name: str) -> str:
        if dialect.shortened(name) == name:
            return name
        options = (dialect.shortened(name, f" ({n})" if n > 1 else "") for n in count(1))
        taken.add(short := next(option for option in options if option not in taken))
        return short

    column = fitted(column)
    return column, details._replace(probabilities=tuple(map(fitted, details.probabilities)))


def _probabilities(lookup: Lookup, estimates: Array) -> list[list[float]]:
    """The class probabilities that the query shows, for each row of estimates."""
    if isinstance(lookup.target, Classes) and lookup.details.probabilities:
        return lookup.target.probabilities(estimates).tolist()
    return [[]] * len(estimates)


def _constant_query(model: Model, nodes: Nodes, lookup: Lookup) -> str:
    estimates = model.estimate(np.full((1, len(model.columns)), np.nan))
    [prediction] = model.target.decide(estimates).tolist()
    [probabilities] = _probabilities(lookup, estimates)
    details = [lookup.as_float(lookup.dialect.number(probability)) for probability in probabilities]
    leaf = [str(nodes.ids[0])] if lookup.details.leaf else []
    return lookup.select(lookup.literal(prediction), [*details, *leaf])


def _tree_query(tree: Tree, nodes: Nodes, lookup: Lookup) -> str:
    cases, number, predictions = lookup.of_table, lookup.dialect.number, tree.predictions.tolist()

    def prediction_at(node: int) -> str:
        line = nodes.terms.get(node, [])
        terms = (cases.term(c, number(slope), number(centre)) for c, slope, centre in line)
        return sum_of([lookup.literal(predictions[node]), *terms])

    whole_rows, tables, join = [cases.nested_case(nodes.inner, prediction_at)], {}, ""
    leaf = (
        cases.nested_case(nodes.inner, lambda n: str(nodes.ids[n])) if lookup.details.leaf else ""
    )
    if names := [f"p{index}" for index in range(len(lookup.details.probabilities))]:
        probabilities = _probabilities(lookup, nodes.estimates)
        ends = [(nodes.ids[node], *probabilities[node]) for node in [*nodes.leaves, *nodes.stops]]
        tables["leaves"] = lookup.constants(["leaf"], names, ends)
        join = f"LEFT JOIN {lookup.prefix}leaves AS l ON l.leaf = {leaf}\n"
        whole_rows += [f"l.{name}" for name in [*names, "leaf"]]
    elif leaf:
        whole_rows.append(leaf)
    if not nodes.shares_rows:
        if not join:
            return lookup.select(whole_rows[0], whole_rows[1:])
        remark = "The first CASE is the tree. The second finds the row's leaf in the WITH clause."
        return lookup.joined(remark, tables, whole_rows, join)
    remark = (
        "The WITH clause predicts the rows that a missing value divides among branches.\n"
        "-- The tree itself is the first CASE in the last SELECT."
    )
    fractional = FractionalRows(nodes, lookup)
    rows = f"{lookup.distinct_rows()}\n  WHERE {fractional.may_be_shared()}"
    return lookup.query(remark, tables | fractional.tables(rows), whole_rows, join)
