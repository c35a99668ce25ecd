"""Grams are never taken for kilograms in silence, whatever pandas or scikit-learn did to them."""

import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from dtengine import CARTClassifier, DataError, read_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
TRAINING = read_table(
    b"mass,n,y\n" + b"0.5 kg,1,light\n1 kg,1,light\n3 kg,1,heavy\n9 kg,1,heavy\n" * 3
)
X, Y = TRAINING[["mass", "n"]], TRAINING["y"]
GRAMS = b"mass,n\n900 g,1\n4000 g,1\n"
STEPS = {
    "merge": lambda new: new.merge(pd.DataFrame({"n": [1], "site": ["York"]})),
    "concat": lambda new: pd.concat([new, X])[:2],
    "rename": lambda new: new.rename(columns={"mass": "MASS"}),
    "transformer": lambda new: SimpleImputer().fit_transform(new),
}


def grams():
    with pytest.warns(UserWarning, match=r"as numbers of g.*units=\{'mass': 'g'\}"):
        return read_table(GRAMS)


def test_a_table_that_keeps_its_unit_needs_no_warning():
    model = CARTClassifier().fit(X, Y)
    assert model.predict(grams()).tolist() == ["light", "heavy"]
    assert model.predict(pd.DataFrame({"mass": ["900 g"], "n": [1]})).tolist() == ["light"]
    assert cross_val_score(model, X, Y, cv=3).min() == 1


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
@pytest.mark.parametrize("method", ["predict", "predict_proba", "explain"])
def test_a_unit_that_was_lost_brings_a_warning(step, method):
    new = step(grams())[:1]
    with pytest.warns(UserWarning, match=r"taken as kg.*units=\{'mass': 'kg'\}"):
        getattr(CARTClassifier().fit(X, Y), method)(new)


def test_the_option_converts_before_a_pipeline_can_lose_the_unit():
    pipeline = make_pipeline(StandardScaler(), CARTClassifier()).fit(X, Y)
    assert pipeline.predict(read_table(GRAMS, units={"mass": "kg"})).tolist() == ["light", "heavy"]


def test_the_option_gives_bare_numbers_a_unit():
    new = read_table(b"mass,n\n900,1\n4000,1\n", units={"mass": "g"})
    assert CARTClassifier().fit(X, Y).predict(new).tolist() == ["light", "heavy"]


@pytest.mark.parametrize("units", [{"mass": "km"}, {"absent": "kg"}])
def test_a_unit_that_does_not_fit_is_refused(units):
    with pytest.raises(DataError, match=next(iter(units))):
        read_table(GRAMS, units=units)
