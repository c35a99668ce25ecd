"""How true the page's probabilities and budgets are on test rows, for tables with a small class.

python -m benchmarks.calibration TABLE...
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from dtengine import read_table
from dtengine.runtime.memo import Memo
from dtengine.study.choices import Choices
from dtengine.study.setup import Setup

SEEDS = range(6)
ALGORITHMS = "cart", "rules", "boosted", "forest", "gradient"
BUDGET = 0.1


def figures(frame: pd.DataFrame, algorithm: str, seed: int) -> list[float]:
    """The rarest class's mean probability over its rate, without calibration and with it, and the
    share of the rows that the budget flags. The target is the last column."""
    target = frame.columns[-1]
    choices = Choices(target, algorithm=algorithm, settings={"test_share": 0.5, "seed": seed})
    setup = Setup(frame, choices.but_about(target, budget=BUDGET), Memo())
    study, found = setup.study(), []
    label = study.class_names.index(setup.positive)
    for config in replace(setup.config(), calibrate=False), setup.config():
        evaluation = study.evaluate(study.fit(config))
        mean = evaluation.probabilities[:, evaluation.ranked.index(label)].mean()
        found.append(mean / (evaluation.actual == label).mean())
    return [*found, (evaluation.predicted == label).mean()]


if __name__ == "__main__":
    for path in sys.argv[1:]:
        frame, cells = read_table(path), []
        for algorithm in ALGORITHMS:
            plain, calibrated, flagged = np.mean([figures(frame, algorithm, s) for s in SEEDS], 0)
            cells.append(f"{plain:.2f} → {calibrated:.2f}, {flagged:.0%}")
        print(f"| {Path(path).name.split('.')[0]} | {' | '.join(cells)} |", flush=True)
