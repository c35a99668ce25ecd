"""Answers as forms and spreadsheets hold them: marks, lists of choices, and times past midnight."""

import datetime

import pandas as pd
import pytest

from dtengine.runtime.errors import DataError
from dtengine.tables import ReadOptions, parse_table, read_table
from tests.tables.files import xlsx


def column(cells, separator=","):
    rows = (f'"{cell}"{separator}{n}\n' for n, cell in enumerate(cells))
    return (f"answer{separator}n\n" + "".join(rows)).encode()


@pytest.mark.parametrize("mark", ["x", "✓", "√", "Yes", "是", "1"])
@pytest.mark.parametrize("blank", ["", "-"])
def test_a_mark_and_a_blank_are_two_categories(mark, blank):
    frame = read_table(column([mark, blank, blank] * 4), encoding="utf-8")
    assert frame["answer"].tolist() == [mark, "(blank)", "(blank)"] * 4


def test_a_mark_may_have_either_case_and_a_question_mark_is_still_missing():
    answers = read_table(column(["x", "X", "", "x", "?"]))["answer"]
    assert answers.fillna("missing").tolist() == ["x", "x", "(blank)", "x", "missing"]


@pytest.mark.parametrize("cells", [["UK", ""], ["x", "o", ""], ["2", ""], ["Yes", "No", ""]])
def test_other_blanks_are_missing(cells):
    assert read_table(column(cells * 6))["answer"].isna().sum() == 6


def test_blanks_beside_marks_can_be_kept_missing():
    assert read_table(column(["x", ""] * 6), missing=[""])["answer"].isna().sum() == 6


CHOICES = ["1,2", "3", "1,3", "2", "2,4", "1", "3,4"] * 2


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_pairs_of_choices_bring_a_question(separator):
    data = column(CHOICES, separator)
    [question] = parse_table(data).questions
    readings = [
        parse_table(data, options=ReadOptions(**{question.option: answer})).frame["answer"].tolist()
        for _label, answer in question.choices
    ]
    assert readings == [CHOICES, [1.2, 3, 1.3, 2, 2.4, 1, 3.4] * 2]
    with pytest.raises(DataError, match="choice_lists=True"):
        read_table(data)
    assert read_table(data, decimal=",")["answer"][0] == 1.2


@pytest.mark.parametrize(
    "cells", [["2,1", "3,4", "1"], ["1,2", "2,3", "99", "0"], ["1,12", "3,99"]]
)
def test_choices_in_any_order_and_with_codes_for_no_answer(cells):
    assert read_table(column(cells * 4), choice_lists=True)["answer"].tolist() == cells * 4
    assert parse_table(column(cells * 4)).questions


@pytest.mark.parametrize("longer", ["1,2,4", "1;2", "1, 2", "2 3"])
def test_a_list_that_is_no_number_settles_it(longer):
    cells = [*["1", "2", "3", "4"] * 20, longer]
    assert read_table(column(cells))["answer"].tolist() == cells


@pytest.mark.parametrize(
    "cells",
    [["1,5", "2,5", "3", "4,5"], ["1,3", "2,0", "2,7"], ["1,2", "2,2", "1,3"], ["17,3", "2,8"]],
)
def test_decimal_commas_are_no_choices(cells):
    expected = [float(cell.replace(",", ".")) for cell in cells * 5]
    assert read_table(column(cells * 5, ";"))["answer"].tolist() == expected


@pytest.mark.parametrize("n_late", [1, 2, 30])
def test_times_past_midnight_stay_later(n_late):
    late = [datetime.datetime(1900, 1, 1) + datetime.timedelta(hours=n) for n in range(n_late)]
    ends = [datetime.time(22, 30), datetime.time(23, 15), *late]
    expected = [22.5, 23.25, *range(24, 24 + n_late)]
    workbook = xlsx({"shifts": [["end", "n"], *([end, n] for n, end in enumerate(ends))]})
    for data in workbook, column(ends).replace(b"answer", b"end"):
        assert (read_table(data)["end"] / 3600).tolist() == expected


def test_the_first_of_1900_among_dates_is_a_date():
    assert read_table(column(["1900-01-01", "2024-03-01"]))["answer"][0] == pd.Timestamp("1900")
