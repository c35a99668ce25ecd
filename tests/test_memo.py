import numpy as np

from dtengine import memo
from dtengine.memo import Memo


def computed(requests, keep, make=lambda key: key):
    cache, calls = Memo(), []
    for key in requests:
        cache.get("kind", key, lambda key=key: calls.append(key) or make(key), keep)
    return "".join(calls)


def test_the_least_recently_used_result_goes_first():
    assert computed("abacab", keep=2) == "abcb"


def test_large_results_go_before_their_number_is_reached(monkeypatch):
    monkeypatch.setattr(memo, "MOST_BYTES", 1000)
    assert computed("abccba", keep=9, make=lambda key: (np.zeros(100),)) == "abca"
    shared = np.zeros(100)
    assert computed("abccba", keep=9, make=lambda key: (shared,)) == "abc"
