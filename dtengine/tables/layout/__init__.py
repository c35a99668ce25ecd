"""The reader's second stage: finds the header and the rows of data in a grid of cells.

`body.lay_out` is the way in. The other modules each recognise one kind of row.
"""
