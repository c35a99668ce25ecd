"""Every algorithm as settings of the one grower. No other module asks which one is in use."""

from dataclasses import dataclass, replace

from dtengine.learn.dataset import Task
from dtengine.learn.families.settings import Boosting, Family, GradientBoosting, RuleDrawing
from dtengine.learn.prune.settings import Pruning
from dtengine.learn.settings import Growth, Limits


@dataclass(frozen=True)
class Preset:
    title: str
    summary: str
    growth: Growth
    pruning: Pruning  # the reference program's default
    usual_pruning: Pruning  # what keeps it from fitting noise
    tasks: tuple[Task, ...] = ("classification",)
    family: Family | None = None
    variant_of: "Preset | None" = None  # whose estimator it shares

    def growth_for(self, task: Task) -> Growth:
        is_changed = task == "regression" and self.growth.criterion != "newton"
        return replace(self.growth, criterion="squared_error") if is_changed else self.growth


# The textbook splits off parts of rows, so ID3's limits lie below one row. Without any, slivers
# of rows with gaps would be split almost without end.
_ID3 = Pruning(Limits(min_split=1))
_C45 = Pruning(Limits(min_split=2), collapse=True, confidence=0.25)
_CART = Pruning(Limits(min_split=2))

USUAL_ALGORITHM = "cart"
BOTH_TASKS: tuple[Task, ...] = ("classification", "regression")

CLASSICS = {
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
        tasks=BOTH_TASKS,
    ),
}

_GROUPED = replace(CLASSICS["c45"].growth, categories="grouped")
_NEWTON = Growth(
    "newton", "subsets", "learned", "below_midpoint", 1, weights_are_sizes=True, ridge=1
)
_SHALLOW = Pruning(Limits(max_depth=6))

PRESETS = CLASSICS | {
    "oblique": replace(
        CLASSICS["cart"],
        title="Oblique CART",
        summary="CART that may also split on a weighted sum of two or three numeric columns.",
        growth=replace(CLASSICS["cart"].growth, oblique=True),
        tasks=("classification",),
        variant_of=CLASSICS["cart"],
    ),
    "linear": Preset(
        "Linear leaves",
        "A model tree: each leaf holds a small linear formula. It prunes itself.",
        replace(CLASSICS["cart"].growth, leaf="linear"),
        _CART,
        _CART,
        tasks=("regression",),
        variant_of=CLASSICS["cart"],
    ),
    "rules": Preset(
        "Rule set",
        "C5.0-style rules, drawn from a C4.5 tree and simplified. The rules that a row meets vote.",
        _GROUPED,
        _C45,
        _C45,
        family=RuleDrawing(),
    ),
    "boosted": Preset(
        "Boosted C4.5",
        "C5.0-style boosting: each C4.5 tree attends to the last one's mistakes, and all vote.",
        _GROUPED,
        _C45,
        _C45,
        family=Boosting(),
    ),
    "gradient": Preset(
        "Gradient boosting",
        "XGBoost's method: many shallow trees, each correcting the sum of those before it.",
        _NEWTON,
        _SHALLOW,
        _SHALLOW,
        BOTH_TASKS,
        GradientBoosting(),
    ),
}
