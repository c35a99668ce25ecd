"""Any model. Each has `columns`, `target`, `estimate(cells)` and `predict(cells)`."""

import numpy as np

from dtengine.model.conditions import NONE, OBLIQUE, spans
from dtengine.model.ensemble import Ensemble
from dtengine.model.rule_set import RuleSet
from dtengine.model.tree import Tree
from dtengine.runtime.language import _, ngettext

Model = Tree | RuleSet | Ensemble


def trees_of(model: Model) -> tuple[Tree, ...]:
    if isinstance(model, Ensemble):
        return model.members
    return (model.tree if isinstance(model, RuleSet) else model,)


def sizes_of(model: Model) -> dict[str, int]:
    if isinstance(model, RuleSet):
        n_conditions = sum(len(rule.conditions) for rule in model.rules)
        return {_("Rules"): len(model.rules), _("Conditions"): n_conditions}
    if isinstance(model, Ensemble):
        return {
            _("Trees"): len(model.members),
            _("Leaves"): sum(tree.n_leaves for tree in model.members),
        }
    return {_("Leaves"): model.n_leaves, _("Depth"): model.depth}


def size_text(model: Model) -> str:
    if isinstance(model, RuleSet):
        return ngettext("{n} rule", "{n} rules", len(model.rules))
    if isinstance(model, Ensemble):
        return ngettext("{n} tree", "{n} trees", len(model.members))
    return ngettext("{n} leaf", "{n} leaves", model.n_leaves)


def columns_read(model: Model) -> list[int]:
    """Those that can change an answer: the columns of splits and formulas, then of surrogates."""
    first: set[int] = set()
    standing_in: set[int] = set()
    for tree in trees_of(model):
        conditions, splits = tree.conditions, tree.condition[~tree.is_leaf]
        sums = splits[conditions.kind[splits] == OBLIQUE]
        first.update(conditions.column[splits].tolist())
        first.update(
            conditions.codes[
                spans(conditions.start[sums], np.diff(conditions.start)[sums])
            ].tolist()
        )
        if tree.lines is not None:
            first.update(tree.lines.columns[tree.ids][tree.lines.slopes[tree.ids] != 0].tolist())
        while len(splits := conditions.fallback[splits][conditions.fallback[splits] != NONE]):
            standing_in.update(conditions.column[splits].tolist())
    return sorted(first) + sorted(standing_in - first)
