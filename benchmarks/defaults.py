"""Scores the default models on real tables, with and without common hazards, beside LightGBM.

    python -m benchmarks.defaults [--draws N] TABLE...

The target must be each table's last column. Each draw fits on a random half of the rows and scores
the other half: by AUC for classes, and by R² for a numeric target. Our models have the dashboard's
starting settings, and LightGBM its own defaults. It is left out if it is not installed.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score

from dtengine import read_table
from dtengine.runtime.memo import Memo
from dtengine.study.choices import Choices
from dtengine.study.setup import Setup

MAX_ROWS = 6_000
FIRST_TREE, ONE_SE = "First tree", "1-SE rule"
MODELS = {
    FIRST_TREE: ("cart", {}),
    ONE_SE: ("cart", {"cv_rule": "one_se"}),
    "ctree": ("ctree", {}),
    "Forest": ("forest", {}),
    "Gradient boosting": ("gradient", {}),
}


def with_noise_categories(n_categories):
    def add(frame, random):
        offices = [f"office {number}" for number in random.integers(n_categories, size=len(frame))]
        return frame.assign(office=pd.Categorical(offices))

    return add


def with_telling_missing_values(frame, random):
    """Adds a feature of pure noise, which is missing more often where the target is high."""
    ranks = pd.Series(pd.factorize(frame.iloc[:, -1], sort=True)[0]).rank(pct=True)
    is_missing = random.random(len(frame)) < np.where(ranks > 0.5, 0.5, 0.1)
    return frame.assign(declared=np.where(is_missing, np.nan, random.normal(size=len(frame))))


def with_survey_weights(frame, random):
    return frame.assign(survey_weight=20 * random.lognormal(0, 0.5, len(frame)))


HAZARDS = {
    "None": lambda frame, random: frame,
    "A noise feature of 20 categories": with_noise_categories(20),
    "A noise feature of 300 categories": with_noise_categories(300),
    "Missing values that depend on the target": with_telling_missing_values,
    "Survey weights of about 20": with_survey_weights,
}


def score(actual, estimates, task):
    if task == "regression":
        return 100 * r2_score(actual, estimates[:, 0])
    labels = [label for label in np.unique(actual).astype(int) if label < estimates.shape[1]]
    return 100 * np.mean([roc_auc_score(actual == each, estimates[:, each]) for each in labels])


def lightgbm_estimates(study):
    try:
        import lightgbm
    except ImportError:
        return None
    data, X = study.data, study.encode(study.test_rows)
    is_regression = study.problem.task == "regression"
    kind = lightgbm.LGBMRegressor if is_regression else lightgbm.LGBMClassifier
    categorical = np.flatnonzero(data.n_unordered).tolist()
    weight = data.own_weight / data.own_weight.mean()
    model = kind(verbose=-1, n_jobs=1)
    model.fit(data.X, data.outcome, sample_weight=weight, categorical_feature=categorical)
    return model.booster_.predict(X)[:, None] if is_regression else model.predict_proba(X)


def results(frame, target, seed):
    """The task, score and number of leaves of each model."""
    weight = "survey_weight" if "survey_weight" in frame else None
    settings = {"scoring": "random", "test_share": 0.5, "seed": seed}
    added = {name: True for name in ("office", "declared") if name in frame}
    setup = Setup(frame, Choices(target, weight, columns=added, settings=settings), Memo())
    study = setup.study()
    for name, (algorithm, changes) in MODELS.items():
        # The raw estimates are scored, so calibrating them would only take time.
        fit = study.fit(replace(setup.config(algorithm, **changes), calibrate=False))
        actual = study.evaluate(fit).actual
        estimates = fit.model.estimate(study.encode(study.test_rows))
        yield name, setup.task, score(actual, estimates, setup.task), fit.tree.n_leaves
    if (estimates := lightgbm_estimates(study)) is not None:
        yield "LightGBM", setup.task, score(actual, estimates, setup.task), np.nan


def measure(paths, n_draws, hazards):
    records = []
    for path in paths:
        table, name = read_table(path).head(MAX_ROWS), Path(path).name.split(".")[0]
        for seed in range(n_draws):
            for hazard in hazards:
                frame = HAZARDS[hazard](table, np.random.default_rng(seed))
                found = results(frame, table.columns[-1], seed)
                records += [(name, hazard, *each) for each in found]
    return pd.DataFrame(records, columns=["table", "hazard", "model", "task", "score", "leaves"])


def print_table(heading, rows):
    print(f"\n| {heading} | {' | '.join(rows.columns)} |\n|{' --- |' * (rows.shape[1] + 1)}")
    for name, cells in rows.iterrows():
        print(f"| {name} | {' | '.join(cells)} |")


def report(found):
    def means(rows, index, values="score"):
        return rows.pivot_table(values, index, "model", sort=False)

    clean = found[found.hazard == "None"]
    for task, rows in clean.groupby("task"):
        scores, leaves = means(rows, "table"), means(rows, "table", "leaves")
        scores.loc["**Mean**"], leaves.loc["**Mean**"] = scores.mean(), leaves.mean()
        cells = scores.map("{:.1f}".format)
        for model in FIRST_TREE, ONE_SE:
            cells[model] += leaves[model].map(" ({:.0f})".format)
        print_table("R²" if task == "regression" else "AUC", cells)
    by_hazard = means(found, "hazard")
    print_table("Hazard", (by_hazard - by_hazard.loc["None"]).drop("None").map("{:+.1f}".format))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--no-hazards", action="store_true")
    arguments = parser.parse_args()
    report(
        measure(arguments.tables, arguments.draws, ["None"] if arguments.no_hazards else HAZARDS)
    )
