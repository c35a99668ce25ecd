"""One question of an exercise, and the marking of the option and the figure that a student gives.

To explain a wrong figure, we compute what each common mistake would give, and name the mistake
whose result matches what was typed.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dtengine.explain.notation import Working
from dtengine.export.documents.blocks import TextTable
from dtengine.runtime.language import _
from dtengine.teach.practice.growing import ExerciseNode, Rows
from dtengine.teach.practice.pruning import Subtree

ROUNDING = 0.003  # the error that builds up when each step is rounded to three decimals
RELATIVE_ROUNDING = 0.0015  # the same for a large figure, such as a sum of squared errors
MIN_DECIMALS = 3
NEARLY = 0.015

Slips = Iterable[tuple[str, float]]  # a mistake's explanation and its result, the commonest first


class Wording(NamedTuple):
    """The sentences of one kind of question, not yet translated."""

    prompt: str
    figure: str  # the name of what is typed
    not_best: str  # the figure is right for the chosen {option}, but that is the wrong choice
    hint: str  # for a figure that no mistake explains
    action: str  # the button that goes on


class Worked(NamedTuple):
    table: TextTable
    formulas: Working


@dataclass(frozen=True)
class Question:
    """The student chooses an option, and types the figure that belongs to it."""

    heading: str
    wording: Wording
    tree: Subtree  # as it stands before the question
    node: ExerciseNode | None  # that it asks about, unless naming it would give the answer away
    rows: Rows  # that are needed to answer it
    options: dict[int, str]  # links store the keys
    figures: dict[int, float]
    right: Sequence[int]  # the options that tie for the best; the exercise goes on with the first
    conclusion: str
    slips: Callable[[int], Slips]
    worked: Callable[[int], Worked]
    has_one_figure: bool = False  # the figure and its working are the same for every option

    @property
    def compared(self) -> Sequence[int]:
        """The options that a full solution works out."""
        return self.right[:1] if self.has_one_figure else list(self.options)


class Mark(NamedTuple):
    is_right: bool
    sentence: str


def mark(question: Question, option: int, typed: str) -> Mark:
    """The reply to a wrong figure does not reveal whether the option is the best one."""
    if (read := _read(typed)) is None:
        return Mark(False, _("Type one number, such as 0.247 or 3/8."))
    value, tolerance = read
    right, name = question.figures[option], question.options[option]
    if abs(value - right) <= max(tolerance, RELATIVE_ROUNDING * abs(right)):
        if option not in question.right:
            return Mark(False, _(question.wording.not_best, option=name))
        praise = _("That is right.")
        if len(question.right) > 1:
            tied = [question.options[each] for each in question.right]
            praise += " " + _(
                "These tie, and we take the first: {options}.", options="; ".join(tied)
            )
        return Mark(True, f"{praise} {question.conclusion}")
    slips = [(_(sentence), figure) for sentence, figure in question.slips(option)]
    for other, label in question.options.items():
        sentence = _("That is the value for {other}, not for {column}.", other=label, column=name)
        slips.append((sentence, question.figures[other]))
    # A mistake that happens to give the right figure explains nothing.
    slips = [slip for slip in slips if abs(slip[1] - right) > 1e-9]
    if slips:
        sentence, figure = min(slips, key=lambda slip: round(abs(slip[1] - value), 9))
        # A large ratio magnifies rounding.
        if abs(figure - value) <= tolerance * max(1, 2 * abs(figure)):
            return Mark(False, sentence)
    if abs(value - right) <= NEARLY * max(1, abs(right)):
        return Mark(False, _("Nearly. Keep three decimals or more at every step."))
    return Mark(False, _(question.wording.hint, option=name))


def _read(typed: str) -> tuple[float, float] | None:
    """Parse a decimal, a percentage or a fraction. Return it with the rounding error to allow."""
    text = unicodedata.normalize("NFKC", typed).strip()
    text = text.translate(str.maketrans({",": ".", "。": ".", "−": "-", "⁄": "/"}))
    if found := re.fullmatch(r"(-?\d+) ?/ ?(\d+)", text):
        return (int(found[1]) / int(found[2]), ROUNDING) if int(found[2]) else None
    if not (found := re.fullmatch(r"(-?(?:\d+\.?\d*|\.\d+)) ?(%?)", text)):
        return None
    shift = 2 if found[2] else 0
    is_short = len(found[1].partition(".")[2]) + shift < MIN_DECIMALS
    return float(found[1]) / 10**shift, 0.00501 if is_short else ROUNDING
