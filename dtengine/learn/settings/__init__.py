"""The settings of a single tree: how it grows, when it stops, and how it is pruned.

Each field is declared once, with `declaration.setting`. The sidebar, share links, the command line
and the estimators' checks all read that declaration. `presets` combines these settings into ID3,
C4.5, CART and the rest, and `config.ModelConfig` holds one complete choice.
"""

from dtengine.learn.settings.growth import WEIGHT_KINDS, Growth, WeightKind
from dtengine.learn.settings.pruning import UNPRUNED, Limits, Pruning
from dtengine.learn.settings.tolerances import (
    J48_TIE,
    RELATIVE_TIE,
    SIZE_SLACK,
    gains_too_little,
    is_too_small,
)

__all__ = [
    "J48_TIE",
    "RELATIVE_TIE",
    "SIZE_SLACK",
    "UNPRUNED",
    "WEIGHT_KINDS",
    "Growth",
    "Limits",
    "Pruning",
    "WeightKind",
    "gains_too_little",
    "is_too_small",
]
