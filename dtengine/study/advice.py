"""The settings that suit a table, each with its reason. docs/guides/dashboard.md lists them."""

from dataclasses import dataclass

import pandas as pd

from dtengine.learn.config import ModelConfig
from dtengine.learn.dataset import Task
from dtengine.learn.families.family import Family
from dtengine.learn.presets import Preset
from dtengine.learn.slider_stops import round_up
from dtengine.model.columns import as_text
from dtengine.runtime.language import _, ngettext
from dtengine.study.plan import Holdout, Scoring

TEXTBOOK_ROWS = 40
FEW_ROWS = 200
MANY_ROWS = 10_000
MAX_LEAVES = 2_000
RARE_SHARE = 0.1
# Of an even share. Many trees together misjudge the rate of a class that is smaller than this.
UNEVEN_BELOW = 0.6
# A leaf of one row is that row's value, and of two rows tells each the other's.
PRIVATE_LEAF = 3
# A row with a gap goes down every branch, so with many gaps each leaf holds slivers of most rows.
SPARSE_SHARE, SPARSE_ROWS, MAX_SPARSE_LEAVES = 0.25, 3_000, 1_000


def is_large_and_sparse(frame: pd.DataFrame, columns: tuple[str, ...]) -> bool:
    """Only different rows count. No link can hold so many, so links keep their trees."""
    if len(frame) < SPARSE_ROWS:
        return False
    table = frame[list(columns)]
    if table.count().sum() >= (1 - SPARSE_SHARE) * table.size:
        return False
    return pd.util.hash_pandas_object(table, index=False).nunique() >= SPARSE_ROWS


def holdout_for(n_rows: int, n_rows_in_table: int) -> Holdout:
    """`n_rows` have a target."""
    scoring: Scoring = "folds" if n_rows <= FEW_ROWS else "random"
    last = max(n_rows_in_table // 4, 1)
    return Holdout("none" if n_rows < TEXTBOOK_ROWS else scoring, last_rows=last)


@dataclass(frozen=True)
class Advice:
    task: Task
    n_rows_in_table: int
    n_rows: int  # that have a target
    rare_class: tuple[str, float] | None  # its name and share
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
        if n_blank := self.n_rows_in_table - self.n_rows:
            notes.append(
                ngettext(
                    "Left out: {n} row without a target.",
                    "Left out: {n} rows without a target.",
                    n_blank,
                )
            )
        if self.rare_class and is_balanced:
            notes.append(
                _(
                    "The classes are balanced while the tree grows, as {name} is only {share:.1%} "
                    "of the rows. Counts and probabilities are those of the real rows.",
                    name=self.rare_class[0],
                    share=self.rare_class[1],
                )
            )
        return notes

    def calibrates(self, family: Family) -> bool:
        """Without class weights one tree needs no calibration, and a textbook's table gets none."""
        return self.is_uneven and self.n_rows >= TEXTBOOK_ROWS and "tree" not in family.views

    def config(self, preset: Preset) -> ModelConfig:
        pruning = preset.pruning if self.n_rows < TEXTBOOK_ROWS else preset.usual_pruning
        config = ModelConfig(preset.growth_for(self.task), pruning, family=preset.family)
        config = config.with_values(preset.family.starting_values(self.n_rows, self.n_classes))
        least = config.growth.min_leaf
        if self.n_rows >= MANY_ROWS and preset.pruning.limits.max_depth is None:
            least = max(least, round_up(self.n_rows / MAX_LEAVES))
        if self.is_sparse and config.growth.missing == "fractional":
            least = max(least, round_up(self.n_rows / MAX_SPARSE_LEAVES), 2)
        if self.hides_rows and config.settings["min_leaf"].place:
            least = max(least, PRIVATE_LEAF)
        return config.with_values({"min_leaf": least})
