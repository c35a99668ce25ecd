"""Seeded random samples of rows: the test set, the validation set and the folds.

The samples are stratified, so each has about the same class proportions, and a group of rows is
never divided. The same rows in the same order, with the same seed, give the same sample.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array, BoolArray, FloatArray, IndexArray
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.tables.roles import suggest_task

FEW_ROWS = 10  # two larger classes are not thinned to match one that has fewer


def _dealing_order(strata: Array, seed: int | list[int]) -> IndexArray:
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


def read_times(times: Any, n_rows: int) -> Array | None:
    """The rank of each row's date or number. A row without one comes before all the others."""
    if times is None:
        return None
    if np.shape(times) != (n_rows,):
        fault = N_("There are {rows} rows, but the times have shape {shape}.")
        raise DataError(_(fault, rows=n_rows, shape=np.shape(times)))
    return pd.factorize(pd.Series(times), sort=True)[0]


def assign_folds(strata: Array, n_folds: int, seed: int, groups: Array | None = None) -> IndexArray:
    """Each row's fold, with every stratum spread evenly and every group whole."""
    if groups is not None:
        strata, numbers = _by_group(strata, groups)
        return assign_folds(strata, n_folds, seed)[numbers]
    folds = np.empty(len(strata), int)
    folds[_dealing_order(strata, seed)] = np.arange(len(strata)) % n_folds
    return folds


def draw(strata: Array, share: float, seed: int, groups: Array | None = None) -> BoolArray:
    """A mask that picks about the proportion `share` of each stratum, but never all of it."""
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


def shares_to_keep(target: Classes, outcome: FloatArray) -> FloatArray:
    """Each row's probability of staying in a sample whose class sizes follow the class weights.

    A pure leaf predicts its class whatever the weights are. So class weights change the votes of
    deep trees only if they change the trees' samples.
    """
    labels, multipliers = outcome.astype(int), np.array(target.multipliers)
    sizes = np.bincount(labels, minlength=target.width)
    is_large = sizes >= FEW_ROWS
    heaviest = multipliers[is_large if is_large.sum() > 1 else sizes > 0].max()
    return np.minimum(multipliers / heaviest, 1)[labels]


def thin(strata: Array, shares: FloatArray, seed: list[int]) -> IndexArray:
    """The rows that are left when each stratum keeps the share that its rows have."""
    order = _dealing_order(strata, seed)
    return np.sort(order[np.diff(np.floor(shares[order].cumsum() + 0.5), prepend=0) > 0])


def draw_test_rows(
    y: Any, share: float = 0.25, seed: int = 0, stratify: bool | None = None, groups: Any = None
) -> BoolArray:
    """The mask of the rows that the dashboard holds out, given the target of each row.

    `stratify` draws the same share of each class. None does so if the dashboard would take the
    target for classes, and not if it is numeric. A row without a target is never drawn.
    """
    target = pd.Series(y).infer_objects()
    groups = read_groups(groups, len(y))
    if stratify is None:
        stratify = suggest_task(target) == "classification"
    classes = pd.factorize(target)[0]
    has_target, is_test = classes >= 0, np.zeros(len(target), bool)
    strata = classes[has_target] if stratify else np.zeros(has_target.sum())
    is_test[has_target] = draw(strata, share, seed, None if groups is None else groups[has_target])
    if stratify and is_test.sum() < int(share * len(strata) / 2) and _are_mostly_alone(strata):
        warnings.warn(
            f"Only {is_test.sum()} of {len(strata)} rows were drawn, since most classes have one "
            "row, which is kept for training. Pass stratify=False if the target is numeric.",
            stacklevel=2,
        )
    return is_test


def _are_mostly_alone(strata: Array) -> bool:
    return bool((np.bincount(strata)[strata] == 1).mean() > 0.5)
