"""Parquet files."""

import datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pandas.testing import assert_frame_equal

from dtengine.tables import ReadOptions, parse_table
from tests.tables.files import parquet, written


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


def test_a_decimal_is_the_float_that_its_digits_give():
    texts = [f"{number / 1000:.3f}" for number in range(1, 3000, 7)]
    column = pa.array(map(Decimal, texts), pa.decimal128(38, 18))
    assert parse_table(parquet({"x": column})).frame["x"].tolist() == list(map(float, texts))


def test_the_times_that_spark_writes_keep_their_century():
    moments = [datetime.datetime(9999, 12, 31), datetime.datetime(1500, 1, 2, 3, 4, 5)]
    table = pa.table({"t": moments})
    data = written(lambda file: pq.write_table(table, file, use_deprecated_int96_timestamps=True))
    assert parse_table(data).frame["t"].tolist() == moments
