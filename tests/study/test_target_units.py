"""A numeric target keeps the unit that it was read in, wherever a person sees it."""

import numpy as np
import pandas as pd
import pytest

from dtengine import CARTRegressor, read_table
from dtengine.cli.main import main
from dtengine.estimators.saving import from_json, to_json
from dtengine.runtime.memo import Memo
from dtengine.study.choices import Choices
from dtengine.study.setup import Setup

# Each group's cells average to the value that follows them. The last text is the error within one.
TARGETS = {
    "duration": (["0:29:00", "0:31:00"], "0:30:00", ["25:59:00", "26:01:00"], "0:01:00"),
    "time": (["09:00", "10:00"], "9:30:00", ["17:00", "18:00"], "0:30:00"),
    "percent": (["3%", "5%"], "4%", ["11%", "13%"], "1 point"),
    "money": (["$1,200", "$1,225"], "$1,213", ["$80", "$105"], "$12.50"),
    "weight": (["900 g", "1.1 kg"], "1 kg", ["7.9 kg", "8.1 kg"], "0.1 kg"),
}


def table_of(kind, tmp_path, repeats=10):
    low, _, high, _ = TARGETS[kind]
    cells = pd.DataFrame({"group": ["a", "a", "b", "b"] * repeats, "y": (low + high) * repeats})
    cells.to_csv(path := tmp_path / f"{kind}.csv", index=False)
    return read_table(path)


def fitted(table, estimator=CARTRegressor):
    return estimator().fit(table[["group"]], table["y"])


@pytest.mark.parametrize("kind", TARGETS)
def test_a_fitted_and_a_loaded_model_write_the_unit(kind, tmp_path):
    model, (_, mean, _, error) = fitted(table_of(kind, tmp_path)), TARGETS[kind]
    for each in model, from_json(to_json(model)):
        rules = each.export_rules()
        assert f"y = {mean} " in rules and f"RMSE {error}]" in rules
        assert mean in each.to_dot() and mean in each.export_text()


def test_programs_still_get_numbers(tmp_path):
    table = table_of("duration", tmp_path)
    assert fitted(table).predict(table[:3]).tolist() == [1800, 1800, 26 * 3600]


def test_a_timedelta_target_is_a_duration():
    X, y = pd.DataFrame({"x": [0, 1] * 5}), pd.Series(pd.to_timedelta([90, 150] * 5, unit="s"))
    model = CARTRegressor().fit(X, y)
    assert "0:01:30" in model.export_text() and model.score(X, y) == 1


def test_a_rescaled_target_has_no_unit(tmp_path):
    table = table_of("money", tmp_path)
    assert "$" not in CARTRegressor().fit(table[["group"]], np.log(table["y"])).export_text()


def test_a_target_in_another_unit_is_converted_for_scoring(tmp_path):
    (path := tmp_path / "grams.csv").write_text("group,y\na,1000 g\nb,8000 g\na,1000 g\n")
    grams = read_table(path)
    assert fitted(table_of("weight", tmp_path)).score(grams, grams["y"]) == pytest.approx(1)


def test_classes_name_their_threshold_in_the_unit(tmp_path):
    choices = Choices("y").but_about("y", task="classification", above=0.08)
    assert Setup(table_of("percent", tmp_path), choices, Memo()).class_names == ["> 8%", "≤ 8%"]


def test_a_link_that_names_the_classes_without_their_unit_keeps_its_choices(tmp_path):
    named = {"positive": "≤ 0.08", "tie_class": "> 0.08", "costs": (("> 0.08", "≤ 0.08", 5.0),)}
    choices = Choices("y").but_about("y", task="classification", above=0.08, **named)
    setup = Setup(table_of("percent", tmp_path), choices, Memo())
    assert (setup.positive, setup.problem.tie_class) == ("≤ 8%", "> 8%")
    assert setup.problem.costs == (("> 8%", "≤ 8%", 5.0),)


@pytest.mark.parametrize(
    ("kind", "above", "name"),
    [("percent", "8%", "> 8%"), ("percent", "0.08", "> 8%"), ("weight", "2500 g", "> 2.5 kg")],
)
def test_the_command_takes_a_threshold_in_a_unit(kind, above, name, tmp_path, capsys):
    table_of(kind, tmp_path)
    assert main(["fit", str(tmp_path / f"{kind}.csv"), "--target", "y", "--above", above]) == 0
    assert name in capsys.readouterr().out


@pytest.mark.parametrize("above", ["5 kg", "5 or 6"])
def test_the_command_refuses_a_threshold_in_another_unit(above, tmp_path, capsys):
    table_of("money", tmp_path)
    assert main(["fit", str(tmp_path / "money.csv"), "--target", "y", "--above", above]) == 1
    assert "cannot be read as a value of" in capsys.readouterr().err


def test_a_linear_leaf_says_what_its_formula_is_in():
    X = pd.DataFrame({"km": np.arange(1.0, 41)})
    model = CARTRegressor(leaf="linear").fit(X, pd.to_timedelta(60 + 300 * X["km"], unit="s"))
    assert "60 + 300·km (in seconds) gives 0:51:00" in " ".join(model.explain({"km": 10}).reasons)
