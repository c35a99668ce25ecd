"""How a scorecard's score grows with its number of lines, beside a tree's and boosting's.

These scores are only reported. The card's own size is chosen on the training set alone.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from dtengine.evaluate.metrics import Evaluation
from dtengine.learn.families.scorecard import Scorecards
from dtengine.learn.finishing import ModelFinisher
from dtengine.learn.presets import PRESETS, USUAL_ALGORITHM
from dtengine.learn.trainer import Trainer
from dtengine.model.models import Model
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.runtime.progress import Progress, part
from dtengine.study.fit import Fit
from dtengine.study.setup import Setup
from dtengine.study.study import Study

RIVALS = USUAL_ALGORITHM, "gradient"


def evaluate_sizes(study: Study, fit: Fit, most: int, progress: Progress) -> list[Evaluation]:
    """The predictions of the cards with 0, 1, 2 and up to `most` lines."""
    config, family = fit.config, fit.config.family
    assert isinstance(family, Scorecards)

    def cards(trainer: Trainer, report: Progress) -> Iterator[Model]:
        for card in family.cards(trainer, most, report):
            yield ModelFinisher(card, config, trainer).finished(config.decision)

    return study.evaluate_series(fit, cards, progress)


def evaluate_rivals(setup: Setup, study: Study, progress: Progress) -> dict[str, Evaluation]:
    """By the algorithm's title. A model that is too large for the memory budget is left out."""
    found = {}
    for place, name in enumerate(RIVALS):
        start, config = place / len(RIVALS), setup.config(name)
        if setup.task == "classification" and len(study.class_names) == 2:
            config = replace(config, calibrate=False)  # it is slow, and cannot change the AUC
        with suppress(DataError):
            fit = study.fit(config, part(progress, start, start + 0.25))
            scoring = part(progress, start + 0.25, start + 0.5)
            found[_(PRESETS[name].title)] = study.evaluate(fit, progress=scoring)
    return found
