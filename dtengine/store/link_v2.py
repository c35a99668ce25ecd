"""Converts a link of version 2 to version 3, by adding the starting settings of its time."""

from dtengine.study.choices import Choices

_STARTS = {"risk": "error", "copies_together": False}


def migrate(choices: Choices) -> Choices:
    return choices.but(settings={**_STARTS, **choices.settings}, hides_rows=False)
