"""Packs trees into the flat arrays of a `Game`, which `kernel` walks to find their SHAP values.

The name comes from game theory: the features are the players, and the prediction is the payout.
"""

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from dtengine.explain.shap.kernel import Game
from dtengine.model.conditions import NONE, Conditions, offsets
from dtengine.model.models import columns_read
from dtengine.model.routing import Routes
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array, FloatArray, frozen

NODES_TOGETHER = 2_000  # a small tree takes no longer to walk than to hand to the kernel


class Part(NamedTuple):
    """A tree, and what its nodes add to the outputs from `first_output` on."""

    tree: Tree
    cover: FloatArray
    outputs_by_node: FloatArray
    first_output: int
    slope_factor: float = 1.0  # for the slopes of linear leaves, as `outputs_by_node` was scaled


def cover_of(tree: Tree, amount: FloatArray) -> Array:
    """Each node's fraction of its parent's amount. A row is divided so when a feature is absent."""
    amount = np.maximum(amount, 1e-200)  # children that all weigh nothing share evenly
    return np.append(1.0, amount[1:] / tree.sum_of_children(amount)[tree.parent[1:]])


def games_of(parts: Sequence[Part]) -> list[Game]:
    """Joins small trees into games of about NODES_TOGETHER nodes."""
    numbers = offsets(np.array([len(part.tree) for part in parts], int)) // NODES_TOGETHER
    groups = groupby(zip(numbers, parts, strict=False), lambda pair: pair[0])
    return [_game([part for _, part in group]) for _, group in groups]


def _game(parts: Sequence[Part]) -> Game:
    trees = [part.tree for part in parts]
    roots = offsets(np.array([*map(len, trees)]))[:-1]
    firsts = offsets(np.array([len(tree.conditions.kind) for tree in trees]))[:-1]
    routes = [
        tree.routes._replace(
            condition=np.where(tree.is_leaf, NONE, tree.condition + first),
            first_child=tree.routes.first_child + root,
        )
        for tree, root, first in zip(trees, roots, firsts, strict=True)
    ]
    conditions = Conditions.join([tree.conditions for tree in trees])
    columns, slopes, centres = map(np.concatenate, zip(*map(_terms, parts), strict=True))
    most_on_a_path = max(map(_most_features_on_a_path, trees))
    return Game(
        roots,
        np.array([part.first_output for part in parts], np.int64),
        Routes.of(*map(np.concatenate, zip(*routes, strict=True))),
        conditions._replace(fallback=frozen(np.full_like(conditions.fallback, NONE))),
        conditions.fallback,
        np.concatenate([tree.prediction_share for tree in trees]),
        np.concatenate([part.cover for part in parts]),
        # A constant changes no value, and a large one would only cost digits.
        np.ascontiguousarray(
            np.concatenate([part.outputs_by_node - part.outputs_by_node[0] for part in parts])
        ),
        np.ascontiguousarray(columns, np.int64),
        np.ascontiguousarray(slopes, float),
        np.ascontiguousarray(centres, float),
        *_quadrature(max(1, (most_on_a_path + 1) // 2)),
    )


def _most_features_on_a_path(tree: Tree) -> int:
    """The term of a linear leaf counts as one more step."""
    n_steps = tree.depth if tree.lines is None else tree.depth + 1
    return min(n_steps, len(columns_read(tree)))


def _terms(part: Part) -> list[Array]:
    """The features, slopes and centres of each node's linear function. Empty if there are none."""
    tree = part.tree
    if tree.lines is None:
        return [np.zeros((len(tree), 0))] * 3
    columns, slopes, centres = (table[tree.ids] for table in tree.lines[:3])
    return [columns, slopes * part.slope_factor, centres]


@cache
def _quadrature(n_points: int) -> tuple[Array, Array]:
    """Gauss-Legendre points and weights on [0, 1], exact up to degree 2 × `n_points` - 1."""
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return frozen((points + 1) / 2), frozen(2 * weights / (1 - points**2))
