"""From a trainer and a family's settings to a model, and back to any one of its trees."""

from dtengine.learn.families import boosting, gradient
from dtengine.learn.families.rules import draw_rules
from dtengine.learn.families.settings import Boosting, Family, GradientBoosting, RuleDrawing
from dtengine.learn.prune.settings import Pruning
from dtengine.learn.trainer import Trainer
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.runtime.progress import Progress, quietly


def learn(
    trainer: Trainer, pruning: Pruning, family: Family | None, progress: Progress = quietly
) -> Model:
    match family:
        case RuleDrawing():
            return draw_rules(trainer.tree(pruning, progress), trainer.data, family)
        case Boosting():
            return boosting.boost(trainer, pruning, family, progress)
        case GradientBoosting():
            return gradient.boost(trainer, pruning, family, progress)
    return trainer.tree(pruning, progress)


def member_trainer(
    trainer: Trainer, pruning: Pruning, family: Family | None, model: Model, index: int
) -> Trainer:
    """A trainer on the rows as they were weighted for one tree of `model`. It regrows that tree."""
    if not isinstance(model, Ensemble):
        return trainer
    if isinstance(family, GradientBoosting):
        data = gradient.member_rows(trainer, family, model, index)
    else:
        data = boosting.member_rows(trainer.data, model, index)
    return Trainer(data, trainer.growth, trainer.given_validation, trainer.seed, pruning.limits)
