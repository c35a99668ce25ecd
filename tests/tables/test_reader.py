"""The ways in, their options and their refusals."""

import io
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from dtengine.runtime.errors import DataError
from dtengine.tables import ReadOptions, parse_table, read_table

ROOT = Path(__file__).parents[2]
SAMPLES = sorted([*ROOT.glob("data/*.csv"), *ROOT.glob("tests/reference/*.csv")])


def by_name(path):
    return path.stem


@pytest.mark.parametrize("path", SAMPLES, ids=by_name)
def test_a_clean_file_reads_as_in_pandas_with_nothing_to_report(path):
    table = parse_table(path.read_bytes())
    assert_frame_equal(table.frame, pd.read_csv(path))
    assert (table.notes, table.questions) == ((), ())


def test_what_was_understood_is_reported_and_can_be_given_back():
    data = "Report\n\nsize;kind\n1,5;a\n?;b\n2;-\n".encode("utf-16")
    table = parse_table(data)
    used = table.understood
    assert (used.separator, used.header_row, used.decimal) == (";", 3, ",")
    assert (used.encoding.lower(), used.missing) == ("utf-16", ("-", "?"))
    assert_frame_equal(parse_table(data, options=used).frame, table.frame)


def test_each_guess_can_be_overruled():
    data = "é,x:b\n1,5:-9\n2,5:7\n".encode("cp850")
    frame = read_table(data, encoding="cp850", separator=":", decimal=",", missing=[-9])
    assert_frame_equal(frame, pd.DataFrame({"é,x": [1.5, 2.5], "b": [None, 7.0]}))
    assert read_table(b"a,b\nc,d\n1,2\n", header_row=2).to_dict("list") == {"c": [1], "d": [2]}
    assert read_table(b"a,b\nc,d\n", header_row=0)["column 1"].tolist() == ["a", "c"]


def test_paths_bytes_and_open_files_are_alike():
    path = ROOT / "data/iris.csv"
    for source in (path, str(path), io.BytesIO(path.read_bytes()), io.StringIO(path.read_text())):
        assert_frame_equal(read_table(source), pd.read_csv(path))


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (b"", {}, "empty"),
        (b"\xef\xbb\xbf", {}, "empty"),
        (b",,\n,,\n", {}, "empty"),
        (b"a,b\n", {}, "no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "binary"),
        (b'[{"a": 1, "b": 2}]', {}, "JSON"),
        (b"<html><table><tr><td>1", {}, "web page"),
        ("a,b\n1,瓜\n".encode("gbk"), {"encoding": "utf-8"}, "not valid utf-8"),
        (b"a,b\n1,2\n", {"encoding": "klingon"}, "no encoding"),
        (b"a,b\n1,2\n", {"header_row": 9}, "Row 9"),
        (b"a,b\n1,2\n", {"separator": "::"}, "one character"),
        (b"a,b\n1,2\n", {"kinds": {"a": "colour"}}, "Choose from"),
    ],
)
def test_what_is_not_a_table_is_refused_with_its_cause(data, options, cause):
    with pytest.raises(DataError, match=cause):
        read_table(data, **options)


def test_options_can_key_a_cache():
    assert len({ReadOptions(), ReadOptions(), ReadOptions(kinds=(("a", "date"),))}) == 2


@pytest.mark.parametrize("other", ["2.5", "$2.5"])
def test_a_numeric_marker_matches_however_it_is_written(other):
    table = read_table(f"a,y\n-999.00,x\n{other},y\n".encode(), missing=[-999])
    assert table["a"].fillna(0).tolist() == [0, 2.5]
