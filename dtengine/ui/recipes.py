"""From the visitor's choices to each algorithm's settings, shown in the sidebar or not."""

from dataclasses import replace
from typing import Any

from dtengine.learn.settings import Criterion, Limits
from dtengine.presets import PRESETS
from dtengine.prune.settings import Pruning
from dtengine.study.advice import Advice
from dtengine.study.plan import Problem, Recipe
from dtengine.ui.choices import Choices

CRITERIA: dict[Criterion, str] = {
    "gain": "Information gain",
    "gain_ratio": "Gain ratio",
    "gini": "Gini",
}
METHODS = {
    "none": "None",
    "pessimistic": "Pessimistic",
    "complexity": "Cost-complexity",
    "reduced_error": "Reduced-error",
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
    if pruning.cp is not None:
        return "complexity"
    return "none" if pruning.confidence is None else "pessimistic"


def with_method(pruning: Pruning, method: str, choices: Choices, algorithm: str) -> Pruning:
    ties: Any = "keep_ties" if choices.get("keep_ties") else "prune_ties"
    return replace(
        pruning,
        confidence=choices.get("confidence", USUAL_CONFIDENCE) if method == "pessimistic" else None,
        cp=choices.get(f"{algorithm}.cp", "cv") if method == "complexity" else None,
        reduced_error=ties if method == "reduced_error" else None,
    )


def recipe_for(algorithm: str, choices: Choices, advice: Advice, problem: Problem) -> Recipe:
    start, is_classes = advice.recipe(PRESETS[algorithm]), problem.task == "classification"
    growth = replace(
        start.growth,
        criterion=choices.among(
            f"{algorithm}.criterion", list(CRITERIA) * is_classes, start.growth.criterion
        ),
        min_leaf=choices.get(f"{algorithm}.min_leaf", start.growth.min_leaf),
    )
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
    return Recipe(growth, with_method(pruning, method, choices, algorithm), edits)
