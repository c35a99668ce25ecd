"""Sheets, the many ways to write their XML, merged cells and formulas."""

import datetime
import io
import re
import sys
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
import xlwt
from pandas.testing import assert_frame_equal

from dtengine.runtime.errors import DataError
from dtengine.tables import limits, parse_table, read_table
from tests.tables.files import edited, ods, written, xls, xlsx
from tests.tables.notes import warnings_of

MELONS = pd.read_csv(Path(__file__).parents[3] / "data/watermelon_3.csv")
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


def test_a_near_stray_cell_is_left_out_by_name():
    table = parse_table(xlsx({"s": [*MELON_ROWS, *[[]] * 50, [None] * 20 + ["x"]]}))
    assert_frame_equal(table.frame, MELONS)
    assert any(note.warning and "row 69" in note.text for note in table.notes)


SHEET = "xl/worksheets/sheet1.xml"
FRAME = pd.DataFrame(
    {
        "name": [f"<{n % 7} 瓜>" for n in range(60)],
        "n": range(60),
        "x": [n / 8 for n in range(60)],
        "day": pd.date_range("2024-01-01", periods=60, unit="us"),
    }
)
WAYS_TO_WRITE = {
    "plain": lambda xml: xml,
    "prefixed": lambda xml: re.sub(rb"<(/?)(\w)", rb"<\1x:\2", xml).replace(b"xmlns=", b"xmlns:x="),
    "no cell addresses": lambda xml: re.sub(rb'<c r="\w+"', b"<c", xml),
    "no addresses": lambda xml: re.sub(rb' r="\w+"', b"", xml),
    "apostrophes": lambda xml: xml.replace(b'"', b"'"),
    "indented": lambda xml: re.sub(rb"<(c|row) ", rb"\r\n\t<\1\n  ", xml),
    "address last": lambda xml: re.sub(rb'<c( r="\w+")([^>]*)', rb'<c\2 note="a>b"\1', xml),
    "comments": lambda xml: xml.replace(b"<v>", b'<!-- </row><c r="XFD9"><v>1</v></c> --><v>'),
}


def by_xlsxwriter(fill):
    def save(stream):
        with xlsxwriter.Workbook(stream, {"default_date_format": "yyyy-mm-dd"}) as book:
            fill(book.add_worksheet("s"))

    return written(save)


def rewritten(data, change):
    xml = zipfile.ZipFile(io.BytesIO(data)).read(SHEET)
    return edited(data, SHEET, xml, change(xml))


@pytest.mark.parametrize("way", WAYS_TO_WRITE)
def test_the_table_is_the_same_however_the_xml_is_written(way):
    with pd.ExcelWriter(file := io.BytesIO(), engine="xlsxwriter") as writer:
        FRAME.to_excel(writer, sheet_name="s", index=False)
    data = rewritten(file.getvalue(), WAYS_TO_WRITE[way])
    assert_frame_equal(read_table(data), FRAME)


@pytest.mark.parametrize("way", WAYS_TO_WRITE)
def test_a_formula_is_placed_however_the_xml_is_written(way):
    data = rewritten(xlsx({"s": with_formulas("=A1")}), WAYS_TO_WRITE[way])
    assert "B3 (and 1 more) has no saved result" in warnings_of(parse_table(data))


def test_a_far_cell_within_the_limits_is_left_out_by_its_row():
    far = b'<row r="90000"><c r="Z90000"><v>1</v></c></row></sheetData>'
    data = edited(xlsx({"s": [list("abcd"), *[range(4)] * 20]}), SHEET, b"</sheetData>", far)
    table = parse_table(data)
    assert table.frame.shape == (20, 4)
    assert "row 90000" in warnings_of(table)


def test_the_size_that_a_sheet_declares_is_not_believed():
    data = edited(xlsx({"s": [["a", "b"], [1, 2]]}), SHEET, b'"A1:B2"', b'"A1:AZ1048576"')
    assert read_table(data).shape == (1, 2)


def test_a_slow_workbook_is_given_up(monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORKBOOK_SECONDS", 0.001)
    with pytest.raises(DataError, match="not read within"):
        read_table(xlsx({"s": MELON_ROWS}))


def test_a_process_that_cannot_start_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "no-python"))
    with pytest.raises(DataError, match="process that reads workbooks"):
        read_table(xlsx({"s": MELON_ROWS}))


@pytest.mark.skipif(sys.platform == "win32", reason="it has no resource module")
def test_a_workbook_is_read_where_memory_cannot_be_capped(monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import resource\ndef decline(*_): raise ValueError\nresource.setrlimit = decline\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert_frame_equal(read_table(xlsx({"s": MELON_ROWS})), MELONS)


def test_shared_text_counts_for_each_cell_that_shows_it(monkeypatch):
    data = by_xlsxwriter(lambda sheet: sheet.write_column(0, 0, ["x" * 10_000] * 200))
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(DataError, match="unpacks"):
        read_table(data)


def merged_in_xlsx(rows):
    def fill(sheet):
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        sheet.merge_range("A2:A31", "a")

    return by_xlsxwriter(fill)


def merged_in_xls(rows):
    sheet = (book := xlwt.Workbook()).add_sheet("s")
    sheet.write(0, 0, "g")
    sheet.write_merge(1, 30, 0, 0, "a")
    for number, row in enumerate(rows):
        sheet.write(number, 1, row[1])
    return written(book.save)


def merged_in_ods(rows):
    value = b'office:string-value="a"'
    return edited(
        ods({"s": rows}), "content.xml", value, value + b' table:number-rows-spanned="30"'
    )


@pytest.mark.parametrize("save", [merged_in_xlsx, merged_in_xls, merged_in_ods])
def test_a_value_merged_down_belongs_to_each_row(save):
    rows = [["g", "n"], ["a", 0], *([None, n] for n in range(1, 32))]
    assert read_table(save(rows))["g"].fillna("gap").tolist() == ["a"] * 30 + ["gap"] * 2


def with_formulas(formula):
    return [["a", "b", "c"], [1, 2, 3], [4, formula, 6], [7, formula, 9], [1, 5, 1]]


def unsaved_by_xlsxwriter(value=0):
    def fill(sheet):
        for number, row in enumerate(with_formulas("=A1")):
            sheet.write_row(number, 0, row)
        sheet.write_formula("B4", "=A1", None, value)

    return by_xlsxwriter(fill)


def unsaved_in_ods(content=b""):
    data = ods({"s": with_formulas(77)})
    cell = rb'<table:table-cell [^>]*"77"[^>]*>.*?</table:table-cell>'
    xml = zipfile.ZipFile(io.BytesIO(data)).read("content.xml")
    bare = b'<table:table-cell table:formula="of:=[.A1]">%b</table:table-cell>' % content
    return edited(data, "content.xml", xml, re.sub(cell, bare, xml))


@pytest.mark.parametrize(
    "save",
    [
        lambda: xlsx({"s": with_formulas("=A1")}),
        lambda: xls({"notes": [], "s": with_formulas(xlwt.Formula("A1"))}),
        unsaved_by_xlsxwriter,
        unsaved_in_ods,
    ],
    ids=["openpyxl", "xlwt", "xlsxwriter", "ods"],
)
def test_a_formula_that_was_never_calculated_is_missing_and_named(save):
    table = parse_table(save())
    assert table.frame["b"].fillna(-1).tolist() == [2, -1, -1, 5]
    assert "B3 (and 1 more) has no saved result" in warnings_of(table)


def test_results_that_are_zero_or_empty_are_results():
    calculated = edited(unsaved_by_xlsxwriter(), "xl/workbook.xml", b' fullCalcOnLoad="1"', b"")
    empty = edited(calculated, SHEET, b'"B4"><f>A1</f><v>0', b'"B4" t="str"><f>A1</f><v>')
    for data, results in (
        (calculated, [0, 0]),
        (empty, [0, -1]),
        (unsaved_in_ods(b"<text:p/>"), [-1, -1]),  # as LibreOffice saves ""
    ):
        table = parse_table(data)
        assert table.frame["b"].fillna(-1).tolist() == [2, *results, 5]
        assert not warnings_of(table)


def test_a_zero_beside_results_that_a_script_gave_is_kept_and_named():
    table = parse_table(unsaved_by_xlsxwriter(8))
    assert table.frame["b"].tolist() == [2, 0, 8, 5]
    assert "B3 was read as 0" in warnings_of(table)


def test_numbers_formatted_with_leading_zeros_are_codes():
    book = openpyxl.Workbook()
    book.active.append([None, "stock", "long", "n"])
    for number in range(40):
        book.active.append([None, 600_000 if number else 1, 123, number])
        book.active.cell(number + 2, 2).number_format = "000000"
        book.active.cell(number + 2, 3).number_format = "000"
    expected = {"stock": ["000001"] + ["600000"] * 39, "long": [123] * 40, "n": [*range(40)]}
    assert read_table(written(book.save)).to_dict("list") == expected


def test_hidden_sheets_and_charts_are_passed_over():
    def save(stream):
        with xlsxwriter.Workbook(stream, {"default_date_format": "yyyy-mm-dd"}) as book:
            chart = book.add_chart({"type": "bar"})
            chart.add_series({"values": "=shown!A2:A3"})
            book.add_chartsheet("chart").set_chart(chart)
            for name in ("hidden", "shown"):
                sheet = book.add_worksheet(name)
                sheet.write_column(0, 0, [name, datetime.date(2024, 1, 2)])
            book.get_worksheet_by_name("hidden").hide()

    table = parse_table(written(save))
    assert table.sheets == ("hidden", "shown")
    assert table.frame.to_dict("list") == {"shown": [pd.Timestamp("2024-01-02")]}


@pytest.mark.parametrize("error", [b"#DIV/0!", b"#N/A", b"Err:502", b"#WERT!"])
@pytest.mark.parametrize("value", [b'"float" office:value="0"', b'"string" office:string-value=""'])
def test_an_error_in_ods_is_a_gap(error, value):
    data = ods({"s": with_formulas(77)})
    cell = b'<table:table-cell table:formula="of:=1/0" office:value-type=%b><text:p>%b</text:p>'
    xml = zipfile.ZipFile(io.BytesIO(data)).read("content.xml")
    changed = re.sub(rb'<table:table-cell [^>]*"77"[^>]*>.*?</text:p>', cell % (value, error), xml)
    frame = read_table(edited(data, "content.xml", xml, changed))
    assert frame["b"].fillna(-1).tolist() == [2, -1, -1, 5]


@workbooks
def test_a_list_of_fields_gives_way_to_the_table_that_it_describes(save):
    fields = [["Field", "Type", "Meaning"], *([name, "text", "As named"] for name in MELONS)]
    sheets = {"fields": fields, "first": MELON_ROWS + MELON_ROWS[1:] * 3}
    table = parse_table(save(sheets | {"second": MELON_ROWS + MELON_ROWS[1:] * 6}))
    assert table.understood.sheet == "first"


def test_times_and_durations_are_seconds():
    rows = [[datetime.time(10, 53), datetime.timedelta(hours=hours)] for hours in (41.5, 2, -0.5)]
    frame = read_table(xlsx({"s": [["at", "took"], *rows]}))
    assert frame.to_dict("list") == {"at": [39_180] * 3, "took": [149_400, 7200, -1800]}
