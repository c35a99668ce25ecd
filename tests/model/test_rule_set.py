"""A rule set's answer for rows with gaps, against a plain reading of its model file."""

import json

import numpy as np
import pandas as pd
import pytest

from dtengine import RuleSetClassifier
from dtengine.estimators.saving import from_json, to_json
from dtengine.explain.row_path import explain_row
from dtengine.export.scored import read_for_model, scored_table
from tests import reference_tables
from tests.export.running import RUNNERS, assert_agrees, with_missing
from tests.store.test_sample_models import document_of

SAID = {"rules": "meets rule", "tree": "comes from the tree", "default": "the default class"}


class Oracle:
    """One row at a time, as docs/reference/model-file.md tells it."""

    def __init__(self, estimator):
        document = json.loads(to_json(estimator))
        self.columns, self.model = document["columns"], document["model"]
        [tree] = self.model["trees"]
        self.nodes, conditions = tree["nodes"], tree["conditions"]
        self.stats = np.reshape(self.nodes["stats"], (len(self.nodes["id"]), -1))
        listed = iter(zip(conditions["codes"], conditions["sides"], strict=True))
        splits = zip(
            *map(conditions.get, ["kind", "column", "threshold"]),
            [dict(next(listed) for _ in range(n)) for n in conditions["n_codes"]],
            strict=True,
        )
        self.splits = {i: next(splits) for i, n in enumerate(self.nodes["n_conditions"]) if n}

    def branch(self, node, row):
        """A number, "gap", or "unlisted" for a known category that the split does not name."""
        kind, index, threshold, sides = self.splits[node]
        value, categories = row[self.columns[index]["name"]], self.columns[index]["categories"]
        if pd.isna(value) or (categories and value not in categories):
            return "gap"
        if kind == "threshold":
            return int(value > threshold)
        code = categories.index(value)
        return code if kind == "multiway" else sides.get(code, "unlisted")

    def tree(self, node, row):
        branch = self.branch(node, row) if node in self.splits else None
        children = [i for i, parent in enumerate(self.nodes["parent"]) if parent == node]
        if branch in ("gap", "unlisted"):
            return sum(self.nodes["share"][child] * self.tree(child, row) for child in children)
        for child in children:
            if self.nodes["branch"][child] == branch:
                return self.tree(child, row)
        shares = self.stats[0] / self.stats[0].sum()
        return (self.stats[node] + shares) / (self.stats[node].sum() + 1)

    def answer(self, row):
        rules, width, votes, is_open = self.model["rules"], self.stats.shape[1], [], False
        conditions = iter(rules["conditions"])
        for label, support, errors, n in zip(
            *map(rules.get, ["label", "support", "errors", "n_conditions"]), strict=True
        ):
            pairs = [
                (self.branch(self.nodes["parent"][node], row), self.nodes["branch"][node])
                for node in [next(conditions) for _ in range(n)]
            ]
            is_open |= all(found in (needed, "gap") for found, needed in pairs)
            if all(found == needed for found, needed in pairs):
                sure = (support - errors + 1) / (support + 2)
                votes.append(
                    [sure if c == label else (1 - sure) / (width - 1) for c in range(width)]
                )
        if votes:
            return "rules", np.mean(votes, axis=0)
        return ("tree", self.tree(0, row)) if is_open else ("default", self.model["default"])


def random_case(seed):
    """Some letters are rare, so that deep splits do not name them all."""
    random, n = np.random.default_rng(seed), 300
    odds = 0.6 ** np.arange(8)
    X = pd.DataFrame({name: random.normal(size=n).round(1) for name in "ab"})
    for name in "cd":
        X[name] = random.choice(list("stuvwxyz"), n, p=odds / odds.sum())
    y = (X.a > 0.3) * 1 + ((X.b > 0) & X.c.isin(list("svy"))) + ((X.a < 0) & X.d.isin(list("tw")))
    y = y.mask(random.random(n) < 0.1, 0)
    model = RuleSetClassifier(
        simplicity=[0.05, 0.5][seed % 2],
        categories="grouped" if seed % 3 else "multiway",
        class_weight=None if seed % 4 else "balanced",
        costs=None if seed % 5 else {(1, 0): 3},
    )
    model.fit(X.mask(random.random(X.shape) < 0.05 * (seed % 3)), y)
    return model, with_missing(X[:100].assign(c=random.choice(list("stuvwxyz"), 100)), seed=seed)


def test_the_model_and_its_exports_answer_as_the_oracle():
    sources = set()
    for seed in range(12):
        (model, X), module = random_case(seed), {}
        rows = X.to_dict("records")
        decided_by, expected = zip(*map(Oracle(model).answer, rows), strict=True)
        sources.update(zip(decided_by, X.isna().any(axis=1), strict=True))
        np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-12)
        exec(model.to_python(), module)
        found = [[*module["predict_proba"](row).values()] for row in rows]
        np.testing.assert_allclose(found, expected, atol=1e-12)
        for run in RUNNERS:
            assert_agrees(run(model, X), model, X)
        scored = scored_table(model.model_, read_for_model(model.model_, X.to_csv(index=False)))
        by_tree = [source == "tree" for source in decided_by]
        assert scored["rule"].str.contains("the tree").tolist() == by_tree[: len(scored)]
        for row, source, shares in [*zip(rows, decided_by, expected, strict=True)][::10]:
            path = explain_row(model.model_, row)
            np.testing.assert_allclose(path.estimate, shares, atol=1e-12)
            assert SAID[source] in " ".join(path.reasons)
    assert sources >= {("rules", True), ("tree", True), ("default", True), ("default", False)}


def test_a_known_category_that_a_split_does_not_name_is_no_gap():
    document = document_of("rules")
    model = from_json(json.dumps(document))
    X = pd.DataFrame({"humidity": [80, 80, 80], "outlook": ["rain", "hail", None]})
    by_tree = 0.2 * 1.5 / 2 + 0.8 * 0.5 / 6
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], [0.4, by_tree, by_tree])
    document["model"]["default"] = [0.4, 0.6]
    for run in RUNNERS:
        assert run(from_json(json.dumps(document)), X) == ["yes", "no", "no"]


@pytest.mark.parametrize("name", reference_tables.CLASSIFICATION)
def test_a_blank_row_gets_about_the_class_shares(name):
    table = reference_tables.load(name)
    model = RuleSetClassifier().fit(table.X, table.y)
    shares = table.y.value_counts(normalize=True)[model.classes_]
    np.testing.assert_allclose(
        model.predict_proba(with_missing(table.X)[-1:])[0], shares, atol=0.02
    )


@pytest.mark.parametrize("name", ["breast_cancer_wisconsin", "penguins", "soybean"])
def test_half_blank_rows_get_no_more_confidence_than_they_earn(name):
    table = reference_tables.load(name)
    model = RuleSetClassifier().fit(table.X, table.y)
    X, y = pd.concat([table.X_test] * 10), np.tile(table.y_test, 10)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.5)
    claimed = model.predict_proba(X).max(axis=1)
    assert claimed.max() < 1 and claimed.mean() < model.score(X, y) + 0.03
