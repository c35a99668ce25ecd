"""The tables that the benchmarks run on."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_regression


def classes(n_rows, seed=0, n_columns=20):
    n_informative = min(10, n_columns - 2)
    return make_classification(n_rows, n_columns, n_informative=n_informative, random_state=seed)


def quantity(n_rows, seed=0):
    return make_regression(n_rows, 20, n_informative=10, noise=10, random_state=seed)


def mixed(n_rows, seed=0):
    """Twelve numbers and eight columns of 3 to 24 categories, with 10% of the cells blank."""
    X, y = classes(n_rows, seed)
    rng, table = np.random.default_rng(seed), {}
    for index in range(20):
        values = pd.Series(X[:, index])
        if index < 8:
            names = [f"v{code}" for code in rng.permutation(3 * (index + 1))]
            codes = pd.qcut(values, len(names), labels=False)
            values = pd.Series(pd.Categorical.from_codes(codes, names))
        table[f"x{index}"] = values.mask(rng.random(n_rows) < 0.1)
    return pd.DataFrame(table), y


def as_numbers(X):
    """For peers that take no categories."""
    if not isinstance(X, pd.DataFrame):
        return X
    coded = {name: X[name].cat.codes.where(X[name].notna()) for name in X.select_dtypes("category")}
    return X.assign(**coded).to_numpy(float)


def with_target(X, y):
    return pd.DataFrame(X).rename(columns=lambda name: f"x{name}".replace("xx", "x")).assign(y=y)
