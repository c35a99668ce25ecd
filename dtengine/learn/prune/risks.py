"""The measures of error that cost-complexity pruning weighs against a tree's size.

`Pruning.risk` names one of `RISKS`. `complexity` uses it on the training set, and
`cross_validation` on held-out rows.
"""

import numpy as np

from dtengine.model.targets import Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray, IndexArray


class Risk:
    """The risk that rpart uses: the cost of the misclassified rows, or the squared error."""

    # Whether the 1-SE rule passes over the root alone where a tree clearly beats it.
    challenges_root = False

    def of_nodes(self, tree: Tree) -> FloatArray:
        """The training loss of each node as a leaf."""
        return tree.risks

    def at_nodes(self, tree: Tree, actual: FloatArray, nodes: IndexArray) -> FloatArray:
        """The loss of each row, if the node given for it made the prediction."""
        return tree.target.loss(actual, tree.predictions[nodes])

    def of_rows(self, tree: Tree, actual: FloatArray, X: FloatArray) -> FloatArray:
        """The loss of each row under the whole tree's prediction."""
        return tree.target.loss(actual, tree.predict(X))


class Brier(Risk):
    """The squared error of the probabilities. With two classes, only one of them is counted."""

    # Most of the standard error is the outcome's own noise, which all trees share. The plain rule
    # misses, two times in three, a group of 120 rows in 600 whose rate is 35% against the others'
    # 10%.
    challenges_root = True

    def of_nodes(self, tree: Tree) -> FloatArray:
        spread = (tree.stats * (1 - tree.target.estimate(tree.stats))).sum(axis=1)
        return (spread + tree.excess_squares) * _scale(tree.target)

    def at_nodes(self, tree: Tree, actual: FloatArray, nodes: IndexArray) -> FloatArray:
        return _brier(tree.target, tree.estimates, nodes, actual)

    def of_rows(self, tree: Tree, actual: FloatArray, X: FloatArray) -> FloatArray:
        return _brier(tree.target, tree.estimate(X), np.arange(len(X)), actual)


def _brier(
    target: Target, estimates: FloatArray, which: IndexArray, actual: FloatArray
) -> FloatArray:
    squares = np.einsum("ij,ij->i", estimates, estimates)
    return (1 - 2 * estimates[which, actual.astype(int)] + squares[which]) * _scale(target)


def _scale(target: Target) -> float:
    return 0.5 if target.width == 2 else 1


ERROR = Risk()
RISKS = {"error": ERROR, "brier": Brier()}
