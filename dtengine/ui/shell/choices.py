"""What the visitor has chosen, kept apart from the widgets that show it.

A choice outlives its widget, so it survives a closed tab, an error and a change of table. Only
departures from the defaults are stored.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

KEPT_TABLES = 20


class Choices:
    def __init__(self, values: dict[str, Any] | None = None) -> None:
        self.values = {} if values is None else values

    def get(self, name: str, default: Any = None) -> Any:
        return self.values.get(name, default)

    def among(self, name: str, options: Sequence[Any], default: Any) -> Any:
        """The choice, unless it is no longer on offer."""
        value = self.values.get(name, default)
        return value if value in options else default

    def set(self, name: str, value: Any) -> None:
        self.values[name] = value

    def forget(self, *names: str) -> None:
        for name in names:
            self.values.pop(name, None)

    def widget(
        self,
        widget: Callable[..., Any],
        label: str,
        name: str,
        shown: Any,
        store: Callable[[Any], None] | None = None,
        **arguments: Any,
    ) -> Any:
        """Draw a widget that shows `shown` and stores what it is changed to."""
        state = st.session_state
        if name not in state or state[name] != shown:
            state[name] = shown

        def changed() -> None:
            if store:
                store(state[name])
            else:
                self.set(name, state[name])

        widget(label, key=name, on_change=changed, **arguments)
        return shown

    def pick(
        self,
        label: str,
        name: str,
        options: Mapping[Any, str] | Sequence[str],
        default: Any,
        widget: Callable[..., Any] = st.selectbox,
        **arguments: Any,
    ) -> Any:
        """One of `options`, which may map each value to its label."""
        if isinstance(options, Mapping):
            arguments["format_func"] = options.__getitem__
        shown = self.among(name, list(options), default)
        return self.widget(widget, label, name, shown, options=list(options), **arguments)

    def buttons(self, label: str, name: str, options: Any, default: Any, **arguments: Any) -> Any:
        return self.pick(
            label, name, options, default, st.segmented_control, required=True, **arguments
        )

    def switch(self, label: str, name: str, default: bool = False, **arguments: Any) -> bool:
        return self.widget(st.toggle, label, name, bool(self.get(name, default)), **arguments)

    def number(
        self, label: str, name: str, default: Any, low: Any, high: Any, **arguments: Any
    ) -> Any:
        shown = min(max(type(default)(self.get(name, default)), low), high)
        return self.widget(
            st.number_input, label, name, shown, min_value=low, max_value=high, **arguments
        )

    def slider(
        self,
        label: str,
        name: str,
        value: Any,
        stops: Sequence[Any],
        text: Callable[[Any], str],
        help: str,
    ) -> None:
        """A value between the stops becomes one of them. None, if it is a stop, comes last."""
        options = sorted({*stops, value} - {None}) + [None] * (None in stops)
        by_label = {text(option): option for option in options}
        if len(by_label) > 1:
            self.widget(
                st.select_slider,
                label,
                name,
                text(value),
                lambda picked: self.set(name, by_label[picked]),
                options=list(by_label),
                help=help,
            )

    def text(self, label: str, name: str, **arguments: Any) -> str:
        return self.widget(st.text_input, label, name, self.get(name, ""), **arguments)


def visitor_choices() -> Choices:
    """Those that hold for any table."""
    return Choices(st.session_state.setdefault("choices", {}))


def table_choices(table_key: str) -> Choices:
    tables = st.session_state.setdefault("choices_by_table", {})
    tables[table_key] = tables.pop(table_key, {})
    for oldest in list(tables)[:-KEPT_TABLES]:
        del tables[oldest]
    return Choices(tables[table_key])
