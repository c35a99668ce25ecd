"""Exact SHAP values of a tree or an ensemble. The user docs define them.

This module decides what each leaf contributes to each output, and shares the rows among threads.
`kernel` does the arithmetic.
"""

import math
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from dtengine.explain.shap.game import Part, cover_of, games_of
from dtengine.explain.shap.kernel import Game, ShapScratch, add_trees, add_trees_by_row
from dtengine.explain.shap.rescaling import through_calibration
from dtengine.model.conditions import OBLIQUE
from dtengine.model.criteria import shares_of
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import FloatArray, expect_large_job, frozen
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.runtime.progress import Progress, checkpoint, part, quietly
from dtengine.runtime.threads import in_parts

ROWS_ABREAST = 128
MAX_SCRATCH = 2**21  # numbers, for each thread
STEPS_AT_ONCE = 30_000_000  # nodes × rows × outputs between two reports of progress
VALUES_AT_ONCE = 2**21
MAX_UNCOMPILED_STEPS = 100_000


class NoShapValues(DataError, AttributeError):
    """An AttributeError too, so that `hasattr(estimator, "expected_value_")` is just False."""


def why_undefined(model: Model) -> str:
    """Why the model has no SHAP values. It is empty if it has them."""
    if isinstance(model, RuleSet):
        return _(
            "A rule set has no SHAP values. SHAP values need the number of training rows in each "
            "branch, and rules have no branches. To explain a prediction, read the rules that the "
            "row meets."
        )
    if any((t.conditions.kind[t.condition[~t.is_leaf]] == OBLIQUE).any() for t in model.trees):
        return _(
            "A tree with oblique splits has no SHAP values. Such a split uses several features at "
            "once, so it does not say where a row goes when only some of them are present."
        )
    return ""


class Shap:
    """The SHAP values of one model. Its outputs are the classes, or the one numeric target."""

    def __init__(self, model: Model) -> None:
        if reason := why_undefined(model):
            raise NoShapValues(reason)
        self.model, self.link = model, model.link if isinstance(model, Ensemble) else ""
        self.base = model.base if isinstance(model, Ensemble) else ()  # none if trees are averaged
        self.n_outputs = model.target.width if isinstance(model.target, Classes) else 1
        self.n_nodes = sum(map(len, model.trees))
        self.n_levels = 1 + max(tree.depth for tree in model.trees)
        self._games: dict[tuple[int, ...], list[Game]] = {}  # the latest only
        self._calibration = model.target.calibration if isinstance(model.target, Classes) else None
        # A calibration is carried into the values in one of three ways. Boosting's is a straight
        # line on the scores. Where a row ends in one leaf of one tree, it applies to the leaves.
        # Otherwise it applies to a mean of leaves, and the values are rescaled.
        is_one_leaf = isinstance(model, Tree) and np.isin(model.prediction_share, (0, 1)).all()
        self._calibrates_leaves = bool(self._calibration and is_one_leaf)
        self._is_rescaled = bool(self._calibration and not (self.base or is_one_leaf))

    @property
    def is_probability(self) -> bool:
        return isinstance(self.model.target, Classes) and not self.base

    def scale_name(self, output: int) -> str:
        """What the expected value and a row's values add up to."""
        target = self.model.target
        if not isinstance(target, Classes):
            return target.name
        name = target.names[output]
        if self.link == "logistic":
            return _("log-odds of {name}", name=name)
        if self.link == "softmax":
            return _("raw score of {name}", name=name)
        if target.reports_class_weights:
            return _("class-weighted probability of {name}", name=name)
        return _("probability of {name}", name=name)

    @cached_property
    def _covers(self) -> list[FloatArray]:
        return [cover_of(tree, self._amounts(tree)) for tree in self.model.trees]

    def _amounts(self, tree: Tree) -> FloatArray:
        # Boosting's own weights say where earlier trees erred, not where the rows are.
        if self.link in ("vote", "logistic", "softmax") and np.isfinite(tree.n_rows[0]):
            return tree.n_rows
        return tree.own_weight if self._calibrates_leaves else tree.weight

    def _parts(self, outputs: Sequence[int]) -> list[Part]:
        """What each tree adds to these outputs. Trees that add nothing to them are left out."""
        trees, parts = self.model.trees, []
        for index, (tree, cover) in enumerate(zip(trees, self._covers, strict=True)):
            outputs_by_node, position = tree.estimates, 0
            if self._calibrates_leaves:
                outputs_by_node = tree.target.reported(outputs_by_node)
            elif self._calibration and self.base:
                outputs_by_node = outputs_by_node * self._calibration.power
            if self.link == "softmax":
                if index % self.n_outputs not in outputs:
                    continue
                position = outputs.index(index % self.n_outputs)
            elif self.link == "logistic":
                outputs_by_node = outputs_by_node * np.where(outputs, 1.0, -1.0)
            elif not self.base:
                outputs_by_node = outputs_by_node[:, outputs] / len(trees)
            is_mirrored = self.link == "logistic" and outputs[0] == 0
            parts.append(Part(tree, cover, outputs_by_node, position, -1 if is_mirrored else 1))
        return parts

    @cached_property
    def expected(self) -> FloatArray:
        """The output when every feature is absent."""
        totals = self._expected_totals
        return self.model.target.reported(totals) if self._is_rescaled else totals

    def probabilities_at(self, scores: FloatArray) -> FloatArray:
        """Gradient boosting's class probabilities, from outputs such as `expected`."""
        exponents = scores / 2 if self.link == "logistic" else scores  # the log-odds are ±z
        return shares_of(np.exp(exponents - exponents.max()))

    @cached_property
    def _expected_totals(self) -> FloatArray:
        totals: FloatArray = np.zeros(self.n_outputs) + (self.base or 0)
        if self.link == "logistic":
            totals[0] *= -1
        if self._calibration and self.base:
            shifts = np.log(self._calibration.factors)
            shifts = shifts - (shifts[::-1] if self.link == "logistic" else shifts.mean())
            totals = totals * self._calibration.power + shifts
        for tree, cover, outputs_by_node, position, _factor in self._parts(range(self.n_outputs)):
            reach = cover.copy()
            for level in tree.levels[1:]:
                reach[level] *= reach[tree.parent[level]]
            mean = reach[tree.is_leaf] @ outputs_by_node[tree.is_leaf]
            totals[position : position + len(mean)] += mean
        return totals

    def values(self, X: FloatArray, progress: Progress = quietly) -> FloatArray:
        """The SHAP values, as rows × features × outputs."""
        values: FloatArray
        if self.n_outputs == 2 and self._is_mirrored:
            values = self._values(X, [1], progress) * [-1, 1] + 0.0
        else:
            values = self._values(X, range(self.n_outputs), progress)
        if self._calibration and self._is_rescaled:
            return through_calibration(self._calibration, self._expected_totals, values)
        return values

    def values_for(self, X: FloatArray, output: int, progress: Progress = quietly) -> FloatArray:
        """The SHAP values of one output, as rows × features."""
        if not self._is_rescaled:
            return self._values(X, [output], progress)[:, :, 0]
        # Rescaling one class takes the values of all, so only a few rows are held at a time.
        values = np.empty((len(X), len(self.model.columns)))
        step = 1 + VALUES_AT_ONCE // (values.shape[1] * self.n_outputs)
        for first in range(0, len(X), step):
            rows = slice(first, first + step)
            stretch = part(progress, first / len(X), min(rows.stop / len(X), 1))
            values[rows] = self.values(X[rows], stretch)[:, :, output]
        return values

    @cached_property
    def _is_mirrored(self) -> bool:
        """Whether one of two classes gains just what the other loses."""
        sums = (tree.estimates.sum(axis=1) for tree in self.model.trees)
        return self.link == "logistic" or all(np.ptp(each) < 1e-12 for each in sums)

    def _games_for(self, outputs: Sequence[int]) -> list[Game]:
        if (games := self._games.get(tuple(outputs))) is None:
            self._games = {tuple(outputs): (games := games_of(self._parts(outputs)))}
        return games

    def _values(self, X: FloatArray, outputs: Sequence[int], progress: Progress) -> FloatArray:
        n_columns, games = len(self.model.columns), self._games_for(outputs)
        values = np.zeros((len(X), n_columns, len(outputs)))
        if not games:
            return values
        n_levels = self.n_levels
        n_points = max(len(game.points) for game in games)
        width = games[0].outputs_by_node.shape[1]
        for_a_row = 2 * n_levels * n_points * (width + 1) + n_columns * (2 + len(outputs))
        abreast = max(1, min(ROWS_ABREAST, MAX_SCRATCH // for_a_row))

        def fill(offset: int, first: int, end: int) -> None:
            rows, size = slice(offset + first, offset + end), min(abreast, end - first)
            work = ShapScratch.of(n_levels, n_columns, width, n_points, size)
            n_blocks = math.ceil((end - first) / size)
            blocks = np.zeros((n_blocks, len(outputs), n_columns, size))
            by_column = frozen(np.ascontiguousarray(X[rows].T))
            add = add_trees if size > 1 else add_trees_by_row
            for game in games:
                checkpoint()
                add(game, work, by_column, blocks)
            by_row = blocks.transpose(0, 3, 2, 1).reshape(-1, n_columns, len(outputs))
            values[rows] = by_row[: end - first]

        steps = sum(game.outputs_by_node.size for game in games)
        if steps * len(X) > MAX_UNCOMPILED_STEPS:  # a large job, though its arrays are small
            expect_large_job()
        at_once = min(STEPS_AT_ONCE // steps, VALUES_AT_ONCE // (n_columns * len(outputs)))
        at_once = max(at_once, 4 * abreast)
        for offset in range(0, len(X), at_once):
            progress(offset / len(X))
            count = min(at_once, len(X) - offset)
            cost = count * steps if count > abreast else 0  # one block is not worth dividing
            in_parts(partial(fill, offset), count, cost)
        return values
