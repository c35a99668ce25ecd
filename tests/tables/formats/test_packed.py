"""Tables in gzip files and zip archives."""

import gzip
import tarfile
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from dtengine.runtime.errors import DataError
from dtengine.tables import limits, parse_table, read_table
from tests.tables.files import parquet, written, xlsx
from tests.tables.notes import warnings_of

PATH = Path(__file__).parents[3] / "data/watermelon_3.csv"
TEXT, MELONS = PATH.read_bytes(), pd.read_csv(PATH)


def zipped(data, others=()):
    def save(stream):
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in [*others, ("folder/table", data)]:
                archive.writestr(name, content)

    return written(save)


def tarred(stream):
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        archive.add(PATH, "table.csv")


packers = pytest.mark.parametrize("pack", [gzip.compress, zipped])


@packers
def test_any_format_may_be_packed(pack):
    for data in (TEXT, parquet(MELONS), xlsx({"s": [list(MELONS), *MELONS.to_numpy().tolist()]})):
        assert_frame_equal(read_table(pack(data)), MELONS)


def test_the_largest_file_is_read_and_named_if_there_was_a_choice():
    clutter = [("folder/", ""), ("__MACOSX/._table", "x" * 5000), ("README.md", "x" * 5000)]
    assert_frame_equal(read_table(zipped(TEXT, clutter)), MELONS)
    table = parse_table(zipped(TEXT, [("test.csv", "a,b\n1,2\n")]))
    assert_frame_equal(table.frame, MELONS)
    assert "folder/table" in warnings_of(table)


@packers
def test_what_is_cut_off_or_unpacks_too_far_is_refused(pack, monkeypatch):
    with pytest.raises(DataError, match="cut off"):
        read_table(pack(TEXT)[:-30])
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with pytest.raises(DataError, match="unpacks"):
        read_table(pack(TEXT * 50))


def test_other_archives_are_refused_by_their_kind():
    with pytest.raises(DataError, match="tar archive"):
        read_table(written(tarred))
    with pytest.raises(DataError, match="document"):
        read_table(zipped(TEXT, [("[Content_Types].xml", "")]))
