"""Warns when a feature that the model tests is grossly unlike it was in training."""

import warnings
from typing import Any

from dtengine.export.code.standalone.constants import (
    COLUMNS,
    FAR_OFF,
    GROSS_SHARE,
    TEXT_MISSING,
    UNSEEN,
)
from dtengine.tables.spelling import tidy


def _warn_of_gross_changes(cells: list[dict[str, Any]], rows: list[dict[str, Any]]) -> None:
    """`rows` are the values that were read from `cells`."""
    least = GROSS_SHARE * len(rows)
    for name, (low, high, ordinary_below, ordinary_above) in FAR_OFF.items():
        known = [row[name] for row in rows if row[name] is not None]
        below, above = sum(value < low for value in known), sum(value > high for value in known)
        if (below >= least and below > ordinary_below) or (
            above >= least and above > ordinary_above
        ):
            text = f"{name!r} is far outside its usual range in training. Has its unit changed?"
            warnings.warn(text, stacklevel=4)
    for name, (ordinary, ordinary_share) in UNSEEN.items():
        markers = [*TEXT_MISSING, *COLUMNS[name].get("markers", []), "nan", "<na>"]
        unread = (cell[name] for cell, row in zip(cells, rows, strict=True) if row[name] is None)
        n_unseen = sum(
            tidy(str(cell)).lower() not in markers for cell in unread if cell is not None
        )
        if n_unseen >= least and n_unseen > ordinary + ordinary_share * len(rows):
            text = f"{name!r} has a category that the model has never seen. Was one renamed?"
            warnings.warn(text, stacklevel=4)
