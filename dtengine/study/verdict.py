"""One sentence that says what a model predicts, from which features, and how well.

It stands above the tree on the page, and the command prints it too.
"""

from typing import NamedTuple

from dtengine.evaluate.metrics import ACCURACY, BALANCED_ACCURACY, RMSE
from dtengine.evaluate.results.importance_table import importance_table
from dtengine.model.models import columns_read
from dtengine.model.wording import named, percent
from dtengine.runtime.language import N_, _, count, ngettext
from dtengine.study.findings import gains_of
from dtengine.study.fit import Fit
from dtengine.study.setup import Setup
from dtengine.study.study import Study

# A class this rare is seldom the most probable one, so accuracy hides what the model knows. The
# sentence then reports how well the model ranks the rows.
MINORITY_SHARE = 0.3
TOP_SHARE = 0.2
MAX_NAMED = 3  # features

_BY_RANK = N_(
    "Predicts {target} from {columns}: the most probable 20% of {rows} contain {share} of the "
    "class {name}, against 20% by chance."
)
_SENTENCES = {
    ACCURACY: N_(
        "Predicts {target} from {columns}, and is right for {score} of {rows}, against {baseline} "
        "for always predicting the majority class."
    ),
    BALANCED_ACCURACY: N_(
        "Predicts {target} from {columns}, with a balanced accuracy of {score} on {rows}, against "
        "{baseline} for always predicting the same class."
    ),
    RMSE: N_(
        "Predicts {target} from {columns}, with an RMSE of {score} on {rows}, against {baseline} "
        "for always predicting the mean."
    ),
}


def in_one_sentence(setup: Setup, study: Study, fit: Fit) -> str:
    problem, evaluation, metric = study.problem, study.evaluate(fit), setup.metric
    model, n = fit.model, len(evaluation.rows)
    ranked = importance_table(model, fit.config.growth.criterion, with_unused=True).column("place")
    used = set(columns_read(model, surrogates=False))
    names = [model.columns[place].name for place in ranked.values if place in used]
    rows = {
        "test": ngettext("{n} test row", "{n} test rows", n),
        "cross-validated": ngettext("{n} cross-validated row", "{n} cross-validated rows", n),
        "validation": ngettext("{n} validation row", "{n} validation rows", n),
        "training": ngettext("{n} training row", "{n} training rows", n),
    }[evaluation.evaluation_set]
    target = f"{problem.target} {problem.above.names[True]}" if problem.above else problem.target
    facts = {"target": target, "rows": rows}
    if not names:
        return _("Predicts the same {target} for every row, and uses no feature.", **facts)
    # English writes a feature's name as it is, and Chinese puts it in quotation marks.
    names = [_("{feature}", feature=name) for name in names]
    if len(names) <= MAX_NAMED:
        facts["columns"] = named(names)
    else:
        examples = named(names[: MAX_NAMED - 1])
        facts["columns"] = _("{n} features including {names}", n=count(len(names)), names=examples)
    if ranking := ranking_of(setup, study, fit):
        return _(_BY_RANK, share=percent(ranking.captured, ".0f"), name=ranking.name, **facts)
    return _(
        _SENTENCES[metric],
        score=metric.text(metric.of(evaluation)),
        baseline=metric.text(metric.of(evaluation.without_model())),
        **facts,
    )


class Ranking(NamedTuple):
    name: str  # the positive class
    captured: float  # the proportion of that class that is among the most probable rows
    auc: float


def ranking_of(setup: Setup, study: Study, fit: Fit) -> Ranking | None:
    """How well the model ranks the smaller of two uneven classes, on held-out rows only."""
    evaluation, name = study.evaluate(fit), setup.positive
    if name is None or len(evaluation.classes) != 2 or evaluation.evaluation_set == "training":
        return None
    gains = gains_of(study, fit, name)
    if not 0 < gains.overall < MINORITY_SHARE:
        return None
    return Ranking(name, gains.top(TOP_SHARE).captured, gains.auc)
