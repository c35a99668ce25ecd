"""What an SPSS file declares, on the page."""

from urllib.parse import parse_qsl, urlsplit

import pandas as pd

from dtengine.store.link import unpack
from tests.tables.files import spss, weighted_by
from tests.ui.harness import Page

# One row in three says yes, but it stands for 8 people of 10.
SURVEY = pd.DataFrame({"q1": [1, 1, 1, 2, 2, 2], "y": [1, 0, 0, 0, 0, 0], "w": [8, 1, 1, 1, 1, 1]})
WEIGHTED = weighted_by(spss(SURVEY, column_labels={"q1": "Do you own <b>a car</b>?"}))


def test_the_weight_variable_weights_the_rows_until_it_is_turned_off():
    page = Page().upload(WEIGHTED, "survey.sav")
    assert (page.value("weight"), page.value("columns")) == ("w", ["q1"])
    assert "weighted by w, as the file declares" in page.text
    assert page.metrics["Leaves"] == "2"
    page.set("weight", "")
    assert (page.value("weight"), page.value("columns")) == ("", ["q1"])
    assert "as the file declares" not in page.text


def test_labels_stand_beside_the_names_also_in_a_link():
    page, shown = Page().upload(WEIGHTED, "survey.sav"), "q1 · Do you own <b>a car</b>?"
    assert shown in page.widget("target").options
    assert shown in page.text
    assert shown in page.tab("Data").text
    page.tab("Export").press("Make a link that contains the table")
    query = dict(parse_qsl(urlsplit(page.app.code[0].value).query))
    assert unpack(query).choices.guesses.left_out == ("w",)
    again = Page(query=query)
    assert (again.value("weight"), again.metrics) == ("w", page.metrics)
    assert shown in again.widget("target").options
