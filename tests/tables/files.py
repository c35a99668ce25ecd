"""Workbooks and Parquet files, written by the libraries that people use."""

import datetime
import io
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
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
