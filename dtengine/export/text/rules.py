"""A model as if-then rules: a rule set's own, or one for each leaf."""

import math

from dtengine.explain.rules import merge, rule_text, steps_to
from dtengine.export.text.members import one_line, tree_by_tree
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.model.nodes import Node
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.model.wording import (
    answer_text,
    branch_categories,
    membership,
    node_answer,
    plural,
    rounded,
)


def export_rules(model: Model) -> str:
    if isinstance(model, RuleSet):
        return "".join(one_line(line) + "\n" for line in _voting_rules(model))
    return tree_by_tree(model, _leaf_rules) if isinstance(model, Ensemble) else _leaf_rules(model)


def _voting_rules(rule_set: RuleSet) -> list[str]:
    """Support and confidence are those that the rules vote with, so with class weights."""
    target, total = rule_set.target, rule_set.tree.weight[0]
    lines = [
        f"Rule {number}: {rule_text(rule_set, rule)}  "
        f"[{_support(rule.support, total)}, confidence {rule.confidence:.1%}]"
        for number, rule in enumerate(rule_set.rules, 1)
    ]
    default = answer_text(target, rule_set.default_class)
    return [*lines, f"{'OTHERWISE' if lines else 'ALWAYS'} {target.name} = {default}"]


def _leaf_rules(tree: Tree) -> str:
    """Support and accuracy are those of the training rows, without class weights."""
    lines, total = [], Node(tree).counts.sum()
    for node in Node(tree).walk():
        if node.split is None:
            lines.append(_rule(node, merge(steps_to(node)), _evidence(node, total)))
        elif empty := node.empty_branches:
            lines.append(_rule(node, _empty_conditions(node, empty), "no training rows"))
    return "".join(one_line(line) + "\n" for line in lines)


def _empty_conditions(node: Node, empty: list[int]) -> list[str]:
    split, steps = node.split, steps_to(node)
    assert split is not None
    if len(empty) == 1:
        return merge([*steps, (split, empty[0])])
    names = [name for branch in empty for name in branch_categories(split, branch)]
    return [*merge(steps), f"{split.column.name} {membership(names)}"]


def _rule(node: Node, conditions: list[str], evidence: str) -> str:
    premise = f"IF {' AND '.join(conditions)} THEN" if conditions else "ALWAYS"
    return f"{premise} {node.tree.target.name} = {node_answer(node)}  [{evidence}]"


def _support(rows: float, total: float) -> str:
    return f"support {plural(rows, 'row')} ({100 * rows / total:.3g}%)"


def _evidence(node: Node, total: float) -> str:
    tree, rows = node.tree, node.counts.sum()
    support = _support(rows, total)
    if isinstance(tree.target, Classes):
        return f"{support}, accuracy {node.counts[int(node.prediction)] / rows:.1%}"
    if not tree.stats[0, 2]:  # a step of gradient boosting keeps no errors
        return support
    error = node.stats[2] if tree.lines is None else tree.lines.error[node.id]
    return f"{support}, RMSE {rounded(math.sqrt(error / node.stats[0]))}"
