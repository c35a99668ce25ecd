"""An algorithm's starting settings by name, as a link holds them, and the recipe that they give."""

from dataclasses import replace

from dtengine.learn.config import Recipe
from dtengine.learn.dataset import Task
from dtengine.learn.declaration import Setting
from dtengine.learn.presets import PRESETS, Preset
from dtengine.learn.prune.stages import METHOD, METHOD_OF_SETTING, method_of, with_method
from dtengine.study.choices import Settings, Starts
from dtengine.study.plan import HOLDOUT_SETTINGS

CALIBRATE = "calibrate"  # a field of the recipe itself


def in_force(recipe: Recipe) -> list[Setting]:
    """The settings that a person can change as the recipe stands."""
    method = method_of(recipe.pruning)
    return [
        setting
        for name, setting in recipe.settings.items()
        if setting.place
        and setting.applies(recipe)
        and METHOD_OF_SETTING.get(name, method) == method
    ]


def _in_link(recipe: Recipe) -> dict[str, Setting]:
    """Those too that the sidebar lacks, but that a starting rule could set for a table."""
    settings = {setting.name: setting for setting in in_force(recipe)}
    settings["min_leaf"] = recipe.settings["min_leaf"]
    if recipe.growth.missing == "surrogates":  # the others have no second way
        settings["missing"] = recipe.settings["missing"]
    return settings


def _with_method(preset: Preset, task: Task, method: object) -> Recipe:
    recipe = preset.recipe(task)
    if "pruning" not in recipe.family.views:
        return recipe
    return replace(recipe, pruning=with_method(recipe.pruning, METHOD.check(method, recipe)))


def values_of(recipe: Recipe, preset: Preset, task: Task) -> Settings:
    """What `recipe_from` makes this recipe from."""
    method = method_of(recipe.pruning)
    values = {name: recipe.value(name) for name in _in_link(_with_method(preset, task, method))}
    values[CALIBRATE] = recipe.calibrate
    return values | {METHOD.name: method} if "pruning" in recipe.family.views else values


def recipe_from(values: Settings, preset: Preset, task: Task) -> Recipe:
    """Raises a ValueError or a KeyError for values that no page gives.

    A setting that is younger than the link keeps the algorithm's own value, which is what the
    algorithm did before it had that setting.
    """
    given = dict(values)
    recipe = _with_method(preset, task, given.pop(METHOD.name, "none"))
    recipe, settings = replace(recipe, calibrate=bool(given.pop(CALIBRATE, 0))), _in_link(recipe)
    for name, value in given.items():
        settings[name].check(value, recipe)
        if isinstance(value, int | float) and value > settings[name].most_in_link:
            raise ValueError(name)
    return recipe.with_values(given)


def check_starts(starts: Starts) -> None:
    """Raises a ValueError or a KeyError if no page could have made them."""
    for name, value in starts.holdout.items():
        HOLDOUT_SETTINGS[name].check(value)
    for algorithm, values in starts.algorithms.items():
        if starts.task not in PRESETS[algorithm].tasks:
            raise ValueError(algorithm)
        recipe_from(values, PRESETS[algorithm], starts.task)
