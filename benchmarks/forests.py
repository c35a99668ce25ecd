"""Forests and tested trees beside their peers: python -m benchmarks.forests [TABLE ...]

Each table is a CSV with its target last. Without any, synthetic ones are used.
"""

import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import KFold

import dtengine
from benchmarks import synthetic
from benchmarks.peers import best_time

MAX_CLASSES = 20
FOLDS = KFold(5, shuffle=True, random_state=0)


class Yggdrasil:
    """With scikit-learn's settings, and no out-of-bag score, which the others leave out too."""

    def __init__(self, is_classes):
        import ydf

        ydf.verbose(0)
        task = ydf.Task.CLASSIFICATION if is_classes else ydf.Task.REGRESSION
        self.learner = ydf.RandomForestLearner(
            label="y",
            task=task,
            num_trees=100,
            max_depth=-1,
            min_examples=1,
            num_candidate_attributes=0 if is_classes else -1,
            compute_oob_performances=False,
        )

    def fit(self, X, y):
        self.learner.train(X.assign(y=y))


def cross_validated(model, X, y, metric):
    """The mean over the folds, in points."""
    scores = (
        metric(y.iloc[test], model.fit(X.iloc[train], y.iloc[train]).predict(X.iloc[test]))
        for train, test in FOLDS.split(X)
    )
    return 100 * np.mean([*scores])


def report(name, X, y):
    is_classes = y.nunique() <= MAX_CLASSES
    kind, metric = ("Classifier", accuracy_score) if is_classes else ("Regressor", r2_score)
    y = y.astype(str) if is_classes else y
    codes = {c: pd.factorize(X[c], sort=True)[0] for c in X if X[c].dtype.kind not in "fi"}
    ours, numbers = getattr(dtengine, f"RandomForest{kind}")(), X.assign(**codes)
    theirs = getattr(ensemble, f"RandomForest{kind}")(n_jobs=-1, random_state=0)
    seconds = best_time(partial(ours.fit, X, y), 3)
    peers = [best_time(partial(theirs.fit, numbers, y), 2)]
    with suppress(ImportError):
        peers.append(best_time(partial(Yggdrasil(is_classes).fit, X, y), 2))
    scores = cross_validated(ours, X, y, metric), cross_validated(theirs, numbers, y, metric)
    tested = (getattr(dtengine, family + kind)() for family in ("ConditionalTree", "CHAID"))
    cells = [
        f"{name}, {len(X):,} × {X.shape[1]}",
        f"{seconds:.2f} s",
        *(f"{peer / seconds:.1f}×" for peer in peers),
        *(f"{score:.1f}" for score in scores),
        *(
            f"{cross_validated(each, X, y, metric):.1f} in "
            f"{best_time(partial(each.fit, X, y), 3) * 1000:.0f} ms"
            for each in tested
        ),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    print("| table | forest | scikit-learn | ydf | our score | scikit-learn's | ctree | CHAID |")
    for path in map(Path, sys.argv[1:]):
        table = pd.read_csv(path)
        report(path.name.partition(".")[0], table.iloc[:, :-1], table.iloc[:, -1])
    for make in () if sys.argv[1:] else (synthetic.classes, synthetic.quantity):
        X, y = make(5_000)
        report(make.__name__, pd.DataFrame(X).rename(columns=str), pd.Series(y))
