"""Separated text, saved in many ways, gives the table that pandas reads from the clean file."""

from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from dtengine.runtime.errors import DataError
from dtengine.tables import limits, parse_table, read_table
from tests.tables.notes import warnings_of

ROOT = Path(__file__).parents[3]
# Short and long, with and without numbers, English and Chinese.
VARIED = [ROOT / "data" / f"{name}.csv" for name in ("play_tennis", "watermelon_3", "penguins")]


def by_name(path):
    return path.stem


def lines(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def bare_row(text):
    return "," * text.splitlines()[0].count(",") + "\n"


SAVED_AS = {
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "full-width commas": lambda text: text.replace(",", "，"),
    "spaces": lines(lambda line: " ".join(cell or "?" for cell in line.split(","))),
    "aligned": lines(lambda line: "".join(f"{cell or 'NA':>20}" for cell in line.split(","))),
    "mixed line ends": lambda text: text.replace("\n", "\r", 3),
    "old mac line ends": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "bare separators": lambda text: bare_row(text) + text + bare_row(text) * 3,
    "trailing separator": lines(lambda line: line + ","),
    "trailing separator below the header": lambda text: text.replace("\n", ",\n").replace(
        ",\n", "\n", 1
    ),
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "padded": lines(lambda line: line.replace(",", " , ")),
    "quoted": lines(lambda line: '"' + line.replace(",", '","') + '"'),
    "quoted and padded": lines(lambda line: '"' + line.replace(",", '", "') + '"'),
    "title": lambda text: "Survey results, spring 2024\n\n" + text,
    "wide title": lambda text: "A survey" + ", and more" * 12 + "\n\n" + text,
    "padded title": lambda text: "Results" + bare_row(text) + text,
    "export details": lambda text: "Exported:,2024-03-01\nRows,17\n# by Li\n" + text,
    "group names": lambda text: "Inputs" + bare_row(text)[:-1] + "Output\n" + text,
}


@pytest.mark.parametrize("path", VARIED, ids=by_name)
@pytest.mark.parametrize("way", SAVED_AS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_way_of_saving_does_not_change_the_table(path, way, line_end):
    table = parse_table(SAVED_AS[way](path.read_text("utf-8")).replace("\n", line_end).encode())
    assert_frame_equal(table.frame, pd.read_csv(path))
    assert (warnings_of(table), table.questions) == ("", ())


@pytest.mark.parametrize("rows", [210, 301, 60_000])
def test_line_breaks_in_cells_survive_wherever_the_file_is_divided(rows):
    expected = pd.DataFrame({"n": range(rows), "text": 'one\n2,"two"\n3,three\nfour'})
    data = expected.to_csv(index=False, lineterminator="\n").encode()
    assert_frame_equal(read_table(data), expected)
    assert_frame_equal(read_table(data.replace(b"\n", b"\r\n")), expected)


@pytest.mark.parametrize("before", [3, 300])
@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("4,Li, Na,z\n5,x,y\n", "more cells .* row {}"),
        ('4,x,"y\n5,x,y\n6,x,y\n', "line {} is never closed"),
        ('4,"x,y\n5,"x",y\n', "line {} is never closed"),
        ('4,x,"y', "line {} is never closed"),
        ("4,x", "cut off.* row {}"),
    ],
)
def test_a_broken_row_is_refused_by_its_number(before, rest, cause):
    with pytest.raises(DataError, match=cause.format(before + 2)):
        read_table(("a,b,c\n" + "1,x,y\n" * before + rest).encode())


@pytest.mark.parametrize("before", [1, 100])
def test_rows_between_two_stray_quotation_marks_are_pointed_out(before):
    head = "id,text,x\n" + "1,ok,2\n" * before
    table = parse_table(head + '2,"Big,3\n3,ok,4\n4,TV 55",5\n5,ok,6\n')
    assert f"row {before + 2} runs over 3 lines" in warnings_of(table)
    assert not warnings_of(parse_table(head + '2,"1 Main St,\nOslo",3\n5,ok,6\n'))


def test_separators_up_to_the_last_column_of_a_sheet_are_dropped():
    text = "".join(row + "," * 16_382 + "\r\n" for row in ("a,b", "1,", "3,4"))
    assert parse_table(text).frame.fillna(0).to_dict("list") == {"a": [1, 3], "b": [0, 4]}


def test_lines_inside_cells_are_not_counted_as_rows(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 60)
    assert parse_table("n,text\n" + ('1,"' + "line\n" * 50 + '"\n') * 60).frame.shape == (60, 2)


@pytest.mark.parametrize("separator", [",", ";", "\t", " ", ", "])
@pytest.mark.parametrize("value", ['Screen 24" matte', 'Screen 24"', 'say "hi", twice', '"'])
def test_quotation_marks_escaped_with_a_backslash(separator, value):
    escaped = value.replace('"', '\\"')
    rows = [("item", "n"), (escaped, "1"), ("C:\\\\", "2"), ("Cable", "3")]
    text = "".join(separator.join(f'"{cell}"' for cell in row) + "\n" for row in rows)
    assert parse_table(text).frame.to_dict("list") == {
        "item": [value, "C:\\", "Cable"],
        "n": [1, 2, 3],
    }


def test_a_backslash_in_sound_csv_is_a_backslash():
    frame = parse_table('path,n\n"C:\\",1\n"\\\\host\\a ""b""",2\n').frame
    assert frame["path"].tolist() == ["C:\\", '\\\\host\\a "b"']
