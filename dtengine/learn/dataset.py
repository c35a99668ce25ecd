"""`Dataset`: the training rows as a matrix of numbers, with their targets and weights.

Everything in `learn` reads this instead of the user's table. `Dataset.learn` works out the features
and the classes from the training rows, and `Dataset.like` encodes other rows in the same way.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from dtengine.learn.declaration import FLAG, Predicate, setting
from dtengine.model.columns import Column, as_text, factorize
from dtengine.model.rows import Rows, encode, learn_columns
from dtengine.model.targets import Classes, NumericTarget, Target, usual_costs
from dtengine.runtime.compiled import Array, FloatArray, IndexArray, frozen
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _

Task = Literal["classification", "regression"]

MAX_CLASSES = 1_000
# Squared errors are squared again for their standard error, and that must not overflow.
MAX_MAGNITUDE = 1e70
_WEIGHTS_MISSHAPEN = N_("There are {rows} rows, but the weights have shape {shape}.")
_WEIGHT_WRONG = N_("Row weights must be numbers of zero or more, but one is {found}.")
_NO_TARGET = N_("No row has a value for the target '{name}'.")
_TARGET_TOO_LARGE = N_("The target '{name}' has an infinite or too large value.")
_TOO_MANY_CLASSES = N_(
    "The target '{name}' has {found:,} different values, and at most {most:,} classes "
    "are supported. Choose another target, or choose regression if the target is "
    "numeric."
)
UNKNOWN_CLASS = N_("{option} names the class '{label}', which no training row has.")


def _is_by_pair(costs: Any) -> bool:
    return costs is None or (
        isinstance(costs, Mapping) and all(isinstance(k, tuple) and len(k) == 2 for k in costs)
    )


@dataclass(frozen=True)
class ClassOptions:
    class_weight: Literal["balanced"] | Mapping[Any, float] | None = setting(
        None,
        Predicate(
            "None, 'balanced' or a dict",
            lambda given: isinstance(given, Mapping) or given in (None, "balanced"),
        ),
    )
    costs: Mapping[tuple[Any, Any], float] | None = setting(
        None, Predicate("a dict from (actual class, predicted class) to a cost", _is_by_pair)
    )
    tie_class: Any = setting(None, Predicate("a class", lambda given: True))
    # Costs go with `predict_proba`. Where that gives true probabilities they are those of real
    # rows, and otherwise the class weights multiply them.
    calibrate: bool = setting(False, FLAG)


@dataclass(frozen=True, eq=False)
class Dataset:
    columns: tuple[Column, ...]
    target: Target
    X: FloatArray  # rows × features, stored feature by feature; NaN for a missing value
    outcome: FloatArray  # a class index or a value, as floats
    weight: FloatArray  # positive, with class weights applied
    origin: IndexArray  # each row's position in the table that it came from
    groups: IndexArray | None = None  # rows that share one stay on one side of every split and fold
    times: Array | None = None  # if given, folds and validation sets follow their order
    given_weight: FloatArray | None = None  # if any; ensembles change `weight`, but not this
    _sorted: dict[int, FloatArray] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "X", frozen(np.asfortranarray(self.X, float)))

    @classmethod
    def learn(
        cls,
        table: Rows | pd.DataFrame,
        target: pd.Series,
        task: Task,
        weight: Any = None,
        options: ClassOptions | None = None,
    ) -> "Dataset":
        """Encode training rows. Those without a target or with no weight are left out."""
        name = "target" if target.name is None else str(target.name)
        weights = given = read_weights(weight, len(target))
        described: Target
        if task == "classification":
            described, outcome = _learn_classes(name, target, weights, options or ClassOptions())
        else:
            described = NumericTarget.learn(name, target)
            outcome = _encode_target(described, target)
        if np.isnan(outcome).all():
            raise DataError(_(_NO_TARGET, name=name))
        table = Rows.of(table)
        weights = _full_weights(described, outcome, weights)
        usable = np.flatnonzero(weights > 0)
        if not len(usable):
            raise DataError(_("Every row that has a target has zero weight."))
        if len(usable) < len(table):
            table = table.take(usable)
        columns = learn_columns(table)
        if not columns:
            raise DataError(_("There is no feature to split on. Choose at least one."))
        X = encode(columns, table)
        data = cls(columns, described, X, outcome[usable], weights[usable], usable)
        return data if weight is None else replace(data, given_weight=given[usable])

    @classmethod
    def like(
        cls,
        columns: tuple[Column, ...],
        described: Target,
        table: Rows | pd.DataFrame,
        target: pd.Series,
        weight: Any = None,
    ) -> "Dataset":
        """Encode further rows as a model's training rows were. Unknown classes are left out."""
        outcome = _encode_target(described, target)
        given = read_weights(weight, len(target))
        weights = _full_weights(described, outcome, given)
        X, origin = encode(columns, table), np.arange(len(table))
        data = cls(columns, described, X, outcome, weights, origin, given_weight=given)
        return data.take(origin[weights > 0])

    def __len__(self) -> int:
        return len(self.outcome)

    def take(self, rows: IndexArray) -> "Dataset":
        return replace(
            self,
            X=self.X.T.take(rows, axis=1).T,
            outcome=self.outcome[rows],
            weight=self.weight[rows],
            origin=self.origin[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
            given_weight=None if self.given_weight is None else self.given_weight[rows],
        )

    @cached_property
    def has_missing(self) -> bool:
        return bool(np.isnan(self.X.min(initial=0)))

    @cached_property
    def total_weight(self) -> float:
        return float(self.weight.sum())

    @property
    def own_weight(self) -> FloatArray:
        """Each row's weight without the class weights."""
        if not isinstance(self.target, Classes):
            return self.weight
        return self.weight / np.array(self.target.multipliers)[self.outcome.astype(int)]

    @property
    def class_totals(self) -> Array:
        """The weight of each class, without the class weights."""
        return np.bincount(self.outcome.astype(int), self.own_weight, self.target.width)

    @cached_property
    def by_column(self) -> FloatArray:
        return self.X.T

    @cached_property
    def n_unordered(self) -> IndexArray:
        """Each feature's number of categories, or 0 if its values have an order."""
        return np.array(
            [len(each.categories) if each.kind == "category" else 0 for each in self.columns]
        )

    @cached_property
    def xlogx(self) -> FloatArray:
        """n·log₂(n) for every possible number of rows n, so that entropy needs no logarithms."""
        counts = np.arange(len(self) + 1.0)
        return counts * np.log2(np.maximum(counts, 1))

    def sorted_values(self, column: int) -> FloatArray:
        if column not in self._sorted:
            self._sorted[column] = np.sort(self.X[:, column])
        return self._sorted[column]


def read_weights(weight: Any, n_rows: int) -> FloatArray:
    if weight is None:
        return np.ones(n_rows)
    try:
        weights = np.array(weight, dtype=float)
    except (TypeError, ValueError):
        raise DataError(_("Row weights must be numbers.")) from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise DataError(_(_WEIGHTS_MISSHAPEN, rows=n_rows, shape=weights.shape))
    wrong = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(wrong):
        found = _("blank") if np.isnan(weights[wrong[0]]) else f"{weights[wrong[0]]:g}"
        raise DataError(_(_WEIGHT_WRONG, found=found))
    return weights


def _encode_target(described: Target, target: pd.Series) -> FloatArray:
    if isinstance(described, Classes):
        return Column(described.name, "category", described.names).encode(target)
    outcome = described.encode(target)
    if (np.abs(outcome) > MAX_MAGNITUDE).any():
        raise DataError(_(_TARGET_TOO_LARGE, name=described.name))
    return outcome


def _full_weights(described: Target, outcome: FloatArray, weights: FloatArray) -> FloatArray:
    """The weights multiplied by the class weights, and 0 where the target is missing."""
    if isinstance(described, Classes) and described.has_class_weights:
        weights = weights * np.array(described.multipliers)[np.nan_to_num(outcome).astype(int)]
    return np.where(np.isnan(outcome), 0.0, weights)


def sorted_labels(labels: Sequence[Any]) -> tuple[Any, ...]:
    """The classes in the order that a model has them in."""
    try:
        return tuple(sorted(labels))
    except TypeError:  # words beside numbers
        return tuple(sorted(labels, key=as_text))


def _learn_classes(
    name: str, target: pd.Series, weights: FloatArray, options: ClassOptions
) -> tuple[Classes, FloatArray]:
    """The target's description, and each row's class index."""
    codes, seen = factorize(target)
    if not seen:
        raise DataError(_(_NO_TARGET, name=name))
    if len(seen) > MAX_CLASSES:
        raise DataError(_(_TOO_MANY_CLASSES, name=name, found=len(seen), most=MAX_CLASSES))
    texts = [*map(as_text, seen)]
    seen = list(dict(zip(texts, seen, strict=True)).values())
    labels = sorted_labels(seen)
    names = [as_text(label) for label in labels]

    declared = target.cat.categories if isinstance(target.dtype, pd.CategoricalDtype) else labels
    position = {text: index for index, text in enumerate(names)}
    precedence = [position[text] for text in map(as_text, declared) if text in position]
    if options.tie_class is not None and as_text(options.tie_class) in position:
        precedence.insert(0, position[as_text(options.tie_class)])

    outcome = np.array([*map(position.get, texts), np.nan], float)[codes]
    counted = (codes >= 0) & (weights > 0)
    classes, weights = outcome[counted].astype(int), weights[counted]
    multipliers = _class_multipliers(names, np.bincount(classes, weights, len(names)), options)
    # C4.5 reads weights as numbers of rows, so weights that cannot be counts are scaled up.
    weighted = weights * multipliers[classes]
    if 0 < weighted.sum() < np.count_nonzero(weighted) * (1 - 1e-9):
        multipliers *= np.count_nonzero(weighted) / weighted.sum()
    units = usual_costs(multipliers) if options.calibrate else np.ones(len(names))
    order = tuple(dict.fromkeys(precedence))
    costs = _cost_matrix(names, options.costs, units)
    return Classes(name, labels, tuple(multipliers.tolist()), order, costs), outcome


def _class_multipliers(names: Sequence[str], totals: Array, options: ClassOptions) -> FloatArray:
    multipliers = np.ones(len(names))
    if options.class_weight == "balanced":
        present = totals > 0
        multipliers[present] = totals.sum() / (present.sum() * totals[present])
    elif isinstance(options.class_weight, Mapping):
        given = {as_text(label): value for label, value in options.class_weight.items()}
        # A fold may lack a rare class, so a stray key is a mistake only beside a class without one.
        if not given.keys() >= set(names):
            for label in given.keys() - names:
                raise DataError(_(UNKNOWN_CLASS, option="class_weight", label=label))
        multipliers = np.array([given.get(name, 1.0) for name in names], dtype=float)
        if not (np.isfinite(multipliers) & (multipliers >= 0)).all():
            raise ValueError("class_weight must hold numbers of zero or more.")
    return multipliers


def _cost_matrix(
    names: Sequence[str], costs: Mapping[tuple[Any, Any], float] | None, units: FloatArray
) -> tuple[tuple[float, ...], ...]:
    """Each cost is divided by its actual class's unit, which the class weights will put back."""
    if not costs:
        return ()
    matrix = 1 - np.eye(len(names))
    for pair, cost in costs.items():
        actual, predicted = map(as_text, pair)
        if actual == predicted or not 0 < cost < np.inf:
            raise ValueError("costs must map (actual, another predicted class) to a cost above 0.")
        if actual in names and predicted in names:  # a fold may lack a rare class
            row = names.index(actual)
            matrix[row, names.index(predicted)] = cost / (units[row] or 1)
    return tuple(map(tuple, matrix.tolist()))
