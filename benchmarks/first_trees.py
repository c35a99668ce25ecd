"""The first tree of each table, pruned by misclassified rows and by Brier score.

python -m benchmarks.first_trees TABLE...
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from dtengine import read_table
from dtengine.evaluate.metrics import ACCURACY
from dtengine.runtime.memo import Memo
from dtengine.study.choices import Choices
from dtengine.study.setup import Setup

SEEDS = range(3)


def noise() -> pd.DataFrame:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(1_000, 8))).add_prefix("x")
    return frame.assign(y=random.choice(["yes", "no"], 1_000))


def figures(frame: pd.DataFrame, seed: int) -> list[float]:
    """Leaves, AUC and accuracy on test rows, for each risk. The target is the last column."""
    choices = Choices(frame.columns[-1], settings={"scoring": "random", "seed": seed})
    setup = Setup(frame, choices, Memo())
    if setup.task != "classification":
        return []
    study, found = setup.study(), []
    for risk in "error", "brier":
        fit = study.fit(setup.config(risk=risk))
        evaluation = study.evaluate(fit)
        estimates = fit.model.estimate(study.encode(evaluation.rows))
        labels, sizes = np.unique(evaluation.actual, return_counts=True)
        areas = [roc_auc_score(evaluation.actual == label, estimates[:, label]) for label in labels]
        found += [fit.tree.n_leaves, np.average(areas, weights=sizes), ACCURACY.of(evaluation)]
    return found


if __name__ == "__main__":
    tables = {Path(path).name.split(".")[0]: read_table(path) for path in sys.argv[1:]}
    for name, frame in (tables | {"noise": noise()}).items():
        means = np.mean([figures(frame, seed) for seed in SEEDS], axis=0).reshape(-1, 3)
        cells = [f"{leaves:.0f} | {area:.3f} | {right:.1%}" for leaves, area, right in means]
        if cells:
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
