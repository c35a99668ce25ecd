"""Tells whether an edit was left out of a tree because it would break a monotone constraint.

The grower makes its own split in place of such an edit, so that a fold of cross-validation still
gets a tree. The estimators then raise an error, and the page says why the edit is not in effect.
"""

from dataclasses import replace

from dtengine.learn.edits import Edit
from dtengine.learn.grow.bounds import range_at
from dtengine.learn.grow.grower import grow, training_rows_at
from dtengine.learn.paths import node_at
from dtengine.learn.settings import Growth, Limits
from dtengine.learn.trainer import Trainer


def breaks_constraint(edit: Edit, trainer: Trainer) -> bool:
    """Whether the edit's node could be split that way, but only without the constraints."""
    data, growth = trainer.data, trainer.growth
    if not growth.is_monotone or edit.column is None:
        return False
    if (node := node_at(edit.path, tree := trainer.grown(), data)) is None:
        return False
    start = training_rows_at(tree, node.index, data, growth)
    root_range = range_at(tree, node.index, data, growth)
    at_root = replace(edit, path=(), after_raising=False)

    def is_made(growth: Growth) -> bool:
        stump = grow(data, growth, Limits(1), [at_root], start=start, root_range=root_range)
        return bool(stump.is_edited[0])

    return not is_made(growth) and is_made(replace(growth, monotone=None))
