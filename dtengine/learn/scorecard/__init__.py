"""Learns a scorecard by orthogonal gradient boosting. `families.scorecard` is the only caller.

`bins` lists the candidate terms of each feature, and `scan` scores them all from sums over bins.
`selection` adds the best term and has `regression` refit every coefficient, again and again.
`rounding` then turns the coefficients into the points that are printed.
"""
