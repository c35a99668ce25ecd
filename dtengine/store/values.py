"""Class labels and parameters as JSON values, and the error for a file that is damaged."""

import datetime
import json
import math
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from dtengine.learn.edits import Edit
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.store.schema import EditRecord

# What JSON has no form for is stored as {type: text}. A datetime is a date too, so it comes first.
_TAGGED: dict[str, tuple[type, Callable[[str], Any]]] = {
    "float": (float, float),
    "datetime": (datetime.datetime, pd.Timestamp),
    "date": (datetime.date, datetime.date.fromisoformat),
    "timedelta": (datetime.timedelta, pd.Timedelta),
    "decimal": (Decimal, Decimal),
    "bytes": (bytes, bytes.fromhex),
    "interval": (pd.Interval, lambda text: pd.Interval(*map(read_value, json.loads(text)))),
}


def damaged(detail: object) -> DataError:
    """`detail` is a whole clause, already translated unless a library wrote it."""
    text = str(detail)[:200].rstrip(".")
    return DataError(_("The model file is damaged: {why}. Save or download it again.", why=text))


def require(holds: Any, detail: str) -> None:
    """Raises the error for a damaged file unless `holds` is true, or is an array of all true."""
    if not (holds.all() if isinstance(holds, np.ndarray) else holds):
        raise damaged(detail)


def require_length(length: int, record: object, *names: str) -> None:
    for name in names:
        require(len(getattr(record, name)) == length, _("'{key}' has the wrong length", key=name))


def store_value(value: Any) -> Any:
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = pd.Series([value]).iloc[0]
    elif isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, pd.Interval):
        return {
            "interval": json.dumps([*map(store_value, (value.left, value.right, value.closed))])
        }
    for tag, (kind, _read) in _TAGGED.items():
        if isinstance(value, kind):
            shown = pd.Timedelta(value) if tag == "timedelta" else value
            return {tag: value.hex() if isinstance(value, bytes) else str(shown)}
    facts = {"value": repr(value), "type": type(value).__name__}
    why = _(
        "A model file cannot hold {value}, of type {type}. Use text, numbers or dates.", **facts
    )
    raise DataError(why)


def read_value(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    [(tag, text)] = stored.items()
    try:
        hash(value := _TAGGED[tag][1](text))  # it may be a key, which a signalling NaN cannot be
    except (KeyError, TypeError, ValueError, ArithmeticError, RecursionError):
        raise damaged(_("{value} is not a valid value", value=stored)) from None
    return value


def store_parameter(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, Edit):
        path = [(store_value(name), store_parameter(branch)) for name, branch in value.path]
        groups, threshold = [*map(list, value.groups)], store_parameter(value.threshold)
        return EditRecord(
            path, value.column, threshold, value.after_raising, groups, value.missing_branch
        )
    if isinstance(value, Mapping):
        items = ((*key, n) if isinstance(key, tuple) else (key, n) for key, n in value.items())
        return [[*map(store_value, item)] for item in items]
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return [store_parameter(v) if isinstance(v, Edit) else store_value(v) for v in value]
    return store_value(value)


def read_parameter(stored: Any) -> Any:
    if isinstance(stored, EditRecord):
        path = tuple((read_value(name), read_parameter(on)) for name, on in stored.path)
        threshold, groups = read_parameter(stored.threshold), tuple(map(tuple, stored.groups))
        try:
            how = stored.after_raising, groups, stored.missing_branch
            return Edit(path, stored.column, threshold, *how)
        except ValueError as problem:
            raise damaged(problem) from None
    if not isinstance(stored, list):
        return read_value(stored)
    if not any(isinstance(entry, list) for entry in stored):
        return tuple(map(read_parameter, stored))
    require(all(isinstance(entry, list) for entry in stored), _("a dict has an item without a key"))
    items = ([*map(read_value, item)] for item in stored)
    return {key[0] if len(key) == 1 else tuple(key): value for *key, value in items}
