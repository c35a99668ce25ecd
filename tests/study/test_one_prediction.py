"""However a model is set up, a row has one probability and one class wherever it is shown."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pptx import Presentation
from scipy.special import expit, softmax
from sklearn.base import clone

from dtengine.estimators import from_fit
from dtengine.estimators.saving import from_json, to_json
from dtengine.explain.row_path import explain_row
from dtengine.export.deck.presentation import to_deck
from dtengine.export.documents.report import to_report
from dtengine.export.documents.report_data import ReportData
from dtengine.export.scored import read_for_model, scored_table
from dtengine.export.workbook.book import to_workbook
from dtengine.learn.presets import PRESETS
from dtengine.study.selection import leaves_within_budget, select_rows
from tests.export import running
from tests.study.posing import fitted, pose

pytestmark = pytest.mark.filterwarnings("ignore:The cut-off flags|.* extension is not supported")

ALGORITHMS = [name for name, preset in PRESETS.items() if "classification" in preset.tasks]
SMALL = {"forest": {"trees": 5}, "gradient": {"rounds": 5}, "boosted": {"trials": 3}}


def claims(n_rows=240, intercept=-2.6, n_classes=2, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(n_rows, 2)).round(3), columns=["amount", "age"])
    frame["channel"] = random.choice(["web", "phone", "shop"], n_rows)
    risk = expit(intercept + 1.5 * frame.amount + (frame.channel == "web"))
    others = np.where((frame.age > 0.3) & (n_classes == 3), "late", "fine")
    frame["y"] = np.where(random.random(n_rows) < risk, "fraud", others)
    return frame.assign(amount=frame.amount.mask(random.random(n_rows) < 0.05))


def random_setup(algorithm, seed):
    random = np.random.default_rng([seed, ALGORITHMS.index(algorithm)])
    about = {"balanced": seed % 2 == 0}
    if random.random() < 0.4:
        about["costs"] = (("fraud", "fine", float(random.integers(2, 12))),)
    about |= [{}, {"cutoff": 0.2}, {"budget": 0.1}][random.integers(3)]
    settings = {"scoring": ["random", "folds"][random.integers(2)], **SMALL.get(algorithm, {})}
    frame = claims(n_classes=random.integers(2, 4), seed=seed)
    return pose(frame, "y", algorithm, about, **settings)


def shap_probabilities(model, X):
    totals = model.expected_value_ + model.shap_values(X).sum(axis=1)
    link = getattr(model.model_, "link", "")
    return {"logistic": expit(totals), "softmax": softmax(totals, axis=1)}.get(link, totals)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_interface_agrees(algorithm, seed):
    setup = random_setup(algorithm, seed)
    study, fit = fitted(setup)
    X, page = study.frame.drop(columns="y"), study.evaluate(fit, "training")
    estimator = from_fit(algorithm, fit, setup.problem, setup.holdout, setup.positive)
    probabilities, classes = estimator.predict_proba(X), estimator.predict(X).tolist()
    names = estimator.classes_.tolist()

    def agree(found, found_classes=None, rows=slice(None), tolerance=1e-9):
        np.testing.assert_allclose(np.array(found, float), probabilities[rows], atol=tolerance)
        assert found_classes is None or list(found_classes) == np.array(classes)[rows].tolist()

    agree(page.probabilities, page.readable(page.predicted), page.rows)
    training = study.training_rows
    refitted = clone(estimator).fit(X.iloc[training], study.frame.y.iloc[training])
    for model in refitted, from_json(to_json(estimator)):
        agree(model.predict_proba(X), model.predict(X))
    for row in range(3):
        path = explain_row(fit.model, X.iloc[row])
        agree([path.probabilities], [path.answer], [row])
    scored = scored_table(fit.model, read_for_model(fit.model, X.to_csv(index=False), "new.csv"))
    columns = [f"probability_{name}" for name in names]
    agree(scored[columns], scored.prediction, tolerance=1e-6)
    in_sql = running.ask_sqlite(estimator, X)
    agree(in_sql[columns], in_sql.prediction)
    module, rows = running.exported(estimator), X.to_dict("records")
    agree([[*module["predict_proba"](row).values()] for row in rows], map(module["predict"], rows))
    if hasattr(estimator, "expected_value_"):
        agree(shap_probabilities(estimator, X))

    report_data = ReportData.of(setup, study, fit, "Claims")
    header, *cells = openpyxl.load_workbook(io.BytesIO(to_workbook(report_data)))[
        "Scored rows"
    ].values
    sheet = pd.DataFrame(cells, columns=header).sort_values("Row")
    assert sheet.Prediction.tolist() == classes
    np.testing.assert_allclose(
        sheet["Probability of fraud"], probabilities[:, names.index("fraud")]
    )
    if report_data.at_cutoff:
        assert_documents_state_the_selection(report_data, study.evaluate(fit))


def assert_documents_state_the_selection(report_data, evaluation):
    is_selected = evaluation.readable(evaluation.predicted) == "fraud"
    caught = is_selected[evaluation.readable(evaluation.actual) == "fraud"].mean()
    assert report_data.at_cutoff.share == pytest.approx(is_selected.mean())
    assert report_data.at_cutoff.captured == pytest.approx(caught)
    slides = Presentation(io.BytesIO(to_deck(report_data))).slides
    texts = [shape.text for slide in slides for shape in slide.shapes if shape.has_text_frame]
    assert report_data.cutoff_text in " ".join(texts)
    assert report_data.cutoff_text in to_report(report_data)


def test_a_rare_class_starts_with_its_true_rate_and_a_stated_cutoff():
    setup = pose(claims(1_500, -3.6))
    study, fit = fitted(setup)
    training = study.frame.iloc[study.training_rows]
    rate = (training.y == "fraud").mean()
    found = from_fit("cart", fit, setup.problem).predict_proba(training.drop(columns="y"))
    assert setup.problem.balanced and found[:, 1].mean() == pytest.approx(rate, rel=0.02)
    assert f"fraud when its probability is above {100 * rate:.3g}%" in fit.cutoff_note


@pytest.mark.parametrize("settings", [{}, {"seed": 5}, {"test_share": 0.5}])
@pytest.mark.parametrize("balanced", [True, False])
def test_a_cost_stays_what_was_typed(balanced, settings):
    about = {"balanced": balanced, "costs": (("fraud", "fine", 10.0),)}
    setup = pose(claims(600), about=about, **settings)
    _study, fit = fitted(setup)
    np.testing.assert_allclose(fit.model.target.mistake_costs, [[0, 1], [10, 0]])
    assert from_fit("cart", fit, setup.problem).costs == {("fraud", "fine"): 10}


def test_an_older_links_cost_is_still_a_multiple_of_the_class_weight():
    frame = claims(600)
    about = {"balanced": True, "costs": (("fraud", "fine", 0.5),), "weights_multiply_costs": True}
    _study, fit = fitted(pose(frame, about=about, scoring="none"))
    weight = (frame.y == "fine").sum() / (frame.y == "fraud").sum()
    np.testing.assert_allclose(fit.model.target.mistake_costs, [[0, 1], [0.5 * weight, 0]])


def test_a_cost_follows_its_class_when_a_new_seed_moves_the_median():
    frame = claims(300).drop(columns="y")
    about = {"task": "classification", "above": "median"}
    low, high = pose(frame, "age", about=about).problem.above.names.values()
    moved = pose(frame, "age", about=about | {"costs": ((high, low, 10.0),)}, seed=3)
    target = fitted(moved)[1].model.target
    assert high not in target.names
    assert target.mistake_costs[[name[0] for name in target.names].index(">")].sum() == 10


@pytest.mark.parametrize("algorithm", ["forest", "gradient"])
def test_the_list_of_selected_rows_has_the_size_of_the_budget(algorithm):
    about, size = {"budget": 0.1}, {"forest": {"trees": 50}, "gradient": {"rounds": 50}}[algorithm]
    study, fit = fitted(pose(claims(1_200, -1.5), "y", algorithm, about, **size))
    assert len(select_rows(study, fit, "fraud").rows) / 1_200 == pytest.approx(0.1, abs=0.02)


def test_a_leaf_that_is_over_the_budget_brings_a_size_that_is_within_it():
    frame, about = claims(1_200, -1.5), {"budget": 0.05}
    setup = pose(frame, about=about, max_leaves=2)
    study, fit = fitted(setup)
    assert fit.is_over_budget
    size = leaves_within_budget(setup, study, fit)
    study, fit = fitted(pose(frame, about=about, max_leaves=size))
    evaluation = study.evaluate(fit, "training")
    assert 0 < (evaluation.readable(evaluation.predicted) == "fraud").mean() <= 0.05


@pytest.mark.parametrize(
    ("about", "told"),
    [
        ({"cutoff": 0.05, "balanced": False}, "the cut-off of 5%"),
        ({"balanced": True}, "the cut-off of"),
        ({"costs": (("fraud", "fine", 30.0),), "balanced": False}, "the lowest expected cost"),
    ],
)
def test_a_rows_reason_names_what_decided(about, told):
    study, fit = fitted(pose(claims(800), about=about, max_leaves=4))
    paths = (explain_row(fit.model, row) for _, row in study.frame.drop(columns="y").iterrows())
    path = next(path for path in paths if path.answer == "fraud" and path.probabilities[1] < 0.5)
    assert told in path.reasons[-1]
    assert ("cost" in path.reasons[-1]) == ("costs" in about)


def test_reasons_for_one_class_speak_for_it_and_are_not_trivial():
    setup = pose(claims(600), "y", "forest", trees=10)
    study, fit = fitted(setup)
    X = study.frame.drop(columns="y")
    upload = read_for_model(fit.model, X.to_csv(index=False), "new.csv")
    scored = scored_table(fit.model, upload, reasons=True, reasons_for="fraud")
    values = from_fit("forest", fit, setup.problem).shap_values(X)[:, :, 1]
    largest = abs(values).max(axis=1)
    for rank in range(3):
        told = scored[f"reason_{rank + 1}"].to_numpy(str)
        place = np.argsort(-values, axis=1)[:, rank]
        value = values[np.arange(len(X)), place]
        assert (told[value < largest / 20] == "").all()
        is_clear = (value > largest / 20) & (value > 0.01)
        assert np.char.startswith(told, X.columns.to_numpy(str)[place])[is_clear].all()
