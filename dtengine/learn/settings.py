"""The independent choices that make up an algorithm."""

from dataclasses import dataclass
from typing import Literal

from dtengine.model.criteria import CRITERIA, entropy

# Scores closer than this share of the node's impurity are tied.
RELATIVE_TIE = 1e-10
# Sizes are sums of fractions, so they are compared with J48's tolerance.
SIZE_SLACK = 1e-6


@dataclass(frozen=True)
class Growth:
    """Everything that decides which split a node gets. Changing any of it means regrowing."""

    criterion: str  # a key of CRITERIA
    categories: Literal["multiway", "subsets", "grouped"]
    missing: Literal["fractional", "surrogates", "learned"]  # learned: the side that gains more
    # x <= midpoint, x < midpoint, or x <= the last training value up to the midpoint
    thresholds: Literal["to_midpoint", "below_midpoint", "observed"]
    min_leaf: float
    # C4.5's guards against noise: the threshold penalty, larger sides for numeric cuts, the
    # average-gain filter, no split without gain, and ties within 1e-6.
    guarded: bool = False
    weights_are_sizes: bool = False  # otherwise limits count rows, whatever they weigh
    max_surrogates: int = 5
    numeric: Literal["every_node", "best_gain", "class_means"] = "every_node"  # or cut once, at…
    oblique: bool = False
    leaf: Literal["constant", "linear"] = "constant"
    ridge: float = 0.0  # the L2 penalty of the "newton" criterion

    def __post_init__(self) -> None:
        if self.categories != "subsets" and self.missing == "surrogates":
            raise ValueError(
                "Surrogates need two-way splits: use categories='subsets' or missing='fractional'."
            )

        if self.categories == "grouped" and not self.uses_entropy:
            raise ValueError(
                "Groups are merged by entropy: use criterion='gain_ratio' or categories='subsets'."
            )
        if self.numeric != "every_node" and self.oblique:
            raise ValueError(
                "A column that is cut once cannot enter a sum: use numeric='every_node' or "
                "oblique=False."
            )

    @property
    def blends(self) -> bool:
        """Whether a row with a gap follows the stored shares in prediction too."""
        return self.missing != "surrogates"

    @property
    def uses_entropy(self) -> bool:
        return CRITERIA[self.criterion].impurity is entropy


@dataclass(frozen=True)
class Limits:
    """Pre-pruning that gives the same tree whether it stops growth or cuts a grown tree."""

    max_depth: int | None = None
    min_split: float = 0.0
    min_gain: float = 0.0
