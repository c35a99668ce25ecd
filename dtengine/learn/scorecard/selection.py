"""Adds terms to a scorecard one at a time, and refits all the coefficients after each.

The scan's shortlist is scored again on the rows themselves. If a threshold wins, it is then moved
to the roundest number that scores about as well as the best one near it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dtengine.learn.scorecard.bins import Bins
from dtengine.learn.scorecard.regression import TINY_RIDGE, Regression
from dtengine.learn.scorecard.round_numbers import at_most, threshold_between
from dtengine.learn.scorecard.scan import Found, Scan, add_by_bin
from dtengine.model.columns import Column
from dtengine.model.terms import Condition, Slope, Term
from dtengine.runtime.compiled import BoolArray, FloatArray, IndexArray, expect_large_job
from dtengine.runtime.progress import checkpoint

MIN_ROWS = 5  # that meet a line, and that do not
MAX_SCOPES = 20
MAX_OTHER_CATEGORIES = 15
# A two-part term is harder to read, and is chosen from many more candidates. So its score is
# divided by the first number, and loses the second number of dispersions.
PAIR_DIVISOR, PAIR_LUCK = 1.15, 3.0
# A threshold that scores this many dispersions less than the best is as good, for all that the rows
# can tell. That is about an 80% confidence interval for the place of a step.
NEGLIGIBLE = 4.5
MAX_SCORE_LOST = 0.15  # the proportion of its score that a weak term may give up for that
OUTDONE = 0.5  # a term is dropped if it is now worth less than this proportion of the newest
SPARE_SWAPS = 3  # besides one for each term, which bounds the time
MIN_SCORE = 1e-9  # for each row; less is rounding error
# Once the classes are told apart, further lines would only make the card surer of itself.
MIN_SCORE_FOR_CLASSES = 1.0


class Stage(NamedTuple):
    """A card before rounding. The first row of the coefficients is the constant."""

    terms: tuple[Term, ...]
    coefficients: FloatArray


def least_weight(total_weight: float) -> float:
    """The weight of the rows that must meet a line. A tiny table needs fewer."""
    return min(MIN_ROWS, total_weight / 10)


def design_of(terms: tuple[Term, ...], X: FloatArray) -> FloatArray:
    return np.array([np.ones(len(X)), *(term.values(X) for term in terms)])


def required_signs(term: Term, directions: IndexArray) -> set[int]:
    """The signs that monotone constraints ask of a term's coefficient. Two cannot both be met.

    No part of a term is ever negative. So if each line moves the right way as a feature rises, so
    does the total, whatever the other features are.
    """
    return {int(directions[part.column]) * part.direction for part in term.parts} - {0}


class _Residuals:
    """What the terms so far leave unexplained. Arrays are rows × channels × outputs."""

    def __init__(self, regression: Regression, design: FloatArray, scores: FloatArray) -> None:
        residuals, hessians = regression.derivatives(scores)
        self.ridge = regression.ridge(scores)
        squares = (residuals**2 / regression.weight).sum()
        self.dispersion = float(squares / (hessians.sum() + TINY_RIDGE))
        self.channels = np.empty((design.shape[1], 2 + len(design), len(scores)))
        for output, (residual, hessian) in enumerate(zip(residuals, hessians, strict=True)):
            weighted = design * hessian
            gram = weighted @ design.T
            gram += np.diag(gram.diagonal() * 1e-9 + TINY_RIDGE)
            whitening = np.linalg.inv(np.linalg.cholesky(gram))
            shared = weighted.T @ whitening.T
            # The penalty leaves some residual along the earlier terms. It is taken out here, or a
            # near copy of a strong term would seem useful.
            self.channels[:, 0, output] = residual - shared @ (whitening @ (design @ residual))
            self.channels[:, 1, output] = hessian
            self.channels[:, 2:, output] = shared

    def sums(self, values: FloatArray) -> FloatArray:
        """Candidates × channels × outputs, from the candidates' values in each row."""
        flat = values @ self.channels.reshape(len(self.channels), -1)
        sums = flat.reshape(len(values), *self.channels.shape[1:])
        sums[:, 1] = values**2 @ np.ascontiguousarray(self.channels[:, 1])
        return sums

    def scores(self, sums: FloatArray) -> FloatArray:
        unexplained = np.maximum(sums[:, 1] - (sums[:, 2:] ** 2).sum(axis=1), 0)
        return (sums[:, 0] ** 2 / (unexplained + self.ridge)).sum(axis=1)


@dataclass(eq=False)
class Selection:
    columns: tuple[Column, ...]
    X: FloatArray
    bins: Bins
    bin_of_rows: IndexArray
    regression: Regression
    directions: IndexArray  # of each feature's monotone constraint: 1, -1 or 0
    has_pairs: bool

    def __post_init__(self) -> None:
        self._scopes: dict[Condition, IndexArray] = {}  # with the rows that meet each
        self._tried: set[Term] = set()
        self._total_weight = float(self.regression.weight.sum())
        self._min_weight = least_weight(self._total_weight)
        self._min_score = MIN_SCORE * self._total_weight
        if self.regression.link != "sum":
            self._min_score = min(MIN_SCORE_FOR_CLASSES, self._total_weight / 100)

    def stages(self, most: int) -> Iterator[Stage]:
        """The cards of 0, 1, 2 and up to `most` terms. They end early if no term helps."""
        if self.X.size * most > 5_000:  # many small scans add up to a large job
            expect_large_job()
        regression, terms, n_yielded = self.regression, list[Term](), 0
        design = np.ones((1, len(self.X)))
        coefficients = regression.fit(design, np.zeros((1, len(regression.outcome))))
        yield Stage((), coefficients)
        for attempt in range(4 * most + SPARE_SWAPS):
            if n_yielded == most:
                return
            checkpoint()
            residuals = _Residuals(regression, design, coefficients.T @ design)
            if (term := self._best_term(residuals)) is None:
                return
            terms.append(term)
            self._add_scopes(term)
            design = np.vstack([design, term.values(self.X)])
            coefficients = regression.fit(design, np.pad(coefficients, [(0, 1), (0, 0)]))
            place = self._first_violation(terms, coefficients)
            if place is None and attempt < 2 * len(terms) + SPARE_SWAPS:
                place = self._outdone(design, coefficients)
            while place is not None:
                del terms[place]
                design = np.delete(design, place + 1, 0)
                coefficients = regression.fit(design, np.delete(coefficients, place + 1, 0))
                place = self._first_violation(terms, coefficients)
            if len(terms) > n_yielded:
                n_yielded += 1
                yield Stage(tuple(terms), coefficients)

    def _first_violation(self, terms: list[Term], coefficients: FloatArray) -> int | None:
        """A term whose coefficient the refit has turned against a monotone constraint."""
        for place, term in enumerate(terms):
            if not self._allows(term, coefficients[place + 1, 0]):
                return place
        return None

    def _outdone(self, design: FloatArray, coefficients: FloatArray) -> int | None:
        """An earlier term that the later ones have left with little to say."""
        worth = self.regression.worth_of_terms(design, coefficients)[1:]
        place = int(worth.argmin())
        return place if worth[place] < OUTDONE * worth[-1] else None

    def _allows(self, term: Term, coefficient: float) -> bool:
        return all(sign * coefficient > 0 for sign in required_signs(term, self.directions))

    def _add_scopes(self, term: Term) -> None:
        """Later terms may apply within either side of this term's condition."""
        if not self.has_pairs or len(term.parts) > 1:
            return
        [part] = term.parts
        if isinstance(part, Slope):  # its bound that divides the rows more evenly
            x = self.X[:, part.column]
            bound = min(part.bounds, key=lambda at: abs(self._share(x > at) - 0.5))
            part = Condition(part.column, "above", at_most(self.columns[part.column], bound))
        for scope in self._both_sides(part):
            holds = scope.holds(self.X)
            if len(self._scopes) < MAX_SCOPES and 0.02 < self._share(holds) < 0.98:
                self._scopes[scope] = np.flatnonzero(holds)

    def _share(self, rows: BoolArray) -> float:
        return float(rows @ self.regression.weight) / self._total_weight

    def _best_term(self, residuals: _Residuals) -> Term | None:
        candidates = {t: luck for t, luck in self._shortlist(residuals) if t not in self._tried}
        if not candidates:
            return None
        values = np.array([term.values(self.X) for term in candidates])
        sums, met = residuals.sums(values), (values > 0) @ self.regression.weight
        scores = residuals.scores(sums) - list(candidates.values())
        for place, term in enumerate(candidates):
            if len(term.parts) > 1:
                scores[place] /= PAIR_DIVISOR
                scores[place] -= PAIR_LUCK * residuals.dispersion
            unmet = np.inf if term.slope else self._total_weight - met[place]
            is_rare = min(met[place], unmet) < self._min_weight
            if is_rare or not self._allows(term, sums[place, 0, 0]):
                scores[place] = 0
        if scores.max() <= self._min_score:
            return None
        # Of terms that say the same, the one that leaves the usual row alone is taken. Then a value
        # that was never missing in training is treated as a usual one.
        terms, tied = list(candidates), np.flatnonzero(scores >= scores.max() * (1 - 1e-6)).tolist()
        best = min(tied, key=lambda place: values[place] @ self.regression.weight)
        term = self._with_round_threshold(terms[best], sums[best], residuals)
        self._tried |= {terms[best], term}
        return term

    def _shortlist(self, residuals: _Residuals) -> Iterator[tuple[Term, float]]:
        """Candidate terms, each with the part of its score that is put down to luck."""
        sums = self._by_bin(residuals.channels, np.arange(len(self.X)))[..., None]
        for found in self._scan(sums, residuals, [None]):
            for part in self._both_ways(found):
                yield _term((), part), found.luck
        if not (scopes := list(self._scopes)):
            return
        # Within a scope, only the scope's own mean is discounted. That takes far less time.
        channels = np.ascontiguousarray(residuals.channels[:, :2])
        sums = np.empty((self.bins.count, 3, channels.shape[2], len(scopes)))
        for place, rows in enumerate(self._scopes.values()):
            sums[:, :2, :, place] = self._by_bin(channels, rows)
        residual, hessian = sums[:, :2].sum(axis=0) / len(self.columns)
        hessian += TINY_RIDGE
        sums[:, 0] -= sums[:, 1] * (residual / hessian)
        sums[:, 2] = sums[:, 1] / np.sqrt(hessian)
        for found in self._scan(sums, residuals, [*scopes]):
            for part in self._both_ways(found):
                yield _term((scopes[found.scope],), part), found.luck

    def _by_bin(self, channels: FloatArray, rows: IndexArray) -> FloatArray:
        sums = np.zeros((self.bins.count, *channels.shape[1:]))
        flat = channels.reshape(len(channels), -1)
        add_by_bin(self.bin_of_rows, rows, flat, sums.reshape(len(sums), -1))
        return sums

    def _scan(
        self, sums: FloatArray, residuals: _Residuals, scopes: list[Condition | None]
    ) -> list[Found]:
        signs = np.array([self.directions[s.column] * s.direction if s else 0 for s in scopes])
        columns = np.array([scope.column if scope else -1 for scope in scopes])
        noise = residuals.ridge, residuals.dispersion
        return Scan(self.bins, sums, *noise, self.directions, signs, columns).shortlist()

    def _both_ways(self, found: Found) -> list[Condition | Slope]:
        """A part and its mirror image, which differ in what missing values and other rows get."""
        part = found.part
        if isinstance(part, Slope):
            return [part, part._replace(start=part.end, end=part.start)]
        return [*self._both_sides(part)]

    def _both_sides(self, condition: Condition) -> list[Condition]:
        """With its opposite, unless there is none, or it would be a long list of categories."""
        opposite = condition.opposite(self.columns)
        if condition.relation == "missing" or len(opposite.codes) > MAX_OTHER_CATEGORIES:
            return [condition]
        return [condition, opposite]

    def _with_round_threshold(self, term: Term, sums: FloatArray, residuals: _Residuals) -> Term:
        """Tries every cut between the knots on either side of the term's threshold."""
        if term.slope or not (last := term.conditions[-1]).direction:
            return term
        knots, x = self.bins.knots_of(last.column), self.X[:, last.column]
        low = knots[knots < last.threshold].max(initial=-np.inf)
        high = knots[knots > last.threshold].min(initial=np.inf)
        in_scope = Term(term.conditions[:-1]).values(self.X) > 0
        rows = np.flatnonzero(in_scope & (x > low) & (x <= high))
        rows = rows[np.argsort(x[rows], kind="stable")]
        # Cut i has the first i of these rows on its low side, and lies between edges i and i + 1.
        under = x[in_scope & (x <= low)].max(initial=-np.inf)
        over = x[in_scope & (x > high)].min(initial=np.inf)
        edges = np.concatenate([[under], x[rows], [over]])
        present = int(np.searchsorted(x[rows], last.threshold, "right"))

        def at_each_cut(now: FloatArray, of_rows: FloatArray) -> FloatArray:
            below = np.concatenate([np.zeros((1, *of_rows.shape[1:])), of_rows.cumsum(axis=0)])
            return now - last.direction * (below - below[present])

        weight = self.regression.weight
        met = at_each_cut(np.array(term.values(self.X) @ weight), weight[rows])
        is_allowed = np.minimum(met, self._total_weight - met) >= self._min_weight
        is_allowed &= (edges[:-1] < edges[1:]) & np.isfinite(edges[:-1]) & np.isfinite(edges[1:])
        if not is_allowed.any():
            return term
        scores = residuals.scores(at_each_cut(sums, residuals.channels[rows]))
        cuts = np.flatnonzero(is_allowed)
        best = int(scores[cuts].argmax())
        # The dispersion is that before this term, so it is reduced by what the term explains.
        explained = scores[cuts[best]] / self._total_weight if self.regression.link == "sum" else 0
        slack = NEGLIGIBLE * max(residuals.dispersion - explained, 0)
        slack = min(slack, MAX_SCORE_LOST * scores[cuts[best]])
        worse = np.flatnonzero(scores[cuts] < scores[cuts[best]] - slack)
        first = cuts[worse[worse < best].max(initial=-1) + 1]
        final = cuts[worse[worse > best].min(initial=len(cuts)) - 1]
        column = self.columns[last.column]
        if column.kind != "number":
            first = final = cuts[best]
        threshold = threshold_between(column, float(edges[first]), float(edges[final + 1]))
        return Term((*term.conditions[:-1], last._replace(threshold=threshold)))


def _term(conditions: tuple[Condition, ...], part: Condition | Slope) -> Term:
    return Term(conditions, part) if isinstance(part, Slope) else Term((*conditions, part))
