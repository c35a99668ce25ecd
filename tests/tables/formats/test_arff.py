"""Weka's ARFF."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from dtengine.runtime.errors import DataError
from dtengine.tables import limits, read_table

ARFF = r"""% A comment
@RELATION 'my weather'
@attribute outlook {sunny, 'light rain', never}
@attribute 'wind speed' REAL
@attribute class{4,2}
@attribute note string
@attribute day date "dd/MM/yyyy"
@data
'light rain', 1.234, 2, 'it\'s, ok', 01/02/2024 % why not
?,?,4,x,?
{1 7, 3 y, 4 03/02/2024}
"""


def test_arff_follows_its_declarations():
    expected = {
        "outlook": pd.Categorical(["light rain", None, "sunny"], ["sunny", "light rain", "never"]),
        "wind speed": [1.234, None, 7],
        "class": pd.Categorical(["2", "4", "4"], ["4", "2"]),
        "note": ["it's, ok", "x", "y"],
        "day": pd.to_datetime(["2024-02-01", None, "2024-02-03"]).as_unit("us"),
    }
    assert_frame_equal(read_table(ARFF.encode()), pd.DataFrame(expected))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("hail,1,2,x,?", '"hail" on line 12'),
        ("sunny,fast,2,x,?", '"fast" on line 12'),
        ("sunny,1", "Line 12 has 2 values"),
        ("{9 1}", "Line 12"),
    ],
)
def test_arff_that_breaks_its_declarations_is_refused(line, cause):
    with pytest.raises(DataError, match=cause):
        read_table((ARFF + line).encode())


def test_arff_is_counted_before_its_rows_are_read(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    assert len(read_table((ARFF + "\n% the end\n").encode())) == 3
    with pytest.raises(DataError, match="limit of 3 rows"):
        read_table((ARFF + "a row that would be refused").encode())
