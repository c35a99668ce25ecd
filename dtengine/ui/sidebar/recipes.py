"""From the visitor's choices to each algorithm's settings, shown in the sidebar or not."""

from dataclasses import replace
from typing import Any

from dtengine.learn.families.gradient import ROWS_FOR_EARLY_STOPPING, USUAL_PATIENCE
from dtengine.learn.families.settings import Boosting, GradientBoosting, RuleDrawing
from dtengine.learn.presets import PRESETS
from dtengine.learn.prune.settings import Pruning
from dtengine.learn.settings import Growth, Limits
from dtengine.model.criteria import CRITERIA, entropy, titles_for
from dtengine.study.advice import Advice
from dtengine.study.plan import Problem, Recipe
from dtengine.ui.shell.choices import Choices

CLASS_CRITERIA = titles_for("classification")
METHODS = {
    "none": "None",
    "pessimistic": "Pessimistic",
    "complexity": "Cost-complexity",
    "reduced_error": "Reduced-error",
}
NUMERIC = {
    "every_node": "Afresh in every node",
    "best_gain": "Once, at the best gain",
    "class_means": "Once, between the class means",
}
USUAL_CONFIDENCE = 0.25


def algorithms_for(task: str) -> dict[str, str]:
    return {name: preset.title for name, preset in PRESETS.items() if task in preset.tasks}


def methods_for(task: str) -> dict[str, str]:
    return {
        key: name
        for key, name in METHODS.items()
        if task == "classification" or key != "pessimistic"
    }


def method_of(pruning: Pruning) -> str:
    if pruning.reduced_error:
        return "reduced_error"
    if pruning.by_complexity:
        return "complexity"
    return "none" if pruning.confidence is None else "pessimistic"


def with_method(pruning: Pruning, method: str, choices: Choices, algorithm: str) -> Pruning:
    ties: Any = "keep_ties" if choices.get("keep_ties") else "prune_ties"
    leaves = choices.get(f"{algorithm}.leaves")
    return replace(
        pruning,
        confidence=choices.get("confidence", USUAL_CONFIDENCE) if method == "pessimistic" else None,
        cp=choices.get(f"{algorithm}.cp", "cv") if method == "complexity" and not leaves else None,
        max_leaves=leaves if method == "complexity" else None,
        reduced_error=ties if method == "reduced_error" else None,
    )


def criteria_for(growth: Growth) -> dict[str, str]:
    """Those that can take the place of the one in `growth`."""
    return CLASS_CRITERIA if growth.criterion in CLASS_CRITERIA else {}


def with_criterion(growth: Growth, criterion: str) -> Growth:
    """Groups merge by entropy, so under Gini there are only two."""
    is_ungrouped = CRITERIA[criterion].impurity is not entropy and growth.categories == "grouped"
    return replace(
        growth, criterion=criterion, categories="subsets" if is_ungrouped else growth.categories
    )


def can_cut_once(growth: Growth) -> bool:
    return growth.criterion in CLASS_CRITERIA and not growth.oblique


def _growth_for(algorithm: str, choices: Choices, start: Growth) -> Growth:
    growth = replace(start, min_leaf=choices.get(f"{algorithm}.min_leaf", start.min_leaf))
    if start.guarded and choices.get("grouped") is not None:
        growth = replace(growth, categories="grouped" if choices.get("grouped") else "multiway")
    if can_cut_once(start):
        growth = replace(growth, numeric=choices.among("numeric", list(NUMERIC), start.numeric))
    return with_criterion(
        growth, choices.among(f"{algorithm}.criterion", list(criteria_for(start)), start.criterion)
    )


def _family_recipe(start: Recipe, growth: Growth, choices: Choices, advice: Advice) -> Recipe:
    pruning = replace(start.pruning, confidence=choices.get("confidence", USUAL_CONFIDENCE))
    match usual := start.family:
        case RuleDrawing():
            return Recipe(
                growth, pruning, (), RuleDrawing(choices.get("simplicity", usual.simplicity))
            )
        case Boosting():
            return Recipe(growth, pruning, (), Boosting(choices.get("trials", usual.trials)))
    assert isinstance(usual, GradientBoosting)
    stops = choices.get("early_stopping", advice.n_rows >= ROWS_FOR_EARLY_STOPPING)
    family = GradientBoosting(
        choices.get("rounds", usual.rounds),
        choices.get("learning_rate", usual.learning_rate),
        USUAL_PATIENCE if stops else None,
    )
    limits = replace(
        start.pruning.limits, max_depth=choices.get("boosted_depth", start.pruning.limits.max_depth)
    )
    return Recipe(
        replace(growth, ridge=choices.get("ridge", growth.ridge)), Pruning(limits), (), family
    )


def recipe_for(algorithm: str, choices: Choices, advice: Advice, problem: Problem) -> Recipe:
    start, is_classes = advice.recipe(PRESETS[algorithm]), problem.task == "classification"
    growth = _growth_for(algorithm, choices, start.growth)
    if start.family:
        return _family_recipe(start, growth, choices, advice)
    pruning = replace(
        start.pruning,
        limits=Limits(
            choices.get("max_depth"),
            choices.get("min_split") or start.pruning.limits.min_split,
            choices.get(f"{algorithm}.min_gain") or 0.0,
        ),
        stop_by_validation=bool(choices.get("stop_by_validation")),
        merge_same_class=is_classes and bool(choices.get("merge_same_class")),
    )
    method = choices.among(
        f"{algorithm}.method", list(methods_for(problem.task)), method_of(start.pruning)
    )
    usable = (None, *problem.columns)
    edits = tuple(edit for edit in choices.get(f"{algorithm}.edits", ()) if edit.column in usable)
    if growth.leaf == "linear":  # it prunes itself
        return Recipe(growth, Pruning(pruning.limits), edits)
    return Recipe(growth, with_method(pruning, method, choices, algorithm), edits)
