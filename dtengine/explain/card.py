"""Explains a scorecard's prediction by the lines that a row meets, which are its reason codes.

The text contains names from the user's table, so whoever embeds it must escape it.
"""

import numpy as np

from dtengine.model.models import Model
from dtengine.model.scorecard import POINTS_TO_DOUBLE, Scorecard, points_text
from dtengine.model.targets import Classes
from dtengine.model.terms import unforeseen_features
from dtengine.model.wording import listing, percent, quoted
from dtengine.runtime.compiled import Array, FloatArray, IndexArray
from dtengine.runtime.language import N_, _, ngettext
from dtengine.runtime.progress import checkpoint

MAX_LISTED = 20  # categories in a line


def _points_of_rows(card: Scorecard, X: FloatArray, predicted: Array) -> FloatArray:
    """Rows × lines. With three or more classes, the points are those of the predicted class."""
    outputs = predicted.astype(int) if card.link == "softmax" else np.zeros(len(X), int)
    return card.term_values(X) * card.points.T[outputs]


def sentences_for(card: Scorecard, X: FloatArray, prediction: float, answer: str) -> list[str]:
    """How the points of one encoded row add up."""
    output = int(prediction) if card.link == "softmax" else 0
    start = points_text(card.start[output], is_signed=False)
    sentences = [_("Every row starts with {points} points.", points=start)]
    if card.link == "softmax":
        sentences = [_("The class {name} starts with {points} points.", name=answer, points=start)]
    [points] = _points_of_rows(card, X, np.array([prediction]))
    for place in np.flatnonzero(points):
        facts = {"line": card.lines[place].term.text(card.columns, MAX_LISTED)}
        sentences.append(_("{line}: {points}", points=points_text(points[place]), **facts))
    if assumed := about_missing_values(card, X):
        sentences.insert(1, assumed)
    return [*sentences, total_sentence(card, X, prediction)]


def total_sentence(card: Scorecard, X: FloatArray, prediction: float) -> str:
    """What one encoded row's total comes to."""
    output = int(prediction) if card.link == "softmax" else 0
    total = points_text(card.total_points(X)[0, output], is_signed=False)
    if not isinstance(card.target, Classes):
        return _("The total is {total}, which is the prediction.", total=total)
    if card.link == "logistic" and card.target.stated_cutoff:
        return _("The total is {total}.", total=total)  # the cut-off's sentence has the probability
    label = 1 if card.link == "logistic" else output
    share, name = percent(card.estimate(X)[0, label]), quoted(card.target.names[label])
    facts = {"total": total, "name": name, "share": share}
    if card.link == "logistic":
        return _("The total is {total}, which gives {name} a probability of {share}.", **facts)
    return _(
        "The total for {name} is {total}. Beside the other classes' totals, that is a probability "
        "of {share}.",
        **facts,
    )


def cutoff_in_points(model: Model) -> str:
    """For a scorecard of two classes with a cut-off, the total at which the class changes."""
    target = model.target
    if not (isinstance(model, Scorecard) and isinstance(target, Classes) and target.width == 2):
        return ""
    if not (cutoff := target.stated_cutoff) or not 0 < cutoff.probability < 1:
        return ""
    total = POINTS_TO_DOUBLE * np.log2(cutoff.probability / (1 - cutoff.probability))
    if cutoff.label:
        sentence = N_("On the card, that is a total above about {total}.")
    else:  # the points speak for the other class
        sentence, total = N_("On the card, that is a total below about {total}."), -total
    return _(sentence, total=points_text(round(total, 1), is_signed=False))


def about_missing_values(card: Scorecard, X: FloatArray) -> str:
    """The typical values that stand in for those that one encoded row lacks."""
    return card.typical_text(index for index in card.typical if np.isnan(X[0, index]))


def caution_about_missing_values(card: Scorecard, X: FloatArray) -> str:
    """For an encoded row that lacks features with neither a typical value nor a line for that.

    A card that was saved before model file version 5 has no typical values at all.
    """
    features = unforeseen_features(line.term for line in card.lines)
    lacking = [at for at in features if at not in card.typical and np.isnan(X[0, at])]
    if not lacking:
        return ""
    return ngettext(
        "{names} is missing, so it gives no points. A typical value might give many.",
        "{names} are missing, so they give no points. Typical values might give many.",
        len(lacking),
        names=listing([card.columns[at].name for at in lacking], 4),
    )


def _line_texts(card: Scorecard, X: FloatArray, points: FloatArray) -> Array:
    """Rows × lines: each line with the points that it gives the row, or "" if it gives none."""
    texts = np.empty(points.shape, object)
    for place, line in enumerate(card.lines):
        checkpoint()
        condition = line.term.text(card.columns, MAX_LISTED)
        distinct, positions = np.unique(points[:, place], return_inverse=True)
        written = [f"{condition} ({points_text(each)})" if each else "" for each in distinct]
        texts[:, place] = np.array(written, object)[positions]
        features = [part.column for part in line.term.parts if part.column in card.typical]
        is_assumed = np.isnan(X[:, features]).any(axis=1) & (points[:, place] != 0)
        if is_assumed.any():
            marked = [_("{line}, for a typical value", line=each) for each in written]
            texts[is_assumed, place] = np.array(marked, object)[positions[is_assumed]]
    return texts


def lines_met(card: Scorecard, X: FloatArray, predicted: Array) -> Array:
    """For each row, one text with all the lines that give it points."""
    texts = _line_texts(card, X, _points_of_rows(card, X, predicted))
    nothing = _("no line applies")
    return np.array(["; ".join(filter(None, row)) or nothing for row in texts.tolist()], object)


def reason_codes(card: Scorecard, X: FloatArray, labels: IndexArray, count: int) -> Array:
    """Ranks × rows: the lines that most favour each row's class, or most move its number."""
    points = _points_of_rows(card, X, labels)
    if card.link == "logistic":
        strengths = points * np.where(labels, 1, -1)[:, None]
    else:
        strengths = points if card.link == "softmax" else np.abs(points)
    ranked = np.argsort(-strengths, axis=1, kind="stable")[:, :count]
    texts = _line_texts(card, X, np.where(strengths > 0, points, 0))
    reasons = np.full((count, len(X)), "", object)
    reasons[: ranked.shape[1]] = np.take_along_axis(texts, ranked, 1).T
    return reasons
