"""Which pruning is wanted."""

from dataclasses import dataclass, field
from typing import Literal

from dtengine.learn.settings import Limits


@dataclass(frozen=True)
class Pruning:
    """Whatever is set is applied in the order of these fields."""

    limits: Limits = field(default_factory=Limits)
    stop_by_validation: bool = False  # split only if the validation loss falls
    collapse: bool = False
    confidence: float | None = None
    cp: float | Literal["cv"] | None = None
    max_leaves: int | None = None  # raises cp as far as is needed
    ccp_alpha: float = 0.0
    reduced_error: Literal["prune_ties", "keep_ties"] | None = None
    merge_same_class: bool = False

    def __post_init__(self) -> None:
        if self.cp is not None and self.ccp_alpha:
            raise ValueError(
                "cp and ccp_alpha both set the cost of a leaf: use cp=None or ccp_alpha=0."
            )

    def before_complexity(self) -> "Pruning":
        return Pruning(self.limits, self.stop_by_validation, self.collapse, self.confidence)

    def before_post_pruning(self) -> "Pruning":
        return Pruning(self.limits, self.stop_by_validation, self.collapse)

    @property
    def by_complexity(self) -> bool:
        return self.cp is not None or self.max_leaves is not None

    @property
    def needs_validation(self) -> bool:
        return self.stop_by_validation or self.reduced_error is not None
