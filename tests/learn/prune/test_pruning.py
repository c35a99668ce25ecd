"""Each pruner against its definition."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtengine import C45Classifier, CARTClassifier, CARTRegressor, Edit, ID3Classifier
from dtengine.learn.dataset import Dataset
from dtengine.learn.presets import PRESETS
from dtengine.learn.prune.complexity import Complexities
from dtengine.learn.sampling import assign_folds, draw
from dtengine.learn.settings import Pruning
from dtengine.learn.trainer import Trainer
from dtengine.model.nodes import Node
from tests import oracle
from tests.random_tables import CLASSIFIERS, ESTIMATORS, quick, random_table, seeds
from tests.reference_tables import ALL, CLASSIFICATION, example, load


@pytest.mark.parametrize("estimator", [CARTClassifier, CARTRegressor])
@quick
@given(seeds, st.sampled_from([0, 0.01, 0.03, 0.1, 0.25]))
def test_cp_gives_the_smallest_subtree_of_least_cost(estimator, seed, cp):
    X, y = random_table(seed, estimator, gaps=0)
    model = estimator(max_depth=4, cp=cp).fit(X, y)
    risk = model.grown_tree_.target.risk(model.grown_tree_.stats)

    def cost(leaves):
        return round(sum(risk[leaf.index] + cp * risk[0] for leaf in leaves), 8), len(leaves)

    best = min(oracle.subtrees(Node(model.grown_tree_)), key=cost)
    assert sorted(model.tree_.ids[model.tree_.is_leaf]) == sorted(leaf.id for leaf in best)


@pytest.mark.parametrize("name", ALL)
def test_the_path_has_rparts_sizes_and_errors(name):
    table = load(name)
    estimator = CARTClassifier if name in CLASSIFICATION else CARTRegressor
    tree = estimator(min_samples_split=20, min_samples_leaf=7).fit(table.X, table.y).tree_
    complexities = Complexities.by_risk(tree)
    alphas = complexities.typical(1000)
    errors = complexities.sum_along(alphas, complexities.risk, np.zeros(len(tree)))
    ours = dict(
        zip(complexities.leaves_along(alphas) - 1, errors / complexities.risk[0], strict=True)
    )
    # rpart's local procedure can list a size that is not on the exact path.
    shared = [(size, error) for _, size, error in table.results["rpart"]["cptable"] if size in ours]
    assert len(shared) >= len(table.results["rpart"]["cptable"]) - 1
    assert [ours[size] for size, _ in shared] == pytest.approx([error for _, error in shared])


@pytest.mark.parametrize("estimator", [CARTClassifier, CARTRegressor])
def test_cross_validation_equals_refitting_in_each_fold(estimator):
    X, y = random_table(5, estimator, n_rows=120, gaps=0)
    data = Dataset.learn(X, y, estimator.task)
    path = Trainer(data, PRESETS["cart"].growth_for(estimator.task)).path(Pruning())
    folds = assign_folds(y.to_numpy() * (estimator is CARTClassifier), 10, seed=0)
    for step in (1, len(path.alpha) // 2, -2):
        losses = np.zeros(120)
        for fold in range(10):
            seen, unseen = folds != fold, folds == fold
            root_risk = data.target.risk(estimator(max_depth=0).fit(X[seen], y[seen]).tree_.stats)[
                0
            ]
            model = estimator(cp=path.alpha[step] * seen.mean() / root_risk).fit(X[seen], y[seen])
            losses[unseen] = data.target.loss(y[unseen].to_numpy(), model.predict(X[unseen]))
        assert path.loss[step] == pytest.approx(losses.mean())
        assert path.standard_error[step] == pytest.approx(losses.std() / 120**0.5)
    best = path.loss.argmin()
    within = path.n_leaves[path.loss <= path.loss[best] + path.standard_error[best]]
    assert estimator(cp="cv").fit(X, y).get_n_leaves() == within.min()


@pytest.mark.parametrize("estimator", [CARTClassifier, CARTRegressor])
@quick
@given(seeds)
def test_reduced_error_gives_the_smallest_subtree_of_least_loss(estimator, seed):
    X, y = random_table(seed, estimator, n_rows=90, gaps=0)
    X = X[["smooth", "steps"]]
    model = estimator(max_depth=3, validation_pruning="post")
    model.fit(X[:60], y[:60], validation=(X[60:], y[60:]))
    grown = model.grown_tree_

    def cost(leaves):
        tree = grown.cut(np.isin(grown.ids, [leaf.id for leaf in leaves]))
        predicted = tree.predict(Dataset.like(tree.columns, tree.target, X[60:], y[60:]).X)
        return round(tree.target.loss(y[60:].to_numpy(), predicted).sum(), 8), len(leaves)

    assert model.get_n_leaves() == len(min(oracle.subtrees(Node(grown)), key=cost))


PRUNINGS = [
    {"cp": "cv"},
    {"cp": 0.03},
    {"ccp_alpha": 0.03},
    {"validation_pruning": "pre"},
    {"validation_pruning": "post"},
    {"confidence": 0.01},
]


@pytest.mark.parametrize("pruning", PRUNINGS, ids=str)
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_any_pruning_works_with_any_algorithm(estimator, pruning):
    if estimator is CARTRegressor and "confidence" in pruning:
        with pytest.raises(TypeError, match="confidence"):
            estimator(**pruning)
        return
    table = load("auto_mpg" if estimator is CARTRegressor else "heart_cleveland")
    model = estimator(**pruning).fit(table.X, table.y)
    assert 1 < model.get_n_leaves() < model.grown_tree_.n_leaves
    assert model.score(table.X_test, table.y_test) > 0.6
    assert set(model.tree_.ids[~model.tree_.is_leaf]) <= set(model.grown_tree_.ids)


@pytest.mark.parametrize("estimator", CLASSIFIERS)
@quick
@given(seeds)
def test_raised_subtrees_hold_the_rows_that_reach_them(estimator, seed):
    X, y = random_table(seed, n_rows=150)
    tree = estimator(confidence=0.1).fit(X, y).tree_
    cells = Dataset.like(tree.columns, tree.target, X, y).X
    for node in Node(tree).walk():
        rows, fractions = tree.rows_at(node.index, cells)
        np.testing.assert_allclose(
            node.stats, np.bincount(y[rows], fractions, y.nunique()), atol=1e-9
        )
    assert len(set(tree.ids)) == len(tree)


def test_conflicting_choices_say_how_to_resolve_them():
    X, y = example("iris")
    with pytest.raises(ValueError, match="cp=None or ccp_alpha=0"):
        CARTClassifier(cp=0.1, ccp_alpha=0.1).fit(X, y)
    with pytest.raises(ValueError, match="set validation_pruning"):
        ID3Classifier().fit(X, y, validation=(X, y))
    with pytest.raises(ValueError, match="categories='subsets' or missing='fractional'"):
        ID3Classifier(missing="surrogates").fit(X, y)


def test_merging_leaves_of_one_class_keeps_the_predictions():
    X, y = example("iris")
    plain, merged = (
        CARTClassifier(max_depth=3, merge_same_class=on).fit(X, y) for on in (False, True)
    )
    assert (plain.get_n_leaves(), merged.get_n_leaves()) == (5, 4)  # two leaves of virginica
    assert list(plain.predict(X)) == list(merged.predict(X))


@pytest.mark.parametrize("pruning", [{"cp": 0.01}, {"confidence": 0.25}])
def test_costs_and_class_weights_change_labels_and_pruning(pruning):
    # One side has 30 positives in 100 and the other none: no split saves a mistake.
    X = pd.DataFrame({"side": ["a"] * 100 + ["b"] * 100})
    y = ["yes"] * 30 + ["no"] * 170
    assert CARTClassifier(**pruning).fit(X, y).get_n_leaves() == 1
    for option in ({"costs": {("yes", "no"): 5}}, {"class_weight": "balanced"}):
        model = CARTClassifier(**pruning, **option).fit(X, y)
        assert list(model.predict(X[99:101])) == ["yes", "no"]
        assert list(Node(model.tree_).counts) == pytest.approx([170, 30])


@pytest.mark.parametrize("estimator", CLASSIFIERS)
@pytest.mark.parametrize("pruning", [*PRUNINGS, {"cp": 1}, {"min_gain": 0.9}], ids=str)
def test_an_edit_outlasts_any_pruning(estimator, pruning):
    X, y = example("heart_cleveland")
    edits = [
        Edit(column="sex"),
        Edit([("sex", 0 if estimator is CARTClassifier else "female")], "age", 50),
    ]
    root = Node(estimator(edits=edits, **pruning).fit(X, y).tree_)
    women = root.children[0]
    assert (root.split.column.name, women.split.column.name, women.split.threshold) == (
        "sex",
        "age",
        50,
    )
    assert root.tree.is_edited.sum() == 2


@pytest.mark.filterwarnings("ignore:Edits that made no split")
def test_an_edit_can_make_a_leaf_and_one_off_the_tree_does_nothing():
    X, y = example("play_tennis")
    model = ID3Classifier().fit(X, y)
    sunny = Node(model.tree_).children[2]
    assert model.path_to(sunny.id) == (("outlook", "sunny"),)
    edits = [Edit(model.path_to(sunny.id)), Edit([("windy", "no")], "humidity")]
    assert "outlook = sunny: no (5/2)" in ID3Classifier(edits=edits).fit(X, y).export_text()
    assert C45Classifier(edits=edits[1:]).fit(X, y).get_n_leaves() == 5


def test_draws_are_stratified_and_repeat():
    strata = np.repeat([0, 1, 2], [80, 19, 1])
    picked = draw(strata, 0.25, seed=1)
    assert list(np.bincount(strata[picked], minlength=3)) == [20, 5, 0]
    assert (picked == draw(strata, 0.25, seed=1)).all()
    assert (picked != draw(strata, 0.25, seed=2)).any()
    assert set(np.bincount(assign_folds(strata, 10, 0)[strata == 0])) == {8}


def test_max_leaves_gives_the_largest_subtree_that_any_cp_would():
    X, y = example("heart_cleveland")
    sizes = {CARTClassifier(cp=cp).fit(X, y).get_n_leaves() for cp in np.geomspace(0.006, 1, 40)}
    for most in range(1, 13):
        expected = max(size for size in sizes if size <= most)
        assert CARTClassifier(max_leaves=most).fit(X, y).get_n_leaves() == expected
