"""Scores the dashboard's first tree when its size is chosen with ten folds, and with five.

    python -m benchmarks.folds TABLE...

The target must be each table's last column. The score is the AUC or R² on the test set, in percent.
"""

import sys
from pathlib import Path

import pandas as pd

from benchmarks.defaults import print_table, score
from dtengine import read_table
from dtengine.runtime.memo import Memo
from dtengine.study.choices import Choices
from dtengine.study.setup import Setup

N_DRAWS = 3


def mean_scores(table):
    draws = []
    for seed in range(N_DRAWS):
        setup = Setup(table, Choices(table.columns[-1], settings={"seed": seed}), Memo())
        study, scores = setup.study(), {}
        for n_folds in 10, 5:
            fit = study.fit(setup.config(cv_folds=n_folds))
            estimates = fit.model.estimate(study.encode(study.test_rows))
            scores[f"{n_folds} folds"] = score(study.evaluate(fit).actual, estimates, setup.task)
        draws.append(scores)
    return pd.DataFrame(draws).mean()


if __name__ == "__main__":
    found = pd.DataFrame(
        {Path(path).stem: mean_scores(read_table(path)) for path in sys.argv[1:]}
    ).T
    found["Change"] = found["5 folds"] - found["10 folds"]
    found.loc["**Mean**"] = found.mean()
    print_table("Table", found.map("{:.2f}".format))
