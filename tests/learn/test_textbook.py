"""The worked examples that students bring, with the figures of their books."""

import numpy as np
import pandas as pd
import pytest

from dtengine import C45Classifier, CARTClassifier, Edit, ID3Classifier
from dtengine.explain.working.arithmetic import read_counts
from dtengine.model.criteria import entropy
from dtengine.model.nodes import Node
from dtengine.model.rows import encode
from tests.reference_tables import DATA, example, load

ROOT_SCORES = pd.DataFrame(
    {
        "色泽": [0.1081, 1.5799, 0.0684, 0.4275, 0.2520],
        "根蒂": [0.1427, 1.4021, 0.1018, 0.4223, 0.1712],
        "敲声": [0.1408, 1.3328, 0.1056, 0.4235, 0.1448],
        "纹理": [0.3806, 1.4466, 0.2631, 0.2771, 0.4236],
        "脐部": [0.2892, 1.5486, 0.1867, 0.3445, 0.2888],
        "触感": [0.0060, 0.8740, 0.0069, 0.4941, 0.0057],
    },
    index=["gain", "split_info", "gain_ratio", "gini", "gain_with_gaps"],
).T
MEASURES = ["gain", "split_info", "gain_ratio", "gini"]


def four_places(expected):
    return pytest.approx(expected, abs=5.1e-5)


def lines(model):
    return {line.rpartition(" (")[0] or line for line in model.export_text().splitlines()}


@pytest.mark.parametrize("estimator", [ID3Classifier, C45Classifier])
@pytest.mark.parametrize("language", ["", "_en"])
def test_watermelon_scores_at_the_root(estimator, language):
    X, y = example(f"watermelon_2{language}")
    model = estimator().fit(X, y)
    assert entropy(model.tree_.stats[0]) == four_places(0.9975)
    scores = model.split_scores(X, y).drop(index="id", errors="ignore")
    assert scores[MEASURES].to_numpy() == four_places(ROOT_SCORES[MEASURES].to_numpy())


def test_the_id_column_trap():
    table = pd.read_csv(DATA / "watermelon_2.csv", dtype=str)
    X, y = table.iloc[:, :-1], table["好瓜"]
    by_gain, by_ratio = (ID3Classifier(criterion=name).fit(X, y) for name in ("gain", "gain_ratio"))
    assert list(by_gain.split_scores(X, y).loc["编号", MEASURES]) == four_places(
        [0.9975, 4.0875, 0.2440, 0]
    )
    assert Node(by_gain.tree_).split.column.name == "编号"
    assert Node(by_ratio.tree_).split.column.name == "纹理"


def test_watermelon_with_gaps():
    X, y = example("watermelon_2_alpha")
    model = ID3Classifier().fit(X, y)
    assert list(model.split_scores(X, y)["gain"]) == four_places(
        list(ROOT_SCORES["gain_with_gaps"])
    )
    root = Node(model.tree_)
    for child in root.children:
        rows, fractions = model.tree_.rows_at(child.index, encode(model.tree_.columns, X))
        share = {"清晰": 7 / 15, "稍糊": 5 / 15, "模糊": 3 / 15}[
            root.split.column.categories[child.branch]
        ]
        assert fractions[np.isin(rows + 1, [8, 10])] == pytest.approx([share, share])


def test_watermelon_2_tree():
    X, y = example("watermelon_2")
    model = ID3Classifier().fit(X, y)
    assert model.get_n_leaves() == 9
    assert model.export_text().splitlines() == [
        "纹理 = 模糊: 否 (3)",
        "纹理 = 清晰",
        "|   根蒂 = 硬挺: 否 (1)",
        "|   根蒂 = 稍蜷",
        "|   |   色泽 = 乌黑",
        "|   |   |   触感 = 硬滑: 是 (1)",
        "|   |   |   触感 = 软粘: 否 (1)",
        "|   |   色泽 = 浅白: 是 (0)",
        "|   |   色泽 = 青绿: 是 (1)",
        "|   根蒂 = 蜷缩: 是 (5)",
        "纹理 = 稍糊",
        "|   触感 = 硬滑: 否 (4)",
        "|   触感 = 软粘: 是 (1)",
    ]
    clear = model.split_scores(X, y, node=Node(model.tree_).children[1].id)
    assert list(clear.loc[["根蒂", "脐部", "触感"], "gain"]) == four_places([0.4581] * 3)
    assert list(clear.loc[["根蒂", "脐部", "触感"], "status"]) == ["best", "tied", "tied"]


def test_watermelon_3():
    X, y = example("watermelon_3")
    model = ID3Classifier().fit(X, y)
    scores = model.split_scores(X, y).loc[["密度", "含糖率"]]
    assert list(scores["gain"]) == four_places([0.2624, 0.3493])
    assert list(scores["threshold"]) == [0.3815, 0.126]
    assert model.get_n_leaves() == 5
    assert lines(model) == {
        "纹理 = 模糊: 否",
        "纹理 = 清晰",
        "|   密度 ≤ 0.3815: 否",
        "|   密度 > 0.3815: 是",
        "纹理 = 稍糊",
        "|   触感 = 硬滑: 否",
        "|   触感 = 软粘: 是",
    }


def test_fish():
    assert lines(ID3Classifier().fit(*example("fish"))) == {
        "no surfacing = no: no",
        "no surfacing = yes",
        "|   flippers = no: no",
        "|   flippers = yes: yes",
    }


@pytest.mark.parametrize(
    ("settings", "n_right", "n_leaves"),
    [
        ({}, 3, 11),
        ({"validation_pruning": "pre"}, 5, 3),
        ({"validation_pruning": "post_strict"}, 5, 7),
        ({"validation_pruning": "post"}, 5, 3),
        ({"max_depth": 0}, 3, 1),
    ],
)
def test_the_pruning_exercise(settings, n_right, n_leaves):
    X, y = example("watermelon_2")
    trains = np.isin(np.arange(1, 18), [1, 2, 3, 6, 7, 10, 14, 15, 16, 17])
    validation = (X[~trains], y[~trains]) if "validation_pruning" in settings else None
    model = ID3Classifier(edits=[Edit(column="脐部")], tie_class="是", **settings)
    model.fit(X[trains], y[trains], validation=validation)
    assert (model.predict(X[~trains]) == y[~trains]).sum() == n_right
    assert model.get_n_leaves() == n_leaves
    assert list(model.split_scores(X[trains], y[trains])["gain"][["色泽", "脐部"]]) == four_places(
        [0.2755] * 2
    )


def test_two_clusters():
    X, y = example("two_clusters")
    model = CARTClassifier().fit(X, y)
    split = Node(model.tree_).split
    assert (model.get_n_leaves(), split.column.name) == (2, "X1")
    assert 3.7 < split.threshold < 7.7
    assert model.split_scores(X, y).loc["X1", "gini"] == 0


@pytest.mark.parametrize(
    ("branches", "gini"),
    [
        ([(105, 39), (34, 125)], 0.3641),
        ([(37, 127), (100, 33)], 0.3600),
        ([(92, 31), (45, 129)], 0.3808),
        ([(13, 98), (24, 29)], 0.3001),
        ([(24, 25), (13, 102)], 0.2899),
    ],
)
def test_heart_disease_gini(branches, gini):
    X, y = pd.DataFrame({"test": list("yynn")}), ["ill", "healthy"] * 2
    weights = np.ravel(branches)
    scores = CARTClassifier().fit(X, y, weights).split_scores(X, y, sample_weight=weights)
    assert scores.loc["test", "gini"] == four_places(gini)
    (typed,) = read_counts("\n".join(map(str, branches))).values()
    assert typed.gini == four_places(gini)


def test_breast_cancer_on_the_last_79_rows():
    table = load("breast_cancer_wisconsin")
    rpart = CARTClassifier(min_samples_split=20, min_samples_leaf=7, cp=0.01)
    for model, n_right in ((C45Classifier(), 79), (rpart, 76)):
        assert (model.fit(table.X, table.y).predict(table.X_test) == table.y_test).sum() == n_right
