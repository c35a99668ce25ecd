"""A model with the rows that it was learnt from, and what can be asked about its nodes."""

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
FEW_CELLS = 50_000  # past this, what holds a copy of the rows is rebuilt when needed, not kept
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
    seconds: float  # that the model took, beyond what its trainer had already done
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
        """Positions in the table. CART leaves out a row of blanks."""
        return self.trainer.data.origin[training_rows(self.trainer.data, self.trainer.growth)]

    @property
    def validation_rows(self) -> Array:
        held_out = self.trainer.given_validation
        return np.zeros(0, int) if held_out is None else held_out.origin

    @property
    def rarest_class(self) -> str | None:
        """Among the training rows. None for a numeric target."""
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
        """On the rows that the node has in its own tree."""
        data, twin = self.trainer.data, node.twin_in(self.trainer.grown())
        # One that pruning has not moved keeps its search while the sliders do.
        node = twin if twin and twin.depth == node.depth else node
        search = partial(NodeSearch, node.tree, node.index, data, self.trainer.growth)
        return self.memo.get("search", node, search, 4 if data.X.size <= FEW_CELLS else 1)

    def why(self, node: Node) -> str:
        """Why it has its split, or none."""
        if node.split:
            return why_split(node, self.search(node))
        return why_leaf(node, self.search(node), self.trainer, self.config.pruning)

    @property
    def why_single_leaf(self) -> str:
        """Nothing unless the model gives every row one answer for want of a split."""
        if not self.is_one_tree or len(self.tree) > 1 or self.tree.lines is not None:
            return ""
        return f"{_('The tree is a single leaf.')} {self.why(Node(self.tree))}"

    @property
    def rows_left_out(self) -> str:
        n_blank = len(self.trainer.data) - len(self.training_rows)
        return bool(n_blank) * ngettext(
            "Left out: {n} training row with a gap in every column, which CART cannot place.",
            "Left out: {n} training rows with a gap in every column, which CART cannot place.",
            n_blank,
        )

    @property
    def budget_rows(self) -> BudgetRows:
        """Only for a model that has a cut-off."""
        return self.finisher.budget_rows(self._cutoff.label)

    @property
    def share_flagged(self) -> float:
        """By the cut-off, of the rows that a budget is measured on."""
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
            notes.append(_("It is over budget, as the likeliest rows all have one probability."))
        return " ".join(notes)

    def how_predict_differs(self, node: Node) -> str:
        """Nothing unless it would send other training rows to a node than those in its box."""
        data = self.trainer.data
        if node.tree.is_fractional or not data.has_missing:
            return ""
        sent = node.tree.rows_at(node.index, data.X, as_trained=False)[0]
        sent = np.intersect1d(sent, training_rows(data, self.trainer.growth))
        return (not np.array_equal(sent, self.search(node).rows)) * _(
            "Training rows that Predict would send here: {count:,}. As in rpart, a row that no "
            "surrogate can place trains the heavier branch, but is predicted by the fuller one.",
            count=len(sent),
        )

    def seconds_to_grow(self) -> float:
        """Timed on a second growth, since the first may include compiling."""
        if len(self.model.trees) > 1:  # too slow to do twice
            return self.seconds
        data, growth, edits = self.trainer.data, self.trainer.growth, self.trainer.edits
        timed = partial(timeit, partial(grow, data, growth, Limits(), edits), number=1)
        return self.memo.get("seconds", (growth, edits, len(data)), timed, KEPT_TRAINERS)
