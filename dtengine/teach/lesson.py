"""The classes `Lesson` and `Step`, and the helpers with which `course/` writes lessons.

A step is some text and a change to the page's state, which is a `Link`. Each option of a step is a
further change. A lesson therefore drives the ordinary page, and needs no widgets of its own.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import msgspec

from dtengine.runtime.language import N_, _
from dtengine.store.link import Link
from dtengine.store.view import Guesses
from dtengine.tables.examples import translations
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
class Guess:
    """What the student must answer before a step shows its model and its explanation.

    It is about the step as it begins, so it may quote figures. A link stores the position of the
    student's choice, so the choices must keep their order.
    """

    choices: tuple[str, ...]
    answer: str  # one of the choices
    question: str = ""  # if the step's own question is not the one to answer
    shows_tree: bool = False  # beside the table, because the question is about reading it


YES, NO = N_("Yes"), N_("No")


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
    guess: Guess = field(kw_only=True)


@dataclass(frozen=True)
class Lesson:
    title: str
    example: str
    start: Change  # it names the target and the algorithm
    steps: tuple[Step, ...]
    written_for: str = ""  # the table whose names it uses, if `example` is a translation of that

    def on_table(self, translation: str) -> "Lesson":
        return replace(self, example=translation, written_for=self.example)

    def label(self, option: str) -> str:
        """The text of an option. A feature's name is translated as it is in the table."""
        return self._words.get(option) or _(option)

    def at(self, number: int, guesses: Guesses = ()) -> Link:
        """The state in which a step begins. It asks for a guess, unless one was made before."""
        step = self.steps[number]
        first = list(step.options.values())[:1]
        place = show(lesson_step=number, guesses=guesses, is_asking=number not in dict(guesses))
        return self._apply(Link(), self.start, step.start, *first, place)

    def guessed(self, link: Link) -> str | None:
        """The choice that the student made at the current step."""
        number = self.step_in(link)
        choices = dict(enumerate(self.steps[number].guess.choices))
        return choices.get(dict(link.view.guesses).get(number, -1))

    def step_in(self, link: Link) -> int:
        return min(link.view.lesson_step, len(self.steps) - 1)

    def resume(self, twin: "Lesson", now: Link) -> Link:
        """Return this lesson at the step and option that the student reached in its twin."""
        number = twin.step_in(now)
        start, step = self.at(number, now.view.guesses), self.steps[number]
        start = start.but(view=start.view.but(is_asking=now.view.is_asking))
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
        return self._words.get(part, part)

    @property
    def _words(self) -> Mapping[str, str]:
        return translations(self.written_for, self.example) if self.written_for else {}
