"""An edit stays with its rows or is reported, against rows that are picked out with pandas."""

import io
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from dtengine import CARTClassifier, CARTRegressor, Edit, load_model
from dtengine.estimators.saving import to_json
from dtengine.evaluate.stability import Stability
from dtengine.learn.edits import edit_at
from dtengine.model.columns import Column
from dtengine.model.nodes import Node, SubsetSplit
from dtengine.study import edit_outcomes
from dtengine.study.edit_outcomes import edit_text, outcomes_of
from tests.random_tables import quick, seeds
from tests.study.posing import fitted, pose

ROLES = ["clerk", "driver", "manager", "nurse", "sales"]
LEVELS = pd.CategoricalDtype(["low", "mid", "high", "top"], ordered=True)


def staff(seed=0, n=240):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "role": rng.choice(ROLES, n),
            "age": rng.integers(20, 60, n) * 1.0,
            "level": pd.Series(rng.choice(LEVELS.categories, n), dtype=LEVELS),
            "hired": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 40, n), "D"),
            "pay": rng.normal(size=n),
        }
    )
    chance = 0.15 + 0.4 * (frame.role == "sales") + 0.3 * (frame.age < 35)
    return frame.assign(y=np.where(rng.random(n) < chance, "yes", "no"))


def fit_with(frame, edits, algorithm="cart", **settings):
    settings = {"method": "none", "scoring": "none", "max_depth": 4} | settings
    setup = pose(frame, algorithm=algorithm, about={"edits": {algorithm: tuple(edits)}}, **settings)
    study, fit = fitted(setup)
    return study, fit, outcomes_of(setup.edits(), fit)


def rows_of(node, fit):
    return set(fit.trainer.data.origin[fit.search(node).rows].tolist())


def random_root(draw, column):
    if column == "role":
        names = draw.sample(ROLES, 3)
        return Edit((), column, groups=draw.choice([[names[:1], names[1:2]], [names[:2]], []]))
    cuts = {
        "age": [30, 30.5, 40, 50],
        "level": ["low", "mid", "high"],
        "hired": ["2020-01-10", "2020-01-20", "2020-01-30"],
    }
    return Edit((), column, tuple(draw.sample(cuts[column], draw.choice([1, 2]))))


@quick
@given(seeds)
def test_after_any_change_above_an_edit_has_its_rows_or_is_dropped(seed):
    draw, frame = random.Random(seed), staff(seed)
    column = draw.choice(["role", "role", "age", "level", "hired"])
    first = random_root(draw, column)
    before = fit_with(frame, [first], draw.choice(["id3", "cart"]))[1]
    node = draw.choice(Node(before.tree).children)
    rows, below = rows_of(node, before), edit_at(node, before.trainer.grown(), "pay", threshold=0)
    for algorithm in ("id3", "c45", "cart"):
        edits = [first, below, random_root(draw, column)]
        _study, fit, outcomes = fit_with(frame, edits, algorithm)
        marked = [each for each in Node(fit.tree).walk() if fit.tree.is_edited[each.index]][1:]
        same = [each for each in Node(fit.tree).children if rows_of(each, fit) == rows]
        assert marked == same
        assert outcomes[1].status == ("made" if same else "dropped")
        assert outcomes[1].reason == ("" if same else edit_outcomes.NO_NODE)


def test_an_edit_follows_its_group_to_another_branch():
    frame, by_role = staff(), Edit((), "role", groups=[["sales"], ["nurse"]])
    fit = fit_with(frame, [by_role])[1]
    below = edit_at(Node(fit.tree).children[0], fit.trainer.grown(), "pay")
    regrouped = Edit((), "role", groups=[["clerk", "nurse"], ["driver"], ["sales"]])
    _study, fit, outcomes = fit_with(frame, [by_role, below, regrouped])
    assert [each.status for each in outcomes] == ["replaced", "made", "made"]
    assert rows_of(outcomes[1].node, fit) == set(frame.index[frame.role == "sales"])
    assert edit_text(below, frame) == "Root → role = sales: a split on pay."


@pytest.mark.parametrize("algorithm", ["c45", "cart", "oblique", "ctree", "chaid"])
@pytest.mark.parametrize("seed", range(2))
def test_other_settings_never_move_an_edit_to_rows_that_its_path_does_not_describe(algorithm, seed):
    frame = staff(seed, 600)
    before = fit_with(frame, [], algorithm)[1]
    for node in [each for each in Node(before.tree).walk() if each.split and each.index][:4]:
        leaf, rows = edit_at(node, before.trainer.grown()), rows_of(node, before)
        assert fit_with(frame, [leaf], algorithm)[2][0].status == "made"
        for least in (20, 60):
            _study, fit, [outcome] = fit_with(frame, [leaf], algorithm, min_leaf=least)
            marked = [rows_of(Node(fit.tree, at), fit) for at in np.flatnonzero(fit.tree.is_edited)]
            assert marked == ([rows] if outcome.status == "made" else [])


def test_each_fold_keeps_an_edit_though_the_threshold_above_it_moves():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.random(100), "z": rng.random(100)})
    frame["y"] = 10 * frame.x + 5 * frame.z
    fit = fit_with(frame, [])[1]
    leaves = [edit_at(child, fit.trainer.grown()) for child in Node(fit.tree).children]
    lost = Edit((("x", (None, 0.1)),), "z")
    fit = fit_with(frame, [*leaves, lost], method="complexity")[1]
    trees = [
        tree for tree, _rows in fit.trainer._fold_trees(fit.config.pruning, [], 10, lambda _: None)
    ]
    assert len({Node(tree).split.threshold for tree in trees}) > 1
    assert [tree.n_leaves for tree in trees] == [2] * 10

    study, fit, _outcomes = fit_with(frame, [*leaves, lost], scoring="folds")
    predicted = study.evaluate(fit, "cross-validated").predicted
    assert len(np.unique(predicted)) <= 2 * 10  # two leaves in each fold


@pytest.mark.parametrize(
    ("edit", "settings", "reason"),
    [
        (Edit((), "role", 3), {}, edit_outcomes.NO_FEATURE),
        (Edit((), "age", groups=[["20"]]), {}, edit_outcomes.NO_FEATURE),
        (Edit((), "gone"), {}, edit_outcomes.NO_FEATURE),
        (Edit((), "age", 99), {}, edit_outcomes.NO_SPLIT),
        (Edit((("role", ("sales",)),), "age"), {"max_depth": 1}, edit_outcomes.TOO_DEEP),
        (Edit((("role", ("sales",)),), "age", after_raising=True), {}, edit_outcomes.NOT_RAISED),
    ],
)
def test_a_dropped_edit_has_its_reason(edit, settings, reason):
    [outcome] = fit_with(staff(), [edit], **settings)[2]
    assert (outcome.status, outcome.reason) == ("dropped", reason)


def incomes(seed, n=400):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"income": rng.random(n), "town": rng.choice([*"abc"], n), "x": rng.random(n)})
    is_missing = rng.random(n) < 0.2
    y = (rng.random(n) < np.where(is_missing, 0.3 + 0.5 * X.x, 0.2)).astype(int)
    return X.assign(income=X.income.mask(is_missing), town=X.town.mask(is_missing)), y


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "edit", [Edit((), "income", (0.33, 0.66)), Edit((), "town", groups=[["a"], ["b"]])]
)
@pytest.mark.parametrize(
    "model",
    [CARTClassifier(max_depth=3), CARTClassifier(confidence=0.25), CARTRegressor(cp="cv")],
    ids=["limited", "pessimistic", "cross-validated"],
)
def test_each_segment_of_a_split_by_hand_is_predicted_its_own_rate(seed, edit, model):
    X, y = incomes(seed)
    model.set_params(edits=[edit]).fit(X, y)
    is_classes = isinstance(model, CARTClassifier)
    predicted = model.predict_proba(X)[:, 1] if is_classes else model.predict(X)
    assert predicted == pytest.approx(pd.Series(y).groupby(model.apply(X)).transform("mean"))
    assert Node(model.tree_).children[-1].amount.rows == X.income.isna().sum()
    assert f"{edit.column} is missing" in model.export_text()
    opened = load_model(io.StringIO(to_json(model)))
    assert (opened.apply(X) == model.apply(X)).all()


def test_missing_values_still_join_a_branch_that_has_the_majority():
    X, y = incomes(0)
    root = Node(CARTClassifier(edits=[Edit((), "income", (0.1, 0.2))]).fit(X, y).tree_)
    assert root.children[-1].amount.rows == (~(X.income <= 0.2)).sum()


def test_paths_by_values_outlast_a_model_file():
    X, y = incomes(0)
    by_hand = Edit((), "income", (0.33, 0.66))
    model = CARTClassifier(edits=[by_hand], max_depth=2).fit(X, y)
    edits = (by_hand, *(Edit(model.path_to(node)) for node in (1, 2, 4)))
    assert [edit.path[0][1] for edit in edits[1:]] == [(None, 0.33), (0.33, 0.66), ()]
    model.set_params(edits=edits).fit(X, y)
    assert model.get_n_leaves() == 5
    assert load_model(io.StringIO(to_json(model))).edits == edits


def test_the_spread_of_a_split_claims_no_more_than_the_resamples_can_show():
    role = Column("role", "category", tuple(ROLES))
    two = SubsetSplit(role, (("clerk", "driver", "manager"), ("nurse", "sales")))
    three = SubsetSplit(role, (("clerk", "driver", "manager"), ("nurse",), ("sales",)))
    other = SubsetSplit(role, (("clerk", "driver", "manager", "nurse"), ("sales",)))
    assert Stability(two, (two, two, *[None] * 98)).spread_text == "–"
    chosen = (*[two] * 6, *[other] * 2, *[None] * 92)
    assert Stability(two, chosen).spread_text == "the same branches in 6 of those 8"
    assert "only two groups" in Stability(three, chosen, is_two_way=True).spread_text
