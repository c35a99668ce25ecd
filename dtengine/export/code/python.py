"""A model as the source of a Python module that needs only the standard library.

The trees are a flat table that one loop walks: nested ifs could not share a row among branches, and
Python allows only a hundred levels of them. This file writes the tables. The functions that read
them are copied from the modules in `standalone/`.
"""

from types import ModuleType
from typing import Any, cast

import pandas as pd

from dtengine.evaluate.drift.alarm import GROSS_SHARE, Alarm
from dtengine.evaluate.drift.histograms import short
from dtengine.export.code.branches import InnerNode, Nodes, groups_of, plain_labels, threshold_of
from dtengine.export.code.copied import body_of, imports_of
from dtengine.export.code.standalone import (
    cells,
    classifier,
    intervals,
    regressor,
    rows,
    rule_vote,
    scores,
    softmax,
    tree_vote,
    walking,
    warning,
)
from dtengine.export.details import unit_comment
from dtengine.export.size import check_size
from dtengine.model.columns import Column
from dtengine.model.ensemble import Ensemble
from dtengine.model.intervals import PredictionIntervals
from dtengine.model.models import Model
from dtengine.model.nodes import IntervalSplit, ObliqueSplit, Split, ThresholdSplit, columns_of
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import CLASS_TIE, Classes
from dtengine.model.tree import Tree
from dtengine.tables import spelling, units
from dtengine.tables.values.cells import NUMBER_MISSING, TEXT_MISSING

DOCSTRING = '''"""A model exported by dtengine.

predict(row) takes a dict from feature name to value, and predict_rows(rows) takes a table of them.
None, NaN, an absent key and a category that the model has never seen all count as missing. A cell
that cannot be read raises ValueError. A feature that is grossly unlike it was in training gives a
warning.

One row cannot show whether 01/02/2024 has the day or the month first, so predict raises ValueError
where that matters. predict_rows tells from the whole column. predict(row, as_trained=True)
assumes that the row is written as the training table was.
"""
'''


def to_python(model: Model, alarm: Alarm) -> str:
    check_size(model)
    target, nodes, lines = model.target, Nodes(model), []
    if isinstance(target, Classes):
        largest, cutoff = max(map(max, target.costs), default=1), target.cutoff
        lines += [
            f"CLASSES = {plain_labels(target)!r}",
            f"TIE_ORDER = {list(target.precedence)!r}",
            f"CLASS_TIE = {CLASS_TIE!r}  # scores that differ by less are equal",
            f"COSTS = {[[cost / largest for cost in row] for row in target.costs]!r}",
            f"CLASS_WEIGHTS = {[float(by) or 1.0 for by in target.multipliers]!r}",
            "# (a factor for each class, power, floor): see `_true_probabilities`",
            f"CALIBRATION = {target.calibration and tuple(target.calibration)!r}",
            "# (class index, lowest probability at which it is predicted, without class weights)",
            f"CUTOFF = {(int(cutoff.label), float(cutoff.probability)) if cutoff else None!r}\n",
        ]
    elif comment := unit_comment(target, "#"):
        lines.append(comment)
    lines += [
        "# How each column is read.",
        *_table("COLUMNS", {column.name: _recipe(column) for column in nodes.columns}),
        "# Cells that stand for a missing value, in lower case.",
        f"TEXT_MISSING = {sorted(TEXT_MISSING)!r}",
        f"NUMBER_MISSING = TEXT_MISSING + {sorted(NUMBER_MISSING - TEXT_MISSING)!r}\n",
        *_alarm_tables(alarm, nodes),
        "# node: ([its test, then any surrogates], {next node: fraction of the row})",
        "# The fractions divide a row whose value is missing for every test of the node.",
        "# A test is (column, operator, threshold, next if so, next if not), or",
        "# (column, 'cuts', [(threshold, operator)], [next for each interval]), or",
        "# (column, 'in', {category: next}). A list of (column, coefficient) stands for their sum.",
        *_table("SPLITS", _splits(nodes)),
        *_trees(model, nodes),
    ]
    estimating, function = _estimating(model)
    public = classifier if isinstance(target, Classes) else regressor
    modules = [spelling, cells, warning, rows, walking, *estimating]
    if target.intervals:
        lines += _interval_tables(target.intervals)
        modules.append(intervals)
    lines += map(body_of, modules)
    if public is classifier:
        lines.append(f"\n_estimate = {function}\n")
    return "\n".join([DOCSTRING, imports_of([*modules, public]), *lines, body_of(public)])


def _alarm_tables(alarm: Alarm, nodes: Nodes) -> list[str]:
    far_off, unseen = {}, {}
    for at in alarm.tested:
        column, (low, high) = alarm.columns[at], (bounds[at] for bounds in alarm.far_bounds)
        if column in nodes.columns and column.categories:
            unseen[column.name] = alarm.ordinary_unseen(at)
        elif column in nodes.columns and low < high:
            far_off[column.name] = short(low), short(high), *alarm.ordinary_far(at).tolist()
    return [
        "# A warning is given if this proportion of the rows is odd, and more than is ordinary.",
        f"GROSS_SHARE = {GROSS_SHARE!r}",
        "# feature: (low, high, ordinary number of rows below low, and above high)",
        *_table("FAR_OFF", far_off),
        "# feature: (ordinary number of rows with an unseen category, and a further proportion)",
        *_table("UNSEEN", unseen),
    ]


def _splits(nodes: Nodes) -> dict[int, Any]:
    return {
        number: ([_test(node, split) for split in node.splits], node.shares or {-number - 1: 1.0})
        for number, node in nodes.inner.items()
    }


def _ends(nodes: Nodes) -> dict[int, int]:
    """The node at each place where a row can end. One that stops at inner node n ends at -n - 1."""
    return {node: node for node in nodes.leaves} | {-node - 1: node for node in nodes.stops}


def _interval_tables(fitted: PredictionIntervals) -> list[str]:
    splits: dict[int, Any] = {}
    scales = {0: 1.0}
    if fitted.scale is not None:
        nodes = Nodes(cast(Tree, fitted.scale))
        splits = _splits(nodes)
        scales = {end: float(nodes.estimates[node, 0]) for end, node in _ends(nodes).items()}
    return [
        f"# {100 * fitted.coverage:g}% prediction intervals: how far they reach below and above a",
        "# prediction at each knot, and a tree whose leaves multiply that.",
        f"KNOTS = {list(fitted.knots)!r}",
        f"BELOW = {list(fitted.below)!r}",
        f"ABOVE = {list(fitted.above)!r}",
        f"STOPS_AT_ZERO = {fitted.stops_at_zero!r}",
        *_table("SCALE_SPLITS", splits),
        *_table("SCALES", scales),
    ]


def _estimating(model: Model) -> tuple[list[ModuleType], str]:
    """The modules that combine the model's leaves, and the name of the function that does."""
    if not isinstance(model.target, Classes):
        return [scores], "_scores"
    if isinstance(model, RuleSet):
        return [tree_vote, rule_vote], "_rule_vote"
    if isinstance(model, Ensemble) and len(model.base):
        return [scores, softmax], "_softmax"
    return [tree_vote], "_tree_vote"


def _recipe(column: Column) -> dict[str, Any]:
    recipe = column.recipe
    about: dict[str, Any] = {"kind": column.kind, "markers": [m.lower() for m in recipe.markers]}
    about["twin"] = recipe.twin
    if column.kind == "number":
        names = [recipe.unit, *(units.KNOWN if recipe.unit else [*units.SHARES, units.DURATION])]
        about["units"] = {units.plain_unit(u): by for u in names if u and (by := recipe.factor(u))}
        about |= {"decimal": recipe.decimal, "marked": column.marked, "most": recipe.most_bare}
    elif column.kind in ("date", "time"):
        marked = [
            pd.Timestamp(at, unit="us").isoformat(" ", "microseconds") for at in column.marked
        ]
        about |= {"order": recipe.date_order, "marked": marked}
    else:
        about |= {"categories": list(column.categories), "merges": recipe.merges_spellings}
    return {key: value for key, value in about.items() if value}


def _rules(rule_set: RuleSet, nodes: Nodes) -> list[str]:
    def condition(child: int) -> tuple[int, int, list[str]]:
        node = nodes.inner[rule_set.tree.parent[child]]
        return node.number, child, [column.name for column in columns_of(node.splits[0])]

    rules = [(r.label, r.confidence, [*map(condition, r.conditions)]) for r in rule_set.rules]
    return [
        "# rule: (class index, confidence, [(node, where its tests must lead, their columns)])",
        *_table("RULES", dict(enumerate(rules, 1))),
        f"DEFAULT = {list(rule_set.default)!r}\n",
    ]


def _trees(model: Model, nodes: Nodes) -> list[str]:
    ends = _ends(nodes)
    estimates, lines = nodes.estimates.tolist(), [f"ROOTS = {list(nodes.by_root)!r}\n"]
    base = list(model.base) if isinstance(model, Ensemble) else []
    if isinstance(model.target, Classes) and not base:
        shares = {end: {c: p for c, p in enumerate(estimates[n]) if p} for end, n in ends.items()}
        lines += ["# node: {class index: probability}", *_table("PROBABILITIES", shares)]
        return [*lines, *_rules(model, nodes)] if isinstance(model, RuleSet) else lines
    terms = {
        end: [(column.name, slope, centre) for column, slope, centre in nodes.terms[node]]
        for end, node in ends.items()
        if node in nodes.terms
    }
    n_averaged = 1 if base else len(nodes.by_root)
    lines += [
        f"BASE = {base or [0.0]!r}",
        f"N_AVERAGED = {n_averaged}\n",
        "# node: the amount that it adds to the score",
    ]
    lines += _table("OUTPUTS", {end: estimates[node][0] for end, node in ends.items()})
    lines += ["# node: [(column, slope, centre)], if its output is a linear function"]
    return [*lines, *_table("LINES", terms)]


def _table(name: str, entries: dict[Any, Any]) -> list[str]:
    return [f"{name} = {{", *(f"    {key!r}: {value!r}," for key, value in entries.items()), "}\n"]


def _test(node: InnerNode, split: Split) -> tuple[Any, ...]:
    def child(branch: int) -> int:
        return node.children.get(branch, -node.number - 1)

    column = split.column
    if groups := groups_of(split):
        children = {name: child(branch) for branch, group in enumerate(groups) for name in group}
        return column.name, "in", children
    if isinstance(split, IntervalSplit):
        cuts = [threshold_of(ThresholdSplit(column, cut)) for cut in split.cuts]
        return column.name, "cuts", cuts, [*map(child, range(len(cuts) + 1))]
    assert isinstance(split, ThresholdSplit)
    threshold, operator = threshold_of(split)
    terms = split.terms if isinstance(split, ObliqueSplit) else ()
    tested = [(summed.name, coefficient) for summed, coefficient in terms] or column.name
    return tested, operator, threshold, child(split.low_branch), child(1 - split.low_branch)
