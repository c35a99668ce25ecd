"""Describes a study's settings in words, for reports. Settings that do not apply are left out."""

from dtengine.learn.prune.stages import METHOD, method_of
from dtengine.model.wording import exact, listing
from dtengine.runtime.language import _
from dtengine.study.constraints import promise_of
from dtengine.study.edit_outcomes import edit_text, outcomes_of
from dtengine.study.fit import Fit
from dtengine.study.plan import HOLDOUT_SETTINGS, Problem
from dtengine.study.study import Study


def describe_settings(study: Study, fit: Fit) -> list[tuple[str, str]]:
    problem, holdout, config = study.problem, study.holdout, fit.config
    costs = [f"{mistake_text(*pair)}: {exact(cost)}" for *pair, cost in problem.costs]
    is_pruned = "pruning" in config.family.views or method_of(config.pruning) != "none"
    values = [
        *((each, getattr(holdout, name), holdout) for name, each in HOLDOUT_SETTINGS.items()),
        *([(METHOD, method_of(config.pruning), config)] if is_pruned else []),
        *((each, config.value(name), config) for name, each in config.settings.items()),
    ]
    words = {
        _("Features"): listing(problem.columns),
        _("Classes"): median_note(problem),
        _("Row weight"): problem.weight,
        _("Balance the classes"): _("yes") if problem.balanced else None,
        _("Costs of mistakes"): "; ".join(costs),
        _("A tie in a leaf goes to"): problem.tie_class,
        _("Cut-off"): fit.cutoff_note,
        _("Monotone constraints"): promise_of(fit),
        **{
            _(setting.label): setting.text(value)
            for setting, value, owner in values
            if setting.applies(owner) or setting.name == "missing"  # told even if it is no choice
            if value is not False and value not in (None, "")
            if setting.name != "monotone"
            if setting.name != "copies_together" or study.groups is not None
            if setting.name != "validation_share" or config.pruning.needs_validation
        },
        _("Edits"): " ".join(edits_made(study, fit)),
    }
    return [(name, text) for name, text in words.items() if name and text]


def edits_made(study: Study, fit: Fit) -> list[str]:
    """A sentence for each manual edit that the tree has."""
    outcomes = outcomes_of(fit.config.edits, fit)
    return [edit_text(each.edit, study.frame) for each in outcomes if each.status == "made"]


def median_note(problem: Problem) -> str:
    if not (problem.above and problem.above.is_median):
        return ""
    return _("{value} is the median of the training rows.", value=problem.above.text)


def mistake_text(actual: str, predicted: str) -> str:
    return _("{actual} predicted as {predicted}", actual=actual, predicted=predicted)
