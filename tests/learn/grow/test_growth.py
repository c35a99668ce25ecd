"""Properties of growth, against a brute-force oracle."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtengine import C45Classifier, CARTClassifier, CARTRegressor, ID3Classifier
from dtengine.learn.prune.limits import apply_limits
from dtengine.learn.settings import Limits
from dtengine.model.nodes import Node
from dtengine.model.rows import encode
from dtengine.runtime import threads
from tests import oracle
from tests.random_tables import ESTIMATORS, quick, random_table, seeds, shape_of

SETTINGS = [
    (ID3Classifier, {"criterion": "gain", "min_samples_leaf": 0}),
    (ID3Classifier, {"criterion": "gini", "min_samples_leaf": 0}),
    (ID3Classifier, {"criterion": "gain", "categories": "subsets", "min_samples_leaf": 0}),
    (CARTClassifier, {"criterion": "gini"}),
    (CARTClassifier, {"criterion": "gain"}),
    (CARTRegressor, {}),
    (CARTRegressor, {"categories": "multiway", "missing": "fractional", "min_samples_leaf": 0}),
]


@pytest.mark.parametrize(("estimator", "options"), SETTINGS)
@quick
@given(seeds)
def test_every_split_is_the_best_and_the_earliest(estimator, options, seed):
    X, y = random_table(seed, estimator)
    weights = np.random.default_rng(seed).choice([1, 1, 2, 3.5], len(y)) ** (seed % 2)
    model = estimator(max_depth=3, **options).fit(X, y, sample_weight=weights)
    tree = model.tree_
    for node in Node(tree).walk():
        if node.split is None:
            continue
        rows, fractions = tree.rows_at(node.index, encode(tree.columns, X))
        given = y[rows], weights[rows] * fractions, model.criterion, model.categories == "multiway"
        gains = pd.Series(
            {name: oracle.best_gain(X[name][rows], *given) for name in X}, dtype=float
        )
        assert tree.gain[node.index] == pytest.approx(gains.max(), abs=1e-9)
        assert node.split.column.name == gains.index[gains > gains.max() - 1e-11][0]


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    ("criterion", "n_classes"),
    [("squared_error", 0), ("gini", 2), ("gini", 4), ("gain", 2), ("gain", 4), ("gain", 10)],
)
def test_the_cuts_that_a_scan_skips_could_not_have_won(criterion, n_classes, is_weighted):
    """Scans skip long runs of one value, and stretches that are far from the best cut so far."""
    random, count = np.random.default_rng(n_classes), 160
    base = random.normal(size=count)
    noisy = [base + random.normal(size=count) for _ in range(5)]
    X = pd.DataFrame(
        {
            "smooth": noisy[0],
            "mostly_lowest": np.maximum(noisy[1], 1).round(1),
            "mostly_highest": np.minimum(noisy[2], -0.5).round(1),
            "counted": np.where(random.random(count) < 0.1, np.nan, noisy[3].round().clip(0)),
            "closer": (noisy[4] + base) / 2,
        }
    )
    y = pd.qcut(base, n_classes, labels=False) if n_classes else base
    weights = random.choice([0.5, 1, 3], count) if is_weighted else np.ones(count)
    model = (CARTClassifier if n_classes else CARTRegressor)(criterion=criterion, max_depth=1)
    gains = {name: oracle.best_gain(X[name], y, weights, criterion, False) for name in X}
    for names in [*([name] for name in X), [*X], [*X][::-1]]:
        rows = X[names].assign(constant=1.0)  # CART drops a row whose values are all missing
        tree = model.fit(rows, y, sample_weight=weights).tree_
        assert tree.gain[0] == pytest.approx(max(gains[name] for name in names), abs=1e-9)


@pytest.mark.parametrize("criterion", ["gini", "gain"])
@quick
@given(seeds, st.integers(1, 12))
def test_the_best_cut_respects_the_leaf_size(criterion, seed, min_leaf):
    X, y = random_table(seed, n_rows=40, gaps=0)
    for name in ("smooth", "steps"):
        tree = (
            CARTClassifier(criterion=criterion, min_samples_leaf=min_leaf).fit(X[[name]], y).tree_
        )
        expected = oracle.best_gain(X[name], y, np.ones(40), criterion, False, min_leaf)
        assert tree.gain[0] == pytest.approx(expected or 0, abs=1e-9)
        assert tree.size.min() >= min_leaf


@pytest.mark.parametrize("estimator", ESTIMATORS)
@quick
@given(seeds)
def test_weight_is_conserved_and_routing_retraces_growth(estimator, seed):
    X, y = random_table(seed, estimator, gaps=0.2)
    weights = np.random.default_rng(seed).uniform(1, 3, len(y))
    tree = estimator().fit(X, y, sample_weight=weights).tree_
    ended = np.zeros(len(tree))
    for found in tree.map_leaf_assignments(
        lambda found: found, encode(tree.columns, X), as_trained=True
    ):
        np.add.at(ended, found.nodes, weights[found.rows] * found.fractions)
    assert ended.sum() == pytest.approx(weights.sum())
    np.testing.assert_allclose(tree.sum_of_children(tree.weight) + ended, tree.weight)
    # Only rpart's rule for a tied majority leaves a row at a split.
    assert not tree.is_fractional or not ended[~tree.is_leaf].any()


@pytest.mark.parametrize("estimator", ESTIMATORS)
@quick
@given(seeds, st.sampled_from([None, 0, 1, 3]), st.integers(2, 20), st.sampled_from([0, 0.05, 0.2]))
def test_cutting_equals_regrowing(estimator, seed, depth, min_split, min_gain):
    X, y = random_table(seed, estimator)
    limited = estimator(max_depth=depth, min_samples_split=min_split, min_gain=min_gain).fit(X, y)
    cut = apply_limits(estimator().fit(X, y).grown_tree_, Limits(depth, min_split, min_gain))
    assert shape_of(cut) == shape_of(limited.grown_tree_)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@quick
@given(seeds)
def test_row_order_changes_nothing(estimator, seed):
    X, y = random_table(seed, estimator)
    order = np.random.default_rng(seed).permutation(len(y))
    one, other = estimator().fit(X, y), estimator().fit(X.iloc[order], y.iloc[order])
    assert shape_of(one.tree_) == shape_of(other.tree_)
    assert [n.splits for n in Node(one.tree_).walk()] == [
        n.splits for n in Node(other.tree_).walk()
    ]


@pytest.mark.parametrize("estimator", ESTIMATORS)
@quick
@given(seeds, st.sampled_from([1e-12, 0.37, 1e15]))
def test_units_change_nothing(estimator, seed, factor):
    X, y = random_table(seed, estimator, gaps=0)
    scaled = X.assign(smooth=X.smooth * factor, steps=(X.steps + 100) * factor)
    trees = (estimator().fit(table, y).grown_tree_ for table in (X, scaled))
    assert shape_of(next(trees), False) == shape_of(next(trees), False)


@quick
@given(seeds)
def test_the_targets_units_and_offset_change_nothing(seed):
    X, y = random_table(seed, CARTRegressor)
    y = (y * 10).round()
    splits = [
        [node.split for node in Node(CARTRegressor().fit(X, target).tree_).walk()]
        for target in (y, y * 1e-9, y + 1e9)
    ]
    assert splits[0] == splits[1] == splits[2]


@pytest.mark.parametrize("estimator", ESTIMATORS)
@settings(quick, max_examples=5)
@given(seeds)
def test_thread_count_changes_nothing(estimator, seed):
    X, y = random_table(seed, estimator, n_rows=300)
    trees = []
    for count in ("1", "4"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(threads, "WORTH_THREADS", 0)
            patch.setattr(threads, "WORTH_PARTS", 0)
            patch.setenv("DTENGINE_THREADS", count)
            trees.append(estimator().fit(X, y).tree_)
    assert np.array_equal(trees[0].stats, trees[1].stats)
    assert all(map(np.array_equal, trees[0].conditions, trees[1].conditions))


def test_each_of_many_categories_goes_to_its_own_group():
    codes = np.tile(np.arange(150), 3)
    X, y = pd.DataFrame({"c": [f"{code:03}" for code in codes]}), codes % 7 < 3
    tree = CARTClassifier().fit(X, y).tree_
    assert sorted(tree.stats[1:].tolist()) == [[0, y.sum()], [(~y).sum(), 0]]


@quick
@given(seeds)
def test_tripling_the_weights_changes_nothing_in_cart(seed):
    X, y = random_table(seed, n_rows=80)
    model = CARTClassifier(min_samples_split=10, min_samples_leaf=3, cp="cv")
    plain = model.fit(X, y).predict_proba(X)
    np.testing.assert_allclose(
        model.fit(X, y, sample_weight=np.full(80, 3)).predict_proba(X), plain
    )


@pytest.mark.parametrize("estimator", [ID3Classifier, C45Classifier, CARTClassifier])
@quick
@given(seeds)
def test_a_whole_weight_is_so_many_rows(estimator, seed):
    X, y = random_table(seed, gaps=0)
    counts = np.random.default_rng(seed).integers(1, 4, len(y))
    copies = np.repeat(np.arange(len(y)), counts)
    weighted, repeated = estimator().fit(X, y, counts), estimator().fit(X.iloc[copies], y[copies])
    assert shape_of(weighted.grown_tree_) == shape_of(repeated.grown_tree_)


def test_weights_that_add_up_to_one_still_grow_c45():
    X, y = random_table(1, n_rows=200)
    shares = C45Classifier().fit(X, y, sample_weight=np.full(200, 1 / 200))
    np.testing.assert_allclose(shares.predict_proba(X), C45Classifier().fit(X, y).predict_proba(X))


@pytest.mark.parametrize("estimator", [ID3Classifier, CARTClassifier])
def test_xor_is_learnt_through_a_split_without_gain(estimator):
    X = pd.DataFrame({"a": list("ffttfftt"), "b": [0, 1] * 4})
    y = (X.a == "t") ^ (X.b == 1)
    assert list(estimator().fit(X, y).predict(X)) == list(y)


def test_the_heuristic_for_many_categories_finds_a_planted_grouping():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 40, 4000)
    y = np.where(codes % 3 == 0, rng.choice([0, 1], 4000), rng.choice([2, 3], 4000))
    X = pd.DataFrame({"code": codes.astype(str)})
    split = Node(CARTClassifier(max_depth=1).fit(X, y).tree_).split
    assert {int(code) for code in split.groups[0]} == set(range(0, 40, 3))


@pytest.mark.parametrize("criterion", ["gini", "gain"])
@pytest.mark.parametrize("spread", [0, 1, 12])
def test_the_best_cut_among_many_classes_is_that_of_brute_force(criterion, spread):
    random = np.random.default_rng(spread)
    x = np.sort(random.random(400))
    y, weight = (
        (x * 20 + random.integers(0, 15, 400)).astype(int),
        10 ** (spread * random.random(400)),
    )

    def weighted_impurity(rows):
        totals = np.bincount(y[rows], weight[rows])
        shares = totals[totals > 0] / totals.sum()
        return totals.sum() * shares @ (1 - shares if criterion == "gini" else -np.log2(shares))

    after = [weighted_impurity(x <= at) + weighted_impurity(x > at) for at in x[:-1]]
    tree = CARTClassifier(criterion=criterion, max_depth=1).fit(x[:, None], y, weight).tree_
    assert tree.gain[0] * weight.sum() == pytest.approx(
        weighted_impurity(x >= 0) - min(after), 1e-9
    )
