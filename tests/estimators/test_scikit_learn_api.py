import pickle

import pytest
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from dtengine import (
    CARTClassifier,
    CARTRegressor,
    CHAIDClassifier,
    CHAIDRegressor,
    ConditionalTreeClassifier,
    ConditionalTreeRegressor,
    Edit,
    ID3Classifier,
    RandomForestClassifier,
    RandomForestRegressor,
    ScorecardClassifier,
    ScorecardRegressor,
)
from tests.random_tables import CLASSIFIERS, ESTIMATORS, FAMILY
from tests.reference_tables import example

OTHERS = [
    ConditionalTreeClassifier(),
    ConditionalTreeRegressor(),
    CHAIDClassifier(),
    CHAIDRegressor(),
    RandomForestClassifier(n_estimators=20),
    RandomForestRegressor(n_estimators=5),
    ScorecardClassifier(n_terms=3),
    ScorecardRegressor(n_terms=3),
]
WEIGHTS_EQUAL_COPIES = [
    f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")
]


def exemptions(estimator):
    if isinstance(estimator, ID3Classifier | CARTClassifier):
        return {
            "check_class_weight_classifiers": "A fully grown tree has pure leaves, which no class "
            "weight changes. The check spares scikit-learn's trees by setting their "
            "min_weight_fraction_leaf. test_pruning.py covers class weights."
        }
    if getattr(estimator, "leaf", None) == "linear":
        return dict.fromkeys(
            WEIGHTS_EQUAL_COPIES,
            "How many terms a formula can afford depends on the number of rows, which a weight "
            "does not raise.",
        )
    if isinstance(estimator, RandomForestClassifier | RandomForestRegressor):
        return dict.fromkeys(
            WEIGHTS_EQUAL_COPIES, "A bootstrap draws a heavy row whole, and its copies one by one."
        )
    return {}


@parametrize_with_checks(
    [cls() for cls in ESTIMATORS] + FAMILY + OTHERS, expected_failed_checks=exemptions
)
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", CLASSIFIERS)
def test_model_selection_on_text_and_gaps(estimator):
    X, y = example("penguins")
    pipeline = make_pipeline(
        FunctionTransformer(lambda table: table.drop(columns="year")), estimator()
    )
    assert cross_val_score(pipeline, X, y, cv=3).min() > 0.85
    search = GridSearchCV(estimator(), {"max_depth": [1, 4]}, cv=3).fit(X, y)
    assert search.best_params_ == {"max_depth": 4}


def test_regression_in_model_selection_and_through_pickle():
    X, y = example("auto_mpg")
    X = X.drop(columns="name")
    model = CARTRegressor(cp="cv")
    assert cross_val_score(model, X, y, cv=KFold(3, shuffle=True, random_state=0)).min() > 0.65
    copy = pickle.loads(pickle.dumps(model.fit(X, y)))
    assert (copy.predict(X) == model.predict(X)).all()


def test_score_leaves_out_rows_without_a_target():
    X = [[1], [2], [3], [4]]
    assert CARTClassifier().fit(X, list("aabb")).score(X, ["a", None, "a", "b"]) == 2 / 3
    assert CARTRegressor().fit(X, [1, 2, 3, 4]).score(X, [1, None, 3, 4]) == 1


def test_misshapen_arguments_say_what_is_wanted():
    X, y = [[1], [2], [3], [4]], list("aabb")
    with pytest.raises(ValueError, match=r"validation must be \(X, y\)"):
        CARTClassifier(validation_pruning="post").fit(X, y, validation=[(X, y)])
    with pytest.raises(ValueError, match="list of Edit"):
        CARTClassifier(edits=Edit()).fit(X, y)
    with pytest.raises(ValueError, match="path_to"):
        Edit((0,), "x0")
    with pytest.warns(UserWarning, match="made no split: 1"):
        CARTClassifier(edits=[Edit(column="x0", threshold=99)]).fit(X, y)
