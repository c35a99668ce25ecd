"""The classes `Lesson` and `Step`, and the helpers with which `course/` writes lessons.

A step is some text and a change to the page's state, which is a `Link`. Each option of a step is a
further change. A lesson therefore drives the ordinary page, and needs no widgets of its own.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import msgspec

from dtengine.runtime.language import _
from dtengine.store.link import Link
from dtengine.tables.examples import english_twin, english_words
from dtengine.teach.scene import Scene

Change = Mapping[str, Any]  # some fields of a `Link`, nested as in its JSON
Reading = Callable[[Scene], str]  # sentences about what is on screen, or none if they do not apply


def merged(*changes: Change) -> dict[str, Any]:
    def merge(old: Any, new: Any) -> Any:
        if not (isinstance(old, Mapping) and isinstance(new, Mapping)):
            return new
        return {**old, **{name: merge(old.get(name), value) for name, value in new.items()}}

    return reduce(merge, changes, {})


def choose(**choices: Any) -> Change:
    return {"choices": choices}


def settings(algorithm: str = "", /, **values: Any) -> Change:
    """Change the settings of one algorithm or, if none is named, those of the whole table."""
    prefix = f"{algorithm}." if algorithm else ""
    return choose(settings={prefix + name: value for name, value in values.items()})


def about(target: str, **values: Any) -> Change:
    return choose(by_target={target: values})


def root_split(target: str, algorithm: str, column: str, threshold: float | None = None) -> Change:
    return about(target, edits={algorithm: [{"column": column, "threshold": threshold}]})


def show(**view: Any) -> Change:
    return {"view": view}


def look_at(*columns: str) -> dict[str, Change]:
    return {name: show(focus={"column": name}) for name in columns}


@dataclass(frozen=True)
class Step:
    """One screen of a lesson.

    Its text holds no figures, so it stays true whatever the student changes. The readings compute
    the figures from the model on screen.
    """

    question: str
    task: str
    explanation: str
    readings: tuple[Reading, ...]
    options: Mapping[str, Change] = field(default_factory=dict)  # by label; it starts on the first
    start: Change = field(default_factory=dict)


@dataclass(frozen=True)
class Lesson:
    title: str
    example: str
    start: Change  # it names the target and the algorithm
    steps: tuple[Step, ...]
    is_translated: bool = False  # it is written for the Chinese twin of its example

    def in_english(self) -> "Lesson | None":
        twin = english_twin(self.example)
        return replace(self, example=twin, is_translated=True) if twin else None

    def label(self, option: str) -> str:
        """The text of an option. A feature's name is translated as it is in the table."""
        return self._translated(option) if option in english_words(self.example) else _(option)

    def at(self, number: int) -> Link:
        """The state in which a step begins."""
        step = self.steps[number]
        first = list(step.options.values())[:1]
        return self._apply(Link(), self.start, step.start, *first, show(lesson_step=number))

    def step_in(self, link: Link) -> int:
        return min(link.view.lesson_step, len(self.steps) - 1)

    def resume(self, twin: "Lesson", now: Link) -> Link:
        """Return this lesson at the step and option that the student reached in its twin."""
        number = twin.step_in(now)
        start, step = self.at(number), self.steps[number]
        option = twin.taken(step, now)
        return start if option is None else self.take(step, option, start)

    def take(self, step: Step, option: str, now: Link) -> Link:
        """Apply an option, and keep the student's other changes.

        The target and the algorithm go back to the lesson's, or the option might have no effect.
        """
        start = merged(self.start, step.start)["choices"]
        target_and_algorithm = choose(target=start["target"], algorithm=start["algorithm"])
        return self._apply(now, target_and_algorithm, step.options[option])

    def taken(self, step: Step, now: Link) -> str | None:
        return next((each for each in step.options if self.take(step, each, now) == now), None)

    def _apply(self, link: Link, *changes: Change) -> Link:
        parts = msgspec.to_builtins(Link(choices=link.choices, view=link.view))
        changed = msgspec.convert(merged(parts, self._translated(merged(*changes))), Link)
        return link.but(choices=changed.choices, view=changed.view)

    def _translated(self, part: Any) -> Any:
        if isinstance(part, Mapping):
            return {self._translated(name): self._translated(value) for name, value in part.items()}
        if isinstance(part, list):
            return [self._translated(each) for each in part]
        return english_words(self.example).get(part, part) if self.is_translated else part
