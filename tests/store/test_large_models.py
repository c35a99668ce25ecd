"""Packed trees: the same model comes back, in bounded memory, whatever the file claims."""

import base64
import json
import random
import struct
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dtengine import (
    CARTClassifier,
    CARTRegressor,
    DataError,
    RandomForestClassifier,
    RandomForestRegressor,
    load_model,
)
from dtengine.estimators.saving import file_size, from_json, to_bytes, to_json
from dtengine.runtime.budget import Budget
from dtengine.store import model_file, packed, writing
from tests.export.running import awkward_models, awkward_rows
from tests.store.test_model_file import ROWS, SAMPLE, assert_round_trip
from tests.store.test_sample_models import NAMES, is_refused, sample

PACKED = Path(__file__).with_name("samples") / "packed.json"
CODES = {"u1": "B", "i1": "b", "u2": "H", "i4": "i", "f4": "f", "f8": "d"}


def block(kind, numbers, count=None):
    """As docs/reference/model-file.md reads."""
    raw = struct.pack(f"<{len(numbers)}{CODES[kind.lstrip('+')]}", *numbers)
    return f"{kind}:{count or len(numbers)}:{base64.b64encode(zlib.compress(raw)).decode()}"


def with_list(name, text):
    document = json.loads(PACKED.read_text())
    [tree] = document["model"]["trees"]
    tree["nodes" if name in tree["nodes"] else "conditions"][name] = text
    return json.dumps(document)


def peak_of(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_the_packed_sample_is_the_plain_one():
    assert load_model(PACKED).predict(ROWS).tolist() == ["yes", "no", "yes", "yes", "no", "no"]
    trees = (json.loads(to_json(load_model(path)))["model"] for path in (PACKED, SAMPLE))
    assert next(trees) == next(trees)


@pytest.mark.parametrize(
    "numbers",
    [
        [0.0, 255.0],
        [-1.0, 127.0],
        [-1.0, 128.0],
        [256.0, 65_535.0],
        [65_536.0, -(2.0**31)],
        [2.0**31, 1.0],
        [0.0, -0.0],
        [0.5, np.inf, -np.inf],
        [0.1, 1e290, 5e-324],
        [0.0] * 100_000,
    ],
    ids=lambda numbers: str(numbers[:3]),
)
def test_packing_keeps_every_bit(numbers):
    text = b" ".join(packed.pack(np.array(numbers))).decode()
    by_the_documentation = []
    for each in text.split(" "):
        kind, count, data = each.split(":")
        raw = zlib.decompress(base64.b64decode(data))
        by_the_documentation += struct.unpack(f"<{count}{CODES[kind]}", raw)
    for found in by_the_documentation, packed.unpack(text):
        assert np.array(found, float).tobytes() == np.array(numbers).tobytes()


def test_every_kind_of_model_comes_back_from_many_small_blocks(monkeypatch):
    models = [*awkward_models().values()]
    plain = [to_json(model) for model in (*models, *map(sample, NAMES))]
    with monkeypatch.context() as patch:
        patch.setattr(writing, "MAX_PLAIN_NUMBERS", 0)
        patch.setattr(writing, "NUMBERS_AT_ONCE", 100)
        patch.setattr(packed, "NUMBERS_IN_A_BLOCK", 5)
        files = [to_json(from_json(text)) for text in plain]
        for model in models:
            assert_round_trip(model, awkward_rows())
    # A scorecard is stored as its lines, and has no trees to pack.
    assert all('"id":"+' in file for file in files if '"kind":"scorecard"' not in file)
    assert [to_json(from_json(file)) for file in files] == plain


@pytest.fixture(scope="module", params=["forest", "classes", "one tree", "small trees"])
def large(request):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(100_000, 3)), columns=["年龄", "b", "c"])
    y = X.sum(axis=1) + rng.normal(size=len(X))
    model, n_rows, target = {
        "forest": (RandomForestRegressor(n_estimators=10), 10_000, y),
        "classes": (RandomForestClassifier(n_estimators=20), 5_000, rng.integers(0, 50, len(X))),
        "one tree": (CARTRegressor(), 100_000, y),
        "small trees": (RandomForestRegressor(n_estimators=200), 400, y),
    }[request.param]
    return model.fit(X[:n_rows], target[:n_rows]), X[-500:]


def test_a_large_model_is_saved_in_the_memory_that_was_foreseen(large, tmp_path):
    model, X = large
    foreseen = file_size(model)
    data, peak = peak_of(lambda: to_bytes(model))
    assert foreseen.n_bytes == pytest.approx(len(data), rel=0.1) and not foreseen.refusal
    assert peak <= min(foreseen.memory, 3 * len(data))
    assert peak_of(lambda: model.save(tmp_path / "model.json"))[1] <= 2 * len(data)
    assert (tmp_path / "model.json").read_bytes() == data
    loaded = load_model(tmp_path / "model.json")
    predict = "predict_proba" if hasattr(model, "classes_") else "predict"
    np.testing.assert_array_equal(getattr(loaded, predict)(X), getattr(model, predict)(X))


def test_a_default_forest_on_100_000_rows_is_within_the_limits():
    """Its hundred trees are alike in size, so one stands for them all."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100_000, 2))
    model = RandomForestRegressor(n_estimators=1).fit(X, X[:, 0] + rng.normal(size=len(X)))
    tally = writing.text_of(model.trees_[0]).tally
    assert not model_file._refusal(writing.Tally().plus(tally, 100))
    assert tally.n_bytes < 36 * len(model.trees_[0])


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_COMMAS", "MAX_BRACKETS", "MAX_PACKED_NUMBERS"])
def test_what_could_not_be_loaded_is_not_saved(monkeypatch, tmp_path, limit):
    rng = np.random.default_rng(0)
    model = CARTClassifier().fit(rng.normal(size=(3_000, 2)), rng.integers(0, 3, 3_000))
    text = to_json(model)
    [tree] = json.loads(text)["model"]["trees"]
    lists = [*tree["nodes"].values(), *tree["conditions"].values()]
    own = {
        "MAX_BYTES": len(text),
        "MAX_COMMAS": text.count(","),
        "MAX_BRACKETS": text.count("[") + text.count("{"),
        "MAX_PACKED_NUMBERS": sum(int(b.split(":")[1]) for each in lists for b in each.split()),
    }[limit]
    monkeypatch.setattr(model_file, limit, own)
    assert to_json(from_json(text)) == text
    monkeypatch.setattr(model_file, limit, own - 1)
    for work in lambda: from_json(text), lambda: model.save(tmp_path / "model.json"):
        with pytest.raises(DataError, match="larger than"):
            work()
    assert not [*tmp_path.iterdir()]
    assert "larger than" in file_size(model).refusal


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("id", "", "damaged"),
        ("id", "u1:0:", "cannot be unpacked"),
        ("id", block("u1", range(5)).replace("u1", "O8"), "cannot be unpacked"),
        ("id", block("u1", range(5))[:-4], "cannot be unpacked"),
        ("id", block("u1", range(5)).replace(":e", ":é"), "cannot be unpacked"),
        ("id", block("u1", range(5), count=4), "cannot be unpacked"),
        ("id", block("u1", range(4), count=5), "cannot be unpacked"),
        ("id", block("u1", [0, 1, 2, 3, 3]), "share an id"),
        ("id", block("+i4", [2**30] * 5), "'id' holds a number out of range"),
        ("parent", block("i1", [-1, 0, 0, 2]), "wrong length"),
        ("parent", block("i1", [-1, 0, 0, 3, 3]), "before its parent"),
        ("parent", block("f4", [-1, 0, 0, 2, 2.5]), "'parent' holds a number out of range"),
        ("branch", block("i1", [0, -1, 1, 0, 1]), "'branch' holds a number out of range"),
        ("size", block("f4", [np.nan] * 5), "'size' holds a number out of range"),
        ("gain", block("f4", [np.inf] * 5), "'gain' holds a number out of range"),
        ("is_edited", block("u1", [2] * 5), "'is_edited' holds a number out of range"),
        ("kind", block("u1", [0, 6, 3]), "'kind' holds a number out of range"),
        ("threshold", block("f4", [np.nan] * 3), "'threshold' holds a number out of range"),
        ("n_codes", block("i4", [2**31 - 1] * 3), "wrong length"),
    ],
    ids=lambda value: "" if ":" in value else value,
)
def test_a_bad_packed_list_says_what_is_wrong(name, text, message):
    with pytest.raises(DataError, match=message):
        from_json(with_list(name, text))


def test_any_changed_packed_number_is_refused_or_gives_a_working_model():
    chance, [tree] = random.Random(0), json.loads(SAMPLE.read_text())["model"]["trees"]
    lists, n_refused = tree["nodes"] | tree["conditions"] | {"kind": [0, 3, 3]}, 0
    for _ in range(400):
        name = chance.choice([*lists])
        numbers = [*lists[name]]
        numbers[chance.randrange(len(numbers))] = chance.choice(
            [-2, -1, 0, 1, 2, 3, 5, 0.5, 127, 2**31, 1e300, np.inf, np.nan]
        )
        n_refused += is_refused(with_list(name, block("f8", numbers)))
    assert 200 < n_refused < 400


@pytest.mark.parametrize("claimed", [10, 32_768, 99_999])
def test_a_small_file_cannot_unpack_to_much(claimed):
    bomb = base64.b64encode(zlib.compress(bytes(20_000_000 if claimed == 10 else 8 * claimed)))
    text = with_list("stats", " ".join([f"f8:{claimed}:{bomb.decode()}"] * 30)).encode()

    def load():
        with pytest.raises(DataError, match="cannot be unpacked"):
            from_json(text)

    load()
    assert peak_of(load)[1] < 3 * len(text) + 200_000


def test_the_server_claims_memory_before_it_unpacks():
    blocks = b" ".join(packed.pack(np.zeros(2_000_000))).decode()

    class Visit:
        pass

    with Budget(25e6).running(Visit()), pytest.raises(DataError, match="GB of memory"):
        from_json(with_list("stats", blocks))
