"""Converts the loss that cost-complexity pruning minimises into a metric for its chart."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dtengine.evaluate.metrics import ACCURACY, BALANCED_ACCURACY, RMSE, Metric
from dtengine.model.targets import Classes, Target
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import N_


def path_metric(
    target: Target, risk: str, is_balanced: bool
) -> tuple[Metric, Callable[[Array], Array]]:
    """The metric, and the function that turns a mean loss into it."""
    if not isinstance(target, Classes):
        return RMSE.in_unit(target.format), np.sqrt
    if risk == "brier":
        return replace(RMSE, label=N_("Brier score")), np.asarray
    if target.costs:
        return replace(RMSE, label=N_("cost per row")), np.asarray
    metric = BALANCED_ACCURACY if is_balanced else ACCURACY
    if target.has_uneven_weights and not is_balanced:
        metric = replace(ACCURACY, label=N_("class-weighted accuracy"))
    return metric, lambda loss: 1 - loss
