"""How long work reports the share of it that is done."""

from collections.abc import Callable

Progress = Callable[[float], None]


def quietly(done: float) -> None:
    """Report to nobody."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """For a step that takes the whole from `start` to `end`."""
    return lambda done: progress(start + done * (end - start))
