"""One table of results gives the same figures to programs and to people."""

import io

import pandas as pd
import pytest
from lxml import html
from pptx import Presentation

from dtengine.evaluate.results.importance_table import importance_table
from dtengine.evaluate.results.segment_table import segment_frame, segment_table
from dtengine.export.deck.presentation import to_deck
from dtengine.export.documents.report import to_report
from dtengine.runtime.language import speaking
from tests.export.documents.test_handing_over import (
    TEST,
    TRAINING,
    book_of,
    briefing_of,
    leavers,
    table_in,
)

pytestmark = pytest.mark.filterwarnings("ignore:.* extension is not supported")  # data bars
MEASURES = "rows rate low high lift positives share cumulative_share captured".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def plans():
    return briefing_of(leavers(*TRAINING, *TEST), 100)


def test_programs_get_the_same_names_in_every_language(plans):
    with speaking("zh_CN"):
        frame = segment_frame(plans.segments)
    assert [*frame] == ["rule", *MEASURES, *(f"test_{name}" for name in MEASURES), "verdict"]
    assert frame.index.name == "leaf"
    assert frame["test_rate"].tolist() == [15 / 20, 5 / 80]


def test_people_get_titles_and_rounded_numbers(plans):
    table = segment_table(plans.segments, [1]).only("number", "rows", "rate", "mean", "lift")
    assert table.titles[:4] == ["#", "Training rows", "Training rate", "Training lift"]
    # 15 of 150 against 55 of 200, and 5 of 80 against 20 of 100.
    assert table.texts == [["2", "150", "10.0%", "0.36×", "80", "6.2%", "0.31×"]]


def test_a_target_that_can_be_negative_shows_no_lift():
    frame = pd.DataFrame({"x": [1, 2] * 20, "y": [-5.5, 7.5] * 20})
    segments = briefing_of(frame, about={"task": "regression"}).segments
    assert segment_table(segments, [0]).only("mean", "lift").titles == ["Training mean"]
    assert segment_frame(segments)["lift"].isna().all()


def test_the_report_the_workbook_and_the_deck_list_the_same_rules():
    report_data = briefing_of(leavers(*TRAINING), algorithm="rules")
    # Laplace's estimate is 136 of 152. The default class covers the monthly plan.
    expected = {("IF plan = yearly THEN left = no", "150", "89.5%")}
    lines = html.fromstring(to_report(report_data)).xpath("//table[tr/th = 'Confidence']/tr[td]")
    assert {tuple(cell.text for cell in line[1:]) for line in lines} == expected
    slide = Presentation(io.BytesIO(to_deck(report_data))).slides[2]
    _header, *rows = next(shape.table for shape in slide.shapes if shape.has_table).rows
    assert {tuple(cell.text for cell in row.cells)[1:] for row in rows} == expected
    listed = table_in(book_of(report_data)["Rules"], "#")[["Rule", "Training rows", "Confidence"]]
    assert {(rule, str(n), f"{share:.1%}") for rule, n, share in listed.values} == expected


def test_unused_features_come_last_or_not_at_all():
    frame = leavers(*TRAINING)
    frame.insert(0, "noise", [1, 2, 3, 4, 5] * 40)
    model = briefing_of(frame).fit.model
    assert importance_table(model, "gini").only("feature", "importance").texts == [
        ["plan", "100.0%"]
    ]
    assert importance_table(model, "gini", with_unused=True).column("place").values == [1, 0]
