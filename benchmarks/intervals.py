"""How many test rows the page's 90% prediction intervals hold, overall and at each end.

python -m benchmarks.intervals TABLE[:TARGET]...
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from dtengine import read_table
from dtengine.runtime.memo import Memo
from dtengine.study.choices import Choices
from dtengine.study.intervals import with_intervals
from dtengine.study.setup import Setup

SEEDS = range(4)
ALGORITHMS = "cart", "linear", "ctree", "forest", "gradient"


def coverages(frame: pd.DataFrame, target: str, algorithm: str, seed: int) -> list[float]:
    """Among all test rows, then among the lowest and the highest third of the predictions."""
    choices = Choices(target, algorithm=algorithm, settings={"test_share": 0.4, "seed": seed})
    setup = Setup(frame, choices, Memo())
    study = setup.study()
    fit = with_intervals(setup, study.fit(setup.config()))
    tested = study.evaluate(fit, "test")
    low, high = fit.model.target.intervals.around(tested.predicted, study.encode(tested.rows)).T
    is_inside = (low <= tested.actual) & (tested.actual <= high)
    lowest, _middle, highest = np.array_split(is_inside[np.argsort(tested.predicted)], 3)
    return [is_inside.mean(), lowest.mean(), highest.mean()]


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        path, _, target = argument.partition(":")
        frame, cells = read_table(path), []
        target = target or frame.columns[-1]
        for algorithm in ALGORITHMS:
            found = 100 * np.mean([coverages(frame, target, algorithm, s) for s in SEEDS], axis=0)
            cells.append("{:.1f} ({:.0f}, {:.0f})".format(*found))
        print(f"| {Path(path).name.split('.')[0]}, {target} | {' | '.join(cells)} |", flush=True)
