"""One round of gradient boosting as a textbook tabulates it: each row before and after a tree."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dtengine.explain.notation import Notation
from dtengine.learn.dataset import Dataset
from dtengine.model.ensemble import Ensemble
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import FloatArray
from dtengine.runtime.language import _

MAX_LISTED = 50


@dataclass(frozen=True)
class BoostingRound:
    """What one tree does to each training row.

    For classes, `actual` is 1 or 0 for the tree's own class, and the predictions are its
    probabilities.
    """

    data: Dataset
    class_name: str | None
    actual: FloatArray
    before: FloatArray
    step: FloatArray  # what the tree adds, after the learning rate
    after: FloatArray  # once all the trees of the round are added

    @classmethod
    def of(cls, model: Ensemble, index: int, data: Dataset) -> Self:
        """The round of the tree at `index`, on the rows that the model learned from."""
        output = index % model.n_outputs
        first = index - output
        label = 1 if model.link == "logistic" else output
        before, after = (
            replace(model, members=model.members[:end]).estimate(data.X)[:, label]
            for end in (first, first + model.n_outputs)
        )
        actual, name = data.outcome, None
        if isinstance(model.target, Classes):
            actual, name = (actual == label).astype(float), model.target.names[label]
        return cls(data, name, actual, before, model.members[index].predict(data.X), after)

    @property
    def squared_errors(self) -> tuple[float, float]:
        """The weighted sum of the squared residuals, before the round and after it."""
        before, after = (
            float((self.actual - each) ** 2 @ self.data.weight)
            for each in (self.before, self.after)
        )
        return before, after

    def rows(self, notation: Notation) -> tuple[list[str], list[list[str]]]:
        """A header, and the first rows in the order of the table."""
        columns = {
            _("Actual value"): self.actual,
            _("Prediction before"): self.before,
            _("Residual before"): self.actual - self.before,
            _("This tree adds"): self.step,
            _("Prediction after"): self.after,
            _("Residual after"): self.actual - self.after,
        }
        rows = [
            [str(self.data.origin[row] + 1), *(notation.number(c[row]) for c in columns.values())]
            for row in np.argsort(self.data.origin)[:MAX_LISTED]
        ]
        return [_("Row"), *columns], rows

    def note(self, notation: Notation) -> str:
        if self.class_name is not None:
            return _(
                "The actual value is 1 for class {name} and 0 otherwise, and the prediction is the "
                "probability of that class. The tree adds to the class's score, from which the "
                "probability is calculated.",
                name=self.class_name,
            )
        before, after = map(notation.number, self.squared_errors)
        return _(
            "A residual is the actual value minus the prediction. This round takes the sum of "
            "squared residuals from {before} to {after}.",
            before=before,
            after=after,
        )
