"""Share links: what they carry, what they never carry, and damaged ones."""

import base64
import json
import zlib
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import pytest

from dtengine.store.link import Link, unpack
from dtengine.store.view import View
from dtengine.study.choices import Choices
from tests.ui.harness import LINKS, Page


def packed(content, version="1"):
    text = content if isinstance(content, bytes) else json.dumps(content).encode()
    return {"v": version, "s": base64.urlsafe_b64encode(zlib.compress(text)).decode()}


def test_the_address_reopens_the_same_view():
    page = Page("watermelon_2").set("algorithm", "id3").set("criterion", "gini")
    page.unfold("editor").set("column", "色泽").press("Split here").set("max_depth", "2")
    again = Page(query=page.address)
    assert again.metrics == page.metrics
    assert "You chose this split" in again.text
    assert (again.value("criterion"), again.value("column")) == ("gini", "色泽")


def test_the_stored_links_of_version_1_open():
    """The book's exercise has seven leaves and 5/7; play tennis has Quinlan's five leaves."""
    book, table = (Page(query=LINKS[name]) for name in ("example_with_edits", "table"))
    assert (book.metrics["Validation accuracy"], book.metrics["Leaves"]) == ("71.4%", "7")
    assert (table.metrics["Leaves"], table.store.state.view.tab) == ("5", "evaluate")


def test_the_stored_links_of_version_2_open():
    """Zhou's root is 纹理, whose three leaves get 14 of the 17 melons right."""
    links = json.loads((Path(__file__).parents[1] / "store/links_v2.json").read_text())
    book, table = (Page(query=query) for query in links.values())
    assert (book.metrics["Training accuracy"], book.metrics["Leaves"]) == ("82.4%", "3")
    assert "rate ≤ 2%: a" in table.tab("Export").app.code[1].value
    assert table.tab("Data").app.dataframe[0].value["c2"][0] == "NA"


def test_an_uploaded_table_enters_a_link_only_when_asked():
    content = "Patients\ncode;born;dose;sick\n" + "".join(
        f"00{row % 3};{row + 13}/02/2020;{row},5;{'None' if row % 3 else 'Mild'}\n"
        for row in range(12)
    )
    page = Page().set("algorithm", "id3").upload(content).set("criterion", "gini").tab("Export")
    assert list(page.address) == ["own"]
    page.press("Make a link that contains the table")
    assert "contains the whole table" in page.text
    assert list(page.address) == ["own"]
    query = dict(parse_qsl(urlsplit(page.app.code[0].value).query))
    assert "Patients" not in unpack(query).table
    again = Page(query=query)
    assert again.metrics == page.metrics
    pd.testing.assert_frame_equal(
        *(each.tab("Data").app.dataframe[0].value for each in (page, again))
    )


def test_a_row_typed_for_prediction_stays_out_of_the_address():
    page = Page("iris").tab("Predict").set("row_number_petal_length", 1.234)
    assert "species: setosa" in page.text
    link = unpack(page.address)
    chosen = link.choices.but(starts=None, guesses=None)
    assert link.but(choices=chosen) == Link(
        "iris", choices=Choices("species"), view=View("predict")
    )
    assert "1.234" not in repr(link)


def test_a_large_table_is_offered_files_instead():
    table = pd.DataFrame(np.random.default_rng(0).random((600, 3)), columns=list("abc"))
    page = Page().upload(table).tab("Export")
    assert "Send the model file and the report" in page.text


@pytest.mark.parametrize(
    "query",
    [
        {"v": "1", "s": LINKS["table"]["s"][:-9]},
        {"v": "1", "s": "é!"},
        {"s": "abc"},
        {"v": "2", "s": "abc"},
        {"v": "3", "s": "abc"},
        {"v": "4", "s": "abc"},
        packed({"example": "iris", "choices": {"settings": {"max_depth": "deep"}}}, "2"),
        packed({"example": "iris", "choices": {"settings": {"rounds": 10**9}}}, "2"),
        packed({"example": "iris", "choices": {"settings": {"unheard_of": 1}}}, "2"),
        packed({"example": "iris", "view": {"mode": "sideways"}}, "2"),
        packed(b" " * 50_000_000),
        packed(b"[" * 100_000),
        packed([1]),
        packed({"example": "../README"}),
        packed({"example": "iris", "choices": {"max_depth": "deep"}}),
        packed({"example": "iris", "choices": {"cart.cp": float("nan")}}),
        packed({"example": "iris", "choices": {"rounds": 10**9}}),
        packed({"example": "iris", "choices": {"read.separator": "ab"}}),
        packed({"example": "iris", "focus": {"opened": 3}}),
    ],
)
def test_a_damaged_link_gets_a_message_and_a_working_page(query):
    page = Page(query=query)
    assert "the page shows its starting view" in page.text
    assert "Penguins" in page.text
