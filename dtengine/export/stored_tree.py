"""A tree as JSON values. docs/model-file.md describes them.

The routing kernels check no bounds, so reading proves everything that they assume.
"""

from collections.abc import Sequence
from typing import Any, get_args

import numpy as np

from dtengine.compiled import Array
from dtengine.export.fields import (
    LARGEST,
    field,
    integers,
    items,
    numbers,
    read_value,
    require,
    store_value,
)
from dtengine.learn.dataset import MAX_CLASSES, MAX_MAGNITUDE
from dtengine.tree.columns import Column, Kind
from dtengine.tree.conditions import (
    MULTIWAY,
    NONE,
    REVERSED,
    SUBSET,
    THRESHOLD,
    Conditions,
    offsets,
    spans,
)
from dtengine.tree.targets import Classes, Quantity, Target
from dtengine.tree.tree import Tree

Record = dict[str, Any]

KINDS = {"threshold": THRESHOLD, "reversed": REVERSED, "multiway": MULTIWAY, "subset": SUBSET}
# The years 1 to 9999 in microseconds, which are those that Python can print.
FIRST_MOMENT, END_OF_MOMENTS = -62_135_596_800e6, 253_402_300_800e6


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


def store_tree(tree: Tree) -> Record:
    """All of a tree but its columns, which several trees may share."""
    used, n_conditions = _conditions_in_use(tree)
    return {
        "target": _store_target(tree.target),
        "blends": bool(tree.blends),
        "nodes": {
            "id": tree.ids.tolist(),
            "parent": tree.parent.tolist(),
            "branch": [0, *tree.branch[1:].tolist()],
            "n_conditions": n_conditions.tolist(),
            "share": tree.share.tolist(),
            "stats": tree.stats.ravel().tolist(),
            "size": tree.size.tolist(),
            "gain": np.where(tree.is_leaf, 0.0, tree.gain).tolist(),
            "is_edited": tree.is_edited.tolist(),
        },
        "conditions": _store_conditions(tree.conditions, used),
    }


def read_tree(record: Record, columns: tuple[Column, ...]) -> Tree:
    target, nodes = _read_target(field(record, "target", dict)), field(record, "nodes", dict)
    ids = integers(nodes, "id")
    count = len(ids)
    require(count, "the tree has no nodes")
    require(len(np.unique(ids)) == count, "two nodes share an id")
    n_conditions = integers(nodes, "n_conditions", count, high=len(columns))
    tree = Tree(
        columns,
        target,
        field(record, "blends", bool),
        _read_conditions(field(record, "conditions", dict), n_conditions, columns),
        ids=ids,
        parent=integers(nodes, "parent", count, low=NONE),
        branch=integers(nodes, "branch", count),
        share=numbers(nodes, "share", count, high=1),
        stats=numbers(nodes, "stats", count * target.width, -LARGEST).reshape(count, -1),
        size=numbers(nodes, "size", count),
        condition=np.where(n_conditions > 0, offsets(n_conditions)[:-1], NONE),
        gain=numbers(nodes, "gain", count, -LARGEST),
        is_edited=np.array(items(nodes, "is_edited", bool, length=count)),
    )
    _check_shape(tree)
    _check_statistics(tree)
    return tree


def _store_target(target: Target) -> Record:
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


def _read_target(record: Record) -> Target:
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


def _conditions_in_use(tree: Tree) -> tuple[Array, Array]:
    """Each node's split and surrogates in turn, and how many it has."""
    nodes = np.flatnonzero(~tree.is_leaf)
    owners, used = [nodes], [tree.condition[nodes]]
    while len(used[-1]):
        following = tree.conditions.fallback[used[-1]]
        owners.append(owners[-1][following != NONE])
        used.append(following[following != NONE])
    owner = np.concatenate(owners)
    in_turn = np.concatenate(used)[np.argsort(owner, kind="stable")]
    return in_turn, np.bincount(owner, minlength=len(tree))


def _store_conditions(conditions: Conditions, used: Array) -> Record:
    kind, names = conditions.kind[used], {code: name for name, code in KINDS.items()}
    n_codes = np.diff(conditions.start)[used] * (kind == SUBSET)
    listed = spans(conditions.start[used], n_codes)
    thresholds = np.where(np.isin(kind, (THRESHOLD, REVERSED)), conditions.threshold[used], 0.0)
    stored = thresholds.tolist()
    for index in np.flatnonzero(~np.isfinite(thresholds)):
        stored[index] = store_value(stored[index])
    return {
        "kind": [names[code] for code in kind.tolist()],
        "column": conditions.column[used].tolist(),
        "threshold": stored,
        "n_codes": n_codes.tolist(),
        "codes": conditions.codes[listed].tolist(),
        "sides": conditions.sides[listed].tolist(),
    }


def _read_conditions(record: Record, n_conditions: Array, columns: Sequence[Column]) -> Conditions:
    count = int(n_conditions.sum())
    names = items(record, "kind", str, length=count)
    require(set(names) <= set(KINDS), "a condition is of an unknown kind")
    fallback = np.arange(count) + 1
    fallback[offsets(n_conditions)[1:][n_conditions > 0] - 1] = NONE
    start = offsets(integers(record, "n_codes", count))
    thresholds = [*map(read_value, items(record, "threshold", int, float, dict, length=count))]
    require(
        all(type(cut) is float or (type(cut) is int and abs(cut) < LARGEST) for cut in thresholds),
        "a threshold is not a number",
    )
    conditions = Conditions.of(
        integers(record, "column", count, high=len(columns) - 1),
        np.array([KINDS[name] for name in names]),
        np.array(thresholds, float),
        fallback,
        start,
        integers(record, "codes", int(start[-1])),
        integers(record, "sides", int(start[-1]), high=1),
    )
    _check_conditions(conditions, columns)
    return conditions


def _check_conditions(conditions: Conditions, columns: Sequence[Column]) -> None:
    kind, cut, n_codes = conditions.kind, conditions.threshold, np.diff(conditions.start)
    column_kind = np.array([column.kind for column in columns])[conditions.column]
    n_categories = np.array([len(column.categories) for column in columns])[conditions.column]
    is_cut = np.isin(kind, (THRESHOLD, REVERSED))
    suits = np.where(is_cut, column_kind != "category", n_categories > 0)
    require(suits, "a condition does not suit its column")
    is_inside = np.select(
        [column_kind == "number", column_kind == "ordered"],
        [~np.isnan(cut), (cut >= 0) & (cut < n_categories)],
        (cut >= FIRST_MOMENT) & (cut < END_OF_MOMENTS),
    )
    require(is_inside[is_cut], "a threshold lies outside its column's values")
    require((n_codes > 0) == (kind == SUBSET), "'n_codes' does not suit the conditions")
    owner = np.repeat(np.arange(len(kind)), n_codes)
    require(conditions.codes < n_categories[owner], "a subset lists an unknown category")
    is_rising = (np.diff(conditions.codes) > 0) | (np.diff(owner) > 0)
    require(is_rising, "a subset's codes are out of order")
    has_surrogate = conditions.fallback != NONE
    in_chain = has_surrogate | np.roll(has_surrogate, 1)
    require(kind[in_chain] != MULTIWAY, "a multiway split has or is a surrogate")


def _check_shape(tree: Tree) -> None:
    parent, branch = tree.parent[1:], tree.branch[1:]
    require(tree.parent[0] == NONE, "the first node is not the root")
    require((parent >= 0) & (parent <= np.arange(len(parent))), "a node comes before its parent")
    require(np.diff(parent) >= 0, "the nodes are not in breadth-first order")
    has_children = tree.routes.n_children > 0
    require(has_children != tree.is_leaf, "a leaf has children, or a split has none")
    require(branch < tree.n_branches[parent], "a node hangs on a branch that its parent lacks")
    require((np.diff(branch) > 0) | (np.diff(parent) > 0), "a node's branches are out of order")


def _check_statistics(tree: Tree) -> None:
    is_classes = isinstance(tree.target, Classes)
    require((tree.stats if is_classes else tree.stats[:, 2]) >= 0, "a node has a negative total")
    require(is_classes or abs(tree.stats[:, 1]) <= 2 * MAX_MAGNITUDE, "a mean is too large")
    require((tree.weight > 0) & (tree.size > 0), "a node has no rows")
    require(tree.sum_of_children(tree.share) <= 1 + 1e-6, "a node's shares add up to over 1")
