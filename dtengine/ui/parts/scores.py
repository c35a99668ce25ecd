"""A score as text, for the headline and for models that stand side by side."""

from collections.abc import Mapping

from dtengine.evaluate.gains import AUC
from dtengine.evaluate.metrics import Evaluation, Metric
from dtengine.runtime.language import count
from dtengine.study.alternatives import metric_for_comparing
from dtengine.ui.shell.workspace import Workspace


def score_text(space: Workspace, evaluation: Evaluation) -> str:
    """Validation rows are also counted, as exercises do."""
    text = space.setup.metric.summary(evaluation)
    if evaluation.classes and evaluation.evaluation_set == "validation":
        return f"{text} ({count(evaluation.confusion.trace())}/{count(evaluation.weight.sum())})"
    return text


def leading_metric(space: Workspace) -> Metric:
    """Models are compared by the score that the headline gives first."""
    return metric_for_comparing(space.setup, space.study, space.fit)


def best_of(metric: Metric, evaluations: Mapping[str, Evaluation]) -> str:
    """The name of the model with the best score. Among equals, it is the first."""
    pick = max if metric.is_share or metric is AUC else min
    return pick(evaluations, key=lambda name: metric.of(evaluations[name]))
