"""The settings that stop a tree early, or cut it after it has grown."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from dtengine.learn import slider_stops
from dtengine.learn.declaration import FLAG, Number, OneOf, setting
from dtengine.learn.settings.growth import Growth, is_for_classes
from dtengine.runtime.language import N_

N_FOLDS = 10


@dataclass(frozen=True)
class Limits:
    """Pre-pruning that gives the same tree whether it stops growth or cuts a grown tree."""

    max_depth: int | None = setting(
        None,
        Number(is_whole=True, also=(None,)),
        N_("Maximum depth"),
        N_("The largest number of splits between the root and a leaf (max_depth in scikit-learn)."),
        place="pruning",
        stops=slider_stops.depths,
        blank=N_("no limit"),
    )
    min_split: float = setting(
        0.0,
        Number(),
        N_("Minimum rows to split"),
        N_(
            "A node with fewer rows than this is not split (min_samples_split in scikit-learn). "
            "For CART, a number below 1 is a proportion of the rows. C4.5 counts rows by their "
            "weight."
        ),
        parameter="min_samples_split",
        place="more",
        scope="algorithm",
        stops=slider_stops.split_sizes,
        exact_label=N_("Exact minimum rows to split"),
    )
    min_gain: float = setting(
        0.0,
        Number(),
        N_("Minimum gain"),
        N_(
            "A split must decrease the node's entropy, Gini impurity or mean squared error by "
            "at least this much."
        ),
        place="more",
        scope="target",
        stops=slider_stops.gains,
        exact_label=N_("Exact minimum gain"),
    )

    def in_rows(self, growth: Growth, n_rows: int) -> Self:
        least = max(2, math.ceil(self.min_split * n_rows))
        return replace(self, min_split=least) if growth.is_share(self.min_split) else self


@dataclass(frozen=True)
class Pruning:
    """Everything that cuts a grown tree. `prune.stages` has the order."""

    limits: Limits = field(default_factory=Limits)
    stop_by_validation: bool = setting(
        False,
        FLAG,
        N_("Split only if the validation score rises"),
        N_(
            "This is pre-pruning. A node is split only if that one split predicts the "
            "validation set better than a leaf does."
        ),
        place="more",
        regrows=True,  # on fewer rows
    )
    collapse: bool = False
    confidence: float | None = setting(
        None,
        Number(0, 1, is_open=True, also=(None,)),
        N_("Confidence factor"),
        N_(
            "A lower value makes the error estimate of small leaves more pessimistic, so more "
            "of the tree is pruned. Weka's J48 uses 0.25."
        ),
        place="pruning",
        applies=is_for_classes,
        stops=(0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5),
    )
    cp: float | Literal["cv", "cv_rpart"] | None = setting(
        None,
        Number(also=(None, "cv", "cv_rpart")),
        N_("Complexity parameter (cp)"),
        N_(
            "Each extra leaf must reduce the error by at least this proportion of the root's "
            "error. Enter cv to choose the value by cross-validation."
        ),
        place="pruning",
        scope="target",
        exact_label=N_("Exact cp"),
        replaces="max_leaves",
    )
    max_leaves: int | None = setting(
        None,
        Number(1, is_whole=True, also=(None,)),
        N_("Leaves to keep"),
        N_(
            "Cost-complexity pruning keeps the best subtree of this size. As in rpart, cp is "
            "the proportion of the root's error that each extra leaf must remove."
        ),
        place="pruning",
        scope="target",
        replaces="cp",
    )
    risk: Literal["error", "brier"] = setting(
        "error",
        OneOf({"error": N_("misclassified rows"), "brier": N_("Brier score")}),
        N_("Prune by"),
        N_(
            "Suppose that a split separates a rate of 35% from a rate of 10%, so both leaves "
            "predict the same class. Pruning by misclassified rows, as rpart does, removes that "
            "split. Pruning by the Brier score can keep it."
        ),
        place="more",
        applies=lambda config: is_for_classes(config) and config.pruning.is_by_complexity,
    )
    cv_rule: Literal["one_se", "paired"] = setting(
        "one_se",
        OneOf({"one_se": N_("the 1-SE rule"), "paired": N_("paired differences")}),
        N_("Choose the size by"),
        N_(
            "The 1-SE rule, as in the textbooks, takes the smallest tree within one standard error "
            "of the best. Paired differences compare each tree with the best on the same rows. "
            "They usually give a larger and more accurate tree."
        ),
        place="more",
        applies=lambda config: config.pruning.cp == "cv",
    )
    cv_folds: int = setting(
        N_FOLDS,
        Number(2, 100, is_whole=True),
        N_("Folds for choosing the size"),
        N_(
            "Cross-validation grows one more tree for each fold (xval in rpart). Fewer folds are "
            "quicker, and on a large table they choose about the same size."
        ),
        place="more",
        applies=lambda config: config.pruning.is_by_complexity,
        menu={number: str(number) for number in (3, 5, N_FOLDS)},
        most_in_link=N_FOLDS,
    )
    ccp_alpha: float = setting(0.0, Number())
    reduced_error: Literal["prune_ties", "keep_ties"] | None = setting(
        None,
        OneOf({None: "", "prune_ties": N_("no"), "keep_ties": N_("yes")}),
        N_("Keep a subtree on a tie"),
        N_(
            "Quinlan prunes a subtree when a leaf is equally good on the validation set. Zhou "
            "Zhihua's textbook prunes it only when the leaf is better."
        ),
        place="pruning",
        switch=("prune_ties", "keep_ties"),
    )
    merge_same_class: bool = setting(
        False,
        FLAG,
        N_("Merge leaves that predict the same class"),
        N_("Remove a split whose leaves all predict the same class."),
        place="more",
        applies=is_for_classes,
    )

    def __post_init__(self) -> None:
        if self.cp is not None and self.ccp_alpha:
            raise ValueError(
                "cp and ccp_alpha both set the cost of a leaf: use cp=None or ccp_alpha=0."
            )

    @property
    def is_by_complexity(self) -> bool:
        return self.cp is not None or self.max_leaves is not None

    @property
    def is_cross_validated(self) -> bool:
        return isinstance(self.cp, str)

    @property
    def needs_validation(self) -> bool:
        return self.stop_by_validation or self.reduced_error is not None


UNPRUNED = Pruning()
