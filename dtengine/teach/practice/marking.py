"""Mark a student's column and score, and name the slip that gives a wrong figure."""

import math
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from dtengine.explain.notation import Notation
from dtengine.explain.split_tables import ClassTable
from dtengine.model.criteria import entropy, gini
from dtengine.runtime.language import N_, _
from dtengine.teach.practice.exercises import Exercise, Place, column_name

ROUNDING = 0.003  # that three decimals gather on the way
MIN_DECIMALS = 3
NEARLY = 0.015

TASKS = {
    "gain": N_("Split each node on the column with the highest information gain."),
    "gain_ratio": N_("Split each node on the column with the highest gain ratio."),
    "gini": N_("Split each node on the column with the lowest weighted Gini."),
}
SCORES = {
    "gain": N_("Information gain"),
    "gain_ratio": N_("Gain ratio"),
    "gini": N_("Weighted Gini"),
}

SLIPS = {
    "unweighted": N_(
        "You seem to have averaged the branches equally. Weigh each by its share of the rows."
    ),
    "summed": N_(
        "You seem to have added the branches without weights. Weigh each by its share of the rows."
    ),
    "whole table": N_(
        "You seem to have divided by the rows of the whole table. A branch's weight is its share "
        "of this node's rows."
    ),
    "base e": N_("That is the gain with natural logarithms. This exercise uses base 2."),
    "base 2": N_("That is the gain with logarithms to base 2. This exercise uses ln."),
    "base 10": N_("That is the gain with logarithms to base 10, a calculator's log key."),
    "not subtracted": N_(
        "You seem to have stopped at the entropy that is left in the branches. The gain is the "
        "node's entropy less that."
    ),
    "node's entropy": N_("That is the node's own entropy. Subtract what is left in the branches."),
    "root's entropy": N_(
        "You seem to have started from the entropy of the whole table. Use this node's rows only."
    ),
    "sign": N_(
        "The sign is wrong. Entropy has a minus before its sum, and a gain is never below 0."
    ),
    "ratio": N_("That is the gain ratio. This exercise asks for the gain, undivided."),
    "no split information": N_("That is the gain. Divide it by the split information."),
    "split information": N_("That is the split information. Divide the gain by it."),
    "upside down": N_("The ratio is upside down: the gain goes above the split information."),
    "over entropy": N_(
        "You seem to have divided by the node's entropy. The split information is the entropy of "
        "the branches' sizes, whatever their classes."
    ),
    "two bases": N_(
        "The gain and the split information seem to have different bases. Use one for both."
    ),
    "fall": N_("That is the fall in Gini. This exercise asks for the Gini that is left."),
    "purity": N_("That is the sum of the squared shares. Gini is 1 less that sum."),
    "node's Gini": N_("That is the node's own Gini. Work out each branch's, and weigh them."),
    "half": N_("That is half of it. With two classes, Gini is 2p(1 − p)."),
    "entropy": N_("That is the weighted entropy. Gini has squares, and no logarithms."),
}


class Mark(NamedTuple):
    is_right: bool
    sentence: str


def mark(exercise: Exercise, place: Place, column: int, typed: str, notation: Notation) -> Mark:
    """A wrong figure does not give away whether the column is the best."""
    if (read := _read(typed)) is None:
        return Mark(False, _("Type one number, such as 0.247 or 3/8."))
    value, slack = read
    unit = notation.per_bit if exercise.criterion == "gain" else 1.0
    right, name = exercise.score(place, column) * unit, column_name(column)
    if abs(value - right) <= slack:
        if column == place.column:
            return Mark(True, _("Right: {column} is the best column here.", column=name))
        return Mark(
            False,
            _("Your figure for {column} is right, but another column does better.", column=name),
        )
    slips = [(_(SLIPS[slip]), figure) for slip, figure in _slips(exercise, place, column, notation)]
    for other in place.rivals:
        sentence = _(
            "That figure belongs to {other}, not {column}.", other=column_name(other), column=name
        )
        slips.append((sentence, exercise.score(place, other) * unit))
    sentence, figure = min(slips, key=lambda slip: round(abs(slip[1] - value), 9))
    if abs(figure - value) <= slack * max(1, 2 * abs(figure)):  # a large ratio magnifies rounding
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
    """The number, and how far it may be from the one that it stands for."""
    text = unicodedata.normalize("NFKC", typed).strip()
    text = text.translate(str.maketrans({",": ".", "。": ".", "−": "-", "⁄": "/"}))
    if found := re.fullmatch(r"(-?\d+) ?/ ?(\d+)", text):
        return (int(found[1]) / int(found[2]), ROUNDING) if int(found[2]) else None
    if not re.fullmatch(r"-?(\d+\.?\d*|\.\d+)", text):
        return None
    is_short = len(text.partition(".")[2]) < MIN_DECIMALS
    return float(text), 0.00501 if is_short else ROUNDING


def _slips(
    exercise: Exercise, place: Place, column: int, notation: Notation
) -> Iterator[tuple[str, float]]:
    """What each slip comes to. Of two that come to the same, the likelier is first."""
    table, unit = exercise.table(place, column), notation.per_bit
    if exercise.criterion == "gini":
        yield from _misweighed(table, gini(table.branches).tolist(), len(exercise.rows))
        yield from (("fall", table.gini_decrease), ("purity", 1 - table.gini))
        yield from (("node's Gini", float(gini(table.known))), ("half", table.gini / 2))
        yield "entropy", float(entropy(table.known)) - table.gain
        return
    gains = _gain_slips(table, exercise.table(exercise.places[0], column))
    if exercise.criterion == "gain":
        yield ("base e", table.gain * math.log(2)) if unit == 1 else ("base 2", table.gain)
        yield "base 10", table.gain * math.log10(2)
        yield from ((slip, bits * unit) for slip, bits in gains)
        yield "ratio", table.gain_ratio
        return
    yield from (
        ("no split information", table.gain * unit),
        ("split information", table.split_info * unit),
    )
    yield from ((slip, bits / table.split_info) for slip, bits in gains)
    yield "over entropy", table.gain / float(entropy(table.known))
    if table.gain > 1e-9:
        yield "upside down", 1 / table.gain_ratio
    for factor in (math.log(2), math.log10(2)):
        yield from (
            ("two bases", table.gain_ratio * factor),
            ("two bases", table.gain_ratio / factor),
        )


def _misweighed(table: ClassTable, impurities: list[float], n_rows: int) -> list[tuple[str, float]]:
    return [
        ("unweighted", sum(impurities) / len(impurities)),
        ("summed", sum(impurities)),
        ("whole table", float(table.weights @ impurities) / n_rows),
    ]


def _gain_slips(table: ClassTable, at_root: ClassTable) -> list[tuple[str, float]]:
    before = float(entropy(table.known))
    after, n_rows = before - table.gain, int(at_root.known.sum())
    misweighed = _misweighed(table, entropy(table.branches).tolist(), n_rows)
    return [
        *((slip, before - left) for slip, left in misweighed),
        ("not subtracted", after),
        ("node's entropy", before),
        ("root's entropy", float(entropy(at_root.known)) - after),
        ("sign", -table.gain),
    ]
