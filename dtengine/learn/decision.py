"""Whom a model flags: a cut-off on one class's probability, set once the model is learnt."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dtengine.learn.declaration import Form, Number, setting, settings_of
from dtengine.learn.families.out_of_bag import out_of_bag
from dtengine.learn.trainer import Trainer
from dtengine.model.batches import estimates_in_parts
from dtengine.model.columns import as_text
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import CLASS_TIE, Classes, Cutoff
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import N_

_SHARE = Number(0, 1, also=(None,))


@dataclass(frozen=True)
class Decision:
    positive: Any = setting(
        None,
        Form("a class", lambda given: True),
        N_("Class to look for"),
        N_("The rarest, unless given."),
    )
    cutoff: float | None = setting(
        None, _SHARE, N_("Cut-off"), N_("That class is the answer from this probability up.")
    )
    budget: float | None = setting(
        None,
        _SHARE,
        N_("Budget"),
        N_("The share of the rows to flag, the likeliest first, in place of a cut-off."),
    )

    def __post_init__(self) -> None:
        if self.cutoff is not None and self.budget is not None:
            raise ValueError("cutoff and budget both say whom to flag: give only one.")

    @property
    def is_set(self) -> bool:
        return self.cutoff is not None or self.budget is not None

    def apply(self, model: Model, trainer: Trainer) -> Model:
        """A fold may lack the class, and then has nobody to flag."""
        target = model.target
        if not (self.is_set and isinstance(target, Classes) and target.width > 1):
            return model
        counts = np.bincount(trainer.data.outcome.astype(int), minlength=target.width)
        name = rarest_of(target.names, counts) if self.positive is None else as_text(self.positive)
        if name not in target.names:
            return model
        label, least = target.names.index(name), self.cutoff
        if least is None:
            least = cutoff_within(self.budget or 0, *_chances(model, label, trainer))
        return with_cutoff(model, Cutoff(label, least))


DECISION_SETTINGS = settings_of(Decision, "classes")


def with_cutoff(model: Model, cutoff: Cutoff | None) -> Model:
    """An ensemble's members keep none, since only their sum is decided on."""
    assert isinstance(model.target, Classes)
    target = replace(model.target, cutoff=cutoff)
    if isinstance(model, RuleSet):
        return replace(model, tree=replace(model.tree, target=target))
    return replace(model, target=target)


def cutoff_within(budget: float, chances: Array, weight: Array) -> float:
    """A short probability that flags as much of the weight as the budget allows.

    No cut-off can part rows of one probability. So it flags less than the budget, or more if the
    likeliest rows are too many by themselves.
    """
    order = np.argsort(-chances, kind="stable")
    chances, spent = chances[order], np.cumsum(weight[order]) / weight.sum()
    following = np.append(chances[1:], -1.0)
    ends = np.flatnonzero(chances - following > 4 * CLASS_TIE)
    last = ends[max(int((spent[ends] <= budget + 1e-12).sum()) - 1, 0)]
    short = (math.floor((chances[last] + CLASS_TIE / 2) * 10**n) / 10**n for n in range(2, 12))
    return next(least for least in short if least > following[last] + 2 * CLASS_TIE)


def share_flagged(model: Model, trainer: Trainer) -> float:
    """Of the rows that a budget is measured on. The model has a cut-off."""
    assert isinstance(model.target, Classes) and model.target.cutoff
    label, least = model.target.cutoff
    chances, weight = _chances(model, label, trainer)
    return float(np.average(chances >= least - CLASS_TIE, weights=weight))


def is_over_budget(share: float, budget: float) -> bool:
    return share > budget + 1e-9


def _chances(model: Model, label: int, trainer: Trainer) -> tuple[Array, Array]:
    """Of the validation rows if there are any, or else the training rows; and their weights."""
    rows, target = trainer.given_validation or trainer.data, model.target
    assert isinstance(target, Classes)
    if isinstance(model, Ensemble) and model.link == "mean" and rows is trainer.data:
        # A forest is far surer of the rows that it drew than it will be of new ones.
        left_out, estimates = out_of_bag(model, rows, trainer.seed)
        if len(left_out):
            return target.unweighted(estimates)[:, label], rows.own_weight[left_out]
    parts = estimates_in_parts(model, rows.cells)
    chances = [target.unweighted(part)[:, label].copy() for part in parts]
    return np.concatenate(chances), rows.own_weight


def rarest_of(names: Iterable[str], counts: Iterable[int]) -> str:
    """The class to look for unless one is named. A tie goes to the last name, as Yes beside No."""
    return max((-count, name) for name, count in zip(names, counts, strict=True) if count)[1]
