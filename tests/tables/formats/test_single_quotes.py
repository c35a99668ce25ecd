"""Cells in single quotation marks, as Weka and OpenML write them."""

import pytest

from dtengine.tables import read_table


def columns_of(text):
    return read_table(text.encode()).to_dict("list")


@pytest.mark.parametrize("header", ["use,grade", "'use','grade'", '"use","grade"'])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_marks_come_off(header, end):
    rows = [header, "'new roof','3'", "holiday,'1'", r"'Joe\'s \"van\"','2'", "'car, used','2'"]
    assert columns_of(end.join(rows)) == {
        "use": ["new roof", "holiday", 'Joe\'s "van"', "car, used"],
        "grade": [3, 1, 2, 2],
    }


def test_the_first_marks_may_come_late():
    rows = ["n;use", *["1;holiday"] * 500, "2;'new roof; slate'", "3;'it''s old'", "4;'Joe's van'"]
    assert columns_of("\n".join(rows))["use"][-3:] == ["new roof; slate", "it's old", "Joe's van"]


@pytest.mark.parametrize(
    "titles",
    [
        ["'Salem's Lot", "Jaws", "Rockin'"],
        ["'Heroes'", "Station to Station", "Low"],
        ["'90s", "'80s", "'x'"],
    ],
)
def test_apostrophes_in_text_stay(titles):
    text = "n,title,note\n" + "".join(f"{n},{title},dogs'\n" for n, title in enumerate(titles))
    assert columns_of(text)["title"] == titles


def test_marks_inside_a_quoted_cell_stay():
    text = "n,tags\n1,\"a,'b',c\"\n2,\"'d'\"\n"
    assert columns_of(text)["tags"] == ["a,'b',c", "'d'"]
