"""What a smaller tree would cost, and whether a tree is the wrong model for the table.

The page and the command each say this in one line. Both lines report scores, and neither changes
the model.
"""

from dataclasses import replace

import numpy as np

from dtengine.evaluate.gains import AUC
from dtengine.evaluate.metrics import Evaluation, Metric
from dtengine.learn.decision import Decision
from dtengine.runtime.compiled import has_compiled
from dtengine.runtime.language import _
from dtengine.study.fit import Fit
from dtengine.study.setup import Setup
from dtengine.study.study import Study
from dtengine.study.verdict import ranking_of

MANY_LEAVES, READABLE_LEAVES = 24, 12

# The trial of boosting is fitted on few enough rows to keep rows × features × trees in a round
# within this, so that it takes a fraction of a second on any table.
MAX_TRIAL_CELLS = 400_000
MIN_TRIAL_ROWS = 100
MAX_TRIAL_CLASSES = 20  # each class needs its own trees and its own score for every row
# Boosting is far better if it removes this proportion of the tree's error. Its lead must also be
# this proportion of the error of a model that knows nothing, and this many standard errors.
MIN_ERROR_REMOVED, MIN_LEAD, MIN_STANDARD_ERRORS = 0.2, 0.08, 2
N_RESAMPLES, MAX_RESAMPLED_ROWS = 40, 3_000


def metric_for_comparing(setup: Setup, study: Study, fit: Fit) -> Metric:
    """The first score in the headline: the AUC if one of two classes is small."""
    is_ranked = ranking_of(setup, study, fit) is not None and len(study.evaluate(fit).ranked) == 2
    return AUC if is_ranked else setup.metric


def is_hard_to_read(fit: Fit) -> bool:
    """Whether cross-validation chose more leaves than a person will read."""
    is_chosen = fit.is_one_tree and fit.config.pruning.is_cross_validated
    return is_chosen and fit.tree.n_leaves > MANY_LEAVES


def cost_of_smaller_tree(setup: Setup, study: Study, fit: Fit) -> str:
    """The score of the best readable subtree, or an empty string if the tree is readable."""
    if not is_hard_to_read(fit):
        return ""
    smaller = study.fit(fit.config.with_values({"cp": None, "max_leaves": READABLE_LEAVES}))
    if not 1 < smaller.tree.n_leaves < fit.tree.n_leaves:  # there is no such subtree
        return ""
    metric, evaluation = metric_for_comparing(setup, study, fit), study.evaluate(smaller)
    return _(
        "{measure} with {n} leaves: {value}.",
        measure=metric.name[:1].upper() + metric.name[1:],
        n=smaller.tree.n_leaves,
        value=metric.text(metric.of(evaluation)),
    )


def can_try_boosting(setup: Setup, study: Study, fit: Fit) -> bool:
    """Whether a trial would be fair and quick.

    Examples are for learning about trees. Costs and cut-offs give up accuracy on purpose.
    """
    if setup.is_example or not fit.is_one_tree or not has_compiled():
        return False
    if fit.config.decision.is_set or setup.problem.costs:
        return False
    if len(study.class_names) > MAX_TRIAL_CLASSES:
        return False
    n_rows, most_rows = len(study.data), _max_trial_rows(study)
    if len(study.test_rows):
        return min(n_rows, most_rows) >= MIN_TRIAL_ROWS
    return study.holdout.scoring == "folds" and MIN_TRIAL_ROWS <= n_rows <= most_rows / 20


def try_boosting(setup: Setup, study: Study) -> Evaluation:
    """Gradient boosting's predictions for the test set, or else in cross-validation."""
    config = replace(setup.config("gradient"), calibrate=False, decision=Decision())
    if len(study.test_rows):
        return study.trial(config, _max_trial_rows(study))
    return study.evaluate(study.fit(config))


def boosting_note(setup: Setup, study: Study, fit: Fit, boosted: Evaluation) -> str:
    """A sentence if `boosted` is far better than the tree, and otherwise an empty string."""
    metric, own = metric_for_comparing(setup, study, fit), study.evaluate(fit)
    if not is_far_better(metric, boosted, own):
        return ""
    return _(
        "Boosting does far better: {measure} {value}.",
        measure=metric.name,
        value=metric.text(metric.of(boosted)),
    )


def is_far_better(metric: Metric, rival: Evaluation, own: Evaluation) -> bool:
    """By enough to matter, and by more than chance. Both must be for the same rows."""

    def error(evaluation: Evaluation) -> float:
        is_higher_better = metric.is_share or metric is AUC
        return 1 - metric.of(evaluation) if is_higher_better else metric.of(evaluation)

    lead = error(own) - error(rival)
    without_model = 0.5 if metric is AUC else error(own.without_model())
    if not lead > max(MIN_ERROR_REMOVED * error(own), MIN_LEAD * without_model):
        return False
    random, n_rows = np.random.default_rng(0), len(own.rows)
    resamples = random.integers(n_rows, size=(N_RESAMPLES, min(n_rows, MAX_RESAMPLED_ROWS)))
    leads = [error(own.take(rows)) - error(rival.take(rows)) for rows in resamples]
    return bool(lead > MIN_STANDARD_ERRORS * np.nanstd(leads))


def _max_trial_rows(study: Study) -> int:
    n_classes = len(study.class_names)
    return MAX_TRIAL_CELLS // (len(study.data.columns) * (n_classes if n_classes > 2 else 1))
