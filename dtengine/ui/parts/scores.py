"""A score as text, for the headline and for models that stand side by side."""

from dtengine.evaluate.metrics import Answers
from dtengine.runtime.language import count
from dtengine.ui.shell.workspace import Workspace


def score_text(space: Workspace, answers: Answers) -> str:
    """Validation rows are also counted, as exercises do."""
    text = space.setup.measure.summary(answers)
    if answers.classes and answers.basis == "validation":
        return f"{text} ({count(answers.confusion.trace())}/{count(answers.weight.sum())})"
    return text
