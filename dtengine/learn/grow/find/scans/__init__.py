"""Kernels that find one column's best split in every node of a level."""
