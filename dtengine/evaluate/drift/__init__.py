"""Checks whether new rows are like a model's training rows.

`monitor.DriftMonitor` is the way in. `summarising` makes the `summary` that a model keeps, `alarm`
gives the quick warning, and `check` gathers the evidence of `features`, `segments` and `scores`.
"""
