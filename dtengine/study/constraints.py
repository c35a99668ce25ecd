"""Turns the monotone constraints that a person chose into those in force, and puts them in words.

`AboutTarget.monotone` keeps each chosen direction for the *upper* class: the one above a value, or
else the second in sorted order. So choosing another positive class changes no model.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from dtengine.learn.dataset import sorted_labels
from dtengine.learn.monotone import NO_ORDER, as_parameter
from dtengine.learn.presets import PRESETS
from dtengine.model.columns import as_text, factorize
from dtengine.model.rows import Rows, learn_columns
from dtengine.model.targets import Classes
from dtengine.model.wording import listing
from dtengine.runtime.language import N_, _
from dtengine.runtime.memo import Memo
from dtengine.study.fit import Fit
from dtengine.study.plan import Problem

_PROMISES = {
    1: N_("By constraint, {prediction} never falls with a rise in {features}."),
    -1: N_("By constraint, {prediction} never rises with a rise in {features}."),
}


class ChosenConstraints:
    """The constraints chosen for one problem. `memo` caches what is known about the table."""

    def __init__(
        self,
        chosen: Mapping[str, int],
        frame: pd.DataFrame,
        problem: Problem,
        id_columns: tuple[str, ...],
        memo: Memo,
    ) -> None:
        # A feature that is switched off cannot move the prediction, so it needs no constraint.
        self.chosen = {name: chosen[name] for name in problem.columns if name in chosen}
        self._frame, self._problem, self._ids, self._memo = frame, problem, id_columns, memo

    def has_order(self, name: str) -> bool:
        def find() -> bool:
            dtype = self._frame[name].dtype
            if dtype.kind in "fiu" or dtype == "str":  # quicker to tell than a feature is to learn
                return dtype != "str"
            return learn_columns(Rows(self._frame[[name]]))[0].kind != "category"

        return name not in self._ids and self._memo.get(("has order", name), (), find)

    @property
    def _classes(self) -> list[str]:
        """The classes with the upper one last, or none for a numeric target."""
        problem = self._problem
        if problem.task != "classification":
            return []
        if problem.above:
            return [problem.above.names[False], problem.above.names[True]]

        def find() -> list[str]:
            return [*map(as_text, sorted_labels(factorize(self._frame[problem.target])[1]))]

        return self._memo.get("sorted classes", problem.target, find)

    def sign_for(self, class_name: str | None) -> int:
        """What turns a direction for the upper class into one for this class, and back."""
        return -1 if class_name in self._classes[:-1] else 1

    def obstacle(self, algorithm: str) -> str:
        """Why this algorithm and target can take no constraints, or an empty string."""
        if len(self._classes) > 2:
            return _("Monotone constraints need a numeric target or two classes.")
        if PRESETS[algorithm].takes_constraints:
            return ""
        return _(
            "{algorithm} cannot keep monotone constraints. These algorithms can: {others}.",
            algorithm=_(PRESETS[algorithm].title),
            others=listing([_(each.title) for each in PRESETS.values() if each.takes_constraints]),
        )

    def why_not_in_force(self, algorithm: str) -> str:
        """Why any of the chosen constraints is not kept, or an empty string if all are."""
        if self.chosen and (obstacle := self.obstacle(algorithm)):
            return obstacle
        for name in self.chosen:
            if not self.has_order(name):
                return _(NO_ORDER, name=name)
        return ""

    def in_force(self, algorithm: str) -> dict[str, int]:
        """The value of `monotonic_cst`, whose directions are for the model's second class."""
        if not self.chosen or self.obstacle(algorithm):
            return {}
        sign = self.sign_for(max(self._classes)) if self._problem.above else 1
        return {name: sign * each for name, each in self.chosen.items() if self.has_order(name)}


def promise_of(fit: Fit, class_name: str | None = None) -> str:
    """What a fit's constraints promise of one class, by default the second, or of its target."""
    directions: Any = as_parameter(fit.config.growth.monotone) or {}
    target, sign = fit.model.target, 1
    if isinstance(target, Classes):
        sign = -1 if class_name in target.names[:-1] else 1
        prediction = _("the probability of “{name}”", name=target.names[-1 if sign > 0 else 0])
    else:
        prediction = _("the prediction")
    sentences = []
    for direction, promise in _PROMISES.items():
        if names := [name for name, each in directions.items() if each * sign == direction]:
            sentences.append(_(promise, prediction=prediction, features=listing(names)))
    return " ".join(sentences)
