"""ID3, C4.5 and CART as settings of the one grower. No other module asks which one is in use."""

from dataclasses import dataclass, replace

from dtengine.learn.dataset import Task
from dtengine.learn.settings import Growth, Limits
from dtengine.prune.settings import Pruning


@dataclass(frozen=True)
class Preset:
    title: str
    summary: str
    growth: Growth
    pruning: Pruning  # the reference program's default
    usual_pruning: Pruning  # what keeps it from fitting noise
    regresses: bool = False

    def growth_for(self, task: Task) -> Growth:
        return (
            replace(self.growth, criterion="squared_error") if task == "regression" else self.growth
        )


# The textbook splits off parts of rows, so ID3's limits lie below one row. Without any, slivers
# of rows with gaps would be split almost without end.
_ID3 = Pruning(Limits(min_split=1))
_C45 = Pruning(Limits(min_split=2), collapse=True, confidence=0.25)
_CART = Pruning(Limits(min_split=2))

PRESETS = {
    "id3": Preset(
        "ID3",
        "Information gain, with a branch for each category.",
        Growth("gain", "multiway", "fractional", "to_midpoint", min_leaf=0.1),
        _ID3,
        replace(_ID3, confidence=0.25),
    ),
    "c45": Preset(
        "C4.5",
        "Gain ratio, with a branch for each category, as Weka's J48.",
        Growth(
            "gain_ratio",
            "multiway",
            "fractional",
            "observed",
            2,
            guarded=True,
            weights_are_sizes=True,
        ),
        _C45,
        _C45,
    ),
    "cart": Preset(
        "CART",
        "Gini or squared error, with two branches to a split, as R's rpart.",
        Growth("gini", "subsets", "surrogates", "below_midpoint", min_leaf=1),
        _CART,
        replace(_CART, cp="cv"),
        regresses=True,
    ),
}
