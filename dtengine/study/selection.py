"""The rows of a table that its model selects, and a tree size that can meet a budget.

A budget is the largest proportion of rows that may be predicted as the positive class.
"""

import math
from typing import NamedTuple

import numpy as np

from dtengine.model.prediction import Predictions, predict_rows
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array
from dtengine.runtime.progress import Progress, quietly
from dtengine.study.fit import Fit
from dtengine.study.setup import Setup
from dtengine.study.study import Study

MAX_LEAVES, GROWTH = 300, 1.2  # the largest size that is tried, and the ratio between sizes


class SelectedRows(NamedTuple):
    """The rows that are predicted as the positive class, the most probable first."""

    rows: Array  # positions in the table
    probabilities: Array
    is_held_out: bool  # whether training rows were judged by trees that had not seen them


def select_rows(
    study: Study, fit: Fit, positive: str, progress: Progress = quietly
) -> SelectedRows:
    """The rows of the whole table for which the model predicts `positive`.

    An ensemble memorises the classes of its training rows, so those rows are judged by their
    held-out predictions. The list then has the size that the cut-off would give among new rows.
    """
    target = fit.model.target
    assert isinstance(target, Classes)
    label, held_out = target.names.index(positive), fit.finisher.held_out(progress)
    trained = np.zeros(0, int) if held_out is None else fit.trainer.data.origin[held_out.rows]
    others = np.delete(np.arange(len(study.frame)), trained)
    parts = [predict_rows(fit.model, study.encode(others), [label])]
    if held_out is not None:
        parts.append(Predictions.of(target, held_out.estimates, [label]))
    found, rows = Predictions.join(parts), np.append(others, trained)
    is_selected = found.values == label
    rows, probabilities = rows[is_selected], found.probabilities[is_selected, 0]
    order = np.lexsort((rows, -probabilities))
    return SelectedRows(rows[order], probabilities[order], held_out is not None)


def leaves_within_budget(setup: Setup, study: Study, fit: Fit) -> int | None:
    """If even the tree's best leaf is over the budget, a number of leaves at which it is not."""
    if not (fit.is_over_budget and "pruning" in fit.config.family.views):
        return None
    max_size, size = min(fit.trainer.grown().n_leaves, MAX_LEAVES), fit.tree.n_leaves
    while size < max_size:
        size = min(math.ceil(size * GROWTH), max_size)
        larger = study.fit(setup.config(method="complexity", cp=None, max_leaves=size))
        if not larger.is_over_budget:
            return larger.tree.n_leaves
    return None
