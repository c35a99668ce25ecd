"""A fitted estimator, and its model file, know how the model was fitted."""

import numpy as np
import pandas as pd
import pytest

from dtengine import CARTClassifier, DataError, RandomForestClassifier, load_model


def table(n_rows=300):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(n_rows, 2)), columns=["signal", "noise"])
    return X, pd.Series(np.where(X.signal + random.normal(size=n_rows) > 0.7, "yes", "no"))


def reloaded(model, tmp_path):
    model.save(tmp_path / "model.json")
    return load_model(tmp_path / "model.json")


def test_a_file_has_the_parameters_of_the_fit_and_not_later_ones(tmp_path):
    weights = {"yes": 2}
    model = CARTClassifier(max_depth=2, class_weight=weights).fit(*table())
    model.set_params(max_depth=9, criterion="entropy")
    weights["yes"] = 7
    loaded = reloaded(model, tmp_path)
    assert (loaded.max_depth, loaded.criterion, loaded.class_weight) == (2, "gini", {"yes": 2})


def test_a_forest_without_a_seed_keeps_the_one_that_it_drew(tmp_path):
    X, y = table()
    model = RandomForestClassifier(n_estimators=30, random_state=None).fit(X, y)
    loaded = reloaded(model, tmp_path)
    assert loaded.oob_importances(X, y).tolist() == model.oob_importances(X, y).tolist()
    assert abs(loaded.oob_importances(X, y)[1]) < 0.04
    assert loaded.fit(X, y).predict_proba(X).tolist() == model.predict_proba(X).tolist()


def test_out_of_bag_importance_refuses_rows_that_the_forest_was_not_grown_on():
    (X, y), groups = table(), np.arange(300) // 2
    X = X.mask(np.random.default_rng(1).random(X.shape) < 0.1)
    model = RandomForestClassifier(n_estimators=10, class_weight="balanced")
    model.fit(X, y, groups=groups)
    assert model.oob_importances(X, y, groups=groups).argmax() == 0
    by_class = y.sort_values(kind="stable").index
    for wrong in (X, y), (X.loc[by_class], y.loc[by_class], None, groups):
        with pytest.raises(DataError, match="in the same order"):
            model.oob_importances(*wrong)


def test_segments_are_of_the_estimators_own_positive_class(tmp_path):
    X, y = table()
    model = reloaded(CARTClassifier(max_depth=2, positive="no").fit(X, y), tmp_path)
    rates = (y == "no").groupby(model.apply(X)).mean()
    assert model.segments(X, y).rate.to_dict() == pytest.approx(rates.to_dict())
