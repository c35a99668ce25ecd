"""Workbooks and Parquet files, written by the libraries that people use."""

import datetime
import io
import struct
import tempfile
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import xlwt


def written(save):
    stream = io.BytesIO()
    save(stream)
    return stream.getvalue()


def xlsx(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return written(book.save)


def xls(sheets):
    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for i, row in enumerate(rows):
            for j, cell in enumerate(row):
                if isinstance(cell, datetime.date):
                    sheet.write(i, j, cell, xlwt.easyxf(num_format_str="yyyy-mm-dd"))
                elif cell is not None:
                    sheet.write(i, j, cell)
    return written(book.save)


def ods(sheets):
    def save(stream):
        with pd.ExcelWriter(stream, engine="odf") as writer:
            for name, rows in sheets.items():
                frame = pd.DataFrame([dict(enumerate(row)) for row in rows], dtype=object)
                frame.to_excel(writer, sheet_name=name, header=False, index=False)

    return written(save)


def parquet(columns):
    return written(lambda stream: pq.write_table(pa.table(columns), stream))


def spss(frame, **details):
    with tempfile.TemporaryDirectory() as folder:
        pyreadstat.write_sav(frame, path := Path(folder, "file.sav"), **details)
        return path.read_bytes()


def weighted_by(data, n_after=0):
    """An SPSS file weighted by its last variable, or by one that has `n_after` numbers after it.

    The header has the number of variable records at byte 68, and that of the weight at byte 76.
    """
    [n_records] = struct.unpack_from("<i", data, 68)
    return data[:76] + struct.pack("<i", n_records - n_after) + data[80:]


def edited(data, part, old, new):
    """An archive with some text inserted or replaced in one part."""
    source = zipfile.ZipFile(io.BytesIO(data))
    assert old in source.read(part)

    def save(stream):
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as target:
            for name in source.namelist():
                content = source.read(name)
                target.writestr(name, content.replace(old, new, 1) if name == part else content)

    return written(save)
