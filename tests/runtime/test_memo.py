import numpy as np
import pandas as pd
import pytest

from dtengine.runtime import memo
from dtengine.runtime.memo import Memo, size_of

MEGABYTE = 1_000_000


def computed(requests, keep, make=lambda key: key, shared=()):
    cache, calls = Memo(*shared), []
    for key in requests:
        cache.get("kind", key, lambda key=key: calls.append(key) or make(key), keep)
    return "".join(calls)


def test_the_least_recently_used_result_goes_first():
    assert computed("abacab", keep=2) == "abcb"


def test_large_results_go_before_their_number_is_reached(monkeypatch):
    monkeypatch.setattr(memo, "MOST_BYTES", 10_000)
    assert computed("abccba", keep=9, make=lambda key: (np.zeros(1000),)) == "abca"
    rows = np.zeros(1000)
    assert computed("abccba", keep=9, make=lambda key: (rows,), shared=[rows]) == "abc"


def test_a_result_that_grew_is_counted_at_its_new_size(monkeypatch):
    monkeypatch.setattr(memo, "MOST_BYTES", 10_000)
    cache = Memo()
    cache.get("kind", "a", list, keep=9).append(np.zeros(2000))
    cache.get("kind", "b", list, keep=9)
    assert cache.get("kind", "a", list, keep=9) == []


class Holder:
    def __init__(self, held):
        self.held = held


@pytest.mark.parametrize(
    "value",
    [
        bytes(MEGABYTE),
        "好" * (MEGABYTE // 2),
        Holder({"cells": np.zeros(MEGABYTE // 8)}),
        np.zeros(MEGABYTE // 8)[:3],
        [np.zeros(MEGABYTE // 8)] * 2,
        pd.DataFrame({"x": np.zeros(MEGABYTE // 8)}),
        np.array([bytes(MEGABYTE)], object),
    ],
    ids=["bytes", "text", "object", "view", "twice", "frame", "objects"],
)
def test_a_size_is_the_bytes_that_are_kept_alive(value):
    assert size_of(value) == pytest.approx(MEGABYTE, rel=0.01)
