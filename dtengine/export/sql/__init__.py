"""Writes a model as one SQL query. `query.to_sql` is the way in.

`reading` reads each cell, `cases` tests it, and `guard` stops at a cell that cannot be read safely.
Models that need more than one CASE use `lookup`, with `fractional`, `votes` and `decision`.
`dialects` holds all that differs between databases.
"""
