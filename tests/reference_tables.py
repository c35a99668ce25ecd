"""The tables that J48 and rpart were run on, with their results."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).parent / "reference"
DATA = Path(__file__).parent.parent / "data"


@dataclass
class Reference:
    results: dict
    X: pd.DataFrame
    y: pd.Series
    X_test: pd.DataFrame
    y_test: pd.Series


@cache
def load(name):
    results = json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))
    folder = FOLDER if (FOLDER / f"{name}.csv").exists() else DATA
    table = pd.read_csv(folder / f"{name}.csv").drop(columns=results["ignore"])
    test = table.iloc[results["test_rows"]]
    train = table if results["train_on_all"] else table.drop(index=test.index)
    target = results["target"]
    return Reference(
        results, train.drop(columns=target), train[target], test.drop(columns=target), test[target]
    )


def example(name):
    """A table of data/ as (X, y), without the watermelons' id."""
    table = pd.read_csv(DATA / f"{name}.csv").drop(columns="编号", errors="ignore")
    return table.iloc[:, :-1], table.iloc[:, -1]


ALL = sorted(path.stem for path in FOLDER.glob("*.json"))
CLASSIFICATION = [name for name in ALL if load(name).results["task"] == "classification"]
