"""The textbook's measures of one split, computed from its table of branches.

The grower's kernels compute the same scores for speed. These classes are for display: they keep
each intermediate figure, so that `working/` can write it out.
"""

from dataclasses import dataclass

import numpy as np

from dtengine.model.criteria import entropy, gini, misclassification_error
from dtengine.runtime.compiled import FloatArray


@dataclass(frozen=True)
class ClassTable:
    """The class weights on each branch. `unknown` is the weight of the rows with a
    missing value.
    """

    branches: FloatArray  # branches × classes
    unknown: float = 0.0
    MEASURES = ("gain", "split_info", "gain_ratio", "gini", "gini_decrease", "known_share")

    @property
    def weights(self) -> FloatArray:
        return self.branches.sum(axis=1)

    @property
    def known(self) -> FloatArray:
        return self.branches.sum(axis=0)

    @property
    def with_total(self) -> FloatArray:
        """The class weights of all the rows that have a value, and then those of each branch."""
        return np.vstack([self.known, self.branches])

    @property
    def outcomes(self) -> FloatArray:
        """The weight of each outcome of the split. As in C4.5, "missing" is one more outcome."""
        return np.append(self.weights, self.unknown)

    @property
    def known_share(self) -> float:
        return float(self.known.sum() / (self.known.sum() + self.unknown))

    def _mean(self, impurities: FloatArray) -> float:
        return float(self.weights @ impurities / (self.weights.sum() or 1))

    @property
    def conditional_entropy(self) -> float:
        return self._mean(entropy(self.branches))

    @property
    def gain(self) -> float:
        return self.known_share * max(float(entropy(self.known)) - self.conditional_entropy, 0.0)

    @property
    def split_info(self) -> float:
        return float(entropy(self.outcomes))

    @property
    def gain_ratio(self) -> float:
        return self.gain / self.split_info if self.split_info else 0.0

    @property
    def gini(self) -> float:
        return self._mean(gini(self.branches))

    @property
    def gini_decrease(self) -> float:
        return self.known_share * max(float(gini(self.known)) - self.gini, 0.0)

    @property
    def error(self) -> float:
        return self._mean(misclassification_error(self.branches))

    @property
    def error_decrease(self) -> float:
        before = float(misclassification_error(self.known))
        return self.known_share * max(before - self.error, 0.0)

    def decrease_by(self, criterion: str) -> float:
        """The decrease in impurity under a criterion that does not use entropy."""
        return self.error_decrease if criterion == "error" else self.gini_decrease


@dataclass(frozen=True)
class MeanTable:
    """Weight, mean and sum of squared errors on each branch."""

    branches: FloatArray  # branches × 3
    unknown: float = 0.0
    MEASURES = ("squared_error", "error_decrease", "known_share")

    @property
    def weights(self) -> FloatArray:
        return self.branches[:, 0]

    @property
    def known_share(self) -> float:
        return float(self.weights.sum() / (self.weights.sum() + self.unknown))

    @property
    def with_total(self) -> FloatArray:
        weight = self.weights.sum()
        mean = self.weights @ self.branches[:, 1] / weight
        squares = weight * (self.squared_error + self.between)
        return np.vstack([[weight, mean, squares], self.branches])

    @property
    def squared_error(self) -> float:
        """The mean squared error that is left within the branches."""
        return float(self.branches[:, 2].sum() / (self.weights.sum() or 1))

    @property
    def between(self) -> float:
        """The variance of the branches' means, which is what the split removes."""
        shares = self.weights / (self.weights.sum() or 1)
        means = self.branches[:, 1]
        return float(shares @ (means - shares @ means) ** 2)

    @property
    def error_decrease(self) -> float:
        return self.known_share * self.between


@dataclass(frozen=True)
class LineTable(MeanTable):
    """For linear leaves: each sum of squared errors is around those rows' own linear function."""

    error_before: float = 0.0  # of all the rows that have a value, around one function
    regressors: tuple[str, ...] = ()  # the features in each function

    @property
    def between(self) -> float:
        """What a function for each branch removes of the mean squared error around one."""
        return max(self.error_before / (self.weights.sum() or 1) - self.squared_error, 0.0)


BranchTable = ClassTable | MeanTable
