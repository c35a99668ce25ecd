"""The options that give columns their roles, and what `predict` writes."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dtengine import load_model
from dtengine.learn.duplicates import groups_with_duplicates


def test_a_column_may_be_named_in_any_case(run):
    x = np.arange(60)
    table = pd.DataFrame({"DEFAULTED": x >= 30, "Age": x % 41, "Zip": x // 20, "W": 2, "B": x % 7})
    table.to_csv("t.csv", index=False)
    options = "--target defaulted --ignore b --weight w --kind ZIP category --increasing age"
    status, out, _err = run("fit", "t.csv", *options.split(), "--save", "m")
    assert status == 0 and "tree for DEFAULTED" in out
    columns = load_model("m").model_.columns
    assert [(each.name, each.kind) for each in columns] == [("Age", "number"), ("Zip", "category")]
    assert run("check", "m", "t.csv", "--target", "defaulted")[0] == 0


def test_a_group_is_never_on_both_sides_of_the_test_split(run):
    """Each patient's height gives away their class, but says nothing about another patient."""
    random = np.random.default_rng(0)
    patient = np.repeat(np.arange(100), 8)
    pd.DataFrame(
        {
            "patient": [f"P{n}" for n in patient],
            "height": random.normal(size=100)[patient],
            "pulse": random.normal(size=800),
            "ill": random.choice(["yes", "no"], 100)[patient],
        }
    ).to_csv("t.csv", index=False)

    def accuracy(*options):
        _status, out, err = run("fit", "t.csv", "--pruning", "none", "--save", "m", *options)
        assert "duplicate" not in err
        return float(re.search(r"Test accuracy: ([\d.]+)%", out)[1])

    assert accuracy("--ignore", "patient") > 85
    assert accuracy("--group", "patient") < 70
    assert load_model("m").feature_names_in_.tolist() == ["height", "pulse"]


def test_groups_that_share_a_duplicate_row_become_one():
    labels = pd.Series(["a", "a", "b", "c", None, None])
    duplicates = np.array([0, 1, 1, 2, 3, 4])
    assert groups_with_duplicates(labels, None).tolist() == [0, 0, 1, 2, 3, 4]
    assert groups_with_duplicates(labels, duplicates).tolist() == [0, 0, 0, 1, 2, 3]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "no"),
        ("--cost yes no 1.5", "no"),
        ("--cost yes no 3", "yes"),
        ("--cost yes no 2 --tie-class yes", "yes"),
        ("--balance --tie-class yes", "yes"),
    ],
)
def test_costs_decide_the_class(run, options, expected):
    """A third of the rows are "yes", so that class wins once missing it costs more than double."""
    Path("t.csv").write_text("x,y\n" + "a,yes\na,no\na,no\nb,yes\nb,no\nb,no\n")
    assert run("fit", "t.csv", "--save", "m", *options.split())[0] == 0
    scored = pd.read_csv(io.StringIO(run("predict", "m", "t.csv")[1]))
    assert set(scored["prediction"]) == {expected}


def test_none_lifts_a_limit(run):
    options = "--algorithm gradient --n-estimators 2 --max-depth none --early-stopping-rounds none"
    assert run("fit", "play_tennis", *options.split(), "--save", "m")[0] == 0
    assert (load_model("m").max_depth, load_model("m").early_stopping_rounds) == (None, None)


def test_a_semicolon_file_comes_back_with_its_own_separator_and_decimal_mark(run):
    Path("t.csv").write_text("x;y\n1,5;2,25\n1,5;2,75\n")
    assert run("fit", "t.csv", "--task", "regression", "--use", "x", "--save", "m")[0] == 0
    header, first, _second = run("predict", "m", "t.csv")[1].splitlines()
    assert header.startswith("x;y;prediction;") and first.startswith("1,5;2,25;2,5;")


def test_all_doubts_are_asked_at_once_and_the_model_remembers_the_answers(run):
    Path("t.csv").write_text("day;mass;y\n01/02/2024;1,250;a\n02/01/2024;2,500;b\n")
    status, _out, err = run("fit", "t.csv")
    assert status == 1 and "--day-first" in err and "--decimal" in err
    assert run("fit", "t.csv", "--day-first", "--decimal", ",", "--save", "m")[0] == 0
    scored = pd.read_csv(io.StringIO(run("predict", "m", "t.csv")[1]), sep=";")
    assert scored["prediction"].tolist() == ["a", "b"]


def test_the_help_starts_with_the_common_options(run):
    short, full = run("fit", "--help")[1], run("fit", "--help-all")[1]
    assert "--max-depth" in short and "--alpha-merge" not in short and "--alpha-merge" in full
