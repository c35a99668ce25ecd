"""Any model as JSON values: its trees, and what it adds to them. See docs/model-file.md."""

from dataclasses import replace
from typing import cast

import numpy as np

from dtengine.learn.dataset import MAX_MAGNITUDE
from dtengine.learn.families.settings import Boosting, Family, GradientBoosting, RuleDrawing
from dtengine.model.columns import Column
from dtengine.model.conditions import offsets
from dtengine.model.ensemble import Ensemble, Link
from dtengine.model.lines import Lines
from dtengine.model.models import Model
from dtengine.model.rule_set import Rule, RuleSet
from dtengine.model.targets import Classes, Quantity, Target
from dtengine.model.tree import Tree
from dtengine.store.fields import LARGEST, Record, field, integers, items, numbers, require
from dtengine.store.stored_tree import read_tree, store_tree


def kind_learnt_by(family: Family | None, target: Target) -> str:
    match family:
        case RuleDrawing():
            return "rules"
        case Boosting():
            return "vote"
        case GradientBoosting() if isinstance(target, Classes):
            return "logistic" if target.width == 2 else "softmax"
        case GradientBoosting():
            return "sum"
    return "tree"


def store_model(model: Model) -> Record:
    if isinstance(model, RuleSet):
        return {"kind": "rules", "trees": [store_tree(model.tree)], **_store_rules(model)}
    if isinstance(model, Ensemble):
        record: Record = {"kind": model.link, "trees": [*map(store_tree, model.members)]}
        if model.link != "vote":
            names = [tree.target.name for tree in model.members[: model.n_outputs]]
            record |= {"base": list(model.base), "names": names}
        return record
    if model.lines is None:
        return {"kind": "tree", "trees": [store_tree(model)]}
    # Lines are held by id. With ids from 0, a short file cannot ask for a huge table.
    lines = {
        name: table[model.ids].ravel().tolist() for name, table in model.lines._asdict().items()
    }
    renumbered = replace(model, ids=np.arange(len(model)))
    return {"kind": "tree", "trees": [store_tree(renumbered)], "lines": lines}


def read_model(record: Record, columns: tuple[Column, ...], target: Target) -> Model:
    """The record's kind must be the `kind_learnt_by` some family for this target."""
    kind, stored = field(record, "kind", str), items(record, "trees", dict)
    require(stored, "it has no trees")
    require(
        "lines" not in record or (kind == "tree" and isinstance(target, Quantity)),
        "only a regression tree can have 'lines'",
    )
    if kind == "vote":
        return Ensemble(
            columns, target, tuple(read_tree(t, columns, target) for t in stored), "vote"
        )
    if kind not in ("tree", "rules"):
        return _read_sum(record, columns, target, cast(Link, kind))
    require(len(stored) == 1, "it has too many trees")
    tree = read_tree(stored[0], columns, target)
    if kind == "rules":
        return _read_rules(record, tree)
    return _read_lines(field(record, "lines", dict), tree) if "lines" in record else tree


def _read_sum(record: Record, columns: tuple[Column, ...], target: Target, link: Link) -> Ensemble:
    n_outputs, stored = target.width if link == "softmax" else 1, items(record, "trees", dict)
    base = numbers(record, "base", n_outputs, -2 * MAX_MAGNITUDE, 2 * MAX_MAGNITUDE)
    steps = [Quantity(name) for name in items(record, "names", str, length=n_outputs)]
    require(len(stored) % n_outputs == 0, "its last round lacks trees")
    members = [read_tree(tree, columns, steps[at % n_outputs]) for at, tree in enumerate(stored)]
    shares = np.concatenate([tree.prediction_share for tree in members])
    require((shares == 0) | (shares == 1), "a gradient tree shares a row among branches")
    return Ensemble(columns, target, tuple(members), link, tuple(base.tolist()))


def _store_rules(rule_set: RuleSet) -> Record:
    rules = rule_set.rules
    return {
        "rules": {
            "label": [rule.label for rule in rules],
            "support": [rule.support for rule in rules],
            "errors": [min(rule.errors, rule.support) for rule in rules],
            "n_conditions": [len(rule.conditions) for rule in rules],
            "conditions": [node for rule in rules for node in rule.conditions],
        },
        "default": list(rule_set.default),
    }


def _read_rules(record: Record, tree: Tree) -> RuleSet:
    stored, width = field(record, "rules", dict), tree.target.width
    labels = integers(stored, "label", high=width - 1).tolist()
    support, errors = (numbers(stored, name, len(labels)) for name in ("support", "errors"))
    require(errors <= support, "a rule has more errors than support")
    starts = offsets(integers(stored, "n_conditions", len(labels), low=1)).tolist()
    nodes = integers(stored, "conditions", starts[-1], low=1, high=len(tree) - 1).tolist()
    rules = tuple(
        Rule(
            tuple(nodes[starts[at] : starts[at + 1]]), label, float(support[at]), float(errors[at])
        )
        for at, label in enumerate(labels)
    )
    default = numbers(record, "default", width, high=1)
    require(abs(default.sum() - 1) < 1e-6, "'default' does not add up to 1")
    return RuleSet(tree, rules, tuple(default.tolist()))


def _read_lines(record: Record, tree: Tree) -> Tree:
    count = len(tree)
    require(tree.ids == np.arange(count), "a model tree's ids are not its nodes' places")
    columns = integers(record, "columns", high=len(tree.columns) - 1)
    require(len(columns) and len(columns) % count == 0, "'columns' has the wrong length")
    slopes, centres = (
        numbers(record, name, len(columns), -LARGEST).reshape(count, -1)
        for name in ("slopes", "centres")
    )
    columns = columns.astype(np.int32).reshape(count, -1)
    nodes, used = np.nonzero(slopes)[0], columns[slopes != 0]
    is_number = np.array([column.kind == "number" for column in tree.columns])
    require(is_number[used], "a line has a slope for what is not a numeric column")
    n_distinct = len(np.unique(nodes * len(tree.columns) + used))
    require(n_distinct == len(used), "a line lists a column twice")
    return replace(tree, lines=Lines(columns, slopes, centres, numbers(record, "error", count)))
