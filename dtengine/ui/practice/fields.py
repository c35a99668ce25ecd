"""The fields that connect the practice page's widgets to the `Practice` in the state."""

from collections.abc import Callable
from typing import Any

from dtengine.store.practice import Practice
from dtengine.ui.shell.state import Field, Store


def change(store: Store, update: Callable[[Practice], Practice]) -> None:
    if (now := store.state.view.practice) is not None:
        store.show(practice=update(now))


def exercise_field(store: Store, practice: Practice, name: str) -> Field:
    """The field for a choice that gives another table, and so restarts the exercise."""
    return _field(store, practice, name, Practice.afresh)


def teacher_field(store: Store, practice: Practice, name: str) -> Field:
    return _field(store, practice, name, Practice.but)


def _field(store: Store, practice: Practice, name: str, update: Callable[..., Practice]) -> Field:
    def report(value: Any) -> None:
        change(store, lambda now: update(now, **{name: value}))

    return Field(f"practice_{name}", getattr(practice, name), report)
