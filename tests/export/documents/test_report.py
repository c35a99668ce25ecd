import re
from xml.etree import ElementTree

import pandas as pd
import pytest

from dtengine import read_table
from dtengine.export.documents.report import to_report
from dtengine.export.documents.report_data import ReportData
from dtengine.learn.config import ModelConfig
from dtengine.learn.presets import PRESETS
from dtengine.learn.settings import Pruning
from dtengine.study.plan import Holdout, Problem
from dtengine.study.study import Study
from tests.reference_tables import DATA


def report_of(frame, algorithm, columns, title="Table", pruning=None, **options):
    preset = PRESETS[algorithm]
    problem = Problem(frame.columns[-1], preset.tasks[0], tuple(columns), **options)
    study = Study(frame, problem, Holdout("none"))
    pruning = pruning or preset.pruning
    fit = study.fit(ModelConfig(preset.growth_for(problem.task), pruning, (), preset.family))
    return to_report(ReportData(study, fit, title, preset.title))


def test_the_report_has_the_books_arithmetic_and_loads_nothing():
    frame = read_table(DATA / "watermelon_2.csv")
    report = report_of(frame, "id3", frame.columns[1:-1])
    assert all(part in report for part in ("= 0.9975", "= 0.3806", "<svg", "Information gain"))
    assert not re.search(r"<script|<link|<img|src=|url\(|@import", report)


def test_the_report_says_when_its_counts_are_weights():
    frame = pd.DataFrame({"x": range(10), "w": 10.0, "y": list("aaaaaaabbb")})
    by_row, by_class = "Each row is weighted by w.", "use the class weights"
    assert not re.search(f"{by_row}|{by_class}", report_of(frame, "cart", ["x"]))
    assert by_row in report_of(frame, "cart", ["x"], weight="w")
    assert by_class in report_of(frame, "cart", ["x"], balanced=True)


def test_the_report_says_when_a_raised_split_was_chosen_on_other_rows():
    frame, note = (
        read_table(DATA / "heart_cleveland.csv"),
        "Subtree raising moved a split up, here or above. This split was chosen on",
    )
    assert note not in report_of(frame, "id3", frame.columns[:-1])
    assert note in report_of(frame, "id3", frame.columns[:-1], pruning=Pruning(confidence=0.2))


@pytest.mark.parametrize("algorithm", PRESETS)
def test_no_raw_row_and_no_markup_gets_in(algorithm):
    frame = pd.DataFrame({"name": [f"secret{row}" for row in range(120)], "x": range(120)})
    frame["<script>"] = ["<img src=x>", "R&D"] * 60
    frame["y"] = [0, 1] * 60
    report = report_of(frame, algorithm, ["x", "<script>"], "<b>title</b>")
    assert not re.search("secret|<script|<img|<b>", report)
    assert "&lt;img src=x&gt;" in report
    if algorithm != "scorecard":  # which has a table in place of a picture
        ElementTree.fromstring(re.search("<svg.*</svg>", report, re.S)[0])
