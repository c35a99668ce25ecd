"""Prediction intervals for a study's model, and how well they hold on its test set.

They take a further cross-validation, so the page adds them only where it shows or exports them.
"""

from dataclasses import replace

from dtengine.learn.intervals import USUAL_COVERAGE
from dtengine.model.wording import percent
from dtengine.runtime.language import ngettext
from dtengine.runtime.progress import Progress, quietly
from dtengine.study.advice import TEXTBOOK_ROWS
from dtengine.study.fit import Fit
from dtengine.study.setup import Setup
from dtengine.study.study import Study


def coverage_of(setup: Setup) -> float | None:
    """None for classes, for a textbook's small table, and where intervals are switched off."""
    if setup.task != "regression":
        return None
    chosen = setup.choices.about(setup.target).coverage
    if chosen is None:
        return USUAL_COVERAGE if setup.advice.n_rows >= TEXTBOOK_ROWS else None
    return chosen or None


def with_intervals(setup: Setup, fit: Fit, progress: Progress = quietly) -> Fit:
    """The same fit if it gets none."""
    coverage = coverage_of(setup)
    if coverage is None or (model := fit.finisher.with_intervals(coverage, progress)) is None:
        return fit
    return replace(fit, model=model, config=replace(fit.config, coverage=coverage))


def coverage_on_test_set(study: Study, fit: Fit) -> str:
    """A sentence, or nothing without intervals or a test set."""
    intervals = fit.model.target.intervals
    if intervals is None or not len(study.test_rows):
        return ""
    tested = study.evaluate(replace(fit, config=replace(fit.config, coverage=None)), "test")
    low, high = intervals.around(tested.predicted, study.encode(tested.rows)).T
    return ngettext(
        "The {coverage} prediction intervals hold the true value for {share} of {n} test row.",
        "The {coverage} prediction intervals hold the true value for {share} of {n} test rows.",
        len(tested.rows),
        coverage=percent(intervals.coverage),
        share=percent(tested.mean((low <= tested.actual) & (tested.actual <= high)), ".1f"),
    )
