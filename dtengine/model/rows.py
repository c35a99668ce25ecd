"""A table's rows as the matrix that a model reads. Every interface comes this way."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np
import pandas as pd

from dtengine.model.columns import Column, is_float32
from dtengine.model.conditions import REVERSED
from dtengine.model.models import Model, columns_read
from dtengine.model.wording import bound, listing
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.tables.model import quote
from dtengine.tables.recipe import PLAIN, recipes_of
from dtengine.tables.values.spelling import tidy


def learn_columns(table: pd.DataFrame) -> tuple[Column, ...]:
    recipes, table = recipes_of(table), _by_name(table)
    return tuple(Column.learn(n, values, recipes.get(n, PLAIN)) for n, values in table.items())


def find_columns(columns: Sequence[Column], present: Iterable[str]) -> dict[str, str]:
    """The name that each has in a table: its own, or the only one that is alike but for case."""
    names, present = {column.name for column in columns}, set(present)
    found, alike = {name: name for name in names & present}, defaultdict(list)
    for name in present - names if len(found) < len(names) else ():
        alike[tidy(name).casefold()].append(name)
    for column in columns:
        others = alike.get(tidy(column.name).casefold(), [])
        if len(others) == 1 and others[0] != column.recipe.twin:
            found.setdefault(column.name, others[0])
    return found


def encode(
    columns: Sequence[Column], table: pd.DataFrame, wanted: Collection[int] | None = None
) -> Array:
    """The rows × columns matrix of `table`'s cells. Columns that are not `wanted` may be gaps."""
    units = {name: recipe.unit for name, recipe in recipes_of(table).items() if recipe.unit}
    table, wanted = _by_name(table), range(len(columns)) if wanted is None else wanted
    found = find_columns(columns, table.columns)
    require_columns([columns[index] for index in wanted], found, table.columns)
    is_plain = (c.kind == "number" and not (c.recipe.markers or c.recipe.unit) for c in columns)
    if not units and len(found) == len(columns) and all(is_plain):
        ordered = table[[found[column.name] for column in columns]]
        if (ordered.dtypes == np.float64).all():
            return ordered.to_numpy()  # often no copy at all
    cells = np.full((len(columns), len(table)), np.nan)
    for index in wanted:
        name = found[columns[index].name]
        cells[index] = columns[index].encode(table[name], units.get(name, ""))
    return cells.T


def require_columns(needed: Iterable[Column], found: Collection[str], has: Iterable[str]) -> None:
    if absent := [quote(column.name) for column in needed if column.name not in found]:
        raise DataError(
            _(
                "The table lacks columns that the model needs: {absent}. It has {present}.",
                absent=listing(absent, 20),
                present=listing([*map(quote, has)], 10),
            )
        )


def cells_for(
    model: Model, table: pd.DataFrame, warn: Callable[[str], None] = warnings.warn
) -> Array:
    """Only the columns that the model tests must be there. Others may hold anything."""
    columns, dtypes = model.columns, dict(zip(map(str, table.columns), table.dtypes, strict=True))
    found = find_columns(columns, dtypes)
    is_whole = len(found) == len(columns)
    if is_whole and all(dtype == np.float64 for dtype in dtypes.values()):
        return encode(columns, table)  # quicker than finding out which are read
    read, tested = columns_read(model), [] if is_whole else columns_read(model, surrogates=False)
    wanted = [index for index in read if index in tested or columns[index].name in found]
    cells = encode(columns, table, wanted)
    if len(wanted) < len(read) and (has_gap := np.isnan(cells[:, tested]).any(axis=1)).any():
        warn(
            _(
                "The table lacks {names}, which would stand in for gaps. So the answers can differ "
                "in the rows that have one: {count:,}.",
                names=listing([quote(columns[i].name) for i in read if i not in wanted], 10),
                count=has_gap.sum(),
            )
        )
    for index in wanted:
        column = columns[index]
        is_number = column.kind == "number" and not column.recipe.is_float32
        if is_number and is_float32(dtypes[found[column.name]]):
            _put_on_thresholds(cells[:, index], thresholds_on(model, index))
    return cells


def thresholds_on(model: Model, column: int) -> Array:
    """In order, as they are printed."""
    tables = (tree.conditions for tree in model.trees)
    found = [each.threshold[(each.column == column) & (each.kind <= REVERSED)] for each in tables]
    return np.array([bound(value)[0] for value in np.unique(np.concatenate(found)).tolist()])


def _put_on_thresholds(values: Array, thresholds: Array) -> None:
    """The float32 for 0.1 is above 0.1, but it is on that threshold."""
    with np.errstate(over="ignore"):
        images = thresholds.astype(np.float32).astype(float)
    if len(images):
        nearest = np.searchsorted(images, values).clip(max=len(images) - 1)
        np.copyto(values, thresholds[nearest], where=images[nearest] == values)


def _by_name(table: pd.DataFrame) -> pd.DataFrame:
    table = table.set_axis([str(name) for name in table.columns], axis="columns")
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise DataError(_("Two columns are named '{name}'. Rename one of them.", name=name))
    return table
