"""A model as the source of a Python module that needs only the standard library.

The trees are a flat table that one loop walks: nested ifs could not share a row among branches, and
Python allows only a hundred levels of them.
"""

from collections.abc import Iterable
from typing import Any

from dtengine.export.code import python_parts as parts
from dtengine.export.code.branches import (
    Forest,
    Fork,
    columns_in,
    groups_of,
    plain_labels,
    rule_steps,
)
from dtengine.model.columns import Column
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model, trees_of
from dtengine.model.nodes import ObliqueSplit, Split, ThresholdSplit
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.model.wording import bound, shown_value


def to_python(model: Model) -> str:
    target, lines = model.target, [parts.HEAD]
    if isinstance(target, Classes):
        largest = max(map(max, target.costs), default=1)
        lines += [
            f"CLASSES = {plain_labels(target)!r}",
            f"TIE_ORDER = {list(target.precedence)!r}",
            f"COSTS = {[[cost / largest for cost in row] for row in target.costs]!r}\n",
        ]
    lines += _rules(model) if isinstance(model, RuleSet) else _trees(model)
    return "\n".join([*lines, parts.CLASSIFY if isinstance(target, Classes) else parts.REGRESS])


def _rules(rule_set: RuleSet) -> list[str]:
    steps = rule_steps(rule_set)
    forks = {fork.node: fork for rule in steps for fork, _ in rule}
    rules = {
        number: (rule.label, rule.confidence, [(f.node, f.children[branch]) for f, branch in taken])
        for number, (rule, taken) in enumerate(zip(rule_set.rules, steps, strict=True), 1)
    }
    return [
        *_splits(columns_in(forks.values()), forks),
        "# rule: (class index, confidence, [(node, where its tests must lead)])",
        *_table("RULES", rules),
        f"DEFAULT = {list(rule_set.default)!r}\n",
        parts.TESTING,
        parts.MEAN_OF_RULES,
    ]


def _trees(model: Tree | Ensemble) -> list[str]:
    trees = trees_of(model)
    forest = Forest(trees)
    # A row that stops at inner node n goes to the answer numbered -n - 1.
    ends = {node: node for node in forest.leaves} | {-node - 1: node for node in forest.stops}
    estimates = forest.estimates.tolist()
    lines = [f"ROOTS = {list(forest.by_root)!r}\n", *_splits(forest.columns, forest.forks)]
    if isinstance(trees[0].target, Classes):
        shares = {end: {c: p for c, p in enumerate(estimates[n]) if p} for end, n in ends.items()}
        lines += ["# node: {class index: probability}", *_table("ANSWERS", shares)]
        return [*lines, parts.TESTING, parts.WALKING, parts.MEAN_OF_TREES]
    terms = {
        end: [(column.name, slope, centre) for column, slope, centre in forest.terms[node]]
        for end, node in ends.items()
        if node in forest.terms
    }
    return [
        *lines,
        f"BASE = {list(model.base) if isinstance(model, Ensemble) else [0.0]!r}\n",
        "# node: what it adds",
        *_table("ANSWERS", {end: estimates[node][0] for end, node in ends.items()}),
        "# node: [(column, slope, centre)], if its answer is a linear function",
        *_table("LINES", terms),
        parts.TESTING,
        parts.WALKING,
        parts.SCORES,
        *[parts.SOFTMAX] * isinstance(model.target, Classes),
    ]


def _splits(columns: Iterable[Column], forks: dict[int, Fork]) -> list[str]:
    return [
        *_table("KINDS", {column.name: column.kind for column in columns}),
        "# node: ([its test, then any surrogates], {next node: share of a row that none answers})",
        "# A test is (column, operator, limit, next if so, next if not), or",
        "# (column, 'in', {category: next}). A list of (column, coefficient) stands for their sum.",
        *_table("SPLITS", {node: _entry(fork) for node, fork in forks.items()}),
    ]


def _table(name: str, entries: dict[Any, Any]) -> list[str]:
    return [f"{name} = {{", *(f"    {key!r}: {value!r}," for key, value in entries.items()), "}\n"]


def _entry(fork: Fork) -> tuple[list[tuple[Any, ...]], dict[int, float]]:
    return [_test(fork, split) for split in fork.splits], fork.shares or {-fork.node - 1: 1.0}


def _test(fork: Fork, split: Split) -> tuple[Any, ...]:
    def following(branch: int) -> int:
        return fork.children.get(branch, -fork.node - 1)

    column = split.column
    if groups := groups_of(split):
        ways = {name: following(branch) for branch, group in enumerate(groups) for name in group}
        ways |= {alias: ways[name] for alias, name in column.aliases.items() if name in ways}
        return column.name, "in", ways
    assert isinstance(split, ThresholdSplit)
    limit: Any
    if column.kind == "number":
        limit, is_strict = bound(split.threshold)
    else:  # ISO text sorts as time does
        moment, is_strict = shown_value(column, split.threshold), False
        limit = str(moment) if column.kind == "date" else moment.isoformat(" ", "microseconds")
    low, high = following(split.low_branch), following(1 - split.low_branch)
    tested: Any = column.name
    if isinstance(split, ObliqueSplit):
        tested = [(summed.name, coefficient) for summed, coefficient in split.terms]
    return tested, "<" if is_strict else "<=", limit, low, high
