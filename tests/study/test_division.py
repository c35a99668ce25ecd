"""Which rows are held out: copies, the latest rows, and a target that is made by a rule."""

import numpy as np
import pandas as pd
import pytest

import dtengine
from dtengine.estimators import from_fit
from dtengine.evaluate.metrics import ACCURACY
from dtengine.export.code.snippet import rebuilding_code
from dtengine.learn.duplicates import find_copies
from dtengine.tables import ReadOptions
from tests.study.posing import fitted, pose

RANDOM = np.random.default_rng(0)
NOISE = pd.DataFrame(RANDOM.normal(size=(150, 3)).round(3), columns=list("abc"))
NOISE["y"] = RANDOM.choice(["won", "lost"], 150)
ORIGINAL = RANDOM.permutation(np.tile(np.arange(150), 3))
REPEATED = NOISE.iloc[ORIGINAL].reset_index(drop=True)
REPEATED.insert(0, "id", np.arange(1, 451))
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(RANDOM.permutation(450) // 9, "D")
DATED = pd.DataFrame({"day": DAYS, "x": RANDOM.normal(size=450).round(3)})
DATED["y"] = (DATED.x + RANDOM.normal(size=450)).round(2).mask(np.arange(450) % 50 == 0)


def test_copies_are_found_whatever_their_ids():
    assert find_copies(REPEATED).tolist() == pd.factorize(ORIGINAL)[0].tolist()


def test_rows_that_are_alike_by_chance_or_by_nature_are_not_copies():
    random = np.random.default_rng(1)
    few_values = pd.DataFrame(random.integers(0, 4, (1_000, 5)), columns=list("abcde"))
    country = random.integers(0, 40, 400)
    decided = pd.DataFrame({"country": country, "continent": country % 7})
    often_zero = NOISE[["a", "b", "c"]].mul(NOISE.a > 0, axis=0).abs()
    assert all(find_copies(table).is_unique for table in (few_values, decided, often_zero))


@pytest.mark.parametrize("scoring", ["random", "last", "folds"])
@pytest.mark.parametrize("method", ["none", "reduced_error", "complexity"])
def test_copies_stay_on_one_side_so_noise_scores_as_noise(scoring, method):
    study, fit = fitted(pose(REPEATED, scoring=scoring, method=method))
    sides = [
        set(ORIGINAL[rows]) for rows in (fit.training_rows, fit.validation_rows, study.test_rows)
    ]
    assert sum(map(len, sides)) == len(set().union(*sides)) == 150
    folds = pd.Series(fit.trainer.folds(10)).groupby(ORIGINAL[fit.trainer.data.origin])
    assert folds.nunique().max() == 1
    assert ACCURACY.of(study.evaluate(fit)) < 0.7


def test_groups_of_the_wrong_length_are_refused():
    with pytest.raises(dtengine.DataError, match="150 rows, but the groups"):
        dtengine.CARTClassifier().fit(NOISE[["a"]], NOISE.y, groups=[1, 2])


def test_the_latest_rows_are_whole_days():
    study = pose(DATED, scoring="latest", test_share=0.2).study()
    tested, trained = DATED.day[study.test_rows], DATED.day[study.training_rows]
    assert trained.max() < tested.min() and tested.nunique() == 10
    assert pose(REPEATED, scoring="latest").holdout.scoring == "random"


@pytest.mark.parametrize("scoring", ["random", "latest"])
def test_test_rows_do_not_move_the_median(scoring):
    about = {"task": "classification", "above": "median"}
    study = pose(DATED, about=about, scoring=scoring).study()
    assert study.problem.above.value == pytest.approx(DATED.y[study.training_rows].median())
    changed = DATED.copy()
    changed.loc[study.test_rows, "y"] = 1_000
    again = pose(changed, about=about, scoring=scoring).study()
    assert again.problem == study.problem
    assert again.data.outcome.tolist() == study.data.outcome.tolist()


@pytest.mark.parametrize(
    ("frame", "about", "settings"),
    [
        (REPEATED, {}, {"method": "reduced_error"}),
        (REPEATED, {"budget": 0.3}, {"validation_rows": "1-40", "max_leaves": 9}),
        (REPEATED, {"cutoff": 0.4, "positive": "won"}, {"scoring": "last", "max_leaves": 9}),
        (DATED, {}, {"scoring": "latest"}),
        (DATED, {"task": "classification", "above": "median"}, {}),
        (DATED, {"task": "classification", "above": 0}, {}),
    ],
)
def test_the_snippet_rebuilds_the_tree_on_screen(frame, about, settings, tmp_path):
    frame.to_csv(path := str(tmp_path / "table.csv"), index=False)
    setup = pose(dtengine.read_table(path), about=about, **settings)
    study, fit = fitted(setup)
    shown, names = from_fit("cart", fit, setup.problem, setup.holdout), {}
    exec(rebuilding_code(study, shown, path, ReadOptions()), names)
    assert fit.tree.n_leaves > 1 and names["model"].export_text() == shown.export_text()
