"""What the cells of a column are taken to mean."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from dtengine.runtime.errors import DataError
from dtengine.tables import ReadOptions, parse_table, read_table
from tests.tables.notes import warnings_of


def saved(cells, separator=";"):
    return f"k{separator}v\n" + "".join(f'r{i}{separator}"{c}"\n' for i, c in enumerate(cells))


def parse(cells, separator=";", **options):
    return parse_table(saved(cells, separator), options=ReadOptions(**options))


def values(table):
    return [None if pd.isna(value) else value for value in table.frame["v"]]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "-2,25", "3"], [1.5, -2.25, 3]),
        (["1,234.5", "2,000", "1,23,456"], [1234.5, 2000, 123456]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1.234.567", "2.000"], [1234567, 2000]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1\xa0234,5", "1'000"], [1234.5, 1000]),
        (["12%", "7.5 %", "1e-3%"], [0.12, 0.075, 1e-5]),
        (["$1,200", "-$5", "($30)"], [1200, -5, -30]),
        (["5,50 €", "7 €"], [5.5, 7]),
        (["￥12", "¥3"], [12, 3]),
        (["12元", "3元"], [12, 3]),
        (["1.1万", "8000", "2亿"], [11_000, 8000, 200_000_000]),
        (["1 year", "2 years"], [1, 2]),
        (["12 kg", "3.5kg"], [12, 3.5]),
        (["１２", "３．５", "−4", "5-"], [12, 3.5, -4, -5]),
        (["1.234E+03", " 2e-1"], [1234, 0.2]),
        (["1", "?", "-", "NA", "n/a", "#N/A", "None", "", "2"], [1, *[None] * 7, 2]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    table = parse(cells)
    assert values(table) == expected
    assert (warnings_of(table), table.questions) == ("", ())


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "Gas", "Wood"],
        ["+", "-", "+"],
        ["EU", "NA", "AS"],
        ["a", "A", "b"],
        ["Aa", "aa", "AA"],
        ["AaBb", "aabb", "AABB"],
        ["abc1", "ABC1"],
        ["007", "12", "130"],
        ["110101199003071234", "11010119900307123X", "110101199003071256"],
        ["2", "3", "4", "5more"] * 5,
        ["1st", "2nd", "3rd"],
        ["10-19", "20-29", "1-2"],
        ["1.2.10", "1.3.11"],
        ["0x1A", "0x2B"],
        ["R&D", "<30", "D:\\", "![](x)", "🌲", "two\nlines"],
    ],
)
def test_categories_stay_as_written(cells):
    table = parse(cells)
    assert values(table) == cells
    assert table.frame["v"].dtype == "str"


def test_a_code_far_down_makes_the_column_text():
    assert values(parse(["12"] * 3000 + ["012"]))[-2:] == ["12", "012"]


def test_marks_among_words_are_missing():
    table = parse(["red", "?", "-", "N/A", "blue"])
    assert values(table) == ["red", None, None, None, "blue"]
    assert table.understood.missing == ("-", "?", "N/A")


def test_chosen_markers_replace_the_usual_ones():
    assert values(parse(["None", "?", "Mild"], missing=("None",))) == [None, "?", "Mild"]


@pytest.mark.parametrize("stray", ["about 7", "inf", "7 apples", "7..5"])
@pytest.mark.parametrize("before", [3, 3000])
def test_a_stray_cell_is_named_and_the_column_stays_numeric(stray, before):
    table = parse([*range(before), stray, 5])
    assert values(table) == [*range(before), None, 5]
    assert f'"{stray}" in row {before + 2} of "v"' in warnings_of(table)


def test_a_stray_cell_in_the_first_row_is_not_a_row_of_units():
    assert values(parse(["pending", 1, 2, 4, 9])) == [None, 1, 2, 4, 9]


def test_another_unit_is_not_taken_for_the_usual_one():
    table = parse(["1 kg", "2 kg", "5 km", "4 kg", "500 g"])
    assert values(table) == [1, 2, None, 4, 0.5]
    assert '"5 km" in row 4' in warnings_of(table)


def test_many_words_among_numbers_are_named_too():
    table = parse([*range(20), *(f"lost {letter}" for letter in "abcdefgh")])
    assert table.frame["v"].dtype == "str"
    assert '"lost a" in row 22' in warnings_of(table)


def test_read_table_warns():
    with pytest.warns(UserWarning, match='"oops" in row 4'):
        read_table(saved([1, 2, "oops", 7]).encode())


def test_thousands_or_fraction_is_asked_and_settled():
    cells = ["1.234", "987", "12.500"]
    (question,) = parse(cells).questions
    assert (question.option, [value for _, value in question.choices]) == ("decimal", [".", ","])
    assert values(parse(cells, decimal=".")) == [1.234, 987, 12.5]
    assert values(parse(cells, decimal=",")) == [1234, 987, 12500]
    with pytest.raises(DataError, match=r'"1\.234" in row 2 of "v".*decimal='):
        read_table(saved(cells).encode())


def test_the_rest_of_the_file_can_settle_the_decimal_mark():
    assert read_table(b"a;b\n1.234;0,5\n2.500;1\n")["a"].tolist() == [1234, 2500]
    assert values(parse(["1.234", "2.500"], ",")) == [1.234, 2.5]
    assert values(parse(["1,234", "2,500"], ",")) == [1234, 2500]


def test_spellings_are_merged_and_can_be_kept_apart():
    cells = ["Yes", "yes", "YES ", "yes", "No", "no.", "No"]
    table = parse(cells)
    assert values(table) == ["yes"] * 4 + ["No"] * 3
    (note,) = table.notes
    assert note.topic == "merged"
    assert '"Yes", "YES" as "yes"' in note.text
    assert values(parse(cells, merge_spellings=False)) == [cell.strip() for cell in cells]


def test_texts_that_look_the_same_are_the_same():
    assert set(values(parse(["café noir", "cafe\u0301\xa0noir"]))) == {"café noir"}


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2023-02-01"],
        ["2024/1/31", "2023/2/1"],
        ["2024年1月31日", "2023年2月1日"],
        ["31/01/2024", "01/02/2023"],
        ["1/31/24", "2/1/23"],
        ["31.01.2024", "1.2.2023"],
        ["31 Jan 2024", "1-Feb-23"],
        ["January 31, 2024", "Feb 1st, 2023"],
        ["2024-01-31T08:00:00+08:00", "2023-02-01T00:00:00Z"],
    ],
)
def test_dates_as_people_write_them(cells):
    table = parse([*cells, "?"])
    assert values(table) == [pd.Timestamp(2024, 1, 31), pd.Timestamp(2023, 2, 1), None]
    assert (warnings_of(table), table.questions) == ("", ())


def test_times_of_day_are_kept():
    table = parse(["1/31/2024 12:05 AM", "1/31/2024 3:04:05 PM"])
    assert values(table) == [pd.Timestamp("2024-01-31 00:05"), pd.Timestamp("2024-01-31 15:04:05")]


def test_day_or_month_first_is_asked_and_settled():
    cells = ["01/02/2024", "03/04/2024"]
    (question,) = parse(cells).questions
    assert question.choices == (
        ("Day first: 1 February 2024", True),
        ("Month first: 2 January 2024", False),
    )
    assert values(parse(cells, day_first=True))[1] == pd.Timestamp(2024, 4, 3)
    assert values(parse(cells, day_first=False))[1] == pd.Timestamp(2024, 3, 4)
    with pytest.raises(DataError, match=r'"01/02/2024" in row 2.*day_first=True'):
        read_table(saved(cells).encode())


def test_an_impossible_date_and_mixed_orders_are_named():
    assert '"2024-02-30" in row 3' in warnings_of(parse(["2024-01-01", "2024-02-30", "2024-03-01"]))
    assert '"01/31/2024" in row 3' in warnings_of(parse(["31/01/2024", "01/31/2024"]))


def test_a_kind_can_be_chosen():
    assert values(parse([2, 4], kinds=(("v", "category"),))) == ["2", "4"]
    assert values(parse(["007", "08"], kinds=(("v", "number"),))) == [7, 8]
    dates = parse([45292, 20240101, 2024], kinds=(("v", "date"),))
    assert values(dates) == [pd.Timestamp(2024, 1, 1)] * 3
    with pytest.raises(DataError, match="No cell is a number"):
        parse(["red", "blue"], kinds=(("v", "number"),))


def test_an_ordered_column_follows_its_order_or_its_numbers():
    order = ["low", "mid", "high"]
    column = read_table(saved(["high", "low"]).encode(), orders={"v": order})["v"]
    assert column.dtype == pd.CategoricalDtype(order, ordered=True)
    table = parse([">40", "<5", "5-10", "10-40"], kinds=(("v", "ordered"),))
    assert table.understood.orders == (("v", ("<5", "5-10", "10-40", ">40")),)


@pytest.mark.parametrize(
    "cell",
    [
        "2024年1月31日 15时04分",
        "2024年1月31日15点4分0秒",
        "2024/1/31 下午3:04",
        "1/31/2024, 3:04\u202fPM",
        "2024-01-31 15:04:00,000",
    ],
)
def test_times_as_people_write_them(cell):
    assert values(parse([cell, cell])) == [pd.Timestamp("2024-01-31 15:04")] * 2


def test_a_two_digit_year_that_seems_to_be_first_is_asked():
    cells = ["24/01/05", "24/02/17", "25/03/09"]
    (question,) = parse(cells).questions
    assert question.choices == (
        ("Year first: 5 January 2024", True),
        ("Year last: 24 January 2005", False),
    )
    assert values(parse(cells, year_first=True))[1] == pd.Timestamp(2024, 2, 17)
    for answer in ({"year_first": False}, {"day_first": True}):
        assert values(parse(cells, **answer))[1] == pd.Timestamp(2017, 2, 24)
    table = parse(["05/01/24", "17/02/24", "09/03/25"])
    assert (values(table)[1], table.questions) == (pd.Timestamp(2024, 2, 17), ())


def test_years_and_months_with_a_point_are_pointed_out():
    cells = ["2023.1", "2023.10", "2024.2"]
    assert "2023.1, which may be dates" in warnings_of(parse(cells))
    months = pd.to_datetime(["2023-01", "2023-10", "2024-02"]).tolist()
    assert values(parse(cells, kinds=(("v", "date"),))) == months
    assert not warnings_of(parse(["2023.1", "2023.15", "2024.2"]))


def test_sixteen_digits_that_a_float_would_round_stay_text():
    cells = ["9558801234567001", "?", "9558801234567003"]
    assert values(parse(cells)) == [cells[0], None, cells[2]]


def test_na_is_a_region_beside_other_regions_but_not_beside_capitals():
    assert values(parse(["NA", "EMEA", "APAC"])) == ["NA", "EMEA", "APAC"]
    assert values(parse(["NA", "TRUE", "FALSE"])) == [None, "TRUE", "FALSE"]


def test_markers_are_counted_and_can_be_chosen_for_one_column():
    text = b"garage,age,pain\nNA,None,None\nAttached,NA,Dull\nNA,30,Sharp\n,41,Dull\n"
    table = parse_table(text)
    assert table.marked_missing == {"garage": 2}
    assert_frame_equal(parse_table(text, options=table.understood).frame, table.frame)
    frame = read_table(text, column_missing={"garage": []})
    assert frame.isna().sum().to_dict() == {"garage": 1, "age": 2, "pain": 0}


@pytest.mark.parametrize(
    "order",
    [
        ["Low", "Medium", "High"],
        ["low", "med", "high", "very_high"],
        ["低", "中", "高"],
        ["S", "M", "L", "XL"],
        ["Strongly disagree", "Neutral", "Agree"],
    ],
)
def test_well_known_orders(order):
    cells = [*sorted(order), "?"]
    column = parse(cells).frame["v"]
    assert (column.cat.ordered, list(column.cat.categories)) == (True, order)
    assert parse(cells, kinds=(("v", "category"),)).frame["v"].dtype == "str"
    assert parse([*cells, "other"]).frame["v"].dtype == "str"


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["10:53", "6:45", "NA"], [39_180, 24_300, None]),
        (["12:30 AM", "1:00:30 pm", "下午2:00"], [1800, 46_830, 50_400]),
        (["41:48:00", "0:00:01.5", "1 days 01:00:00"], [150_480, 1.5, 90_000]),
    ],
)
def test_times_of_day_and_durations_are_seconds(cells, seconds):
    assert values(parse(cells)) == values(parse(cells, kinds=(("v", "number"),))) == seconds


@pytest.mark.parametrize("cells", [["2:1", "0:0", "3:10"], ["1:10", "1:100", "1:1000"]])
def test_scores_and_ratios_are_not_times(cells):
    assert values(parse(cells)) == cells
