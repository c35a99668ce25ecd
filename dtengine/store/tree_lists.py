"""A tree's lists in a model file, to and from arrays.

A list is plain JSON or is packed. Either way it must keep to the range that `schema` gives it.
"""

from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import inspect

from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _
from dtengine.store import packed
from dtengine.store.schema import KINDS, ConditionsRecord, NodesRecord, TreeRecord
from dtengine.store.values import read_value, require, store_value

RISING = "id", "parent"


class Range(NamedTuple):
    dtype: type
    low: float
    high: float
    may_be_infinite: bool = False


@cache
def _ranges() -> dict[str, Range]:
    """By the name of the list."""
    records: Any = inspect.multi_type_info([NodesRecord, ConditionsRecord])
    return {
        field.name: _range_of(option.item_type)
        for record in records
        for field in record.fields
        for option in field.type.types
        if isinstance(option, inspect.ListType)
    }


def _range_of(item: Any) -> Range:
    match item:
        case inspect.BoolType():
            return Range(bool, 0, 1)
        case inspect.LiteralType():
            return Range(int, 0, len(item.values) - 1)
        case inspect.IntType(ge=int(low), lt=int(end)):
            return Range(int, low, end - 1)
        case inspect.FloatType(ge=low, le=high):
            return Range(float, -np.inf if low is None else low, np.inf if high is None else high)
    return _range_of(item.types[0])._replace(may_be_infinite=True)  # a number or `Infinity`


def _check_range(name: str, values: Array) -> None:
    allowed = _ranges()[name]
    if allowed.may_be_infinite:
        values = values[~np.isinf(values)]
    is_inside = not len(values) or (allowed.low <= values.min() and values.max() <= allowed.high)
    if allowed.dtype is not float and values.dtype == float:
        is_inside = is_inside and (values == np.floor(values)).all()
    require(is_inside, _("'{key}' holds a number out of range", key=name))


def plain_text(name: str, values: Array) -> bytes:
    _check_range(name, values)  # never write what could not be read back
    items = values.tolist()
    if name == "kind":
        items = [KINDS[code] for code in items]
    elif _ranges()[name].may_be_infinite:
        items = [*map(store_value, items)]
    return msgspec.json.encode(items)


def packed_blocks(name: str, values: Array) -> list[bytes]:
    _check_range(name, values)
    return [*packed.pack(values, as_steps=name in RISING)]


def arrays_of(record: NodesRecord | ConditionsRecord) -> SimpleNamespace:
    """A list that is absent or null stays so."""
    arrays = msgspec.structs.asdict(record)
    for name, stored in arrays.items():
        allowed = _ranges()[name]
        if isinstance(stored, str):
            _check_range(name, values := packed.unpack(stored))
            arrays[name] = values.astype(allowed.dtype, copy=False)
        elif isinstance(stored, list):
            if name == "kind" or allowed.may_be_infinite:
                stored = [*map(KINDS.index if name == "kind" else read_value, stored)]
            arrays[name] = np.array(stored, allowed.dtype)
    return SimpleNamespace(**arrays)


def n_packed_numbers(tree: TreeRecord) -> int:
    lists = (*msgspec.structs.astuple(tree.nodes), *msgspec.structs.astuple(tree.conditions))
    return sum(packed.length_of(each) for each in lists if isinstance(each, str))
