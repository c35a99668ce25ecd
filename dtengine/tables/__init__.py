"""Reads files, as people really save them, into tables with typed columns.

`reader` runs three stages: `formats/` turns bytes into a grid of cells, `layout/` finds the header
and the body, and `values/` gives each column its type. `roles` then guesses the target and the
columns to leave out.
"""

from dtengine.tables.model import Note, Question, ReadOptions, Table
from dtengine.tables.reader import parse_table, read_table

__all__ = ["Note", "Question", "ReadOptions", "Table", "parse_table", "read_table"]
