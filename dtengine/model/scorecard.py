"""`Scorecard`: starting points, and a few lines that each add points to a row's total.

For a numeric target the total is the prediction. For classes, every 20 points double the odds. The
card is also an `Ensemble` with a small tree for each line, so code that reads trees can read it.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from dtengine.model.columns import Column
from dtengine.model.ensemble import Ensemble, LinkFunction, step_target
from dtengine.model.targets import Classes, Target
from dtengine.model.term_trees import NO_LINE, Line, tree_of
from dtengine.model.terms import TypicalValues, filled
from dtengine.model.wording import listing, quoted, value_text
from dtengine.runtime.compiled import Array, FloatArray
from dtengine.runtime.language import _, ngettext

MAX_LINES = 200
MAX_CLASSES = 30  # the time to fit a card grows with the square of this
POINTS_TO_DOUBLE = 20
LOG_ODDS_PER_POINT = math.log(2) / POINTS_TO_DOUBLE


def link_for(target: Target) -> LinkFunction:
    if not isinstance(target, Classes):
        return "sum"
    return "logistic" if target.width == 2 else "softmax"


def score_per_point(target: Target) -> float:
    return LOG_ODDS_PER_POINT if isinstance(target, Classes) else 1.0


def points_text(points: float, is_signed: bool = True) -> str:
    """As in "+38" and "−2.5". Twelve digits hide the rounding error of a sum, and nothing else."""
    sign = "−" if points < 0 else "+" if is_signed and points > 0 else ""
    return f"{sign}{abs(points):,.12g}"


@dataclass(frozen=True, eq=False)
class Scorecard(Ensemble):
    start: tuple[float, ...] = ()  # every row's starting points, like `Line.points`
    lines: tuple[Line, ...] = ()  # grouped by feature
    n_rows: int = 0  # of the training set
    typical: TypicalValues = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        columns: tuple[Column, ...],
        target: Target,
        start: Sequence[float],
        lines: Sequence[Line],
        n_rows: int,
        typical: TypicalValues | None = None,
    ) -> "Scorecard":
        scale, link, typical = score_per_point(target), link_for(target), typical or {}
        steps = [step_target(target, link, output) for output in range(len(start))]
        # An ensemble needs a tree, so a card without lines gets a leaf that adds nothing.
        members = tuple(
            tree_of(line, points * scale, columns, step, n_rows, typical)
            for line in lines or [NO_LINE._replace(points=(0.0,) * len(start))]
            for points, step in zip(line.points, steps, strict=True)
        )
        base = tuple(points * scale for points in start)
        return cls(
            columns, target, members, link, base, tuple(start), tuple(lines), n_rows, typical
        )

    @cached_property
    def points(self) -> FloatArray:
        """Lines × outputs."""
        return np.reshape([line.points for line in self.lines], (-1, self.n_outputs))

    def term_values(self, X: FloatArray) -> FloatArray:
        """Rows × lines: how many times each row gets each line's points."""
        X, values = filled(X, self.typical), np.empty((len(self.lines), len(X)))
        for place, line in enumerate(self.lines):
            values[place] = line.term.values(X)
        return values.T

    def total_points(self, X: FloatArray) -> FloatArray:
        """Rows × outputs. Lines are added in order, so a row's total is the same in any batch."""
        X, totals = filled(X, self.typical), np.tile(np.array(self.start, float), (len(X), 1))
        for line in self.lines:
            totals += line.term.values(X)[:, None] * line.points
        return totals

    def totals(self, X: FloatArray) -> FloatArray:
        return self.total_points(X) * score_per_point(self.target)

    def estimate_at(self, total_points: Array) -> FloatArray:
        """The probabilities or the predictions for these totals, as rows × outputs."""
        return self.finish(total_points * score_per_point(self.target), self.n_rounds)

    @property
    def features(self) -> set[int]:
        return {part.column for line in self.lines for part in line.term.parts}

    @property
    def sizes(self) -> dict[str, int]:
        return {_("Lines"): len(self.lines), _("Features"): len(self.features)}

    @property
    def size_text(self) -> str:
        return ngettext("{n} line", "{n} lines", len(self.lines))

    @property
    def point_titles(self) -> list[str]:
        """A heading for each output's points."""
        if isinstance(self.target, Classes) and self.link == "softmax":
            return [_("Points for {name}", name=name) for name in self.target.names]
        if unit := self.target.format.unit and self.target.format.held_unit:
            return [_("Points ({unit})", unit=unit)]
        return [_("Points")]

    @property
    def combination(self) -> str:
        """How to use the card."""
        target = self.target
        adding = _("Add the points of every line that a row meets to the starting points.")
        if not isinstance(target, Classes):
            meaning = _("The total is the predicted {target}.", target=target.name)
        elif self.link == "logistic":
            meaning = _(
                "The probability that {target} is {name} is 1 / (1 + 2^(−total / {double})): a "
                "total of 0 means 50%, and every {double} points double the odds.",
                target=target.name,
                name=quoted(target.names[1]),
                double=POINTS_TO_DOUBLE,
            )
        else:
            meaning = _(
                "Each class has its own total, and its probability is proportional to "
                "2^(total / {double}). So a lead of {double} points makes a class twice as "
                "probable as another.",
                double=POINTS_TO_DOUBLE,
            )
        return f"{adding} {meaning}"

    def typical_text(self, features: Iterable[int] | None = None) -> str:
        """What the missing values of these features, or of all, count as. It may be empty."""
        values = [
            f"{self.columns[at].name} = {value_text(self.columns[at], self.typical[at])}"
            for at in (self.typical if features is None else features)
        ]
        if not values:
            return ""
        return _("A missing value counts as a typical one: {values}.", values=listing(values))

    @property
    def missing_text(self) -> str:
        """How to score a row that lacks a value."""
        if not self.typical:
            return _('A missing value meets only a line that says "is missing".')
        if len(self.typical) == len(self.features):
            return self.typical_text()
        others = _('Any other missing value meets only a line that says "is missing".')
        return f"{self.typical_text()} {others}"

    def heading(self, index: int) -> str:
        if not self.lines:
            return _("Starting points")
        return self.lines[index // self.n_outputs].term.text(self.columns)
