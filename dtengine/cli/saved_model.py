"""Reads the model file that `dtengine predict` or `dtengine check` is given."""

import dtengine
from dtengine.evaluate.drift.monitor import DriftMonitor
from dtengine.model.models import Model
from dtengine.runtime.compiled import allow_uncompiled, expect_large_job
from dtengine.store import model_file

# Rows × trees. Plain Python routes this many in about the time that the command takes to start.
MAX_UNCOMPILED_PATHS = 12_000


def read_model(path: str) -> DriftMonitor:
    """The model without its estimator, as importing scikit-learn takes longer than predicting."""
    allow_uncompiled()
    estimators = [name for name in dtengine.__all__ if name.endswith(("Classifier", "Regressor"))]
    saved = model_file.decode(model_file.read_bytes(path), estimators)
    return DriftMonitor(saved.model, saved.summary, saved.parameters.get("positive"))


def suit_compiler_to(model: Model, n_rows: int) -> None:
    """A few rows through many trees are a large job, though no array is large."""
    if n_rows * len(model.trees) > MAX_UNCOMPILED_PATHS:
        expect_large_job()
