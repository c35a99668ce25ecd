"""Finds duplicate rows, and tells them from rows that are equal by chance.

Duplicates on both sides of a split into training and test sets make the test score optimistic. The
groups found here let `sampling` keep them together.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from dtengine.learn.sampling import read_groups
from dtengine.runtime.compiled import Array, IndexArray
from dtengine.runtime.progress import checkpoint
from dtengine.tables import roles

# Equal rows are duplicates if there are this many times more pairs of them than chance explains.
BEYOND_CHANCE = 4
MIN_PAIRS = 3
# A row that makes up more of the table than this is a common case, such as all zeros.
COMMON_SHARE, COMMON_ROWS = 0.05, 5


def find_copies(table: pd.DataFrame, ignore: Iterable[str] | None = None) -> pd.Series:
    """A group for each row, which only its duplicates share.

    Rows are compared in all columns but those to `ignore`: by default, ids and free text.
    """
    ignored = set(roles.reasons_to_leave_out(table) if ignore is None else ignore)
    groups = groups_of_duplicates(table[[name for name in table if name not in ignored]])
    return pd.Series(np.arange(len(table)) if groups is None else groups, table.index, name="group")


def groups_of_duplicates(table: pd.DataFrame) -> IndexArray | None:
    """None if chance explains the rows that are alike, as in a table of few columns and values."""
    if table.shape[1] < 3 and not any(kind.kind == "f" for kind in table.dtypes):
        return None  # a column may simply decide the other, as a country does its continent
    numbers = _number_equal_rows(table)
    sizes = np.bincount(numbers)
    is_common = sizes > max(COMMON_SHARE * len(table), COMMON_ROWS)
    n_pairs = _pairs(sizes[~is_common])
    if n_pairs < MIN_PAIRS or n_pairs < BEYOND_CHANCE * _pairs_by_chance(table):
        return None
    return pd.factorize(np.where(is_common[numbers], -1 - np.arange(len(table)), numbers))[0]


def groups_with_duplicates(labels: pd.Series, duplicates: IndexArray | None) -> IndexArray:
    """A number for each label. Labels whose rows duplicate each other get the same number."""
    groups = pd.factorize(read_groups(labels, len(labels)))[0]
    if duplicates is None:
        return groups
    from scipy.sparse import coo_array, csgraph  # slow to import, and seldom needed

    # The labels and the sets of duplicates are the nodes of a graph, and each row joins two.
    n_rows = len(labels)
    edges = coo_array((np.ones(n_rows), (groups, n_rows + duplicates)), shape=(2 * n_rows,) * 2)
    return pd.factorize(csgraph.connected_components(edges, directed=False)[1][groups])[0]


def _number_equal_rows(table: pd.DataFrame) -> Array:
    """A number that equal rows share. Most tables show in a few columns that they have none."""
    numbers = np.zeros(len(table), np.int64)
    for _name, values in table.items():
        checkpoint()
        numbers, different = pd.factorize(numbers * len(table) + _codes(values))
        if len(different) == len(table):
            break
    return numbers


def _pairs_by_chance(table: pd.DataFrame) -> float:
    """How many pairs of equal rows there would be if none were a duplicate.

    Where two rows agree in all other columns, they agree in this one about as often as any two
    do, so rows that differ in one column tell how many equal rows to expect. Independent columns
    give a second estimate.
    """

    def hashed(place: int) -> Array:
        return pd.util.hash_array(_codes(table.iloc[:, place]) + place * len(table))

    places = range(table.shape[1])
    whole = sum(map(hashed, places), np.zeros(len(table), np.uint64))
    n_equal, n_all = _equal_pairs(whole), _pairs(np.array([len(table)]))
    if_independent, from_nearly_equal = n_all, [0.0]
    for place in places:
        checkpoint()
        column = hashed(place)
        agreement = _equal_pairs(column) / n_all
        if_independent *= agreement
        if agreement < 1:
            n_near = _equal_pairs(whole - column) - n_equal
            # The odds are capped, or one stray cell in an even column would explain any duplicates.
            from_nearly_equal.append(n_near * min(agreement / (1 - agreement), 1))
    return max(if_independent, sum(from_nearly_equal))


def _codes(values: pd.Series) -> IndexArray:
    return pd.factorize(values, use_na_sentinel=False)[0].astype(np.int64)


def _equal_pairs(values: Array) -> float:
    return _pairs(np.bincount(pd.factorize(values)[0]))


def _pairs(sizes: IndexArray) -> float:
    return float(sizes @ (sizes - 1.0) / 2)
