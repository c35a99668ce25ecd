"""Converts between a model and its record in a model file: the parts besides its trees.

Those are the rules of a rule set, the base scores of boosting, and the functions of linear leaves.
"""

from dataclasses import replace
from itertools import pairwise
from typing import Any, cast

import numpy as np

from dtengine.model.columns import Column
from dtengine.model.conditions import offsets
from dtengine.model.ensemble import Ensemble, LinkFunction
from dtengine.model.linear_leaves import LinearLeaves
from dtengine.model.models import Model
from dtengine.model.rule_set import Rule, RuleSet
from dtengine.model.scorecard import Scorecard
from dtengine.model.targets import BoostingTarget, Classes, Target
from dtengine.model.tree import Tree
from dtengine.runtime.language import _
from dtengine.store.cards import read_card, store_card
from dtengine.store.schema import LinesRecord, ModelRecord, RulesRecord
from dtengine.store.trees import read_tree
from dtengine.store.values import damaged, require, require_length


def kind_of(model: Model) -> Any:
    if isinstance(model, Scorecard):
        return "scorecard"
    if isinstance(model, Ensemble):
        return model.link
    return "rules" if isinstance(model, RuleSet) else "tree"


def store_model(model: Model) -> ModelRecord:
    """The model's record without its trees, which `writing` adds one by one."""
    record = ModelRecord(kind_of(model), [])
    if isinstance(model, RuleSet):
        record.default = list(model.default)
        record.rules = RulesRecord(
            label=[rule.label for rule in model.rules],
            support=[rule.support for rule in model.rules],
            errors=[min(rule.errors, rule.support) for rule in model.rules],
            n_conditions=[len(rule.conditions) for rule in model.rules],
            conditions=[node for rule in model.rules for node in rule.conditions],
        )
        if model.tree.is_weighted and np.isfinite(n_rows := [r.n_rows for r in model.rules]).all():
            record.rules.n_rows = n_rows
    elif isinstance(model, Scorecard):
        record.card = store_card(model)
    elif isinstance(model, Ensemble):
        record.base = list(model.base)
        record.names = [tree.target.name for tree in model.members[: len(model.base)]]
    elif model.lines is not None:
        lists: list[Any] = [table[model.ids].ravel().tolist() for table in model.lines]
        record.lines = LinesRecord(*lists)
    return record


def trees_to_store(model: Model) -> tuple[Tree, ...]:
    if isinstance(model, Tree) and model.lines is not None:
        # Linear leaves are indexed by node id. With ids from 0, a short file cannot ask for a huge
        # table.
        return (replace(model, ids=np.arange(len(model))),)
    return () if isinstance(model, Scorecard) else model.trees


def read_model(record: ModelRecord, columns: tuple[Column, ...], target: Target) -> Model:
    kind, is_classes = record.kind, isinstance(target, Classes)
    if kind == "scorecard":
        if record.card is None:
            raise damaged(_("'{key}' has the wrong length", key="card"))
        return read_card(record.card, columns, target)
    is_suited = kind in ("tree", "mean") or is_classes == (kind != "sum")
    require(is_suited, _("the kind of model suits another target"))
    require(record.trees, _("'{key}' has the wrong length", key="trees"))
    may_have_lines = kind == "tree" and not is_classes
    require(record.lines is None or may_have_lines, _("only a regression tree can have 'lines'"))
    if kind in ("sum", "logistic", "softmax"):
        return _read_sum(record, columns, target)
    if kind in ("vote", "mean"):
        own = replace(target, cutoff=None) if isinstance(target, Classes) else target
        members = tuple(read_tree(tree, columns, own) for tree in record.trees)
        return Ensemble(columns, target, members, cast(LinkFunction, kind))
    require_length(1, record, "trees")
    trees = [read_tree(record.trees[0], columns, target)]
    if kind == "rules":
        return _read_rules(record, trees[0])
    return _read_lines(record.lines, trees[0]) if record.lines else trees[0]


def _read_sum(record: ModelRecord, columns: tuple[Column, ...], target: Target) -> Ensemble:
    link = cast(LinkFunction, record.kind)
    require(link != "logistic" or target.width == 2, _("the kind of model suits another target"))
    width = target.width if link == "softmax" else 1
    require_length(width, record, "base", "names")
    require(len(record.trees) % width == 0, _("its last round lacks trees"))
    steps = [BoostingTarget(name, target.format.differences) for name in record.names]
    members = [read_tree(tree, columns, steps[at % width]) for at, tree in enumerate(record.trees)]
    for shares in (tree.prediction_share for tree in members):
        require(
            (shares == 0) | (shares == 1), _("a gradient-boosted tree divides a row among branches")
        )
    return Ensemble(columns, target, tuple(members), link, tuple(record.base))


def _read_rules(record: ModelRecord, tree: Tree) -> RuleSet:
    if (stored := record.rules) is None:
        raise damaged(_("'rules' is missing"))
    stored.n_rows = stored.n_rows or [np.nan] * len(stored.label)
    require_length(len(stored.label), stored, "support", "errors", "n_conditions", "n_rows")
    require_length(sum(stored.n_conditions), stored, "conditions")
    require_length(tree.target.width, record, "default")
    require(np.less(stored.label, tree.target.width), _("a rule's class is out of range"))
    require(np.less(stored.conditions, len(tree)), _("a rule's condition is out of range"))
    require(np.less_equal(stored.errors, stored.support), _("a rule has more errors than support"))
    require(abs(sum(record.default) - 1) < 1e-6, _("'default' does not add up to 1"))
    bounds = pairwise(offsets(np.array(stored.n_conditions, int)))
    conditions = (tuple(stored.conditions[start:end]) for start, end in bounds)
    rules = map(Rule, conditions, stored.label, stored.support, stored.errors, stored.n_rows)
    return RuleSet(tree, tuple(rules), tuple(record.default), tree.target)


def _read_lines(record: LinesRecord, tree: Tree) -> Tree:
    count = len(tree)
    require(
        tree.ids == np.arange(count),
        _("the node ids of a tree with linear leaves are not 0, 1, 2 and so on"),
    )
    require_length(len(record.columns) // count * count, record, "columns", "slopes", "centres")
    require_length(count, record, "error")
    require(
        max(record.columns) < len(tree.columns), _("a linear function's column is out of range")
    )
    columns = np.array(record.columns, np.int32).reshape(count, -1)
    slopes, centres = np.reshape([record.slopes, record.centres], (2, count, -1))
    nodes, used = np.nonzero(slopes)[0], columns[slopes != 0]
    is_number = np.array([column.kind == "number" for column in tree.columns])
    require(is_number[used], _("a linear function uses a column that is not numeric"))
    n_distinct = len(np.unique(nodes * len(tree.columns) + used))
    require(n_distinct == len(used), _("a linear function lists a column twice"))
    return replace(tree, lines=LinearLeaves(columns, slopes, centres, np.array(record.error)))
