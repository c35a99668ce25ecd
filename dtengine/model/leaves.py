"""Describes in plain text what a node predicts as a leaf, and the evidence for it.

`Node.value` returns one of these classes, so pictures, rules and explanations need not ask what
kind of target the tree has. The caller must escape the text for its own format.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress

import numpy as np

from dtengine.model import wording
from dtengine.model.amount import Amount
from dtengine.model.columns import Column
from dtengine.model.number_format import NumberFormat
from dtengine.runtime.compiled import FloatArray
from dtengine.runtime.language import _, count


@dataclass(frozen=True, eq=False)
class LeafValue(ABC):
    amount: Amount
    constant: str  # the class, the mean or the step

    @property
    def formula(self) -> list[str]:
        """Term by term; empty if the prediction is a constant."""
        return []

    @property
    def answer(self) -> str:
        return " ".join(self.formula) or self.constant

    @property
    def tally(self) -> str:
        return count(self.amount.rows) if self.amount.weight is None else str(self.amount)

    @property
    def error(self) -> str:
        """How well the prediction fits the training rows, if that is known."""
        return ""

    @abstractmethod
    def breakdown(self) -> list[str]: ...

    def evidence(self, row: Mapping[str, float]) -> str:
        """The prediction for a row's encoded values, and the evidence for it."""
        return _("It predicts {answer} (learned from its {rows}).", **self._facts)

    @property
    def _facts(self) -> dict[str, str]:
        rows = wording.listing([self.amount.training_rows, *self.amount.weight_part])
        return {"answer": self.answer, "rows": rows}


@dataclass(frozen=True, eq=False)
class ClassWeights(LeafValue):
    names: tuple[str, ...]
    counts: FloatArray
    label: int

    @property
    def accuracy(self) -> float:
        return self.counts[self.label] / self.amount.total

    @property
    def tally(self) -> str:
        wrong = self.amount.total - self.counts[self.label]
        return f"{super().tally}/{count(wrong)}" if wrong > 1e-6 else super().tally

    @property
    def error(self) -> str:
        return _("accuracy {share}", share=wording.percent(self.accuracy, ".1f"))

    def breakdown(self) -> list[str]:
        largest = np.argsort(-self.counts, kind="stable")[: min(10, np.count_nonzero(self.counts))]
        return [f"{self.names[label]}: {count(self.counts[label])}" for label in largest]

    def evidence(self, row: Mapping[str, float]) -> str:
        facts = self._facts | {"right": count(self.counts[self.label])}
        if self.amount.weight is None:
            return _("It predicts {answer} ({right} of its {rows}).", **facts)
        facts |= {"all": count(self.amount.weight), "rows": self.amount.training_rows}
        return _("It predicts {answer} (weight {right} of {all}, in its {rows}).", **facts)


class BoostingStep(LeafValue):
    def breakdown(self) -> list[str]:
        return [_("step {value}", value=self.constant)]


@dataclass(frozen=True, eq=False)
class Mean(LeafValue):
    format: NumberFormat
    mean: float
    deviation: float  # the standard one, around the mean
    rmse: float  # around the prediction

    @property
    def error(self) -> str:
        return _("RMSE {error}", error=self.format.differences.text(self.rmse))

    def breakdown(self) -> list[str]:
        deviation = self.format.differences.text(self.deviation)
        spread = _("standard deviation {value}", value=deviation)
        return [_("mean {value}", value=self.constant), *([spread] if self.deviation else [])]

    def evidence(self, row: Mapping[str, float]) -> str:
        return _("It predicts {answer} (the mean of its {rows}).", **self._facts)


@dataclass(frozen=True, eq=False)
class BoundedMean(Mean):
    """A node that predicts the bound of a monotone constraint, because its mean is beyond it."""

    mean_text: str

    def breakdown(self) -> list[str]:
        return [_("mean {value}", value=self.mean_text), *super().breakdown()[1:]]

    def evidence(self, row: Mapping[str, float]) -> str:
        return _(
            "It predicts {answer} (a bound of the monotone constraints; its {rows} have the mean "
            "{mean}).",
            mean=self.mean_text,
            **self._facts,
        )


@dataclass(frozen=True, eq=False)
class LinearFormula(Mean):
    columns: list[Column]
    slopes: FloatArray
    centres: FloatArray  # see `LinearLeaves`

    @property
    def formula(self) -> list[str]:
        intercept = self.mean - float(self.slopes @ self.centres)
        terms = wording.signed_terms([*zip(self.columns, self.slopes.tolist(), strict=True)], 5)
        unit = [_("(in {unit})", unit=self.format.held_unit)] if self.format.unit else []
        sign = "−" if intercept < 0 else ""
        return [f"{sign}{abs(intercept):.6g}", *terms, *unit]

    def evidence(self, row: Mapping[str, float]) -> str:
        offsets = np.array([row[column.name] for column in self.columns]) - self.centres
        shift = float(np.where(np.isfinite(offsets), offsets, 0) @ self.slopes)
        facts = self._facts | {"value": self.format.text(self.mean + shift, abs(shift))}
        fitted = _("Its formula {answer} gives {value} (fitted to its {rows}).", **facts)
        missing = [column.name for column in compress(self.columns, ~np.isfinite(offsets))]
        filled = _(
            "Their mean is used in place of the missing {columns}.", columns=wording.named(missing)
        )
        return f"{fitted} {filled}" if missing else fitted
