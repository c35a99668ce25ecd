"""Equality that tells 1, 1.0 and True apart.

Python counts them as equal, yet `max_features=1` is one feature and `max_features=1.0` is all.
"""

import dataclasses
from collections.abc import Callable, Hashable
from functools import cache
from numbers import Integral, Real
from typing import Any

import msgspec
import numpy as np


def are_same(one: Any, other: Any) -> bool:
    return bool(one == other) and kinds_in(one) == kinds_in(other)


def kinds_in(value: Any) -> Hashable:
    """Whether each number in a value, at any depth, is a truth value, an integer or a float."""
    return _finder(value.__class__)(value)


def _kinds_in_sequence(values: Any) -> Hashable:
    is_text = set(map(type, values)) == {str}  # such as a column's many categories
    return None if is_text else tuple(map(kinds_in, values))


@cache
def _finder(kind: Any) -> Callable[[Any], Hashable]:
    """Worked out once for each type, since every look into a memo comes here."""
    if issubclass(kind, bool | np.bool_):
        return lambda value: bool
    if issubclass(kind, Real):
        name = int if issubclass(kind, Integral) else float
        return lambda value: name
    if issubclass(kind, tuple | list):
        return _kinds_in_sequence
    if issubclass(kind, frozenset | set):
        return lambda value: frozenset((each, kinds_in(each)) for each in value)
    if issubclass(kind, dict):
        return lambda value: frozenset((item[0], kinds_in(item)) for item in value.items())
    if issubclass(kind, msgspec.Struct):
        return lambda value: kinds_in(msgspec.structs.astuple(value))
    if dataclasses.is_dataclass(kind) and kind.__eq__ is not object.__eq__:
        names = [field.name for field in dataclasses.fields(kind) if field.compare]
        return lambda value: tuple([kinds_in(getattr(value, name)) for name in names])
    return lambda value: None
