"""Export details below the header, and notes scattered below the table."""

import random

import pytest
from pandas.testing import assert_frame_equal

from dtengine.tables import parse_table
from tests.tables.files import xlsx
from tests.tables.notes import warnings_of

DETAILS = [
    ["Code", "AB12"],
    ["Source", "XY3"],
    ["Prefix", ""],
    ["Unit", "%"],
    ["Decimals", "1"],
    ["Published", "19-02-2024"],
    ["Next", "26 March 2024"],
    ["Remarks", ""],
]
NOTES = [
    "check with Ann",
    "Source: HR system",
    "TODO",
    "数据来源于人事部",
    "figures are provisional",
]


def text(rows):
    width = max(map(len, rows))
    padded = ([*row, *[""] * (width - len(row))] for row in rows)
    return "".join(",".join(map(str, row)) + "\n" for row in padded).encode()


@pytest.mark.parametrize("n_series", [1, 3])
@pytest.mark.parametrize("n_rows", [15, 200])
@pytest.mark.parametrize("period", ["{}", "{}-01-01", "{} Q1"])
def test_details_below_the_header_are_left_out(n_series, n_rows, period):
    header = [["Title", *(f"Index {n}" for n in range(n_series))]]
    details = [[label, *[value] * n_series] for label, value in DETAILS]
    rows = [[period.format(1820 + n), *[n + 0.5] * n_series] for n in range(n_rows)]
    table = parse_table(text(header + details + rows))
    assert_frame_equal(table.frame, parse_table(text(header + rows)).frame)
    assert "Code, AB12" in warnings_of(table)


@pytest.mark.parametrize(
    "first",
    [[["A12", 3], ["B7", 4], ["C9", 5]], [["Ann", ""], ["Bob", ""], ["Cy", ""], ["Di", ""]]],
)
def test_first_rows_with_odd_labels_or_missing_values_are_data(first):
    rows = [["who", "score"], *first, *([100 + n, n] for n in range(30))]
    assert len(parse_table(text(rows)).frame) == len(rows) - 1


def staff(n_rows, names):
    rng = random.Random(0)
    values = {
        "town": lambda: rng.choice(["York", "Hull"]),
        "plan": lambda: rng.choice(["gold", "tin"]),
        "age": lambda: rng.randint(20, 60),
        "left": lambda: rng.choice(["yes", "no"]),
    }
    return [names, *([values[name]() for name in names] for _row in range(n_rows))]


@pytest.mark.parametrize("names", ["town age plan left", "town plan left", "age left"])
def test_scattered_notes_are_left_out(names):
    rng = random.Random(1)
    for _table in range(15):
        rows, notes = staff(rng.choice([14, 60]), names.split()), []
        places = rng.sample(range(len(rows[0]) + 3), rng.randint(2, 4))
        for place, note in zip(places, rng.sample(NOTES, 4), strict=False):
            notes += [*[[]] * rng.choice([0, 0, 1]), [*[""] * place, note]]
        table = parse_table(text(rows + notes).decode())
        assert_frame_equal(table.frame, parse_table(text(rows)).frame)
        assert "notes below the table" in warnings_of(table)


def test_notes_in_a_workbook():
    rows = staff(20, ["town", "age", "left"])
    notes = [[None, None, "ask Ann"], [*[None] * 5, "draft"], [None, 2024], ["old figures"]]
    assert parse_table(xlsx({"staff": rows + notes})).frame.shape == (20, 3)


def test_last_rows_with_one_value_are_data():
    rows = [*staff(20, ["town", "age", "left"]), ["Leeds"], ["", 33], ["", "", "no"]]
    assert len(parse_table(text(rows)).frame) == 23
