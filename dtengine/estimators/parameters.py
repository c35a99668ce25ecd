"""Turn an estimator's parameters into the engine's settings, or say what is wrong with them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from numbers import Integral, Real
from typing import Any

from dtengine.learn.dataset import ClassOptions, Task
from dtengine.learn.edits import Edit
from dtengine.learn.families.settings import Boosting, Family, GradientBoosting, RuleDrawing
from dtengine.learn.presets import Preset
from dtengine.learn.prune.settings import Pruning
from dtengine.learn.settings import Limits
from dtengine.model.criteria import titles_for
from dtengine.study.plan import Recipe

Parameters = Mapping[str, Any]

FAMILY_NAMES = {
    "rounds": "n_estimators",
    "patience": "early_stopping_rounds",
    "validation_share": "validation_fraction",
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


def read_recipe(preset: Preset, task: Task, given: Parameters) -> Recipe:
    """An estimator takes some of the parameters. Its preset supplies the rest."""
    growth = preset.growth_for(task)
    own, given = given, describe(Recipe(growth, preset.pruning, family=preset.family)) | dict(given)
    growth = replace(
        growth,
        categories=_choice(
            given, "categories", "multiway", "subsets", *["grouped"] * (task == "classification")
        ),
        min_leaf=_number(
            given, "min_child_weight" if "min_child_weight" in own else "min_samples_leaf"
        ),
        numeric=_choice(given, "numeric", "every_node", "best_gain", "class_means"),
        oblique=bool(given["oblique"]),
        leaf=_choice(given, "leaf", "constant", "linear"),
        ridge=_number(given, "reg_lambda"),
        **(_read_scoring(task, given) if "criterion" in own else {}),
    )
    pruning = read_pruning(preset, given)
    if growth.leaf == "linear" and pruning != Pruning(pruning.limits):
        raise ValueError(
            "Linear leaves have their own pruning: leave cp, max_leaves, ccp_alpha and "
            "validation_pruning unset, or use leaf='constant'."
        )
    edits = given["edits"]
    if not (isinstance(edits, Sequence) and all(isinstance(edit, Edit) for edit in edits)):
        raise ValueError(f"edits must be a list of Edit objects, not {edits!r}.")
    return Recipe(growth, pruning, tuple(edits), _read_family(preset.family, given))


def _read_scoring(task: Task, given: Parameters) -> dict[str, Any]:
    aliases = {"entropy": "gain"} if task == "classification" else {}  # scikit-learn's name
    criterion = _choice(given, "criterion", *titles_for(task), *aliases)
    missing = _choice(given, "missing", "fractional", "surrogates")
    return {"criterion": aliases.get(criterion, criterion), "missing": missing}


def _read_family(usual: Family | None, given: Parameters) -> Family | None:
    match usual:
        case RuleDrawing():
            return RuleDrawing(_number(given, "simplicity"))
        case Boosting():
            return Boosting(_count(given, "trials"))
        case GradientBoosting():
            patience = given["early_stopping_rounds"]
            return GradientBoosting(
                _count(given, "n_estimators"),
                _number(given, "learning_rate"),
                patience if patience in (None, "auto") else _count(given, "early_stopping_rounds"),
                read_share(given, "validation_fraction"),
            )
    return None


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
        max_leaves=None if given["max_leaves"] is None else _count(given, "max_leaves"),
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


def describe(recipe: Recipe, options: ClassOptions | None = None) -> dict[str, Any]:
    """The parameters that the functions above would read as these settings."""
    growth, pruning, options = recipe.growth, recipe.pruning, options or ClassOptions()
    family = asdict(recipe.family) if recipe.family else {}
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
        "max_leaves": pruning.max_leaves,
        "ccp_alpha": pruning.ccp_alpha,
        "validation_pruning": by_validation[pruning.stop_by_validation, pruning.reduced_error],
        "edits": recipe.edits,
        "confidence": pruning.confidence,
        "merge_same_class": pruning.merge_same_class,
        "class_weight": options.class_weight,
        "costs": options.costs or None,
        "tie_class": options.tie_class,
        "numeric": growth.numeric,
        "oblique": growth.oblique,
        "leaf": growth.leaf,
        "reg_lambda": growth.ridge,
        "min_child_weight": growth.min_leaf,
    } | {FAMILY_NAMES.get(name, name): value for name, value in family.items()}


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


def _count(given: Parameters, name: str) -> int:
    value = given[name]
    if not (isinstance(value, Integral) and int(value) >= 1):
        raise ValueError(f"{name} must be a whole number of 1 or more, not {value!r}.")
    return int(value)
