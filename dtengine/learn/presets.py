"""Defines each algorithm (ID3, C4.5, CART, the ensembles) as settings of the one grower.

The dashboard, the command line and the estimators start from `PRESETS`. The code that grows and
prunes reads only the settings, and never asks which algorithm is in use.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from dtengine.learn.config import ModelConfig
from dtengine.learn.dataset import Task
from dtengine.learn.families.boosting import Boosting
from dtengine.learn.families.family import CHAIDTree, ConditionalTree, Family, ModelTree
from dtengine.learn.families.forest import Forest
from dtengine.learn.families.gradient import GradientBoosting
from dtengine.learn.families.rules import RuleExtraction
from dtengine.learn.families.scorecard import Scorecards
from dtengine.learn.settings import Growth, Limits, Pruning
from dtengine.runtime.language import N_

_SQUARED_ERROR = {"criterion": "squared_error"}


@dataclass(frozen=True, eq=False)
class Preset:
    """One algorithm: its name on the page, and the settings that it starts with."""

    title: str
    summary: str
    growth: Growth
    pruning: Pruning  # the reference program's default
    usual_pruning: Pruning  # the pruning that keeps it from overfitting
    tasks: tuple[Task, ...] = ("classification",)
    family: Family = field(default_factory=Family)
    variant_of: "Preset | None" = None  # whose estimator it shares
    # The fields of `growth` that change for a numeric target.
    for_regression: Mapping[str, Any] = field(default_factory=lambda: _SQUARED_ERROR)
    # Where a default has changed: its value in the links and model files that do not name it.
    earlier_values: Mapping[str, Any] = field(default_factory=dict)
    takes_constraints: bool = False  # whether it can keep monotone constraints

    def growth_for(self, task: Task) -> Growth:
        return replace(self.growth, **self.for_regression) if task == "regression" else self.growth

    def config(self, task: Task) -> ModelConfig:
        return ModelConfig(self.growth_for(task), self.pruning, family=self.family)


# ID3 divides a row with a missing value among the branches, so its limits are below one row.
# With no limit at all, tiny fractions of rows would be split almost without end.
_ID3 = Pruning(Limits(min_split=1))
_C45 = Pruning(Limits(min_split=2), collapse=True, confidence=0.25)
_CART = Pruning(Limits(min_split=2))

USUAL_ALGORITHM = "cart"
BOTH_TASKS: tuple[Task, ...] = ("classification", "regression")

CLASSICS = {
    "id3": Preset(
        N_("ID3"),
        N_("Splits by information gain, with one branch for each category."),
        Growth("gain", "multiway", "fractional", "to_midpoint", min_leaf=0.1),
        _ID3,
        replace(_ID3, confidence=0.25),
    ),
    "c45": Preset(
        N_("C4.5"),
        N_("Splits by gain ratio, with one branch for each category, like Weka's J48."),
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
        N_("CART"),
        N_("Makes binary splits by Gini impurity or mean squared error, like R's rpart."),
        Growth("gini", "subsets", "surrogates", "below_midpoint", min_leaf=1, sizes_as_shares=True),
        _CART,
        replace(_CART, cp="cv"),
        tasks=BOTH_TASKS,
        takes_constraints=True,
    ),
}

_GROUPED = replace(CLASSICS["c45"].growth, categories="grouped")
_NEWTON = Growth(
    "newton",
    "subsets",
    "learned",
    "below_midpoint",
    1,
    weights_are_sizes=True,
    ridge=1,
    category_correction=True,
)
_SHALLOW = Pruning(Limits(max_depth=6))
_TWO_LEVELS = Pruning(Limits(max_depth=2))

_CONDITIONAL = Pruning(Limits(min_split=20))
_CHAID = Pruning(Limits(max_depth=3, min_split=100))

PRESETS = CLASSICS | {
    "ctree": Preset(
        N_("Conditional tree"),
        N_(
            "A significance test chooses each feature and decides when to stop, like ctree in "
            "R's partykit."
        ),
        Growth(
            "chi_square",
            thresholds="value_below",
            min_leaf=7,
            weights_are_sizes=True,
            test="conditional",
        ),
        _CONDITIONAL,
        _CONDITIONAL,
        BOTH_TASKS,
        ConditionalTree(),
    ),
    "chaid": Preset(
        N_("CHAID"),
        N_("χ² tests or F tests merge similar categories and choose the feature."),
        Growth(
            "chi_square", "grouped", "learned", min_leaf=50, weights_are_sizes=True, test="chaid"
        ),
        _CHAID,
        _CHAID,
        BOTH_TASKS,
        CHAIDTree(),
    ),
    "oblique": replace(
        CLASSICS["cart"],
        title=N_("Oblique CART"),
        summary=N_(
            "This is CART, but it may also split on a weighted sum of two or three numeric "
            "features."
        ),
        growth=replace(CLASSICS["cart"].growth, oblique=True),
        tasks=("classification",),
        variant_of=CLASSICS["cart"],
        takes_constraints=False,
    ),
    "linear": Preset(
        N_("Linear leaves"),
        N_(
            "This is a model tree: each leaf predicts with a small linear regression. It is "
            "pruned automatically."
        ),
        replace(CLASSICS["cart"].growth, leaf="linear"),
        _CART,
        _CART,
        tasks=("regression",),
        family=ModelTree(),
        variant_of=CLASSICS["cart"],
    ),
    "rules": Preset(
        N_("Rule set"),
        N_(
            "Simplifies a C4.5 tree into rules, in the style of C5.0. The rules that match a "
            "row vote on its class."
        ),
        _GROUPED,
        _C45,
        _C45,
        family=RuleExtraction(),
    ),
    "scorecard": Preset(
        N_("Scorecard"),
        N_(
            "A short list of conditions, each with points that a person can add up. It is often "
            "about as accurate as boosting."
        ),
        _NEWTON,
        _TWO_LEVELS,
        _TWO_LEVELS,
        BOTH_TASKS,
        Scorecards(),
        for_regression={},
        takes_constraints=True,
    ),
    "boosted": Preset(
        N_("Boosted C4.5"),
        N_(
            "Boosts C4.5 trees in the style of C5.0. Each tree gives more weight to the rows "
            "that the previous tree misclassified, and all the trees vote."
        ),
        _GROUPED,
        _C45,
        _C45,
        family=Boosting(),
    ),
    "forest": Preset(
        N_("Random forest"),
        N_(
            "Averages many unpruned trees. Each tree grows on a bootstrap sample of the rows, "
            "and each split tries a random subset of the features."
        ),
        replace(
            CLASSICS["cart"].growth,
            max_features="sqrt",
            missing="learned",
            category_correction=True,
        ),
        _CART,
        _CART,
        BOTH_TASKS,
        Forest(),
        takes_constraints=True,
        for_regression=_SQUARED_ERROR | {"max_features": 1.0},
        earlier_values={"category_correction": False, "missing": "surrogates"},
    ),
    "gradient": Preset(
        N_("Gradient boosting"),
        N_(
            "Adds up many shallow trees, as XGBoost does. Each tree corrects the errors that "
            "the earlier trees leave."
        ),
        _NEWTON,
        _SHALLOW,
        _SHALLOW,
        BOTH_TASKS,
        GradientBoosting(),
        takes_constraints=True,
        for_regression={},
        earlier_values={"category_correction": False, "tree_method": "hist_if_large"},
    ),
}
