"""The type `Model`, and functions that work on any kind of model.

Every model has `columns`, `target`, `trees`, `features_read`, `sizes`, `size_text`, `estimate` and
`predict`.
"""

from dataclasses import replace

from dtengine.model.ensemble import Ensemble
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Target
from dtengine.model.tree import Tree

Model = Tree | RuleSet | Ensemble


def with_target(model: Model, target: Target) -> Model:
    """With a cut-off or a calibration. The trees inside an ensemble or a rule set get neither."""
    return replace(model, target=target)


def columns_read(model: Model, surrogates: bool = True) -> list[int]:
    """The features that can change a prediction. Those that only surrogates use come last."""
    in_splits, in_surrogates = model.features_read
    if not surrogates:
        return sorted(in_splits)
    return sorted(in_splits) + sorted(in_surrogates - in_splits)


def surrogate_only_names(model: Model) -> list[str]:
    """The features that the model reads only when another feature is missing."""
    n_tested = len(columns_read(model, surrogates=False))
    return [model.columns[index].name for index in columns_read(model)[n_tested:]]
