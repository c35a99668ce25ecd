"""Saving and loading, and what a file that cannot be trusted gets."""

import datetime
import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_regressor

from dtengine import (
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    CHAIDRegressor,
    DataError,
    Edit,
    ID3Classifier,
    load_model,
)
from dtengine.estimators import from_fit
from dtengine.estimators.saving import from_json, to_json
from dtengine.learn.config import ModelConfig
from dtengine.learn.families.gradient import GradientBoosting
from dtengine.learn.presets import CLASSICS, PRESETS
from dtengine.model import conditions
from dtengine.store import model_file
from dtengine.store.schema import KINDS
from dtengine.study.plan import Holdout, Problem
from dtengine.study.study import Study
from tests import reference_tables
from tests.export.running import awkward_models, awkward_rows, reference_models, with_missing

SAMPLES = Path(__file__).with_name("samples")
SAMPLE = SAMPLES / "tree.json"
ROWS = pd.DataFrame(
    {
        "humidity": [75, 80, 80, None, None, 80],
        "outlook": ["sunny", "sunny", "overcast", "rain", None, "rain"],
    }
)


def assert_round_trip(model, X):
    loaded = from_json(to_json(model).encode())
    assert type(loaded) is type(model)
    given = model.get_params()
    given |= {"edits": tuple(given["edits"])} if "edits" in given else {}
    assert loaded.get_params() == given
    np.testing.assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    if hasattr(model, "classes_"):
        np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
        assert [*map(type, loaded.classes_)] == [*map(type, model.classes_)]
    np.testing.assert_array_equal(loaded.feature_importances_, model.feature_importances_)
    assert loaded.export_text() == model.export_text()
    assert to_json(loaded) == to_json(model)


def test_the_sample_file_predicts_as_its_documentation_reads():
    assert load_model(SAMPLE).predict(ROWS).tolist() == ["yes", "no", "yes", "yes", "no", "no"]


@pytest.mark.parametrize("name", reference_tables.ALL)
def test_round_trip_on_reference_tables(name):
    table = reference_tables.load(name)
    for model in reference_models(name):
        assert_round_trip(model, with_missing(table.X))


def test_round_trip_with_every_kind_of_column():
    for model in awkward_models().values():
        assert_round_trip(model, awkward_rows())


@pytest.mark.parametrize(
    "y",
    [
        np.array([1, 2], np.uint8),
        np.array([1, 2], np.float32),
        np.array(["a", "long"]),
        np.array([b"a", b"long"]),
        np.array([True, False]),
        np.array(["2024-01-01", "2024-01-02"], "datetime64[D]"),
        pd.Series(pd.to_datetime(["2024-01-01", "2024-01-02"])),
        pd.Series(pd.to_datetime(["2024-01-01", "2024-01-02"], utc=True)),
        pd.Series([datetime.date(2024, 1, 1), datetime.date(2024, 1, 2)]),
        pd.Series(["1", 2]),
        pd.Series([1, 2], dtype="Int64"),
        pd.Categorical(["b", "a"], ["b", "a"]),
    ],
    ids=lambda y: str(y.dtype),
)
def test_classes_keep_their_type(y):
    X = np.array([[0.0], [1.0]])
    assert_round_trip(ID3Classifier().fit(X, y), X)


@pytest.mark.parametrize("scale", [1e300, 1e-300])
@pytest.mark.parametrize(
    "model",
    [
        CHAIDRegressor(min_samples_leaf=5),
        CARTRegressor(leaf="linear"),
        CARTClassifier(oblique=True),
    ],
    ids=["cuts", "lines", "sums"],
)
def test_round_trip_of_features_at_any_scale(model, scale):
    X = np.random.default_rng(0).random((200, 2))
    y = X.sum(axis=1) if is_regressor(model) else X.sum(axis=1) > 1
    assert_round_trip(model.fit(X * [1, scale], y), X * [1, scale])


def test_round_trip_of_edits_and_weights():
    X, y = reference_tables.example("play_tennis")
    edits = (Edit(column=X.columns[1]), Edit(((X.columns[1], X.iloc[0, 1]),)))
    assert_round_trip(ID3Classifier(edits=edits, class_weight={y[0]: 2.5}).fit(X, y), X)


def test_a_pruned_tree_stores_only_its_own_conditions():
    table = reference_tables.load("titanic")
    model = ID3Classifier(confidence=0.01).fit(table.X, table.y)
    stored = json.loads(to_json(model))["model"]["trees"][0]["conditions"]["kind"]
    assert len(stored) == (~model.tree_.is_leaf).sum() < (~model.grown_tree_.is_leaf).sum()


def test_a_kind_of_condition_is_stored_under_its_own_name():
    assert [getattr(conditions, name.upper()) for name in KINDS] == [*range(len(KINDS))]


def test_paths_and_open_files(tmp_path):
    path = tmp_path / "树.json"
    load_model(SAMPLE).save(path)
    text = path.read_text(encoding="utf-8")
    for source in str(path), io.StringIO(text), io.BytesIO(text.encode("utf-8-sig")):
        assert load_model(source).get_n_leaves() == 3


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.json"
    path.write_text("earlier")
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match=r"model\.json"):
        load_model(SAMPLE).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a dtengine model"),
        (b"a,b\n1,2\n", "not a dtengine model"),
        (b"\x80\x04\x95", "not a dtengine model"),
        (b"[" * 100_000, "not a dtengine model"),
        (SAMPLE.read_bytes()[:400], "cut off"),
        (SAMPLE.read_bytes().replace(b"75", b"NaN"), "not valid JSON"),
        (SAMPLE.read_bytes().replace(b"rain", rb"\ud800"), "not valid JSON"),
        (SAMPLE.read_bytes().replace(b'"version": 1', b'"version": 6'), "newer dtengine"),
        (SAMPLE.read_bytes().replace(b"CARTClassifier", b"CARTRegressor"), "another estimator"),
        (
            SAMPLE.read_bytes().replace(b"[-1, 0, 0, 2, 2]", b"[-1, 0, 0, 3, 3]"),
            "before its parent",
        ),
        (SAMPLE.read_bytes().replace(b"[0, 1, 2, 0, 2]", b"[0, 1, 2, 0, 3]"), "unknown category"),
        (SAMPLE.read_bytes().replace(b"[0, 1, 1]", b"[2, 1, 1]"), "'column' holds a number out"),
        (SAMPLE.read_bytes().replace(b'["threshold"', b'["multiway"'), "does not suit"),
        (SAMPLE.read_bytes().replace(b'"object"', b'"int64"'), "class_type"),
        (SAMPLE.read_bytes().replace(b'"yes"', b'{"float": "nan"}'), "class is a missing value"),
        (SAMPLE.read_bytes().replace(b'"yes"', b'{"decimal": "sNaN"}'), "not a valid value"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_says_what_is_wrong(data, message):
    with pytest.raises(DataError, match=message):
        from_json(data)


def test_an_oversized_model_is_neither_read_nor_written(monkeypatch):
    model = load_model(SAMPLE)
    monkeypatch.setattr(model_file, "MAX_BYTES", 500)
    with pytest.raises(DataError, match="larger than"):
        load_model(SAMPLE)
    with pytest.raises(DataError, match="larger than"):
        to_json(model)


@pytest.mark.parametrize(
    ("algorithm", "by_validation"),
    [*((name, False) for name in PRESETS), *((name, True) for name in CLASSICS)],
)
def test_a_study_gives_an_estimator_that_relearns_its_model(algorithm, by_validation):
    frame = pd.read_csv(reference_tables.DATA / "penguins.csv")
    problem = Problem(
        "species",
        "classification",
        tuple(frame.columns.drop("species")),
        balanced=True,
        costs=(("Adelie", "Gentoo", 3.0),),
    )
    preset = PRESETS[algorithm]
    if problem.task not in preset.tasks:
        problem = Problem("body_mass_g", "regression", tuple(frame.columns.drop("body_mass_g")))
    pruning, family = preset.usual_pruning, preset.family
    if isinstance(family, GradientBoosting):
        family = replace(family, rounds=3)
    if by_validation:
        pruning = replace(pruning, stop_by_validation=True, reduced_error="keep_ties")
    study = Study(frame, problem, Holdout(seed=3))
    fit = study.fit(ModelConfig(preset.growth_for(problem.task), pruning, family=family))
    model = from_fit(algorithm, fit, problem, study.holdout)
    assert model.model_ is fit.model
    assert_round_trip(model, frame)
    X, y, _ = study.parts(study.training_rows)
    assert type(model)(**model.get_params()).fit(X, y).export_text() == model.export_text()


def test_a_loaded_tree_with_a_raised_root_gives_its_split_scores(tmp_path):
    rng = np.random.default_rng(3)
    X = pd.DataFrame(rng.integers(0, 3, (40, 3)), columns=list("abc"))
    y = X.b + rng.integers(0, 3, 40) > 2
    model = C45Classifier().fit(X, y)
    assert model.tree_.ids[0] != 0
    model.save(tmp_path / "model.json")
    scores = load_model(tmp_path / "model.json").split_scores(X, y)
    pd.testing.assert_frame_equal(scores, model.split_scores(X, y))
