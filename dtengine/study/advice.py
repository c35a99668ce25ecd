"""The settings that suit a table, each with its reason. docs/guide.md lists them."""

from dataclasses import dataclass, replace

import pandas as pd

from dtengine.learn.dataset import Task
from dtengine.learn.presets import Preset
from dtengine.learn.recipe import Recipe
from dtengine.learn.slider_stops import round_up
from dtengine.model.columns import as_text
from dtengine.runtime.language import _, ngettext
from dtengine.study.plan import Holdout, Scoring

TEXTBOOK_ROWS = 40
FEW_ROWS = 200
MANY_ROWS = 10_000
MOST_LEAVES = 2_000
RARE_SHARE = 0.1
# A row with a gap goes down every branch, so with many gaps each leaf holds slivers of most rows.
GAPPY_SHARE, GAPPY_ROWS, MOST_GAPPY_LEAVES = 0.25, 3_000, 1_000


def is_large_and_gappy(frame: pd.DataFrame, columns: tuple[str, ...]) -> bool:
    """Only different rows count. No link can hold so many, so links keep their trees."""
    if len(frame) < GAPPY_ROWS:
        return False
    table = frame[list(columns)]
    if table.count().sum() >= (1 - GAPPY_SHARE) * table.size:
        return False
    return pd.util.hash_pandas_object(table, index=False).nunique() >= GAPPY_ROWS


@dataclass(frozen=True)
class Advice:
    task: Task
    n_rows_in_table: int
    n_rows: int  # that have a target
    rare_class: tuple[str, float] | None  # its name and share
    n_classes: int
    is_gappy: bool = False

    @classmethod
    def of(cls, target: pd.Series, task: Task) -> "Advice":
        rare, n_classes = None, 0
        if task == "classification":
            shares = target.value_counts(normalize=True)
            shares = shares[shares > 0]
            n_classes = len(shares)
            if n_classes == 2 and shares.iloc[-1] < RARE_SHARE:
                rare = as_text(shares.index[-1]), float(shares.iloc[-1])
        return cls(task, len(target), int(target.count()), rare, n_classes)

    @property
    def holdout(self) -> Holdout:
        scoring: Scoring = "folds" if self.n_rows <= FEW_ROWS else "random"
        last = max(self.n_rows_in_table // 4, 1)
        return Holdout("none" if self.n_rows < TEXTBOOK_ROWS else scoring, last_rows=last)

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
                    "Classes are balanced, as {name} is only {share:.1%} of the rows; counts are "
                    "unweighted.",
                    name=self.rare_class[0],
                    share=self.rare_class[1],
                )
            )
        return notes

    def recipe(self, preset: Preset) -> Recipe:
        growth = preset.growth_for(self.task)
        if self.n_rows >= MANY_ROWS and preset.pruning.limits.max_depth is None:
            growth = replace(growth, min_leaf=round_up(self.n_rows / MOST_LEAVES))
        if self.is_gappy and growth.missing == "fractional":
            growth = replace(growth, min_leaf=max(round_up(self.n_rows / MOST_GAPPY_LEAVES), 2))
        pruning = preset.pruning if self.n_rows < TEXTBOOK_ROWS else preset.usual_pruning
        family = preset.family.suited_to(self.n_rows, self.n_classes)
        return Recipe(growth, pruning, family=family)
