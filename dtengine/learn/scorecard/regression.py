"""Fits the coefficients of a scorecard's terms, by ridge regression or logistic regression.

A design is terms × rows, and its first term is the constant 1. Coefficients are terms × outputs,
and scores are outputs × rows. Two classes have one output, and more classes have one each.
"""

from dataclasses import dataclass, replace

import numpy as np

from dtengine.model.ensemble import LinkFunction, logistic
from dtengine.runtime.compiled import FloatArray, IndexArray
from dtengine.runtime.progress import checkpoint

RIDGE = 0.5  # on the log-odds. It also keeps the points finite where a line has a single class
# For a numeric target the penalty is this times the unexplained share of the variance, so that an
# exact relation is not shrunk.
NUMERIC_RIDGE = 4.0
TINY_RIDGE = 1e-8
MAX_NEWTON_STEPS = 25
CONVERGED = 0.05  # a step that promises to lower the loss by less is the last one
CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class Regression:
    link: LinkFunction
    outcome: FloatArray  # outputs × rows: 1 or 0 for a class, or the standardised number
    weight: FloatArray

    def take(self, rows: IndexArray) -> "Regression":
        return replace(self, outcome=self.outcome.take(rows, axis=1), weight=self.weight[rows])

    def means(self, scores: FloatArray) -> FloatArray:
        if self.link == "softmax":
            odds = np.exp(scores - scores.max(axis=0))
            return odds / odds.sum(axis=0)
        return logistic(scores) if self.link == "logistic" else scores

    def losses(self, scores: FloatArray) -> FloatArray:
        """Each row's log loss, or half of its squared error."""
        if self.link == "sum":
            return (scores[0] - self.outcome[0]) ** 2 / 2
        if self.link == "logistic":
            log_total = np.maximum(scores[0], 0) + np.log1p(np.exp(-np.abs(scores[0])))
        else:
            highest = scores.max(axis=0)
            log_total = highest + np.log(np.exp(scores - highest).sum(axis=0))
        return log_total - (scores * self.outcome).sum(axis=0)

    def derivatives(self, scores: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The weighted residuals, which are the negative gradients, and the hessians."""
        means = self.means(scores)
        variances = np.ones_like(means) if self.link == "sum" else means * (1 - means)
        return (self.outcome - means) * self.weight, variances * self.weight

    def ridge(self, scores: FloatArray) -> float:
        if self.link != "sum":
            return RIDGE
        unexplained = 2 * float(self.losses(scores) @ self.weight / self.weight.sum())
        return max(NUMERIC_RIDGE * unexplained, TINY_RIDGE)

    def curvature(self, design: FloatArray, scores: FloatArray) -> FloatArray:
        """The second derivatives of the penalised loss, by the flattened coefficients."""
        n_terms, n_outputs = len(design), len(scores)
        if self.link == "softmax":
            means, matrix = self.means(scores), np.zeros((n_terms * n_outputs,) * 2)
            step = CELLS_AT_ONCE // len(matrix) + 1
            for first in range(0, len(self.weight), step):
                checkpoint()
                rows = slice(first, first + step)
                rooted = design[:, rows] * np.sqrt(self.weight[rows])
                products = (rooted[:, None] * means[:, rows]).reshape(len(matrix), -1)
                matrix -= products @ products.T
                own = (products @ rooted.T).reshape(n_terms, n_outputs, n_terms)
                for output in range(n_outputs):
                    matrix[output::n_outputs, output::n_outputs] += own[:, output]
        else:
            matrix = (design * self.derivatives(scores)[1]) @ design.T
        return matrix + np.diag(self._penalties(n_terms, scores).repeat(n_outputs))

    def worth_of_terms(self, design: FloatArray, coefficients: FloatArray) -> FloatArray:
        """About twice what the loss would rise by without each term: its Wald statistic."""
        n_terms, n_outputs = coefficients.shape
        covariance = np.linalg.inv(self.curvature(design, coefficients.T @ design))
        places = np.arange(n_terms)
        blocks = covariance.reshape(n_terms, n_outputs, n_terms, n_outputs)[places, :, places]
        return (coefficients * np.linalg.solve(blocks, coefficients[..., None])[..., 0]).sum(axis=1)

    def _penalties(self, n_terms: int, scores: FloatArray) -> FloatArray:
        """The constant is all but free, so that the mean prediction is the mean of the target."""
        return np.append(1e-6, np.full(n_terms - 1, self.ridge(scores)))

    def fit(self, design: FloatArray, coefficients: FloatArray) -> FloatArray:
        """Newton's method from these coefficients. A step that overshoots is halved."""
        scores = coefficients.T @ design
        loss = self.losses(scores) @ self.weight
        for _step in range(MAX_NEWTON_STEPS):
            penalties = self._penalties(len(design), scores)[:, None]
            gradient = design @ self.derivatives(scores)[0].T - penalties * coefficients
            step = np.linalg.solve(self.curvature(design, scores), gradient.ravel())
            promised = step @ gradient.ravel() / 2
            before = loss + (penalties * coefficients**2).sum() / 2
            for _halving in range(30):
                tried = coefficients + step.reshape(coefficients.shape)
                scores = tried.T @ design
                loss = self.losses(scores) @ self.weight
                if loss + (penalties * tried**2).sum() / 2 <= before * (1 + 1e-12):
                    break
                step /= 2
            coefficients = tried
            if promised < CONVERGED * (penalties[-1, 0] if self.link == "sum" else 1):
                break
        return coefficients
