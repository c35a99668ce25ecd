"""SQL for the score of each class under a rule set, or under gradient boosting."""

import numpy as np

from dtengine.export.code.branches import Nodes
from dtengine.export.sql.cases import Cases, sum_of
from dtengine.export.sql.decision import MIN_EXPONENT
from dtengine.export.sql.fractional import FractionalRows
from dtengine.export.sql.lookup import Lookup
from dtengine.model.ensemble import Ensemble
from dtengine.model.nodes import columns_of
from dtengine.model.rule_set import Rule, RuleSet
from dtengine.model.targets import CLASS_TIE, Classes


def rules_query(rule_set: RuleSet, nodes: Nodes, lookup: Lookup) -> str:
    cases, number, tree = lookup.of_row, lookup.dialect.number, rule_set.tree
    flags = {column: f"g{index}" for index, column in enumerate(rule_set.columns_asked)}
    missing = {flag: cases.is_missing(column, column.categories) for column, flag in flags.items()}

    def meets(rule: Rule, missing_passes: bool = False) -> str:
        tests = []
        for child in rule.conditions:
            node = nodes.inner[tree.parent[child]]
            if_missing = [flags[column] for column in columns_of(node.splits[0]) if missing_passes]
            tests.append(" OR ".join([cases.takes(node, [tree.branch[child]]), *if_missing]))
        return f"CASE WHEN ({') AND ('.join(tests)}) THEN 1 ELSE 0 END"

    met = {f"r{index}": meets(rule) for index, rule in enumerate(rule_set.rules, 1)}
    votes = [rule_set.default, *(rule.vote(tree.target.width) for rule in rule_set.rules)]
    n_met, means = sum_of(list(met)), {}
    for label, (default, *given) in enumerate(np.array(votes).T.tolist()):
        total = sum_of([f"{rule} * {number(vote)}" for rule, vote in zip(met, given, strict=True)])
        means[f"s{label}"] = f"COALESCE(({total}) / NULLIF({n_met}, 0), {number(default)})"
    met["possible"] = sum_of(
        [meets(rule, missing_passes=True) for rule in rule_set.rules], "\n    + "
    )
    undecided = f"possible > 0 AND {n_met} = 0"
    tables = {
        "distinct": lookup.distinct_rows(),
        "missing": lookup.with_columns("distinct", missing),
    }
    tables["met"] = lookup.with_columns("missing", met)
    rows = f"{lookup.with_columns('met', {})} WHERE {undecided}"
    tables |= FractionalRows(nodes, lookup).tables(rows)
    tables["votes"] = (
        f"{lookup.with_columns('met', means)} WHERE NOT ({undecided})\n"
        f"  UNION ALL SELECT * FROM {lookup.prefix}totals"
    )
    remark = (
        "r1, r2, … say which rules a row meets, and s0, s1, … are their mean vote.\n"
        "-- If a row meets none, but might if its missing values were known, the tree predicts it."
    )
    return lookup.query(remark, tables)


def boosting_query(ensemble: Ensemble, nodes: Nodes, lookup: Lookup) -> str:
    target, dialect, labels = ensemble.target, lookup.dialect, lookup.labels
    if not isinstance(target, Classes):
        return lookup.select(_raw_scores(ensemble, nodes, lookup.of_table)[0])
    needs_odds = target.costs or target.cutoff or target.calibration or lookup.details.probabilities
    if ensemble.link == "logistic" and not needs_odds:  # one expression, which needs no join
        [score] = _raw_scores(ensemble, nodes, lookup.of_table)
        # Near a tie, the two probabilities differ by half of the log-odds.
        tie = dialect.number(2 * CLASS_TIE * (-1 if target.precedence[0] else 1))
        return lookup.select(f"CASE WHEN {score} > {tie} THEN {labels[1]} ELSE {labels[0]} END")
    sums = _raw_scores(ensemble, nodes, lookup.of_row)
    if ensemble.link == "logistic":  # only the second class has a score
        sums = ["0", *sums]
    names = [f"s{label}" for label in range(target.width)]

    def step(table: str, values: list[str]) -> str:
        return lookup.with_columns(table, dict(zip(names, values, strict=True)))

    tables = {"rows": lookup.distinct_rows(), "scores": step("rows", sums)}
    if needs_odds:  # otherwise the highest score wins, and not every SQLite has EXP
        own = [f"p.{name}" for name in names]
        best = dialect.largest(own)
        odds = [f"EXP({dialect.greatest}({score} - {best}, {MIN_EXPONENT}))" for score in own]
        tables["odds"] = step("scores", odds)
        tables["shares"] = step("odds", [f"{each} / ({sum_of(own)})" for each in own])
    return lookup.query("Each class's score is a sum with one CASE for each of its trees.", tables)


def _raw_scores(ensemble: Ensemble, nodes: Nodes, cases: Cases) -> list[str]:
    """An expression for each output: its base, plus a CASE for each of its trees."""
    dialect, steps = cases.dialect, nodes.estimates[:, 0].tolist()

    def step_at(node: int) -> str:
        number, line = dialect.number, nodes.terms.get(node, [])
        terms = (cases.term(c, number(slope), number(centre)) for c, slope, centre in line)
        return sum_of([number(steps[node]), *terms])

    trees = [cases.nested_case(inner, step_at, root) for root, inner in nodes.by_root.items()]
    starts = [f"CAST({dialect.number(base)} AS {dialect.float_type})" for base in ensemble.base]
    return [sum_of([start, *trees[at :: len(starts)]], "\n  + ") for at, start in enumerate(starts)]
