"""What a row's weight means wherever an algorithm needs a number of rows: `Growth.weight_kind`.

A count of 20 stands for 20 observed rows. A sampling weight of 20 belongs to one observed row that
represents 20 people, so it must not make a test or an error estimate any more certain. Class
weights say what matters more, and are no evidence at all.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from dtengine.learn.dataset import Dataset
from dtengine.learn.settings import Growth, Pruning
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array, FloatArray, IndexArray

ONE_EACH: FloatArray = np.empty(0)  # see `rows_per_observation`


def total_size(data: Dataset, growth: Growth) -> int:
    """The number of rows that the dataset stands for."""
    return round(data.own_weight.sum()) if growth.weight_kind == "counts" else len(data)


def tested_size(data: Dataset, growth: Growth) -> float:
    """The size of the root of a tree that significance tests grow, as its limits measure it."""
    return as_tested(data, growth).total_weight if growth.sizes_are_weights else len(data)


def scale_to_effective_rows(weight: Array, starts: Array | tuple[int] = (0,)) -> Array:
    """What to multiply sampling weights by so that they add up to Kish's effective number of rows.

    There is a factor for each stretch of the weights, from one of `starts` to the next.
    """
    largest = weight.max()  # dividing by it keeps the squares from overflowing
    relative = weight / largest
    return np.add.reduceat(relative, starts) / np.add.reduceat(relative**2, starts) / largest


def as_tested(data: Dataset, growth: Growth) -> Dataset:
    """The rows without their class weights, if significance tests are to grow the tree."""
    target = data.target
    if not (growth.test and isinstance(target, Classes) and target.has_uneven_weights):
        return data
    if growth.weight_kind == "with_class_weights":
        return data
    # As without class weights, row weights that average below 1 are scaled up.
    own_weight = data.own_weight
    scale = max(len(data) / float(own_weight.sum()), 1)
    plain = replace(target, multipliers=(scale,) * target.width)
    return replace(data, target=plain, weight=own_weight * scale)


def needs_effective_rows(growth: Growth, pruning: Pruning) -> bool:
    """Whether C4.5's penalties and error estimates would take sampling weights for rows."""
    reads_rows = growth.guarded or pruning.confidence is not None
    return growth.weight_kind == "sampling" and reads_rows


def in_effective_rows(data: Dataset) -> Dataset:
    """The same rows, with weights that add up to their effective number.

    The factor joins the class weights, so a node still reports the rows' own weight.
    """
    if not isinstance(data.target, Classes):
        return data
    own_weight = data.own_weight
    scale = float(scale_to_effective_rows(own_weight)[0] * own_weight.sum() / data.total_weight)
    multipliers = tuple(scale * each for each in data.target.multipliers)
    target = replace(data.target, multipliers=multipliers)
    return replace(data, target=target, weight=data.weight * scale)


def rows_per_observation(data: Dataset, growth: Growth, columns: IndexArray) -> FloatArray:
    """For each row, how many such rows make one independent observation. Empty if always one.

    Duplicate rows always agree, so as separate observations they would make any category look
    informative. They are the rows that share a group and their categories in `columns`. A row
    whose weight is a count of 20 is the opposite case, and gets 1/20. Whole numbers are taken as
    counts unless they were declared to be sampling weights, as in scikit-learn.
    """
    given = data.given_weight
    if given is not None and growth.weight_kind != "sampling":
        are_counts = growth.weight_kind == "counts" or (given % 1 == 0).all()
        if are_counts and (given != 1).any():
            return 1 / given
    if data.groups is None:
        return ONE_EACH
    kinds, distinct = pd.factorize(data.groups)
    member = np.empty(len(distinct), np.int64)  # any one row of each group
    member[kinds] = np.arange(len(kinds))
    leaders = member[kinds]
    for column in columns:
        codes = np.fmax(data.X[:, column] + 1, 0).astype(np.int64)  # 0 for a missing value
        if (codes != codes[leaders]).any():  # duplicate rows agree, so this is rare
            kinds = pd.factorize(kinds * (data.n_unordered[column] + 1) + codes)[0]
    return np.bincount(kinds)[kinds].astype(float)
