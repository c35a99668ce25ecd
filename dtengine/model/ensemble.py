"""`Ensemble`: a model that combines many trees, as a random forest or boosting does.

The trees' estimates are averaged or added up, and `link` says how that total becomes the model's
estimate. `learn.families` makes ensembles.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from dtengine.model.columns import Column
from dtengine.model.conditions import FeaturesRead
from dtengine.model.joined_trees import JoinedTrees
from dtengine.model.routing import by_feature
from dtengine.model.sweeps import Sweeps
from dtengine.model.targets import Classes, NumericTarget, Target
from dtengine.model.tree import Tree
from dtengine.model.wording import listing, quoted
from dtengine.runtime.compiled import Array, FloatArray
from dtengine.runtime.language import _, count, ngettext
from dtengine.runtime.progress import checkpoint
from dtengine.runtime.threads import in_parts

# vote, for boosted C4.5, and mean, for a forest: the mean of the members' estimates. Otherwise
# members predict numbers, which are added to `base`: the prediction itself, the log-odds of the
# second class, or a score for each class.
LinkFunction = Literal["vote", "mean", "sum", "logistic", "softmax"]

PATHS_AT_ONCE = 4_000_000  # rows × trees, so that a long prediction can be stopped soon
MIN_ROWS_TO_SWEEP = 64
SWEEPS_SPEED = 4  # about how many times quicker they are than following each path


def logistic(scores: FloatArray) -> FloatArray:
    with np.errstate(over="ignore"):
        odds = np.exp(-scores)
    return np.reciprocal(np.add(odds, 1, out=odds), out=odds)


def step_target(target: Target, link: LinkFunction, output: int) -> NumericTarget:
    """What the trees of one output of a sum predict."""
    if not isinstance(target, Classes):
        return NumericTarget(_("change in {target}", target=target.name), target.format.differences)
    name = target.names[1 if link == "logistic" else output]
    return NumericTarget(_("change in the score of {name}", name=name), target.format.differences)


@dataclass(frozen=True, eq=False)
class Ensemble:
    columns: tuple[Column, ...]
    target: Target
    members: tuple[Tree, ...]  # round by round; under softmax a round has a tree for each class
    link: LinkFunction
    base: tuple[float, ...] = ()

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if name not in ("joined", "_sweeps")
        }

    @cached_property
    def joined(self) -> JoinedTrees:
        return JoinedTrees.of(self.members)

    @cached_property
    def _sweeps(self) -> Sweeps | None:
        return self.joined.as_sweeps()

    @cached_property
    def features_read(self) -> FeaturesRead:
        return self.joined.features_read

    @property
    def is_average(self) -> bool:
        return self.link in ("vote", "mean")

    @property
    def n_outputs(self) -> int:
        """The number of trees in each round."""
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

    @property
    def combination(self) -> str:
        """A sentence that says how the trees' predictions are combined."""
        target, base = self.target, self.base
        facts = {"target": target.name, "trees": ngettext("{n} tree", "{n} trees", self.n_rounds)}
        if self.is_average:
            mean = _("The probabilities of {target} are the mean over {trees}.", **facts)
            if not isinstance(target, Classes):
                mean = _("{target} is the mean over {trees}.", **facts)
            if self.link == "mean":
                return mean + " " + _("The weights in each tree come from its bootstrap sample.")
            return mean + " " + _("The weights in each tree are those that boosting gave the rows.")
        if not isinstance(target, Classes):
            start = target.format.text(base[0], digits=5 if target.format.unit else 10)
            return _("{target} is {base} plus the sum of {trees}.", base=start, **facts)
        if self.link == "logistic":
            facts |= {"name": quoted(target.names[1]), "base": f"{base[0]:.6g}"}
            return _(
                "The log-odds of {target} = {name} are {base} plus the sum of {trees}.", **facts
            )
        starts = [f"{quoted(name)} {base[label]:.6g}" for label, name in enumerate(target.names)]
        return _(
            "The score of each class of {target} is its starting value plus the sum of its own "
            "{trees}. Softmax turns the scores into probabilities. The starting values are "
            "{starts}.",
            **facts | {"starts": listing(starts)},
        )

    def heading(self, index: int) -> str:
        title = _("Tree {number} of {all}", number=count(index + 1), all=count(len(self.members)))
        return title if self.is_average else f"{title}: {self.members[index].target.name}"

    def starting_totals(self, n_rows: int) -> FloatArray:
        return np.tile(self.base or np.zeros_like(self.members[0].estimates[0]), (n_rows, 1))

    def finish(self, totals: FloatArray, n_rounds: int) -> FloatArray:
        """Turn the totals over `n_rounds` rounds into estimates."""
        match self.link:
            case "vote" | "mean":
                return totals / n_rounds
            case "logistic":
                # 1 - p would round to 0 where calibration can still tell the rows apart.
                return logistic(totals * [-1, 1])
            case "softmax":
                odds = np.exp(totals - totals.max(axis=1, keepdims=True))
                return odds / odds.sum(axis=1, keepdims=True)
        return totals.copy()

    def staged_estimates(
        self, X: FloatArray, totals: FloatArray | None = None
    ) -> Iterator[FloatArray]:
        """The estimates after each round. A sum can go on from `totals`, which it changes."""
        totals = self.starting_totals(len(X)) if totals is None else totals
        features, width = by_feature(X), self.n_outputs
        for done in range(self.n_rounds):
            _add_up(self.joined.only(done * width, (done + 1) * width), features, totals)
            yield self.finish(totals, done + 1)

    def totals(self, X: FloatArray) -> FloatArray:
        """The sum over all the trees for each row, before `finish`."""
        totals = self.starting_totals(len(X))
        if self.members:
            sweeps = self._sweeps if len(X) >= MIN_ROWS_TO_SWEEP else None
            _add_up(sweeps or self.joined, by_feature(X), totals)
        return totals

    def estimate(self, X: FloatArray) -> FloatArray:
        return self.finish(self.totals(X), self.n_rounds)

    def predict(self, X: FloatArray) -> Array:
        return self.target.decide(self.estimate(X))


def _add_up(trees: JoinedTrees | Sweeps, features: FloatArray, totals: FloatArray) -> None:
    n_trees, speed = len(trees.roots) - 1, SWEEPS_SPEED if isinstance(trees, Sweeps) else 1
    step = max(PATHS_AT_ONCE // n_trees, MIN_ROWS_TO_SWEEP)

    def add(first: int, end: int) -> None:
        for row in range(first, end, step):
            checkpoint()
            trees.add_estimates(features, row, min(row + step, end), totals)

    in_parts(add, len(totals), len(totals) * n_trees // speed)
