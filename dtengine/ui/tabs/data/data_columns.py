"""The Data tab's summary of each column, and the controls for its type and order of values."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dtengine.model import wording
from dtengine.model.columns import as_text
from dtengine.runtime.language import N_, _
from dtengine.runtime.memo import Memo
from dtengine.study.setup import Setup
from dtengine.tables import Table
from dtengine.tables.units import with_unit
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.state import Field, Store

N_BARS = 16
MAX_ORDERED = 100
KINDS = {
    "number": N_("number"),
    "category": N_("category"),
    "ordered": N_("ordered"),
    "date": N_("date"),
    "time": N_("time of day"),
    "duration": N_("duration"),
    "ignored": N_("ignored"),
}


def show_editor(store: Store, table: Table, setup: Setup) -> None:
    frame, kinds = table.frame, dict(table.understood.kinds) | dict(store.state.reading.kinds)

    def correct(option: str, value: Any) -> None:
        given = dict(getattr(store.state.reading, option)) | {name: value}
        store.correct("data", **{option: tuple(given.items())})

    def set_kind(kind: str) -> None:
        store.choose(lambda choices: choices.switch_columns([name], kind != "ignored"))
        store.note(retyped=store.state.private.retyped | {name})
        given = dict(store.state.reading.kinds)
        if kind != "ignored":
            correct("kinds", kind)
        elif given.pop(name, None):  # a type that the cells do not fit would still be an error
            store.correct("data", kinds=tuple(given.items()))

    def move(step: int) -> None:
        order = list(dict(store.state.reading.orders).get(name, shown))
        order = order if set(order) == set(shown) else list(shown)
        store.note(moved_value=value)  # it would otherwise be whichever comes first
        place = order.index(value)
        order.insert(min(max(place + step, 0), len(order) - 1), order.pop(place))
        correct("orders", tuple(order))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        field = store.private_field("edited_column")
        name = controls.select(_("Change a column"), field, setup.with_labels(frame), width=260)
        kind = kinds[name] if _is_used(setup, name) else "ignored"
        labels = {each: _(label) for each, label in KINDS.items()}
        why_needed = {
            setup.problem.weight: _("This column is the row weight, so it cannot be ignored."),
            setup.target: _("This column is the target, so it cannot be ignored."),
        }.get(name)
        if why_needed:
            del labels["ignored"]
        controls.segments(
            _("Type"), Field("kind", kind, set_kind), labels, label_visibility="visible", wrap=True
        )
        if why_needed:
            markup.note(why_needed)
    if kind != "ordered" or not isinstance(frame[name].dtype, pd.CategoricalDtype):
        return
    if 0 < len(shown := list(map(as_text, frame[name].cat.categories))) <= MAX_ORDERED:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            field = controls.among(store.private_field("moved_value"), shown)
            value = controls.select(_("Move a value"), field, sorted(shown), width=260)
            controls.button(_("Earlier"), partial(move, -1), disabled=value == shown[0])
            controls.button(_("Later"), partial(move, 1), disabled=value == shown[-1])
        markup.say(" < ".join(map(wording.quoted, shown)), "dt-rule")


def _is_used(setup: Setup, name: str) -> bool:
    return setup.is_on(name) or name in (setup.target, setup.problem.weight)


def show_summaries(table: Table, setup: Setup, memo: Memo) -> None:
    frame, kinds = table.frame, dict(table.understood.kinds)
    with st.spinner(_("Summarising the columns…")):
        units = {name: recipe.unit for name, recipe in table.understood.recipes}
        summaries = memo.get(
            "summaries",
            (),
            lambda: {n: _summarise(frame[n], kinds[n], units.get(n, "")) for n in frame},
        )

    def kind(name: str) -> str:
        why = setup.left_out.get(name, _("your choice"))
        return _(KINDS[kinds[name]]) if _is_used(setup, name) else _("ignored: {why}", why=why)

    shown = setup.with_labels(frame)
    markup.table(
        [_("Column"), _("Type"), _("Values"), _("Distribution"), _("Missing")],
        [[shown[name], kind(name), *summary] for name, summary in summaries.items()],
        n_labels=4,
    )


def _value_text(value: Any, kind: str, unit: str) -> str:
    if kind == "date":
        return str(value).removesuffix(" 00:00:00")
    if unit:
        return with_unit(f"{value:.10g}", unit)
    return wording.rounded(value, 6)


def _summarise(values: pd.Series, kind: str, unit: str) -> tuple[str, markup.Bars, str]:
    known = values.dropna()
    n_missing = len(values) - len(known)
    missing = f"{n_missing:,} ({n_missing / len(values):.0%})" if n_missing else "0"
    if known.empty:
        return "", markup.Bars([]), missing
    if kind not in ("category", "ordered"):
        numbers = known.astype("int64" if kind == "date" else float).to_numpy(float)
        numbers = numbers[np.isfinite(numbers)]
        low, high = _value_text(known.min(), kind, unit), _value_text(known.max(), kind, unit)
        spread = (numbers - numbers.min()) / (np.ptp(numbers) or 1) if len(numbers) else numbers
        bars = markup.Bars(np.histogram(spread, N_BARS, (0, 1))[0].tolist())
        return _("{low} to {high}", low=low, high=high), bars, missing
    counts = known.value_counts(sort=kind != "ordered")
    names = [wording.quoted(as_text(name)[:40]) for name in counts.index[:4]]
    text = (" < " if kind == "ordered" else ", ").join(names)
    if len(counts) > 4:
        text = _("{names} and {count} more", names=text, count=f"{len(counts) - 4:,}")
    return text, markup.Bars(counts.tolist()[:N_BARS]), missing
