"""Turn an estimator's parameters into the engine's settings, or say what is wrong with them."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

from dtengine.learn.dataset import ClassOptions, Task
from dtengine.learn.settings import Growth, Limits
from dtengine.presets import Preset
from dtengine.prune.settings import Pruning
from dtengine.study.plan import Problem, Recipe

Parameters = Mapping[str, Any]

CRITERIA = {
    "classification": ("gain", "entropy", "gain_ratio", "gini"),
    "regression": ("squared_error",),
}
# For each value of validation_pruning: whether it stops growth, and how it prunes afterwards.
BY_VALIDATION: dict[str | None, tuple[bool, Any]] = {
    None: (False, None),
    "pre": (True, None),
    "post": (False, "prune_ties"),
    "post_strict": (False, "keep_ties"),
    "pre_post": (True, "prune_ties"),
    "pre_post_strict": (True, "keep_ties"),
}


def read_growth(preset: Preset, task: Task, given: Parameters) -> Growth:
    criterion = _choice(given, "criterion", *CRITERIA[task])
    return replace(
        preset.growth,
        criterion="gain" if criterion == "entropy" else criterion,
        categories=_choice(given, "categories", "multiway", "subsets"),
        missing=_choice(given, "missing", "fractional", "surrogates"),
        min_leaf=_number(given, "min_samples_leaf"),
    )


def read_pruning(preset: Preset, given: Parameters) -> Pruning:
    depth, confidence, cp = given["max_depth"], given.get("confidence"), given["cp"]
    if depth is not None and not (isinstance(depth, Integral) and int(depth) >= 0):
        raise ValueError(f"max_depth must be None or a whole number of 0 or more, not {depth!r}.")
    stops, reduced_error = BY_VALIDATION[_choice(given, "validation_pruning", *BY_VALIDATION)]
    return Pruning(
        Limits(given["max_depth"], _number(given, "min_samples_split"), _number(given, "min_gain")),
        stop_by_validation=stops,
        collapse=preset.pruning.collapse,
        confidence=None if confidence is None else read_share(given, "confidence"),
        cp=cp if cp in (None, "cv") else _number(given, "cp", "None, 'cv' or "),
        ccp_alpha=_number(given, "ccp_alpha"),
        reduced_error=reduced_error,
        merge_same_class=bool(given.get("merge_same_class")),
    )


def read_class_options(given: Parameters) -> ClassOptions:
    weights, costs = given.get("class_weight"), given.get("costs")
    if not isinstance(weights, Mapping) and weights not in (None, "balanced"):
        raise ValueError(f"class_weight must be None, 'balanced' or a dict, not {weights!r}.")
    if costs is not None and not (
        isinstance(costs, Mapping) and all(isinstance(k, tuple) and len(k) == 2 for k in costs)
    ):
        raise ValueError("costs must be a dict from (actual class, predicted class) to a cost.")
    return ClassOptions(weights, costs, given.get("tie_class"))


def describe(recipe: Recipe, problem: Problem) -> dict[str, Any]:
    """The parameters that the functions above would read as these settings."""
    growth, pruning, options = recipe.growth, recipe.pruning, problem.class_options
    by_validation = {meaning: name for name, meaning in BY_VALIDATION.items()}
    return {
        "criterion": growth.criterion,
        "categories": growth.categories,
        "missing": growth.missing,
        "max_depth": pruning.limits.max_depth,
        "min_samples_split": pruning.limits.min_split,
        "min_samples_leaf": growth.min_leaf,
        "min_gain": pruning.limits.min_gain,
        "cp": pruning.cp,
        "ccp_alpha": pruning.ccp_alpha,
        "validation_pruning": by_validation[pruning.stop_by_validation, pruning.reduced_error],
        "edits": recipe.edits,
        "confidence": pruning.confidence,
        "merge_same_class": pruning.merge_same_class,
        "class_weight": options.class_weight,
        "costs": options.costs or None,
        "tie_class": options.tie_class,
    }


def read_share(given: Parameters, name: str) -> float:
    value = given[name]
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ValueError(f"{name} must lie between 0 and 1, not {value!r}.")
    return float(value)


def _choice(given: Parameters, name: str, *allowed: Any) -> Any:
    if given[name] not in allowed:
        raise ValueError(f"{name} must be one of {list(allowed)}, not {given[name]!r}.")
    return given[name]


def _number(given: Parameters, name: str, other_forms: str = "") -> float:
    value = given[name]
    if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
        raise ValueError(f"{name} must be {other_forms}a number of 0 or more, not {value!r}.")
    return float(value)
