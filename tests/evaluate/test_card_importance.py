"""What is said of a scorecard beside its lines: its features' importance, and its cut-off."""

import numpy as np
import pytest

from dtengine import ScorecardClassifier
from dtengine.evaluate.card_importance import spread_by_feature
from dtengine.explain.card import cutoff_in_points
from dtengine.model.columns import Column
from dtengine.model.scorecard import Scorecard
from dtengine.model.targets import NumericTarget
from dtengine.model.term_trees import Line
from dtengine.model.terms import Condition, Slope, Term
from tests.evaluate.test_drift import customers


def test_two_ways_to_write_one_card_give_the_same_importance():
    X = np.random.default_rng(0).uniform(0, [1, 12], (500, 2))
    high = (Condition(0, "above", 0.5),)

    def card(step, slope, points):
        terms = (Term(high), step), (Term(high, slope), points)
        lines = [Line.measured(term, [each], X, np.ones(len(X))) for term, each in terms]
        return Scorecard.of((Column("a"), Column("b")), NumericTarget("y"), [0], lines, len(X))

    upward, downward = card(5, Slope(1, 10, 100), 2), card(185, Slope(1, 100, 10), -2)
    np.testing.assert_allclose(upward.predict(X), downward.predict(X))
    np.testing.assert_allclose(spread_by_feature(upward), spread_by_feature(downward))


@pytest.mark.parametrize(("name", "told"), [("yes", "above about 40."), ("no", "below about −40.")])
def test_the_cutoff_is_given_in_points(name, told):
    # Odds of 4 to 1 are two doublings.
    card = ScorecardClassifier(n_terms=2, positive=name, cutoff=0.8).fit(*customers(300, 0))
    assert cutoff_in_points(card.model_).endswith(told)
