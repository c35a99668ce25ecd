"""Writes the path to a node as a rule, with the conditions merged so that a feature appears once.

For example, "age > 30" and "age ≤ 50" become "30 < age ≤ 50". Segments, exported rules and scored
files all take their rules from here.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np

from dtengine.model import split_wording, wording
from dtengine.model.nodes import IntervalSplit, Node, ObliqueSplit, Split, SubsetSplit, columns_of
from dtengine.model.rule_set import Rule, RuleSet
from dtengine.model.targets import Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray
from dtengine.runtime.language import N_, _


def conditions_of(node: Node, most: int | None = None) -> list[str]:
    """The conditions that lead to a node. At most `most` categories are listed in each."""
    return merge(steps_to(node), most)


def conditions_to_end_at(node: Node, most: int | None = None) -> list[str]:
    """The conditions that a row meets if it ends at this node.

    All of a leaf's rows end there. At an inner node, only the rows that no branch takes do.
    """
    steps, split = steps_to(node), node.split
    if split is None:
        return merge(steps, most)
    # What is said of the split's own feature takes the place of earlier conditions on it.
    same = [step for step in steps if step[0].column.name == split.column.name]
    others = [step for step in steps if step not in same]
    return [*merge(others, most), _without_branch(node, split, same, most)]


def _without_branch(
    node: Node, split: Split, earlier: list[tuple[Split, int]], most: int | None
) -> str:
    """Each way in which a row can find no branch. `earlier` are the steps on the same feature."""
    name, children, empty = split.column.name, node.children, node.empty_branches
    missing_values_stop = not any(node.tree.prediction_share[child.index] for child in children)
    ways = []
    if split.column.kind == "category":
        placed = {each for child in children for each in split.categories_on(child.branch)}
        left_over = {each for branch in empty for each in split.categories_on(branch)}
        if missing_values_stop:  # a category that is in no group is routed like a missing value
            left_over = set(split.column.categories) - placed
        for above, branch in earlier:
            if isinstance(above, IntervalSplit):  # it asks only whether the value is missing
                continue
            left_over &= set(above.categories_on(branch))
        if names := [each for each in split.column.categories if each in left_over]:
            ways.append(f"{name} {wording.membership(names, most)}")
    else:
        ways += [_condition(name, [*earlier, (split, branch)], most) for branch in empty]
    if missing_values_stop:
        ways += [_("{column} is missing", column=each.name) for each in columns_of(split)]
        if split.column.categories:
            ways.append(_("{column} is a new category", column=name))
    text = wording.all_of(ways, N_("{first} or {second}"))
    text = f"({text})" if len(ways) > 1 else text
    if missing_values_stop and len(node.splits) > 1:
        return wording.all_of([text, _("no surrogate split applies")])
    return text or _("no branch of {column} applies", column=name)


def steps_to(node: Node) -> list[tuple[Split, int]]:
    """Each split above the node, and the branch that leads on to it."""
    steps: list[tuple[Split, int]] = []
    for up, down in pairwise(node.path):
        split = up.split
        assert split is not None
        takes_unplaced = node.tree.is_fractional and node.tree.share[down.index] == 1
        if takes_unplaced and isinstance(split, SubsetSplit):
            split = _with_unplaced_categories(split, down.branch, steps)
        steps.append((split, down.branch))
    return steps


def _with_unplaced_categories(
    split: SubsetSplit, branch: int, earlier: list[tuple[Split, int]]
) -> SubsetSplit:
    """Add to a branch the categories that no training row had in the node, since they take it too.

    Otherwise a filter by the rule would miss rows that the tree puts in its segment.
    """
    names = set(split.column.categories).difference(*split.groups)
    for above, taken in earlier:
        if above.column.name == split.column.name and (allowed := above.categories_on(taken)):
            names.intersection_update(allowed)
    names.update(split.groups[branch])
    group = tuple(name for name in split.column.categories if name in names)
    return replace(split, groups=(*split.groups[:branch], group, *split.groups[branch + 1 :]))


def omit_rows(tree: Tree, X: FloatArray) -> bool:
    """Whether any row lacks a feature of its leaf's rule, where that does not say "or missing"."""
    incomplete = X[np.isnan(X).any(axis=1)]
    rows, nodes = np.arange(len(incomplete)), tree.main_leaves(incomplete)
    while nodes.any():  # every row climbs one step from its leaf toward the root
        rows, nodes = rows[nodes > 0], nodes[nodes > 0]
        parents = tree.parent[nodes]
        is_unnamed = tree.conditions.gap_side[tree.condition[parents]] != tree.branch[nodes]
        for parent in np.unique(parents[is_unnamed]):
            here = rows[is_unnamed & (parents == parent)]
            if np.isnan(incomplete[np.ix_(here, tree.columns_of(parent))]).any():
                return True
        nodes = parents
    return False


def premise(conditions: list[str]) -> str:
    return wording.all_of(conditions, N_("{first} AND {second}"))


def if_then(conditions: list[str], target: Target, prediction: str) -> str:
    result = f"{target.name} = {prediction}"
    rule = _("IF {conditions} THEN {result}", conditions=premise(conditions), result=result)
    return rule if conditions else _("ALWAYS {result}", result=result)


def rule_text(rule_set: RuleSet, rule: Rule, most: int | None = None) -> str:
    prediction = rule_set.target.text(rule.label)
    return if_then(merge(rule_set.steps(rule), most), rule_set.target, prediction)


def merge(steps: list[tuple[Split, int]], most: int | None = None) -> list[str]:
    """One condition for each feature, from the splits and branches of a path."""
    by_column = defaultdict(list)
    for split, branch in steps:
        # A table may have a column that is named like a sum of others.
        by_column[split.column.name, isinstance(split, ObliqueSplit)].append((split, branch))
    return [_condition(key[0], taken, most) for key, taken in by_column.items()]


def _condition(name: str, steps: list[tuple[Split, int]], most: int | None) -> str:
    for split, branch in steps:
        if not split.has_values_on(branch):
            return f"{name} {split_wording.branch_text(split, branch)}"
    text = _values(name, steps, most)
    takes_missing = all(branch == split.missing_branch_index for split, branch in steps)
    return f"({wording.or_missing(text)})" if takes_missing else text


def _values(name: str, steps: list[tuple[Split, int]], most: int | None) -> str:
    if groups := [names for split, branch in steps if (names := split.categories_on(branch))]:
        common = set(groups[0]).intersection(*groups)
        return f"{name} {wording.membership([each for each in groups[0] if each in common], most)}"
    if not (bounds := [bound for split, branch in steps for bound in split.bounds(branch)]):
        return f"{name} {split_wording.branch_text(*steps[0])}"
    bounds.sort(key=lambda step: step[0].threshold)
    upper = [step for step in bounds if step[1] == step[0].low_branch][:1]
    lower = [step for step in bounds if step[1] != step[0].low_branch][-1:]
    text = f"{name} {split_wording.branch_text(*(upper or lower)[0])}"
    if not (upper and lower):
        return text
    operator, value = split_wording.comparison(lower[0][0], is_low=False)
    return f"{value} {'<' if operator == '>' else '≤'} {text}"
