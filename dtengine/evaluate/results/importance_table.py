"""A model's features, from the most important, as a table of results."""

import numpy as np

from dtengine.evaluate.importance import column_importance
from dtengine.evaluate.results.table import ID, PERCENTAGE, ResultColumn, ResultTable
from dtengine.model.models import Model
from dtengine.runtime.language import _


def importance_table(model: Model, criterion: str, with_unused: bool = False) -> ResultTable:
    """Features of equal importance keep their order. `place` is the index in `model.columns`."""
    shares = column_importance(model, criterion)
    ranked = np.argsort(-shares, kind="stable")[: None if with_unused else np.count_nonzero(shares)]
    return ResultTable(
        ResultColumn("feature", _("feature"), [model.columns[place].name for place in ranked]),
        ResultColumn("importance", _("importance"), shares[ranked], PERCENTAGE),
        ResultColumn("place", "", ranked.tolist(), ID, applies=False),
    )
