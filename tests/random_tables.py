"""Small seeded tables with numbers, categories, ties and gaps."""

import numpy as np
import pandas as pd
from hypothesis import settings
from hypothesis import strategies as st

from dtengine import (
    BoostedC45Classifier,
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    GradientBoostedClassifier,
    GradientBoostedRegressor,
    ID3Classifier,
    RuleSetClassifier,
)
from dtengine.model.nodes import Node

CLASSIFIERS = [ID3Classifier, C45Classifier, CARTClassifier]
ESTIMATORS = [*CLASSIFIERS, CARTRegressor]
FAMILY = [
    CARTClassifier(oblique=True, max_depth=4),
    CARTRegressor(leaf="linear"),
    RuleSetClassifier(),
    BoostedC45Classifier(trials=3),
    GradientBoostedClassifier(n_estimators=10),
    GradientBoostedRegressor(n_estimators=10),
]

quick = settings(max_examples=25, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 10**6)


def random_table(seed, estimator=CARTClassifier, n_rows=None, gaps=None):
    rng = np.random.default_rng(seed)
    n_rows = n_rows or int(rng.integers(8, 70))
    gaps = rng.choice([0, 0.15]) if gaps is None else gaps
    X = pd.DataFrame(
        {
            "smooth": rng.normal(size=n_rows),
            "few": rng.choice(list("abc"), n_rows),
            "steps": rng.integers(0, 5, n_rows).astype(float),
            "many": rng.choice(list("uvwxyz"), n_rows),
        }
    )
    signal = X.smooth + (X.few == "a") + X.steps / 3 + X.many.isin(["u", "x"])
    signal += rng.normal(size=n_rows)
    X = X.mask((rng.random(X.shape) < gaps) & (np.arange(4) != np.arange(n_rows)[:, None] % 4))
    if estimator is CARTRegressor:
        return X, signal.round(1)
    return X, pd.Series(pd.qcut(signal, int(rng.integers(2, 5)), labels=False))


def shape_of(tree, with_thresholds=True):
    """What two equal trees have in common, whatever their ids."""
    return [
        (
            node.depth,
            node.branch,
            node.split if with_thresholds else node.split and node.split.column.name,
            tuple(np.round(node.stats + 1e-9, 6)),
        )
        for node in Node(tree).walk()
    ]
