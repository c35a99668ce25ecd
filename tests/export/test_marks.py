"""A feature that is marked or left blank is read alike by the model and by all that it exports."""

import pandas as pd
import pytest

from dtengine import C45Classifier, CARTClassifier
from dtengine.export.rows import as_read
from dtengine.tables import parse_table, read_table
from tests.export.code.test_recipes import csv, learn, run_explain, run_file, run_predict
from tests.export.running import run_duckdb, run_python, run_sqlite

RUNS = [run_file, run_predict, run_explain, run_python, run_sqlite, run_duckdb]


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize("kind", [C45Classifier, CARTClassifier])
@pytest.mark.parametrize("mark", ["x", "1", "是"])
def test_a_blank_is_not_a_missing_value(mark, kind, run):
    """Most rows are marked, so a missing value would be predicted as they are."""
    model = learn([""], [mark] * 3, kind, encoding="utf-8", header_row=1)
    new = pd.DataFrame({"x": [None, "", " ", "-", "(blank)", "no", mark, mark.upper(), "Yes"]})
    assert run(model, new) == ["low"] * 6 + ["high"] * 3


def test_the_table_as_read_reads_back():
    table = parse_table(csv(left=["x", "", "?"] * 4, n=range(12)))
    pd.testing.assert_frame_equal(read_table(as_read.to_workbook(table)), table.frame)
