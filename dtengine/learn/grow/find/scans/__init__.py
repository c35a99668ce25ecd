"""The kernels that find each feature's best split in every node of a level.

Each is a step of `runtime.steps`, or a helper of one. A thread scans its own part of the features,
with its own scratch arrays. `grow.records` explains samples, items and candidates.
"""
