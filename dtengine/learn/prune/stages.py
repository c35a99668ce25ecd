"""The order of pruning. Fitting, cross-validation and the step-through all walk this list."""

from dataclasses import replace
from typing import Any

from dtengine.learn.declaration import OneOf, Setting
from dtengine.learn.prune.complexity import ByImpurity, CostComplexity
from dtengine.learn.prune.late_edits import LateEdits
from dtengine.learn.prune.limits import Collapse, MergeSameClass, WithinLimits
from dtengine.learn.prune.linear_leaves import PruneLinearLeaves
from dtengine.learn.prune.pessimistic import Pessimistic
from dtengine.learn.prune.stage import Stage
from dtengine.learn.prune.validation import ReducedError, StopByValidation
from dtengine.learn.settings import UNPRUNED, Pruning
from dtengine.runtime.language import N_

STAGES: tuple[Stage, ...] = (
    WithinLimits(),
    PruneLinearLeaves(),
    StopByValidation(),
    Collapse(),
    Pessimistic(),
    LateEdits(),
    CostComplexity(),
    ByImpurity(),
    ReducedError(),
    MergeSameClass(),
)

METHODS = {stage.method: stage for stage in STAGES if stage.method}
METHOD_OF_SETTING = {name: method for method, stage in METHODS.items() for name in stage.reads}


def _methods_for(config: Any) -> OneOf:
    suited = {
        method: stage.title
        for method, stage in METHODS.items()
        if config is None or all(config.settings[name].applies(config) for name in stage.reads)
    }
    return OneOf({"none": N_("None"), **suited})


# Not a field: it says which of the stages' own settings are in force.
METHOD = Setting(
    _methods_for(None),
    N_("Post-pruning"),
    N_(
        "**Pessimistic** pruning (C4.5) replaces a subtree with a leaf if an upper estimate "
        "of the error does not rise. **Cost-complexity** pruning (CART) adds a penalty for "
        "each leaf. **Reduced-error** pruning replaces a subtree with a leaf if the error "
        "on the validation set does not rise."
    ),
    parameter="pruning",
    scope="algorithm",
    narrowed=_methods_for,
    regrows=True,  # on fewer rows, if it needs some for validation
    name="method",
    part="pruning",
)


def method_of(pruning: Pruning) -> str:
    is_set = (m for m, stage in METHODS.items() if stage.values(pruning) != stage.values(UNPRUNED))
    return next(is_set, "none")


def with_method(pruning: Pruning, method: str) -> Pruning:
    """The other methods are switched off, and this one is at its starting values."""
    off = {name: getattr(Pruning, name) for name in METHOD_OF_SETTING}
    start = dict(METHODS[method].start) if method in METHODS else {}
    return replace(pruning, **(off | start))
