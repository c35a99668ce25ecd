"""With the latest rows as the test set, nothing is checked on rows older than it has seen."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dtengine import CARTRegressor
from dtengine.learn.dataset import Dataset
from dtengine.learn.folds import folds_of, rows_fitted_for
from dtengine.store.link import Link, pack, unpack
from dtengine.study.spelling_out import spelled_out
from tests.study.posing import fitted, pose


def sales(n_days, n_rows=400):
    random = np.random.default_rng(0)
    days = random.integers(0, n_days, n_rows)
    frame = pd.DataFrame({"day": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")})
    frame["x"] = random.random(n_rows)
    return frame.assign(y=3 * frame.x + np.sin(days) + random.normal(0, 0.3, n_rows))


@pytest.mark.parametrize("n_days", [3, 12, 300])
def test_each_fold_is_later_than_the_rows_that_predict_it(n_days):
    frame = sales(n_days)
    study, fit = fitted(pose(frame, scoring="latest", also_folds=True))
    folds, days = fit.trainer.folds(10), frame.day.to_numpy()[fit.trainer.data.origin]
    for fold in range(folds.max() + 1):
        assert days[rows_fitted_for(folds, fold)].max() < days[folds == fold].min()
    scored = study.evaluate(fit, "cross-validated")
    assert scored.rows.tolist() == fit.trainer.data.origin[folds >= 0].tolist()
    first = scored.take(scored.fold == 0)
    assert first.baseline == pytest.approx(frame.y[frame.day < frame.day[first.rows].min()].mean())


def test_the_validation_set_lies_between_the_training_and_test_sets():
    frame = sales(100)
    frame.loc[:9, "day"] = pd.NaT
    study, fit = fitted(pose(frame, scoring="latest", method="reduced_error"))
    training, validation = frame.day[fit.training_rows], frame.day[fit.validation_rows]
    assert training.max() < validation.min() <= validation.max() < frame.day[study.test_rows].min()
    assert training.isna().sum() == 10
    assert len(validation) / len(study.training_rows) == pytest.approx(0.33, abs=0.02)


def test_rows_of_a_single_date_are_drawn_at_random():
    frame = sales(1)
    data = Dataset.learn(frame[["x"]], frame.y, "regression")
    timed = replace(data, times=np.zeros(400))
    assert folds_of(timed, 10, 0).tolist() == folds_of(data, 10, 0).tolist()


def test_an_estimator_takes_times():
    frame = sales(100)
    model = CARTRegressor(validation_pruning="post").fit(frame[["x"]], frame.y, times=frame.day)
    is_validation = frame.index.isin(model.validation_rows_)
    assert frame.day[~is_validation].max() < frame.day[is_validation].min()


def test_only_a_link_from_before_keeps_random_folds():
    choices = spelled_out(pose(sales(100), scoring="latest"))
    assert "in_time_order" not in unpack(pack(Link(choices=choices))).choices.settings
    old = pack(Link(choices=choices.but(starts=None))) | {"v": "3"}
    assert unpack(old).choices.settings["in_time_order"] is False
