"""The Predict tab's form, in which a person types the feature values of one row."""

from typing import Any

import pandas as pd
import streamlit as st

from dtengine.model.columns import Column
from dtengine.model.models import Model, columns_read
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _, ngettext
from dtengine.tables.units import DURATION, SHARES, TIME, with_unit
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.state import Field, Store

MAX_FIELDS = 60


def ask_row(
    store: Store, model: Model, importance: Array, labels: dict[str, str]
) -> dict[str, Any]:
    """Ask for the feature values. Features used only in surrogate splits are added on request."""
    markup.note(
        _(
            "Leave blank any value that you do not know. The features that the model uses are "
            "listed, the most important first."
        )
    )
    tested = sorted(columns_read(model, surrogates=False), key=lambda at: -importance[at])
    read = [model.columns[at] for at in (*tested, *columns_read(model)[len(tested) :])]
    n_asked = min(len(tested), MAX_FIELDS)
    asked, others = read[:n_asked], {column.name: column for column in read[n_asked:]}
    with st.container(height=560 if len(asked) > 8 else "content", border=False, key="row_form"):
        row = {column.name: _ask(store, column, labels.get(column.name)) for column in asked}
    if others:
        label = ngettext(
            "The model uses {n} more feature", "The model uses {n} more features", len(others)
        )
        field = store.private_field("more_columns")
        picked = controls.several(
            label, field, list(others), placeholder=_("Add those that you know")
        )
        row |= {name: _ask(store, others[name], labels.get(name)) for name in picked}
    return row


def _ask(store: Store, column: Column, meaning: str | None) -> Any:
    key, label = (
        f"row_{column.recipe.unit or column.kind}_{column.name}",
        markup.markdown(f"{column.name} · {meaning}" if meaning else column.name),
    )

    def change(value: Any) -> None:
        store.note(row=store.state.private.row | {key: value})
        store.set_focus("predict", None)

    field, blank = Field(key, store.state.private.row.get(key), change), _("(missing)")
    if column.categories:
        names = {None: blank} | {name: name for name in column.categories}
        return controls.select(label, field, names)
    if unit := column.recipe.unit:
        example = with_unit(
            {TIME: "37800", DURATION: "5400"}.get(unit, "0.12" if unit in SHARES else "12"), unit
        )
        return controls.measurement(
            label, field, unit, placeholder=_("such as {example}", example=example)
        )
    if column.kind == "number":
        return controls.enter_or_blank(
            st.number_input, label, field, step=1.0, format="%g", placeholder=blank
        )
    return _ask_date(column, label, field)


def _ask_date(column: Column, label: str, field: Field) -> str | None:
    """A box for text, since Streamlit's date box ignores Enter and its calendar is in English."""
    example = "2024-01-31" if column.kind == "date" else "2024-01-31 10:30"
    text = controls.measurement(
        label, field, "", placeholder=_("such as {example}", example=example)
    )
    try:
        column.encode(pd.Series([text]))
    except DataError:
        fault = _("This counts as missing. Write a date such as {example}.", example=example)
        st.warning(markup.markdown(fault), icon=":material/warning:")
        return None
    return text
