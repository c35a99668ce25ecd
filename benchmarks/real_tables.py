"""Speed beside the peers on real tables: python -m benchmarks.real_tables TABLE ...

Each table is a CSV file, which may be compressed, with its target in the last column. Every figure
is a peer's time divided by ours, so above 1× dtengine is the faster. A *first call* is the
first `predict` after `fit`, which also prepares what later calls use.
"""

import argparse
import time
from contextlib import suppress
from operator import methodcaller
from pathlib import Path
from statistics import geometric_mean

import pandas as pd
from sklearn import tree
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import dtengine
from dtengine.runtime.threads import thread_count

MAX_CLASSES = 20  # a target with more distinct values is numeric
BOOSTING = {"n_estimators": 100, "max_depth": 6, "learning_rate": 0.1}
MIN_REPEATS, MAX_REPEATS, SECONDS_FOR_REPEATS = 2, 30, 0.7
WORK = {
    "CART": "scikit-learn",
    "C4.5": "scikit-learn, entropy",
    "a tree's predictions": "scikit-learn",
    "a tree's first call": "scikit-learn",
    "gradient boosting": "the faster of LightGBM and XGBoost",
    "its predictions": "the same",
    "its first call": "the same",
}


class WithCategoricals:
    """A booster that is given its text features as pandas categoricals."""

    def __init__(self, booster, text):
        self.booster, self.text = booster, text

    def fit(self, X, y):
        X = X.astype(dict.fromkeys(self.text, "category")) if self.text else X
        self.dtypes = {name: X[name].dtype for name in self.text}
        self.booster.fit(X, y)

    def predict(self, X):
        return self.booster.predict(X.astype(self.dtypes) if self.text else X)


def with_encoder(model, text):
    """A scikit-learn tree, after an encoder if the table has text features."""
    if not text:
        return model
    encoder = make_column_transformer((OrdinalEncoder(), text), remainder="passthrough")
    return make_pipeline(encoder, model)


def installed_boosters(kind):
    settings = {**BOOSTING, "n_jobs": thread_count()}
    with suppress(ImportError):
        import lightgbm

        yield getattr(lightgbm, f"LGBM{kind}")(**settings, num_leaves=64, verbose=-1)
    with suppress(ImportError):
        import xgboost

        yield getattr(xgboost, f"XGB{kind}")(**settings, enable_categorical=True)


def speedup(clock, work, models, prepare=lambda model: None):
    """The fastest peer's best time over ours, which is the first of the models.

    All take turns, so a busy spell slows them alike. `prepare` is not timed.
    """
    times, start = [], time.perf_counter()
    while len(times) < MIN_REPEATS or (
        len(times) < MAX_REPEATS and time.perf_counter() - start < SECONDS_FOR_REPEATS
    ):
        times.append([])
        for model in models:
            prepare(model)
            before = clock()
            work(model)
            times[-1].append(clock() - before)
    our_best, *their_best = map(min, zip(*times, strict=True))
    return min(their_best) / our_best


def measure(X, y, clock):
    """The speedup for each kind of `WORK` that applies to the table."""
    has_classes = y.nunique() <= MAX_CLASSES
    kind = "Classifier" if has_classes else "Regressor"
    if has_classes:  # XGBoost takes only numbered classes, so everyone gets those
        y = pd.Series(pd.factorize(y, sort=True)[0])
    text = [name for name in X if X[name].dtype.kind not in "fiub"]

    fit, predict = methodcaller("fit", X, y), methodcaller("predict", X)

    def fitting(*models):
        for _ in range(2):  # the kernels are compiled by the second fit at the latest
            models[0].fit(X[:2_000], y[:2_000]).predict(X[:2_000])
        return speedup(clock, fit, models)

    twin = with_encoder(getattr(tree, f"DecisionTree{kind}")(), text)
    trees = getattr(dtengine, f"CART{kind}")(), twin
    found = {"CART": fitting(*trees), "a tree's predictions": speedup(clock, predict, trees)}
    found["a tree's first call"] = speedup(clock, predict, trees, prepare=fit)
    if has_classes:
        twin = with_encoder(tree.DecisionTreeClassifier(criterion="entropy"), text)
        found["C4.5"] = fitting(dtengine.C45Classifier(), twin)
    if boosters := [WithCategoricals(booster, text) for booster in installed_boosters(kind)]:
        ours = getattr(dtengine, f"GradientBoosted{kind}")(**BOOSTING, early_stopping_rounds=None)
        found["gradient boosting"] = fitting(ours, *boosters)
        found["its predictions"] = speedup(clock, predict, [ours, *boosters])
        found["its first call"] = speedup(clock, predict, [ours, *boosters], prepare=fit)
    return found


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*names):
    print_row(*names)
    print_row(*["---"] * len(names))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument(
        "--cpu-time",
        action="store_true",
        help="measure processor time, for a busy machine; set DTENGINE_THREADS=1 with it",
    )
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter

    print_header("table", *WORK)
    results = []
    for path in arguments.tables:
        table = pd.read_csv(path)
        X, y = table.iloc[:, :-1], table.iloc[:, -1]
        results.append(found := measure(X, y, clock))
        cells = (f"{found[work]:.1f}×" if work in found else "" for work in WORK)
        print_row(f"{path.name.partition('.')[0]}, {len(X):,} × {X.shape[1]}", *cells)

    print()
    print_header("work", "peer", "geometric mean", "worst")
    for work, peer in WORK.items():
        if ratios := [found[work] for found in results if work in found]:
            print_row(work, peer, f"{geometric_mean(ratios):.1f}×", f"{min(ratios):.1f}×")


if __name__ == "__main__":
    main()
