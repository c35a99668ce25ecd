"""Turns a table into the matrix of numbers that a model reads.

The dashboard, the command line and the estimators all encode rows here. It finds each of the
model's features among the table's columns, and `columns.Column` encodes the values.
"""

import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dtengine.model.columns import Column, Factorized, factorize, is_float32, largest_of, with_size
from dtengine.model.conditions import INTERVALS, REVERSED
from dtengine.model.models import Model, columns_read
from dtengine.model.wording import bound, listing
from dtengine.runtime.compiled import Array, FloatArray, IndexArray
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.runtime.threads import parallel_map
from dtengine.tables.model import quote
from dtengine.tables.recipe import PLAIN, ColumnRecipe, recipes_of
from dtengine.tables.spelling import tidy
from dtengine.tables.values.numeric import LARGEST_EXACT

WIDE_NUMBERS = frozenset(map(np.dtype, (np.float64, np.int64)))


class Rows:
    """A frame, or an array of numbers.

    It reads a frame's own arrays where it can, since pandas needs longer to make a Series of each
    column than a small tree needs to grow.
    """

    def __init__(self, table: pd.DataFrame | Array, names: Sequence[str] | None = None) -> None:
        self.table, self.recipes = table, dict[str, ColumnRecipe]()
        self._taken: dict[int, pd.Series] = {}
        self._factorized: dict[int, Factorized] = {}
        self._numbers: dict[tuple[int, ...], FloatArray] = {}
        if isinstance(table, pd.DataFrame):
            self.recipes, self._arrays = recipes_of(table), _arrays_of(table)
            self.dtypes = [array.dtype for array in self._arrays]
            names = [*map(str, table.columns.tolist())] if names is None else names
        else:
            self.dtypes = [table.dtype] * table.shape[1]
        self.names = names or [f"x{index}" for index in range(table.shape[1])]
        self.places = {name: place for place, name in enumerate(self.names)}
        if len(self.places) < len(self.names):
            name = next(name for place, name in enumerate(self.names) if self.places[name] != place)
            raise DataError(_("Two columns are named '{name}'. Rename one of them.", name=name))

    @classmethod
    def of(cls, table: "Rows | pd.DataFrame") -> "Rows":
        return table if isinstance(table, Rows) else cls(table)

    def __len__(self) -> int:
        return len(self.table)

    def take(self, rows: IndexArray) -> "Rows":
        return Rows(self.table.take(rows, axis=0), self.names)

    def recipe(self, place: int) -> ColumnRecipe:
        return self.recipes.get(self.names[place], PLAIN)

    def which_are_plain(self) -> list[bool]:
        """For each column, whether it holds NumPy's numbers and has no unit."""
        are_plain = [isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in self.dtypes]
        for name, recipe in self.recipes.items():
            if recipe.unit and name in self.places:
                are_plain[self.places[name]] = False
        return are_plain

    def column(self, place: int) -> pd.Series:
        if isinstance(table := self.table, np.ndarray):
            return pd.Series(table[:, place])
        if place not in self._taken:
            labels = table.columns
            is_named = labels.is_unique and isinstance(label := labels[place], str)
            # By name is twice as quick as by position.
            self._taken[place] = table[label] if is_named else table.iloc[:, place]
        return self._taken[place]

    def factorized(self, place: int) -> Factorized:
        """Kept, like `numbers`, because a fit first learns a feature and then encodes it."""
        if place not in self._factorized:
            self._factorized[place] = factorize(
                self._arrays[place] if self.is_text(place) else self.column(place)
            )
        return self._factorized[place]

    def factorize_text(self, places: Iterable[int]) -> None:
        """Factorize those of the columns that hold text, on several threads if they are long."""
        wanted = [at for at in places if self.is_text(at) and at not in self._factorized]
        parallel_map(self.factorized, wanted, len(wanted) * len(self))

    def forget(self) -> None:
        """Free what was kept between learning and encoding the features."""
        self._factorized, self._numbers = {}, {}

    def is_text(self, place: int) -> bool:
        return isinstance(self.dtypes[place], pd.StringDtype)

    def numbers(self, places: list[int]) -> FloatArray:
        """Often no copy at all."""
        if (key := tuple(places)) not in self._numbers:
            table, is_all = self.table, places == [*range(len(self.names))]
            if isinstance(table, np.ndarray):
                numbers = np.asarray(table if is_all else table.take(places, axis=1), float)
            elif is_all and self._arrays[0].base is self._arrays[-1].base:  # probably one block
                numbers = table.to_numpy(float)
            else:
                numbers = np.array([self._arrays[place] for place in places], float).T
            self._numbers[key] = numbers
        return self._numbers[key]

    def copy_numbers(self, places: dict[int, int], out: FloatArray) -> None:
        """Write the column at each of the `places` into the row of `out` that is its key."""
        if isinstance(self.table, np.ndarray):  # whose columns are slow to read one at a time
            out[list(places)] = self.numbers(list(places.values())).T
            return
        for index, place in places.items():
            out[index] = self._arrays[place]


def _arrays_of(frame: pd.DataFrame) -> list[Any]:
    """Each column's NumPy array or pandas array. The quick way to get them is not public."""
    if hasattr(frame, "_iter_column_arrays"):
        return [*frame._iter_column_arrays()]
    columns = (column for _name, column in frame.items())
    return [each.to_numpy() if isinstance(each.dtype, np.dtype) else each.array for each in columns]


def learn_columns(table: Rows) -> tuple[Column, ...]:
    are_plain = enumerate(table.which_are_plain())
    plain = [at for at, is_plain in are_plain if is_plain and table.recipe(at) is PLAIN]
    sizes = (
        dict(zip(plain, largest_of(table.numbers(plain)).tolist(), strict=True)) if plain else {}
    )

    if len(plain) < len(table.names):
        table.factorize_text(range(len(table.names)))

    def learn(place: int, name: str) -> Column:
        if sizes.get(place, np.inf) < LARGEST_EXACT:
            recipe = with_size(PLAIN, sizes[place], is_float32(table.dtypes[place]))
            return Column(name, recipe=recipe)
        if table.is_text(place):
            return Column.of_words(name, table.factorized(place)[1], table.recipe(place))
        return Column.learn(name, table.column(place), table.recipe(place))

    return tuple(learn(place, name) for place, name in enumerate(table.names))


def find_columns(columns: Sequence[Column], present: Iterable[str]) -> dict[str, str]:
    """The name that each has in a table: its own, or the only one that is alike but for case."""
    names, present = {column.name for column in columns}, set(present)
    found = {name: name for name in names & present}
    alike = defaultdict(list)
    if len(found) == len(names):
        return found
    for name in present - names:
        alike[tidy(name).casefold()].append(name)
    if not alike:
        return found
    for column in columns:
        others = alike.get(tidy(column.name).casefold(), [])
        if len(others) == 1 and others[0] != column.recipe.twin:
            found.setdefault(column.name, others[0])
    return found


def encode(
    columns: Sequence[Column], table: Rows | pd.DataFrame, wanted: Collection[int] | None = None
) -> FloatArray:
    """The rows × features matrix of `table`. Features that are not `wanted` are left missing."""
    rows = Rows.of(table)
    wanted = range(len(columns)) if wanted is None else wanted
    found = find_columns(columns, rows.names)
    require_columns([columns[index] for index in wanted], found, rows.names)
    places = {index: rows.places[found[columns[index].name]] for index in wanted}
    are_plain = rows.which_are_plain()
    plain = {index: at for index, at in places.items() if are_plain[at] and columns[index].is_plain}
    if len(plain) == len(columns):
        X = rows.numbers([plain[index] for index in range(len(columns))])
        rows.forget()
        return X
    X = np.empty((len(columns), len(rows)))
    if len(places) < len(columns):
        X[[index for index in range(len(columns)) if index not in places]] = np.nan
    rows.copy_numbers(plain, X)
    others = {index: place for index, place in places.items() if index not in plain}
    rows.factorize_text(at for index, at in others.items() if columns[index].kind == "category")
    for index, place in others.items():
        column, unit = columns[index], rows.recipe(place).unit
        if column.kind == "category":
            X[index] = column.encode_categories(rows.factorized(place), unit)
        else:
            X[index] = column.encode(rows.column(place), unit)
    rows.forget()
    return X.T


def require_columns(needed: Iterable[Column], found: Collection[str], has: Iterable[str]) -> None:
    if absent := [quote(column.name) for column in needed if column.name not in found]:
        raise DataError(
            _(
                "The table lacks columns that the model needs: {absent}. It has {present}.",
                absent=listing(absent, 20),
                present=listing([*map(quote, has)], 10),
            )
        )


def encode_for(
    model: Model, table: Rows | pd.DataFrame, warn: Callable[[str], None] = warnings.warn
) -> FloatArray:
    """Only the columns that the model tests must be there. Others may hold anything."""
    columns, table = model.columns, Rows.of(table)
    has_only_numbers = WIDE_NUMBERS.issuperset(table.dtypes)
    if has_only_numbers and _needs_no_encoding(table, columns):
        return table.numbers([*range(len(columns))])
    found = find_columns(columns, table.names)
    is_whole = len(found) == len(columns)
    if is_whole and has_only_numbers:
        return encode(columns, table)  # quicker than finding out which are read
    read = columns_read(model)
    tested = [] if is_whole else columns_read(model, surrogates=False)
    wanted = [index for index in read if index in tested or columns[index].name in found]
    X = encode(columns, table, wanted)
    if len(wanted) < len(read) and (has_missing_value := np.isnan(X[:, tested]).any(axis=1)).any():
        warn(
            _(
                "The table lacks {names}, which surrogate splits use when a value is missing. "
                "Predictions may therefore differ in the rows with a missing value: {count:,}.",
                names=listing([quote(columns[i].name) for i in read if i not in wanted], 10),
                count=has_missing_value.sum(),
            )
        )
    if not any(map(is_float32, set(table.dtypes))):
        return X
    for index in wanted:
        column = columns[index]
        is_number = column.kind == "number" and not column.recipe.is_float32
        if is_number and is_float32(table.dtypes[table.places[found[column.name]]]):
            X = np.require(X, requirements="W")
            _put_on_thresholds(X[:, index], thresholds_on(model, index))
    return X


def _needs_no_encoding(numbers: Rows, columns: Sequence[Column]) -> bool:
    """Whether a table of numbers has just these features, in order, and nothing has a unit."""
    is_in_order = numbers.names == [column.name for column in columns]
    return is_in_order and not numbers.recipes and all(column.is_plain for column in columns)


def thresholds_on(model: Model, column: int) -> FloatArray:
    """In order, as they are printed."""
    found = []
    for each in (tree.conditions for tree in model.trees):
        is_on_column = each.column == column
        is_cut = np.repeat(is_on_column & (each.kind == INTERVALS), np.diff(each.start))
        found += [each.threshold[is_on_column & (each.kind <= REVERSED)], each.coefficients[is_cut]]
    return np.array([bound(value)[0] for value in np.unique(np.concatenate(found)).tolist()])


def _put_on_thresholds(values: FloatArray, thresholds: FloatArray) -> None:
    """The float32 for 0.1 is above 0.1, but it is on that threshold."""
    with np.errstate(over="ignore"):
        images = thresholds.astype(np.float32).astype(float)
    if len(images):
        nearest = np.searchsorted(images, values).clip(max=len(images) - 1)
        np.copyto(values, thresholds[nearest], where=images[nearest] == values)
