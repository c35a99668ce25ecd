"""Limits the memory that one level of growth may take.

The steps that can allocate much more than the table itself call `check_budget` first, so that the
user gets a message that names the feature instead of running out of memory.
"""

from collections.abc import Callable

from dtengine.model.columns import Column
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _, ngettext

BUDGET_BYTES = 600_000_000
BYTES_PER_SAMPLE = 100  # besides 8 for each column


def check_budget(needed: float, find_culprit: Callable[[], Column], allowed: float = 0.0) -> None:
    """Refuse before allocating. `allowed` raises the budget for tables that are large anyway."""
    budget = max(BUDGET_BYTES, allowed)
    if needed <= budget:
        return
    culprit = find_culprit()
    cause = ngettext("{n} category", "{n} categories", len(culprit.categories))
    raise DataError(
        _(
            "Splitting on the feature '{name}', with its {cause}, would take {needed:,.0f} MB "
            "of memory, and the limit is {budget:,.0f} MB. Leave the feature out, raise the "
            "minimum rows per leaf, or use CART.",
            name=culprit.name,
            cause=cause if culprit.categories else _("many missing values"),
            needed=needed / 1e6,
            budget=budget / 1e6,
        )
    )
