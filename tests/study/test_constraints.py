"""Monotone constraints on the page and the command line: the choice, its words and its refusals."""

import numpy as np
import pandas as pd
import pytest

from dtengine import load_model
from dtengine.cli.main import main
from dtengine.estimators import from_fit
from dtengine.explain.splits.candidates import candidates_of
from dtengine.explain.splits.reasons import why_not
from dtengine.export.code.snippet import rebuilding_code
from dtengine.learn.edits import Edit
from dtengine.learn.presets import PRESETS
from dtengine.model.nodes import Node
from dtengine.runtime.memo import Memo
from dtengine.study.choices import Choices
from dtengine.study.edit_outcomes import NOT_MONOTONE, outcomes_of
from dtengine.study.setup import Setup
from dtengine.study.summary import describe_settings
from dtengine.tables import ReadOptions
from tests.ui.harness import Page

TAKERS = [name for name, preset in PRESETS.items() if preset.takes_constraints]
# The best cut of x, after 4, has the means 9.5 and 1. Only the cut after 1 rises: from 2 to 5.71.
STEPS = pd.DataFrame({"x": range(1, 9), "y": [2.0, 12, 12, 12, 1, 1, 1, 1]})


def loans():
    """The risk falls with pay, except for a bump in the middle."""
    rng = np.random.default_rng(0)
    pay = rng.integers(0, 100, 400)
    risk = 80 - pay + 60 * (abs(pay - 60) < 10) + rng.integers(0, 20, 400)
    town = rng.choice(["a", "b", "c"], 400)
    return pd.DataFrame(
        {"pay": pay, "town": town, "risk": risk, "loan": np.where(risk > 65, "bad", "good")}
    )


def fit_steps(**about):
    choices = Choices("y", hides_rows=False, settings={"cart.method": "none"})
    choices = choices.switch_columns(["x"], True)
    setup = Setup(
        STEPS, choices.but_about("y", task="regression", monotone={"x": 1}, **about), Memo()
    )
    study = setup.study()
    return setup, study, study.fit(setup.config())


def test_a_node_says_what_was_ruled_out():
    _setup, _study, fit = fit_steps()
    root = Node(fit.tree)
    assert root.split.threshold == pytest.approx(1.5)
    assert "ruled out a split on x" in fit.why(root)
    assert "18.06" in fit.why(root)  # (9.5 - 1)² / 4
    assert "“x ≤ 4.5”, the prediction would fall as x rises" in fit.why(root).replace("<", "≤")
    listed = candidates_of(fit.search(root), 0).listed
    assert [fit.search(root).allows(each.candidate) for each in listed] == [True] + [False] * 6
    leaf = root.children[1]
    assert "leave no useful split" in fit.why(leaf)
    [candidate] = (search := fit.search(leaf)).candidates
    assert why_not(candidate, search).startswith("Rejected: a monotone constraint")


def test_an_edit_that_breaks_a_constraint_is_reported_and_not_made():
    setup, _study, fit = fit_steps(edits={"cart": (Edit(column="x", threshold=4.5),)})
    [outcome] = outcomes_of(setup.edits(), fit)
    assert (outcome.status, outcome.reason) == ("dropped", NOT_MONOTONE)
    assert Node(fit.tree).split.threshold == pytest.approx(1.5)


def test_the_report_and_the_code_have_the_constraints():
    setup, study, fit = fit_steps()
    told = dict(describe_settings(study, fit))["Monotone constraints"]
    assert "never falls with a rise in x" in told
    estimator = from_fit("cart", fit, setup.problem)
    assert "monotonic_cst={'x': 1}" in rebuilding_code(study, estimator, "t.csv", ReadOptions())


def run_fit(tmp_path, options):
    loans().to_csv(file := tmp_path / "loans.csv", index=False)
    return main(["fit", str(file), "--save", str(tmp_path / "model.json"), *options.split()])


@pytest.mark.parametrize(
    ("options", "falling"),
    [
        ("--target loan --ignore risk --increasing pay", "bad"),
        ("--target loan --ignore risk --decreasing pay --positive bad", "bad"),
        ("--target risk --ignore loan --decreasing pay --above 65", "> 65"),
        *((f"--target risk --ignore loan --decreasing pay --algorithm {a}", None) for a in TAKERS),
    ],
)
def test_the_command_constrains_the_class_that_it_names(options, falling, tmp_path, capsys):
    assert run_fit(tmp_path, options) == 0
    assert "with a rise in pay" in capsys.readouterr().err
    model, rows = (
        load_model(tmp_path / "model.json"),
        pd.DataFrame({"pay": range(100), "town": "a"}),
    )
    if falling:
        predicted = model.predict_proba(rows)[:, list(model.classes_).index(falling)]
    else:
        predicted = model.predict(rows)
    assert np.diff(predicted).max() <= 0 < predicted[0] - predicted[-1]
    assert model.monotonic_cst.keys() == {"pay"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--increasing town", "no order"),
        ("--increasing wage", "There is no column"),
        ("--increasing loan", "not a feature"),
        ("--increasing pay --ignore pay", "not a feature"),
        ("--increasing pay --decreasing pay", "both"),
        ("--increasing pay --algorithm c45", "C4.5 cannot keep"),
        ("--increasing pay --algorithm oblique", "Oblique CART cannot keep"),
        ("--increasing pay --target town", "two classes"),
    ],
)
def test_the_command_refuses_what_it_cannot_keep(options, message, tmp_path, capsys):
    assert run_fit(tmp_path, f"--target loan {options}") == 1
    assert message in capsys.readouterr().err


def test_the_page_keeps_the_choice_in_its_link_and_warns_where_it_is_not_kept():
    page = Page().upload(loans().drop(columns="risk"))
    page.set("increasing", ["pay"]).set("decreasing", ["pay"])
    assert (page.value("increasing"), page.value("decreasing")) == ([], ["pay"])
    assert "the probability of “bad” never rises with a rise in pay" in page.text
    page.set("algorithm", "c45")
    assert "C4.5 cannot keep monotone constraints" in page.text

    page = Page("breast_cancer_wisconsin")
    feature = page.widget("increasing").options[0]
    linked = Page(query=page.set("increasing", [feature]).address)
    assert linked.value("increasing") == [feature]
