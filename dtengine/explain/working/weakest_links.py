"""Cost-complexity pruning as it is done by hand: g(t) for each inner node, round by round.

`learn/prune/complexity.py` does the pruning. This module recovers the figures of each round.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtengine.explain.notation import Notation
from dtengine.learn.prune.complexity import TIE, Complexities
from dtengine.model.nodes import Node
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array


@dataclass(frozen=True)
class WeakestLink:
    """An inner node t, and the branch Tₜ that hangs from it."""

    node: Node
    as_leaf: float  # R(t)
    as_branch: float  # R(Tₜ)
    n_leaves: int
    is_weakest: bool

    @property
    def strength(self) -> float:
        """g(t): the risk that the branch saves for each leaf that it adds."""
        saved = self.as_leaf - self.as_branch
        return saved / max(self.n_leaves - 1, 1) if saved > self.as_leaf * 1e-12 else 0.0

    @property
    def is_pinned(self) -> bool:
        return bool(self.node.tree.is_pinned[self.node.index])

    def formula(self, notation: Notation) -> str:
        saved = f"({notation.weight(self.as_leaf)} - {notation.weight(self.as_branch)})"
        ratio = notation.fraction(saved, f"({self.n_leaves} - 1)")
        return f"g({self.node.id}) = {ratio} = {notation.number(self.strength)}"


@dataclass(frozen=True, eq=False)
class Subtrees:
    """The nested subtrees T₀, T₁, …, of which T₀ is the tree that this pruning starts from."""

    complexities: Complexities

    @cached_property
    def alphas(self) -> Array:
        """The α from which each subtree is the best.

        Splits that save nothing are cut at α = 0, so T₁ may start at 0 too.
        """
        steps, has_idle_splits = self.complexities.steps, (self.complexities.alpha == 0).any()
        return np.append(0.0, steps) if has_idle_splits else steps

    def __len__(self) -> int:
        return len(self.alphas)

    @cached_property
    def _cut_at(self) -> Array:
        return np.append(-1.0, self.alphas[1:])

    @cached_property
    def n_leaves(self) -> Array:
        return self.complexities.leaves_along(self._cut_at)

    @cached_property
    def risks(self) -> Array:
        risk = self.complexities.risk
        return self.complexities.sum_along(self._cut_at, risk, np.zeros(len(risk)))

    def number_at(self, alpha: float) -> int:
        """The number of the subtree that is best for this α."""
        return int(self.alphas.searchsorted(alpha * (1 + TIE), side="right")) - 1

    def tree(self, number: int) -> Tree:
        return self.complexities.prune(self._cut_at[number])

    def links(self, number: int, most: int) -> list[WeakestLink]:
        """The weakest inner nodes of one subtree, from the top down."""
        whole, tree = self.complexities, self.tree(number)
        is_kept = np.isin(whole.tree.ids, tree.ids)
        risk, inner = whole.risk[is_kept], np.flatnonzero(~tree.is_leaf)
        below = tree.sum_below(risk * tree.is_leaf)
        next_alpha = self.alphas[min(number + 1, len(self) - 1)]
        strength = (risk - below) / np.maximum(tree.leaves_below - 1, 1)
        strength[tree.is_pinned] = np.inf
        # A node below the weakest link goes with it, however strong it is itself.
        is_weakest = strength <= next_alpha * (1 + TIE) + risk * 1e-12
        shown = np.sort(inner[np.argsort(strength[inner], kind="stable")[:most]])
        return [
            WeakestLink(
                Node(tree, at), risk[at], below[at], int(tree.leaves_below[at]), is_weakest[at]
            )
            for at in shown.tolist()
        ]
