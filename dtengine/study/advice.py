"""The settings that suit a table, each with its reason. docs/guide.md lists them."""

from dataclasses import dataclass, replace

import pandas as pd

from dtengine.learn.dataset import Task
from dtengine.learn.families.settings import Family, GradientBoosting
from dtengine.learn.presets import Preset
from dtengine.model.columns import as_text
from dtengine.model.wording import plural
from dtengine.study.plan import Recipe, Scoring
from dtengine.study.slider_stops import round_up

TEXTBOOK_ROWS = 40
FEW_ROWS = 200
MANY_ROWS = 10_000
MOST_LEAVES = 2_000
RARE_SHARE = 0.1
MOST_TREES = 1_000
FEWEST_ROUNDS = 5


@dataclass(frozen=True)
class Advice:
    task: Task
    n_rows: int  # that have a target
    rare_class: tuple[str, float] | None  # its name and share
    n_classes: int

    @classmethod
    def of(cls, target: pd.Series, task: Task) -> "Advice":
        rare, n_classes = None, 0
        if task == "classification":
            shares = target.value_counts(normalize=True)
            shares = shares[shares > 0]
            n_classes = len(shares)
            if n_classes == 2 and shares.iloc[-1] < RARE_SHARE:
                rare = as_text(shares.index[-1]), float(shares.iloc[-1])
        return cls(task, int(target.count()), rare, n_classes)

    @property
    def scoring(self) -> Scoring:
        if self.n_rows < TEXTBOOK_ROWS:
            return "none"
        return "folds" if self.n_rows <= FEW_ROWS else "random"

    def notes(self, n_rows_in_table: int, is_balanced: bool) -> list[str]:
        notes = []
        if n_blank := n_rows_in_table - self.n_rows:
            notes.append(f"Left out: {plural(n_blank, 'row')} without a target.")
        if self.rare_class and is_balanced:
            name, share = self.rare_class
            notes.append(
                f"Classes are balanced, as {name} is only {share:.1%} of the rows; counts are "
                "unweighted."
            )
        return notes

    def recipe(self, preset: Preset) -> Recipe:
        growth = preset.growth_for(self.task)
        if self.n_rows >= MANY_ROWS and preset.pruning.limits.max_depth is None:
            growth = replace(growth, min_leaf=round_up(self.n_rows / MOST_LEAVES))
        pruning = preset.pruning if self.n_rows < TEXTBOOK_ROWS else preset.usual_pruning
        return Recipe(growth, pruning, family=self._family(preset.family))

    def _family(self, usual: Family | None) -> Family | None:
        """A round has a tree for each class, so many classes get fewer and bolder rounds."""
        if not isinstance(usual, GradientBoosting) or usual.rounds * self.n_classes <= MOST_TREES:
            return usual
        rounds = max(MOST_TREES // self.n_classes, FEWEST_ROUNDS)
        rate = min(round(usual.learning_rate * usual.rounds / rounds, 2), 0.5)
        return replace(usual, rounds=rounds, learning_rate=rate)
