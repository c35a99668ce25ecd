"""Shows rows of the visitor's table in a grid, for any tab that lists rows.

The grid holds only the first rows. Its download icon saves all of them.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dtengine.export.rows.as_read import with_clocks
from dtengine.export.rows.row_list import lead_columns, rows_as_written
from dtengine.export.rows.spreadsheet import bytes_for_csv
from dtengine.model.number_format import NumberFormat
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _
from dtengine.tables import Table
from dtengine.tables.recipe import recipes_of
from dtengine.ui.shell import downloads, markup, visit
from dtengine.ui.shell.downloads import FEWER_ROWS, File

MAX_ROWS = 1_000  # that a page lists
MAX_DECIMALS = 10

Facts = Callable[[slice], Mapping[str, Any]]  # our columns, for a stretch of the listed rows


def file_of_rows(name: str, make: Callable[[], bytes], table: Table, n_rows: int) -> File:
    """For up to so many rows of the open table, whose file is read again for their text."""
    source, frame = visit.current().store.source, table.frame
    text_bytes = len(source.content) * n_rows / len(frame)
    memory = source.bytes_to_read + bytes_for_csv(n_rows * frame.shape[1], text_bytes)
    return File(name, make, memory, _(FEWER_ROWS))


def show(
    table: Table,
    rows: Array,
    file_name: str,
    facts: Facts = lambda part: {},
    formats: Mapping[str, NumberFormat] | None = None,
    **arguments: Any,
) -> Any:
    """The rows at these positions, after their numbers and our facts. Returns the selection.

    `formats` names the facts that are values of a numeric target, to be rounded and given its unit.
    """

    def write() -> bytes:
        return rows_as_written(table, rows, facts(slice(None)))

    first = slice(MAX_ROWS)
    lead = {_("row"): rows[first] + 1, **facts(first)}
    kinds = {}
    for name, form in (formats or {}).items():
        lead[name], kinds[list(lead).index(name)] = _in_unit(lead[name], form)
    theirs = with_clocks(table.frame.iloc[rows[first]]).reset_index(drop=True)
    for name, recipe in recipes_of(table.frame).items():
        if recipe.unit and theirs[name].dtype.kind in "if":
            form, values = NumberFormat(recipe.unit), theirs[name].to_numpy(float)
            position = len(lead) + theirs.columns.get_loc(name)
            decimals = _exact_decimals(values * form.scale)
            theirs[name], kinds[position] = _numbers_in_unit(values, form, decimals)
    shown = pd.concat([lead_columns(lead, theirs), theirs], axis="columns")
    file = file_of_rows(file_name, write, table, len(rows))
    return grid(shown, len(lead), len(rows), file, kinds, **arguments)


def grid(
    shown: pd.DataFrame,
    n_pinned: int,
    n_rows: int,
    file: File,
    kinds: Mapping[int, Any] | None = None,
    **arguments: Any,
) -> Any:
    """`shown` is the start of a table of `n_rows`, and `file` has all of them.

    `kinds` has Streamlit's type of column for some positions.
    """
    config: dict[Any, Any] = {}
    for position, (name, values) in enumerate(shown.items()):
        is_day = (
            values.dtype.kind == "M" and (values.dropna().dt.normalize() == values.dropna()).all()
        )
        kind = st.column_config.DateColumn if is_day else st.column_config.Column
        kind = (kinds or {}).get(position, kind)
        # Streamlit reads a meaning into some names, such as _index, so they are only labels.
        config[f"c{position}"] = kind(str(name), pinned=position < n_pinned)
    with saved_as(file):
        selection = st.dataframe(
            shown.set_axis(list(config), axis="columns"),
            hide_index=True,
            column_config=config,
            placeholder="",
            **arguments,
        )
    if len(shown) < n_rows:
        notes = [_("The first {some:,} of {all:,} rows are shown.", some=len(shown), all=n_rows)]
        if not file.refusal:
            notes.append(_("The table's download icon saves all of them."))
        markup.note(" ".join(notes))
    return selection


def _in_unit(values: Array, form: NumberFormat) -> tuple[Any, Any]:
    """A column's values and its grid type. They stay numbers if possible, to sort by size."""
    spread = float(np.ptp(values))
    if form.is_clock:
        return [form.text(value, spread) for value in values.tolist()], st.column_config.Column
    return _numbers_in_unit(values, form, form.decimals(spread or abs(values[0])))


def _exact_decimals(values: Array) -> int:
    """The fewest decimals that show all of the values exactly."""
    is_exact = partial(np.allclose, values, rtol=1e-12, atol=0, equal_nan=True)
    return next((n for n in range(MAX_DECIMALS) if is_exact(values.round(n))), MAX_DECIMALS)


def _numbers_in_unit(values: Array, form: NumberFormat, decimals: int) -> tuple[Array, Any]:
    before, after = (affix.replace("%", "%%") for affix in form.affixes)
    pattern = f"{before}%,.{decimals}f{after}"
    return values * form.scale, partial(st.column_config.NumberColumn, format=pattern)


@contextmanager
def saved_as(file: File | None) -> Iterator[None]:
    """Around a table, whose download icon then saves this file. Any other table has no icon."""
    if file is None:
        yield
        return
    name = f"table_{file.name}"
    with st.container(key=f"{'refused' if file.refusal else 'whole'}_{name}"):
        yield
        refusal = downloads.button(_("Download {file}", file=file.name), file, name)
    if refusal:
        markup.note(refusal)
