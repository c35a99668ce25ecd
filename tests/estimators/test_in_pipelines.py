"""What scikit-learn's transformers and meta-estimators hand to an estimator."""

import ast

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from dtengine import C45Classifier, CARTClassifier, DataError, ID3Classifier, load_model
from tests.reference_tables import example


@pytest.mark.parametrize("form", ["matrix", "columns"])
def test_a_sparse_table_gives_the_same_tree_as_a_dense_one(form):
    X, y = example("play_tennis")
    if form == "matrix":
        thin = OneHotEncoder().fit_transform(X)
        dense = thin.toarray()
    else:
        thin, dense = pd.get_dummies(X, sparse=True), pd.get_dummies(X)
    model, expected = CARTClassifier().fit(thin, y), CARTClassifier().fit(dense, y)
    assert model.export_text() == expected.export_text()
    assert model.predict(thin).tolist() == y.tolist()
    assert model.split_scores(thin, y).equals(expected.split_scores(dense, y))
    assert model.explain(thin[:1]).prediction == y[0]


def test_a_sparse_matrix_that_would_fill_the_memory_is_refused():
    with pytest.raises(DataError, match="10,000,000,000 cells"):
        CARTClassifier().fit(sparse.csr_array((100_000, 100_000)), np.arange(100_000) % 2)


def test_routed_groups_reach_both_the_splitter_and_the_validation_set():
    X, y = example("penguins")
    groups = np.arange(len(X)) // 8
    with sklearn.config_context(enable_metadata_routing=True):
        found = cross_validate(
            CARTClassifier(validation_pruning="post"),
            X,
            y,
            cv=GroupKFold(2),
            params={"groups": groups},
            return_estimator=True,
        )
    for model in found["estimator"]:
        assert len(model.validation_rows_) % 8 == 0
        assert set(np.bincount(model.validation_rows_ // 8)) == {0, 8}


@pytest.mark.parametrize("kind", [ID3Classifier, C45Classifier, CARTClassifier])
@pytest.mark.parametrize("parameter", ["missing", "categories", "criterion"])
def test_every_value_that_an_error_suggests_is_accepted(kind, parameter):
    X, y = example("play_tennis")
    with pytest.raises(ValueError, match="must be one of") as error:
        kind(**{parameter: "separate"}).fit(X, y)
    message = str(error.value)
    for value in ast.literal_eval(message[message.index("[") : message.index("]") + 1]):
        assert len(kind(**{parameter: value}).fit(X, y).predict(X)) == len(y)


def test_probabilities_have_their_logarithms():
    model = CARTClassifier(criterion="log_loss").fit([[0], [0], [1]], ["a", "b", "b"])
    assert model.predict_log_proba([[0], [1]]).tolist() == [[np.log(0.5)] * 2, [-np.inf, 0]]


def test_common_slips_say_what_is_wanted():
    with pytest.raises(DataError, match="path of a dtengine model file"):
        load_model(DecisionTreeClassifier())
    with pytest.raises(DataError, match="not its name"):
        CARTClassifier().fit(pd.DataFrame({"x": [1, 2], "y": [0, 1]}), "y")
