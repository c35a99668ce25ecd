"""What a file that is made from a model gives away of the rows that it was learnt from."""

from dataclasses import dataclass

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.model.models import Model
from dtengine.model.tree import ROW_TOLERANCE, Tree
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _, ngettext
from dtengine.runtime.progress import checkpoint
from dtengine.study.fit import Fit

# A mean and a spread, or the counts of the classes, tell the values of fewer rows than this.
ENOUGH_ROWS = 3


@dataclass(frozen=True)
class Disclosure:
    sizes: list[Array]  # of each tree's leaves: in rows, whatever they weigh

    @classmethod
    def of(cls, model: Model, data: Dataset | None = None) -> "Disclosure":
        """Given the training rows, copies of a row count as one."""
        sizes = [tree.n_rows[tree.is_leaf] for tree in model.trees]
        if data is not None and data.groups is not None:
            firsts = np.unique(data.groups, return_index=True)[1]
            shares = (_distinct_share(tree, data.X, firsts) for tree in model.trees)
            sizes = [size * share for size, share in zip(sizes, shares, strict=True)]
        # Sums of fractions may fall just short of a whole number.
        return cls([size + ENOUGH_ROWS * ROW_TOLERANCE for size in sizes])

    @classmethod
    def of_fit(cls, fit: Fit) -> "Disclosure":
        return fit.memo.get("disclosure", fit.model, lambda: cls.of(fit.model, fit.trainer.data))

    def of_tree(self, index: int) -> "Disclosure":
        return Disclosure([self.sizes[index]])

    @property
    def warning(self) -> str:
        """Nothing if no leaf gives its rows away."""
        sizes = np.concatenate(self.sizes)
        if np.isnan(sizes).any():
            return _(
                "The sizes of the leaves are not known. A small one gives away its rows' values."
            )
        n_small = int((sizes < ENOUGH_ROWS).sum())
        return bool(n_small) * ngettext(
            "{n} leaf has only one or two rows, and so gives away their values.",
            "{n} leaves have only one or two rows each, and so give away their values.",
            n_small,
        )

    @property
    def about_leaves(self) -> str:
        return self.warning or ngettext(
            "Every leaf sums up at least {n} row.",
            "Every leaf sums up at least {n} rows.",
            int(np.concatenate(self.sizes).min()),
        )

    @property
    def promise(self) -> str:
        """For a report, a deck, a model file, a picture or code."""
        return f"{_('It lists no rows.')} {self.about_leaves}"


def _distinct_share(tree: Tree, cells: Array, firsts: Array) -> Array:
    """Of each leaf's rows, those that are no copy of an earlier one."""
    checkpoint()
    leaves = tree.main_leaves(cells)
    distinct, every = (np.bincount(each, minlength=len(tree)) for each in (leaves[firsts], leaves))
    return np.where(every, distinct / np.maximum(every, 1), 1)[tree.is_leaf]
