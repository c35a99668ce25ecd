"""A figure that is shown in two places is the same in both, and its working leads to it."""

import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from sklearn.linear_model import LinearRegression

from dtengine import C45Classifier, CARTRegressor, Edit, draw_test_rows, read_table
from dtengine.evaluate.pruning_score import path_metric
from dtengine.explain.notation import PLAIN
from dtengine.explain.splits.by_hand import score_by_hand, table_by_hand, what_it_gives_up
from dtengine.explain.working.arithmetic import branch_rows, candidate_working
from dtengine.model.nodes import Node
from tests.random_tables import quick, random_table, seeds
from tests.study.posing import fitted, pose
from tests.ui.harness import Page

DATA = Path(__file__).parents[2] / "data"


def training_accuracies(setup):
    """For each size: on the pruning path, and of the tree that a click on that point gives."""
    study, fit = fitted(setup)
    path = fit.trainer.path(fit.config.pruning)
    score = path_metric(fit.tree.target, "error", False)[1]
    curve = score(path.training_loss)
    for n_leaves, on_curve in zip(path.n_leaves.tolist(), curve, strict=True):
        clicked = study.fit(setup.config(cp=None, max_leaves=n_leaves))
        evaluation = study.evaluate(clicked, "training")
        yield n_leaves, on_curve, np.mean(evaluation.predicted == evaluation.actual)


def test_watermelons_with_missing_values_score_on_the_curve_as_they_are_predicted():
    melons = read_table(DATA / "watermelon_2_alpha.csv")
    setup = pose(melons, melons.columns[-1], "c45", method="complexity")
    found = {n_leaves: scores for n_leaves, *scores in training_accuracies(setup)}
    assert found[7] == pytest.approx([14 / 17, 14 / 17])


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
@pytest.mark.parametrize("seed", range(4))
def test_each_training_point_is_the_score_of_the_tree_that_it_prunes_to(algorithm, seed):
    X, y = random_table(seed, n_rows=60, gaps=0.25)
    frame = X.assign(y=y.astype(str))
    setup = pose(frame, algorithm=algorithm, method="complexity", risk="error", scoring="none")
    for _n_leaves, on_curve, counted in training_accuracies(setup):
        assert on_curve == pytest.approx(counted)


@quick
@given(seeds)
def test_the_editor_scores_each_features_best_split_as_the_grower_did(seed):
    X, y = random_table(seed, n_rows=80)
    settings = [{}, {"criterion": "gain"}, {"criterion": "gini"}, {"categories": "grouped"}]
    search = C45Classifier(**settings[seed % 4]).fit(X, y)._search(X, y, 0, None)
    for offer in search.candidates:
        if offer.split:
            assert score_by_hand(search, offer.table, offer.column) == pytest.approx(
                offer.score, abs=1e-9
            )


def test_two_cuts_by_hand_pay_for_every_pair_of_thresholds():
    """Twelve values leave nine thresholds with two rows on each side."""
    X, y = pd.DataFrame({"x": np.arange(12.0)}), [*"aaaabbbbcccc"]
    search = C45Classifier(criterion="gain").fit(X, y)._search(X, y, 0, None)
    table = table_by_hand(search, Edit((), "x", (3, 7)), 0)
    expected = math.log2(3) - math.log2(9 * 8 / 2) / 12
    assert score_by_hand(search, table, 0) == pytest.approx(expected)


def test_a_threshold_that_loses_by_its_penalty_is_said_to_lose():
    heart = read_table(DATA / "heart_cleveland.csv")
    fit = fitted(pose(heart, heart.columns[-1], "c45", is_example=True))[1]
    node = Node(fit.tree, fit.tree.index_of(4))
    search = fit.search(node)
    offer = search.candidate_on("max_heart_rate", node)
    loss = search.candidates[search.winner].score - offer.score
    assert f"That is {loss:.4g} lower" in what_it_gives_up(search, offer.table, offer.column)


@pytest.mark.parametrize("seed", range(4))
def test_the_squared_errors_of_linear_leaves_lead_to_the_decrease(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.normal(size=200), "b": rng.normal(size=200)})
    y, weight = X.a.abs() * 3 + X.b + rng.normal(0, 0.3, 200), rng.choice([1, 2], 200)
    X["kind"] = rng.choice([*"pqr", None], 200)
    model = CARTRegressor(leaf="linear").fit(X, y, weight)
    search = model._search(X, y, 0, weight)

    def squared_error(rows):
        given = X.loc[rows, ["a", "b"]], y[rows], weight[rows]
        return weight[rows] @ (y[rows] - LinearRegression().fit(*given).predict(given[0])) ** 2

    for offer in search.candidates:
        values, split = X[offer.split.column.name], offer.split
        is_first = (
            values.isin(split.groups[0]) if values.name == "kind" else values <= split.threshold
        )
        parts = values.notna(), is_first, values.notna() & ~is_first
        whole, first, second = expected = [squared_error(part.to_numpy()) for part in parts]
        rows = branch_rows(offer, model.tree_)[1][:3]
        assert [float(row[-1].replace(",", "")) for row in rows] == pytest.approx(
            expected, abs=1e-3
        )
        decrease = (whole - first - second) / weight.sum()
        assert offer.table.error_decrease == pytest.approx(decrease)
        *_, last = candidate_working(search, offer, PLAIN).values()
        assert float(last[-1].rpartition("= ")[2]) == pytest.approx(offer.score, abs=1e-4)
        assert offer.score in (0, pytest.approx(decrease, rel=1e-5))


def test_the_cost_complexity_table_starts_from_the_tree_that_reduced_error_pruning_cut():
    page = Page("heart_cleveland").set("algorithm", "cart").set("method", "reduced_error")
    text = page.tab("Pruning").unfold("weakest_links").text
    n_grown_on = re.search(r"Grown on (\d+) rows", text)[1]
    assert f"where N = {n_grown_on}." in text
    assert "The current tree is not one of these points" in text


@pytest.mark.parametrize(
    "target",
    [
        lambda rng: rng.normal(size=200),
        lambda rng: rng.integers(0, 120, 200),
        lambda rng: rng.integers(0, 3, 200),
        lambda rng: rng.choice(["a", "b", None], 200),
        lambda rng: np.where(rng.random(200) < 0.2, np.nan, rng.normal(size=200)),
    ],
)
def test_the_drawn_test_rows_are_the_dashboards_for_any_target(target):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=200), "y": target(rng)})
    is_test = draw_test_rows(frame.y)
    assert is_test.sum() == pytest.approx(frame.y.count() / 4, abs=1)
    assert frame.index[is_test].tolist() == pose(frame, scoring="random").study().test_rows.tolist()


def test_stratifying_by_numbers_that_all_differ_brings_a_warning():
    with pytest.warns(UserWarning, match="Only 0 of 200 rows"):
        draw_test_rows(np.arange(200.0), stratify=True)
