"""The two inputs of a `Study`: what to learn (`Problem`), and how to score it (`Holdout`).

The fields of `Holdout` are declared as settings, so the sidebar, links and the command line all
take their labels and ranges from here.
"""

import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from dtengine.learn.dataset import ClassOptions, Task
from dtengine.learn.declaration import COUNT, FLAG, TEXT, Number, OneOf, setting, settings_of
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.study.target_rule import Above

Scoring = Literal["random", "last", "latest", "picked", "folds", "none"]
SCORINGS = {
    "random": N_("A random sample of the rows"),
    "last": N_("The last rows"),
    "latest": N_("The latest rows"),
    "picked": N_("Rows that I pick"),
    "folds": N_("Cross-validation"),
    "none": N_("None"),
}


@dataclass(frozen=True)
class Problem:
    """The target, the features, and how the rows and classes are weighted."""

    target: str
    task: Task
    columns: tuple[str, ...]
    weight: str | None = None
    balanced: bool = False
    costs: tuple[tuple[str, str, float], ...] = ()  # actual, predicted, cost
    tie_class: Any = None
    above: Above | None = None  # makes the target's numbers two classes
    group: str | None = None  # rows with the same value in this column stay in one set and fold

    @property
    def is_stratified(self) -> bool:
        """Whether sampling keeps the class proportions.

        It cannot if the classes come from the median, which is known only after the test set is
        drawn.
        """
        return self.task == "classification" and not (self.above and self.above.is_median)

    @property
    def class_options(self) -> ClassOptions:
        costs = {(actual, predicted): cost for actual, predicted, cost in self.costs}
        class_weight: Literal["balanced"] | None = "balanced" if self.balanced else None
        return ClassOptions(class_weight, costs or None, self.tie_class, calibrate=self.balanced)


@dataclass(frozen=True)
class Holdout:
    """Which rows are held out of training, for testing and for validation."""

    scoring: Scoring = setting(
        "random",
        OneOf(SCORINGS),
        N_("Test set"),
        N_(
            "The test set is used only to score the model, never to train it. A random sample is "
            "stratified: it keeps the proportions of the classes."
        ),
    )
    test_share: float = setting(
        0.25,
        Number(0.01, 0.9),
        N_("Test set size, %"),
        applies=lambda holdout: holdout.scoring in ("random", "latest"),
        is_percent=True,
    )
    date_column: str = setting(
        "",
        TEXT,
        N_("Date column"),
        N_(
            "Rows with the same date stay in the same set. A row without a date goes to the "
            "training set."
        ),
        applies=lambda holdout: holdout.scoring == "latest",
    )
    in_time_order: bool = setting(
        True,
        FLAG,
        N_("Validate on later rows too"),
        N_(
            "The validation set is then the latest of the training rows, and each fold is "
            "predicted from the rows before it. Otherwise both are drawn at random."
        ),
        applies=lambda holdout: holdout.scoring == "latest",
    )
    last_rows: int = setting(
        1, COUNT, N_("How many"), applies=lambda holdout: holdout.scoring == "last"
    )
    test_rows: str = setting(
        "",
        TEXT,
        N_("Test row numbers"),
        N_("For example, 4, 5, 11-13. Rows are numbered from 1, as in the Data tab."),
        applies=lambda holdout: holdout.scoring == "picked",
        blank=N_("4, 5, 11-13"),
    )
    also_folds: bool = setting(
        False,
        FLAG,
        N_("Cross-validate too"),
        N_("Adds a second score, from 10-fold cross-validation on the training set."),
        applies=lambda holdout: holdout.scoring != "folds",
    )
    validation_rows: str = setting(
        "",
        TEXT,
        N_("Validation row numbers"),
        N_(
            "These rows are not used to grow the tree. They are used by the pruning methods that "
            "need a validation set. Rows are numbered from 1."
        ),
        blank=N_("Drawn from the training set"),
    )
    validation_share: float = setting(
        0.33,
        Number(0.01, 0.9),
        N_("Validation set size, %"),
        N_(
            "The validation set is taken from the training set, and only when the pruning method "
            "needs one."
        ),
        applies=lambda holdout: not holdout.validation_rows.strip(),
        is_percent=True,
    )
    copies_together: bool = setting(
        True,
        FLAG,
        N_("Keep duplicate rows together"),
        N_("If a test row has a duplicate in the training set, the score is too optimistic."),
    )
    seed: int = setting(
        0,
        Number(0, 2**31 - 1, is_whole=True),
        N_("Seed"),
        N_("A different seed gives a different random choice of rows and folds."),
    )

    @property
    def follows_time(self) -> bool:
        """Whether validation sets and folds keep to the order of the dates."""
        return self.scoring == "latest" and self.in_time_order


HOLDOUT_SETTINGS = settings_of(Holdout, "holdout")


def pick_rows(text: str, n_rows: int) -> Array:
    """A mask of the rows that `text` lists, such as "4, 5, 11-13"."""
    picked = np.zeros(n_rows, bool)
    joined = re.sub(r"\s*[-–~～]\s*", "-", text)
    for item in filter(None, re.split(r"[\s,;，、；]+", joined)):
        found = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", item)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not 1 <= first <= last <= n_rows:
            raise DataError(
                _(
                    "The row numbers list '{item}', but they must be numbers from 1 to {last:,} or "
                    "ranges such as 4-9.",
                    item=item,
                    last=n_rows,
                )
            )
        picked[first - 1 : last] = True
    return picked
