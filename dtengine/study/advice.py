"""The starting settings that suit a table, judged from its size and its classes.

`setup` uses these for every setting that a person has not chosen. The user guide lists the rules.
"""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from dtengine.learn.config import ModelConfig
from dtengine.learn.dataset import Task
from dtengine.learn.families.family import Family
from dtengine.learn.presets import Preset
from dtengine.learn.settings.pruning import N_FOLDS
from dtengine.learn.slider_stops import round_up
from dtengine.model.columns import as_text
from dtengine.runtime.language import _, ngettext
from dtengine.study.plan import Holdout, Scoring
from dtengine.study.starts import in_force

TEXTBOOK_ROWS = 40
FEW_ROWS = 200
MANY_ROWS = 10_000
MAX_LEAVES = 2_000
# From this many rows, five folds choose a size that scores as well as ten do, in half the time.
ROWS_FOR_FEWER_FOLDS, FEWER_FOLDS = 50_000, 5
RARE_SHARE = 0.1
# Classes count as uneven when the smallest has less than this fraction of an equal share. An
# ensemble misjudges the probability of such a class, so it is calibrated.
UNEVEN_BELOW = 0.6
# A leaf of one row reveals that row's target value. In a leaf of two rows, each person can work out
# the other's value from the mean.
PRIVATE_LEAF = 3
# In C4.5, a row with a missing value goes down every branch. With many missing values, each leaf
# would hold a small fraction of most rows, so the number of leaves is limited.
SPARSE_SHARE, SPARSE_ROWS, MAX_SPARSE_LEAVES = 0.25, 3_000, 1_000


def is_large_and_sparse(frame: pd.DataFrame, columns: tuple[str, ...]) -> bool:
    """Whether the table has many distinct rows and many missing values.

    A link cannot hold this many distinct rows, so this rule never changes a link's tree.
    """
    if len(frame) < SPARSE_ROWS:
        return False
    table = frame[list(columns)]
    if table.count().sum() >= (1 - SPARSE_SHARE) * table.size:
        return False
    return pd.util.hash_pandas_object(table, index=False).nunique() >= SPARSE_ROWS


def holdout_for(n_rows: int, n_rows_in_table: int) -> Holdout:
    """How to score a table of this size. `n_rows` counts the rows that have a target value."""
    scoring: Scoring = "folds" if n_rows <= FEW_ROWS else "random"
    last = max(n_rows_in_table // 4, 1)
    return Holdout("none" if n_rows < TEXTBOOK_ROWS else scoring, last_rows=last)


@dataclass(frozen=True)
class Advice:
    """The facts about a table and its target from which the starting settings follow."""

    task: Task
    n_rows_in_table: int
    n_rows: int  # the rows that have a target value
    rare_class: tuple[str, float] | None  # its name, and its proportion of the rows
    n_classes: int
    is_uneven: bool = False
    is_sparse: bool = False
    hides_rows: bool = False

    @classmethod
    def of(cls, target: pd.Series, task: Task) -> "Advice":
        rare, n_classes, is_uneven = None, 0, False
        if task == "classification":
            shares = target.value_counts(normalize=True)
            shares = shares[shares > 0]
            n_classes = len(shares)
            is_uneven = n_classes > 1 and shares.iloc[-1] < UNEVEN_BELOW / n_classes
            if n_classes == 2 and shares.iloc[-1] < RARE_SHARE:
                rare = as_text(shares.index[-1]), float(shares.iloc[-1])
        return cls(task, len(target), int(target.count()), rare, n_classes, bool(is_uneven))

    def notes(self, is_balanced: bool) -> list[str]:
        notes = []
        if n_without_target := self.n_rows_in_table - self.n_rows:
            notes.append(
                ngettext(
                    "{n} row is left out because its target value is missing.",
                    "{n} rows are left out because their target values are missing.",
                    n_without_target,
                )
            )
        if self.rare_class and is_balanced:
            notes.append(
                _(
                    "The classes are balanced, because only {share:.1%} of the rows are "
                    "“{name}”. Counts and probabilities are those of the real rows.",
                    name=self.rare_class[0],
                    share=self.rare_class[1],
                )
            )
        return notes

    def with_way_of_sizing(self, config: ModelConfig, is_example: bool) -> ModelConfig:
        """The config with the rule and the number of folds that cross-validation starts with.

        The examples are for teaching, so they keep the textbooks' 1-SE rule. So does a small table
        of classes, where a row or two would decide between the sizes. A skewed numeric target needs
        the paired rule at any size.
        """
        values: dict[str, Any] = {"cv_rule": "one_se", "cv_folds": N_FOLDS}
        if config.pruning.is_cross_validated and not is_example:
            if self.n_rows >= (FEW_ROWS + 1 if self.task == "classification" else TEXTBOOK_ROWS):
                values["cv_rule"] = "paired"
            if self.n_rows >= ROWS_FOR_FEWER_FOLDS:
                values["cv_folds"] = FEWER_FOLDS
        return config.with_values(values)

    def calibrates(self, family: Family) -> bool:
        """Whether the probabilities start out calibrated.

        A single tree without class weights needs no calibration, and a table as small as a
        textbook's never gets any.
        """
        return self.is_uneven and self.n_rows >= TEXTBOOK_ROWS and "tree" not in family.views

    def _safeguards(self, config: ModelConfig) -> dict[str, Any]:
        """Departures from the textbook algorithms, for the hazards of real tables."""
        values: dict[str, Any] = {}
        if self.n_rows >= TEXTBOOK_ROWS:
            values["category_correction"] = True
        if self.n_rows > FEW_ROWS:  # fewer rows say too little about their missing values
            values["missing"] = "learned"
        offered = {setting.name for setting in in_force(config)}
        return {name: value for name, value in values.items() if name in offered}

    def config(self, preset: Preset) -> ModelConfig:
        """The algorithm's starting settings for this table."""
        pruning = preset.pruning if self.n_rows < TEXTBOOK_ROWS else preset.usual_pruning
        config = ModelConfig(preset.growth_for(self.task), pruning, family=preset.family)
        config = config.with_values(preset.family.starting_values(self.n_rows, self.n_classes))
        config = config.with_values(self._safeguards(config))
        min_leaf = config.growth.min_leaf
        if self.n_rows >= MANY_ROWS and preset.pruning.limits.max_depth is None:
            min_leaf = max(min_leaf, round_up(self.n_rows / MAX_LEAVES))
        if self.is_sparse and config.growth.missing == "fractional":
            min_leaf = max(min_leaf, round_up(self.n_rows / MAX_SPARSE_LEAVES), 2)
        if self.hides_rows and config.settings["min_leaf"].place:
            min_leaf = max(min_leaf, PRIVATE_LEAF)
        return config.with_values({"min_leaf": min_leaf})
