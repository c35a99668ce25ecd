"""Segments, gains, stability and shuffling, against SciPy, scikit-learn and counting by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import brier_score_loss, roc_curve
from sklearn.tree import DecisionTreeClassifier

import dtengine
from dtengine import C45Classifier, CARTClassifier, CARTRegressor, DataError, ID3Classifier
from dtengine.evaluate import segments
from dtengine.evaluate.gains import Gains
from dtengine.evaluate.importance import permutation_importance
from dtengine.evaluate.stability import stabilities_of, times_drawn
from dtengine.learn.dataset import Dataset
from dtengine.learn.presets import PRESETS
from dtengine.model.nodes import Node
from dtengine.runtime.memo import Memo
from dtengine.study.choices import Choices
from dtengine.study.findings import gains_of, rows_under, segments_of
from dtengine.study.setup import Setup


def customers(n=600, gaps=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"age": rng.random(n), "noise": rng.random(n), "plan": rng.choice([*"abc"], n)}
    )
    chance = 0.05 + 0.45 * (X.age > 0.6) + 0.3 * (X.plan == "a")
    y = pd.Series(np.where(rng.random(n) < chance, "yes", "no"), name="left")
    return X.mask(rng.random(X.shape) < gaps), y


def fitted(frame, **choices):
    setup = Setup(frame, Choices(target="left", **choices), Memo())
    study = setup.study()
    return study, study.fit(setup.config())


@pytest.mark.parametrize("kind", [CARTClassifier, C45Classifier])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_rates_are_those_of_the_rows_that_apply_sends(kind, gaps):
    X, y = customers(gaps=gaps)
    model = kind(max_depth=3, class_weight="balanced").fit(X, y)
    found, by_leaf = model.segments(X, y), (y == "yes").groupby(model.apply(X))
    assert found.rate.is_monotonic_decreasing
    assert found.rows.to_dict() == by_leaf.size().to_dict()
    for leaf, rows in by_leaf:
        low, high = stats.binomtest(rows.sum(), len(rows)).proportion_ci(method="wilson")
        expected = [rows.mean(), low, high, rows.mean() / (y == "yes").mean()]
        assert found.loc[leaf, ["rate", "low", "high", "lift"]].tolist() == pytest.approx(expected)
    caught = by_leaf.sum()[found.index].cumsum() / (y == "yes").sum()
    assert found.captured.tolist() == pytest.approx(caught.tolist())


def test_means_have_t_intervals_and_a_signed_quantity_has_no_lift():
    X = customers()[0]
    y = X.age + np.random.default_rng(1).normal(size=len(X))
    model = CARTRegressor(max_depth=2, min_samples_leaf=5).fit(X, y)
    found = model.segments(X, y)
    for leaf, rows in y.groupby(model.apply(X)):
        expected = stats.ttest_1samp(rows, 0).confidence_interval()
        assert found.loc[leaf, ["low", "high"]].tolist() == pytest.approx([*expected])
    assert found.lift.isna().all()


def test_weights_move_rates_but_their_scale_moves_nothing():
    X, y = customers()
    model, weight = CARTClassifier(max_depth=2).fit(X, y), np.arange(len(y)) % 3 + 1
    found, repeated = model.segments(X, y, sample_weight=weight), X.index.repeat(weight)
    assert found.rate.tolist() == pytest.approx(
        model.segments(X.loc[repeated], y[repeated]).rate.tolist()
    )
    assert found.low.tolist() == pytest.approx(
        model.segments(X, y, "yes", weight * 100).low.tolist()
    )
    assert found.rows.sum() == len(y)


def test_test_rows_can_contradict_the_ranking_but_not_change_it():
    X = pd.DataFrame({"group": np.repeat([*"abcde"], 100)})

    def outcomes(*positives):
        return np.concatenate([np.arange(100) < each for each in positives])

    y, later = outcomes(90, 80, 70, 40, 5), outcomes(90, 60, 30, 42, 5)
    found = CARTClassifier().fit(X, y).segments(X, y, True, test=(X, later))
    assert found.test_rate.tolist() == [0.9, 0.6, 0.3, 0.42, 0.05]
    assert found.verdict.tolist() == [
        *(segments.HOLDS, segments.FELL_BUT_HIGH, segments.FELL, segments.UNSURE, segments.HOLDS)
    ]


@pytest.mark.parametrize(
    ("training", "test", "verdict"),
    [
        ((144, 3000), (108, 1000), "Higher, but still below average"),
        ((20, 20), (5, 6), "Holds up"),
        ((8, 20), (80, 100), "Higher than in training"),
        ((4, 10), (130, 200), "Above the average"),
        ((44, 100), (22, 50), "Near the average"),
    ],
)
def test_a_verdict_says_what_happened_to_the_rate(training, test, verdict):
    def rows(positives, size):  # beside a large segment whose rate is 42%
        X = pd.DataFrame({"group": ["a"] * size + ["b"] * 5000})
        return X, np.append(np.arange(size) < positives, np.arange(5000) < 2100)

    X, y = rows(*training)
    found = ID3Classifier().fit(X, y).segments(X, y, True, test=rows(*test))
    assert found.set_index("rule").verdict["group = a"] == verdict


def test_copies_narrow_no_interval():
    rows = np.arange(40)

    def interval(copies):
        groups = np.repeat(rows, copies)
        placed = segments.AssignedRows(
            groups * 0, 1.0 * (groups < 10), np.ones(len(groups)), groups
        )
        found = segments.Figures.of(placed, np.array([0]), 1, is_rate=True)
        return found.low[0], found.high[0]

    assert interval(5) == pytest.approx(stats.binomtest(10, 40).proportion_ci(method="wilson"))


def test_a_row_that_stops_above_the_leaves_has_a_segment():
    X, y = pd.DataFrame({"x": [1.0, 2, 3, 4]}), [0, 0, 1, 1]
    found = CARTClassifier().fit(X, y).segments(X.mask(X == 4), y)
    assert found.rule[0] == "x is missing"
    assert found.rows.sum() == 4


def test_an_unknown_class_is_refused():
    X, y = customers()
    with pytest.raises(ValueError, match="no, yes"):
        CARTClassifier(max_depth=1).fit(X, y).segments(X, y, positive="Yes")


def test_a_study_counts_its_own_rows_and_lists_those_without_a_target_too():
    X, y = customers()
    study, fit = fitted(X.assign(left=y.mask(y.index < 30)))
    found = segments_of(study, fit, "yes")
    assert found.training.rows.tolist() == fit.tree.n_rows[found.nodes].tolist()
    assert found.test.total.sum() == (y[study.test_rows] == "yes").sum()
    assert len(rows_under(study, Node(fit.tree))[0]) == len(X)
    sizes = [len(rows_under(study, child)[0]) for child in Node(fit.tree).children]
    assert sum(sizes) == len(X) > max(sizes)


def test_many_trees_have_gains_but_no_segments():
    X, y = customers()
    boosting = next(name for name, each in PRESETS.items() if "rounds" in each.family.views)
    study, fit = fitted(X.assign(left=y), algorithm=boosting)
    with pytest.raises(DataError, match="many trees"):
        segments_of(study, fit, "yes")
    assert gains_of(study, fit, "yes").rows.sum() == len(study.test_rows)


def test_gains_agree_with_the_roc_curve_and_with_counting():
    rng = np.random.default_rng(0)
    chance, weight = rng.random(500).round(2), rng.integers(1, 4, 500)
    is_positive = rng.random(500) < chance
    gains = Gains.of(chance, is_positive, weight)
    recall = roc_curve(is_positive, chance, sample_weight=weight, drop_intermediate=False)[1]
    assert gains.captured == pytest.approx(recall)
    taken, found = chance >= 0.7, gains.at_least(0.7)
    rate = np.average(is_positive[taken], weights=weight[taken])
    assert (found.rows, found.rate) == pytest.approx((taken.sum(), rate))
    bands = gains.calibration()
    assert (len(bands.rows), bands.rows.sum()) == (10, 500)
    assert ((bands.low < bands.predicted) & (bands.predicted < bands.high)).sum() >= 8


def test_class_weights_do_not_bend_the_probabilities():
    X, y = customers()
    balanced = Choices().but_about("left", balanced=True).by_target
    study, fit = fitted(X.assign(left=y), by_target=balanced)
    bands = gains_of(study, fit, "yes", "training").calibration(most_bands=1000)
    assert bands.predicted == pytest.approx(bands.observed)


def test_costs_amount_to_elkans_cutoff():
    X, y = customers()
    model = CARTClassifier(max_depth=1, costs={("yes", "no"): 4}).fit(X, y)
    assert model.model_.target.cutoff_for(1) == pytest.approx(1 / (1 + 4))


def test_each_resample_chooses_as_scikit_learn_does_below_the_same_split():
    X, y = customers(1000)
    X = X.assign(plan=X.plan.eq("a") * 1.0).astype("float32").astype(float)
    node = Node(CARTClassifier(max_depth=2).fit(X, y).model_).children[0]
    data = Dataset.learn(X, y, "classification")
    [found] = stabilities_of([node], data, PRESETS["cart"].growth, 7)
    root, expected = node.parent.split, []
    for number in range(len(found.chosen)):
        drawn = X.iloc[np.arange(len(X)).repeat(times_drawn(np.arange(len(X)), 7, number))]
        drawn = drawn[drawn[root.column.name] <= root.threshold]
        stump = DecisionTreeClassifier(max_depth=1).fit(drawn, y[drawn.index]).tree_
        expected.append(X.columns[stump.feature[0]])
    assert [each.column.name for each in found.chosen] == expected
    assert found.share == expected.count(node.split.column.name) / len(expected)


def test_a_true_threshold_is_steady_and_a_split_of_noise_is_not():
    X, y = customers(2000)
    X = X.drop(columns="plan").assign(other=np.random.default_rng(2).random(len(X)))
    root = Node(CARTClassifier(max_depth=2).fit(X, y).model_)
    data, growth = Dataset.learn(X, y, "classification"), PRESETS["cart"].growth
    steady, noise = stabilities_of([root, root.children[0]], data, growth, 0)
    assert steady.share == 1
    assert steady.threshold_ranges == [pytest.approx((0.6, 0.6), abs=0.03)]
    assert noise.share < 0.8


def test_a_group_is_drawn_whole():
    groups = np.arange(60) // 3
    times = times_drawn(groups, 0, 0).reshape(20, 3)
    assert (times == times[:, :1]).all()
    assert times.sum() == 60 > np.count_nonzero(times)


def test_shuffling_costs_what_pairing_every_row_with_every_value_does():
    X, y = (each[:200] for each in customers())
    X = X.drop(columns="plan")
    model, is_yes = CARTClassifier(max_depth=1).fit(X, y), y == "yes"
    found = permutation_importance(model.model_, X.to_numpy(), is_yes.to_numpy(), np.ones(200), 0)
    chance = model.predict_proba(X)[:, 1]
    assert found.error == pytest.approx(brier_score_loss(is_yes, chance))
    paired = ((chance[:, None] - is_yes.to_numpy()) ** 2).mean()
    assert found.columns == [0]
    assert found.rises.mean() == pytest.approx(paired - found.error, abs=0.01)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("RandomForestClassifier", {"n_estimators": 5, "missing": "surrogates"}),
        ("RandomForestRegressor", {"n_estimators": 5}),
        ("GradientBoostedClassifier", {"n_estimators": 3}),
        ("BoostedC45Classifier", {"trials": 3}),
    ],
)
def test_shuffling_an_ensemble_costs_what_it_costs_tree_by_tree(name, settings, monkeypatch):
    """The oracle sends every row through every tree, without the ensemble's kernels."""
    monkeypatch.setattr("dtengine.evaluate.importance.CELLS_IN_CACHE", 400)  # three blocks of rows
    X, y = customers(300, gaps=0.15)
    y = (y == "yes") * 1 + (X.noise > 0.8)
    estimator = getattr(dtengine, name)(**settings).fit(X, y)
    model, encoded = estimator.model_, np.array(estimator._encode(X))

    def error_of(rows):
        *_, estimates = model.staged_estimates(rows)
        if "Regressor" in name:
            return np.mean((estimates[:, 0] - y) ** 2) ** 0.5
        return np.mean(((estimates - np.eye(3)[y]) ** 2).sum(axis=1))

    found = permutation_importance(model, encoded, y.to_numpy(), np.ones(300), 0)
    assert found.error == pytest.approx(error_of(encoded)) and sorted(found.columns) == [0, 1, 2]
    random = np.random.RandomState(0)
    for column, rises in zip(found.columns, found.rises, strict=True):
        for rise in rises:
            shuffled = encoded.copy()
            shuffled[:, column] = random.permutation(encoded[:, column])
            assert found.error + rise == pytest.approx(error_of(shuffled))
