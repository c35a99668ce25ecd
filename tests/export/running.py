"""Run exported code, and the tables that are hardest for it."""

import sqlite3
from contextlib import closing
from functools import cache

import duckdb
import numpy as np
import pandas as pd
from sklearn.base import is_regressor

from dtengine import (
    BoostedC45Classifier,
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    CHAIDClassifier,
    CHAIDRegressor,
    ConditionalTreeClassifier,
    ConditionalTreeRegressor,
    Edit,
    GradientBoostedClassifier,
    GradientBoostedRegressor,
    ID3Classifier,
    RandomForestClassifier,
    RandomForestRegressor,
    RuleSetClassifier,
)
from dtengine.export.details import MAX_CLASSES
from dtengine.model.rows import encode_for
from dtengine.model.tree import Tree
from tests import reference_tables


def exported(model):
    module = {}
    exec(model.to_python(), module)
    return module


def run_python(model, X):
    module = exported(model)
    return [module["predict"](row) for row in X.to_dict("records")]


def result_of(cursor):
    names = [column[0] for column in cursor.description]
    return pd.DataFrame(cursor.fetchall(), columns=names, dtype=object)


def ask_sqlite(model, X, **options):
    with closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("rows", database, index=False)
        return result_of(database.execute(model.to_sql("rows", **options)))


def ask_duckdb(model, X):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("rows", X)
        return result_of(database.execute(model.to_sql("rows", "duckdb")))


def run_sqlite(model, X):
    return ask_sqlite(model, X).iloc[:, 0].tolist()


def run_duckdb(model, X):
    return ask_duckdb(model, X).iloc[:, 0].tolist()


RUNNERS = [run_python, run_sqlite, run_duckdb]


def assert_agrees(found, model, X):
    expected = model.predict(X)
    if is_regressor(model):
        np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-12)
    else:
        assert found == expected.tolist()


def assert_details_agree(found, model, X):
    """A query's result has the model's predictions, then its probabilities, then its leaves."""
    assert_agrees(found.iloc[:, 0].tolist(), model, X)
    inner, n_shown = model.model_, 0
    if not is_regressor(model) and len(model.classes_) <= MAX_CLASSES:
        n_shown, counts = len(model.classes_), model.predict_proba(X) / inner.target.multipliers
        if inner.target.calibration:
            counts = model.predict_proba(X)
        chances = found.iloc[:, 1 : 1 + n_shown].to_numpy(float)
        np.testing.assert_allclose(chances, counts / counts.sum(axis=1)[:, None], atol=1e-12)
    if isinstance(inner, Tree):
        leaves = inner.ids[inner.main_leaves(encode_for(inner, X, warn=lambda text: None))]
        assert found.iloc[:, 1 + n_shown].tolist() == leaves.tolist()


def with_missing(X, share=0.25, seed=0):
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


AWKWARD_MODELS = [
    *(f"calibrated {kind}" for kind in ("forest", "logistic", "rules", "c45")),
    *("id3", "c45", "cart", "fractional subsets", "regression", "fractional regression"),
    *("grouped", "oblique", "fractional oblique", "linear", "fractional linear"),
    *("rules", "boosted", "sum", "logistic", "costly logistic", "softmax", "costly softmax"),
    *("forest", "regression forest", "ctree", "regression ctree", "chaid", "regression chaid"),
    *("by hand", "fractional by hand"),
]


@cache
def awkward_models():
    X, y = awkward_table()
    X = X.mask(np.random.default_rng(2).random(X.shape) < 0.05)
    amounts = np.random.default_rng(3).normal(size=len(X))
    costs = {(AWKWARD[0], AWKWARD[1]): 4, (AWKWARD[2], AWKWARD[0]): 0.3}
    # Targets with the patterns that make these learners use what is special to them.
    wording, node = X.iloc[:, 0], X["node"].fillna(0)
    groups = wording.map({name: AWKWARD[at % 3] for at, name in enumerate(AWKWARD)})
    groups = groups.fillna(y).mask(amounts > 1, y)
    wider = X.assign(**{"b + 'c'": amounts})
    wider = wider.mask(np.random.default_rng(4).random(wider.shape) < 0.05)
    is_above, bent = node - 2 * amounts > 0, np.where(node > 0, 3 * node, 2 * amounts - node)
    few = {"n_estimators": 3, "max_depth": 3}
    true = {"class_weight": "balanced", "calibrate": True}
    # Steps along each ordered column, and an effect of its gaps.
    ranks = X[["size", "day", "node"]].assign(size=X["size"].cat.codes.mask(X["size"].isna()))
    steps = (ranks.rank(pct=True) * 3).round().fillna(7).sum(axis=1) + 5 * wording.isna()
    edits = [
        Edit((), "node", (-0.5, 0, 0.5)),
        Edit([("node", 0)], "size", ("S", "M")),
        Edit([("node", 1)], "day", ("1969-12-25", "1970-01-05")),
        Edit([("node", 2)], wording.name, groups=[AWKWARD[:2], AWKWARD[2:5]]),
        Edit([("node", 3)], "prediction", (-1, 0.1 + 0.2, 1)),
    ]
    return {
        "forest": RandomForestClassifier(**few, random_state=0, costs=costs).fit(X, groups),
        "regression forest": RandomForestRegressor(**few, random_state=0).fit(X, steps),
        "ctree": ConditionalTreeClassifier().fit(X, groups),
        "regression ctree": ConditionalTreeRegressor().fit(X, steps),
        "chaid": CHAIDClassifier(min_samples_split=10, min_samples_leaf=3).fit(
            X, steps.astype(int) // 2
        ),
        "regression chaid": CHAIDRegressor(min_samples_split=10, min_samples_leaf=3).fit(X, steps),
        "by hand": CARTClassifier(max_depth=3, edits=edits).fit(X, y),
        "fractional by hand": C45Classifier(max_depth=3, edits=edits).fit(X, y),
        "grouped": C45Classifier(categories="grouped").fit(X, groups),
        "oblique": CARTClassifier(oblique=True, max_depth=4).fit(wider, is_above),
        "fractional oblique": CARTClassifier(oblique=True, missing="fractional", max_depth=4).fit(
            wider, is_above
        ),
        "linear": CARTRegressor(leaf="linear").fit(wider, bent),
        "fractional linear": CARTRegressor(leaf="linear", missing="fractional").fit(wider, bent),
        "rules": RuleSetClassifier(simplicity=0.05, costs=costs).fit(X, groups),
        "boosted": BoostedC45Classifier(trials=3, max_depth=4, costs=costs).fit(X, groups),
        "sum": GradientBoostedRegressor(**few).fit(X, amounts),
        "logistic": GradientBoostedClassifier(**few).fit(X, amounts > 0),
        "costly logistic": GradientBoostedClassifier(**few, costs={(True, False): 1.3}).fit(
            X, amounts > 0
        ),
        "softmax": GradientBoostedClassifier(**few).fit(X, y),
        "costly softmax": GradientBoostedClassifier(**few, costs=costs).fit(X, y),
        "calibrated forest": RandomForestClassifier(**few, **true, costs=costs).fit(X, groups),
        "calibrated logistic": GradientBoostedClassifier(**few, **true).fit(X, node > 0.5),
        "calibrated rules": RuleSetClassifier(simplicity=0.05, **true).fit(X, groups),
        "calibrated c45": C45Classifier(max_depth=3, **true).fit(X, groups),
        "id3": ID3Classifier(max_depth=4, tie_class=AWKWARD[3]).fit(X, y),
        "c45": C45Classifier(confidence=None, max_depth=7, costs=costs).fit(X, y),
        "cart": CARTClassifier(max_depth=7, class_weight="balanced", costs=costs).fit(X, y),
        "fractional subsets": CARTClassifier(missing="fractional", max_depth=6).fit(X, amounts > 0),
        "regression": CARTRegressor(max_depth=6).fit(X, amounts),
        "fractional regression": CARTRegressor(missing="fractional", max_depth=6).fit(X, amounts),
    }


def awkward_rows():
    """Rows for all the awkward models. Some hold infinities where sums and lines read."""
    X = awkward_table()[0]
    X["b + 'c'"] = np.random.default_rng(5).normal(size=len(X))
    X.loc[::7, "node"], X.loc[::5, "b + 'c'"] = np.inf, np.inf
    return with_missing(X)


@cache
def reference_models(name):
    table = reference_tables.load(name)
    models = [
        CARTRegressor(min_samples_leaf=5),
        CARTRegressor(leaf="linear"),
        GradientBoostedRegressor(n_estimators=5),
        CHAIDRegressor(),
    ]
    if name in reference_tables.CLASSIFICATION:
        models = [
            ID3Classifier(max_depth=6),
            C45Classifier(),
            CARTClassifier(max_depth=6),
            CARTClassifier(oblique=True, max_depth=3),
            RuleSetClassifier(),
            CHAIDClassifier(),
            BoostedC45Classifier(trials=2, max_depth=4),
            GradientBoostedClassifier(n_estimators=2, max_depth=3),
        ]
    return [model.fit(table.X, table.y) for model in models]


def deep_model(kind):
    """Alternating classes make a tree peel off one row at a time."""
    X = pd.DataFrame({"x": np.arange(61.0)})
    return kind().fit(X, np.arange(61) % 2), X


def wide_model(kind, n_rows=4_200):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(n_rows, 2)), columns=["a", "b"])
    return kind().fit(X, random.integers(0, 3, n_rows)), X
