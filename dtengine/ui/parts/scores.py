"""A score as text, for the headline and for models that stand side by side."""

from dtengine.evaluate.metrics import Evaluation
from dtengine.runtime.language import count
from dtengine.ui.shell.workspace import Workspace


def score_text(space: Workspace, evaluation: Evaluation) -> str:
    """Validation rows are also counted, as exercises do."""
    text = space.setup.metric.summary(evaluation)
    if evaluation.classes and evaluation.evaluation_set == "validation":
        return f"{text} ({count(evaluation.confusion.trace())}/{count(evaluation.weight.sum())})"
    return text
