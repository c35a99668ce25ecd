"""A model as one SELECT that adds its prediction to every row of a table."""

from collections.abc import Sequence

import numpy as np

from dtengine.export.code.branches import Forest, columns_in, plain_labels, rule_steps
from dtengine.export.sql import votes
from dtengine.export.sql.blend import Blend
from dtengine.export.sql.cases import Cases, sum_of
from dtengine.export.sql.dialects import DIALECTS, Dialect
from dtengine.export.sql.lookup import Lookup
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model, trees_of
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import CLASS_TIE, Classes, Target
from dtengine.model.tree import Tree
from dtengine.runtime.errors import DataError


def to_sql(
    model: Model, table: str | Sequence[str], dialect: str = "sqlite", column: str = "prediction"
) -> str:
    """`table` is one name, or its parts, as in ("sales", "orders").

    The prediction is the first column, so that it keeps its name beside one that the table has.
    """
    if dialect not in DIALECTS:
        raise ValueError(f"dialect must be one of {list(DIALECTS)}, not {dialect!r}.")
    parts = [table] if isinstance(table, str) else list(table)
    if not (parts and all(parts) and column):
        raise DataError("The SQL needs a name for the table and one for the prediction.")
    if isinstance(model, Ensemble) and model.link == "vote" and len(model.members) == 1:
        [model] = model.members
    spelling, forest = DIALECTS[dialect], Forest(trees_of(model))
    columns = forest.columns
    if isinstance(model, RuleSet):
        columns = columns_in(fork for steps in rule_steps(model) for fork, _ in steps)
    cases, labels = Cases.of_table(spelling, columns), _labels(model.target, spelling)
    lookup = Lookup(cases, parts, column, model.target, labels)

    def select(prediction: str) -> str:
        typed = prediction if labels else f"CAST({prediction} AS {spelling.float_type})"
        return (
            f"{spelling.preface}SELECT\n  {typed} AS {spelling.name(column)},\n  t.*\n"
            f"FROM {lookup.source} AS t\n"
        )

    if not columns:
        [constant] = model.predict(np.full((1, len(model.columns)), np.nan)).tolist()
        return select(labels[constant] if labels else spelling.number(constant))
    if isinstance(model, RuleSet):
        remark = "r1, r2, … say which rules a row meets, and m0, m1, … are their mean vote."
        return lookup.query([remark], votes.rule_tables(model, lookup))
    if isinstance(model, Tree):
        whole_rows = _descent(model, forest, cases, labels)
        if not forest.shares_rows:
            return select(whole_rows)
        remarks = [
            "The WITH clause answers for rows that a missing value shares among branches.",
            "The tree itself is the CASE in the last SELECT.",
        ]
        return lookup.query(remarks, Blend(forest, model.target, lookup).tables(), whole_rows)
    if model.link == "vote":
        remark = "Each row goes down every tree, in parts if a missing value shares it out."
        return lookup.query([remark], Blend(forest, model.target, lookup).tables())
    if prediction := _from_one_score(model, forest, cases, labels):
        return select(prediction)
    remark = "Each class's score is a sum with one CASE for each of its trees."
    return lookup.query([remark], votes.score_tables(model, forest, lookup))


def _descent(tree: Tree, forest: Forest, cases: Cases, labels: Sequence[str]) -> str:
    number, predictions = cases.dialect.number, tree.predictions.tolist()

    def answer(node: int) -> str:
        if labels:
            return labels[predictions[node]]
        line = forest.terms.get(node, [])
        terms = (
            cases.term(column, number(slope), number(centre)) for column, slope, centre in line
        )
        return sum_of([number(predictions[node]), *terms])

    return cases.descent(forest.forks, answer)


def _from_one_score(model: Ensemble, forest: Forest, cases: Cases, labels: Sequence[str]) -> str:
    """One expression that needs no join, or nothing if there are scores or costs to compare."""
    target = model.target
    if model.link == "softmax" or (isinstance(target, Classes) and target.costs):
        return ""
    [score] = votes.scores(model, forest, cases)
    if not isinstance(target, Classes):
        return score
    # Near a tie, the two probabilities differ by half of the log-odds.
    tie = cases.dialect.number(2 * CLASS_TIE * (-1 if target.precedence[0] else 1))
    return f"CASE WHEN {score} > {tie} THEN {labels[1]} ELSE {labels[0]} END"


def _labels(target: Target, dialect: Dialect) -> list[str]:
    """A column has one type, so numbers beside words become words."""
    if not isinstance(target, Classes):
        return []
    labels = plain_labels(target)
    kinds = set(map(type, labels))
    is_uniform = len(kinds) == 1 or kinds == {int, float}
    return [*map(dialect.literal, labels if is_uniform else target.names)]
