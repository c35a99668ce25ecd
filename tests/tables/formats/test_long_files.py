"""Long files are split as the csv module splits them."""

import csv
import io
import random

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from dtengine.runtime.errors import DataError
from dtengine.tables import limits, parse_table, read_table, reader
from dtengine.tables.formats import delimited

QUOTABLE = ["a", "", " b ", "x,y", 'said, "hi"', "one\ntwo", '"\n",', ' "q"', "瓜", "a;b c"]


@pytest.mark.parametrize("seed", range(60))
def test_rows_and_their_numbers_are_those_of_the_csv_module(seed):
    draw = random.Random(seed)
    separator, end = draw.choice(",;\t ，"), draw.choice(["\n", "\r\n"])
    texts = draw.sample(QUOTABLE, 4)
    odd = draw.sample(["", "short", "5'11\"~a~b", 'a~ "b"~c', "~~", "a~b~c~d", "a~~ b"], seed % 4)
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, lineterminator=end, quoting=seed % 2)
    for _ in range(300):
        writer.writerow(draw.choices(texts, k=3))
        if odd and draw.random() < 0.03:
            file.write(draw.choice(odd).replace("~", separator) + end)
    lines = io.StringIO(file.getvalue())
    if separator == " ":
        lines = (line.rstrip(" \r\n") + "\n" for line in lines)
    rows = enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), start=1)
    expected = {n: [c.strip().replace("\r", "") for c in r] for n, r in rows if "".join(r).strip()}

    grid = delimited.SeparatedText(file.getvalue().encode(), separator).split(
        reader.ReaderFindings()
    )
    found = zip(*(column.to_pylist() for column in grid.columns), strict=True)
    found = [[c.strip().replace("\r", "") for c in row if c is not None] for row in found]
    assert dict(zip(grid.rows.tolist(), found, strict=True)) == expected


def test_a_table_outlives_its_file_and_can_be_changed(tmp_path):
    expected = pd.DataFrame({"n": range(200), "x": 0.5, "text": [f"t{n}" for n in range(200)]})
    expected.to_csv(path := tmp_path / "table.csv", index=False)
    frame = read_table(path)
    path.write_bytes(b"")
    assert_frame_equal(frame, expected)
    frame.loc[0, ["n", "x"]] = 7
    assert frame.iloc[0].tolist() == [7, 7, "t0"]


@pytest.mark.parametrize("rows", ["1,2,3\n4,5\n", '1,"a\nb",3\n4,5\n\n,,\n'])
def test_ragged_rows_count_towards_the_limit(rows, monkeypatch):
    text = "a,b,c\n" + "1,2,3\n" * 39 + rows * 500
    monkeypatch.setattr(limits, "MAX_ROWS", 1039)
    assert len(parse_table(text).frame) == 1039
    monkeypatch.setattr(limits, "MAX_ROWS", 800)
    with pytest.raises(DataError, match="800 rows"):
        parse_table(text)
