"""Seeded draws of rows. They repeat for the same order of rows and the same seed."""

from typing import Any

import numpy as np
import pandas as pd

from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _

FEW_ROWS = 10  # two larger classes are not thinned to match one that has fewer


def _dealing_order(strata: Array, seed: int | list[int]) -> Array:
    """The rows shuffled, then grouped by stratum."""
    # The legacy generator is the one whose stream NumPy promises never to change.
    shuffled = np.random.RandomState(seed).permutation(len(strata))
    return shuffled[np.argsort(strata[shuffled], kind="stable")]


def _by_group(strata: Array, groups: Array) -> tuple[Array, Array]:
    """The stratum of each group's first row, and each row's group."""
    numbers = pd.factorize(groups)[0]
    return strata[np.unique(numbers, return_index=True)[1]], numbers


def read_groups(groups: Any, n_rows: int) -> Array | None:
    """Numbers for any labels. A row without one is a group by itself."""
    if groups is None:
        return None
    if np.shape(groups) != (n_rows,):
        fault = N_("There are {rows} rows, but the groups have shape {shape}.")
        raise DataError(_(fault, rows=n_rows, shape=np.shape(groups)))
    numbers = pd.factorize(pd.Series(np.asarray(groups)))[0]
    return np.where(numbers < 0, n_rows + np.arange(n_rows), numbers)


def assign_folds(strata: Array, n_folds: int, seed: int, groups: Array | None = None) -> Array:
    """Each row's fold, with every stratum spread evenly and every group whole."""
    if groups is not None:
        strata, numbers = _by_group(strata, groups)
        return assign_folds(strata, n_folds, seed)[numbers]
    folds = np.empty(len(strata), int)
    folds[_dealing_order(strata, seed)] = np.arange(len(strata)) % n_folds
    return folds


def draw(strata: Array, share: float, seed: int, groups: Array | None = None) -> Array:
    """A mask of about `share` of each stratum, which keeps at least one of its rows."""
    if groups is not None:
        strata, numbers = _by_group(strata, groups)
        return draw(strata, share, seed)[numbers]
    order = _dealing_order(strata, seed)
    picked = np.diff(np.floor(np.arange(len(order) + 1) * share + 0.5)) > 0
    firsts = np.unique(strata[order], return_index=True)[1]
    if len(firsts):
        is_emptied = np.logical_and.reduceat(picked, firsts)
        picked[firsts[is_emptied]] = False
    mask = np.empty(len(order), bool)
    mask[order] = picked
    return mask


def shares_to_keep(target: Classes, outcome: Array) -> Array:
    """Each row's chance of staying in a sample whose numbers follow the class weights.

    Pure leaves undo weights. So votes of deep trees follow them only if their samples do.
    """
    labels, multipliers = outcome.astype(int), np.array(target.multipliers)
    sizes = np.bincount(labels, minlength=target.width)
    is_large = sizes >= FEW_ROWS
    heaviest = multipliers[is_large if is_large.sum() > 1 else sizes > 0].max()
    return np.minimum(multipliers / heaviest, 1)[labels]


def thin(strata: Array, shares: Array, seed: list[int]) -> Array:
    """The rows that are left when each stratum keeps the share that its rows have."""
    order = _dealing_order(strata, seed)
    return np.sort(order[np.diff(np.floor(shares[order].cumsum() + 0.5), prepend=0) > 0])


def draw_test_rows(
    y: Any, share: float = 0.25, seed: int = 0, stratify: bool = True, groups: Any = None
) -> Array:
    """The mask of the rows that the dashboard holds out, given the target of each row."""
    strata = pd.factorize(pd.Series(y))[0] if stratify else np.zeros(len(y))
    return draw(strata, share, seed, read_groups(groups, len(y)))
