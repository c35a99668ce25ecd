"""SHAP values beside the shap package's, on the same trees: python -m benchmarks.explaining"""

import os
import time
from functools import partial

import numpy as np
import shap
from sklearn.datasets import make_classification

from benchmarks import synthetic
from dtengine import CARTClassifier, CARTRegressor, GradientBoostedRegressor, RandomForestClassifier
from dtengine.explain.shap.values import Shap
from tests.explain.shap.test_shap import as_arrays

TRAINING_ROWS = 10_000


def ten_classes(n_rows):
    return make_classification(n_rows, 20, n_informative=10, n_classes=10, random_state=0)


CASES = [
    ("CART, depth 4", synthetic.classes, CARTClassifier(max_depth=4), 10_000),
    ("CART, fully grown", synthetic.classes, CARTClassifier(), 2_000),
    ("CART, ten classes", ten_classes, CARTClassifier(), 500),
    ("Regression, depth 12", synthetic.quantity, CARTRegressor(max_depth=12), 500),
    ("Forest, 100 trees", synthetic.classes, RandomForestClassifier(), 128),
    ("Boosting, 100 trees", synthetic.quantity, GradientBoostedRegressor(n_estimators=100), 500),
    ("CART, depth 4", synthetic.classes, CARTClassifier(max_depth=4), 1),
    ("CART, fully grown", synthetic.classes, CARTClassifier(), 1),
    ("Forest, 100 trees", synthetic.classes, RandomForestClassifier(), 1),
    ("Boosting, 100 trees", synthetic.quantity, GradientBoostedRegressor(n_estimators=100), 1),
    ("Boosting, 100 trees", synthetic.quantity, GradientBoostedRegressor(n_estimators=100), 2),
]


def processor_time(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def report(name, make, estimator, n_rows):
    """Both explainers are made beforehand."""
    X, y = make(TRAINING_ROWS)
    model, rows = estimator.fit(X, y).model_, X[:n_rows]
    trees = [as_arrays(tree, tree.weight) for tree in model.trees]
    if not getattr(model, "base", ()):
        trees = [tree | {"values": tree["values"] / len(trees)} for tree in trees]
    explainer = shap.TreeExplainer({"trees": trees, "input_dtype": np.float64})
    ours = partial(Shap(model).values, rows)
    theirs = partial(explainer.shap_values, rows, check_additivity=False)
    difference = np.abs(ours().ravel() - theirs().ravel()).max()
    mine, other = (processor_time(each, 2 if n_rows > 2 else 30) for each in (ours, theirs))
    print(
        f"| {name} | {sum(tree.n_leaves for tree in model.trees):,} | {n_rows:,} "
        f"| {mine * 1000:,.2f} ms | {other * 1000:,.2f} ms | {other / mine:.1f}× "
        f"| {difference:.0e} |",
        flush=True,
    )


if __name__ == "__main__":
    os.environ["DTENGINE_THREADS"] = "1"  # as TreeExplainer has
    print("| model | leaves | rows | dtengine | shap | speed-up | largest difference |")
    print("| --- " * 7 + "|")
    for case in CASES:
        report(*case)
