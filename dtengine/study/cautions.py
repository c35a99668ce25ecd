"""What a score does not show, for the page and the command to say."""

import numpy as np

from dtengine.model.wording import listing
from dtengine.runtime.language import _, ngettext
from dtengine.study.fit import Fit
from dtengine.study.study import Study

MAX_NAMED = 4


def about_classes(study: Study, fit: Fit) -> list[str]:
    """The classes that no test row has, and those that no row is given."""
    evaluation, notes = study.evaluate(fit), []
    names = np.array(evaluation.classes, object)
    if not len(names):
        return []
    absent = np.delete(names, evaluation.actual).tolist()
    if absent and evaluation.evaluation_set == "test":
        notes.append(
            ngettext(
                "No test row is of class {names}, so the score says nothing about it.",
                "No test row is of the classes {names}, so the score says nothing about them.",
                len(absent),
                names=listing(absent, MAX_NAMED),
            )
        )
    given = evaluation.predicted[: 0 if evaluation.evaluation_set == "cross-validated" else None]
    if len(np.delete(names, given)):  # only then are the training rows worth predicting
        given = np.append(given, study.evaluate(fit, "training").predicted)
    if (never := np.delete(names, given).tolist()) and not fit.why_single_leaf:
        notes.append(
            ngettext(
                "The class {names} is never predicted.",
                "The classes {names} are never predicted.",
                len(never),
                names=listing(never, MAX_NAMED),
            )
        )
        if len(names) == fit.model.target.width == 2 and not fit.config.decision.is_set:
            notes.append(_("A lower cut-off would flag its likeliest rows."))
    return notes


def about_duplicates(study: Study) -> list[str]:
    if study.groups is None:
        return []
    n_copies, n_unused = len(study.groups) - study.groups.max() - 1, len(study.division.unused)
    kept = ngettext(
        "{n} row is a copy of another, and never parts from it in a split or a fold.",
        "{n} rows are copies of others, and never part from them in a split or a fold.",
        n_copies,
    )
    unused = ngettext(
        "Left out: {n} copy of a held-out row.", "Left out: {n} copies of held-out rows.", n_unused
    )
    return [kept, unused] if n_unused else [kept]
