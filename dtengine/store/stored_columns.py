"""A model's columns and target as JSON values. docs/model-file.md describes them."""

from collections.abc import Sequence
from typing import Any, get_args

import numpy as np

from dtengine.learn.dataset import MAX_CLASSES
from dtengine.model.columns import Column, Kind
from dtengine.model.targets import Classes, Quantity, Target
from dtengine.store.fields import (
    Record,
    field,
    integers,
    items,
    numbers,
    read_value,
    require,
    store_value,
)


def store_columns(columns: Sequence[Column]) -> list[Record]:
    return [
        {"name": column.name, "kind": column.kind, "categories": list(column.categories)}
        for column in columns
    ]


def read_columns(document: Record) -> tuple[Column, ...]:
    columns = []
    for record in items(document, "columns", dict):
        kind: Any = field(record, "kind", str)
        categories = tuple(items(record, "categories", str))
        require(kind in get_args(Kind), "a column is of an unknown kind")
        require(not categories or kind in ("category", "ordered"), f"a {kind} has categories")
        require(len(set(categories)) == len(categories), "a column lists a category twice")
        columns.append(Column(field(record, "name", str), kind, categories))
    require(columns, "it has no columns")
    require(len({column.name for column in columns}) == len(columns), "two columns share a name")
    return tuple(columns)


def store_target(target: Target) -> Record:
    if not isinstance(target, Classes):
        return {"kind": "quantity", "name": target.name}
    return {
        "kind": "classes",
        "name": target.name,
        "labels": [store_value(label) for label in target.labels],
        "multipliers": list(target.multipliers),
        "precedence": list(target.precedence),
        "costs": [cost for row in target.costs for cost in row],
    }


def read_target(record: Record) -> Target:
    name, kind = field(record, "name", str), field(record, "kind", str)
    if kind == "quantity":
        return Quantity(name)
    require(kind == "classes", "the target is of an unknown kind")
    labels = tuple(map(read_value, items(record, "labels", str, int, float, bool, dict)))
    count = len(labels)
    require(1 <= count <= MAX_CLASSES, "it has no classes or too many")
    precedence = integers(record, "precedence", count).tolist()
    require(sorted(precedence) == list(range(count)), "'precedence' does not list every class")
    costs = np.zeros((0, count))
    if field(record, "costs", list):
        costs = numbers(record, "costs", count * count).reshape(count, count)
        require(costs.any(), "every cost is zero")
    multipliers = tuple(numbers(record, "multipliers", count).tolist())
    target = Classes(
        name, labels, multipliers, tuple(precedence), tuple(map(tuple, costs.tolist()))
    )
    require(len(set(target.names)) == count, "two classes share a name")
    return target
