"""The starting settings of links of versions 1 to 3, which held only what a visitor had changed.

These rules are part of those formats. They must not follow `dtengine.study.advice` or the presets
as those change.
"""

import math
from dataclasses import replace

import pandas as pd
from msgspec import UNSET
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from dtengine.learn.dataset import Task
from dtengine.learn.presets import PRESETS
from dtengine.learn.prune.stages import METHOD
from dtengine.model.columns import as_text
from dtengine.runtime.errors import DataError
from dtengine.runtime.memo import Memo
from dtengine.study.choices import Choices, Settings, Starts
from dtengine.study.setup import Setup
from dtengine.tables import ReadOptions, parse_table
from dtengine.tables.examples import EXAMPLES, example_path

_LIMITS: Settings = {"max_depth": None, "min_split": 2, "min_gain": 0.0, "min_leaf": 1}
_TREE = _LIMITS | {"stop_by_validation": False}
_CLASSES: Settings = {"merge_same_class": False, "numeric": "every_node"}
_FROM_C45: Settings = {"max_depth": None, "confidence": 0.25, "criterion": "gain_ratio"}
_FROM_C45 |= {"categories": "grouped", "numeric": "every_node", "min_leaf": 2}
_SURROGATES: Settings = {"missing": "surrogates"}

_FOR_CLASSES: dict[str, Settings] = {
    "id3": _TREE | _CLASSES | {"criterion": "gain", "min_split": 1, "min_leaf": 0.1},
    "c45": _TREE | _CLASSES | {"criterion": "gain_ratio", "categories": "multiway", "min_leaf": 2},
    "cart": _TREE | _CLASSES | _SURROGATES | {"criterion": "gini"},
    "ctree": _SURROGATES | {"max_depth": None, "min_split": 20, "min_leaf": 7, "alpha": 0.05},
    "chaid": {"max_depth": 3, "alpha": 0.05, "alpha_merge": 0.05},
    "oblique": _TREE | _SURROGATES | {"merge_same_class": False, "criterion": "gini"},
    "rules": _FROM_C45 | {"simplicity": 0.5},
    "boosted": _FROM_C45 | {"trials": 10},
    "forest": _SURROGATES
    | {"trees": 100, "max_depth": None, "min_leaf": 1, "max_features": "sqrt"},
    "gradient": {"rounds": 100, "learning_rate": 0.1, "max_depth": 6, "ridge": 1},
}
_FOR_NUMBERS: dict[str, Settings] = {
    "cart": _TREE | _SURROGATES | {"criterion": "squared_error"},
    "linear": _LIMITS | _SURROGATES,
    "forest": _FOR_CLASSES["forest"] | {"max_features": 1.0},
    **{name: _FOR_CLASSES[name] for name in ("ctree", "chaid", "gradient")},
}
# Each algorithm's method of pruning under 40 rows and from there on, and how each method started.
_METHODS = {
    "id3": ("none", "pessimistic"),
    "c45": ("pessimistic", "pessimistic"),
    "cart": ("none", "complexity"),
    "oblique": ("none", "complexity"),
}
_METHOD_VALUES: dict[str, Settings] = {
    "none": {},
    "pessimistic": {"confidence": 0.25},
    "complexity": {"cp": "cv", "max_leaves": None},
    "reduced_error": {"reduced_error": "prune_ties"},
}
_TABLES_OF_LESSONS = {
    "entropy": "watermelon_2",
    "loan_gains": "loan",
    "id_trap": "watermelon_2",
    "gini": "loan",
    "thresholds": "watermelon_3",
    "gaps": "watermelon_2_alpha",
    "overfitting": "heart_cleveland",
    "pruning_exercise": "watermelon_2",
    "complexity": "iris",
    "regression": "ten_points",
    "forests": "heart_cleveland",
    "cut_once": "breast_cancer_wisconsin",
    "entropy_en": "watermelon_2_en",
    "loan_gains_en": "loan_en",
    "id_trap_en": "watermelon_2_en",
    "gini_en": "loan_en",
    "thresholds_en": "watermelon_3_en",
    "gaps_en": "watermelon_2_alpha_en",
    "pruning_exercise_en": "watermelon_2_en",
}
_ROUND_NUMBERS = (*range(1, 10), 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100, 120, 150, 200, 250)


def frame_of(example: str, table: str, reading: ReadOptions) -> pd.DataFrame | None:
    """A link's table as the page reads it. None if it cannot be, and the page will say why."""
    example, kinds = _TABLES_OF_LESSONS.get(example, example), dict(reading.kinds)
    if not table.strip() and example not in EXAMPLES:
        return None
    content = table if table.strip() else example_path(example).read_bytes()
    orders = tuple(each for each in reading.orders if kinds.get(each[0]) in (None, "ordered"))
    try:
        return parse_table(
            content, options=replace(reading, orders=orders, rows_for_order=40)
        ).frame
    except DataError:
        return None


def starts_for(
    frame: pd.DataFrame, choices: Choices, is_example: bool, with_every_algorithm: bool
) -> Starts | None:
    """None for a link that names no target, which the page has never made."""
    if choices.target is None or choices.target not in frame:
        return None
    values, about = frame[choices.target], choices.about(choices.target)
    task = _task(values, about.task)
    n_rows = int(values.count())
    starts = Starts(choices.target, task, about.above, holdout=_holdout(frame, n_rows))
    if above := Setup(frame, choices.but(starts=starts), Memo()).problem.above:
        values = above.classes(values)
    counts = values.value_counts().loc[lambda each: each > 0]
    n_classes = len(counts) if task == "classification" else 0
    if n_classes and not above:  # the rarest class, or the last of several
        positive = max((-count, as_text(name)) for name, count in counts.items())[1]
        starts = starts.but(positive=positive)

    offered = _FOR_CLASSES if task == "classification" else _FOR_NUMBERS
    algorithms = {}
    for name in offered if with_every_algorithm else [choices.algorithm]:
        name = name if name in offered else "cart"
        algorithms[name] = offered[name] | _by_size(name, n_rows, n_classes, offered[name])
        algorithms[name] |= _pruning(name, choices, task, n_rows)
        if task == "regression" and choices.hides_rows and not is_example and name != "gradient":
            algorithms[name]["min_leaf"] = max(_leaf_size(algorithms[name]), 3)
    is_rare = n_classes == 2 and counts.min() / n_rows < 0.1
    return starts.but(balanced=bool(is_rare), algorithms=algorithms)


def _task(values: pd.Series, chosen: Task | None) -> Task:
    if not is_numeric_dtype(values) or is_bool_dtype(values):
        return "classification"
    known, n_distinct = values.dropna(), values.nunique()
    are_few = n_distinct <= 10 and 2 * n_distinct <= len(known) and (known == known.round()).all()
    return chosen or ("classification" if n_distinct <= 2 or are_few else "regression")


def _holdout(frame: pd.DataFrame, n_rows: int) -> Settings:
    dates = (name for name, v in frame.items() if v.dtype.kind == "M" and v.min() < v.max())
    scoring = "folds" if n_rows <= 200 else "random"
    return {
        "scoring": "none" if n_rows < 40 else scoring,
        "test_share": 0.25,
        "date_column": next(dates, ""),
        "last_rows": max(len(frame) // 4, 1),
        "also_folds": False,
        "validation_share": 0.33,
        "copies_together": True,
        "seed": 0,
    }


def _round_up(number: float) -> int:
    return next((each for each in _ROUND_NUMBERS if each >= number), math.ceil(number))


def _leaf_size(values: Settings) -> float:
    size = values["min_leaf"]
    assert isinstance(size, int | float)
    return size


def _by_size(algorithm: str, n_rows: int, n_classes: int, usual: Settings) -> Settings:
    if algorithm == "chaid":
        min_leaf = min(_round_up(max(n_rows / 40, 2)), 50)
        return {"min_leaf": min_leaf, "min_split": 2 * min_leaf}
    if algorithm == "gradient":
        values: Settings = {"patience": 10 if n_rows >= 2_000 else None}
        if n_classes > 10:
            rounds = max(1_000 // n_classes, 5)
            values |= {"rounds": rounds, "learning_rate": min(round(10 / rounds, 2), 0.5)}
        return values
    if n_rows < 10_000:
        return {}
    return {"min_leaf": max(_leaf_size(usual), _round_up(n_rows / 2_000))}


def _pruning(algorithm: str, choices: Choices, task: Task, n_rows: int) -> Settings:
    if algorithm not in _METHODS:
        return {}
    target, config = choices.target or "", PRESETS[algorithm].config(task)
    method = choices.chosen(METHOD, algorithm, target)
    if method is UNSET or method not in METHOD.values_for(config):
        for_small_table, usual = _METHODS[algorithm]
        method = for_small_table if n_rows < 40 else usual
    values = {"method": method, **_METHOD_VALUES[method]}
    if method == "complexity" and task == "classification":
        cp = choices.chosen(config.settings["cp"], algorithm, target)
        is_plain = cp in (UNSET, None, "cv") and not choices.about(target).costs
        values["risk"] = "brier" if is_plain and n_rows >= 40 else "error"
    return values
