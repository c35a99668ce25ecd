"""Checking a model that reads dates, a scorecard, and rows that have weights."""

import numpy as np
import pandas as pd
import pytest

import dtengine
from dtengine import CARTClassifier, DataError, ScorecardClassifier
from dtengine.estimators.saving import from_json, to_json
from tests.evaluate.test_drift import customers
from tests.ui.harness import Page

pytestmark = pytest.mark.filterwarnings("error")


def dated(n_rows, seed, first, n_days):
    """From September 2025, everybody on the basic plan churns."""
    random = np.random.default_rng([seed, 1])
    X, y = customers(n_rows, seed)
    X["day"] = pd.Timestamp(first) + pd.to_timedelta(random.integers(0, n_days, n_rows), "D")
    return X, y.mask((X.day >= "2025-09-01") & (X.plan == "basic"), "yes")


@pytest.mark.parametrize(
    "model",
    [
        CARTClassifier(max_depth=3),
        ScorecardClassifier(n_terms=6),
        dtengine.RandomForestClassifier(n_estimators=20, min_samples_leaf=5),
    ],
    ids=repr,
)
def test_later_dates_are_no_change_and_hide_none(model):
    fitted = from_json(to_json(model.fit(*dated(3000, 0, "2025-01-01", 365))))
    X, y = dated(1000, 1, "2026-01-01", 31)
    report = fitted.check(X, y)
    assert report.ok and "later dates" in report.verdict
    assert not fitted.check(X, y.mask(X.plan == "plus", "yes")).ok
    assert not fitted.check(X.eval("minutes = minutes + 25")).ok
    for first in "1970-01-01", "2125-01-01":
        assert fitted.check(dated(1000, 1, first, 31)[0]).columns.changed["day"]


def test_a_scorecard_is_checked_line_by_line():
    card = ScorecardClassifier(n_terms=4, slopes=False, pairs=False).fit(*customers(3000, 0))
    X, y = customers(3000, 1)
    is_heavy = X.minutes > 230
    found = card.check(X, y.mask(is_heavy, "no")).segments
    assert found.rule.sort_index().tolist() == card.points_.condition[1:].tolist()
    heavy = found[found.rule == "minutes > 230"].iloc[0]
    assert (heavy.rows, heavy.actual, heavy.changed) == (is_heavy.sum(), 0, True)
    assert heavy.expected == pytest.approx(card.predict_proba(X[is_heavy])[:, 1].mean())


def counted(basic_yes):
    """A table of counts, whose rows are the same whatever the counts are."""
    table = pd.DataFrame({"plan": ["basic", "basic", "plus", "plus"], "churn": ["yes", "no"] * 2})
    return table.assign(n=[basic_yes, 1000 - basic_yes, 100, 900])


def test_row_weights_are_used():
    then, now = counted(700), counted(400)
    model = CARTClassifier(weight_kind="counts").fit(then[["plan"]], then.churn, then.n)
    assert model.check(then[["plan"]], then.churn, then.n).ok
    report = model.check(now[["plan"]], now.churn, now.n)
    assert report.segments.iloc[0][["expected", "actual"]].tolist() == pytest.approx([0.7, 0.4])
    assert report.scores.loc["accuracy", ["then", "now"]].tolist() == pytest.approx([0.8, 0.65])
    assert not report.ok
    saved = from_json(to_json(model))
    assert "every row counts once" in str(saved.check(now[["plan"]], now.churn, now.n))
    with pytest.raises(DataError, match="zero or more"):
        model.check(now[["plan"]], now.churn, -now.n)


def test_the_page_takes_the_weights_from_the_column_of_the_same_name():
    (X, y), (new, actual) = customers(1500, 0), customers(1500, 1)
    page = Page().upload(X.assign(w=X.index % 3 + 1, churn=y)).set("weight", "w")
    page.tab("Predict").set("predict", "file")
    for weights, is_same in (new.index % 3 + 1, True), (1 + 4 * (actual == "yes"), False):
        page.upload(new.assign(w=weights, churn=actual), uploader=page.app.main.file_uploader[0])
        assert bool(page.app.success) == is_same
