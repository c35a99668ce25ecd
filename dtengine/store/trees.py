"""Reads one tree from a model file, and checks that it is well formed.

The routing kernels check no bounds, so everything that they assume must be checked here.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import UNSET

from dtengine.learn.dataset import MAX_MAGNITUDE
from dtengine.model.columns import Column
from dtengine.model.conditions import (
    INTERVALS,
    MAX_SIDES,
    MULTIWAY,
    NONE,
    OBLIQUE,
    SUBSET,
    Conditions,
    offsets,
)
from dtengine.model.targets import Classes, Target
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _
from dtengine.store.schema import ConditionsRecord, TreeRecord
from dtengine.store.tree_lists import arrays_of
from dtengine.store.values import require, require_length

AS_IS = "parent", "share", "size", "is_edited"  # the fields of nodes that need no conversion
# The years 1 to 9999 in microseconds, which are those that Python can print.
FIRST_MOMENT, END_OF_MOMENTS = -62_135_596_800e6, 253_402_300_800e6


def read_tree(record: TreeRecord, columns: tuple[Column, ...], target: Target) -> Tree:
    nodes = arrays_of(record.nodes)
    count, n_conditions = len(nodes.id), nodes.n_conditions
    if not isinstance(nodes.n_rows, np.ndarray):
        nodes.n_rows = nodes.size if nodes.n_rows is UNSET else np.full(count, np.nan)
    require_length(count, nodes, "n_conditions", "branch", "gain", "n_rows", *AS_IS)
    require_length(count * target.width, nodes, "stats")
    require(np.diff(np.sort(nodes.id)) > 0, _("two nodes share an id"))
    # Every column can be a surrogate of a sum.
    require(n_conditions <= len(columns) + 1, _("a node has more surrogates than columns"))
    tree = Tree(
        columns,
        target,
        record.is_fractional,
        _read_conditions(record.conditions, n_conditions, columns),
        ids=nodes.id,
        directions=_read_directions(record, columns, target),
        stats=np.reshape(nodes.stats, (count, -1)),
        condition=np.where(n_conditions > 0, offsets(n_conditions)[:-1], NONE),
        **{name: getattr(nodes, name) for name in ("branch", "gain", "n_rows", *AS_IS)},
    )
    _check_shape(tree)
    _check_statistics(tree)
    return tree


def _read_directions(
    record: TreeRecord, columns: Sequence[Column], target: Target
) -> tuple[int, ...]:
    given = dict.fromkeys(record.increasing, 1) | dict.fromkeys(record.decreasing, -1)
    if not given:
        return ()
    have_order = all(at < len(columns) and columns[at].kind != "category" for at in given)
    has_one_output = not isinstance(target, Classes) or target.width <= 2
    require(
        have_order and has_one_output,
        _("a monotone constraint does not suit its column or the target"),
    )
    return tuple(given.get(at, 0) for at in range(len(columns)))


def _read_conditions(
    record: ConditionsRecord, n_conditions: Array, columns: Sequence[Column]
) -> Conditions:
    lists, count = arrays_of(record), int(n_conditions.sum())
    require_length(count, lists, "kind", "column", "threshold", "n_codes")
    if lists.gap_side is UNSET:
        lists.gap_side = np.full(count, NONE)
    require_length(count, lists, "gap_side")
    require_length(int(lists.n_codes.sum()), lists, "codes", "sides", "coefficients")
    is_known = lists.column < len(columns)
    require(is_known, _("'{key}' holds a number out of range", key="column"))
    lists.start, lists.fallback = offsets(lists.n_codes), np.arange(count) + 1
    lists.fallback[offsets(n_conditions)[1:][n_conditions > 0] - 1] = NONE
    conditions = Conditions.of(*(getattr(lists, name) for name in Conditions._fields))
    _check_conditions(conditions, columns)
    return conditions


def _check_conditions(conditions: Conditions, columns: Sequence[Column]) -> None:
    kind, codes, n_codes = conditions.kind, conditions.codes, np.diff(conditions.start)
    column_kind = np.array([column.kind for column in columns])[conditions.column]
    n_categories = np.array([len(column.categories) for column in columns])[conditions.column]
    is_threshold = ~np.isin(kind, (MULTIWAY, SUBSET, OBLIQUE))
    suits = np.where(is_threshold, column_kind != "category", n_categories > 0)
    only_asks_if_missing = (kind == INTERVALS) & (n_codes == 0)
    require(
        suits | only_asks_if_missing | (kind == OBLIQUE), _("a condition does not suit its column")
    )
    has_list = (n_codes > 0) == np.isin(kind, (SUBSET, OBLIQUE))
    require(has_list | (kind == INTERVALS), _("'n_codes' does not suit the conditions"))
    owner = np.repeat(np.arange(len(kind)), n_codes)
    is_term, is_cut, is_code = (kind[owner] == each for each in (OBLIQUE, INTERVALS, SUBSET))

    cuts = conditions.coefficients[is_cut]
    single = np.flatnonzero(is_threshold & (kind != INTERVALS))
    value, of = np.append(conditions.threshold[single], cuts), np.append(single, owner[is_cut])
    is_rank = (value >= 0) & (value < n_categories[of])
    is_moment = (value >= FIRST_MOMENT) & (value < END_OF_MOMENTS)
    is_inside = np.where(column_kind[of] == "ordered", is_rank, is_moment)
    require(
        is_inside | (column_kind[of] == "number"), _("a threshold lies outside its column's values")
    )
    require((cuts[1:] > cuts[:-1]) | (np.diff(owner[is_cut]) > 0), _("cuts are out of order"))

    summable = [index for index, column in enumerate(columns) if column.kind == "number"]
    is_sound = np.isin(codes[is_term], summable) & np.isfinite(conditions.coefficients[is_term])
    require(is_sound, _("an oblique split uses a column that is not numeric"))

    owner, codes, sides = owner[is_code], codes[is_code], conditions.sides[is_code]
    require(codes < n_categories[owner], _("a subset lists an unknown category"))
    require((np.diff(codes) > 0) | (np.diff(owner) > 0), _("a subset's codes are out of order"))
    n_sides = np.bincount(np.unique(owner * MAX_SIDES + sides) // MAX_SIDES, minlength=len(kind))
    require(sides < n_sides[owner], _("a subset has an empty side"))
    n_sides, missing_side = np.where(kind == INTERVALS, n_codes + 1, n_sides), conditions.gap_side
    is_whole = (missing_side <= n_sides) & (np.maximum(n_sides, missing_side + 1) > 1)
    n_fixed = np.where(kind == MULTIWAY, 0, 2)  # the branches that missing values may join
    require(
        np.where(n_sides > 0, is_whole, missing_side < n_fixed), _("a subset has an empty side")
    )
    has_surrogate = conditions.fallback != NONE
    in_chain = has_surrogate | np.roll(has_surrogate, 1)
    is_multiway = np.isin(kind, (MULTIWAY, INTERVALS)) | (n_sides > 2) | (missing_side != NONE)
    require(~is_multiway[in_chain], _("a multiway split has or is a surrogate"))


def _check_shape(tree: Tree) -> None:
    parent, branch = tree.parent[1:], tree.branch[1:]
    require(tree.parent[0] == NONE, _("the first node is not the root"))
    require((parent >= 0) & (parent <= np.arange(len(parent))), _("a node comes before its parent"))
    require(np.diff(parent) >= 0, _("the nodes are not in breadth-first order"))
    has_children = tree.routes.n_children > 0
    require(has_children != tree.is_leaf, _("a leaf has children, or a split has none"))
    require(branch < tree.n_branches[parent], _("a node hangs on a branch that its parent lacks"))
    require((np.diff(branch) > 0) | (np.diff(parent) > 0), _("a node's branches are out of order"))


def _check_statistics(tree: Tree) -> None:
    is_classes = isinstance(tree.target, Classes)
    require((tree.stats if is_classes else tree.stats[:, 2]) >= 0, _("a node has a negative total"))
    require(is_classes or abs(tree.stats[:, 1]) <= 2 * MAX_MAGNITUDE, _("a mean is too large"))
    require((tree.weight > 0) & (tree.size > 0), _("a node has no rows"))
    require(tree.sum_of_children(tree.share) <= 1 + 1e-6, _("a node's shares add up to over 1"))
