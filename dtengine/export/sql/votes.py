"""SQL for the merit of each class under a rule set, or under gradient boosting."""

import numpy as np

from dtengine.export.code.branches import Forest, merits, rule_steps
from dtengine.export.sql.cases import Cases, sum_of
from dtengine.export.sql.lookup import Lookup
from dtengine.model.ensemble import Ensemble
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Classes

LEAST_EXPONENT = -300  # PostgreSQL raises an error where others underflow to 0


def rule_tables(rule_set: RuleSet, lookup: Lookup) -> dict[str, str]:
    target, number, met = rule_set.target, lookup.dialect.number, {}
    for index, steps in enumerate(rule_steps(rule_set), 1):
        premise = " AND ".join(lookup.of_row.takes(fork, [branch]) for fork, branch in steps)
        met[f"r{index}"] = f"CASE WHEN {premise} THEN 1 ELSE 0 END"
    votes = [rule_set.default, *(rule.vote(target.width) for rule in rule_set.rules)]
    n_met, means = sum_of(list(met)), {}
    for label, (default, *given) in enumerate(merits(target, np.array(votes)).T.tolist()):
        total = sum_of([f"{rule} * {number(vote)}" for rule, vote in zip(met, given, strict=True)])
        means[f"m{label}"] = f"COALESCE(({total}) / NULLIF({n_met}, 0), {number(default)})"
    return {
        "rows": lookup.distinct_rows(),
        "met": lookup.with_columns("rows", met),
        "votes": lookup.with_columns("met", means),
    }


def scores(ensemble: Ensemble, forest: Forest, cases: Cases) -> list[str]:
    """An expression for each output: its base, plus a CASE for each of its trees."""
    dialect, steps = cases.dialect, forest.estimates[:, 0].tolist()
    trees = [
        cases.descent(forks, lambda node: dialect.number(steps[node]), root)
        for root, forks in forest.by_root.items()
    ]
    starts = [f"CAST({dialect.number(base)} AS {dialect.float_type})" for base in ensemble.base]
    return [
        sum_of([start, *trees[output :: len(starts)]], "\n  + ")
        for output, start in enumerate(starts)
    ]


def score_tables(ensemble: Ensemble, forest: Forest, lookup: Lookup) -> dict[str, str]:
    target, dialect = ensemble.target, lookup.dialect
    assert isinstance(target, Classes)
    sums = ["0"] * (ensemble.link == "logistic") + scores(ensemble, forest, lookup.of_row)
    names = [f"m{label}" for label in range(target.width)]

    def step(table: str, values: list[str]) -> str:
        return lookup.with_columns(table, dict(zip(names, values, strict=True)))

    tables = {"rows": lookup.distinct_rows(), "scores": step("rows", sums)}
    if not target.costs:  # the highest score is the likeliest class, and not every SQLite has EXP
        return tables
    own = [f"p.{name}" for name in names]
    best = dialect.largest(own)
    odds = [f"EXP({dialect.greatest}({score} - {best}, {LEAST_EXPONENT}))" for score in own]
    expected = [
        sum_of([f"{each} * {dialect.number(gain)}" for each, gain in zip(own, gains, strict=True)])
        for gains in merits(target, np.eye(target.width)).T.tolist()
    ]
    return tables | {
        "odds": step("scores", odds),
        "merits": step("odds", [f"({each}) / ({sum_of(own)})" for each in expected]),
    }
