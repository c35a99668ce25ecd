"""Checking a model on new rows, and the warning that scoring gives."""

import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

import dtengine
from dtengine import CARTClassifier, CARTRegressor, DataError, DriftWarning, load_model
from dtengine.cli.main import main
from dtengine.estimators import ESTIMATORS
from dtengine.estimators.saving import from_json, to_json
from tests.export.running import exported
from tests.store.test_sample_models import NAMES, ROWS, sample

pytestmark = pytest.mark.filterwarnings("error")


def customers(n_rows, seed, n_noise=0, low_rate=0.05):
    """Churn is high for heavy users and for the basic plan, and `low_rate` for the others."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.lognormal(size=(n_rows, n_noise))).add_prefix("noise ")
    X["minutes"] = random.normal(180, 40, n_rows)
    X["plan"] = random.choice(["basic", "plus", "family"], n_rows, p=[0.3, 0.5, 0.2])
    X["calls"] = np.where(random.random(n_rows) < 0.05, np.nan, random.poisson(2, n_rows))
    rate = np.select([X.minutes > 230, X.plan == "basic"], [0.9, 0.7], low_rate)
    return X, pd.Series(np.where(random.random(n_rows) < rate, "yes", "no"), name="churn")


def bill(X, seed):
    noise = np.random.default_rng(seed).normal(0, 3, len(X))
    return (X.minutes / 5 + 10 * (X.plan == "plus") + noise).rename("bill")


@pytest.fixture(scope="module")
def model():
    return CARTClassifier(cp="cv").fit(*customers(4000, 0))


def without_summary(model):
    document = json.loads(to_json(model))
    del document["summary"]
    return from_json(json.dumps(document | {"version": 3}))


def test_rows_from_the_same_source_pass_19_times_in_20():
    passed = {200: [], 200_000: []}
    large = customers(200_000, 99)
    for seed in range(20):
        n_noise, (X, y) = 30 * (seed % 2), customers(300 + 100 * seed, seed, 30 * (seed % 2))
        fitted = CARTClassifier(max_depth=(3, None)[seed % 4 // 2]).fit(X, y)
        passed[200] += [fitted.check(*customers(200, [seed, n], n_noise)).ok for n in (1, 2)]
        if seed % 4 == 2:
            passed[200_000].append(fitted.check(*large).ok)
    assert np.mean(passed[200]) >= 0.95 and all(passed[200_000])


@pytest.mark.parametrize("kind", ESTIMATORS, ids=lambda kind: kind.__name__)
def test_every_model_passes_like_rows_and_fails_a_reversed_target(kind):
    (X, y), (new, actual) = customers(600, 1), customers(600, 2)
    if kind.task == "regression":
        y, actual = bill(X, 1), bill(new, 2)
    if kind is dtengine.ID3Classifier:
        X, new = (each.assign(minutes=each.minutes > 230) for each in (X, new))
    few = {name: 10 for name in ("n_estimators", "trials") if name in kind().get_params()}
    fitted = kind(**few).fit(X, y)
    reversed_target = (
        90 - actual if kind.task == "regression" else actual.map({"yes": "no", "no": "yes"})
    )
    for each in fitted, from_json(to_json(fitted)):
        assert each.check(new, actual).ok and not each.check(new, reversed_target).ok
    assert without_summary(fitted).check(new, actual).ok


@pytest.mark.parametrize("n_codes", [60, 900])
def test_a_tree_that_has_overfitted_many_categories_raises_no_alarm(n_codes):
    def rows(seed):
        random = np.random.default_rng(seed)
        codes = random.integers(0, n_codes, 400).astype(str)
        return pd.DataFrame({"postcode": codes}), random.normal(size=400)

    assert CARTRegressor(max_depth=2).fit(*rows(0)).check(*rows(1)).ok


def test_the_index_follows_its_formula():
    X = pd.DataFrame({"plan": ["a"] * 600 + ["b"] * 400})
    report = CARTClassifier().fit(X, X.plan).check(X[400:])  # a third of these are "a"
    expected = (1 / 3 - 0.6) * np.log(1 / 3 / 0.6) + (2 / 3 - 0.4) * np.log(2 / 3 / 0.4)
    assert report.columns.psi["plan"] == pytest.approx(expected) and not report.ok


@pytest.mark.parametrize(
    ("column", "change", "cause"),
    [
        ("minutes", lambda values: values * 60, "about 60 times as large"),
        ("minutes", lambda values: values / 100, "about 1/100 as large"),
        (
            "minutes",
            lambda values: values.mask(values.index < 300, -999),
            "30% of the values are -999",
        ),
        (
            "minutes",
            lambda values: values.mask(values.index < 700),
            "Missing values went from 0.0% to 70.0%",
        ),
        (
            "plan",
            lambda values: values.replace("plus", "extra"),
            '"plus" may have been renamed to "extra"',
        ),
    ],
)
def test_a_gross_change_is_named_and_warned_of(model, column, change, cause):
    X = customers(1000, 3)[0]
    X[column] = change(X[column])
    for each in model, from_json(to_json(model)):
        report = each.check(X)
        assert not report.ok and column in report.verdict and cause in report.findings[0]
        assert report.columns.index[report.columns.changed].tolist() == [column]
        with pytest.warns(DriftWarning, match=column):
            each.predict(X)


def test_an_older_file_is_checked_at_its_splits(model):
    older, (X, y) = without_summary(model), customers(1000, 3)
    report = older.check(X.eval("minutes = minutes * 60"))
    assert report.columns.changed["minutes"] and "no summary" in str(report)
    assert older.check(X, y).scores.then["accuracy"] == pytest.approx(
        model.score(*customers(4000, 0))
    )
    with pytest.warns(DriftWarning, match="never seen"):
        older.predict(X.replace("plus", "extra"))


def test_a_moderate_shift_fails_the_check_without_a_warning(model):
    X = customers(1000, 3)[0].eval("minutes = minutes + 25")
    model.predict(X)
    assert "minutes: The values are higher." in model.check(X).findings


def test_the_tree_shows_where_a_rate_has_changed(model):
    X, y = customers(4000, 4, low_rate=0.11)
    report = model.check(X, y)
    worst, rows = report.segments.iloc[0], model.apply(X) == report.segments.index[0]
    assert report.segments.changed.sum() == 1 and worst.verdict == "Higher than expected"
    assert worst.actual == pytest.approx((y[rows] == "yes").mean())
    assert worst.expected == pytest.approx(0.05, abs=0.015) and worst.low < 0.11 < worst.high
    assert not report.ok and model.check(X).ok and model.check(X).scores.empty


def test_ordinary_subsets_give_no_warning(model):
    X = customers(2000, 5)[0]
    leaves = model.apply(X)
    subsets = [X[leaves == leaf] for leaf in np.unique(leaves)]
    subsets += [X[X.calls.isna()], X.nlargest(3, "minutes"), X.nsmallest(1, "minutes")]
    subsets += [X[:1].assign(minutes=np.nan, plan=None), X[:0]]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for subset in subsets:
            model.predict(subset)
    assert not caught


def test_one_row_is_warned_of_too(model):
    row = customers(1, 6)[0]
    with pytest.warns(DriftWarning, match="never seen"):
        model.predict_proba(row.assign(plan="extra"))
    X = customers(500, 6)[0][["minutes"]].to_numpy(copy=True)
    fitted = CARTRegressor(max_depth=2).fit(X, X[:, 0])
    X *= 60  # the model must have its own copy of what it needs
    with pytest.warns(DriftWarning, match="far outside"):
        fitted.predict(X[:1])


def test_exported_python_warns_as_the_model_does(model):
    module, X = exported(model), customers(100, 6)[0]
    module["predict_rows"](X.assign(plan=None).to_dict("records"))
    for row in X.to_dict("records"):
        module["predict"](row)
    with pytest.warns(UserWarning, match="'minutes' is far outside"):
        module["predict"]({"minutes": 10_800, "plan": "plus"})
    with pytest.warns(UserWarning, match="'plan' has a category"):
        module["predict_rows"](X.replace("plus", "extra").to_dict("records"))
    assert model.to_python() == from_json(to_json(model)).to_python()


def test_the_report_says_which_scores_it_compares_with(model):
    X, y = customers(500, 7)
    forest = dtengine.RandomForestClassifier(n_estimators=15).fit(X, y)
    assert forest.check(X, y).scores.then["accuracy"] == pytest.approx(forest.oob_score_)
    assert "out-of-bag" in str(forest.check(X, y)) and "cross-validation" in str(model.check(X, y))
    unpruned = CARTClassifier().fit(*customers(500, 8))
    report = unpruned.check(X, y)
    assert report.scores.loc["accuracy", ["then", "now"]].tolist() == [1, unpruned.score(X, y)]
    assert report.ok and "optimistic" in str(report)


def test_the_intervals_coverage_is_checked():
    X, new = customers(1000, 9)[0], customers(1000, 10)[0]
    fitted, actual = CARTRegressor(max_depth=4, coverage=0.9).fit(X, bill(X, 0)), bill(new, 1)
    low, high = fitted.predict_interval(new).T
    for values, has_changed in (actual, False), (actual + 5, True):
        found = fitted.check(new, values).scores.loc["interval coverage"]
        assert (found.now, found.changed) == (values.between(low, high).mean(), has_changed)


def test_the_summary_gives_away_no_row():
    X = customers(300, 11)[0]
    X.loc[0, "minutes"] = 987_654.321
    fitted = CARTRegressor(min_samples_leaf=20).fit(X, y := bill(X, 0))
    pickled, stored = pickle.dumps(fitted), json.dumps(json.loads(to_json(fitted))["summary"])
    for value in [*X.minutes, *y]:
        assert repr(value)[:7] not in stored and np.float64(value).tobytes() not in pickled
    assert "987" not in stored.split("usual_range")[1][:30]


def test_names_stay_text_in_the_report():
    X, y = customers(300, 12)
    X = X.rename(columns={"plan": "<b>plan"}).replace("basic", "<script>")
    report = CARTClassifier(max_depth=2).fit(X, y).check(X, y)
    html = report.to_html()
    assert "&lt;script&gt;" in html and "<script" not in html and "<b>" not in html
    assert "<svg" in html and "<svg" not in report._repr_html_()


@pytest.mark.parametrize("name", NAMES)
def test_every_stored_sample_can_be_checked(name):
    model = sample(name)
    X = ROWS.assign(weight="1 kg", rate="1%")
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        report = model.check(X, model.predict(X))
    assert report.ok and "too few" in str(report) and "<table>" in report.to_html()


@pytest.mark.parametrize(
    "damage",
    [
        lambda summary: summary["features"][0].update(column=99),
        lambda summary: summary["features"][0]["histogram"]["counts"].pop(),
        lambda summary: summary["segments"].pop(),
        lambda summary: summary["overall"].update(label=2),
        lambda summary: summary["target"].update(codes=[0, 7]),
    ],
)
def test_a_damaged_summary_is_refused(model, damage):
    document = json.loads(to_json(model))
    damage(document["summary"])
    with pytest.raises(DataError, match="damaged"):
        from_json(json.dumps(document))


@pytest.mark.parametrize("target", ["churn", "bill", "above"])
def test_the_command_exits_with_3_if_something_has_changed(target, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, seed in ("old", 13), ("new", 14):
        X, y = customers(800, seed)
        table = X.assign(y=y if target == "churn" else bill(X, seed))
        table.to_csv(f"{name}.csv", index=False)
    table.eval("minutes = minutes * 60").to_csv("seconds.csv", index=False)
    above = ["--above", "40"] if target == "above" else []
    assert main(["fit", "old.csv", "--target", "y", "--save", "m.json", *above]) == 0
    assert load_model("m.json").monitor_.summary.n_scored == 200
    capsys.readouterr()
    assert main(["check", "m.json", "new.csv"]) == 0
    assert "from the test set, of 200 rows" in capsys.readouterr().out
    assert main(["check", "m.json", "seconds.csv", "--report", "r.html"]) == 3
    assert "60 times" in capsys.readouterr().out and "60 times" in (tmp_path / "r.html").read_text()
    assert main(["predict", "m.json", "seconds.csv"]) == 0
    assert "far outside its usual range" in capsys.readouterr().err
    assert main(["check", "m.json", "new.csv", "--target", "absent"]) == 1
