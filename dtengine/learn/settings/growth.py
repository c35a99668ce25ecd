"""The settings that decide which split a node gets."""

import math
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any, Literal, Self

from dtengine.learn import slider_stops
from dtengine.learn.declaration import FLAG, Number, OneOf, Predicate, setting
from dtengine.learn.monotone import DIRECTIONS, Constraints, as_constraints
from dtengine.model.criteria import CRITERIA, entropy, titles_for
from dtengine.runtime.compiled import BoolArray, IndexArray
from dtengine.runtime.language import N_

# The training rows from which each `tree_method` may put several values into one bin.
ROWS_FOR_BINS = {"auto": 1_000, "exact": math.inf, "hist": 0, "hist_if_large": 10_000}
# With no more categories than this, a feature gains about as much by chance as a numeric one does.
FEW_CATEGORIES = 10

WeightKind = Literal["sampling", "counts", "reference", "with_class_weights"]
WEIGHT_KINDS = {
    "sampling": N_("Sampling weights"),
    "counts": N_("Counts of rows"),
    "reference": N_("As in the algorithm's reference program"),
    "with_class_weights": N_("As in the reference program, with class weights in its tests"),
}
_LEVELS = 0.0001, 0.001, 0.01, 0.05, 0.1, 0.2, 0.5


def _is_count_of_columns(value: Any) -> bool:
    if isinstance(value, Integral):
        return int(value) >= 1
    return 0 < float(value) <= 1 if isinstance(value, Real) else value in (None, "sqrt", "log2")


def is_for_classes(config: Any) -> bool:
    return config.growth.task == "classification"


@dataclass(frozen=True)
class Growth:
    """Everything that decides which split a node gets. Changing any of it means regrowing."""

    criterion: str = setting(
        "gini",
        OneOf({name: each.title for name, each in CRITERIA.items()}),
        N_("Criterion"),
        N_("The score that is used to compare features and choose the best split."),
        place="algorithm",
        scope="algorithm",
        narrowed=lambda config: OneOf(titles_for(config.growth.task)),
    )
    categories: Literal["multiway", "subsets", "grouped"] = setting(
        "subsets",
        OneOf(
            {
                "multiway": N_("no, one branch for each category"),
                "subsets": N_("into two groups"),
                "grouped": N_("where their class proportions are similar"),
            }
        ),
        N_("Group categories"),
        N_("Categories with similar class proportions share one branch, as in C5.0."),
        place="algorithm",
        applies=lambda config: config.growth.guarded,
        switch=("multiway", "grouped"),
    )
    missing: Literal["fractional", "surrogates", "learned"] = setting(
        "surrogates",
        OneOf(
            {
                "fractional": N_("the row is divided among the branches"),
                "surrogates": N_("the row follows surrogate splits, then the majority"),
                "learned": N_("the row takes the branch that gave the higher gain in training"),
            }
        ),
        N_("When a value is missing"),
        N_(
            "A learned branch suits tables in which a missing value says something, such as an "
            "income that was not given. Surrogate splits, as in rpart, assume that the row is "
            "like those that have a value."
        ),
        place="algorithm",
        scope="algorithm",
        applies=lambda config: config.growth.can_learn_missing_branch,
        menu={"learned": N_("take a learned branch"), "surrogates": N_("follow surrogate splits")},
        option="missing_method",
    )
    # x <= midpoint, x < midpoint, x <= the last training value up to the midpoint, or x <= the
    # node's own last value before the cut
    thresholds: Literal["to_midpoint", "below_midpoint", "observed", "value_below"] = (
        "below_midpoint"
    )
    min_leaf: float = setting(
        1,
        Number(),
        N_("Minimum rows per leaf"),
        N_(
            "A split must leave at least this many rows on two of its branches "
            "(min_samples_leaf in scikit-learn). For CART, a number below 1 is a proportion of "
            "the rows. C4.5 counts rows by their weight. ID3 starts at 0.1, because it divides "
            "a row with a missing value among the branches."
        ),
        parameter="min_samples_leaf",
        place="pruning",
        scope="algorithm",
        stops=slider_stops.leaf_sizes,
        exact_label=N_("Exact minimum rows per leaf"),
    )
    category_correction: bool = setting(
        False,
        FLAG,
        N_("Correct for many categories"),
        N_(
            "A feature such as a postcode can be split in so many ways that it often wins by "
            "chance. This lowers the score of a feature with more than 10 categories by what "
            "chance alone would give it."
        ),
        place="algorithm",
        scope="algorithm",
    )
    # C4.5's guards against noise: the threshold penalty, larger sides for numeric cuts, the
    # average-gain filter, no split without gain, and ties within 1e-6.
    guarded: bool = False
    weights_are_sizes: bool = False  # otherwise limits count rows, whatever they weigh
    weight_kind: WeightKind = setting(
        "reference",
        OneOf(WEIGHT_KINDS),
        N_("Kind of row weight"),
        N_(
            "A sampling weight of 20, as in a survey, is one observed row that represents 20 "
            "people. A count of 20 is 20 observed rows. Tests, intervals and minimum leaf sizes "
            "follow this choice. If you are unsure, sampling weights are the safe one."
        ),
        applies=lambda config: config.growth.weight_kind != "reference",
    )
    sizes_as_shares: bool = setting(False, FLAG)  # otherwise a size below 1 is part of one row
    max_surrogates: int = 5
    numeric: Literal["every_node", "best_gain", "class_means"] = setting(
        "every_node",
        OneOf(
            {
                "every_node": N_("Again in every node"),
                "best_gain": N_("Once, at the highest gain"),
                "class_means": N_("Once, between the class means"),
            }
        ),
        N_("Discretise numeric features"),
        N_(
            'Many tutorials turn each numeric feature into "high" or "low" once, before the '
            "tree grows. The thresholds are learned from the training set."
        ),
        place="algorithm",
        applies=lambda config: is_for_classes(config) and not config.growth.oblique,
    )
    oblique: bool = setting(False, FLAG)
    leaf: Literal["constant", "linear"] = setting("constant", OneOf({"constant": "", "linear": ""}))
    ridge: float = setting(
        0.0,
        Number(),
        N_("L2 penalty"),
        N_(
            "This shrinks each leaf's value toward zero, most of all in leaves with few rows "
            "(reg_lambda in XGBoost)."
        ),
        parameter="reg_lambda",
        place="pruning",
        applies=lambda config: config.growth.criterion == "newton",
        stops=(0, 0.1, 1, 3, 10, 30, 100),
    )
    tree_method: Literal["auto", "exact", "hist", "hist_if_large"] = setting(
        "auto",
        OneOf(
            {
                "auto": N_("by the number of rows"),
                "exact": N_("exact"),
                "hist": N_("255 bins"),
                "hist_if_large": N_("255 bins from 10,000 rows"),
            }
        ),
        N_("Thresholds"),
        applies=lambda config: config.growth.criterion == "newton",
    )
    max_features: str | float | None = setting(
        None,
        Predicate(
            "'sqrt', 'log2', None, a number of columns or a share of them", _is_count_of_columns
        ),
        N_("Features tried at each split"),
        N_(
            "Each node chooses its split from this many features, picked at random "
            "(max_features in scikit-learn). With fewer features, the trees differ more from "
            "each other."
        ),
        place="pruning",
        scope="target",
        applies=lambda config: config.growth.max_features is not None,
        menu={"sqrt": N_("the square root"), 0.33: N_("a third"), 0.5: N_("half"), 1.0: N_("all")},
    )
    # Whether that is a number of features. It is here so that 1 and 1.0 give unequal settings.
    counts_features: bool = field(init=False, repr=False, default=False)
    column_seed: int = 0  # for the root's random choice of features
    test: Literal["conditional", "chaid"] | None = None  # if a significance test picks features
    alpha: float = setting(
        0.05,
        Number(1e-300, 1),
        N_("Significance level"),
        N_("A node is split only if the adjusted p-value of some feature is below this level."),
        place="pruning",
        applies=lambda config: config.growth.test is not None,
        stops=_LEVELS,
    )
    alpha_merge: float = setting(
        0.05,
        Number(1e-300, 1),
        N_("Significance level for merging"),
        N_(
            "Two groups of categories are merged if a test of their difference gives a p-value "
            "above this level."
        ),
        place="algorithm",
        applies=lambda config: config.growth.test == "chaid",
        menu={level: f"{level:g}" for level in _LEVELS},
    )
    # `monotone.directions_of` turns this into a direction for each feature.
    monotone: Constraints | None = setting(None, DIRECTIONS, parameter="monotonic_cst")

    def __post_init__(self) -> None:
        object.__setattr__(self, "counts_features", isinstance(self.max_features, Integral))
        object.__setattr__(self, "monotone", as_constraints(self.monotone))
        if self.is_monotone and (self.oblique or self.leaf == "linear"):
            raise ValueError(
                "Oblique splits and linear leaves cannot keep monotone constraints: use "
                "oblique=False and leaf='constant', or leave monotonic_cst unset."
            )
        if self.categories != "subsets" and self.missing == "surrogates":
            raise ValueError(
                "Surrogates need two-way splits: use categories='subsets' or missing='fractional'."
            )
        if self.learns_missing_branch and not self.can_learn_missing_branch:
            other = " or missing='surrogates'" if self.categories == "subsets" else ""
            raise ValueError(
                "missing='learned' is for CART with categories='subsets' and constant leaves: "
                f"use missing='fractional'{other}."
            )
        if self.categories == "grouped" and not (self.uses_entropy or self.test == "chaid"):
            raise ValueError(
                "Groups are merged by entropy: use criterion='gain_ratio' or categories='subsets'."
            )
        if self.numeric != "every_node" and self.oblique:
            raise ValueError(
                "A feature that is discretised once cannot be part of an oblique split: use "
                "numeric='every_node' or oblique=False."
            )

    @property
    def task(self) -> Any:
        """The task that the criterion is for: classification or regression."""
        return CRITERIA[self.criterion].task

    @property
    def is_monotone(self) -> bool:
        """Whether any feature has a monotone constraint."""
        return any(each[1] if isinstance(each, tuple) else each for each in self.monotone or ())

    @property
    def is_fractional(self) -> bool:
        """Whether prediction sends a row with a missing value by the branches' stored shares."""
        return self.missing != "surrogates"

    @property
    def sizes_are_weights(self) -> bool:
        """Whether limits on size apply to the full weight, which includes any class weights."""
        if self.weight_kind == "sampling":  # gradient boosting's limit is on the hessian
            return self.criterion == "newton"
        return self.weights_are_sizes

    @property
    def sizes_are_counts(self) -> bool:
        """Whether limits that would count rows count each as often as its own weight says."""
        return self.weight_kind == "counts" and not self.weights_are_sizes

    @property
    def can_learn_missing_branch(self) -> bool:
        """Whether the splits are CART's. Gradient boosting and CHAID always learn such a branch."""
        is_cart = self.criterion != "newton" and not (self.test or self.guarded)
        return is_cart and self.categories == "subsets" and self.leaf == "constant"

    @property
    def learns_missing_branch(self) -> bool:
        """Whether CART's search also chooses the branch for missing values."""
        return self.missing == "learned" and self.criterion != "newton" and not self.test

    @property
    def uses_entropy(self) -> bool:
        return CRITERIA[self.criterion].impurity is entropy

    def is_binned(self, n_rows: int) -> bool:
        return self.criterion == "newton" and n_rows >= ROWS_FOR_BINS[self.tree_method]

    def are_corrected(self, n_categories: IndexArray) -> BoolArray:
        """Which features get the correction for chance, given their unordered categories."""
        return (n_categories > FEW_CATEGORIES) & self.category_correction

    def n_offered(self, n_features: int) -> int:
        """How many features each node tries. As in scikit-learn, 1 is one and 1.0 is all."""
        wanted: Any = self.max_features or 1.0
        if isinstance(wanted, str):
            wanted = int({"sqrt": math.sqrt, "log2": math.log2}[wanted](n_features))
        count = wanted if isinstance(wanted, Integral) else wanted * n_features
        return min(max(int(count), 1), n_features)

    def is_share(self, size: float) -> bool:
        return self.sizes_as_shares and 0 < size < 1

    def in_rows(self, n_rows: int) -> Self:
        """These settings, with a proportion turned into rows and rounded as scikit-learn does."""
        is_share = self.is_share(self.min_leaf)
        return replace(self, min_leaf=math.ceil(self.min_leaf * n_rows)) if is_share else self
