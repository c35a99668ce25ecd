"""The first tree shows what is there, and nothing that is not."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

import dtengine
from dtengine.learn.presets import PRESETS
from dtengine.learn.prune.complexity import Complexities
from dtengine.learn.prune.risks import RISKS
from dtengine.study.cautions import about_classes
from dtengine.study.choices import Starts
from dtengine.study.leakage import Leak
from dtengine.study.starts import values_of
from dtengine.study.verdict import in_one_sentence, ranking_of
from tests.reference_tables import DATA
from tests.study.posing import REFERENCE, fitted, pose


def two_rates(n_rows, high, low, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(n_rows, 3)).round(2), columns=list("abc"))
    frame["group"] = np.where(random.random(n_rows) < 0.2, "p", "q")
    chance = np.where(frame.group == "p", high, low)
    return frame.assign(y=np.where(random.random(n_rows) < chance, "yes", "no"))


def test_two_rates_are_a_finding_though_both_leaves_say_no():
    frames = [two_rates(1_000, 0.35, 0.1, seed) for seed in range(10)]
    fits = [fitted(pose(frame)) for frame in frames]
    assert sum(fit.model.n_leaves == 2 for _study, fit in fits) >= 8
    assert "The class yes is never predicted." in about_classes(*fits[0])
    assert fitted(pose(frames[0], risk="error"))[1].model.n_leaves == 1


def test_a_minority_is_judged_by_how_it_is_ranked():
    frame = pd.DataFrame({"group": [*"ppqqqqqqqq"] * 100})
    frame["y"] = np.where(np.arange(1_000) % 10 % 9 == 0, "yes", "no")
    setup = pose(frame, scoring="last")
    study, fit = fitted(setup)
    tested = frame[750:]
    auc = roc_auc_score(tested.y == "yes", tested.group == "p")
    assert ranking_of(setup, study, fit).auc == pytest.approx(auc)
    sentence = in_one_sentence(setup, study, fit)
    assert "20% of 250 test rows contain 50% of the class yes" in sentence


def test_noise_gives_one_leaf():
    sizes = [fitted(pose(two_rates(400, 0.3, 0.3, seed)))[1].model.n_leaves for seed in range(10)]
    assert sizes.count(1) >= 9


def test_a_typed_cp_is_rparts_unless_the_risk_is_chosen():
    frame = two_rates(100, 0.35, 0.1)
    given = [{}, {"max_leaves": 3}, {"cp": 0.01}, {"cp": 0.01, "risk": "brier"}]
    risks = [pose(frame, **each).config().pruning.risk for each in given]
    assert risks == ["brier", "brier", "error", "brier"]
    assert pose(frame[:39], method="complexity").config().pruning.risk == "error"


@pytest.mark.parametrize(("name", "n_folds"), [("heart_cleveland", 10), ("iris", 10), ("iris", 3)])
def test_the_paths_brier_scores_are_those_of_scikit_learn(name, n_folds):
    frame = dtengine.read_table(DATA / f"{name}.csv").dropna()
    setup = pose(frame, frame.columns[-1], scoring="none")
    study = setup.study()
    study.fit(setup.config(cv_folds=5))  # its folds' trees are kept, and must not be used again
    fit = study.fit(setup.config(cv_folds=n_folds))
    trainer, pruning = fit.trainer, fit.config.pruning
    path, data = trainer.path(pruning), trainer.data
    estimates = np.zeros((len(path.alpha), len(data), data.target.width))
    for fold in range(n_folds):
        is_out = trainer.folds(n_folds) == fold
        rest = frame[~is_out]
        tree = dtengine.CARTClassifier().fit(rest.iloc[:, :-1], rest.iloc[:, -1]).tree_
        subtrees = Complexities.by_risk(tree, RISKS["brier"])
        for step, alpha in enumerate(path.alpha * len(rest) / len(frame)):
            estimates[step, is_out] = subtrees.prune(alpha).estimate(data.X[is_out])
    np.testing.assert_allclose(path.loss, [brier_score_loss(data.outcome, e) for e in estimates])
    own = brier_score_loss(data.outcome, fit.model.estimate(data.X))
    assert path.training_loss[path.one_se_choice] == pytest.approx(own)


def test_a_large_table_starts_with_five_folds_unless_a_link_is_older_than_that_rule():
    frame = two_rates(50_000, 0.35, 0.1)
    large, smaller = pose(frame), pose(frame[1:])
    assert (large.config().pruning.cv_folds, smaller.config().pruning.cv_folds) == (5, 10)
    assert large.config("c45", method="complexity").pruning.cv_folds == 5
    assert pose(frame, max_leaves=3).config().pruning.cv_folds == 5

    stored = values_of(large.config(), PRESETS["cart"], "classification")
    older = {name: value for name, value in stored.items() if name != "cv_folds"}
    for values, n_folds in (stored, 5), (older, 10):
        opened = large.with_starts(Starts(large.target, large.task, algorithms={"cart": values}))
        assert opened.config().pruning.cv_folds == n_folds


@pytest.mark.parametrize("size", [{}, {"max_leaves": 3}])
def test_a_cross_validated_score_has_ten_folds_however_many_choose_the_size(size):
    study, fit = fitted(pose(two_rates(100, 0.9, 0.1), cv_folds=3, **size))
    assert fit.config.pruning.cv_folds == 3
    assert np.bincount(study.evaluate(fit, "cross-validated").fold).tolist() == [10] * 10


def leaks(frame, target="y"):
    setup = pose(frame, target)
    return setup.leaks(setup.study())


def test_a_column_that_gives_the_answer_away_is_named():
    frame, random = two_rates(500, 0.5, 0.1), np.random.default_rng(1)
    is_yes, is_slip = frame.y == "yes", np.arange(500) % 100 == 0
    frame["status"] = np.where(is_yes ^ is_slip, "closed", "open")
    frame["score"] = is_yes + random.random(500)
    frame["reason"] = np.where(is_yes & (frame.a > 0), "price", None)
    assert leaks(frame) == [Leak("status"), Leak("score"), Leak("reason", "yes")]
    frame["tax"] = np.exp(frame.a) * random.normal(1, 0.01, 500)
    assert leaks(frame, "a") == [Leak("tax")]


@pytest.mark.parametrize(
    "path", [*sorted(DATA.glob("*.csv")), *sorted(REFERENCE.glob("*.csv"))], ids=lambda p: p.stem
)
def test_textbook_tables_have_neither_giveaways_nor_copies(path):
    setup = pose(dtengine.read_table(path), None)
    assert setup.groups is None and setup.leaks(setup.study()) == []


def test_a_class_that_the_test_rows_lack_is_named():
    study, fit = fitted(pose(dtengine.read_table(DATA / "iris.csv"), "species", scoring="last"))
    assert about_classes(study, fit) == [
        "No test row is of the classes setosa, versicolor, so the score says nothing about them."
    ]


@pytest.mark.parametrize("algorithm", ["cart", "linear"])
def test_no_leaf_starts_as_one_persons_pay(algorithm):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"years": random.random(30), "y": random.normal(50_000, 9_000, 30)})
    assert fitted(pose(frame, algorithm=algorithm))[1].tree.n_rows.min() >= 3
    assert fitted(pose(frame, is_example=True))[1].tree.n_leaves == 30
    assert fitted(pose(frame, min_leaf=1))[1].tree.n_leaves == 30
