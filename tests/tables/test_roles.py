"""First guesses at ids, the target and the task."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dtengine.tables import read_table
from dtengine.tables.roles import (
    is_identifier,
    reasons_to_leave_out,
    suggest_target,
    suggest_task,
    why_leave_out,
)

DATA = Path(__file__).parents[2] / "data"
RANDOM = np.random.default_rng(0)


def left_out(frame):
    return [name for name in frame if why_leave_out(frame[name])]


@pytest.mark.parametrize(
    ("name", "off", "target", "task"),
    [
        ("watermelon_3", ["编号"], "好瓜", "classification"),
        ("breast_cancer_wisconsin", ["id"], "class", "classification"),
        ("auto_mpg", ["name"], "mpg", "regression"),
        ("two_clusters", [], "class", "classification"),
    ],
)
def test_the_examples(name, off, target, task):
    frame = pd.read_csv(DATA / f"{name}.csv")
    assert (left_out(frame), suggest_target(frame), suggest_task(frame[target])) == (
        off,
        target,
        task,
    )


def test_breast_cancer_as_uci_publishes_it():
    frame = pd.read_csv(DATA / "breast_cancer_wisconsin.csv")
    frame["class"] = frame["class"].map({"benign": 2, "malignant": 4})
    read = read_table(frame.to_csv(header=False, index=False, na_rep="?").encode())
    np.testing.assert_array_equal(read, frame)
    assert left_out(read) == ["column 1"]
    assert suggest_task(read[suggest_target(read)]) == "classification"


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("PassengerId", [5, 90, 13, 7, 7, 41, 2, 66], True),
        ("学号", [2024003, 2024117, 2024052], True),
        ("anything", RANDOM.permutation(200), True),
        ("Day", [f"D{i}" for i in range(1, 15)], True),
        ("store_id", [1, 2, 3] * 20, False),
        ("price", RANDOM.choice(900_000, 300, replace=False), False),
        ("price", np.sort(RANDOM.choice(900_000, 300, replace=False)), False),
        ("column 1", RANDOM.choice(900_000, 300, replace=False), False),
        ("paid", [120, 85, 990, 43, 77], False),
        ("LIPID", [120, 85, 190, 143, 77], False),
        ("number of rooms", [3, 5, 8, 2], False),
        ("year", range(1990, 2024), False),
        ("density", RANDOM.random(100), False),
        ("when", pd.date_range("2024-01-01", periods=100), False),
    ],
)
def test_ids_are_told_from_measurements(name, values, expected):
    assert is_identifier(pd.Series(values, name=name)) is expected


def test_text_is_left_out_only_with_many_values_and_few_rows_for_each():
    def column(values, repeats, name="town"):
        return pd.Series([f"v{i % values}" for i in range(int(values * repeats))], name=name)

    assert "100 different values" in why_leave_out(column(100, 1.9))
    assert "1,001 different values" in why_leave_out(column(1_001, 19))
    for values, repeats in (50, 1.5), (51, 2), (1_000, 2), (1_001, 20):
        assert why_leave_out(column(values, repeats)) is None
    for name in "Comments", "Customer name", "E-mail", "姓名":
        assert "51 different values" in why_leave_out(column(51, 19, name))
        assert why_leave_out(column(51, 20, name)) is None


def test_the_target_is_the_last_usable_column():
    frame = pd.DataFrame(
        {"x": [1, 5, 2], "y": list("aba"), "id": [1, 2, 3], "same": 1, "notes": None}
    )
    assert suggest_target(frame) == "y"
    assert why_leave_out(frame["notes"]) == "it is empty"


@pytest.mark.parametrize(
    ("values", "task"),
    [
        ([0.0, 1.0, None], "classification"),
        ([1, 2, 3] * 5, "classification"),
        ([120, 250, 310, 90, 400], "regression"),
        ([0.5, 1.5, 2.5] * 5, "regression"),
    ],
)
def test_the_task_follows_the_values(values, task):
    assert suggest_task(pd.Series(values)) == task


@pytest.mark.parametrize(
    ("names", "target"),
    [
        ("class cap place", "class"),
        ("Label cap place", "Label"),
        ("色泽 类别 根蒂", "类别"),
        ("survived sex class", "survived"),
        ("y age job", "y"),
        ("x y kind", "kind"),
        ("size sold Comments", "sold"),
        ("size sold store_id", "sold"),
        ("size price Latitude Longitude", "price"),
        ("size sold status_code", "status_code"),
        ("classroom labelled_by sold", "sold"),
    ],
)
def test_the_target_goes_by_its_name(names, target):
    assert suggest_target(pd.DataFrame(dict.fromkeys(names.split(), list("ab") * 5))) == target


def test_the_target_is_well_filled_and_has_few_classes():
    frame = pd.DataFrame({"left": list("ab") * 40, "town": [f"t{n}" for n in range(40)] * 2})
    assert suggest_target(frame.assign(why=["late", "rude", *[None] * 78])) == "left"


def test_row_names_start_off_but_not_the_first_column_of_a_file_without_a_header():
    rows = b"64,7.7,pear\n36,5.5,plum\n24,3.4,plum\n35,5.1,plum\n"
    assert list(reasons_to_leave_out(read_table(b'"","weight","kind"\n' + rows))) == ["column 1"]
    assert not reasons_to_leave_out(read_table(rows))


@pytest.mark.parametrize(
    "name",
    ["idcode", "Emp #", "Cust_Num", "CUSTNO", "empid", "Member Nbr", "Ref", "ID2", "Kundennummer"],
)
def test_the_names_of_ids(name):
    assert is_identifier(pd.Series([4, 70, 10, 312, 14, 95], name=name))


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("anything", np.cumsum(RANDOM.integers(1, 4, 100)), True),
        ("anything", RANDOM.choice(2_000, 400, replace=False), True),
        ("anything", 500_000 + 7 * np.arange(40), True),
        ("anything", 100_000 + RANDOM.choice(900_000, 200, replace=False), True),
        ("person_id", np.repeat(np.arange(80), 4), True),
        ("anything", RANDOM.integers(0, 2_000, 400), False),
        ("anything", np.unique(RANDOM.lognormal(12.5, 0.3, 200).astype(int)), False),
        ("temperature", 5 * np.arange(100), False),
        ("day", np.cumsum(RANDOM.integers(1, 4, 100)), False),
        ("# of visits", [4, 70, 10, 312, 14, 95], False),
        ("num_children", [0, 1, 2, 3, 4], False),
    ],
)
def test_ids_are_told_by_their_values(name, values, expected):
    assert is_identifier(pd.Series(values, name=name)) is expected


def table_ending_in(last, answer, depends=False):
    rng = np.random.default_rng(1)
    size = rng.random(200)
    source = size if depends else rng.random(200)
    return pd.DataFrame(
        {
            "size": size,
            "Overtime": rng.choice(["Yes", "No"], 200),
            answer: rng.choice(["Yes", "No"], 200),
            last: 1000 * source if last.islower() else np.array([*"abc"])[(3 * source).astype(int)],
        }
    )


@pytest.mark.parametrize(
    "name",
    ["Defaulted", "Attrition", "Converted", "Approved", "Churn (Y/N)", "fraud_flag", "是否流失"],
)
@pytest.mark.parametrize("last", ["Branch", "Plan", "tenure"])
def test_a_named_outcome_beats_the_last_column(name, last):
    assert suggest_target(table_ending_in(last, name, depends=True)) == name


@pytest.mark.parametrize(
    ("last", "answer", "depends", "target"),
    [
        ("Region", "Complaint", True, "Complaint"),
        ("Plan", "Complaint", False, "Complaint"),
        ("tenure", "Upgraded", False, "Upgraded"),
        ("Lenses", "Astigmatism", True, "Lenses"),
        ("Species", "Striped", False, "Species"),
        ("tenure", "Garden", False, "tenure"),
        ("price", "Renovated", False, "price"),
        ("price", "Previous default", True, "price"),
    ],
)
def test_a_yes_or_no_beats_a_last_column_that_nothing_explains(last, answer, depends, target):
    assert suggest_target(table_ending_in(last, answer, depends)) == target


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("Instance", [1, 2, 3, 4, 5, 6, 7, 8, 9], True),
        ("样本", [1, 2, 3, 4, 5], True),
        ("姓名", ["张三", "李四", "王五", "赵六"], True),
        ("Day", ["D1", "D2", "D3", "D4", "D5", "D6"], True),
        ("x", [1, 2, 3, 4, 5, 6], False),
        ("Day", [1, 2, 3, 4, 5, 6], False),
        ("学生", ["是", "否", "是", "是"], False),
        ("Outlook", ["sunny", "rain", "overcast"], False),
    ],
)
def test_the_row_labels_of_a_short_exercise_start_off(name, values, expected):
    assert is_identifier(pd.Series(values, name=name)) is expected
