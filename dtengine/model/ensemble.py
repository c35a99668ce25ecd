"""Trees whose answers are added up."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, softmax

from dtengine.model.columns import Column
from dtengine.model.targets import Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _, ngettext

# vote: the mean of the members' class probabilities. Otherwise members predict numbers, which are
# added to `base`: the answer itself, the log-odds of the second class, or a score for each class.
Link = Literal["vote", "sum", "logistic", "softmax"]


@dataclass(frozen=True, eq=False)
class Ensemble:
    columns: tuple[Column, ...]
    target: Target
    members: tuple[Tree, ...]  # round by round; under softmax a round has a tree for each class
    link: Link
    base: tuple[float, ...] = ()

    @property
    def n_outputs(self) -> int:
        """Trees to a round."""
        return len(self.base) or 1

    @property
    def n_rounds(self) -> int:
        return len(self.members) // self.n_outputs

    @property
    def trees(self) -> tuple[Tree, ...]:
        return self.members

    @property
    def sizes(self) -> dict[str, int]:
        return {_("Trees"): len(self.trees), _("Leaves"): sum(tree.n_leaves for tree in self.trees)}

    @property
    def size_text(self) -> str:
        return ngettext("{n} tree", "{n} trees", len(self.members))

    def starting_totals(self, n_rows: int) -> Array:
        return np.tile(self.base or np.zeros(self.target.width), (n_rows, 1))

    def finish(self, totals: Array, n_rounds: int) -> Array:
        match self.link:
            case "vote":
                return totals / n_rounds
            case "logistic":
                return np.hstack([expit(-totals), expit(totals)])
            case "softmax":
                return softmax(totals, axis=1)
        return totals.copy()

    def _running_totals(self, cells: Array) -> Iterator[Array]:
        cells, totals = np.asfortranarray(cells), self.starting_totals(len(cells))
        for index, member in enumerate(self.members):
            output = index % self.n_outputs
            place = slice(None) if self.link == "vote" else slice(output, output + 1)
            totals[:, place] += member.estimate(cells)
            if output == self.n_outputs - 1:
                yield totals

    def staged_estimates(self, cells: Array) -> Iterator[Array]:
        """The estimates after each round."""
        return (self.finish(totals, n) for n, totals in enumerate(self._running_totals(cells), 1))

    def estimate(self, cells: Array) -> Array:
        last = deque(self._running_totals(cells), 1) or [self.starting_totals(len(cells))]
        return self.finish(last[0], self.n_rounds)

    def predict(self, cells: Array) -> Array:
        return self.target.decide(self.estimate(cells))
