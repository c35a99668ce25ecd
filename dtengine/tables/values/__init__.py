"""The reader's third stage: turns columns of cells into numbers, dates and categories.

`frame.read_columns` is the way in, and `columns` decides each column's kind.
"""
