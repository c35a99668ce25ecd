"""The estimators' explicit signatures say what the settings' declarations do."""

import inspect

import pytest

from dtengine.estimators import ESTIMATORS, parameters
from dtengine.learn.dataset import ClassOptions
from dtengine.learn.presets import PRESETS


def signature(estimator):
    return {name: each.default for name, each in inspect.signature(estimator).parameters.items()}


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_each_parameter_is_declared_and_starts_at_its_presets_value(estimator):
    config, given = estimator.preset.config(estimator.task), signature(estimator)
    declared = parameters.describe(config, ClassOptions())
    assert given.keys() - declared.keys() <= {"random_state", "validation_fraction", "oob_score"}
    if estimator.preset is PRESETS["chaid"]:  # the preset has the sizes of a large table
        assert given.pop("min_samples_leaf") == given.pop("min_samples_split") == "auto"
    shared = given.keys() & declared.keys()
    assert {name: given[name] for name in shared} == {name: declared[name] for name in shared}


@pytest.mark.parametrize("preset", PRESETS.values(), ids=PRESETS)
def test_each_setting_in_the_sidebar_is_a_parameter(preset):
    """Otherwise the code and the model file would not tell how the tree on screen was made."""
    for task in preset.tasks:
        config, home = preset.config(task), preset.variant_of or preset
        [estimator] = (each for each in ESTIMATORS if (each.preset, each.task) == (home, task))
        offered = {s.parameter for s in config.settings.values() if s.place and s.applies(config)}
        assert offered - {"stop_by_validation", "reduced_error"} <= signature(estimator).keys()
