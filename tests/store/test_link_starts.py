"""A link gives the same model after the rules for the starting settings have changed."""

import json
import random
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest

from dtengine import DataError
from dtengine.learn.presets import PRESETS
from dtengine.learn.prune.stages import with_method
from dtengine.model.nodes import Node
from dtengine.runtime.memo import Memo
from dtengine.store.link import Link, pack, unpack
from dtengine.store.link_starts import frame_of
from dtengine.study.advice import Advice
from dtengine.study.choices import Choices
from dtengine.study.plan import Holdout
from dtengine.study.setup import Setup
from dtengine.study.spelling_out import spelled_out, still_needed
from dtengine.study.starts import config_from, values_of
from dtengine.tables import roles
from tests.random_tables import random_table
from tests.study.posing import fitted, pose
from tests.ui.harness import Page


def stored(name):
    return json.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


# Each has the first tree that the release of its time grew: every node's feature and its rows.
SAMPLES = stored("links_v3_trees.json") | stored("links_v4.json")


def change_the_rules(monkeypatch):
    """As a later release might: every starting rule now gives something else."""
    usual_recipe, usual_advice, usual_task = Advice.config, Advice.of, roles.suggest_task

    def config(advice, preset):
        usual = usual_recipe(advice, preset)
        values = {"min_leaf": 9, "max_depth": 2}
        values |= {"missing": "fractional"} if usual.growth.missing == "surrogates" else {}
        if "pruning" in usual.family.views:
            usual = replace(usual, pruning=with_method(usual.pruning, "reduced_error"))
        return usual.with_values(values)

    def advice(target, task):
        usual = usual_advice(target, task)
        return replace(usual, rare_class=None if usual.rare_class else ("any", 0.05))

    def task(values):
        return "regression" if values.nunique() < 6 else usual_task(values)

    def risk(setup, algorithm, cp):
        return usual_risk(setup, algorithm, cp) if algorithm in setup.starts.algorithms else "error"

    usual_risk = Setup._starting_risk
    monkeypatch.setattr(Advice, "config", config)
    monkeypatch.setattr(Advice, "of", advice)
    monkeypatch.setattr(roles, "suggest_task", task)
    monkeypatch.setattr(Setup, "_starting_risk", risk)
    monkeypatch.setattr(
        "dtengine.study.setup.holdout_for", lambda *_: Holdout(test_share=0.4, seed=7)
    )
    monkeypatch.setattr("dtengine.study.setup.rarest_of", lambda names, counts: next(iter(names)))


def setup_of(link):
    typed = dict(link.reading.kinds)
    return Setup(
        frame_of(link.example, link.table, link.reading),
        link.choices,
        Memo(),
        typed,
        bool(link.example),
    )


def nodes_of(setup):
    nodes = Node(fitted(setup)[1].tree).walk()
    return [[node.split and node.split.column.name, round(node.amount.rows, 3)] for node in nodes]


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("have_rules_changed", [False, True])
def test_a_stored_link_keeps_its_tree(name, have_rules_changed, monkeypatch):
    if have_rules_changed:
        change_the_rules(monkeypatch)
    link = unpack(SAMPLES[name]["link"])
    setup = setup_of(link)
    assert nodes_of(setup) == SAMPLES[name]["nodes"]
    # And so does the address, once the page has kept what it needs and written it again.
    setup = setup.with_starts(still_needed(setup))
    rewritten = unpack(pack(link.but(choices=spelled_out(setup))))
    assert nodes_of(setup_of(rewritten)) == SAMPLES[name]["nodes"]


def in_force(setup):
    return setup.problem, setup.holdout, setup.positive, setup.config()


@pytest.mark.parametrize("algorithm", PRESETS)
@pytest.mark.parametrize("seed", range(4))
def test_every_setting_in_force_outlasts_a_change_of_the_rules(algorithm, seed, monkeypatch):
    draw, (X, y) = random.Random(f"{algorithm} {seed}"), random_table(seed, n_rows=30 + 70 * seed)
    task = draw.choice(PRESETS[algorithm].tasks)
    frame = X.assign(y=y if task == "classification" else y + X.steps.fillna(0) / 7)
    chosen = {"seed": 3, "scoring": "last", "numeric": "best_gain"}
    if "pruning" in PRESETS[algorithm].family.views:
        chosen |= {"method": draw.choice(["none", "complexity"]), "cp": 0.01, "min_leaf": 4}
    before = pose(frame, algorithm=algorithm, **dict(draw.sample([*chosen.items()], seed)))
    expected, query = in_force(before), pack(Link(choices=spelled_out(before)))
    # Today a link adds nothing, so its visitor goes on as the one who made it would.
    assert still_needed(Setup(frame, unpack(query).choices, Memo())) is None

    change_the_rules(monkeypatch)
    assert in_force(Setup(frame, before.choices, Memo())) != expected
    opened = Setup(frame, unpack(query).choices, Memo())
    assert in_force(opened) == in_force(opened.with_starts(still_needed(opened))) == expected


def test_another_target_algorithm_or_table_starts_by_todays_rules(monkeypatch):
    old = Page("heart_cleveland").set("seed", 1)
    table = frame_of("heart_cleveland", "", Link().reading)
    change_the_rules(monkeypatch)
    page = Page(query=old.address)
    assert page.metrics == old.metrics

    def started_afresh():
        return Page("heart_cleveland").set("seed", 1)

    assert page.set("algorithm", "c45").value("max_depth") == "2"
    assert page.set("algorithm", "cart").metrics == old.metrics
    assert Page(query=page.address).metrics == old.metrics
    assert page.set("target", "age").metrics == started_afresh().set("target", "age").metrics
    assert page.upload(table).metrics == Page().upload(table).metrics


def test_a_link_to_the_compare_tab_holds_each_algorithms_settings():
    starts = unpack(Page("iris").tab("Compare").address).choices.starts
    assert {"id3", "c45", "cart", "forest"} <= set(starts.algorithms)


@pytest.mark.parametrize(
    "starts",
    [
        {"algorithms": {"unheard_of": {}}},
        {"algorithms": {"linear": {}}},
        {"algorithms": {"cart": {"max_depth": "deep"}}},
        {"algorithms": {"cart": {"method": "sideways"}}},
        {"algorithms": {"cart": {"criterion": "newton"}}},
        {"algorithms": {"cart": {"leaf": "linear"}}},
        {"algorithms": {"c45": {"missing": "surrogates"}}},
        {"algorithms": {"c45": {"criterion": "gini", "categories": "grouped"}}},
        {"algorithms": {"gradient": {"rounds": 10**9}}},
        {"holdout": {"test_share": 7}},
        {"holdout": {"unheard_of": 1}},
    ],
)
def test_starting_settings_that_no_page_gives_are_damage(starts):
    choices = msgspec.convert({"starts": {"target": "species", **starts}}, Choices)
    with pytest.raises(DataError, match="damaged"):
        unpack(pack(Link("iris", choices=choices)))


def test_boosting_in_an_older_link_uses_bins_only_from_ten_thousand_rows():
    preset = PRESETS["gradient"]
    values = values_of(preset.config("regression"), preset, "regression")
    assert config_from(values, preset, "regression").growth.is_binned(1_000)
    del values["tree_method"]
    older = config_from(values, preset, "regression").growth
    assert not older.is_binned(9_999) and older.is_binned(10_000)
