"""A rule set's rules as a table of results."""

from collections.abc import Sequence

from dtengine.evaluate.results.table import COUNT, ID, PERCENTAGE, ResultColumn, ResultTable
from dtengine.explain.rules import if_then, merge
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Classes
from dtengine.model.wording import all_of
from dtengine.runtime.language import _
from dtengine.runtime.progress import checkpoint


def rule_table(
    rule_set: RuleSet, places: Sequence[int] | None = None, most: int | None = None
) -> ResultTable:
    """The rules at `places`, or all. `most` shortens long lists of categories.

    A rule is there both as one sentence and as its two halves, for the caller to choose from.
    """
    target, places = rule_set.target, range(len(rule_set.rules)) if places is None else places
    rules, conditions = [rule_set.rules[place] for place in places], []
    for rule in rules:
        checkpoint()
        conditions.append(merge(rule_set.steps(rule), most))
    sentences = [
        if_then(met, target, target.text(rule.label))
        for rule, met in zip(rules, conditions, strict=True)
    ]
    assert isinstance(target, Classes)
    names, multipliers = target.names, target.multipliers
    n_right = [(rule.support - rule.errors) / multipliers[rule.label] for rule in rules]
    right = _("Weight correct") if rule_set.tree.is_weighted else _("Rows correct")
    return ResultTable(
        ResultColumn("number", "#", [place + 1 for place in places], ID),
        ResultColumn("rule", _("Rule"), sentences),
        ResultColumn("conditions", _("If"), [all_of(met) for met in conditions]),
        ResultColumn("class", _("Then"), [names[rule.label] for rule in rules]),
        ResultColumn("rows", _("Training rows"), [rule.n_rows for rule in rules], COUNT),
        ResultColumn("right", right, n_right, COUNT),
        ResultColumn("confidence", _("Confidence"), [r.confidence for r in rules], PERCENTAGE),
    )


def whole_rules(
    rule_set: RuleSet, places: Sequence[int] | None = None, most: int | None = None
) -> ResultTable:
    """The columns that the report, the workbook and the deck show."""
    return rule_table(rule_set, places, most).only("number", "rule", "rows", "confidence")


def about_rules(rule_set: RuleSet) -> str:
    facts = {
        "all": rule_set.size_text,
        "name": rule_set.target.text(rule_set.default_class),
    }
    return _("The model has {all}. For a row that meets none of them, it predicts {name}.", **facts)
