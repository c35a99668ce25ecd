"""Run exported code, and the tables that are hardest for it."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd

from dtengine import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier


def run_python(model, X):
    module = {}
    exec(model.to_python(), module)
    return [module["predict"](row) for row in X.to_dict("records")]


def run_sqlite(model, X, table="rows"):
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql(table, database, index=False)
        return [row[0] for row in database.execute(model.to_sql(table))]


def run_duckdb(model, X, table="rows"):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register(table, X)
        return [row[0] for row in database.execute(model.to_sql(table, "duckdb")).fetchall()]


RUNNERS = [run_python, run_sqlite, run_duckdb]


def assert_agrees(found, model, X):
    expected = model.predict(X)
    if isinstance(model, CARTRegressor):
        np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-12)
    else:
        assert found == expected.tolist()


def with_gaps(X, share=0.25, seed=0):
    """The rows as they are, again with gaps and unseen categories, and a row of nothing."""
    random = np.random.default_rng(seed)
    holed = X.mask(random.random(X.shape) < share)
    for name in X.select_dtypes("str"):
        holed.loc[random.random(len(X)) < 0.1, name] = "never seen"
    return pd.concat([X, holed, X[:1].mask(np.ones((1, X.shape[1]), bool))], ignore_index=True)


AWKWARD = [
    "it's",
    'a "b"',
    "back\\slash\\",
    "two\nlines",
    "'); DROP TABLE rows; --",
    "西瓜",
    "{0}%s",
]


def awkward_table(n_rows=300):
    """Every kind of column, under names and values that need escaping."""
    random = np.random.default_rng(1)
    moments = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        random.integers(0, 40, n_rows) * 250_001, unit="us"
    )
    X = pd.DataFrame(
        {
            'say "it\'s"\\\n`now`': pd.Series(
                random.choice([*AWKWARD, "${x}"], n_rows), dtype="str"
            ),
            "prediction": random.choice([-np.inf, -1, 1, 0.1 + 0.2, 1e-7, 3e20, np.inf], n_rows),
            "size": pd.Categorical(random.choice(list("SML"), n_rows), list("SMLX"), ordered=True),
            "day": pd.Timestamp("1969-12-20")
            + pd.to_timedelta(random.integers(0, 30, n_rows), "D"),
            "moment": moments,
            "flag": pd.array(random.random(n_rows) < 0.5, "boolean"),
            "code": pd.Categorical(random.choice([0, 2, 10_000_000], n_rows)),
            "node": random.normal(size=n_rows),
        }
    )
    return X, pd.Series(random.choice(AWKWARD[:4], n_rows), name="class")


def awkward_models():
    X, y = awkward_table()
    X = X.mask(np.random.default_rng(2).random(X.shape) < 0.05)
    amounts = np.random.default_rng(3).normal(size=len(X))
    costs = {(AWKWARD[0], AWKWARD[1]): 4, (AWKWARD[2], AWKWARD[0]): 0.3}
    return {
        "id3": ID3Classifier(max_depth=4, tie_class=AWKWARD[3]).fit(X, y),
        "c45": C45Classifier(confidence=None, max_depth=7, costs=costs).fit(X, y),
        "cart": CARTClassifier(max_depth=7, class_weight="balanced", costs=costs).fit(X, y),
        "blended subsets": CARTClassifier(missing="fractional", max_depth=6).fit(X, amounts > 0),
        "regression": CARTRegressor(max_depth=6).fit(X, amounts),
        "blended regression": CARTRegressor(missing="fractional", max_depth=6).fit(X, amounts),
    }


def deep_model(kind):
    """Alternating classes make a tree peel off one row at a time."""
    X = pd.DataFrame({"x": np.arange(61.0)})
    return kind().fit(X, np.arange(61) % 2), X


def wide_model(kind, n_rows=4_200):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(n_rows, 2)), columns=["a", "b"])
    return kind().fit(X, random.integers(0, 3, n_rows)), X
