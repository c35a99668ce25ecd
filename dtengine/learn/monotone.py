"""Monotone constraints: the promise that a prediction never falls, or never rises, with a feature.

A feature's *direction* is 1 if the prediction may only rise as the feature rises, -1 if it may only
fall, and 0 if it is free. For two classes, the prediction is the second class's probability. This
module reads the setting, and checks it against the training set.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from dtengine.learn.dataset import Dataset
from dtengine.learn.declaration import Predicate
from dtengine.model.columns import as_text
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import IndexArray
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _

# Pairs of a feature's name and its direction, or else a direction for each feature in order.
Constraints = tuple[tuple[str, int], ...] | tuple[int, ...]

NOT_A_FEATURE = N_("'{name}' has a monotone constraint, but is not a feature.")
NO_ORDER = N_("'{name}' cannot have a monotone constraint, because its categories have no order.")


def _are_directions(given: Any) -> bool:
    if isinstance(given, Mapping):
        given = list(given.values())
    if isinstance(given, np.ndarray):
        given = given.tolist()
    if not isinstance(given, Sequence) or isinstance(given, str | bytes):
        return given is None
    return all(isinstance(each, Real) and each in (-1, 0, 1) for each in given)


DIRECTIONS = Predicate(
    "None, a dict from a feature's name to 1, -1 or 0, or an array with one for each feature",
    _are_directions,
)


def as_constraints(given: Any) -> Constraints | None:
    """Any value of `DIRECTIONS` in one form that cannot change, so that it can be a cache's key."""
    if given is None or not len(given):
        return None
    if isinstance(given, Mapping):
        return tuple((as_text(name), int(direction)) for name, direction in given.items())
    return tuple(each if isinstance(each, tuple) else int(each) for each in given)  # type: ignore[return-value]


def as_parameter(constraints: Constraints | None) -> Any:
    """The constraints as a person would write them for `monotonic_cst`."""
    if not constraints:
        return None
    given: Any = constraints
    return dict(given) if isinstance(given[0], tuple) else list(given)


def _as_asked(constraints: Constraints | None, data: Dataset) -> IndexArray:
    """The direction that was given for each feature, whether or not it can be kept."""
    names, given = [column.name for column in data.columns], as_parameter(constraints) or {}
    if isinstance(given, dict):
        for name in given:
            if name not in names:
                raise DataError(_(NOT_A_FEATURE, name=name))
        given = [given.get(name, 0) for name in names]
    if len(given) != len(names):
        raise DataError(
            f"monotonic_cst has {len(given)} values, but there are {len(names)} features."
        )
    return np.array(given, np.int64)


def with_ordered_booleans(data: Dataset, constraints: Constraints) -> Dataset:
    """The same rows, in which False comes before True in each feature that has a constraint."""
    columns = list(data.columns)
    for index in np.flatnonzero(_as_asked(constraints, data) * data.n_unordered):
        if columns[index].categories in (("False", "True"), ("False",), ("True",)):
            columns[index] = replace(columns[index], kind="ordered")
    return replace(data, columns=tuple(columns))


def directions_of(constraints: Constraints | None, data: Dataset) -> IndexArray:
    """Each feature's direction. Raises a DataError if no model could keep these constraints."""
    directions = _as_asked(constraints, data)
    if directions.any() and isinstance(data.target, Classes) and data.target.width > 2:
        raise DataError(
            _(
                "Monotone constraints need a numeric target or two classes, but '{name}' has {n} "
                "classes.",
                name=data.target.name,
                n=data.target.width,
            )
        )
    for index in np.flatnonzero(directions * data.n_unordered):
        raise DataError(_(NO_ORDER, name=data.columns[index].name))
    return directions
