"""Workbooks, Parquet and ARFF, and the limits on every format."""

import datetime
import io
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
import xlwt
from pandas.testing import assert_frame_equal

from dtengine.runtime.errors import DataError
from dtengine.tables import ReadOptions, limits, parse_table, read_table
from tests.tables.files import edited, ods, parquet, written, xls, xlsx

MELONS = pd.read_csv(Path(__file__).parents[2] / "data/watermelon_3.csv")
MELON_ROWS = [list(MELONS), *MELONS.to_numpy().tolist()]


workbooks = pytest.mark.parametrize("save", [xlsx, xls, ods])


@workbooks
def test_a_workbook_gives_the_table_of_its_first_real_sheet(save):
    placed = [[], [None, "西瓜数据"], [], *([None, *row] for row in MELON_ROWS)]
    data = save({"notes": [["Read me"], ["first"]], "西瓜": placed, "other": [["a", "b"], [1, 2]]})
    table = parse_table(data, "wrong.csv")
    assert_frame_equal(table.frame, MELONS)
    assert (table.format, table.sheets) == (save.__name__, ("notes", "西瓜", "other"))
    assert (table.understood.sheet, table.understood.header_row) == ("西瓜", 4)
    assert read_table(data, sheet="other").to_dict("list") == {"a": [1], "b": [2]}
    with pytest.raises(DataError, match=r'no sheet "x".*"other"'):
        read_table(data, sheet="x")


@workbooks
def test_typed_cells_are_never_ambiguous(save):
    day = datetime.date(2024, 2, 1)
    rows = [["n", "when", "code"], [1.234, day, "007"], [2.345, day, "012"]]
    frame = read_table(save({"s": rows}))
    expected = {"n": [1.234, 2.345], "when": [pd.Timestamp(day)] * 2, "code": ["007", "012"]}
    assert frame.to_dict("list") == expected


def test_xls_texts_that_span_records_are_measured(monkeypatch):
    texts = [f"{i}" + "x瓜"[i % 2] * 3000 for i in range(10, 50)]
    data = xls({"s": [["a", "b"], *([text, texts[-1]] for text in texts)]})
    assert read_table(data)["a"].tolist() == texts
    size = sum(len(text.encode()) for text in [*texts, *[texts[-1]] * 40])
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", size - 1)
    with pytest.raises(DataError, match="unpacks"):
        read_table(data)


@pytest.mark.parametrize(
    "data",
    [*(save({"s": MELON_ROWS}) for save in (xlsx, xls, ods)), parquet(MELONS)],
    ids=["xlsx", "xls", "ods", "parquet"],
)
@pytest.mark.parametrize("share", [0.01, 0.5, 0.8])
def test_a_cut_off_file_is_refused(data, share):
    with pytest.raises(DataError, match="cut off"):
        read_table(data[: int(len(data) * share)])


def test_a_far_cell_is_named_before_the_sheet_is_loaded():
    sheet, end = "xl/worksheets/sheet1.xml", b"</sheetData>"
    data = xlsx({"s": MELON_ROWS, "fine": MELON_ROWS})
    far = edited(data, sheet, end, b'<row><c r="CV1048576"><v>1</v></c></row>' + end)
    with pytest.raises(DataError, match="CV1048576"):
        read_table(far)
    assert_frame_equal(read_table(far, sheet="fine"), MELONS)
    only_styled = edited(data, sheet, end, b'<row><c r="CV1048576" s="0"/></row>' + end)
    assert_frame_equal(read_table(only_styled), MELONS)


def test_a_far_cell_in_ods_is_found_through_repeats():
    rows = (
        b'<table:table-row table:number-rows-repeated="999998">'
        b"<table:table-cell/></table:table-row>"
        b'<table:table-row><table:table-cell table:number-columns-repeated="99"/>'
        b'<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    )
    data = edited(ods({"s": [["a"]]}), "content.xml", b"</table:table>", rows + b"</table:table>")
    with pytest.raises(DataError, match="CV1000000"):
        read_table(data)


def test_far_cells_in_xls_add_up_over_the_sheets():
    book = xlwt.Workbook()
    for name in "ab":
        book.add_sheet(name).write(65535, 99, 1)
    with pytest.raises(DataError, match=r"number 2.*CV65536"):
        read_table(written(book.save))


def test_a_near_stray_cell_is_left_out_by_name():
    table = parse_table(xlsx({"s": [*MELON_ROWS, *[[]] * 50, [None] * 20 + ["x"]]}))
    assert_frame_equal(table.frame, MELONS)
    assert any(note.warning and "row 69" in note.text for note in table.notes)


@pytest.mark.parametrize(
    "save", [xlsx, xls, ods, lambda sheets: parquet({"a": sheets["s"][0] * 200})]
)
def test_repeated_text_counts_at_its_unpacked_size(save, monkeypatch):
    data = save({"s": [["x" * 10_000]] * 200})
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(DataError, match="unpacks"):
        read_table(data)


@pytest.mark.parametrize(
    ("limit", "size", "named"),
    [("MAX_ROWS", 16, "rows"), ("MAX_COLUMNS", 9, "columns"), ("MAX_CELLS", 169, "cells")],
)
def test_a_table_at_a_limit_is_read_and_one_past_it_is_not(monkeypatch, limit, size, named):
    for data in (MELONS.to_csv(index=False).encode(), xlsx({"s": MELON_ROWS}), parquet(MELONS)):
        monkeypatch.setattr(limits, limit, size + 1)
        assert_frame_equal(read_table(data), MELONS)
        monkeypatch.setattr(limits, limit, size)
        with pytest.raises(DataError, match=f"limit of {size} {named}"):
            read_table(data)


def test_a_large_file_is_refused_unread(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    stream = io.BytesIO(b"a,b\n" * 100)
    with pytest.raises(DataError, match="larger than the limit"):
        read_table(stream)
    assert stream.tell() == 11


def test_parquet_keeps_its_types():
    grades = pd.Categorical(["low", "high"], ["low", "high"], ordered=True)
    data = parquet(
        {
            "small": pa.array([1, None], pa.int8()),
            "price": [Decimal("1.234"), Decimal("2.5")],
            "day": [datetime.date(2024, 2, 1)] * 2,
            "flag": [True, False],
            "grade": pa.array(grades),
            "nested": [[1], [2]],
        }
    )
    table = parse_table(data)
    expected = {
        "small": [1, None],
        "price": [1.234, 2.5],
        "day": pd.to_datetime(["2024-02-01"] * 2).as_unit("us"),
        "flag": ["true", "false"],
        "grade": grades,
    }
    assert_frame_equal(table.frame, pd.DataFrame(expected))
    assert [note.warning and "nested" in note.text for note in table.notes] == [True]
    as_text = parse_table(data, options=ReadOptions(kinds=(("price", "category"),)))
    assert as_text.frame["price"].tolist() == ["1.234", "2.5"]


ARFF = r"""% A comment
@RELATION 'my weather'
@attribute outlook {sunny, 'light rain', never}
@attribute 'wind speed' REAL
@attribute class{4,2}
@attribute note string
@attribute day date "dd/MM/yyyy"
@data
'light rain', 1.234, 2, 'it\'s, ok', 01/02/2024 % why not
?,?,4,x,?
{1 7, 3 y, 4 03/02/2024}
"""


def test_arff_follows_its_declarations():
    expected = {
        "outlook": pd.Categorical(["light rain", None, "sunny"], ["sunny", "light rain", "never"]),
        "wind speed": [1.234, None, 7],
        "class": pd.Categorical(["2", "4", "4"], ["4", "2"]),
        "note": ["it's, ok", "x", "y"],
        "day": pd.to_datetime(["2024-02-01", None, "2024-02-03"]).as_unit("us"),
    }
    assert_frame_equal(read_table(ARFF.encode()), pd.DataFrame(expected))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("hail,1,2,x,?", '"hail" on line 12'),
        ("sunny,fast,2,x,?", '"fast" on line 12'),
        ("sunny,1", "Line 12 has 2 values"),
        ("{9 1}", "Line 12"),
    ],
)
def test_arff_that_breaks_its_declarations_is_refused(line, cause):
    with pytest.raises(DataError, match=cause):
        read_table((ARFF + line).encode())


def test_arff_is_counted_before_its_rows_are_read(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    assert len(read_table((ARFF + "\n% the end\n").encode())) == 3
    with pytest.raises(DataError, match="limit of 3 rows"):
        read_table((ARFF + "a row that would be refused").encode())
