"""A fitted model together with its training rows and its settings.

`Study.fit` returns a `Fit`. The page, the command and the documents ask it why a node was split,
and how the cut-off was set.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from timeit import timeit

import numpy as np

from dtengine.explain.decision import decision_text
from dtengine.explain.splits.node_search import NodeSearch
from dtengine.explain.splits.reasons import why_leaf, why_split
from dtengine.learn.config import ModelConfig
from dtengine.learn.decision import Decision, is_over_budget, rarest_of
from dtengine.learn.families.family import Family
from dtengine.learn.families.gradient import GradientBoosting
from dtengine.learn.finishing import BudgetRows, ModelFinisher
from dtengine.learn.grow.grower import grow, training_rows
from dtengine.learn.settings import Limits
from dtengine.learn.trainer import Trainer
from dtengine.model.models import Model
from dtengine.model.nodes import Node
from dtengine.model.targets import Classes, Cutoff
from dtengine.model.tree import Tree
from dtengine.model.wording import percent
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import N_, _, ngettext
from dtengine.runtime.memo import Memo

KEPT_TRAINERS = 10  # every algorithm, and what the Pruning tab sets beside them
FEW_CELLS = 50_000  # in a larger table, anything that copies the rows is rebuilt when needed
_SPENT = {
    "training": N_("That flags {share} of the training rows, for a budget of {budget}."),
    "validation": N_("That flags {share} of the validation rows, for a budget of {budget}."),
    "out-of-bag": N_("That flags {share} of the out-of-bag rows, for a budget of {budget}."),
    "out-of-fold": N_(
        "That flags {share} of the training rows in cross-validation, for a budget of {budget}."
    ),
}


@dataclass(frozen=True, eq=False)
class Fit:
    config: ModelConfig
    trainer: Trainer
    finisher: ModelFinisher
    model: Model  # calibrated, and with its cut-off
    seconds: float  # the time to fit, not counting what the trainer had already done
    memo: Memo  # shared by the fits of one study

    @property
    def tree(self) -> Tree:
        """The model if it is a tree, or else its first tree."""
        return self.model.trees[0]

    @property
    def is_one_tree(self) -> bool:
        return self.tree is self.model

    @cached_property
    def training_rows(self) -> Array:
        """Positions in the table. CART leaves out a row in which every feature is missing."""
        return self.trainer.data.origin[training_rows(self.trainer.data, self.trainer.growth)]

    @property
    def n_rows_grown_on(self) -> int:
        """The number of training rows, less those that early stopping has held out."""
        if isinstance(self.config.family, GradientBoosting):
            return round(self.tree.n_rows[0])
        return len(self.training_rows)

    @property
    def validation_rows(self) -> Array:
        held_out = self.trainer.given_validation
        return np.zeros(0, int) if held_out is None else held_out.origin

    @property
    def rarest_class(self) -> str | None:
        """The least frequent class of the training set, or None for a numeric target."""
        data = self.trainer.data
        if not isinstance(data.target, Classes):
            return None
        return rarest_of(data.target.names, data.class_totals)

    def member(self, index: int) -> "Fit":
        """One tree of the model, with the rows as they were weighted for it."""
        trainer, family = self.trainer, self.config.family
        data = family.member_rows(trainer, self.model, index)
        growth = family.member_growth(trainer, index)
        config = replace(
            self.config, growth=growth, family=Family(), decision=Decision(), calibrate=False
        )
        if data is not trainer.data or growth != trainer.growth:
            validation, limits = trainer.given_validation, config.pruning.limits
            trainer = Trainer(data, growth, validation, trainer.seed, limits)
        return replace(self, config=config, trainer=trainer, model=self.model.trees[index])

    def search(self, node: Node) -> NodeSearch:
        """The search for a split, run again on the rows that the node has in its own tree."""
        data, twin = self.trainer.data, node.twin_in(self.trainer.grown())
        # If pruning has not moved the node, use its twin in the unpruned tree. The cached search
        # then stays valid while the pruning settings change.
        node = twin if twin and twin.depth == node.depth else node
        search = partial(NodeSearch, node.tree, node.index, data, self.trainer.growth)
        return self.memo.get("search", node, search, 4 if data.X.size <= FEW_CELLS else 1)

    def why(self, node: Node) -> str:
        """Explains why the node has its split, or why it is a leaf."""
        if node.split:
            return why_split(node, self.search(node))
        return why_leaf(node, self.search(node), self.trainer, self.config.pruning)

    @property
    def why_single_leaf(self) -> str:
        """Explains why the tree has no split at all. It is empty for any other model."""
        if not self.is_one_tree or len(self.tree) > 1 or self.tree.lines is not None:
            return ""
        return f"{_('The tree is a single leaf.')} {self.why(Node(self.tree))}"

    @property
    def rows_left_out(self) -> str:
        n_blank = len(self.trainer.data) - len(self.training_rows)
        if not n_blank:
            return ""
        return ngettext(
            "{n} training row is left out because all its features are missing, so CART cannot "
            "send it down a branch.",
            "{n} training rows are left out because all their features are missing, so CART "
            "cannot send them down a branch.",
            n_blank,
        )

    @property
    def budget_rows(self) -> BudgetRows:
        """The rows on which a budget is measured. The model must have a cut-off."""
        return self.finisher.budget_rows(self._cutoff.label)

    @property
    def share_flagged(self) -> float:
        """The proportion of `budget_rows` that the cut-off selects."""
        return self.budget_rows.share_from(self._cutoff.probability)

    @property
    def _cutoff(self) -> Cutoff:
        assert isinstance(self.model.target, Classes) and self.model.target.cutoff
        return self.model.target.cutoff

    @property
    def is_over_budget(self) -> bool:
        budget, target = self.config.decision.budget, self.model.target
        if budget is None or not (isinstance(target, Classes) and target.cutoff):
            return False
        return is_over_budget(self.share_flagged, budget)

    @property
    def cutoff_note(self) -> str:
        """How the class is chosen, unless it is simply the most probable or the cheapest."""
        target, budget = self.model.target, self.config.decision.budget
        rule = decision_text(target)
        if budget is None or not (isinstance(target, Classes) and target.cutoff):
            return rule
        facts = {"share": percent(self.share_flagged), "budget": percent(budget)}
        notes = [rule, _(_SPENT[self.budget_rows.source], **facts)]
        if self.is_over_budget:
            notes.append(
                _(
                    "This is over the budget, because the most probable rows all have the same "
                    "probability."
                )
            )
        return " ".join(notes)

    def how_predict_differs(self, node: Node) -> str:
        """A note for when prediction would send other training rows to a node than growing did."""
        data = self.trainer.data
        if node.tree.is_fractional or not data.has_missing:
            return ""
        sent = node.tree.rows_at(node.index, data.X, as_trained=False)[0]
        sent = np.intersect1d(sent, training_rows(data, self.trainer.growth))
        if np.array_equal(sent, self.search(node).rows):
            return ""
        return _(
            "Training rows that Predict would send here: {count:,}. As in rpart, a row that no "
            "surrogate split can place follows the branch with more weight during training, but "
            "the branch with more rows during prediction.",
            count=len(sent),
        )

    def seconds_to_grow(self) -> float:
        """Timed on a second growth, since the first may include compiling."""
        if len(self.model.trees) > 1 or "card" in self.config.family.views:  # too slow to do twice
            return self.seconds
        data, growth, edits = self.trainer.data, self.trainer.growth, self.trainer.edits
        timed = partial(timeit, partial(grow, data, growth, Limits(), edits), number=1)
        return self.memo.get("seconds", (growth, edits, len(data)), timed, KEPT_TRAINERS)
