"""Files that are too large or cut off, in every format."""

import io
import sys
from pathlib import Path

import pandas as pd
import pytest
import xlwt
from pandas.testing import assert_frame_equal

from dtengine.runtime.errors import DataError
from dtengine.tables import limits, read_table
from tests.tables.files import edited, ods, parquet, written, xls, xlsx

MELONS = pd.read_csv(Path(__file__).parents[2] / "data/watermelon_3.csv")
MELON_ROWS = [list(MELONS), *MELONS.to_numpy().tolist()]
needs_a_cap = pytest.mark.skipif(sys.platform != "linux", reason="memory cannot be capped")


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


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (b"J900000", "reaches cell J900000"),
        pytest.param(b"CA1048576", "memory. A stray", marks=needs_a_cap),
        (b"XFD1048576", "memory. A stray"),
    ],
)
def test_a_far_cell_is_refused_and_other_sheets_are_still_read(cell, cause):
    sheet, end = "xl/worksheets/sheet1.xml", b"</sheetData>"
    data = xlsx({"s": MELON_ROWS, "fine": MELON_ROWS})
    far = edited(data, sheet, end, b'<row><c r="%b"><v>1</v></c></row>' % cell + end)
    with pytest.raises(DataError, match=cause):
        read_table(far)
    assert_frame_equal(read_table(far, sheet="fine"), MELONS)
    only_styled = edited(data, sheet, end, b'<row><c r="CV1048576" s="0"/></row>' + end)
    assert_frame_equal(read_table(only_styled), MELONS)


@pytest.mark.parametrize(("gap", "cause"), [(8, "I1000000"), (999, "stray cell")])
def test_a_far_cell_in_ods_is_found_through_repeats(gap, cause):
    rows = (
        b'<table:table-row table:number-rows-repeated="999998">'
        b"<table:table-cell/></table:table-row>"
        b'<table:table-row><table:table-cell table:number-columns-repeated="%d"/>'
        b'<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    ) % gap
    data = edited(ods({"s": [["a"]]}), "content.xml", b"</table:table>", rows + b"</table:table>")
    with pytest.raises(DataError, match=cause):
        read_table(data)


def test_a_far_cell_in_xls_is_named():
    book = xlwt.Workbook()
    sheet = book.add_sheet("s")
    sheet.write(0, 0, "a")
    sheet.write(65535, 129, 1)
    with pytest.raises(DataError, match="DZ65536"):
        read_table(written(book.save))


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
