"""Files as people save them, read into typed tables."""

from dtengine.tables.model import Note, Question, ReadOptions, Table
from dtengine.tables.reader import parse_table, read_table

__all__ = ["Note", "Question", "ReadOptions", "Table", "parse_table", "read_table"]
