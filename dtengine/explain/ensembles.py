"""Explains how the trees of a forest or a boosted model combine into one row's prediction.

`row_path.explain_row` calls this. The text contains names from the user's table, so whoever embeds
it must escape it.
"""

from collections import Counter

import numpy as np

from dtengine.model import wording
from dtengine.model.ensemble import Ensemble
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array, FloatArray
from dtengine.runtime.language import _, count, ngettext

MAX_LISTED = 6  # classes


def sentences_for(model: Ensemble, X: FloatArray, prediction: float, answer: str) -> list[str]:
    """`X` is one encoded row. `answer` is its prediction as text, with a class's probability."""
    predictions = np.concatenate([tree.predict(X) for tree in model.members])
    facts = {"trees": ngettext("{n} tree", "{n} trees", model.n_rounds), "answer": answer}
    if not model.is_average:
        return _sum_of_steps(model, predictions, prediction, facts)
    if isinstance(model.target, Classes):
        return _votes(model.target, predictions, facts)
    ends = predictions.min(), predictions.max()
    low, high = (model.target.text(end, np.ptp(predictions)) for end in ends)
    spread = _(
        "The predictions of the {trees} range from {low} to {high}.", low=low, high=high, **facts
    )
    return [spread, _("Their mean is {answer}.", **facts)]


def _votes(target: Classes, labels: Array, facts: dict[str, str]) -> list[str]:
    votes = Counter(wording.quoted(target.text(label)) for label in labels)
    each = [_("{votes} for {name}", votes=count(n), name=to) for to, n in votes.most_common()]
    listed = wording.listing(each, MAX_LISTED)
    return [
        _("The votes of the {trees} are {votes}.", votes=listed, **facts),
        _("The mean of their probabilities gives {answer}.", **facts),
    ]


def _sum_of_steps(
    model: Ensemble, predictions: Array, prediction: float, facts: dict[str, str]
) -> list[str]:
    target, output = model.target, int(prediction) if model.link == "softmax" else 0
    base, steps = model.base[output], predictions[output :: model.n_outputs]
    largest = int(np.abs(steps).argmax())
    sums = {"start": base, "sum": steps.sum(), "step": steps[largest], "total": base + steps.sum()}
    facts = facts | {name: target.format.differences.text(number) for name, number in sums.items()}
    change = _(
        "The sum of {trees} adds {sum}. The largest step, {step}, comes from tree {number}.",
        **facts | {"number": count(largest * model.n_outputs + output + 1)},
    )
    if not isinstance(target, Classes):
        start = _("Every row starts at {mean}.", mean=target.text(base, abs(steps[largest])))
        return [start, change, _("That gives {answer}.", **facts)]
    if model.link == "logistic":
        start = _("The log-odds of {name} start at {start}.", name=target.names[1], **facts)
        return [start, change, _("Log-odds of {total} give {answer}.", **facts)]
    start = _("The score of {name} starts at {start}.", name=target.text(prediction), **facts)
    return [
        start,
        change,
        _("Compared with the scores of the other classes, {total} gives {answer}.", **facts),
    ]
