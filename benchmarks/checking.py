"""How often `check` passes rows from the same source, and how often `predict` warns about them.

    python -m benchmarks.checking TABLE...

The target is each table's last column. A model is trained on half of the rows. 200 new rows are
drawn from the other half, and 200,000 are drawn from it with replacement. With `--noise N`, N
features of noise are added.
"""

import argparse
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import dtengine

MODELS = {
    "unpruned": ("CART", {}),
    "pruned": ("CART", {"cp": "cv"}),
    "forest": ("RandomForest", {"n_estimators": 20}),
    "boosting": ("GradientBoosted", {"n_estimators": 30}),
}
SMALL_FILES_PER_MODEL = 5


def measure(table: pd.DataFrame, name: str, n_draws: int, counts: Counter[str]) -> None:
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    family, parameters = MODELS[name]
    task = "Regressor" if y.dtype.kind in "if" and y.nunique() > 20 else "Classifier"
    for seed in range(n_draws):
        random = np.random.default_rng([seed, len(name)])
        training, rest = np.array_split(random.permutation(len(table)), 2)
        model = getattr(dtengine, family + task)(**parameters)
        model.fit(X.iloc[training], y.iloc[training])
        files = [random.permutation(rest)[:200] for _ in range(SMALL_FILES_PER_MODEL)]
        for rows in [*files, random.choice(rest, 200_000)]:
            report = model.check(X.iloc[rows], y.iloc[rows])
            counts[f"{len(rows):,} rows"] += 1
            counts[f"{len(rows):,} rows failed"] += not report.ok
            if not report.ok:
                print(f"  {name}, {len(rows):,} rows: {report.findings[0][-150:]}")
        leaves = model.apply(X.iloc[rest]).reshape(len(rest), -1)[:, 0]
        segments = [rest[leaves == leaf] for leaf in np.unique(leaves)[:20]]
        for rows in [*segments, *rest[:20, None], *np.array_split(rest, 5)]:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                model.predict(X.iloc[rows])
            counts["subsets"] += 1
            counts["subsets warned"] += bool(caught)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--draws", type=int, default=3, help="training sets for each model")
    parser.add_argument("--noise", type=int, default=0)
    arguments, total = parser.parse_args(), Counter[str]()
    for path in arguments.tables:
        table, counts = pd.read_csv(path), Counter[str]()
        noise = np.random.default_rng(0).lognormal(size=(len(table), arguments.noise))
        table = pd.concat([pd.DataFrame(noise).add_prefix("noise "), table], axis=1)
        for name in MODELS:
            measure(table, name, arguments.draws, counts)
        print(path.name, dict(counts), flush=True)
        total.update(counts)
    print("total", dict(total))


if __name__ == "__main__":
    main()
