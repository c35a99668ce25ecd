"""A weight means the same to tests, intervals and leaf sizes. Class weights enter no test."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

import dtengine
from dtengine.model.nodes import Node
from dtengine.runtime.memo import Memo
from dtengine.store.link import Link, pack, unpack
from dtengine.study.choices import Choices, Starts
from dtengine.study.findings import segments_of
from dtengine.study.setup import Setup
from dtengine.study.spelling_out import spelled_out
from tests.reference_tables import DATA
from tests.study.posing import fitted


def survey(seed=0, effect=1.0, rate=0.4, n_rows=400):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(n_rows, 2)).round(1), columns=["a", "b"])
    frame["region"] = random.choice([*"nesw"], n_rows)
    chance = rate * (1 + effect * 0.8 * np.sign(frame.a))
    return frame.assign(y=np.where(random.random(n_rows) < chance, "yes", "no")), random


def setup_of(frame, algorithm, kind=None, **settings):
    weight = "w" if "w" in frame else None
    settings = {"scoring": "none", "copies_together": False} | settings
    choices = Choices("y", weight, algorithm=algorithm, settings=settings, weight_kind=kind)
    return Setup(frame, choices, Memo())


def splits(tree):
    return [node.split for node in Node(tree).walk()]


@pytest.mark.parametrize("algorithm", ["ctree", "chaid", "cart", "c45", "id3", "rules", "gradient"])
def test_equal_sampling_weights_change_nothing(algorithm):
    frame = survey()[0]
    plain, weighted = (fitted(setup_of(f, algorithm))[1] for f in (frame, frame.assign(w=16)))
    assert len(plain.tree) > 1 and splits(plain.tree) == splits(weighted.tree)
    X = plain.trainer.data.X
    np.testing.assert_allclose(plain.model.estimate(X), weighted.model.estimate(X))


@pytest.mark.parametrize("algorithm", ["ctree", "chaid"])
def test_noise_stays_noise_under_uneven_sampling_weights(algorithm):
    def n_leaves(seed):
        frame, random = survey(seed, effect=0)
        frame["w"] = 20 * random.lognormal(0, 0.8, len(frame))
        return fitted(setup_of(frame, algorithm))[1].tree.n_leaves

    assert [n_leaves(seed) for seed in range(20)].count(1) >= 15


@pytest.mark.parametrize("name", ["ConditionalTreeClassifier", "CHAIDClassifier"])
def test_class_weights_enter_no_test(name):
    frame, kind = survey(rate=0.06, n_rows=1_500)[0], getattr(dtengine, name)
    X, y = frame.drop(columns="y"), frame.y
    plain, balanced = kind().fit(X, y), kind(class_weight="balanced", calibrate=True).fit(X, y)
    assert len(plain.tree_) > 1 and splits(plain.tree_) == splits(balanced.tree_)
    np.testing.assert_allclose(plain.predict_proba(X), balanced.predict_proba(X))
    np.testing.assert_allclose(plain.split_scores(X, y).p, balanced.split_scores(X, y).p)
    assert (balanced.predict(X) == "yes").any() and (plain.predict(X) == "no").all()


def test_the_test_is_pearsons_on_the_effective_number_of_rows():
    frame, random = survey()
    X, w = (frame[["a"]] > 0).astype(str), random.uniform(5, 50, len(frame))
    model = dtengine.CHAIDClassifier(weight_kind="sampling").fit(X, frame.y, w)
    table = pd.crosstab(X.a, frame.y, w, aggfunc="sum") * w.sum() / (w @ w)
    found = model.split_scores(X, frame.y, sample_weight=w).statistic["a"]
    assert found == pytest.approx(chi2_contingency(table, correction=False).statistic)


@pytest.mark.parametrize("least", [25, 0.05])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_counts_are_copies_of_the_rows_in_leaf_sizes_and_intervals(least, class_weight):
    frame, random = survey(n_rows=150)
    counts = random.integers(1, 6, len(frame))
    copies = frame.loc[frame.index.repeat(counts)]
    given = {"min_samples_leaf": least, "class_weight": class_weight}
    counted = dtengine.CARTClassifier(weight_kind="counts", **given)
    counted.fit(frame[["a", "b"]], frame.y, counts)
    copied = dtengine.CARTClassifier(**given).fit(copies[["a", "b"]], copies.y)
    assert splits(counted.tree_) == splits(copied.tree_) and counted.tree_.n_rows[0] == 150
    np.testing.assert_allclose(
        counted.segments(frame[["a", "b"]], frame.y, sample_weight=counts)[["low", "high"]],
        copied.segments(copies[["a", "b"]], copies.y)[["low", "high"]],
    )


def test_a_forest_tells_rows_from_counts():
    frame = survey()[0]
    forest = dtengine.RandomForestClassifier(
        n_estimators=2, min_samples_leaf=30, weight_kind="counts"
    )
    tree = forest.fit(frame[["a", "b"]], frame.y, np.full(400, 10)).trees_[0]
    np.testing.assert_allclose(tree.n_rows * 10, tree.size)
    assert tree.n_rows.min() == 3


def test_the_pages_intervals_follow_the_kind():
    frame = survey()[0].assign(w=100)
    widths = []
    for kind in "sampling", "counts":
        figures = segments_of(
            *fitted(setup_of(frame, "ctree", kind, **{"ctree.max_depth": 1})), "yes"
        ).training
        widths.append(figures.high - figures.low)
    np.testing.assert_allclose(widths[0], 10 * widths[1], rtol=0.05)


def test_only_a_link_from_before_keeps_the_earlier_meaning():
    def kind_in(choices):
        return unpack(pack(Link(choices=choices))).choices.weight_kind

    assert kind_in(spelled_out(setup_of(survey()[0].assign(w=20), "ctree"))) == "sampling"
    early = Starts("y", holdout={"seed": 0}, algorithms={"ctree": {}})
    assert kind_in(Choices("y", "w", starts=early)) == "reference"
    assert kind_in(Choices("y", starts=early.but(balanced=True))) == "with_class_weights"


def test_chaids_sizes_suit_a_small_table(tmp_path):
    iris = dtengine.read_table(DATA / "iris.csv")
    X, y = iris.drop(columns="species"), iris.species
    model = dtengine.CHAIDClassifier().fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.85
    model.save(tmp_path / "model.json")
    loaded = dtengine.load_model(tmp_path / "model.json")
    assert loaded.split_scores(X[::2], y[::2]).equals(model.split_scores(X[::2], y[::2]))
