"""Fit and predict beside the peers: python -m benchmarks.speed [ROWS ...]"""

import sys
from contextlib import suppress
from functools import partial

from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks import peers, synthetic
from benchmarks.peers import best_time, repeats_for
from dtengine import C45Classifier, CARTClassifier, CARTRegressor, GradientBoostedClassifier

MOST_ROWS_FOR_J48 = 100_000
TEST_ROWS = 30_000
SHAPES = (180, 5), (1_500, 17), (12_000, 24), (100_000, 20), (300, 1_500)

CASES = [
    ("CART", synthetic.classes, CARTClassifier(), DecisionTreeClassifier()),
    ("C4.5", synthetic.classes, C45Classifier(), DecisionTreeClassifier(criterion="entropy")),
    (
        "Regression, depth 12",
        synthetic.quantity,
        CARTRegressor(max_depth=12),
        DecisionTreeRegressor(max_depth=12),
    ),
    ("CART, mixed table", synthetic.mixed, CARTClassifier(), DecisionTreeClassifier()),
]


def report(name, make, ours, twin, n_rows):
    X, y = make(n_rows)
    numbers = synthetic.as_numbers(X)
    ours.fit(X[:500], y[:500]).predict(X[:5])  # compile
    seconds = best_time(lambda: ours.fit(X, y), repeats_for(n_rows) + 1)
    is_c45 = isinstance(ours, C45Classifier)
    task = X, y, isinstance(ours, CARTRegressor), ours.max_depth
    others = [
        best_time(lambda: twin.fit(numbers, y), repeats_for(n_rows)),
        None if is_c45 else peers.xgboost_tree(*task),
        None if is_c45 else peers.rpart(*task),
        peers.j48(X, y) if is_c45 and n_rows <= MOST_ROWS_FOR_J48 else None,
    ]
    ratios = " | ".join(f"{other / seconds:.1f}×" if other else "–" for other in others)
    predicting = best_time(lambda: ours.predict(X), 3) / best_time(lambda: twin.predict(numbers), 3)
    print(
        f"| {name} | {n_rows:,} | {seconds * 1000:,.1f} ms | {ratios} | {predicting:.1f}× |",
        flush=True,
    )


def report_shape(n_rows, n_columns):
    X, y = synthetic.classes(n_rows, n_columns=n_columns)
    models = CARTClassifier().fit(X, y), DecisionTreeClassifier().fit(X, y)
    repeats = repeats_for(n_rows * n_columns // 20)
    ours, theirs = (best_time(partial(model.fit, X, y), repeats) for model in models)
    one, other = (best_time(partial(model.predict, X[:1]), 200) for model in models)
    ratios = f"{theirs / ours:.1f}× | {other / one:.1f}×"
    print(f"| {n_rows:,} × {n_columns:,} | {ours * 1000:.1f} ms | {ratios} |", flush=True)


def report_boosting(n_rows):
    X, y = synthetic.classes(n_rows + TEST_ROWS)
    settings = {"n_estimators": 50, "max_depth": 6, "learning_rate": 0.3}
    ours = partial(GradientBoostedClassifier, **settings, early_stopping_rounds=None)
    models = {"dtengine": ours(), "dtengine, exact": ours(tree_method="exact")}
    with suppress(ImportError):
        from xgboost import XGBClassifier

        models["XGBoost"] = XGBClassifier(**settings)
        models["XGBoost, exact"] = XGBClassifier(**settings, tree_method="exact")
    with suppress(ImportError):
        from lightgbm import LGBMClassifier

        models["LightGBM"] = LGBMClassifier(**settings, num_leaves=64, verbose=-1)
    for name, model in models.items():
        seconds = best_time(partial(model.fit, X[:n_rows], y[:n_rows]), 4)
        accuracy = model.score(X[n_rows:], y[n_rows:])
        print(f"| {name} | {n_rows:,} | {seconds:.2f} s | {accuracy:.2%} |", flush=True)


if __name__ == "__main__":
    print("| table | our fit | scikit-learn's fit | its time for one row |")
    for shape in SHAPES:
        report_shape(*shape)
    print("| fit | rows | dtengine | scikit-learn | XGBoost | rpart | J48 | our time to predict |")
    for n_rows in map(int, sys.argv[1:] or [1_000, 10_000, 100_000]):
        for case in CASES:
            report(*case, n_rows)
    print("| boosting | rows | fit | test accuracy |")
    for n_rows in 2_000, 100_000:
        report_boosting(n_rows)
