"""Says whether a model's leaves are so small that sharing it reveals training rows' values.

The Export tab, the report, the workbook and the deck all take their privacy warning from here.
"""

from dataclasses import dataclass

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.model.models import Model
from dtengine.model.scorecard import Scorecard
from dtengine.model.tree import ROW_TOLERANCE, Tree
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _, count, ngettext
from dtengine.runtime.progress import checkpoint
from dtengine.study.fit import Fit

# A mean and a spread, or the counts of the classes, tell the values of fewer rows than this.
ENOUGH_ROWS = 3


@dataclass(frozen=True)
class Disclosure:
    sizes: list[Array]  # for each tree, the number of rows in each leaf, ignoring weights
    is_card: bool = False  # then the sizes are those of its lines

    @classmethod
    def of(cls, model: Model, data: Dataset | None = None) -> "Disclosure":
        """With the training set as `data`, a group of rows, such as duplicates, counts as one."""
        if isinstance(model, Scorecard):
            return cls([_rows_of_lines(model, data)], is_card=True)
        sizes = [tree.n_rows[tree.is_leaf] for tree in model.trees]
        if data is not None and data.groups is not None:
            shares = (_distinct_share(tree, data.X, data.groups) for tree in model.trees)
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
        """The privacy warning, or nothing if every leaf is large enough."""
        sizes = np.concatenate(self.sizes)
        if np.isnan(sizes).any():
            return _(
                "The sizes of the leaves are not known. A small leaf can reveal the values of its "
                "rows."
            )
        n_small = int((sizes < ENOUGH_ROWS).sum())
        if not n_small:
            return ""
        if self.is_card:
            return _("Some lines have only one or two rows, so they can reveal their values.")
        return ngettext(
            "{n} leaf has only one or two rows, so it can reveal their values.",
            "{n} leaves have only one or two rows each, so they can reveal their values.",
            n_small,
        )

    @property
    def about_leaves(self) -> str:
        if self.is_card and not self.warning:
            return _("Every line is based on at least {n} rows.", n=count(self.sizes[0].min()))
        return self.warning or ngettext(
            "Every leaf is based on at least {n} row.",
            "Every leaf is based on at least {n} rows.",
            int(np.concatenate(self.sizes).min()),
        )

    @property
    def promise(self) -> str:
        """What a report, deck, model file, picture or code reveals, in words for its reader."""
        return f"{_('It lists no rows.')} {self.about_leaves}"


def _rows_of_lines(card: Scorecard, data: Dataset | None) -> Array:
    """A scorecard's lines take the place of leaves. The first number is for its starting points."""
    if data is None or data.groups is None:
        return np.array([card.n_rows, *(line.rows for line in card.lines)])
    X = data.X[np.unique(data.groups, return_index=True)[1]]
    return np.append(len(X), np.count_nonzero(card.term_values(X), axis=0))


def _distinct_share(tree: Tree, X: Array, groups: Array) -> Array:
    """For each leaf, the proportion of its rows that are the first of their group in it."""
    checkpoint()
    leaves = tree.main_leaves(X)
    firsts = np.unique(groups * len(tree) + leaves, return_index=True)[1]
    distinct, every = (np.bincount(each, minlength=len(tree)) for each in (leaves[firsts], leaves))
    return np.where(every, distinct / np.maximum(every, 1), 1)[tree.is_leaf]
