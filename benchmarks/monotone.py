"""Accuracy under monotone constraints: python -m benchmarks.monotone TABLE ...

Each table is a CSV file with a numeric or two-class target in its last column. Its four numeric
features that correlate most with the target are constrained in the direction of that correlation.
Every figure is the AUC or R² in five-fold cross-validation, as a percentage.
"""

import argparse
from contextlib import suppress
from pathlib import Path

import pandas as pd
from sklearn import ensemble, tree
from sklearn.model_selection import KFold, cross_val_score

import dtengine

N_CONSTRAINED = 4
CART = {"min_samples_leaf": 20}
FOREST = {"n_estimators": 50, "min_samples_leaf": 3}
BOOSTING = {"n_estimators": 100, "max_depth": 6, "learning_rate": 0.1}


def models(kind, directions):
    given = {"monotonic_cst": directions, "random_state": 0}
    yield "CART", getattr(dtengine, f"CART{kind}")(**CART, **given)
    yield "scikit-learn's tree", getattr(tree, f"DecisionTree{kind}")(**CART, **given)
    yield "forest", getattr(dtengine, f"RandomForest{kind}")(**FOREST, **given)
    yield "scikit-learn's forest", getattr(ensemble, f"RandomForest{kind}")(**FOREST, **given)
    boosting = getattr(dtengine, f"GradientBoosted{kind}")
    yield "boosting", boosting(**BOOSTING, early_stopping_rounds=None, **given)
    with suppress(ImportError):
        import lightgbm

        more = {"monotone_constraints": directions, "num_leaves": 64, "n_jobs": 1, "verbose": -1}
        yield "LightGBM", getattr(lightgbm, f"LGBM{kind}")(**BOOSTING, **more)


def scores_on(path):
    table = pd.read_csv(path)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    kind, scoring = ("Classifier", "roc_auc") if y.nunique() == 2 else ("Regressor", "r2")
    y = y if kind == "Regressor" else (y == y.max()).astype(int)
    correlations = X.select_dtypes("number").corrwith(y, method="spearman")
    strongest = correlations[correlations.abs().nlargest(N_CONSTRAINED).index]
    X = pd.get_dummies(X, dtype=float)  # so that every model sees the same features
    directions = [(1 if strongest[name] > 0 else -1) if name in strongest else 0 for name in X]
    folds = KFold(5, shuffle=True, random_state=0)
    return {
        name: 100 * cross_val_score(model, X.to_numpy(float), y, cv=folds, scoring=scoring).mean()
        for name, model in models(kind, directions)
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    found = {path.name.split(".")[0]: scores_on(path) for path in parser.parse_args().tables}
    scores = pd.DataFrame(found).T
    scores.loc["mean"] = scores.mean()
    print(scores.round(1).to_string())


if __name__ == "__main__":
    main()
