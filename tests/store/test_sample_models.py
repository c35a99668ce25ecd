"""A small file of every kind of model: what each says, and what a changed one gets."""

import json
import random
import re
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from dtengine import DataError, load_model
from dtengine.estimators.saving import from_json
from dtengine.explain.row_path import explain_row
from dtengine.export.scored import read_for_model, scored_table

SAMPLES = Path(__file__).with_name("samples")
NAMES = sorted(path.stem for path in SAMPLES.glob("*.json"))
ROWS = pd.DataFrame(
    {"humidity": [70, 80, None], "outlook": ["overcast", "sunny", "rain"], "wind": [4, 30, 1]}
)


def sample(name):
    return load_model(SAMPLES / f"{name}.json")


def document_of(name):
    return json.loads((SAMPLES / f"{name}.json").read_text())


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("oblique", [1, 1, 1 / 3]),
        ("linear", [5, 3, 2]),
        ("rules", [(4 / 5 + 3 / 4) / 2, 1 / 8, 0.4 * 4.5 / 5 + 0.6 * (0.2 * 0.75 + 0.8 / 12)]),
        ("vote", [1, (1 / 3 + 1 / 4) / 2, (0.6 + 3 / 4) / 2]),
        ("sum", [3.75, 4.5, 2.25]),
        ("mean", [1, 5, 5]),
        ("intervals", [1, 0, 1]),
        ("checked", [6.266666666666667, 9.4, 8.764583333333333]),
        ("scorecard", 1 / (1 + 2 ** (-np.array([-50 + 2 * 37, -50 + 37 + 36, -50]) / 20))),
        ("typical_scorecard", 1 / (1 + 2 ** (-np.array([24, 23, -50 + 1.5 * 37]) / 20))),
        ("calibrated", [0.64 / (0.64 + 0.49), *[0.09 / (0.09 + 0.9025)] * 2]),
        ("logistic", expit([1.5, -0.5, -0.5])),
        ("softmax", softmax([[1, -0.75, 1.75], [-1, 0.75, -1.25], [1, 0.75, -1.25]], 1)[:, -1]),
    ],
)
def test_a_sample_predicts_as_the_documentation_reads(name, expected):
    model = sample(name)
    found = model.predict_proba(ROWS)[:, -1] if hasattr(model, "classes_") else model.predict(ROWS)
    np.testing.assert_allclose(found, expected)


def test_a_stored_model_keeps_its_intervals_and_its_summary_of_the_training_rows():
    model = sample("checked")
    low, high = model.predict_interval(ROWS).T
    assert (low < model.predict(ROWS)).all() and high[1] - low[1] > 2 * (high[0] - low[0])
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"humidity": random.integers(50, 100, 300), "wind": 10})
    rows["outlook"] = random.choice(["overcast", "sunny", "rain"], 300)
    assert model.check(rows).ok
    assert not model.check(rows.assign(humidity=rows.humidity / 100)).ok


def test_a_rule_set_lists_its_own_rules():
    model = sample("rules")
    assert model.export_text() == model.export_rules()
    first, *_, last = model.export_rules().splitlines()
    assert first == (
        "Rule 1: IF humidity > 75 AND outlook = sunny THEN play = no  "
        "[support 6 rows (60%), confidence 87.5%]"
    )
    assert last == "OTHERWISE play = no"


def test_version_2_keeps_rows_beside_their_weight():
    model = sample("weighted_rules")
    assert "[support 6 rows, weight 60 (60%), confidence 98.4%]" in model.export_rules()
    assert "10 rows, weight 100" in model.to_dot()


def test_version_2_keeps_each_columns_unit_and_markers():
    rows = pd.DataFrame(
        {"weight": ["900 g", "3000 g", "1 kg", "-999"], "rate": ["1%", 0, 0.04, "4%"]}
    )
    assert sample("recipes").predict(rows).tolist() == ["no", "yes", "yes", "yes"]
    assert "weight < 2 kg" in sample("recipes").export_text()


def test_version_4_keeps_the_targets_unit():
    model = sample("unit")
    assert model.export_text().startswith("hours is 3 h plus the sum of 2 trees.")
    assert model.export_rules().endswith("change in hours = 2 h  [support 6 rows (60%)]\n")


def test_an_ensemble_lists_tree_by_tree():
    model = sample("sum")
    assert model.export_text().startswith("hours is 3 plus the sum of 2 trees.\n\nTree 1 of 2: ")
    assert model.export_rules().endswith("change in hours = 2  [support 6 rows (60%)]\n")


def test_a_linear_leaf_is_judged_around_its_formula():
    assert (
        "hours = 23 − 0.25·humidity  [support 6 rows (60%), RMSE 1]"
        in sample("linear").export_rules()
    )


@pytest.mark.parametrize(
    ("name", "row", "reason"),
    [
        ("oblique", 1, "With humidity = 80 and wind = 30 the sum is 65, so the row takes"),
        ("oblique", 2, "humidity is missing. No surrogate split applies"),
        ("linear", 1, "formula 23 − 0.25·humidity gives 3 "),
        ("linear", 2, "Their mean is used in place of the missing humidity"),
        ("rules", 0, "The mean vote of these 2 rules gives yes 77.5%."),
        (
            "rules",
            2,
            "humidity is missing. A missing value does not meet any condition. No rule applies, "
            "but one",
        ),
        ("rules", 2, "The weighted mean of these 3 parts gives no 51%."),
        ("vote", 1, "2 for no. The mean of their probabilities gives no 70.8%."),
        (
            "sum",
            1,
            "The sum of 2 trees adds 1.5. The largest step, 2, comes from tree 2",
        ),
        ("logistic", 1, "Log-odds of -0.5 give no 62.2%."),
        ("softmax", 0, "The score of yes starts at -0.25."),
    ],
)
def test_a_row_is_explained(name, row, reason):
    assert reason in " ".join(explain_row(sample(name).model_, ROWS.iloc[row].to_dict()).reasons)


def test_a_gradient_tree_sends_a_gap_down_one_branch():
    path = explain_row(sample("sum").trees_[0], {})
    assert (
        path.ends == {2: 1.0} and "branch that training chose for missing values" in path.reasons[0]
    )
    assert "mean" not in path.reasons[1]


@pytest.mark.parametrize(
    ("name", "row", "rule"),
    [
        ("oblique", 2, "humidity − 0.5·wind > 70 (missing: humidity)"),
        ("linear", 1, "humidity > 75; hours = 23 − 0.25·humidity"),
        (
            "rules",
            0,
            "Rule 2: IF humidity ≤ 75 THEN play = yes; "
            "Rule 3: IF outlook = overcast THEN play = yes",
        ),
        (
            "rules",
            2,
            "undecided by the rules; the tree: humidity > 75 "
            "AND outlook = sunny (missing: humidity)",
        ),
        ("vote", 0, "chosen by 2 of 2 trees"),
        ("sum", 0, "sum of 2 trees"),
        ("softmax", 0, "sum of 1 tree for each class"),
    ],
)
def test_a_scored_row_has_a_rule(name, row, rule):
    model = sample(name).model_
    assert scored_table(model, read_for_model(model, ROWS.to_csv(index=False)))["rule"][row] == rule


def test_a_picture_is_of_the_chosen_tree():
    model = sample("vote")
    assert "outlook" in model.to_dot(tree=1) and "outlook" not in model.to_dot()
    assert "outlook" in model.to_svg(tree=1) and "outlook" in sample("rules").to_dot()
    with pytest.raises(ValueError, match="from 0 to 1, not 2"):
        model.to_svg(tree=2)


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_shows_every_model_with_markup_as_text(name):
    text = re.sub('"(play|hours|humidity)"', r'"<i>\1"', json.dumps(document_of(name)))
    html = from_json(text)._repr_html_()
    shown = "<pre>Rule 1" if "rules" in name else "<pre>Points" if "scorecard" in name else "<img"
    assert "<i>" not in html and shown in html


@pytest.mark.parametrize(
    ("name", "before", "after", "message"),
    [
        ("vote", "BoostedC45Classifier", "C45Classifier", "suits another estimator"),
        ("vote", "BoostedC45", "GradientBoosted", "suits another estimator"),
        ("tree", "CARTClassifier", "RuleSetClassifier", "suits another estimator"),
        ("softmax", '"softmax"', '"logistic"', "suits another target"),
        ("logistic", '"share": [1, 0, 1]', '"share": [1, 0.5, 0.5]', "divides a row"),
        ("oblique", '"codes": [0, 2]', '"codes": [0, 3]', "that is not numeric"),
        ("oblique", '"codes": [0, 2]', '"codes": [0, 1]', "that is not numeric"),
        ("vote", '"sides": [0, 1, 2]', '"sides": [0, 1, 3]', "empty side"),
        ("linear", '"columns": [0, 0, 0]', '"columns": [0, 2, 0]', "out of range"),
        ("linear", '"columns": [0, 0, 0]', '"columns": [0, 0, 1]', "that is not numeric"),
        ("linear", '"id": [0, 1, 2]', '"id": [0, 1, 3]', "ids"),
        ("rules", "[2, 4, 1, 3]", "[2, 4, 0, 3]", r">= 1 - at `\$.model.rules.conditions\[2\]"),
        ("rules", "[2, 4, 1, 3]", "[2, 4, 5, 3]", "out of range"),
        ("rules", "[0.6, 0.4]", "[0.6, 0.6]", "add up to 1"),
    ],
)
def test_a_bad_file_says_what_is_wrong(name, before, after, message):
    with pytest.raises(DataError, match=message):
        from_json(json.dumps(document_of(name)).replace(before, after))


ODD_VALUES = [None, -2, 0, 3, 10**400, 0.5, "x", [], [[1]], {"float": "nan"}]


def places_in(holder, closed=None):
    """Every (list or dict, key) at any depth, except below the key `closed`."""
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if key != closed and isinstance(holder[key], dict | list):
            yield from places_in(holder[key], closed)


def is_refused(data):
    """If it is not, the model must work."""
    try:
        model = from_json(data)
    except DataError:
        return True
    rows = ROWS.reindex(columns=[column.name for column in model.model_.columns])
    assert len(model.predict(rows.to_numpy())) == len(ROWS)
    exec(model.to_python(), {})
    assert model.export_rules() and model.to_sql("rows")
    assert model.to_dot() and explain_row(model.model_, {}).reasons
    return False


@pytest.mark.parametrize("name", NAMES)
def test_any_changed_value_is_refused_or_gives_a_working_model(name):
    document, n_refused = document_of(name), 0
    # Trees are read alike in every kind of model.
    closed = None if name in ("tree", "oblique", "weighted_rules") else "trees"
    places = [*places_in(document if name == "tree" else document["model"], closed)]
    for holder, key in places:
        before = holder[key]
        for holder[key] in ODD_VALUES:
            n_refused += is_refused(json.dumps(document))
        holder[key] = before
    assert n_refused > 5 * len(places)


@pytest.mark.parametrize("name", NAMES)
def test_random_damage_is_refused_or_gives_a_working_model(name):
    chance = random.Random(name)
    for _ in range(120):
        document = document_of(name)
        for _ in range(chance.randint(1, 3)):
            (holder, key), (other, other_key) = chance.sample([*places_in(document)], 2)
            holder[key] = deepcopy(chance.choice([other[other_key], chance.choice(ODD_VALUES)]))
            if chance.random() < 0.2:
                del holder[key]
        is_refused(json.dumps(document))
        data = bytearray((SAMPLES / f"{name}.json").read_bytes())
        start = chance.randrange(len(data))
        data[start : start + chance.choice([0, 1, 40])] = chance.randbytes(chance.randint(0, 2))
        is_refused(bytes(data))
