"""The `rule` column of a scored file: in one cell, why each row got its answer."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd

from dtengine.explain.rules import merge, rule_text
from dtengine.model.columns import Column
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.model.nodes import Node, Split, columns_of
from dtengine.model.rule_set import RuleSet
from dtengine.model.tree import Tree
from dtengine.model.wording import formula_parts, plural
from dtengine.runtime.compiled import Array
from dtengine.runtime.progress import Progress

MOST_LISTED = 20  # categories in a rule, which is repeated on every row


def row_rules(model: Model, cells: Array, predicted: Array, progress: Progress) -> Array:
    if isinstance(model, RuleSet):
        return _rules_met(model, cells)
    if isinstance(model, Ensemble):
        return _trees_behind(model, cells, predicted, progress)
    return _paths(model, cells, progress)


def _rules_met(rule_set: RuleSet, cells: Array) -> Array:
    met, texts = rule_set.met(cells), np.empty(len(cells), object)
    named = np.array(
        [
            f"Rule {number}: {rule_text(rule_set, rule, MOST_LISTED)}"
            for number, rule in enumerate(rule_set.rules, 1)
        ],
        object,
    )
    patterns = pd.Series([row.tobytes() for row in np.packbits(met, axis=0).T], dtype=object)
    for rows in patterns.groupby(patterns).indices.values():
        texts[rows] = "; ".join(named[met[:, rows[0]]])
    unmet = np.flatnonzero(~met.any(axis=0))
    splits = (split for rule in rule_set.rules for split, _ in rule_set.steps(rule))
    asked = (column for split in splits for column in columns_of(split))
    texts[unmet] = _with_gaps("no rule applies: the default class", rule_set, asked, cells, unmet)
    return texts


def _trees_behind(ensemble: Ensemble, cells: Array, predicted: Array, progress: Progress) -> Array:
    count = len(ensemble.members)
    trees = plural(count, "tree")
    if ensemble.link != "vote":
        is_by_class = ensemble.n_outputs > 1
        text = f"sum of {plural(ensemble.n_rounds, 'tree')}{' for each class' * is_by_class}"
        return np.full(len(cells), text, object)
    n_agreeing = np.zeros(len(cells), int)
    for done, tree in enumerate(ensemble.members):
        progress(done / count)
        n_agreeing += tree.predict(cells) == predicted
    return np.array([f"chosen by {n:,} of {trees}" for n in range(count + 1)], object)[n_agreeing]


def _paths(tree: Tree, cells: Array, progress: Progress) -> Array:
    """The conditions above the node where each row, or the largest part of it, ends."""
    parents, branches = tree.parent.tolist(), tree.branch.tolist()

    @cache
    def split_at(node: int) -> Split:
        return Node(tree, node).splits[0]

    ends, rules = tree.main_leaves(cells), np.empty(len(cells), object)
    groups = pd.Series(ends).groupby(ends).indices
    for done, (end, rows) in enumerate(groups.items()):
        progress(done / len(groups))
        steps: list[tuple[Split, int]] = []
        node, last = int(end), Node(tree, int(end))
        while node:
            steps.insert(0, (split_at(parents[node]), branches[node]))
            node = parents[node]
        rule = " AND ".join(merge(steps, MOST_LISTED)) or "all rows"
        asked = [column for split, _ in steps for column in columns_of(split)]
        if not tree.is_leaf[end]:
            asked += columns_of(split_at(end))
            rule += f"; no branch for its {split_at(end).column.name}"
        if last.line and last.line[1]:
            asked += [column for column, _ in last.line[1]]
            rule += f"; {tree.target.name} = {' '.join(formula_parts(last))}"
        rules[rows] = _with_gaps(rule, tree, asked, cells, rows)
    return rules


def _with_gaps(
    text: str, model: Model, asked: Iterable[Column], cells: Array, rows: Array
) -> Array:
    """`text` for each of the rows, with the columns asked that it lacks."""
    position = {column.name: index for index, column in enumerate(model.columns)}
    names = np.array(list(dict.fromkeys(column.name for column in asked)), object)
    gaps = np.isnan(cells[rows[:, None], [position[name] for name in names]])
    texts = np.full(len(rows), text, object)
    for row in np.flatnonzero(gaps.any(axis=1)):
        texts[row] = f"{text} (missing: {', '.join(names[gaps[row]])})"
    return texts
