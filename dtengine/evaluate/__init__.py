"""How well a model does: its metrics, segments, gains, feature importance and stability.

These modules take a model and arrays of rows, and return numbers. `study/` and `estimators/` choose
the rows. `results/` arranges the numbers in tables for display.
"""
