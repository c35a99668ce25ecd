"""1, 1.0 and True are equal in Python, but one feature is not all of them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dtengine.estimators import from_fit
from dtengine.export.code.snippet import rebuilding_code
from dtengine.learn.edits import Edit
from dtengine.learn.settings import Growth, Limits
from dtengine.runtime.equality import are_same
from dtengine.runtime.memo import Memo
from dtengine.store.link import Link, pack
from dtengine.study.choices import DECLARED, Choices
from dtengine.study.plan import Holdout
from dtengine.tables import ReadOptions
from tests.random_tables import shape_of
from tests.study.posing import fitted, pose
from tests.ui.harness import Page

HOLDERS = [
    lambda value: value,
    lambda value: ("a", (None, value)),
    lambda value: frozenset([value, "a"]),
    lambda value: Limits(min_split=value),
    lambda value: Holdout(seed=value),
    lambda value: (Edit(column="a", threshold=(value,)),),
]


@pytest.mark.parametrize("holding", HOLDERS)
def test_a_memo_keeps_them_apart_at_any_depth(holding):
    memo = Memo()

    def remembered(value):
        return memo.get("kind", holding(value), lambda: repr(value), keep=9)

    assert [*map(remembered, [1, 1.0, True])] == ["1", "1.0", "True"]
    assert [*map(remembered, [np.int32(1), np.float64(1), np.True_])] == ["1", "1.0", "True"]


def test_settings_keep_them_apart():
    assert Growth(max_features=1) != Growth(max_features=1.0) == Growth(max_features=1.0)
    assert replace(Growth(max_features=1), max_features=1.0) == Growth(max_features=1.0)
    assert are_same({"a": 1, "b": 1.0}, {"b": 1.0, "a": 1})
    assert not are_same({"a": 1, "b": 1.0}, {"b": 1, "a": 1.0})


def test_choices_differ_just_where_the_meaning_does():
    def link(name, value):
        return Link(choices=Choices().choose(DECLARED[f"forest.{name}"], "forest", "y", value))

    assert link("max_features", 1) != link("max_features", 1.0) == link("max_features", 1.0)
    assert link("max_features", 1).choices != link("max_features", 1.0).choices
    assert link("min_leaf", 1) == link("min_leaf", 1.0)


def test_one_study_gives_each_its_own_forest_label_and_code():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 5)), columns=[*"abcdy"])
    setups = [pose(frame, algorithm="forest", trees=2, max_features=each) for each in (1.0, 1)]
    study = setups[0].study()
    fits = [study.fit(setup.config()) for setup in setups]
    assert shape_of(fits[0].tree) != shape_of(fits[1].tree) == shape_of(fitted(setups[1])[1].tree)
    assert [*map(DECLARED["forest.max_features"].text, (1.0, 1))] == ["all", "1"]
    estimators = (from_fit("forest", fit, study.problem) for fit in fits)
    every, one = (rebuilding_code(study, each, "t.csv", ReadOptions()) for each in estimators)
    assert "max_features" not in every and "max_features=1," in one.replace(")", ",")


def test_one_visitors_link_does_not_change_anothers_forest():
    def visit(max_features):
        choices = Choices("species", algorithm="forest", settings={"trees": 2})
        choices = choices.choose(DECLARED["forest.max_features"], "forest", "species", max_features)
        return Page(query=pack(Link("penguins", choices=choices)))

    def drawn(page):
        return [element.proto.json for element in page.app.get("bidi_component")], page.text

    one, every = visit(1), visit(1.0)
    assert drawn(one) != drawn(every)
    menus = (page.widget("max_features") for page in (one, every))
    assert [menu.options[menu.index] for menu in menus] == ["1", "all"]
    one.set("max_features", 1.0)
    assert one.address["s"] != visit(1).address["s"] and drawn(one)[1] == drawn(every)[1]
