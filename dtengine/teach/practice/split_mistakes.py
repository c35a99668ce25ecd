"""The mistakes that students make in scoring a split, and the figure that each one gives."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from dtengine.explain.notation import Notation
from dtengine.explain.split_tables import ClassTable
from dtengine.model.criteria import entropy, gini
from dtengine.runtime.language import N_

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
    "mean error": N_(
        "That is the mean squared error. This exercise asks for the sum, so do not divide by the "
        "number of rows."
    ),
    "variances": N_(
        "You seem to have added the two variances. Add the squared errors of all the rows, "
        "without dividing."
    ),
    "error decrease": N_(
        "That is the decrease in squared error. This exercise asks for the error that is left "
        "after the split."
    ),
    "one mean": N_(
        "You seem to have used one mean for both branches. Each branch has its own mean."
    ),
    "one branch": N_("That is the error of one branch only. Add the error of the other branch."),
    "absolute": N_("You seem to have added the absolute errors. Square each error before you add."),
    "own value": N_(
        "That is the row's actual value. The tree predicts the mean of the leaf's rows."
    ),
    "leaf's sum": N_("That is the sum of the leaf's values. Divide it by the number of rows."),
    "mean above": N_("That is the mean of a node above the leaf. Use only the rows of the leaf."),
    "median": N_("That is the median. With squared error, a leaf predicts the mean."),
}


def of_classes(
    table: ClassTable, at_root: Sequence[int], criterion: str, notation: Notation
) -> Iterator[tuple[str, float]]:
    """Yield each mistake with its result. If two give the same, the more common is first."""
    unit = notation.per_bit
    if criterion == "gini":
        yield from _wrongly_weighted(table, gini(table.branches).tolist(), sum(at_root))
        yield from (("fall", table.gini_decrease), ("purity", 1 - table.gini))
        yield "node's Gini", float(gini(table.known))
        if len(at_root) == 2:
            yield "half", table.gini / 2
        yield "entropy", float(entropy(table.known)) - table.gain
        return
    gains = _gain_mistakes(table, at_root)
    if criterion == "gain":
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


def _gain_mistakes(table: ClassTable, at_root: Sequence[int]) -> list[tuple[str, float]]:
    before = float(entropy(table.known))
    after, n_rows = before - table.gain, sum(at_root)
    misweighed = _wrongly_weighted(table, entropy(table.branches).tolist(), n_rows)
    return [
        *((mistake, before - left) for mistake, left in misweighed),
        ("not subtracted", after),
        ("node's entropy", before),
        ("root's entropy", float(entropy(np.array(at_root, float))) - after),
        ("sign", -table.gain),
    ]


def of_squared_error(branches: Sequence[Sequence[float]]) -> Iterator[tuple[str, float]]:
    """`branches` holds the target's values on each branch."""
    residuals = [np.array(values) - np.mean(values) for values in branches]
    errors, whole = [float(each @ each) for each in residuals], np.concatenate(branches)
    before = float(whole.var() * len(whole))
    yield "mean error", sum(errors) / len(whole)
    yield "variances", sum(float(each.var()) for each in residuals)
    yield from (("one mean", before), ("error decrease", before - sum(errors)))
    yield from (("one branch", error) for error in errors)
    yield "absolute", float(np.abs(np.concatenate(residuals)).sum())
