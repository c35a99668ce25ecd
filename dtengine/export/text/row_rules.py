"""Writes the `rule` column of a scored file, which says why each row got its prediction."""

import numpy as np
import pandas as pd

from dtengine.explain.card import lines_met
from dtengine.explain.rules import merge, premise, steps_to
from dtengine.export.text.rules import numbered_rules
from dtengine.model.columns import Column
from dtengine.model.ensemble import Ensemble
from dtengine.model.leaves import LinearFormula
from dtengine.model.models import Model
from dtengine.model.nodes import Node, columns_of
from dtengine.model.rule_set import RuleSet
from dtengine.model.scorecard import Scorecard
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.model.wording import quoted
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _, ngettext
from dtengine.runtime.progress import Progress

MAX_LISTED = 20  # categories in a rule, which is repeated on every row


def row_rules(model: Model, X: Array, predicted: Array, progress: Progress) -> Array:
    if isinstance(model, RuleSet):
        return _rules_met(model, X)
    if isinstance(model, Scorecard):
        return lines_met(model, X, predicted)
    if isinstance(model, Ensemble):
        return _trees_behind(model, X, predicted, progress)
    return _paths(model, X, progress)


def _rules_met(rule_set: RuleSet, X: Array) -> Array:
    met, texts = rule_set.met(X), np.empty(len(X), object)
    named = np.array(numbered_rules(rule_set, MAX_LISTED), object)
    patterns = pd.Series([row.tobytes() for row in np.packbits(met, axis=0).T], dtype=object)
    for rows in patterns.groupby(patterns).indices.values():
        texts[rows] = "; ".join(named[met[:, rows[0]]])
    unmet = np.flatnonzero(~met.any(axis=0))
    default = _("no rule applies: the default class")
    texts[unmet] = _with_missing(default, rule_set, rule_set.columns_asked, X, unmet)
    return texts


def _trees_behind(ensemble: Ensemble, X: Array, predicted: Array, progress: Progress) -> Array:
    trees = ngettext("{n} tree", "{n} trees", count := ensemble.n_rounds)
    if ensemble.is_average and not isinstance(ensemble.target, Classes):
        return np.full(len(X), _("mean of {trees}", trees=trees), object)
    if not ensemble.is_average:
        by_class = _("sum of {trees} for each class", trees=trees)
        text = by_class if ensemble.n_outputs > 1 else _("sum of {trees}", trees=trees)
        return np.full(len(X), text, object)
    n_agreeing = np.zeros(len(X), int)
    for done, tree in enumerate(ensemble.members):
        progress(done / count)
        n_agreeing += tree.predict(X) == predicted
    texts = [_("chosen by {some} of {trees}", some=f"{n:,}", trees=trees) for n in range(count + 1)]
    return np.array(texts, object)[n_agreeing]


def _paths(tree: Tree, X: Array, progress: Progress) -> Array:
    """The conditions above the node where each row, or the largest part of it, ends."""
    ends, rules = tree.main_leaves(X), np.empty(len(X), object)
    groups = pd.Series(ends).groupby(ends).indices
    for done, (end, rows) in enumerate(groups.items()):
        progress(done / len(groups))
        node = Node(tree, int(end))
        steps = steps_to(node)
        rule = premise(merge(steps, MAX_LISTED)) or _("all rows")
        tested = [column for step in steps for column in columns_of(step[0])]
        if split := node.split:
            tested += columns_of(split)
            rule += "; " + _("no branch for its {column}", column=split.column.name)
        if isinstance(value := node.value, LinearFormula):
            tested += value.columns
            rule += f"; {tree.target.name} = {value.answer}"
        rules[rows] = _with_missing(rule, tree, tested, X, rows)
    return rules


def _with_missing(text: str, model: Model, tested: list[Column], X: Array, rows: Array) -> Array:
    """`text` for each of the rows, followed by the tested features that are missing in that row."""
    position = {column.name: index for index, column in enumerate(model.columns)}
    names = np.array(list(dict.fromkeys(column.name for column in tested)), object)
    is_missing = np.isnan(X[rows[:, None], [position[name] for name in names]])
    texts, quotes = np.full(len(rows), text, object), np.array([*map(quoted, names)], object)
    for row in np.flatnonzero(is_missing.any(axis=1)):
        texts[row] = _(
            "{rule} (missing: {names})", rule=text, names=", ".join(quotes[is_missing[row]])
        )
    return texts
