"""Converts between a `ModelConfig` and the starting settings by name that a link stores."""

from dataclasses import replace

from dtengine.learn.config import ModelConfig
from dtengine.learn.dataset import Task
from dtengine.learn.declaration import Setting
from dtengine.learn.presets import PRESETS, Preset
from dtengine.learn.prune.stages import METHOD, METHOD_OF_SETTING, method_of, with_method
from dtengine.study.choices import Settings, Starts
from dtengine.study.plan import HOLDOUT_SETTINGS

CALIBRATE = "calibrate"  # a field of `ModelConfig` itself


def in_force(config: ModelConfig) -> list[Setting]:
    """The settings that a person can change, given the config's other values."""
    method = method_of(config.pruning)
    return [
        setting
        for name, setting in config.settings.items()
        if setting.place
        and setting.applies(config)
        and METHOD_OF_SETTING.get(name, method) == method
    ]


def _in_link(config: ModelConfig) -> dict[str, Setting]:
    """The settings that a link stores: those in force, and any that a starting rule could set."""
    settings = {setting.name: setting for setting in in_force(config)}
    settings["min_leaf"] = config.settings["min_leaf"]
    if config.growth.missing == "surrogates":  # stored links name it even where it is no choice
        settings["missing"] = config.settings["missing"]
    if config.growth.criterion == "newton":  # older links, which do not name it, had another value
        settings["tree_method"] = config.settings["tree_method"]
    return settings


def _with_method(preset: Preset, task: Task, method: object) -> ModelConfig:
    config = preset.config(task)
    if "pruning" not in config.family.views:
        return config
    return replace(config, pruning=with_method(config.pruning, METHOD.check(method, config)))


def values_of(config: ModelConfig, preset: Preset, task: Task) -> Settings:
    """The settings by name, from which `config_from` rebuilds this config."""
    method = method_of(config.pruning)
    values = {name: config.value(name) for name in _in_link(_with_method(preset, task, method))}
    values[CALIBRATE] = config.calibrate
    return values | {METHOD.name: method} if "pruning" in config.family.views else values


def config_from(values: Settings, preset: Preset, task: Task) -> ModelConfig:
    """The config that a link's settings give. Invalid ones raise a ValueError or a KeyError.

    A setting that is newer than the link keeps the algorithm's own value, which is what the
    algorithm did before it had that setting, unless the preset has an earlier value for it.
    """
    given = {**preset.earlier_values, **values}
    config = _with_method(preset, task, given.pop(METHOD.name, "none"))
    config, settings = replace(config, calibrate=bool(given.pop(CALIBRATE, 0))), _in_link(config)
    for name, value in given.items():
        settings[name].check(value, config)
        if isinstance(value, int | float) and value > settings[name].most_in_link:
            raise ValueError(name)
    return config.with_values(given)


def check_starts(starts: Starts) -> None:
    """Raises a ValueError or a KeyError if no page could have made them."""
    for name, value in starts.holdout.items():
        HOLDOUT_SETTINGS[name].check(value)
    for algorithm, values in starts.algorithms.items():
        if starts.task not in PRESETS[algorithm].tasks:
            raise ValueError(algorithm)
        config_from(values, PRESETS[algorithm], starts.task)
