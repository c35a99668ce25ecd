"""The cut-off: what it flags, which rows set it, and where it travels."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dtengine
from dtengine.estimators import from_fit
from dtengine.estimators.saving import from_json, to_json
from dtengine.learn.decision import cutoff_within
from dtengine.runtime.memo import Memo
from dtengine.study.choices import Choices
from dtengine.study.setup import Setup

# Of 100 rows, 10 have a rate of 40%, 20 of 25% and 70 of 10%.
RATES = pd.DataFrame(
    [
        (group, "yes" if row < n_yes else "no")
        for group, size, n_yes in [("a", 10, 4), ("b", 20, 5), ("c", 70, 7)]
        for row in range(size)
    ],
    columns=["group", "y"],
)
X, Y = RATES[["group"]], RATES.y


def flagged(model):
    return "".join(sorted(set(RATES.group[model.predict(X) == "yes"])))


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize(
    ("given", "groups"),
    [
        ({"cutoff": 0.25}, "ab"),
        ({"cutoff": 0.26}, "a"),
        ({"budget": 0.29}, "a"),
        ({"budget": 0.3}, "ab"),
        ({"budget": 1}, "abc"),
        ({"positive": "no", "cutoff": 0.8}, "ab"),
    ],
)
def test_it_flags_by_the_rates_among_real_rows(given, groups, class_weight):
    model = dtengine.CARTClassifier(class_weight=class_weight, **given).fit(X, Y)
    assert flagged(model) == flagged(from_json(to_json(model))) == groups


def test_a_budget_that_ties_exceed_is_told():
    with pytest.warns(UserWarning, match="flags 10.0% of the rows, over the budget of 5.0%"):
        assert flagged(dtengine.CARTClassifier(budget=0.05).fit(X, Y)) == "a"


def test_a_budget_is_measured_on_validation_rows_if_there_are_any():
    rows = [0, 10, *range(30, 48)]
    model = dtengine.CARTClassifier(budget=0.1).fit(X, Y, validation=(X.loc[rows], Y[rows]))
    assert flagged(model) == "ab"


def test_a_budget_flags_the_most_that_any_cutoff_within_it_does():
    random = np.random.default_rng(0)
    for budget in random.random(50):
        chances, weight = random.integers(0, 14, 40) / 13, random.random(40)
        shares = [np.average(chances >= each, weights=weight) for each in chances]
        best = max((share for share in shares if share <= budget), default=min(shares))
        least = cutoff_within(budget, chances, weight)
        assert np.average(chances >= least, weights=weight) == pytest.approx(best)


def test_a_stored_file_of_version_3_decides_by_its_cutoff():
    model = dtengine.load_model(Path(__file__).parents[1] / "store/samples/cutoff.json")
    assert model.predict(pd.DataFrame({"humidity": [70, 80]})).tolist() == ["yes", "no"]


@pytest.mark.parametrize("algorithm", ["cart", "rules", "boosted"])
def test_moving_it_regrows_nothing_and_test_rows_do_not_set_it(algorithm):
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"x": random.random(300)})
    frame["y"] = np.where(random.random(300) < frame.x**2, "yes", "no")
    plain = Choices("y", algorithm=algorithm, settings={"scoring": "last", "last_rows": 100})
    setup = Setup(frame, plain.but_about("y", budget=0.4), Memo())
    study = setup.study()
    before, fit = study.fit(Setup(frame, plain, Memo()).config()), study.fit(setup.config())
    assert np.shares_memory(fit.tree.stats, before.tree.stats)
    assert study.evaluate(fit).baseline.tolist() == study.evaluate(before).baseline.tolist()
    alone = from_fit(algorithm, fit, setup.problem).fit(frame[["x"]][:200], frame.y[:200])
    assert alone.model_.target.cutoff == fit.model.target.cutoff is not None


@pytest.mark.parametrize(("algorithm", "rows"), [("cart", "training"), ("forest", "out-of-bag")])
def test_the_note_names_the_rows_that_the_budget_was_measured_on(algorithm, rows):
    choices = Choices("y", algorithm=algorithm).but_about("y", budget=0.3)
    setup = Setup(X.assign(y=Y), choices, Memo())
    assert f"of the {rows} rows, for a budget" in setup.study().fit(setup.config()).cutoff_note
