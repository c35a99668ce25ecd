"""SPSS and Stata files."""

import datetime

import pandas as pd
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal

from dtengine.runtime.errors import DataError
from dtengine.tables import limits, parse_table, read_table
from tests.tables.files import written
from tests.tables.notes import warnings_of

DAY = datetime.date(2024, 2, 1)
FRAME = pd.DataFrame(
    {"vote": [2, 1, None], "age": [30.5, 99, 41], "town": ["Oslo", "", "北京"], "day": [DAY] * 3}
)
LABELS = {"vote": {1: "yes", 2: "no", 3: "unsure"}, "age": {99: "Refused"}}


@pytest.fixture(params=[pyreadstat.write_sav, pyreadstat.write_dta], ids=["sav", "dta"])
def data(request, tmp_path):
    request.param(FRAME, tmp_path / "file", variable_value_labels=LABELS)
    return (tmp_path / "file").read_bytes()


def test_labels_stand_for_codes_where_every_code_has_one(data):
    table = parse_table(data)
    expected = FRAME.assign(
        vote=["no", "yes", None],
        town=["Oslo", None, "北京"],
        day=pd.Timestamp(DAY).as_unit("us"),
    )
    assert_frame_equal(table.frame, expected)
    assert 'such as 99 for "Refused"' in warnings_of(table)


def test_a_value_that_spss_declares_missing_is_a_gap(tmp_path):
    pyreadstat.write_sav(FRAME, tmp_path / "file", missing_ranges={"age": [99]})
    assert read_table(tmp_path / "file")["age"].isna().tolist() == [False, True, False]


@pytest.mark.parametrize("version", [114, 117, 118])
def test_each_version_that_pandas_writes(version):
    frame = pd.DataFrame({"x": [0.5, 1.5], "n": [1, 2], "kind": pd.Categorical(["b", "a"])})
    data = written(lambda stream: frame.to_stata(stream, write_index=False, version=version))
    assert_frame_equal(read_table(data), frame.astype({"kind": "str"}))


def test_a_file_that_is_cut_off_or_too_long_is_refused(data, monkeypatch):
    for end in (30, len(data) // 2, len(data) - 20):
        with pytest.raises(DataError, match="cut off"):
            read_table(data[:end])
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(DataError, match="2 rows"):
        read_table(data)


def test_a_crash_of_the_library_is_a_refusal(data, monkeypatch, tmp_path):
    (tmp_path / "pyreadstat.py").write_text("import os\nos._exit(139)\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(DataError, match="damaged"):
        read_table(data)
