"""Seeded draws of rows. They repeat for the same order of rows and the same seed."""

from typing import Any

import numpy as np
import pandas as pd

from dtengine.runtime.compiled import Array


def _dealing_order(strata: Array, seed: int) -> Array:
    """The rows shuffled, then grouped by stratum."""
    # The legacy generator is the one whose stream NumPy promises never to change.
    shuffled = np.random.RandomState(seed).permutation(len(strata))
    return shuffled[np.argsort(strata[shuffled], kind="stable")]


def assign_folds(strata: Array, n_folds: int, seed: int) -> Array:
    """Each row's fold, with every stratum spread evenly."""
    folds = np.empty(len(strata), int)
    folds[_dealing_order(strata, seed)] = np.arange(len(strata)) % n_folds
    return folds


def draw(strata: Array, share: float, seed: int) -> Array:
    """A mask of about `share` of each stratum, which keeps at least one of its rows."""
    order = _dealing_order(strata, seed)
    picked = np.diff(np.floor(np.arange(len(order) + 1) * share + 0.5)) > 0
    firsts = np.unique(strata[order], return_index=True)[1]
    if len(firsts):
        is_emptied = np.logical_and.reduceat(picked, firsts)
        picked[firsts[is_emptied]] = False
    mask = np.empty(len(order), bool)
    mask[order] = picked
    return mask


def draw_test_rows(y: Any, share: float = 0.25, seed: int = 0, stratify: bool = True) -> Array:
    """The mask of the rows that the dashboard holds out, given the target of each row."""
    return draw(pd.factorize(pd.Series(y))[0] if stratify else np.zeros(len(y)), share, seed)
