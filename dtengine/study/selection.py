"""Whom to contact: the rows of a table that its model selects, and a tree that fits a budget."""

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

MAX_LEAVES, GROWTH = 300, 1.2  # of the sizes that are tried for a budget


class SelectedRows(NamedTuple):
    """The most probable first."""

    rows: Array  # positions in the table
    probabilities: Array
    is_held_out: bool  # whether training rows were judged by trees that had not seen them


def select_rows(
    study: Study, fit: Fit, positive: str, progress: Progress = quietly
) -> SelectedRows:
    """Many trees remember the class of a training row, so those go by their held-out predictions.

    The list then has the size that the cut-off would give among new rows.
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
    """For a tree whose best leaf is over the budget, a size at which that leaf has been divided."""
    if not (fit.is_over_budget and "pruning" in fit.config.family.views):
        return None
    most, size = min(fit.trainer.grown().n_leaves, MAX_LEAVES), fit.tree.n_leaves
    while size < most:
        size = min(math.ceil(size * GROWTH), most)
        larger = study.fit(setup.config(method="complexity", cp=None, max_leaves=size))
        if not larger.is_over_budget:
            return larger.tree.n_leaves
    return None
