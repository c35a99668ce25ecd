"""HTML tables."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from dtengine.runtime.errors import DataError
from dtengine.tables import limits, parse_table, read_table

FRAME = pd.DataFrame({"size": [0.5, 1.5, 3.0], "code": ["007", "012", "100"], "瓜": list("<&青")})
TABLE = FRAME.to_html(index=False)


@pytest.mark.parametrize(
    "page",
    [
        TABLE,
        TABLE.upper().replace("SIZE", "size").replace("CODE", "code"),
        TABLE.replace("</td>", "").replace("</tr>", ""),
        f'<?xml version="1.0" encoding="utf-8"?><html><body>{TABLE}</body></html>',
        f"<!DOCTYPE html><h1>Report</h1><table><tr><td>Menu</td><td>{TABLE}</td></tr></table>",
    ],
    ids=["bare", "capitals", "no end tags", "xhtml", "nested"],
)
def test_the_table_is_found_on_its_page(page):
    assert_frame_equal(read_table(page.encode()), FRAME)


def test_a_page_in_another_encoding():
    assert_frame_equal(read_table(TABLE.encode("utf-16")), FRAME)


def test_merged_cells_keep_the_others_in_their_columns():
    table = parse_table(
        "<table><tr><td colspan=3>Sales<tr><th>region<th>unit<br>price<th>n"
        "<tr><td rowspan=2><b>North</b><td>1,200.5<td>1<tr><td>&nbsp;<td>2"
        "<tr><td colspan=2>South<td>3</table>"
    )
    expected = {"region": ["North", "North", "South"], "unit price": [1200.5, 0, 0], "n": [1, 2, 3]}
    assert table.frame.fillna(0).to_dict("list") == expected


def test_rows_are_never_lost_silently(monkeypatch):
    for page in (TABLE[:-60], TABLE.replace("0.5", "<div>" * 300)):
        with pytest.raises(DataError, match="cut off"):
            parse_table(page)
    monkeypatch.setattr(limits, "MAX_HTML_BYTES", 100)
    with pytest.raises(DataError, match="limit"):
        parse_table(TABLE)
