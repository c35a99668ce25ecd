"""What each family adds to the settings of its trees."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class RuleDrawing:
    simplicity: float = 0.5  # the weight of a bit that describes a rule, against one for errors


@dataclass(frozen=True)
class Boosting:
    trials: int = 10


@dataclass(frozen=True)
class GradientBoosting:
    rounds: int = 100
    learning_rate: float = 0.1
    patience: int | Literal["auto"] | None = "auto"  # rounds without progress before stopping
    validation_share: float = 0.1


Family = RuleDrawing | Boosting | GradientBoosting
