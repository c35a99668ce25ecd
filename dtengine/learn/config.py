"""`ModelConfig` holds all the settings of one model, and gives access to each of them by name.

A preset makes the first one. The sidebar, links and the command line change it with `with_values`.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from dtengine.learn.decision import Decision
from dtengine.learn.declaration import Setting
from dtengine.learn.edits import Edit
from dtengine.learn.families.family import Family
from dtengine.learn.settings import Growth, Pruning


@dataclass(frozen=True)
class ModelConfig:
    growth: Growth
    pruning: Pruning
    edits: tuple[Edit, ...] = ()
    family: Family = field(default_factory=Family)
    shares_validation: bool = False  # hold out the validation set that a compared model needs
    # These two are applied after learning, so they do not change any tree.
    decision: Decision = field(default_factory=Decision)
    calibrate: bool = False
    coverage: float | None = None  # of a regressor's prediction intervals

    def __post_init__(self) -> None:
        if self.growth.leaf == "linear" and self.pruning != Pruning(self.pruning.limits):
            raise ValueError(
                "Linear leaves have their own pruning: leave cp, max_leaves, ccp_alpha and "
                "validation_pruning unset, or use leaf='constant'."
            )

    @property
    def settings(self) -> Mapping[str, Setting]:
        return self.family.settings()

    @property
    def holds_out_validation(self) -> bool:
        return self.shares_validation or self.pruning.needs_validation

    @property
    def weights_are_counts(self) -> bool:
        return self.growth.weight_kind == "counts"

    def holding_out_validation(self) -> "ModelConfig":
        return self if self.holds_out_validation else replace(self, shares_validation=True)

    def _part(self, name: str) -> Any:
        return self.pruning.limits if name == "limits" else getattr(self, name)

    def value(self, name: str) -> Any:
        return getattr(self._part(self.settings[name].part), name)

    def with_values(self, values: Mapping[str, Any]) -> "ModelConfig":
        by_part = defaultdict[str, dict[str, Any]](dict)
        settings = self.settings
        for name, value in values.items():
            by_part[settings[name].part][name] = value

        def changed(part: str, **more: Any) -> Any:
            return replace(self._part(part), **by_part[part], **more)

        pruning = changed("pruning", limits=changed("limits"))
        return replace(self, growth=changed("growth"), pruning=pruning, family=changed("family"))
