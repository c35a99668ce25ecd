"""What to learn from a table, and which of its rows to hold out."""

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
    "random": N_("A random share of the rows"),
    "last": N_("The last rows"),
    "latest": N_("The latest rows"),
    "picked": N_("Rows that I pick"),
    "folds": N_("Cross-validation"),
    "none": N_("None"),
}


@dataclass(frozen=True)
class Problem:
    target: str
    task: Task
    columns: tuple[str, ...]
    weight: str | None = None
    balanced: bool = False
    costs: tuple[tuple[str, str, float], ...] = ()  # actual, predicted, cost
    tie_class: Any = None
    above: Above | None = None  # makes the target's numbers two classes

    @property
    def is_stratified(self) -> bool:
        """Classes by the median are known only once the test rows are."""
        return self.task == "classification" and not (self.above and self.above.is_median)

    @property
    def class_options(self) -> ClassOptions:
        costs = {(actual, predicted): cost for actual, predicted, cost in self.costs}
        class_weight: Literal["balanced"] | None = "balanced" if self.balanced else None
        return ClassOptions(class_weight, costs or None, self.tie_class, calibrate=self.balanced)


@dataclass(frozen=True)
class Holdout:
    scoring: Scoring = setting(
        "random",
        OneOf(SCORINGS),
        N_("Test rows"),
        N_("Test rows only score the tree. A random share keeps the classes in proportion."),
    )
    test_share: float = setting(
        0.25,
        Number(0.01, 0.9),
        N_("Test share, %"),
        applies=lambda holdout: holdout.scoring in ("random", "latest"),
        is_percent=True,
    )
    date_column: str = setting(
        "",
        TEXT,
        N_("Latest by"),
        N_("Rows of one date stay together. A row without a date trains."),
        applies=lambda holdout: holdout.scoring == "latest",
    )
    last_rows: int = setting(
        1, COUNT, N_("How many"), applies=lambda holdout: holdout.scoring == "last"
    )
    test_rows: str = setting(
        "",
        TEXT,
        N_("Test row numbers"),
        N_("Such as 4, 5, 11-13. Rows are numbered from 1, as in the Data tab."),
        applies=lambda holdout: holdout.scoring == "picked",
        blank=N_("4, 5, 11-13"),
    )
    also_folds: bool = setting(
        False,
        FLAG,
        N_("Cross-validate too"),
        N_("A second score, from ten folds of the training rows."),
        applies=lambda holdout: holdout.scoring != "folds",
    )
    validation_rows: str = setting(
        "",
        TEXT,
        N_("Validation row numbers"),
        N_("They never train, and serve the pruning that needs them. Rows are numbered from 1."),
        blank=N_("Drawn from the training rows"),
    )
    validation_share: float = setting(
        0.33,
        Number(0.01, 0.9),
        N_("Validation share, %"),
        N_("Taken from the training rows, and only when the pruning needs them."),
        applies=lambda holdout: not holdout.validation_rows.strip(),
        is_percent=True,
    )
    copies_together: bool = setting(
        True,
        FLAG,
        N_("Keep copies together"),
        N_("A row that is scored after its copy was trained on flatters the model."),
    )
    seed: int = setting(
        0,
        Number(0, 2**31 - 1, is_whole=True),
        N_("Seed"),
        N_("Another seed draws other rows and folds."),
    )


HOLDOUT_SETTINGS = settings_of(Holdout, "holdout")


def pick_rows(text: str, n_rows: int) -> Array:
    """The mask of the rows that `text` lists."""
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
