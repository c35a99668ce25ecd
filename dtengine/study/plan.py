"""What to learn from a table, and which of its rows to hold out."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from dtengine.learn.dataset import ClassOptions, Task
from dtengine.learn.edits import Edit
from dtengine.learn.families.settings import Family
from dtengine.learn.prune.settings import Pruning
from dtengine.learn.settings import Growth
from dtengine.learn.trainer import VALIDATION_SHARE
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError

Scoring = Literal["random", "last", "picked", "folds", "none"]


@dataclass(frozen=True)
class Problem:
    target: str
    task: Task
    columns: tuple[str, ...]
    weight: str | None = None
    balanced: bool = False
    costs: tuple[tuple[str, str, float], ...] = ()  # actual, predicted, cost
    tie_class: Any = None

    @property
    def class_options(self) -> ClassOptions:
        costs = {(actual, predicted): cost for actual, predicted, cost in self.costs}
        return ClassOptions("balanced" if self.balanced else None, costs, self.tie_class)


@dataclass(frozen=True)
class Holdout:
    """Picked rows are written as people count them: "1-3, 7"."""

    scoring: Scoring = "random"
    test_share: float = 0.25
    last_rows: int = 1
    test_rows: str = ""
    also_folds: bool = False  # cross-validate beside the other score
    validation_share: float = VALIDATION_SHARE
    validation_rows: str = ""  # if any are picked, they never train
    seed: int = 0


@dataclass(frozen=True)
class Recipe:
    growth: Growth
    pruning: Pruning
    edits: tuple[Edit, ...] = ()
    family: Family | None = None


def pick_rows(text: str, n_rows: int, role: str) -> Array:
    """The mask of the rows that `text` lists."""
    picked = np.zeros(n_rows, bool)
    joined = re.sub(r"\s*[-–~～]\s*", "-", text)
    for item in filter(None, re.split(r"[\s,;，、；]+", joined)):
        found = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", item)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not 1 <= first <= last <= n_rows:
            raise DataError(
                f"The {role} rows list '{item}', but they must be numbers from 1 to {n_rows:,} "
                "or ranges such as 4-9."
            )
        picked[first - 1 : last] = True
    return picked
