"""The files that are handed over show the target's unit, and their cells stay numbers."""

import re
import sqlite3
from datetime import timedelta

import pandas as pd
import pytest

from dtengine import GradientBoostedRegressor, read_table
from dtengine.evaluate.results.segment_table import segment_file
from dtengine.export.documents.report import to_report
from dtengine.export.scored import read_for_model, scored_table
from tests.export.documents.test_handing_over import book_of, briefing_of, slides_of
from tests.study.test_target_units import TARGETS, fitted, table_of

pytestmark = pytest.mark.filterwarnings("ignore:.* extension is not supported")  # data bars


def briefing_for(table):
    return briefing_of(table, about={"task": "regression"})


def cells_of_report(report_data):
    return re.sub("(<[^>]*>)+", "|", to_report(report_data))


def cell_under(sheet, heading):
    found = next(cell for row in sheet.iter_rows() for cell in row if cell.value == heading)
    return sheet.cell(found.row + 1, found.column)


@pytest.mark.parametrize(
    ("kind", "highest", "form", "error", "error_form"),
    [
        ("duration", timedelta(hours=26), "[h]:mm:ss", timedelta(minutes=1), "[h]:mm:ss"),
        ("time", timedelta(hours=17.5), "[h]:mm:ss", timedelta(minutes=30), "[h]:mm:ss"),
        ("percent", pytest.approx(0.12), "0.00%", pytest.approx(1), '#,##0.00" points"'),
        ("money", 1212.5, '"$"#,##0', 12.5, '"$"#,##0'),
        ("weight", pytest.approx(8), '#,##0.00" kg"', pytest.approx(0.1), '#,##0.00" kg"'),
    ],
)
def test_a_workbook_holds_numbers_in_the_unit(kind, highest, form, error, error_form, tmp_path):
    book = book_of(briefing_for(table_of(kind, tmp_path)))
    for sheet, heading in ("Segments", "Training mean"), ("Scored rows", "Prediction"):
        cell = cell_under(book[sheet], heading)
        assert (cell.value, cell.number_format) == (highest, form)
    rmse = cell_under(book["Summary"], "RMSE")
    assert (rmse.value, rmse.number_format) == (error, error_form)


def test_a_workbooks_actual_times_are_numbers_like_its_predictions(tmp_path):
    sheet = book_of(briefing_for(table_of("duration", tmp_path)))["Scored rows"]
    assert cell_under(sheet, "y").value == timedelta(hours=25, minutes=59)


def test_negative_durations_stay_in_seconds_since_excel_cannot_show_them(tmp_path):
    cells = "a,-0:10:00\na,-0:12:00\nb,0:30:00\nb,0:32:00\n"
    (path := tmp_path / "delays.csv").write_text("group,y\n" + cells * 10)
    cell = cell_under(book_of(briefing_for(read_table(path)))["Segments"], "Training mean")
    assert (cell.value, cell.number_format) == (31 * 60, '#,##0" s"')


def test_the_file_of_segments_gives_each_mean_both_ways(tmp_path):
    frame = segment_file(briefing_for(table_of("time", tmp_path)).segments)
    assert frame[["mean", "mean_with_unit"]].values.tolist()[0] == [63_000, "17:30:00"]


def test_a_time_of_day_has_no_lift(tmp_path):
    for kind, has_lift in ("time", False), ("duration", True):
        assert ("|Lift|" in cells_of_report(briefing_for(table_of(kind, tmp_path)))) == has_lift


@pytest.mark.parametrize("kind", TARGETS)
def test_the_report_and_the_deck_write_the_unit(kind, tmp_path):
    report_data, (_, mean, _, error) = briefing_for(table_of(kind, tmp_path)), TARGETS[kind]
    cells = cells_of_report(report_data)
    assert f"|{mean} (" in cells and f"|99%|{error}|" in cells
    frames = (
        s.text_frame for slide in slides_of(report_data) for s in slide.shapes if s.has_text_frame
    )
    text = "\n".join(frame.text for frame in frames)
    assert mean in text and f"of {error} on" in text


def test_a_chart_of_the_deck_counts_time_in_days(tmp_path):
    first = slides_of(briefing_for(table_of("duration", tmp_path)))
    chart = next(shape.chart for slide in first for shape in slide.shapes if shape.has_chart)
    [series] = chart.plots[0].series
    assert series.values[0] == pytest.approx(26 / 24)
    assert series.data_labels.number_format == "[h]:mm:ss"


def test_a_scored_file_has_a_number_for_programs_and_a_text_for_people(tmp_path):
    estimator = fitted(table_of("duration", tmp_path))
    model = estimator.model_
    scored = scored_table(model, read_for_model(model, "group,id\na,1\nb,2\n"), reasons=True)
    assert scored["prediction"].tolist() == [1800, 93_600]
    assert scored["prediction_with_unit"].tolist() == ["0:30:00", "26:00:00"]
    assert scored["reason_1"].tolist() == ["group = a (-12:45:00)", "group = b (+12:45:00)"]

    assert "# The prediction is in seconds." in estimator.to_python()
    assert estimator.to_sql("t").startswith("-- The prediction is in seconds.\n")
    exec(estimator.to_python(), module := {})
    assert module["predict"]({"group": "a"}) == 1800
    with sqlite3.connect(":memory:") as database:
        pd.DataFrame({"group": ["a"]}).to_sql("t", database, index=False)
        assert pd.read_sql(estimator.to_sql("t"), database)["prediction"].tolist() == [1800]


def test_a_boosted_row_is_explained_in_points(tmp_path):
    model = fitted(table_of("percent", tmp_path, repeats=25), GradientBoostedRegressor)
    told = repr(model.explain({"group": "b"}))
    assert "Every row starts at 8%." in told and " points  group = b" in told
