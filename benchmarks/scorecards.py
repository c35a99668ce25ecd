"""The accuracy and size of a scorecard, beside LightGBM, EBM, FIGS and logistic regression.

pip install lightgbm interpret-core imodels
python -m benchmarks.scorecards TABLE... [--models scorecard LightGBM ...]

The target is each table's last column. A score is the AUC or R² in points, as the mean over three
folds of at most 6,000 rows. With over two classes, the AUC is the mean of each against the rest.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import dtengine

MAX_ROWS, MAX_CLASSES, MIN_CLASS_ROWS = 6_000, 20, 10


def scorecard(X, y, is_numeric, **settings):
    kind = dtengine.ScorecardRegressor if is_numeric else dtengine.ScorecardClassifier
    model = kind(**settings).fit(X, y)
    return model, model.n_terms_


def plain_card(X, y, is_numeric):
    return scorecard(X, y, is_numeric, slopes=False, pairs=False)


def lightgbm(X, y, is_numeric):
    from lightgbm import LGBMClassifier, LGBMRegressor

    kind = LGBMRegressor if is_numeric else LGBMClassifier
    model = kind(n_estimators=200, learning_rate=0.05, n_jobs=1, verbose=-1).fit(X, y)
    return model, sum(tree["num_leaves"] for tree in model.booster_.dump_model()["tree_info"])


def ebm(X, y, is_numeric):
    """With two outer bags in place of fourteen, which would take seven times as long."""
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    kind = ExplainableBoostingRegressor if is_numeric else ExplainableBoostingClassifier
    model = kind(outer_bags=2, n_jobs=1).fit(X, y)
    return model, sum(np.count_nonzero(scores) for scores in model.term_scores_)


def figs(X, y, is_numeric):
    from imodels import FIGSClassifier, FIGSRegressor

    model = (FIGSRegressor if is_numeric else FIGSClassifier)(max_rules=20).fit(X, y)
    return model, model.complexity_


def linear(X, y, is_numeric):
    last = Ridge() if is_numeric else LogisticRegression(max_iter=1_000)
    return make_pipeline(StandardScaler(), last).fit(X, y), last.coef_.size


# Each returns the fitted model and its size: lines, leaves, table cells, splits or coefficients.
MODELS = {
    "scorecard": scorecard,
    "plain": plain_card,
    "LightGBM": lightgbm,
    "EBM": ebm,
    "FIGS": figs,
    "linear": linear,
}


def measure(name, table):
    """The model's mean score and mean size."""
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    is_numeric = y.dtype.kind in "fi" and y.nunique() > MAX_CLASSES
    if not is_numeric:  # every fold needs every class
        is_common = y.map(y.value_counts()) >= MIN_CLASS_ROWS
        X, y = X[is_common], y[is_common]
    y = y.to_numpy() if is_numeric else pd.factorize(y, sort=True)[0]
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    if name in ("FIGS", "linear"):
        X = pd.DataFrame(SimpleImputer().fit_transform(pd.get_dummies(X, dtype=float)))
        X = X.rename(columns=str)
    folds, found = (KFold if is_numeric else StratifiedKFold)(3, shuffle=True, random_state=0), []
    for train, test in folds.split(X, y):
        model, size = MODELS[name](X.iloc[train], y[train], is_numeric)
        if is_numeric:
            score = r2_score(y[test], model.predict(X.iloc[test]))
        else:
            probabilities = model.predict_proba(X.iloc[test])
            score = roc_auc_score(np.eye(y.max() + 1)[y[test]], probabilities)
        found.append((100 * score, size))
    return np.mean(found, axis=0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--models", nargs="+", choices=list(MODELS), default=list(MODELS))
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"| table | {' | '.join(given.models)} |")
    for path in given.tables:
        table = pd.read_csv(path).head(MAX_ROWS)
        cells = ("{:.1f} ({:,.0f})".format(*measure(name, table)) for name in given.models)
        print(f"| {path.name.split('.')[0]} | {' | '.join(cells)} |", flush=True)
