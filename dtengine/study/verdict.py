"""What a model predicts, from what, and how well, for the page and the command."""

from typing import NamedTuple

from dtengine.evaluate.metrics import ACCURACY, BALANCED_ACCURACY, RMSE
from dtengine.evaluate.results.importance_table import importance_table
from dtengine.model.models import columns_read
from dtengine.model.wording import listing, named, percent
from dtengine.runtime.language import N_, _, ngettext
from dtengine.study.findings import gains_of
from dtengine.study.fit import Fit
from dtengine.study.setup import Setup
from dtengine.study.study import Study

# Of two classes, one this rare is seldom the likelier, so accuracy hides what the model knows.
MINORITY_SHARE = 0.3
TOP_SHARE = 0.2

_BY_RANK = N_(
    "Predicts {target} from {columns}: the likeliest fifth of {rows} holds {share} of the class "
    "{name}, against 20% by chance."
)
_SENTENCES = {
    ACCURACY: N_(
        "Predicts {target} from {columns}, and is right for {score} of {rows}, against {baseline} "
        "for always giving the commonest answer."
    ),
    BALANCED_ACCURACY: N_(
        "Predicts {target} from {columns}, and on average finds {score} of each class in {rows}, "
        "against {baseline} for always giving one answer."
    ),
    RMSE: N_(
        "Predicts {target} from {columns}, with a typical error of {score} on {rows}, against "
        "{baseline} for always giving the mean."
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
        return _("Gives every row the same answer for {target}, and asks about no column.", **facts)
    is_short = 1 < len(names) <= 3
    facts["columns"] = named(names) if is_short else listing(names, 3)
    if ranking := ranking_of(setup, study, fit):
        return _(_BY_RANK, share=percent(ranking.captured, ".0f"), name=ranking.name, **facts)
    return _(
        _SENTENCES[metric],
        score=metric.text(metric.of(evaluation)),
        baseline=metric.text(metric.of(evaluation.without_model())),
        **facts,
    )


class Ranking(NamedTuple):
    name: str  # of the class that is looked for
    captured: float  # the share of it in the likeliest rows
    auc: float


def ranking_of(setup: Setup, study: Study, fit: Fit) -> Ranking | None:
    """Only for the smaller of two uneven classes, on rows that the model was not grown on."""
    evaluation, name = study.evaluate(fit), setup.positive
    if name is None or len(evaluation.classes) != 2 or evaluation.evaluation_set == "training":
        return None
    gains = gains_of(study, fit, name)
    if not 0 < gains.overall < MINORITY_SHARE:
        return None
    return Ranking(name, gains.top(TOP_SHARE).captured, gains.auc)
