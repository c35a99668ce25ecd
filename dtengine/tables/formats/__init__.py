"""The reader's first stage: from a file's bytes to a grid of cells, in one module per format.

`tables/reader.py` chooses the format by the file's content, and gets back a `ParsedFile`.
"""
