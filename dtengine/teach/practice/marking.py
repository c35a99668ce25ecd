"""Marks the feature and the score that a student gives for one node.

To explain a wrong score, we compute what each common mistake would give, and name the mistake whose
result matches what was typed.
"""

import math
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from dtengine.explain.notation import Notation
from dtengine.explain.split_tables import ClassTable
from dtengine.model.criteria import entropy, gini
from dtengine.runtime.language import N_, _
from dtengine.teach.practice.exercises import Exercise, ExerciseNode, column_name

ROUNDING = 0.003  # the error that builds up when each step is rounded to three decimals
MIN_DECIMALS = 3
NEARLY = 0.015

TASKS = {
    "gain": N_("Split each node on the feature with the highest information gain."),
    "gain_ratio": N_("Split each node on the feature with the highest gain ratio."),
    "gini": N_("Split each node on the feature with the lowest weighted Gini."),
}
SCORES = {
    "gain": N_("Information gain"),
    "gain_ratio": N_("Gain ratio"),
    "gini": N_("Weighted Gini"),
}

MISTAKES = {
    "unweighted": N_(
        "You seem to have averaged the branches equally. Weight each branch by its proportion of "
        "the rows."
    ),
    "summed": N_(
        "You seem to have added the branches without weights. Weight each branch by its "
        "proportion of the rows."
    ),
    "whole table": N_(
        "You seem to have divided by the number of rows in the whole table. A branch's weight is "
        "its proportion of this node's rows."
    ),
    "base e": N_("That is the gain with natural logarithms. This exercise uses base 2."),
    "base 2": N_("That is the gain with logarithms to base 2. This exercise uses ln."),
    "base 10": N_(
        "That is the gain with logarithms to base 10, which a calculator's log key uses."
    ),
    "not subtracted": N_(
        "You seem to have stopped at the conditional entropy. Subtract it from the node's entropy "
        "to get the gain."
    ),
    "node's entropy": N_(
        "That is the node's own entropy. Subtract the conditional entropy of the branches from it."
    ),
    "root's entropy": N_(
        "You seem to have started from the entropy of the whole table. Use this node's rows only."
    ),
    "sign": N_(
        "The sign is wrong. Entropy has a minus before its sum, and a gain is never below 0."
    ),
    "ratio": N_("That is the gain ratio. This exercise asks for the information gain."),
    "no split information": N_("That is the gain. Divide it by the split information."),
    "split information": N_("That is the split information. Divide the gain by it."),
    "upside down": N_("The ratio is upside down: divide the gain by the split information."),
    "over entropy": N_(
        "You seem to have divided by the node's entropy. The split information is the entropy of "
        "the branches' sizes, whatever their classes."
    ),
    "two bases": N_(
        "The gain and the split information seem to have different bases. Use one for both."
    ),
    "fall": N_(
        "That is the Gini decrease. This exercise asks for the weighted Gini after the split."
    ),
    "purity": N_("That is the sum of the squared proportions. Gini is 1 minus that sum."),
    "node's Gini": N_(
        "That is the node's own Gini. Calculate the Gini of each branch, and take their weighted "
        "average."
    ),
    "half": N_("That is half of the correct value. With two classes, Gini is 2p(1 − p)."),
    "entropy": N_("That is the weighted entropy. Gini has squares, and no logarithms."),
}


class Mark(NamedTuple):
    is_right: bool
    sentence: str


def mark(
    exercise: Exercise, node: ExerciseNode, column: int, typed: str, notation: Notation
) -> Mark:
    """The reply to a wrong score does not reveal whether the feature is the best one."""
    if (read := _read(typed)) is None:
        return Mark(False, _("Type one number, such as 0.247 or 3/8."))
    value, tolerance = read
    unit = notation.per_bit if exercise.criterion == "gain" else 1.0
    right, name = exercise.score(node, column) * unit, column_name(column)
    if abs(value - right) <= tolerance:
        if column == node.column:
            return Mark(True, _("Right: {column} is the best feature here.", column=name))
        return Mark(
            False,
            _("Your value for {column} is right, but another feature is better.", column=name),
        )
    mistakes = [
        (_(MISTAKES[mistake]), figure)
        for mistake, figure in _mistakes(exercise, node, column, notation)
    ]
    for other in node.candidates:
        sentence = _(
            "That is the value for {other}, not for {column}.",
            other=column_name(other),
            column=name,
        )
        mistakes.append((sentence, exercise.score(node, other) * unit))
    sentence, figure = min(mistakes, key=lambda mistake: round(abs(mistake[1] - value), 9))
    if abs(figure - value) <= tolerance * max(
        1, 2 * abs(figure)
    ):  # a large ratio magnifies rounding
        return Mark(False, sentence)
    if abs(value - right) <= NEARLY:
        return Mark(False, _("Nearly. Keep three decimals or more at every step."))
    return Mark(
        False,
        _(
            "Not yet. Count each class on each branch of {column} again, among this node's rows.",
            column=name,
        ),
    )


def _read(typed: str) -> tuple[float, float] | None:
    """Parse a decimal or a fraction. Return it with the rounding error to allow, or None."""
    text = unicodedata.normalize("NFKC", typed).strip()
    text = text.translate(str.maketrans({",": ".", "。": ".", "−": "-", "⁄": "/"}))
    if found := re.fullmatch(r"(-?\d+) ?/ ?(\d+)", text):
        return (int(found[1]) / int(found[2]), ROUNDING) if int(found[2]) else None
    if not re.fullmatch(r"-?(\d+\.?\d*|\.\d+)", text):
        return None
    is_short = len(text.partition(".")[2]) < MIN_DECIMALS
    return float(text), 0.00501 if is_short else ROUNDING


def _mistakes(
    exercise: Exercise, node: ExerciseNode, column: int, notation: Notation
) -> Iterator[tuple[str, float]]:
    """Yield each mistake with its result. If two give the same, the more common is first."""
    table, unit = exercise.table(node, column), notation.per_bit
    if exercise.criterion == "gini":
        yield from _wrongly_weighted(table, gini(table.branches).tolist(), len(exercise.rows))
        yield from (("fall", table.gini_decrease), ("purity", 1 - table.gini))
        yield from (("node's Gini", float(gini(table.known))), ("half", table.gini / 2))
        yield "entropy", float(entropy(table.known)) - table.gain
        return
    gains = _gain_mistakes(table, exercise.table(exercise.nodes[0], column))
    if exercise.criterion == "gain":
        yield ("base e", table.gain * math.log(2)) if unit == 1 else ("base 2", table.gain)
        yield "base 10", table.gain * math.log10(2)
        yield from ((mistake, bits * unit) for mistake, bits in gains)
        yield "ratio", table.gain_ratio
        return
    yield from (
        ("no split information", table.gain * unit),
        ("split information", table.split_info * unit),
    )
    yield from ((mistake, bits / table.split_info) for mistake, bits in gains)
    yield "over entropy", table.gain / float(entropy(table.known))
    if table.gain > 1e-9:
        yield "upside down", 1 / table.gain_ratio
    for factor in (math.log(2), math.log10(2)):
        yield from (
            ("two bases", table.gain_ratio * factor),
            ("two bases", table.gain_ratio / factor),
        )


def _wrongly_weighted(
    table: ClassTable, impurities: list[float], n_rows: int
) -> list[tuple[str, float]]:
    return [
        ("unweighted", sum(impurities) / len(impurities)),
        ("summed", sum(impurities)),
        ("whole table", float(table.weights @ impurities) / n_rows),
    ]


def _gain_mistakes(table: ClassTable, at_root: ClassTable) -> list[tuple[str, float]]:
    before = float(entropy(table.known))
    after, n_rows = before - table.gain, int(at_root.known.sum())
    misweighed = _wrongly_weighted(table, entropy(table.branches).tolist(), n_rows)
    return [
        *((mistake, before - left) for mistake, left in misweighed),
        ("not subtracted", after),
        ("node's entropy", before),
        ("root's entropy", float(entropy(at_root.known)) - after),
        ("sign", -table.gain),
    ]
