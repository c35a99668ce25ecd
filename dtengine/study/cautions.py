"""Warnings about what a score does not show. The page and the command print them beside it."""

import numpy as np

from dtengine.model.wording import listing
from dtengine.runtime.language import _, ngettext
from dtengine.study.fit import Fit
from dtengine.study.study import Study

MAX_NAMED = 4


def about_classes(study: Study, fit: Fit) -> list[str]:
    """Names the classes that the test set lacks, and those that the model never predicts."""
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
    predicted = evaluation.predicted
    if evaluation.evaluation_set == "cross-validated":
        predicted = predicted[
            :0
        ]  # those predictions came from the folds' models, not from this one
    if len(np.delete(names, predicted)):  # only then are the training rows worth predicting
        predicted = np.append(predicted, study.evaluate(fit, "training").predicted)
    if (never := np.delete(names, predicted).tolist()) and not fit.why_single_leaf:
        notes.append(
            ngettext(
                "The class {names} is never predicted.",
                "The classes {names} are never predicted.",
                len(never),
                names=listing(never, MAX_NAMED),
            )
        )
        if len(names) == fit.model.target.width == 2 and not fit.config.decision.is_set:
            notes.append(
                _(
                    "With a lower cut-off, it would be predicted for the rows where it is most "
                    "probable."
                )
            )
    return notes


def about_duplicates(study: Study) -> list[str]:
    """Says which rows are kept together, and how many are left out because of that."""
    if study.groups is None:
        return []
    if study.problem.group:
        return _about_groups(study, study.problem.group)
    n_duplicates, n_unused = len(study.groups) - study.groups.max() - 1, len(study.division.unused)
    kept = ngettext(
        "{n} row is a duplicate of another. Duplicate rows always stay in the same set and the "
        "same fold.",
        "{n} rows are duplicates of others. Duplicate rows always stay in the same set and the "
        "same fold.",
        n_duplicates,
    )
    unused = ngettext(
        "{n} row is left out because it duplicates a held-out row.",
        "{n} rows are left out because they duplicate held-out rows.",
        n_unused,
    )
    return [kept, unused] if n_unused else [kept]


def _about_groups(study: Study, name: str) -> list[str]:
    kept = _("Rows with the same {name} stay in the same set and the same fold.", name=name)
    unused = ngettext(
        "{n} row is left out because its group has a held-out row.",
        "{n} rows are left out because their groups have held-out rows.",
        n_unused := len(study.division.unused),
    )
    return [kept, unused] if n_unused else [kept]
