"""Makes the control for any setting from its declaration in `dtengine.learn.declaration`.

The kind of values that a setting takes decides whether it gets a toggle, a menu, a slider or a box.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import streamlit as st
from msgspec import UNSET

from dtengine.learn.declaration import FLAG, Number, OneOf, Setting
from dtengine.runtime.language import _
from dtengine.study.setup import Setup
from dtengine.ui.shell import controls
from dtengine.ui.shell.state import Field, Store

FROM_LINK = "from the link"  # stands for a value that the menu does not list


def chooser(store: Store, setup: Setup) -> Callable[[Setting, Any], None]:
    """Return a function that sets a setting. It outlasts the run, so it must not hold the table."""
    algorithm, target = setup.algorithm, setup.target

    def choose(setting: Setting, value: Any) -> None:
        store.choose(lambda c: c.choose(setting, algorithm, target, value), setting.regrows)

    return choose


def show(
    store: Store, setup: Setup, setting: Setting, owner: Any, value: Any, stops: Iterable[Any] = ()
) -> None:
    label, values, meaning = _(setting.label), setting.values_for(owner), _(setting.help)
    change = partial(chooser(store, setup), setting)
    field, more = Field(setting.name, value, change), {"help": meaning or None}
    if setting.switch or values is FLAG:
        off, on = setting.switch or (False, True)
        field = Field(setting.name, value != off, lambda is_on: change(on if is_on else off))
        controls.enter(st.toggle, label, field, **more)
    elif isinstance(values, OneOf) and not setting.menu:
        labels = {option: _(text) for option, text in values.labels.items()}
        controls.select(label, field, labels, help=meaning or None)
    elif setting.menu:
        labels = {option: setting.text(option) for option in setting.menu}
        if not setting.is_in_menu(value):  # from a link. As a key, 1 would be taken for 1.0
            labels[FROM_LINK] = setting.text(value)
            field = Field(
                setting.name, FROM_LINK, lambda to: change(value if to == FROM_LINK else to)
            )
        controls.select(label, field, labels, help=meaning or None)
    elif setting.stops:
        controls.slider(label, field, stops, setting.text, meaning)
    elif isinstance(values, Number):
        scale = 100 if setting.is_percent else 1
        low, high = values.low * scale, min(values.high * scale, 2**31 - 1)
        if is_whole := values.is_whole or setting.is_percent:
            low, high, value = round(low), round(high), round(value * scale)
        field = Field(setting.name, value, lambda to: change(to / 100 if scale > 1 else to))
        step = 1 if is_whole else None
        if setting.is_percent:
            step = 5
        controls.enter(
            st.number_input, label, field, min_value=low, max_value=high, step=step, **more
        )
    else:
        controls.enter(st.text_input, label, field, placeholder=_(setting.blank), **more)


def show_exact(store: Store, setup: Setup, setting: Setting, value: Any) -> None:
    """Emptying the box goes back to the starting value."""
    choose = chooser(store, setup)
    field = Field(
        f"exact_{setting.name}",
        float(value) if isinstance(value, int | float) else None,
        lambda typed: choose(setting, UNSET if typed is None else typed),
    )
    label = _(setting.exact_label)
    controls.enter_or_blank(
        st.number_input, label, field, min_value=0.0, format="%g", help=_(setting.help)
    )
