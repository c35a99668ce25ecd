"""Converts between an estimator's parameters and the engine's `ModelConfig`.

Each setting's declaration gives its parameter's name and checks its value.
"""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from dtengine.learn.config import ModelConfig
from dtengine.learn.dataset import UNKNOWN_CLASS, ClassOptions, Task
from dtengine.learn.decision import DECISION_SETTINGS, Decision
from dtengine.learn.declaration import SHARE, OneOf, Predicate, Setting, settings_of
from dtengine.learn.edits import Edit
from dtengine.learn.intervals import COVERAGE
from dtengine.learn.monotone import as_parameter
from dtengine.learn.presets import Preset
from dtengine.model.columns import as_text
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _

Parameters = Mapping[str, Any]

# One parameter for two settings: stop_by_validation and reduced_error.
BY_VALIDATION: dict[str | None, tuple[bool, Any]] = {
    None: (False, None),
    "pre": (True, None),
    "post": (False, "prune_ties"),
    "post_strict": (False, "keep_ties"),
    "pre_post": (True, "prune_ties"),
    "pre_post_strict": (True, "keep_ties"),
}
VALIDATION_PRUNING = Setting(
    OneOf(dict.fromkeys(BY_VALIDATION, "")), parameter="validation_pruning"
)
VALIDATION_FRACTION = Setting(SHARE, parameter="validation_fraction")
EDITS = Setting(
    Predicate(
        "a list of Edit objects",
        lambda edits: isinstance(edits, Sequence) and all(isinstance(e, Edit) for e in edits),
    ),
    parameter="edits",
)
CLASS_SETTINGS = settings_of(ClassOptions, "classes")
SCIKIT_LEARN_NAMES_FOR_GAIN = "entropy", "log_loss"
PLAIN_TYPES, EMPTY = (bool, int, float, str, type(None)), ()


def read_config(preset: Preset, task: Task, given: Parameters) -> ModelConfig:
    """An estimator takes some of the parameters. Its preset supplies the rest."""
    if all(type(value) in PLAIN_TYPES or value is EMPTY for value in given.values()):
        return _read_plain(preset, task, **given)
    return _read_config(preset, task, **given)


def _is_left_to_size(preset: Preset, name: str, value: Any) -> bool:
    """CHAID's minimum sizes may be "auto". The estimator sets them once it has the rows."""
    is_auto = isinstance(value, str) and value == "auto"
    return is_auto and preset.growth.test == "chaid" and name in ("min_leaf", "min_split")


def _read_config(preset: Preset, task: Task, /, **given: Any) -> ModelConfig:
    config = preset.config(task)
    if task == "classification" and given.get("criterion") in SCIKIT_LEARN_NAMES_FOR_GAIN:
        given = {**given, "criterion": "gain"}
    wanted = {
        name: given[setting.parameter]
        for name, setting in config.settings.items()
        if setting.parameter in given
        and not _is_left_to_size(preset, name, given[setting.parameter])
    }
    values = _checked(config, wanted)
    by_validation = BY_VALIDATION[VALIDATION_PRUNING.check(given.get("validation_pruning"))]
    values["stop_by_validation"], values["reduced_error"] = by_validation
    edits = tuple(EDITS.check(given.get("edits", ())))
    decision = Decision(**{name: s.check(given.get(name)) for name, s in DECISION_SETTINGS.items()})
    calibrate = CLASS_SETTINGS["calibrate"].check(given.get("calibrate", False))
    return replace(
        config.with_values(values),
        edits=edits,
        decision=decision,
        calibrate=calibrate,
        coverage=COVERAGE.check(given.get("coverage")),
    )


def _checked(config: ModelConfig, wanted: Parameters) -> dict[str, Any]:
    """The error for a wrong value lists only the choices that suit the other parameters."""
    settings = config.settings
    wrong = [name for name in wanted if wanted[name] not in settings[name].values_for(config)]
    values = {n: settings[n].check(v, config) for n, v in wanted.items() if n not in wrong}
    for name in wrong:
        allowed = settings[name].values_for(config)
        if isinstance(allowed, OneOf):
            usable = [v for v in allowed.labels if _can_combine(config, values | {name: v})]
            allowed = OneOf(dict.fromkeys(usable or allowed.labels, ""))
        replace(settings[name], values=allowed).check(wanted[name])  # it raises the error
    return values


def _can_combine(config: ModelConfig, values: Parameters) -> bool:
    try:
        config.with_values(values)
    except ValueError:
        return False
    return True


# Checking the parameters takes a tenth as long as a small fit.
_read_plain = lru_cache(maxsize=64, typed=True)(_read_config)


def uses_validation(given: Parameters) -> bool:
    is_drawn = given.get("validation_pruning") or given.get("early_stopping_rounds")
    return bool(is_drawn) or given.get("budget") is not None


def read_class_options(given: Parameters) -> ClassOptions:
    settings = CLASS_SETTINGS.items()
    return ClassOptions(**{name: s.check(given[name]) for name, s in settings if name in given})


def describe(config: ModelConfig, options: ClassOptions) -> dict[str, Any]:
    """The parameters that the functions above would read as these settings."""
    by_validation = config.pruning.stop_by_validation, config.pruning.reduced_error
    return {
        **{setting.parameter: config.value(name) for name, setting in config.settings.items()},
        **vars(options),
        **vars(config.decision),
        "calibrate": config.calibrate,
        "coverage": config.coverage,
        "validation_pruning": {v: name for name, v in BY_VALIDATION.items()}[by_validation],
        "edits": config.edits,
        "monotonic_cst": as_parameter(config.growth.monotone),
    }


def check_named_classes(options: ClassOptions, positive: Any, target: Any) -> None:
    """Checks the classes that `costs`, `tie_class` and `positive` name.

    A cross-validation fold may lack a rare class, so an unknown class is usually just a warning. It
    is an error if it is surely a mistake, such as the wrong capital letters.
    """
    named = [("costs", as_text(label)) for pair in options.costs or () for label in pair]
    costs_name_no_class = bool(named) and all(label not in target.names for _option, label in named)
    if options.tie_class is not None:
        named.append(("tie_class", as_text(options.tie_class)))
    if positive is not None:
        named.append(("positive", as_text(positive)))
    spellings = {name.casefold().strip() for name in target.names}
    for option, label in dict.fromkeys(named):
        if label not in target.names:
            text = _(UNKNOWN_CLASS, option=option, label=label)
            if costs_name_no_class or label.casefold().strip() in spellings:
                raise DataError(text)
            warnings.warn(text, stacklevel=3)
