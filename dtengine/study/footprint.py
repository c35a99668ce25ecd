"""Estimates the memory that a study's work will take, and claims it before the work starts.

All visits share one budget (`runtime/budget.py`), so the estimates err on the high side.
"""

from dataclasses import replace

import numpy as np

from dtengine.learn.config import ModelConfig
from dtengine.learn.dataset import Dataset
from dtengine.learn.decision import Decision
from dtengine.learn.families.forest import SHARE_IN_BAG
from dtengine.learn.grow.memory import BUDGET_BYTES, BYTES_PER_SAMPLE
from dtengine.runtime.budget import claim
from dtengine.runtime.language import N_, _

BYTES_PER_CELL = 56  # the table, its encoded and sorted copies, and those of a fold
BYTES_PER_ROW = 160
BYTES_PER_NODE = 240  # besides its classes
BYTES_PER_CLASS = 12  # in each node: the class's weight, and its cached probability
BYTES_PER_TREE = 8_000
GROWING_COPIES = 4  # copies of one tree, while it is grown, pruned and used
SCORE_COPIES = 5  # copies of the score of each row and output, while boosting
MANY_CLASSES = 20
LEAVES_OF_A_LINE = 4


def bytes_for_rows(n_rows: int, n_columns: int) -> int:
    return n_rows * (BYTES_PER_ROW + BYTES_PER_CELL * n_columns)


def claim_rows(n_rows: int, n_columns: int) -> None:
    needed = bytes_for_rows(n_rows, n_columns)
    claim("rows", needed, _("Keep a sample of the rows, or switch some columns off."))


def claim_model(data: Dataset, config: ModelConfig, n_folds: int = 0) -> None:
    """Claims memory for one model, or for the models of `n_folds` folds that are kept together."""
    width = data.target.width
    min_leaf = max(config.growth.in_rows(len(data)).min_leaf, 1)
    # A pure node is not split, so with few classes there are fewer leaves than the rows allow.
    n_leaves, scores = len(data) / min_leaf, 0
    if width > 1:
        n_leaves *= 1 - 1 / width
    n_trees = config.family.most_trees(width)
    if config.pruning.is_cross_validated:
        n_trees += config.pruning.cv_folds
    if "card" in config.family.views:
        n_leaves, per_node = LEAVES_OF_A_LINE, BYTES_PER_NODE
        remedy = N_("Choose CART, or keep a sample of the rows.")
    elif config.growth.criterion == "newton":  # a tree for each output, whose nodes hold no classes
        n_outputs = width if width > 2 else 1
        n_leaves = min(n_leaves, 2 ** min(config.pruning.limits.max_depth or 32, 32))
        per_node = BYTES_PER_NODE
        scores = SCORE_COPIES * 8 * len(data) * n_outputs
        remedy = N_("Lower Rounds or Maximum depth, choose CART, or keep a sample of the rows.")
    else:
        per_node = BYTES_PER_NODE + BYTES_PER_CLASS * width
        remedy = N_("Raise Minimum rows per leaf under More pruning, or keep a sample of the rows.")
        if "out_of_bag" in config.family.views:
            n_leaves *= SHARE_IN_BAG
            remedy = N_("Lower Trees, raise Minimum rows per leaf, or keep a sample of the rows.")
        elif not config.settings["min_leaf"].place:
            remedy = N_("Choose CART, or keep a sample of the rows.")
    per_tree = BYTES_PER_TREE + 2 * n_leaves * per_node
    remedies = [_(remedy)]
    if width > MANY_CLASSES:
        remedies.append(_("A target with fewer than {n:,} classes would also take less.", n=width))
    needed = (
        scores
        + config.family.working_bytes(len(data), len(data.columns), width)
        + _bytes_for_fractional_rows(data, config)
        + per_tree * (n_trees * (n_folds or 1) + GROWING_COPIES)
    )
    claim((replace(config, decision=Decision()), n_folds), needed, " ".join(remedies))


def _bytes_for_fractional_rows(data: Dataset, config: ModelConfig) -> float:
    """Each level copies the rows that have a missing value, up to the grower's own limit."""
    if not (config.growth.missing == "fractional" and data.has_missing):
        return 0
    missing_share = np.isnan(data.X[:: 1 + len(data) // 500]).mean()
    n_levels = np.log2(1 + len(data) / config.growth.min_leaf)
    n_copies = len(data) * ((1 + missing_share) ** n_levels - 1)
    return min(n_copies * (BYTES_PER_SAMPLE + 8 * len(data.columns)), BUDGET_BYTES)
