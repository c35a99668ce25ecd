"""Explains how a classifier goes from probabilities to a class: by a cut-off, costs or weights.

`decision_text` describes the rule of the whole model, and `why_this_class` applies it to one row.
"""

from collections.abc import Callable

import numpy as np

from dtengine.model.targets import CLASS_TIE, Classes, Target
from dtengine.model.wording import category_list, percent, quoted
from dtengine.runtime.compiled import FloatArray
from dtengine.runtime.language import _

MAX_LISTED = 6


def decision_text(target: Target, name_text: Callable[[str], str] = quoted) -> str:
    """The model's rule. It is empty if the most probable or the cheapest class is predicted."""
    if not isinstance(target, Classes):
        return ""
    if cutoff := target.stated_cutoff:
        facts = {"name": name_text(target.names[cutoff.label]), "least": cutoff_text(target)}
        if target.cutoff:
            return _("The model predicts {name} when its probability is at least {least}.", **facts)
        return _("The model predicts {name} when its probability is above {least}.", **facts)
    if target.calibration and target.has_uneven_weights and not target.costs:
        return _(
            "The model predicts the class whose probability times its class weight is the highest."
        )
    return ""


def cutoff_text(target: Classes) -> str:
    """The cut-off as a percentage.

    A cut-off that was set keeps all its digits, since it may lie between two close probabilities.
    """
    assert target.stated_cutoff
    return f"{100 * target.stated_cutoff.probability:.{10 if target.cutoff else 3}g}%"


def why_this_class(target: Target, estimate: FloatArray) -> list[str]:
    """Explains one row's class. No sentence is needed if it is simply the most probable."""
    if not isinstance(target, Classes):
        return []
    label, rule = int(target.decide(estimate)), target.decided_by(estimate)
    is_by_balance = rule == "class weights" and target.stated_cutoff is not None
    if rule == "cut-off" or is_by_balance:
        return [_by_cutoff(target, estimate, label)]
    sentences = _by_costs(target, estimate, label)
    if target.reports_class_weights:
        facts = {"answer": target.names[label]}
        facts["share"] = percent(target.probabilities(estimate)[label])
        without = _("Without them, the probability of {answer} is {share}.", **facts)
        sentences.append(_("This prediction uses the class weights.") + " " + without)
    return sentences


def _by_cutoff(target: Classes, estimate: FloatArray, label: int) -> str:
    assert target.stated_cutoff
    positive, least = target.stated_cutoff
    probability = target.probabilities(estimate)[positive]
    facts = {"name": target.names[positive], "answer": target.names[label]}
    facts |= {"share": percent(probability), "least": cutoff_text(target)}
    if target.reports_class_weights:
        facts["share"] = _("{share} without the class weights", share=facts["share"])
    if not target.cutoff and abs(probability - least) < CLASS_TIE:
        return _(
            "The probability of {name} is {share}, which equals the cut-off, and a tie goes to "
            "{answer}.",
            **facts,
        )
    if label == positive:
        return _(
            "The probability of {name} is {share}. That reaches the cut-off of {least}, so the "
            "model predicts {answer}.",
            **facts,
        )
    return _(
        "The probability of {name} is {share}. That is below the cut-off of {least}, so the model "
        "predicts {answer}.",
        **facts,
    )


def _by_costs(target: Classes, estimate: FloatArray, label: int) -> list[str]:
    """For a model that predicts the class with the lowest expected cost."""
    shown, costs = target.reported(estimate), target.expected_costs(estimate)
    most_probable = np.flatnonzero(shown >= shown.max() - CLASS_TIE)
    names = [target.names[each] for each in most_probable]
    facts = {"answer": target.names[label], "all": category_list(names, MAX_LISTED)}
    is_tie = np.count_nonzero(costs[most_probable] <= costs.min() + CLASS_TIE) > 1
    if label in most_probable and is_tie:
        return [_("The classes {all} are equally probable, and a tie goes to {answer}.", **facts)]
    if most_probable.tolist() == [label]:
        return []
    if not target.costs:
        return [
            _(
                "The classes are balanced, and {answer} has the highest probability once each is "
                "multiplied by its class weight.",
                **facts,
            )
        ]
    if label in most_probable:
        return [
            _(
                "The classes {all} are equally probable, and {answer} has the lowest expected "
                "cost.",
                **facts,
            )
        ]
    facts["name"] = names[0]
    return [_("{name} is more probable, but {answer} has the lowest expected cost.", **facts)]
