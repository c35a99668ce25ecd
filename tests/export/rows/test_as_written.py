"""Rows that are handed back have the cells that the file had."""

import csv
import datetime
import io

import numpy as np
import openpyxl
import pytest

from dtengine.export.documents.report_data import ReportData
from dtengine.export.rows.row_list import rows_as_written, segment_rows, selected_rows
from dtengine.export.workbook.book import to_workbook
from dtengine.model.nodes import Node
from dtengine.runtime.memo import Memo
from dtengine.study.choices import AboutTarget, Choices
from dtengine.study.findings import segments_of
from dtengine.study.selection import select_rows
from dtengine.study.setup import Setup
from dtengine.tables import parse_table

pytestmark = pytest.mark.filterwarnings("ignore:.* extension is not supported")  # data bars

HEADER = ["phone", "plan", "share", "change", "since", "weight", "note", "Row", "price"]
ROWS = [
    [
        f"+44207946{n:04}",
        ("Basic", "basic", "Gold", "NA")[n % 4],
        "n/a" if n == 7 else f"{n}.50%",
        f"{n - 20:+}",
        "unknown" if n == 9 else f"{13 + n % 15}/04/2023",
        f"{900 + n} g" if n != 5 else "1.2 kg",
        "=1+1" if n % 2 else "",
        str(n % 3),
        f"${1000 + 25 * n:,}.00",
    ]
    for n in range(48)
]


@pytest.fixture(scope="module")
def priced():
    """The price has become two classes. The title is no row of the table."""
    file = io.StringIO()
    csv.writer(file).writerows([["Prices in April"], [], HEADER, *ROWS])
    table = parse_table(file.getvalue().encode())
    about = {"price": AboutTarget(task="classification", above="median")}
    setup = Setup(table.frame, Choices(target="price", by_target=about), Memo())
    study = setup.study()
    return table, setup, study, study.fit(setup.config())


def lines_of(content, separator=","):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig")), delimiter=separator))


def test_listed_rows_have_their_own_text_and_no_formula(priced):
    table, setup, study, fit = priced
    segments = segments_of(study, fit, setup.positive)
    in_root = lines_of(segment_rows(table, study, fit, segments, Node(fit.tree, 0)))
    selected = lines_of(selected_rows(table, study, fit, select_rows(study, fit, setup.positive)))
    assert len(in_root) == 1 + len(ROWS) > len(selected) > 1
    for (header, *lines), n_added in (in_root, 4), (selected, 3):
        assert header[0] == "row (2)" and header[n_added:] == HEADER
        for line in lines:
            written = ROWS[int(line[0]) - 1]
            assert line[n_added:] == [f"'{c}" if c.startswith(("+", "=")) else c for c in written]


def test_a_file_with_semicolons_comes_back_with_them_and_one_decimal_mark():
    table = parse_table(b"size;kind\n1,50;a\n2,25;b\n3,00;a\n")
    listed = rows_as_written(table, np.array([2, 0]), {"probability": [0.5, 0.25]})
    assert lines_of(listed, ";")[1:] == [["3", "0,5", "3,00", "a"], ["1", "0,25", "1,50", "a"]]


def test_rows_that_the_reader_left_out_do_not_shift_the_others():
    table = parse_table(b"shop,sales\na,01\nb,02\n\nshop,sales\nc,03\nd,04\nTotal,10\n")
    assert table.frame["shop"].tolist() == list("abcd")
    assert lines_of(rows_as_written(table, np.array([3]), {}))[1] == ["4", "d", "04"]


def test_the_workbook_keeps_numbers_where_that_loses_nothing_and_text_elsewhere(priced):
    table, setup, study, fit = priced
    book = to_workbook(ReportData.of(setup, study, fit, "Prices", table))
    header, *lines = openpyxl.load_workbook(io.BytesIO(book))["Scored rows"].rows
    names = [cell.value for cell in header]
    assert names[0] == "Row (2)" and names[-len(HEADER) :] == HEADER
    for line in lines:
        n, cells = line[0].value - 1, dict(zip(names, line, strict=True))
        assert {name: cells[name].value for name in HEADER} == {
            "phone": ROWS[n][0],
            "plan": ROWS[n][1],
            "share": "n/a" if n == 7 else pytest.approx((n + 0.5) / 100),
            "change": n - 20,
            "since": "unknown" if n == 9 else datetime.datetime(2023, 4, 13 + n % 15),
            "weight": "1.2 kg" if n == 5 else 900 + n,
            "note": ROWS[n][6] or None,
            "Row": n % 3,
            "price": 1000 + 25 * n,
        }
        assert cells["note"].data_type != "f"
        assert cells["price"].number_format == '"$"General'
        assert cells["weight"].number_format == 'General" g"'
        assert cells["change"].number_format.startswith("+General;")
