"""Widgets that show a part of the state and report changes to it. They keep nothing themselves.

The browser sends every widget's value with each click, and may do so before it has seen the last
page. So a widget is never given a new value, which its old one could come back to undo. Where the
state has moved without it, a widget with a new key takes its place.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from dtengine.runtime.language import _
from dtengine.tables.units import SHARES
from dtengine.ui.shell import visit
from dtengine.ui.shell.sources import Source
from dtengine.ui.shell.state import Field, Store

_ABSENT, _EVENT = object(), object()


@dataclass
class Control:
    key: str
    owner: Hashable  # the key of its table, None if it chooses among tables, or _EVENT
    form: Hashable  # what Streamlit takes for another widget if it changes
    first: Any
    reported: Any
    change: Callable[[Any], None]
    born: int  # the number of the run
    drawn: int = 0


def _plain(value: Any) -> Any:
    if hasattr(value, "file_id"):  # one that was deleted has no name
        return value.file_id if hasattr(value, "name") else None
    return frozenset(value) if isinstance(value, list) else value


def take_input() -> None:
    """Apply what was changed, then what was pressed. Only here does the state change.

    Values are compared, not caught in callbacks, which a run that is cut short would miss.
    """
    here = visit.current()
    with_values = [each for each in here.controls.values() if each.owner is not _EVENT]
    given = [(each, st.session_state.get(each.key, _ABSENT)) for each in with_values]
    table = here.store.key
    for control, value in given:
        if value is _ABSENT or _plain(value) == control.reported:
            continue
        control.reported = _plain(value)
        if control.owner is None:
            here.actions.append(partial(control.change, value))
        elif control.owner == table:
            control.change(value)
    while here.actions:
        here.actions.popleft()()


def finish_run() -> None:
    """A control that has left the page would keep its table alive."""
    here, run = visit.current(), visit.current().n_runs_finished
    here.controls = {name: each for name, each in here.controls.items() if each.drawn == run}
    here.n_runs_finished += 1


def bind(
    field: Field, form: Hashable = None, of_table: bool = True, worded: bool = True
) -> Control:
    """The browser reports a `worded` widget's choice by its label, so each language has its own."""
    here, shown = visit.current(), _plain(field.value)
    form = form, worded and here.language
    owner, control = here.store.key if of_table else None, here.controls.get(field.name)
    if (
        control is None
        or (control.owner, control.form, control.reported) != (owner, form, shown)
        or control.key not in st.session_state  # as after its tab was closed
    ):
        key = f"{field.name}@{next(here.numbers)}"
        control = Control(key, owner, form, field.value, shown, field.change, here.n_runs_finished)
    control.change, control.drawn = field.change, here.n_runs_finished
    here.controls[field.name] = control
    return control


def on_event(key: str, action: Callable[[Any], Any]) -> Callable[[], None]:
    """A callback that leaves the action, with the widget's value, to `take_input`.

    It holds only the key, since Streamlit keeps a callback long after its widget has gone.
    """
    here = visit.current()
    here.controls[key] = Control(key, _EVENT, None, None, None, action, 0, here.n_runs_finished)
    return partial(_queue, key)


def _queue(key: str) -> None:
    if control := visit.current().controls.get(key):
        value = st.session_state[key]
        # `copy` would write a component's click back into its state, where it hides later ones.
        value = dict(value) if isinstance(value, Mapping) else value
        visit.current().actions.append(partial(control.change, value))


def table_key(name: str) -> str:
    """For a widget without a value, whose click must not reach another table."""
    return f"{name}@{hash(visit.current().store.key)}"


def button(label: str, action: Callable[[], None], name: str = "", **options: Any) -> None:
    key = table_key(name or label)
    st.button(label, key, on_click=on_event(key, lambda _pressed: action()), **options)


def _labels(options: Mapping[Any, str] | Iterable[str]) -> Mapping[Any, str]:
    """The browser reports a choice by its label, so no two may be the same.

    A visitor's word is its own label and keeps it. A label of ours gives way, in brackets.
    """
    if not isinstance(options, Mapping):
        return {name: name for name in options}
    taken, labels = {label for value, label in options.items() if value == label}, {}
    for value, label in options.items():
        while value != options[value] and label in taken:
            label = f"({label})"
        labels[value] = label
        taken.add(label)
    return labels


def among(field: Field, options: Iterable[Any], usual: Any = _ABSENT) -> Field:
    """With the usual option, or the first, in place of a value that is not on offer."""
    offered = list(options)
    if field.value in offered:
        return field
    return field._replace(value=offered[0] if usual is _ABSENT else usual)


def select(label: str, field: Field, options: Any, of_table: bool = True, **more: Any) -> Any:
    """`options` are texts, or map each value to its label. Returns the value shown."""
    labels = _labels(options)
    field = among(field, labels, None) if "placeholder" in more else among(field, labels)
    index = list(labels).index(field.value) if field.value in labels else None
    change = field.change

    def change_to_option(value: Any) -> None:
        # If an option's label has changed, Streamlit reports the old label in place of a value.
        if value is None or value in labels:
            change(value)

    key = bind(field._replace(change=change_to_option), of_table=of_table).key
    st.selectbox(label, list(labels), index, labels.__getitem__, key, **more)
    return field.value


def segments(label: str, field: Field, options: Any, required: bool = True, **more: Any) -> Any:
    labels = _labels(options)
    field = among(field, labels) if required else among(field, labels, None)
    more |= {"format_func": labels.__getitem__, "key": bind(field).key, "required": required}
    more.setdefault("label_visibility", "collapsed")  # the options mostly speak for themselves
    st.segmented_control(label, list(labels), default=field.value, **more)
    return field.value


def several(
    label: str, field: Field, options: Any, widget: Any = st.multiselect, **more: Any
) -> Any:
    labels = _labels(options)
    picked = [value for value in labels if value in field.value]
    more |= {"key": bind(field._replace(value=picked)).key, "default": picked}
    if widget is st.multiselect:  # Streamlit's own words are English
        more.setdefault("placeholder", _("Choose one or more"))
    widget(label, list(labels), format_func=lambda value: labels.get(value, value), **more)
    return picked


def enter(widget: Callable[..., Any], label: str, field: Field, **more: Any) -> Any:
    """A toggle, a slider, or a box for a text or a number."""
    key = bind(field, (more.get("min_value"), more.get("max_value"))).key
    widget(label, value=field.value, key=key, **more)
    return field.value


def enter_or_blank(widget: Callable[..., Any], label: str, field: Field, **more: Any) -> Any:
    """Streamlit lets a box be emptied only if its default is None, so it is filled another way."""
    control = bind(field)
    if field.value is not None and control.born == visit.current().n_runs_finished:
        st.session_state[control.key] = field.value
    widget(label, value=None, key=control.key, **more)
    return field.value


def measurement(label: str, field: Field, unit: str, **more: Any) -> Any:
    """A text such as 3%, 900 g or 10:30, for the column to read. A bare number is in its unit."""

    def change(text: str) -> None:
        text = text.strip()
        if unit in SHARES and text[-1:].isdigit():
            text += unit
        field.change(text or None)

    return enter(st.text_input, label, Field(field.name, field.value or "", change), **more) or None


def slider(label: str, field: Field, stops: Iterable[Any], text: Any, help: str) -> None:
    """A value between the stops becomes one of them. None, if it is a stop, comes last."""
    values = {*stops, field.value}
    ordered = sorted(values - {None})
    if None in values:
        ordered.append(None)
    by_label = {text(each): each for each in ordered}
    # A slider with only one stop is disabled, not hidden, so that the controls below do not move.
    is_stuck = len(by_label) < 2
    options = [*by_label, "–"] if is_stuck else list(by_label)
    shown = Field(
        field.name, text(field.value), lambda to: field.change(by_label.get(to, field.value))
    )
    st.select_slider(label, options, shown.value, key=bind(shown).key, help=help, disabled=is_stuck)


def uploader(label: str, field: Field, of_table: bool = True, **more: Any) -> bool:
    """The field's value is the key of a Source, and it reports a Source or None.

    Returns whether the widget holds that file: a new one is empty, whatever the state holds.
    """

    def change(file: Any) -> None:
        field.change(_plain(file) and Source(file.name, file.getvalue(), file.name, file.file_id))

    last = visit.current().controls.get(field.name)
    is_held = last is not None and last.reported == field.value and last.key in st.session_state
    held = Field(field.name, field.value if is_held else None, change)
    control = bind(held, of_table=of_table, worded=False)
    st.file_uploader(label, key=control.key, **more)
    return is_held


def section(store: Store, label: str, name: str, show: Callable[[], Any], icon: str = "") -> Any:
    """An expander whose content is worked out only while it is open. Returns what `show` does."""
    if store.hides(name):
        return None

    def change(is_open: bool) -> None:
        sections = store.state.view.sections
        store.show(sections=sections | {name} if is_open else sections - {name})

    is_open, symbol = name in store.state.view.sections, f":material/{icon}:" if icon else None
    control = bind(Field(f"section_{name}", is_open, change), label)
    with st.expander(label, control.first, key=control.key, icon=symbol, on_change="rerun"):
        return show() if is_open else None


def folded(store: Store, label: str, show: Callable[[], None], starts_open: bool = False) -> None:
    """An expander of settings, which are drawn beforehand so that opening it interrupts no work.

    A lesson has no long work, and a whole class would wait for settings that nobody looks at. So
    there they are drawn only while it is open.
    """
    if store.source.lesson is None:
        box = st.expander(label, starts_open)
    else:
        key = table_key(f"{label}@{starts_open}")
        box = st.expander(label, starts_open, key=key, on_change="rerun")
    if store.source.lesson is None or box.open:
        with box:
            show()


def tabs(field: Field, titles: Mapping[str, str]) -> Sequence[Any]:
    by_title = {title: name for name, title in titles.items()}
    shown = Field(field.name, titles[field.value], lambda title: field.change(by_title[title]))
    control = bind(shown, tuple(by_title))
    return st.tabs(list(by_title), default=control.first, key=control.key, on_change="rerun")
