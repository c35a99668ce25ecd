import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pandas as pd
import pytest

from dtengine.runtime.memo import Memo
from dtengine.runtime.memory import size_of

MEGABYTE = 1_000_000


def computed(requests, keep):
    cache, calls = Memo(), []
    for key in requests:
        cache.get("kind", key, lambda key=key: calls.append(key), keep)
    return "".join(calls)


def test_the_least_recently_used_result_goes_first():
    assert computed("abacab", keep=2) == "abcb"


def test_threads_that_want_one_result_compute_it_once():
    cache, calls, all_there = Memo(), [], Barrier(8)

    def compute():
        calls.append(1)
        time.sleep(0.05)
        return object()

    def ask(number):
        all_there.wait()
        return cache.get("kind", "key", compute)

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(ask, range(8)))) == len(calls) == 1


def test_a_failure_is_not_kept():
    cache = Memo()
    with pytest.raises(ZeroDivisionError):
        cache.get("kind", "key", lambda: 1 / 0)
    assert cache.get("kind", "key", lambda: 2) == 2


def test_what_a_public_memo_holds_is_counted_for_it_and_not_for_those_who_use_it():
    public, own = Memo(is_public=True), Memo()
    inner = own.get("table", 1, lambda: public.get("table", 1, Memo))
    inner.get("rows", 1, lambda: bytes(MEGABYTE))
    assert size_of(own) < MEGABYTE < size_of(public)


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
        (lambda held: lambda: held)(bytes(MEGABYTE)),
    ],
    ids=["bytes", "text", "object", "view", "twice", "frame", "objects", "closure"],
)
def test_a_size_is_the_bytes_that_are_kept_alive(value):
    assert size_of(value) == pytest.approx(MEGABYTE, rel=0.01)
