"""What cost-complexity pruning weighs against a tree's size: `Pruning.risk`."""

import numpy as np

from dtengine.model.targets import Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array


class Risk:
    """rpart's: the cost of the mistakes, or the squared error."""

    # Whether the 1-SE rule passes over the root alone where a tree clearly beats it.
    challenges_root = False

    def of_nodes(self, tree: Tree) -> Array:
        """The training loss of each node as a leaf."""
        return tree.target.risk(tree.stats)

    def at_nodes(self, tree: Tree, actual: Array, nodes: Array) -> Array:
        """Of each row, if the node beside it answered."""
        return tree.target.loss(actual, tree.predictions[nodes])

    def of_rows(self, tree: Tree, actual: Array, X: Array) -> Array:
        return tree.target.loss(actual, tree.predict(X))


class Brier(Risk):
    """The squared error of the probabilities. As is usual, two classes count only one of theirs."""

    # Most of the standard error is the outcome's own noise, which all trees share. The plain rule
    # loses a fifth of 600 rows at 35% against 10% two times in three.
    challenges_root = True

    def of_nodes(self, tree: Tree) -> Array:
        spread = (tree.stats * (1 - tree.estimates)).sum(axis=1)
        return spread * _scale(tree.target)

    def at_nodes(self, tree: Tree, actual: Array, nodes: Array) -> Array:
        return _brier(tree.target, tree.estimates, nodes, actual)

    def of_rows(self, tree: Tree, actual: Array, X: Array) -> Array:
        return _brier(tree.target, tree.estimate(X), np.arange(len(X)), actual)


def _brier(target: Target, estimates: Array, which: Array, actual: Array) -> Array:
    squares = np.einsum("ij,ij->i", estimates, estimates)
    return (1 - 2 * estimates[which, actual.astype(int)] + squares[which]) * _scale(target)


def _scale(target: Target) -> float:
    return 0.5 if target.width == 2 else 1


ERROR = Risk()
RISKS = {"error": ERROR, "brier": Brier()}
