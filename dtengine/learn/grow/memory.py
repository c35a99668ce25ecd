"""The bound on what one level of growth may hold."""

from dtengine.model.columns import Column
from dtengine.runtime.errors import DataError

BUDGET_BYTES = 600_000_000


def check_budget(needed: float, culprit: Column, allowed: float = 0.0) -> None:
    """Refuse before allocating. `allowed` raises the budget for tables that are large anyway."""
    budget = max(BUDGET_BYTES, allowed)
    if needed <= budget:
        return
    cause = f"{len(culprit.categories):,} categories" if culprit.categories else "many gaps"
    raise DataError(
        f"Splitting on column '{culprit.name}', with its {cause}, would take {needed / 1e6:,.0f} "
        "MB, "
        f"over the budget of {budget / 1e6:,.0f} MB: leave the column out, ask for more rows per "
        "leaf, or use CART."
    )
