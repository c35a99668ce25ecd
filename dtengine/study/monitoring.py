"""Gives a study's model the summary of its training rows, with the study's own held-out scores."""

from dataclasses import replace

from dtengine.evaluate.drift.monitor import DriftMonitor
from dtengine.evaluate.drift.summarising import HeldOutRows, TrainingSample
from dtengine.study.fit import Fit
from dtengine.study.study import Study


def monitor_of(study: Study, fit: Fit, positive: str | None) -> DriftMonitor:
    def make() -> DriftMonitor:
        # Intervals change no prediction, so the evaluation that is already on screen serves.
        evaluation = study.evaluate(replace(fit, config=replace(fit.config, coverage=None)))
        if evaluation.classes:  # a check leaves out the classes that the model lacks
            evaluation = evaluation.take(evaluation.actual < fit.model.target.width)
        held_out = HeldOutRows(evaluation.evaluation_set, evaluation)
        sample = TrainingSample.of(
            fit.trainer.data, lambda: held_out, fit.config.weights_are_counts
        )
        return DriftMonitor(fit.model, sample, positive, study.problem.weight)

    return fit.memo.get("monitor", (fit.model, positive), make)
