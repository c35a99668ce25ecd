"""A model as if-then rules: a rule set's own, or one for each leaf."""

from collections.abc import Iterator

from dtengine.explain.rules import if_then, merge, rule_text, steps_to
from dtengine.export.text.members import one_line, tree_by_tree
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.model.nodes import Node
from dtengine.model.rule_set import RuleSet
from dtengine.model.tree import Tree
from dtengine.model.wording import answer_text, listing, membership
from dtengine.runtime.language import _, ngettext


def export_rules(model: Model) -> str:
    if isinstance(model, Ensemble):
        return tree_by_tree(model, export_rules)
    lines = _voting_rules(model) if isinstance(model, RuleSet) else _leaf_rules(model)
    return "".join(one_line(line) + "\n" for line in lines)


def numbered_rules(rule_set: RuleSet, most: int | None = None) -> list[str]:
    return [
        _("Rule {number}: {rule}", number=number, rule=rule_text(rule_set, rule, most))
        for number, rule in enumerate(rule_set.rules, 1)
    ]


def _voting_rules(rule_set: RuleSet) -> Iterator[str]:
    """Support and confidence are those that the rules vote with, so with class weights."""
    for text, rule in zip(numbered_rules(rule_set), rule_set.rules, strict=True):
        confidence = _("confidence {share}", share=f"{rule.confidence:.1%}")
        yield f"{text}  [{_evidence(rule.support, rule_set.tree.weight[0], confidence)}]"
    target, default = rule_set.target, answer_text(rule_set.target, rule_set.default_class)
    otherwise = _("OTHERWISE {result}", result=f"{target.name} = {default}")
    yield otherwise if rule_set.rules else if_then([], target, default)


def _leaf_rules(tree: Tree) -> Iterator[str]:
    """Support and accuracy are those of the training rows, without class weights."""
    total = Node(tree).counts.sum()
    for node in Node(tree).walk():
        split, empty = node.split, node.empty_branches
        if split and not empty:
            continue
        value, steps = node.value, steps_to(node)
        conditions = merge([*steps, (split, empty[0])] if split and len(empty) == 1 else steps)
        if split and len(empty) > 1:
            names = [name for branch in empty for name in split.categories_on(branch)]
            conditions.append(f"{split.column.name} {membership(names)}")
        evidence = _("no training rows") if split else _evidence(value.rows, total, value.error)
        yield f"{if_then(conditions, tree.target, value.answer)}  [{evidence}]"


def _evidence(rows: float, total: float, error: str) -> str:
    share = f"{100 * rows / total:.3g}%"
    support = ngettext("support {n} row ({share})", "support {n} rows ({share})", rows, share=share)
    return listing([support, error]) if error else support
