"""The interface that every family of models shares, and the families that are a single tree.

A family says which settings apply to it, how its model is learned, and which views of the model the
dashboard can show. `presets` pairs each algorithm with its family.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar, Literal

from dtengine.learn.dataset import Dataset
from dtengine.learn.declaration import Setting, settings_of
from dtengine.learn.settings import Growth, Limits, Pruning
from dtengine.learn.slider_stops import round_up
from dtengine.learn.trainer import Trainer
from dtengine.model.models import Model
from dtengine.model.targets import Target
from dtengine.runtime.language import N_
from dtengine.runtime.progress import Progress, quietly

# What the dashboard can show of a model:
# - tree: the model is the tree on screen, so it can be edited and stepped through.
# - pruning: a choice of pruning methods, and the pruning path.
# - rules: a table of the rules.
# - rounds: the score after each round, and any one tree.
# - out_of_bag: scores and importances from the rows outside each tree's bootstrap sample.
# - card: a scorecard's lines, in place of any tree.
FamilyView = Literal["tree", "pruning", "rules", "rounds", "out_of_bag", "card"]

TREE_SETTINGS = (
    settings_of(Limits, "limits") | settings_of(Pruning, "pruning") | settings_of(Growth, "growth")
)


@dataclass(frozen=True)
class Family:
    """The family of the single tree. The fields of a subclass are that family's own settings."""

    views: ClassVar[frozenset[FamilyView]] = frozenset({"tree", "pruning"})
    # The tree settings that the sidebar offers, each with any changes to its declaration.
    offers: ClassVar[Mapping[str, Mapping[str, Any]]] = {name: {} for name in TREE_SETTINGS}
    tree_note: ClassVar[str] = ""  # how the tree on screen relates to the model
    pruning_note: ClassVar[str] = ""  # in place of a choice of methods

    @classmethod
    @cache
    def settings(cls) -> Mapping[str, Setting]:
        return settings_of(cls, "family") | {
            name: replace(each, **cls.offers.get(name, {"place": None}))
            for name, each in TREE_SETTINGS.items()
        }

    def starting_values(self, n_rows: int, n_classes: int) -> dict[str, Any]:
        """The settings that the page and the command line change for a table."""
        return {}

    def most_trees(self, n_classes: int) -> int:
        """The largest number of trees that the model can have."""
        return 1

    def working_bytes(self, n_rows: int, n_features: int, n_classes: int) -> int:
        """The memory that learning takes, besides that for growing and keeping trees."""
        return 0

    def learn(self, trainer: Trainer, pruning: Pruning, progress: Progress = quietly) -> Model:
        return trainer.tree(pruning, progress)

    def sized_like(self, model: Any) -> "Family":
        """The settings that give a fold a model of the same size as `model`."""
        return self

    def member_rows(self, trainer: Trainer, model: Any, index: int) -> Dataset:
        """The rows as they were weighted for one tree of the model."""
        return trainer.data

    def member_growth(self, trainer: Trainer, index: int) -> Growth:
        return trainer.growth

    def stored_kind(self, target: Target) -> str:
        """The name of this kind of model in a model file."""
        return "tree"


@dataclass(frozen=True)
class ModelTree(Family):
    """A single tree with linear leaves, which prunes itself."""

    views = frozenset({"tree"})
    offers: ClassVar = {
        name: {} for name in (*settings_of(Limits, "limits"), "min_leaf", "category_correction")
    }
    pruning_note = N_(
        "A split is kept only if it reduces the error enough to justify the extra coefficients."
    )


@dataclass(frozen=True)
class ConditionalTree(Family):
    """A single tree that stops growing when no feature passes a significance test."""

    views = frozenset({"tree"})
    offers: ClassVar = {
        **{name: {} for name in ("alpha", "alpha_merge", "min_leaf", "min_split")},
        "category_correction": {},
        "max_depth": {"scope": "algorithm"},
    }
    pruning_note = N_(
        "The tree stops growing where no feature is significant, so it needs no pruning."
    )


@dataclass(frozen=True)
class CHAIDTree(ConditionalTree):
    def starting_values(self, n_rows: int, n_classes: int) -> dict[str, Any]:
        """The usual 50 rows in a leaf would leave a small table unsplit."""
        min_leaf = min(round_up(max(n_rows / 40, 2)), 50)
        return {"min_leaf": min_leaf, "min_split": 2 * min_leaf}


@dataclass(frozen=True)
class FromC45(Family):
    """Models that are made of C4.5's trees."""

    offers: ClassVar = {
        **{name: {} for name in ("criterion", "numeric", "categories", "confidence")},
        "category_correction": {},
        "max_depth": {"scope": "algorithm", "stops": (*range(1, 11), None)},
    }
