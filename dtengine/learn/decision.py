"""Which rows a classifier flags: a cut-off on the probability of one class.

The user gives the cut-off, or a budget from which it is worked out. `finishing` applies it after
the model is learned, so it changes no tree.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from dtengine.learn.declaration import Number, Predicate, setting, settings_of
from dtengine.model.columns import as_text
from dtengine.model.targets import CLASS_TIE, Classes
from dtengine.runtime.compiled import Array, FloatArray
from dtengine.runtime.language import N_

_SHARE = Number(0, 1, also=(None,))


@dataclass(frozen=True)
class Decision:
    positive: Any = setting(
        None,
        Predicate("a class", lambda given: True),
        N_("Class to look for"),
        N_("If you do not choose one, the class with the fewest rows is used."),
    )
    cutoff: float | None = setting(
        None,
        _SHARE,
        N_("Cut-off"),
        N_("The model predicts that class when its probability is at least this value."),
    )
    budget: float | None = setting(
        None,
        _SHARE,
        N_("Budget"),
        N_(
            "The proportion of the rows to flag, starting with the most probable. It is used "
            "instead of a cut-off."
        ),
    )

    def __post_init__(self) -> None:
        if self.cutoff is not None and self.budget is not None:
            raise ValueError("cutoff and budget both say whom to flag: give only one.")

    @property
    def is_set(self) -> bool:
        return self.cutoff is not None or self.budget is not None


DECISION_SETTINGS = settings_of(Decision, "classes")


def cutoff_within(budget: float, probabilities: FloatArray, weight: FloatArray) -> float:
    """A cut-off with few digits that flags as much of the weight as the budget allows.

    Rows with the same probability cannot be separated. So it flags less than the budget, or more if
    the most probable rows alone exceed it.
    """
    order = np.argsort(-probabilities, kind="stable")
    probabilities = probabilities[order]
    spent = np.cumsum(weight[order]) / weight.sum()
    following = np.append(probabilities[1:], -1.0)
    ends = np.flatnonzero(probabilities - following > 4 * CLASS_TIE)
    last = ends[max(int((spent[ends] <= budget + 1e-12).sum()) - 1, 0)]
    short = (
        math.floor((probabilities[last] + CLASS_TIE / 2) * 10**n) / 10**n for n in range(2, 12)
    )
    return next(cutoff for cutoff in short if cutoff > following[last] + 2 * CLASS_TIE)


def is_over_budget(share: float, budget: float) -> bool:
    return share > budget + 1e-9


def positive_label(target: Classes, counts: Array, positive: Any) -> int | None:
    """The index of the class to look for, or None if the model lacks the one that is named."""
    if positive is None:
        return target.names.index(rarest_of(target.names, counts))
    if positive in target.labels:  # so that 1 finds 1.0 or True
        return target.labels.index(positive)
    return target.names.index(name) if (name := as_text(positive)) in target.names else None


def rarest_of(names: Iterable[str], counts: Iterable[float]) -> str:
    """The class to look for unless one is named. A tie goes to the last name, as Yes beside No."""
    by_rarity = [
        (-round(count, 6), name) for name, count in zip(names, counts, strict=True) if count
    ]
    _rarity, name = max(by_rarity)
    return name
