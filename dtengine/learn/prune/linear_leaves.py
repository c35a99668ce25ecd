"""Prunes a model tree: a subtree stays only if it beats its node's own regression by BIC."""

import numpy as np

from dtengine.learn.grow.find.linear import EXACT_FIT, MAX_REGRESSORS
from dtengine.learn.prune.stage import Job, Stage
from dtengine.model.tree import Tree
from dtengine.runtime.language import N_


class PruneLinearLeaves(Stage):
    reason = N_(
        "One linear formula is as good as its splits, after a penalty for each coefficient."
    )

    def is_on(self, job: Job) -> bool:
        return job.growth.leaf == "linear"

    def apply(self, tree: Tree, job: Job) -> Tree:
        return _prune_lines(tree)


def _prune_lines(tree: Tree) -> Tree:
    assert tree.lines is not None
    # The search for a split could use every regressor, so the split is charged for them all.
    n_numbers = sum(column.kind == "number" for column in tree.columns)
    per_split = min(max(n_numbers, 2), MAX_REGRESSORS)
    floor = EXACT_FIT * tree.stats[0, 2] + 1e-300
    error = tree.lines.error[tree.ids]
    n_parameters = 1.0 + np.count_nonzero(tree.lines.slopes[tree.ids], axis=1)
    error_below = np.zeros(len(tree))
    parameters_below = np.full(len(tree), float(per_split))
    make_leaf = tree.is_leaf.copy()
    for level in reversed(tree.levels):
        rows = tree.size[level]
        saved = rows * np.log((error[level] + floor) / (error_below[level] + floor))
        make_leaf[level] |= saved <= (parameters_below[level] - n_parameters[level]) * np.log(rows)
        if level.start:
            for own, below in ((error, error_below), (n_parameters, parameters_below)):
                kept = np.where(make_leaf[level], own[level], below[level])
                np.add.at(below, tree.parent[level], kept)
    return tree.prune(make_leaf)
