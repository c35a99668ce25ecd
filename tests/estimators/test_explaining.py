"""What a notebook asks of a fitted estimator."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from dtengine import (
    BoostedC45Classifier,
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    GradientBoostedClassifier,
    ID3Classifier,
    RuleSetClassifier,
    load_model,
)
from dtengine.runtime.errors import DataError
from tests.random_tables import random_table

MODELS = [C45Classifier(), CARTClassifier(), CARTRegressor(), BoostedC45Classifier(trials=3)]


def fitted(estimator):
    X, y = random_table(3, CARTClassifier if is_classifier(estimator) else CARTRegressor, 80, 0.15)
    return clone(estimator).fit(X, y), X, y


def numbers(is_class):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4)).astype(np.float32).astype(float)
    y = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=300) / 2
    return X, (y > 0 if is_class else y), rng.uniform(0.5, 2, 300)


@pytest.mark.parametrize("estimator", MODELS, ids=repr)
def test_the_values_add_up_to_the_answer_also_after_saving(estimator, tmp_path):
    model, X, _y = fitted(estimator)
    values = model.shap_values(X)
    answers = model.predict_proba(X) if is_classifier(model) else model.predict(X)
    assert values.shape == (*X.shape, *answers.shape[1:])
    np.testing.assert_allclose(model.expected_value_ + values.sum(axis=1), answers, atol=1e-12)
    model.save(tmp_path / "model.json")
    np.testing.assert_allclose(load_model(tmp_path / "model.json").shap_values(X), values, 0, 1e-12)


def test_a_boosted_classifiers_values_add_up_to_log_odds():
    X, y, _weight = numbers(True)
    model = GradientBoostedClassifier(n_estimators=4).fit(X, y)
    chances = model.predict_proba(X)
    total = model.expected_value_ + model.shap_values(X).sum(axis=1)
    np.testing.assert_allclose(total, np.log(chances / (1 - chances)))


def test_what_a_model_lacks_is_refused_with_the_reason():
    model, X, _y = fitted(RuleSetClassifier())
    assert not hasattr(model, "expected_value_")
    assert not hasattr(model, "cost_complexity_pruning_path")
    why = model.explain(X.iloc[0])
    assert "no SHAP values" in str(why)
    for ask in model.shap_values, model.decision_path, model.plot_shap, lambda X: why.plot():
        with pytest.raises(DataError, match="ule"):
            ask(X)
    for name in "shap_values", "decision_path", "explain", "plot_shap":
        with pytest.raises(NotFittedError):
            getattr(CARTClassifier(), name)(X)


@pytest.mark.parametrize("estimator", MODELS, ids=repr)
def test_every_form_of_a_row_is_explained_as_it_is_predicted(estimator):
    model, X, _y = fitted(estimator)
    predicted, values = model.predict(X), model.shap_values(X)
    for at in range(4):
        row, expected = X.iloc[at], values[at]
        if is_classifier(model):
            expected = expected[:, list(model.classes_).index(predicted[at])]
        for form in row, row.dropna().to_dict(), row.tolist(), X.iloc[[at], ::-1], row.to_numpy():
            why = model.explain(form)
            assert why.prediction == predicted[at]
            np.testing.assert_allclose(why.shap_values[X.columns], expected, atol=1e-9)


def test_a_row_that_is_not_one_is_refused():
    model, X, _y = fitted(CARTClassifier())
    for row, why in (X, "one row"), ([1, 2], "2 features"), ({"x": 1}, "none of the model's"):
        with pytest.raises(ValueError, match=why):
            model.explain(row)


def test_an_explanation_prints_its_sum_and_keeps_names_as_text():
    """For y = a and b on a fair table, the values are ±3/8 and ±1/8."""
    X = pd.DataFrame({"<b>a": list("nnyy"), "b": list("nyny")})
    why = ID3Classifier().fit(X, pd.Series(list("nnny"), name="both")).explain(["n", "y"])
    lines = [line.strip() for line in str(why).splitlines()]
    assert lines[0] == "both: n"
    assert lines[-4:] == [
        "0.75  expected value",
        "+0.375  <b>a = n",
        "-0.125  b = y",
        "1  this row",
    ]
    assert "<b>a" not in why._repr_html_() + why.plot().to_json().replace("\\u003c", "<")
    bars = why.plot().data[1]
    np.testing.assert_allclose([bars.base, bars.x], [[0.75, 1.125], [0.375, -0.125]])


@pytest.mark.parametrize("is_class", [True, False])
def test_paths_and_pruning_equal_scikit_learns(is_class):
    X, y, weight = numbers(is_class)
    kinds = (CARTClassifier, DecisionTreeClassifier), (CARTRegressor, DecisionTreeRegressor)
    ours, theirs = (kind(max_depth=4, min_samples_leaf=12) for kind in kinds[not is_class])
    one, other = (model.cost_complexity_pruning_path(X, y, weight) for model in (ours, theirs))
    np.testing.assert_allclose(one.ccp_alphas, other.ccp_alphas)
    np.testing.assert_allclose(one.impurities, other.impurities)
    assert not hasattr(ours, "model_")
    one, other = (model.fit(X, y, weight).decision_path(X) for model in (ours, theirs))
    assert ((one @ one.T) != (other @ other.T)).nnz == 0  # the nodes are numbered differently
    assert one[np.arange(len(X)), ours.apply(X)].all()


@pytest.mark.parametrize("estimator", [C45Classifier(), CARTClassifier(), ID3Classifier()])
def test_each_alpha_of_the_path_gives_its_tree(estimator):
    _model, X, y = fitted(estimator)
    path = estimator.cost_complexity_pruning_path(X, y)
    trees = [clone(estimator).set_params(ccp_alpha=alpha).fit(X, y) for alpha in path.ccp_alphas]
    assert [tree.get_n_leaves() for tree in trees] == path.n_leaves.tolist()


def test_the_path_is_that_of_the_tree_before_later_pruning():
    X, y, _weight = numbers(True)
    model = CARTClassifier(validation_pruning="post").fit(X, y)
    assert model.cost_complexity_pruning_path(X, y).n_leaves[0] == model.grown_tree_.n_leaves


def test_a_divided_row_passes_every_node_that_a_part_of_it_does():
    model, X, _y = fitted(C45Classifier())
    tree, paths = model.tree_, model.decision_path(X).toarray()
    for node, node_id in enumerate(tree.ids):
        rows = tree.rows_at(node, model._encode(X), as_trained=False)[0]
        assert np.flatnonzero(paths[:, node_id] == 1).tolist() == sorted(set(rows))
    model, X, _y = fitted(BoostedC45Classifier(trials=3))
    paths, starts = model.decision_path(X)
    assert paths.shape == (len(X), starts[-1])
    assert paths[np.arange(len(X))[:, None], starts[:-1] + model.apply(X)].toarray().all()


@pytest.mark.parametrize("estimator", [C45Classifier(class_weight="balanced"), CARTRegressor()])
def test_the_figures_show_the_models_numbers(estimator):
    model, X, y = fitted(estimator)
    np.testing.assert_allclose(
        model.plot_importance().data[0].x, np.sort(model.feature_importances_)[::-1]
    )
    assert max(model.plot_split_scores(X, y).data[0].x) == model.split_scores(X, y).score.max()
    assert max(model.plot_pruning(X, y).data[2].x) >= model.get_n_leaves()
    values = model.shap_values(X).reshape(*X.shape, -1)[:, :, -1]
    for figure, axis, expected in [
        (model.plot_shap(X), "x", values[:, values.any(axis=0)]),
        (model.plot_shap(X, "smooth"), "y", values[:, 0]),
    ]:
        drawn = np.concatenate([trace[axis] for trace in figure.data])
        np.testing.assert_allclose(np.sort(drawn), np.sort(expected, axis=None), atol=1e-9)


def test_the_pruning_figure_names_its_loss_and_keeps_groups_together():
    """Each row has five copies, which folds that ignore the groups would find in training."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(60), 5)
    X, y = rng.normal(size=(60, 2))[groups], rng.integers(0, 2, 60)[groups]
    model = CARTClassifier().fit(X, y)
    leaky, honest = (max(model.plot_pruning(X, y, groups=g).data[3].y) for g in (None, groups))
    assert honest < 0.75 < leaky
    figure = CARTClassifier(risk="brier").fit(X, y).plot_pruning(X, y)
    assert figure.layout.yaxis.title.text == "Brier score"


def test_plotly_and_python_pptx_wait_until_they_are_needed():
    code = (
        "import sys; from dtengine import CARTClassifier; assert 'plotly' not in sys.modules; "
        "import dtengine.ui.tabs.export.export_tab; assert 'pptx' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_kept_explainer_follows_a_new_fit_and_stays_out_of_copies():
    X, model = np.arange(40.0)[:, None], CARTRegressor()
    for y in (X[:, 0], -X[:, 0]):
        total = model.fit(X, y).shap_values(X)[:, 0] + model.expected_value_
        np.testing.assert_allclose(total, model.predict(X))
    assert "_explainer" not in model.__getstate__()
