"""The dashboard's slowest analyses, without the page: python -m benchmarks.analyses [PART ...]"""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import synthetic
from dtengine.draw.view import top_levels
from dtengine.evaluate.stability import stabilities_of
from dtengine.model.nodes import Node
from dtengine.runtime.memo import Memo
from dtengine.study.choices import Choices
from dtengine.study.findings import shuffled_on_held_out_rows
from dtengine.study.setup import Setup
from dtengine.ui.tabs.segments.segments_tab import ROOM


def fitted(table, algorithm, **settings):
    """The study and the model that the dashboard would make, with its starting settings."""
    setup = Setup(table, Choices("y", algorithm=algorithm, settings=settings), Memo())
    study = setup.study()
    return study, study.fit(setup.config())


def report(name, prepare, tables):
    """The first table is small. It loads the kernels, and its time is not reported."""
    for number, table in enumerate(tables):
        work = prepare(table)
        start, used = time.perf_counter(), time.process_time()
        work()
        seconds, used = time.perf_counter() - start, time.process_time() - used
        if number:
            shape = f"{len(table):,} × {table.shape[1] - 1}"
            print(f"{name} {shape}: {seconds:.1f} s ({used:.1f} s of processor time)", flush=True)


def importance():
    """Permutation importance of a forest, on a test set as large as its training set."""

    def prepare(table):
        study, fit = fitted(table, "forest", scoring="last", last_rows=len(table) // 2)
        return partial(shuffled_on_held_out_rows, study, fit, "test")

    shapes = (500, 20), (2_000, 500), (20_000, 500)
    tables = (synthetic.with_target(*synthetic.classes(n, n_columns=width)) for n, width in shapes)
    report("Permutation importance of a forest, on half of", prepare, tables)


def with_900_categories(n_rows):
    """The first feature is cut into 900 categories, whose names are in a random order."""
    table = synthetic.with_target(*synthetic.classes(n_rows))
    best = table.drop(columns="y").corrwith(table["y"]).abs().idxmax()
    names = [f"v{code}" for code in np.random.default_rng(0).permutation(900)]
    return table.assign(**{best: pd.qcut(table[best], 900, labels=names).astype(str)})


def stability():
    """The stability of every split in the Segments tab's picture."""

    def prepare(algorithm, table):
        fit = fitted(table, algorithm)[1]
        shown = top_levels(Node(fit.tree), ROOM.across, ROOM.levels).nodes
        given = fit.trainer.data, fit.trainer.growth, fit.trainer.seed
        return partial(stabilities_of, [node for node in shown if node.split], *given)

    tables = (synthetic.with_target(*synthetic.quantity(n)) for n in (500, 100_000))
    report("Stability with a numeric target,", partial(prepare, "cart"), tables)
    tables = [synthetic.with_target(*synthetic.mixed(500)), with_900_categories(20_000)]
    report("Stability of CHAID with 900 categories,", partial(prepare, "chaid"), tables)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (importance, stability)}
    for part in sys.argv[1:] or parts:
        parts[part]()
