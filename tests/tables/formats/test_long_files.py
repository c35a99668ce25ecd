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
from dtengine.tables.values import bare_numbers, cells

QUOTABLE = ["a", "", " b ", "x,y", 'said, "hi"', "one\ntwo", '"\n",', ' "q"', "瓜", "a;b c"]


@pytest.fixture(autouse=True)
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 150)
    monkeypatch.setattr(delimited, "BLOCK_BYTES_PER_COLUMN", 0)
    monkeypatch.setattr(bare_numbers, "PIECE_CELLS", 16)
    monkeypatch.setattr(cells, "LONG_COLUMN", 0)
    monkeypatch.setattr(cells, "MOST_CATEGORIES", 50)


@pytest.mark.parametrize("seed", range(60))
def test_blocks_give_the_rows_and_row_numbers_of_the_csv_module(seed):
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

    data = memoryview(file.getvalue().encode())
    grid, _ = delimited.read_delimited(data, separator, reader.Findings())
    found = zip(*(column.to_pylist() for column in grid.columns), strict=True)
    found = [[c.strip().replace("\r", "") for c in row if c is not None] for row in found]
    assert dict(zip(grid.rows.tolist(), found, strict=True)) == expected


@pytest.mark.parametrize("before", range(40, 70, 3))
def test_an_open_quotation_mark_is_found_in_any_block(before):
    text = "a,b\n" + '1,"x"\n' * before + '2,"y\n' + "3,z\n" * 100
    with pytest.raises(DataError, match=f"line {before + 2} is never closed"):
        parse_table(text)


def test_a_mapped_file_gives_a_table_that_outlives_it(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "WORTH_MAPPING", 1)
    expected = pd.DataFrame({"n": range(200), "x": 0.5, "text": [f"t{n}" for n in range(200)]})
    expected.to_csv(path := tmp_path / "table.csv", index=False)
    frame = read_table(path)
    path.write_bytes(b"")
    assert_frame_equal(frame, expected)
    frame.loc[0, ["n", "x"]] = 7
    assert frame.iloc[0].tolist() == [7, 7, "t0"]


@pytest.mark.parametrize("rows", ["1,2,3\n4,5\n", '1,"a\nb",3\n4,5\n\n,,\n'])
def test_ragged_rows_are_counted_before_they_are_split(rows, monkeypatch):
    text = "a,b,c\n" + "1,2,3\n" * 39 + rows * 500
    monkeypatch.setattr(limits, "MAX_ROWS", 1039)
    assert len(parse_table(text).frame) == 1039
    gathered, gather = [], delimited._gather
    monkeypatch.setattr(delimited, "_gather", lambda rows: gathered.append(rows) or gather(rows))
    monkeypatch.setattr(limits, "MAX_ROWS", 800)
    with pytest.raises(DataError, match="800 rows"):
        parse_table(text)
    assert len(gathered) == 1  # the first rows
