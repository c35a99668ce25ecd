"""Writes a split's branches as plain text, such as "≤ 2.45" or "in {a, b}".

Pictures, rules and explanations share these texts. The caller must escape them for its own format.
"""

from typing import Any

from dtengine.model.nodes import Split, ThresholdSplit
from dtengine.model.wording import (
    bound,
    category_list,
    listing,
    membership,
    or_missing,
    shown_value,
    value_text,
)
from dtengine.runtime.language import _


def shown_threshold(split: ThresholdSplit) -> Any:
    shown = shown_value(split.column, split.threshold)
    return bound(shown)[0] if split.column.kind == "number" else shown


def comparison(split: ThresholdSplit, is_low: bool) -> tuple[str, str]:
    """The operator and the value of one side of a threshold."""
    value, is_strict = split.threshold, False
    if split.column.kind == "number":
        value, is_strict = bound(shown_value(split.column, value))
    low, high = ("<", "≥") if is_strict else ("≤", ">")
    return low if is_low else high, value_text(split.column, value)


def _values_text(split: Split, branch: int, most: int | None) -> str:
    if names := split.categories_on(branch):
        return membership(names, most)
    texts = [
        " ".join(comparison(cut, side == cut.low_branch)) for cut, side in split.bounds(branch)
    ]
    return listing(texts) or _("is known")


def branch_text(split: Split, branch: int, most: int | None = None) -> str:
    """A branch's condition without the column's name: `≤ 2.45`, `= sunny`, `in {a, b}`."""
    if not split.has_values_on(branch):
        return _("is missing")
    text = _values_text(split, branch, most)
    return or_missing(text) if branch == split.missing_branch_index else text


def branch_label(split: Split, branch: int, most: int | None = None) -> str:
    """The same for an edge or a table row: `≤ 2.45`, `sunny`, `a, b`."""
    if not (listed := category_list(split.categories_on(branch), most)):
        return branch_text(split, branch)
    return or_missing(listed) if branch == split.missing_branch_index else listed
