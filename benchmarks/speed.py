"""Fit and predict beside the peers: python -m benchmarks.speed [ROWS ...]"""

import sys

from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks import peers, synthetic
from benchmarks.peers import best_time
from dtengine import C45Classifier, CARTClassifier, CARTRegressor, GradientBoostedClassifier

MOST_ROWS_FOR_J48 = 100_000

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
    seconds = best_time(lambda: ours.fit(X, y), 5 if n_rows <= 100_000 else 2)
    is_c45 = isinstance(ours, C45Classifier)
    task = X, y, isinstance(ours, CARTRegressor), ours.max_depth
    others = [
        best_time(lambda: twin.fit(numbers, y), 2 if n_rows <= 100_000 else 1),
        None if is_c45 else peers.xgboost_tree(*task),
        None if is_c45 else peers.rpart(*task),
        peers.j48(X, y) if is_c45 and n_rows <= MOST_ROWS_FOR_J48 else None,
    ]
    ratios = " | ".join("–" if other is None else f"{other / seconds:.1f}×" for other in others)
    predicting = best_time(lambda: ours.predict(X), 3) / best_time(lambda: twin.predict(numbers), 3)
    print(f"| {name} | {n_rows:,} | {seconds:.3f} s | {ratios} | {predicting:.1f}× |", flush=True)


def report_boosting(n_rows):
    X, y = synthetic.classes(n_rows)
    settings = {"n_estimators": 50, "max_depth": 6, "learning_rate": 0.3}
    ours = GradientBoostedClassifier(**settings, early_stopping_rounds=None).fit(X[:500], y[:500])
    seconds = best_time(lambda: ours.fit(X, y))
    if theirs := peers.xgboost_exact(X, y, False, **settings):
        print(
            f"Gradient boosting, {n_rows:,} rows: {seconds:.1f} s, {seconds / theirs:.2f}× "
            "XGBoost's time"
        )


if __name__ == "__main__":
    print("| fit | rows | dtengine | scikit-learn | XGBoost | rpart | J48 | our time to predict |")
    print("| --- " * 8 + "|")
    for n_rows in map(int, sys.argv[1:] or [10_000, 100_000, 1_000_000]):
        for case in CASES:
            report(*case, n_rows)
    report_boosting(100_000)
