"""Parquet files."""

import datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
from pandas.testing import assert_frame_equal

from dtengine.tables import ReadOptions, parse_table
from tests.tables.files import parquet


def test_parquet_keeps_its_types():
    grades = pd.Categorical(["low", "high"], ["low", "high"], ordered=True)
    data = parquet(
        {
            "small": pa.array([1, None], pa.int8()),
            "price": [Decimal("1.234"), Decimal("2.5")],
            "day": [datetime.date(2024, 2, 1)] * 2,
            "flag": [True, False],
            "grade": pa.array(grades),
            "nested": [[1], [2]],
        }
    )
    table = parse_table(data)
    expected = {
        "small": [1, None],
        "price": [1.234, 2.5],
        "day": pd.to_datetime(["2024-02-01"] * 2).as_unit("us"),
        "flag": ["true", "false"],
        "grade": grades,
    }
    assert_frame_equal(table.frame, pd.DataFrame(expected))
    assert [note.warning and "nested" in note.text for note in table.notes] == [True]
    as_text = parse_table(data, options=ReadOptions(kinds=(("price", "category"),)))
    assert as_text.frame["price"].tolist() == ["1.234", "2.5"]


def test_the_table_can_be_changed():
    frame = parse_table(parquet({"n": [1, 2], "x": [0.5, 1.5]})).frame
    frame.loc[0, ["n", "x"]] = 7
    assert frame.iloc[0].tolist() == [7, 7]
