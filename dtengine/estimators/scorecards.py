"""The estimators for scorecards."""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from dtengine.estimators.base import Classifier, Estimator, Regressor
from dtengine.evaluate.results.card_table import card_table
from dtengine.learn.families.scorecard import Scorecards
from dtengine.learn.presets import PRESETS
from dtengine.learn.trainer import Trainer
from dtengine.model.models import Model
from dtengine.model.scorecard import Scorecard
from dtengine.model.wording import shown_value
from dtengine.runtime.compiled import Array


@dataclass(kw_only=True, repr=False, eq=False)
class _Scorecard(Estimator):
    preset = PRESETS["scorecard"]
    # A line is a tree of at most two levels, so these are not parameters here.
    max_depth: ClassVar[int] = 2  # type: ignore[misc]
    min_gain: ClassVar[float] = 0.0  # type: ignore[misc]

    max_terms: int = Scorecards.max_terms
    n_terms: int | None = Scorecards.n_terms
    slopes: bool = Scorecards.slopes
    pairs: bool = Scorecards.pairs
    monotonic_cst: Any = None

    def _become(self, model: Model, has_names: bool, trainer: Trainer | None) -> None:
        assert isinstance(model, Scorecard)
        self.n_terms_ = len(model.lines)
        super()._become(model, has_names, trainer)

    @property
    def _card(self) -> Scorecard:
        check_is_fitted(self)
        assert isinstance(self.model_, Scorecard)
        return self.model_

    @property
    def points_(self) -> pd.DataFrame:
        """The card: `condition`, `points` and training `rows`. The starting points come first.

        With three or more classes, there is a column such as `points_setosa` for each class.
        """
        return card_table(self._card).to_frame()

    @property
    def typical_values_(self) -> dict[str, Any]:
        """By feature, what a missing value counts as. Only those that training seldom lacked."""
        columns, typical = self._card.columns, self._card.typical
        return {columns[at].name: shown_value(columns[at], value) for at, value in typical.items()}

    def total_points(self, X: Any) -> Array:
        """Each row's total. With three or more classes, the result is rows × classes."""
        totals = self._card.total_points(self._encode(X))
        return totals if self._card.link == "softmax" else totals[:, 0]


@dataclass(kw_only=True, repr=False, eq=False)
class ScorecardClassifier(_Scorecard, Classifier):
    """A scorecard for classification: a few lines of whole points that a person can add up.

    A total of 0 means a probability of 50% for the second class, and every 20 points double the
    odds. Cross-validation chooses the number of lines, up to `max_terms`. `points_` is the card.

    docs/reference/python.md describes every parameter.
    """


@dataclass(kw_only=True, repr=False, eq=False)
class ScorecardRegressor(_Scorecard, Regressor):
    """A scorecard for regression: a few lines whose points add up to the prediction.

    Cross-validation chooses the number of lines, up to `max_terms`. `points_` is the card.

    docs/reference/python.md describes every parameter.
    """
