"""Converts what scikit-learn users pass as X and y into the engine's `Rows` and a pandas Series.

Some messages here keep scikit-learn's wording, because its estimator checks look for it.
"""

import math
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype
from scipy import sparse
from sklearn.utils.validation import check_array, column_or_1d

from dtengine.learn.dataset import Task
from dtengine.model.columns import Column
from dtengine.model.models import Model, columns_read
from dtengine.model.rows import Rows, find_columns
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.tables.units import DURATION, SHARES, TIME

BARE_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")
MAX_SPARSE_CELLS = 250_000_000  # 2 GB, once the zeros are filled in


def has_names(X: Any) -> bool:
    if isinstance(X, pd.DataFrame):
        return not isinstance(X.columns, pd.RangeIndex)
    return not isinstance(X, np.ndarray) and isinstance(_wrapped(X), nw.DataFrame | nw.LazyFrame)


def _wrapped(given: Any) -> Any:
    native = pa.table(given) if isinstance(given, pa.RecordBatch) else given
    return nw.from_native(native, pass_through=True, allow_series=True)


def _in_pandas(given: Any) -> Any:
    """Converts a frame or series of another library, such as polars or Arrow, to pandas."""
    if isinstance(given, pd.DataFrame | pd.Series | np.ndarray):
        return given
    wrapped = _wrapped(given)
    wrapped = wrapped.collect() if isinstance(wrapped, nw.LazyFrame) else wrapped
    if isinstance(wrapped, nw.DataFrame):
        # A missing value would turn these into floats, which round integers above 2⁵³.
        exact = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
        return wrapped.to_arrow().to_pandas(types_mapper=exact.get)
    return wrapped.to_pandas() if isinstance(wrapped, nw.Series) else given


def as_table(X: Any) -> Rows:
    """A DataFrame keeps its column names. The columns of anything else are named x0, x1
    and so on.
    """
    if has_names(X := _in_pandas(X)):
        return _dense(Rows(X))
    if sparse.issparse(X):
        _check_room_for_zeros(X.shape)
        X = X.toarray()
    is_matrix = type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "fiu" and X.size
    if not (is_matrix or isinstance(X, pd.DataFrame)):
        if isinstance(X, list | tuple):  # NumPy would turn numbers beside words into words
            X = np.array(X, dtype=object)
        X = check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=0)
        X = pd.DataFrame(X, copy=False)
    return _dense(Rows(X, [f"x{index}" for index in range(X.shape[1])]))


def _dense(rows: Rows) -> Rows:
    """The same table without sparse columns, such as `get_dummies` can make."""
    if pd.SparseDtype not in map(type, rows.dtypes):
        return rows
    table: pd.DataFrame = rows.table
    _check_room_for_zeros(table.shape)
    table = table.copy(deep=False)
    for place, dtype in enumerate(rows.dtypes):
        if isinstance(dtype, pd.SparseDtype):
            table.isetitem(place, rows.column(place).to_numpy())
    return Rows(table, rows.names)


def _check_room_for_zeros(shape: tuple[int, ...]) -> None:
    if (n_cells := math.prod(shape)) > MAX_SPARSE_CELLS:
        raise DataError(
            f"A sparse table is made dense, and this one would have {n_cells:,} cells. The limit "
            f"is {MAX_SPARSE_CELLS:,}. Pass categorical columns as they are, without one-hot "
            "encoding, or use fewer rows or features."
        )


def count_rows(X: Any) -> int:
    """`len` refuses a sparse matrix."""
    return X.shape[0] if sparse.issparse(X) else len(X)


def as_table_like(
    X: Any, columns: Sequence[Column], estimator: str, was_named: bool = True
) -> Rows:
    """Columns are matched by name if both tables have names, and otherwise by position."""
    table, names = as_table(X), [column.name for column in columns]
    if has_names(X) and (was_named or set(names) <= set(table.names)):
        return table
    if len(table.names) != len(columns):
        raise DataError(
            f"X has {len(table.names)} features, but {estimator} is expecting {len(columns)} "
            "features as input."
        )
    return Rows(table.table, names)


def columns_to_check(model: Model) -> list[Column]:
    """The features whose units need checking. Finding them is slow, so it is skipped
    without units.
    """
    if not any(column.recipe.unit for column in model.columns):
        return []
    return [model.columns[index] for index in columns_read(model)]


def warn_of_lost_units(table: Rows, columns: Iterable[Column]) -> None:
    """Bare numbers may have been read in another unit, which `merge` or a transformer dropped.

    Percentages are left to `check_bare`, since they are always read as fractions.
    """
    measured = [column for column in columns if column.recipe.unit not in ("", *SHARES)]
    found = find_columns(measured, table.names)
    for column in measured:
        place = table.places.get(found.get(column.name, ""))
        if place is None or table.recipe(place).unit:
            continue
        if infer_dtype(table.column(place)) in BARE_NUMBERS and table.column(place).notna().any():
            unit = "s" if column.recipe.unit in (TIME, DURATION) else column.recipe.unit
            text = _(
                "Column '{name}' has no unit, so its numbers were taken as {unit}. If they were "
                "read in another unit, a step such as merge or rename has lost it: pass {option} "
                "to read_table.",
                name=column.name,
                unit=unit,
                option=f"units={ {column.name: unit}!r}",
            )
            warnings.warn(text, stacklevel=4)


def as_target(y: Any, n_rows: int, task: Task) -> pd.Series:
    if y is None:
        raise DataError("A tree requires y to be passed, but the target y is None.")
    if isinstance(y, str):
        raise DataError(
            f"y takes the target's values, not its name: pass table.drop(columns={y!r}) as X, and "
            f"table[{y!r}] as y."
        )
    if isinstance(y := _in_pandas(y), pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if not isinstance(y, pd.Series | pd.Categorical):
        values = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
        is_plain = values.ndim == 1 and values.dtype.kind != "c"
        y = values if is_plain else column_or_1d(values, warn=True)
    target = y if isinstance(y, pd.Series) else pd.Series(y, copy=False)
    if isinstance(target.dtype, pd.SparseDtype):
        target = target.sparse.to_dense()
    if target.dtype == object:
        target = target.infer_objects()
    if len(target) != n_rows:
        raise DataError(_("X has {in_x} rows but y has {in_y}.", in_x=n_rows, in_y=len(target)))
    if not n_rows:
        raise DataError(_("The table has no rows."))
    if task == "classification" and target.dtype.kind == "f" and (target.dropna() % 1 != 0).any():
        raise DataError(
            "Unknown label type: continuous. Use CARTRegressor for a numeric target, or give the "
            "classes as text."
        )
    return target


def as_labels(target: Any, y: Any) -> Array:
    """The classes as an array of y's own type."""
    dtype = getattr(y, "dtype", None)
    if isinstance(dtype, np.dtype):
        return np.array(target.labels, dtype)
    return pd.Series(target.labels).to_numpy()
