"""What the explanations say is what the grower and the pruners did."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from sklearn import metrics

from dtengine import CARTClassifier, DataError, read_table
from dtengine.draw.node_charts import distribution
from dtengine.evaluate.differences import differs_beyond_noise, first_difference
from dtengine.evaluate.metrics import BALANCED_ACCURACY, MAE, R_SQUARED, RMSE
from dtengine.evaluate.regions import decision_regions
from dtengine.explain.splits import reasons
from dtengine.explain.splits.steps import growth_steps, pruning_steps
from dtengine.explain.working import arithmetic
from dtengine.learn import slider_stops
from dtengine.learn.config import ModelConfig
from dtengine.learn.dataset import Dataset
from dtengine.learn.presets import PRESETS
from dtengine.learn.prune.cross_validation import complexity_stops
from dtengine.learn.settings import Limits, Pruning
from dtengine.model.nodes import Node
from dtengine.study.plan import Holdout, Problem
from dtengine.study.study import Study
from tests.random_tables import quick, random_table, seeds, shape_of
from tests.reference_tables import DATA

ALL_ROWS = Holdout("none")
PRUNINGS = [
    Pruning(confidence=0.25),
    Pruning(cp=0.02),
    Pruning(cp="cv"),
    Pruning(stop_by_validation=True),
    Pruning(Limits(4), reduced_error="prune_ties"),
]


def study_of(table, holdout=ALL_ROWS, task="classification"):
    frame = read_table(DATA / f"{table}.csv") if isinstance(table, str) else table
    columns = [name for name in frame.columns[:-1] if name not in ("编号", "name", "id")]
    return Study(frame, Problem(frame.columns[-1], task, tuple(columns)), holdout)


def fit_of(study, algorithm, pruning=None):
    preset = PRESETS[algorithm]
    return study.fit(
        ModelConfig(
            preset.growth_for(study.problem.task), pruning or preset.pruning, (), preset.family
        )
    )


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart", "oblique"])
@quick
@given(seeds)
def test_the_search_at_a_node_finds_the_split_that_it_has(algorithm, seed):
    X, y = random_table(seed)
    study = study_of(X.assign(y=y))
    fit = fit_of(study, algorithm, Pruning(Limits(3)))
    for node in Node(fit.tree).walk():
        if node.split:
            search = fit.search(node)
            offer = search.candidates[search.winner]
            assert search.data.columns[offer.column].name == node.split.column.name
            measure = (
                offer.table.gini_decrease if algorithm in ("cart", "oblique") else offer.table.gain
            )
            assert measure == pytest.approx(fit.tree.gain[node.index], abs=1e-9)


def value_of(formula):
    """Works out a line of plain arithmetic that this package wrote."""
    formula = re.sub(r"([\d./]+) log₂ ([\d./]+)", r"\1*log2(\2)", formula)
    formula = formula.replace("log₂ ", "log2(").replace("×", "*").replace("²", "**2")
    formula = re.sub(r"log2\((\d+)/([\d.]+)$", r"log2(\1)/\2", formula)
    return eval(formula, {"log2": math.log2})


@pytest.mark.parametrize(
    ("table", "algorithm", "task"),
    [
        ("watermelon_2_alpha", "id3", "classification"),
        ("watermelon_2_alpha", "cart", "classification"),
        ("penguins", "c45", "classification"),
        ("auto_mpg", "cart", "regression"),
        ("heart_cleveland", "gradient", "classification"),
    ],
)
def test_every_formula_adds_up_to_the_value_beside_it(table, algorithm, task):
    study = study_of(table, task=task)
    fit = fit_of(study, algorithm).member(0)
    n_checked = 0
    for node in (Node(fit.tree), Node(fit.tree).children[1]):
        search = fit.search(node)
        for offer in filter(lambda offer: offer.split, search.candidates):
            for lines in arithmetic.candidate_working(search, offer, arithmetic.PLAIN).values():
                for _, formula, value in (
                    line.split(" = ")
                    for line in lines
                    if line.count(" = ") == 2 and ", H" not in line and "…" not in line
                ):
                    assert value_of(formula) == pytest.approx(float(value), abs=4e-4, rel=2e-3)
                    n_checked += 1
    assert n_checked >= 20


def test_the_working_shows_the_books_numbers():
    study = study_of("watermelon_2_alpha")
    fit = fit_of(study, "id3")
    search = fit.search(Node(fit.tree))
    text = str(arithmetic.candidate_working(search, search.candidates[3], arithmetic.PLAIN))
    assert all(part in text for part in ("ρ = 15/17", "7/15", "5/15", "3/15", "= 0.4236"))


def test_c45_says_why_it_rejects_a_column():
    study = study_of("watermelon_3")
    fit = fit_of(study, "c45")
    search = fit.search(Node(fit.tree))
    statuses = dict(search.scores()["status"])
    assert (statuses["纹理"], statuses["色泽"]) == ("best", "below average gain")
    assert "below the average gain" in reasons.why_not(search.candidates[0], search)


@pytest.mark.parametrize(
    ("pruning", "says"),
    [
        (Pruning(Limits(max_depth=0)), "maximum depth"),
        (Pruning(Limits(min_split=400)), "rows needed to split"),
        (Pruning(Limits(min_gain=0.9)), "minimum gain"),
        (Pruning(cp=1), "justify the extra leaves"),
    ],
)
def test_a_leaf_names_the_rule_that_made_it(pruning, says):
    study = study_of("penguins")
    fit = fit_of(study, "cart", pruning)
    root = Node(fit.tree)
    assert says in reasons.why_leaf(root, fit.search(root), fit.trainer, pruning)


@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
@pytest.mark.parametrize("pruning", PRUNINGS)
def test_the_steps_end_at_the_final_tree(algorithm, pruning):
    fit = fit_of(study_of("heart_cleveland"), algorithm, pruning)
    steps = pruning_steps(fit.trainer, pruning)
    assert len(steps[0]().before) > len(fit.tree)
    assert shape_of(steps[-1]().after) == shape_of(fit.tree)
    growing = growth_steps(fit.trainer, pruning)
    assert [int((~step().after.is_leaf).sum()) for step in growing[:4]] == list(
        range(min(4, len(growing)))
    )


def test_each_stop_of_a_slider_changes_the_tree():
    study = study_of("breast_cancer_wisconsin")
    fit = fit_of(study, "cart")
    extent = slider_stops.SliderRanges(fit.tree, len(study.data), usual=0)
    sliders = [
        [Pruning(Limits(max_depth=depth)) for depth in slider_stops.depths(extent)],
        [Pruning(Limits(min_gain=gain)) for gain in slider_stops.gains(extent)],
        [Pruning(Limits(min_split=size)) for size in slider_stops.split_sizes(extent)],
        [Pruning(cp=cp) for cp in complexity_stops(fit.trainer.complexities(Pruning())).values()],
    ]
    for stops in sliders:
        assert len({fit.trainer.tree(pruning).n_leaves for pruning in stops}) == len(stops) > 3


def test_two_trees_part_where_their_rows_do():
    study = study_of("iris")
    id3, c45 = (fit_of(study, name, Pruning(Limits(1))).tree for name in ("id3", "cart"))
    assert first_difference(id3, c45, study.data.X) is None  # ≤ 2.45 and < 2.45
    study = study_of("watermelon_3")
    one, _ = first_difference(fit_of(study, "id3").tree, fit_of(study, "cart").tree, study.data.X)
    assert one.depth == 0


def test_noise_is_not_a_winner():
    scores = np.array([0.8, 0.9] * 5)
    assert not differs_beyond_noise(scores, scores[::-1] - 0.02)
    assert differs_beyond_noise(scores, scores - np.linspace(0.04, 0.06, 10))


def test_scores_agree_with_scikit_learn():
    study = study_of("heart_cleveland", Holdout())
    evaluation = study.evaluate(fit_of(study, "c45"))
    pair = evaluation.actual, evaluation.predicted
    assert (evaluation.confusion == metrics.confusion_matrix(*pair)).all()
    assert evaluation.precision == pytest.approx(metrics.precision_score(*pair, average=None))
    assert BALANCED_ACCURACY.of(evaluation) == pytest.approx(metrics.balanced_accuracy_score(*pair))
    study = study_of("auto_mpg", Holdout(), "regression")
    evaluation = study.evaluate(fit_of(study, "cart"))
    for ours, theirs in (
        (RMSE, metrics.root_mean_squared_error),
        (MAE, metrics.mean_absolute_error),
        (R_SQUARED, metrics.r2_score),
    ):
        assert ours.of(evaluation) == pytest.approx(theirs(evaluation.actual, evaluation.predicted))


@pytest.mark.parametrize("pruning", PRUNINGS)
@pytest.mark.parametrize("algorithm", ["id3", "c45", "cart"])
def test_test_rows_never_shape_the_tree(algorithm, pruning):
    frame, holdout = read_table(DATA / "penguins.csv"), Holdout("picked", test_rows="100-200")
    spoilt = frame.copy()
    spoilt.loc[99:199, ["island", "bill_length_mm", "species"]] = ["Atlantis", 43.21, "Emperor"]
    trees = []
    for table in (frame, spoilt):
        study = Study(table, replace(study_of(frame).problem, balanced=True), holdout)
        trees.append(shape_of(fit_of(study, algorithm, pruning).tree))
    assert trees[0] == trees[1]


def test_cross_validation_scores_each_row_once_by_a_tree_that_lacks_it():
    rng = np.random.default_rng(0)
    study = study_of(
        pd.DataFrame({"x": rng.random(120), "y": rng.integers(0, 2, 120)}), Holdout("folds")
    )
    evaluation = study.evaluate(fit_of(study, "cart"))
    assert list(evaluation.rows) == list(range(120))
    assert (
        evaluation.mean(evaluation.actual == evaluation.predicted) < 0.7
    )  # the tree itself is perfect


@pytest.mark.parametrize("text", ["", "1 2\n3", "1 2", "1 -2\n3 4", "words"])
def test_the_calculator_refuses_what_is_no_table(text):
    with pytest.raises(DataError):
        arithmetic.read_counts(text)


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("1,200 300\n400 1,100", [[1200, 300], [400, 1100]]),
        ("1,200, 300\n(400; 1,100.5)", [[1200, 300], [400, 1100.5]]),
        ("105,39\n34，125", [[105, 39], [34, 125]]),
        ("1,200,300\n4,5,6", [[1, 200, 300], [4, 5, 6]]),
    ],
)
def test_the_calculator_tells_thousands_from_separate_counts(text, counts):
    assert arithmetic.read_counts(text)["split 1"].branches.tolist() == counts


def test_the_gain_of_counts_with_thousands():
    [table] = arithmetic.read_counts("1,200 300\n400 1,100").values()
    assert table.gain == pytest.approx(0.2175, abs=5e-5)


@pytest.mark.parametrize("text", ["1,200,300\n4,500,600", "1,5 2,5\n3 4", "1,000\n3,4"])
def test_the_calculator_refuses_a_comma_that_can_be_read_two_ways(text):
    with pytest.raises(DataError, match="a comma may separate two counts"):
        arithmetic.read_counts(text)


@pytest.mark.parametrize(("weight", "title"), [(None, "rows"), ("w", "weight")])
def test_a_histogram_calls_weights_weights(weight, title):
    frame = pd.DataFrame({"x": range(10), "w": 10.0, "y": list("aaaaaaabbb")})
    problem = Problem("y", "classification", ("x",), weight=weight, balanced=True)
    study = Study(frame, problem, ALL_ROWS)
    fit = fit_of(study, "cart")
    search = fit.search(Node(fit.tree))
    assert distribution(search, search.candidates[0]).layout.yaxis.title.text == title


def test_regions_hold_other_columns_at_the_commonest_or_the_chosen_value():
    X = pd.DataFrame({"x": np.arange(60.0), "y": np.arange(60.0) % 7, "kind": list("aab") * 20})
    y = (X.kind == "b") & (X.x >= 30)
    model, data = CARTClassifier().fit(X, y).model_, Dataset.learn(X, y, "classification")
    assert not decision_regions(model, data, 0, 1).predicted.any()
    found = decision_regions(model, data, 0, 1, {2: 1})
    assert found.predicted[:, found.axes[0] > 32].all()
    assert not found.predicted[:, found.axes[0] < 29].any()
