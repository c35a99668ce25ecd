"""The kernels that find each feature's best split in every node of a level.

Most take the same first arguments: the split parameters, the `Scan`, the level's nodes, its
samples, and a range of features from `first` to `end`. Each thread gets its own range and its own
scratch arrays. `grow.records` explains samples, items and candidates.
"""
