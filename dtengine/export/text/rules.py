"""Writes a model as if-then rules: the rules of a rule set, or one rule for each leaf of a tree."""

from collections.abc import Callable, Iterable, Iterator

from dtengine.explain.decision import decision_text
from dtengine.explain.rules import if_then, merge, rule_text, steps_to
from dtengine.export.size import check_size
from dtengine.export.text.card import card_lines
from dtengine.model.amount import Amount
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.model.nodes import Node, Split
from dtengine.model.rule_set import RuleSet
from dtengine.model.scorecard import Scorecard
from dtengine.model.targets import Classes, Target
from dtengine.model.tree import Tree
from dtengine.model.wording import exact, listing, membership, percent
from dtengine.runtime.language import _, count
from dtengine.runtime.progress import checkpoint


def export_rules(model: Model) -> str:
    if isinstance(model, Scorecard):
        rules = as_lines(card_lines(model))
    elif isinstance(model, Ensemble):
        rules = tree_by_tree(model, lambda tree: as_lines(_leaf_rules(tree)))
    else:
        rules = as_lines(_voting_rules(model) if isinstance(model, RuleSet) else _leaf_rules(model))
    return cutoff_lines(model.target) + rules


def cutoff_lines(target: Target) -> str:
    if not (isinstance(target, Classes) and target.cutoff):
        return as_lines([text, ""]) if (text := decision_text(target)) else ""
    text = _(
        "Cut-off: {target} = {name} if and only if its probability is at least {probability}.",
        target=target.name,
        name=target.text(target.cutoff.label),
        probability=exact(target.cutoff.probability),
    )
    if target.reports_class_weights:
        text += " " + _("That probability is calculated without the class weights.")
    return as_lines([text, ""])


def as_lines(texts: Iterable[str]) -> str:
    """A line break in a user's text must not start a line."""
    return "".join(text.replace("\r", "\\r").replace("\n", "\\n") + "\n" for text in texts)


def tree_by_tree(ensemble: Ensemble, write: Callable[[Tree], str], most: int | None = None) -> str:
    if most is None:
        check_size(ensemble)
    parts = [as_lines([ensemble.combination])]
    for index, tree in enumerate(ensemble.members[:most]):
        checkpoint()
        parts += [as_lines(["", ensemble.heading(index)]), write(tree)]
    return "".join(parts)


def numbered_rules(rule_set: RuleSet, most: int | None = None) -> list[str]:
    return [
        _("Rule {number}: {rule}", number=number, rule=rule_text(rule_set, rule, most))
        for number, rule in enumerate(rule_set.rules, 1)
    ]


def _voting_rules(rule_set: RuleSet) -> Iterator[str]:
    """Support and confidence are those that the rules vote with, so with class weights."""
    target, total = rule_set.target, rule_set.tree.weight[0]
    for text, rule in zip(numbered_rules(rule_set), rule_set.rules, strict=True):
        is_weighted = rule_set.tree.is_weighted
        amount = Amount(rule.n_rows, rule.support) if is_weighted else Amount(rule.support)
        support = _support(amount, total, target.has_class_weights)
        confidence = _("confidence {share}", share=percent(rule.confidence, ".1f"))
        yield f"{text}  [{listing([support, confidence])}]"
    default = target.text(rule_set.default_class)
    otherwise = _("OTHERWISE {result}", result=f"{target.name} = {default}")
    yield otherwise if rule_set.rules else if_then([], target, default)


def _leaf_rules(tree: Tree) -> Iterator[str]:
    """Support and accuracy are those of the training rows, without class weights."""
    total = Node(tree).counts.sum()
    for node in Node(tree).walk():
        value, steps = node.value, steps_to(node)
        if split := node.split:
            premises = _without_rows(steps, split, node.empty_branches)
            evidence = _("no training rows")
        else:
            known = [_support(value.amount, total), value.error]
            premises, evidence = [merge(steps)], listing([text for text in known if text])
        for conditions in premises:
            yield f"{if_then(conditions, tree.target, value.answer)}  [{evidence}]"


def _without_rows(
    steps: list[tuple[Split, int]], split: Split, empty: list[int]
) -> list[list[str]]:
    """The conditions of a split's empty branches. Categories share one rule."""
    names = [name for branch in empty for name in split.categories_on(branch)]
    if names and len(empty) > 1:
        return [[*merge(steps), f"{split.column.name} {membership(names)}"]]
    return [merge([*steps, (split, branch)]) for branch in empty]


def _support(amount: Amount, total: float, has_class_weights: bool = False) -> str:
    share = percent(amount.total / total)
    if has_class_weights:
        return _("weighted support {weight} ({share})", weight=count(amount.total), share=share)
    return _("support {amount} ({share})", amount=amount, share=share)
