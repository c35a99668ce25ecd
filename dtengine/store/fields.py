"""The values in a model file, each read with a check of its type and range."""

import datetime
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError

Record = dict[str, Any]
Value = TypeVar("Value")

# Totals over a tree must not overflow.
LARGEST = 1e290
MOST_INDEX = 2**31 - 1

# What JSON has no form for is stored as {type: text}. A datetime is a date too, so it comes first.
_TAGGED: dict[str, tuple[type, Callable[[str], Any]]] = {
    "float": (float, float),
    "datetime": (datetime.datetime, pd.Timestamp),
    "date": (datetime.date, datetime.date.fromisoformat),
    "timedelta": (datetime.timedelta, pd.Timedelta),
    "decimal": (Decimal, Decimal),
    "bytes": (bytes, bytes.fromhex),
}


def damaged(reason: str) -> DataError:
    return DataError(f"The model file is damaged: {reason}. Save or download it again.")


def require(holds: Any, reason: str) -> None:
    if not (holds.all() if isinstance(holds, np.ndarray) else holds):
        raise damaged(reason)


def field(record: Any, name: str, kind: type[Value]) -> Value:
    require(type(record) is dict and name in record, f"'{name}' is missing")
    require(type(record[name]) is kind, f"'{name}' has the wrong type")
    return record[name]


def items(record: Any, name: str, *kinds: type, length: int | None = None) -> list[Any]:
    values = field(record, name, list)
    require(set(map(type, values)) <= set(kinds), f"'{name}' holds a value of the wrong type")
    require(length in (None, len(values)), f"'{name}' has the wrong length")
    return values


def integers(
    record: Any, name: str, length: int | None = None, low: int = 0, high: int = MOST_INDEX
) -> Array:
    return np.array(_within(name, items(record, name, int, length=length), low, high), np.int64)


def numbers(record: Any, name: str, length: int, low: float = 0, high: float = LARGEST) -> Array:
    return np.array(_within(name, items(record, name, int, float, length=length), low, high), float)


def _within(name: str, values: list[Any], low: float, high: float) -> list[Any]:
    is_within = low <= min(values, default=low) and max(values, default=high) <= high
    require(is_within, f"'{name}' holds a number out of range")
    return values


def store_value(value: Any) -> Any:
    """A class label, a threshold or a plain parameter as JSON."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = pd.Series([value]).iloc[0]
    elif isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    for tag, (kind, _) in _TAGGED.items():
        if isinstance(value, kind):
            shown = pd.Timedelta(value) if tag == "timedelta" else value
            return {tag: value.hex() if isinstance(value, bytes) else str(shown)}
    raise DataError(
        f"A model file cannot hold {value!r}, of type {type(value).__name__}. "
        "Use text, numbers or dates."
    )


def read_value(stored: Any) -> Any:
    if not isinstance(stored, dict | list):
        return stored
    require(isinstance(stored, dict) and len(stored) == 1, "a value has an unknown form")
    [tag] = stored
    require(tag in _TAGGED, "a value has an unknown type")
    text = field(stored, tag, str)
    try:
        return _TAGGED[tag][1](text)
    except (ValueError, ArithmeticError):
        raise damaged(f"a value is not a valid {tag}") from None
