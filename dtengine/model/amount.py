"""Says how much of the training set is in a node or a rule, as in "10 rows, weight 100".

Pictures, rules and explanations all use `Amount`, so they count in the same way.
"""

import math
from typing import NamedTuple

from dtengine.model.wording import listing
from dtengine.runtime.language import _, count, ngettext


class Amount(NamedTuple):
    """Neither number includes class weights. Missing values can make the rows fractional."""

    rows: float  # NaN if a model file did not keep it
    weight: float | None = None  # None if every row weighs 1

    @property
    def total(self) -> float:
        """What the classes' counts add up to."""
        return self.rows if self.weight is None else self.weight

    @property
    def parts(self) -> list[str]:
        rows = [] if math.isnan(self.rows) else [ngettext("{n} row", "{n} rows", self.rows)]
        return [*rows, *self.weight_part]

    @property
    def weight_part(self) -> list[str]:
        return [] if self.weight is None else [_("weight {weight}", weight=count(self.weight))]

    @property
    def training_rows(self) -> str:
        if math.isnan(self.rows):
            return _("training rows")
        return ngettext("{n} training row", "{n} training rows", self.rows)

    def __str__(self) -> str:
        """As in "10 rows" or "10 rows, weight 100"."""
        return listing(self.parts)
