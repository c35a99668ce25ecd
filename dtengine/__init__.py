"""ID3, C4.5 and CART decision trees that explain themselves."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dtengine.runtime.errors import DataError, DriftWarning

if TYPE_CHECKING:
    from dtengine.estimators.family import (
        BoostedC45Classifier,
        GradientBoostedClassifier,
        GradientBoostedRegressor,
        RuleSetClassifier,
    )
    from dtengine.estimators.forests import RandomForestClassifier, RandomForestRegressor
    from dtengine.estimators.saving import load_model
    from dtengine.estimators.scorecards import ScorecardClassifier, ScorecardRegressor
    from dtengine.estimators.significance_trees import (
        CHAIDClassifier,
        CHAIDRegressor,
        ConditionalTreeClassifier,
        ConditionalTreeRegressor,
    )
    from dtengine.estimators.trees import (
        C45Classifier,
        CARTClassifier,
        CARTRegressor,
        ID3Classifier,
    )
    from dtengine.learn.duplicates import find_copies
    from dtengine.learn.edits import Edit
    from dtengine.learn.sampling import draw_test_rows
    from dtengine.tables import read_table

__all__ = [
    "BoostedC45Classifier",
    "C45Classifier",
    "CARTClassifier",
    "CARTRegressor",
    "CHAIDClassifier",
    "CHAIDRegressor",
    "ConditionalTreeClassifier",
    "ConditionalTreeRegressor",
    "DataError",
    "DriftWarning",
    "Edit",
    "GradientBoostedClassifier",
    "GradientBoostedRegressor",
    "ID3Classifier",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "RuleSetClassifier",
    "ScorecardClassifier",
    "ScorecardRegressor",
    "draw_test_rows",
    "find_copies",
    "load_model",
    "read_table",
]

_HOMES = {
    "draw_test_rows": "learn.sampling",
    "Edit": "learn.edits",
    "find_copies": "learn.duplicates",
    "load_model": "estimators.saving",
    "read_table": "tables",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, since scikit-learn and numba take seconds that `--help` need not.
    if name not in __all__:
        raise AttributeError(f"module 'dtengine' has no attribute '{name}'")
    home = import_module(f"dtengine.{_HOMES.get(name, 'estimators')}")
    return getattr(home, name) if name in _HOMES else home.PUBLIC[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
