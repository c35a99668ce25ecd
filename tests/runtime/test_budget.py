import gc
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event

import pytest

from dtengine.runtime.budget import Budget, claim, claim_beside_results
from dtengine.runtime.errors import DataError
from dtengine.runtime.memo import Memo

MB = 1_000_000


class Holder:
    def __init__(self, file=0):
        self.memo, self.file, self.n_computed = Memo(), bytes(file), 0

    def work(self, budget, size, key=0):
        def compute():
            self.n_computed += 1
            return bytes(size)

        with budget.running(self):
            claim("work", 200 * MB)
            self.memo.get("result", key, compute, keep=9)
        return self.n_computed


def test_the_longest_idle_give_up_their_results_first():
    budget, (a, b, c) = Budget(1000 * MB), (Holder(), Holder(), Holder())  # 200 MB may be kept
    for holder in a, b, a, c:
        holder.work(budget, 80 * MB)
    assert [holder.work(budget, 80 * MB) for holder in (a, c, b)] == [1, 1, 2]


def test_one_holder_with_too_much_keeps_its_newest_result():
    budget, holder = Budget(1000 * MB), Holder()
    assert [holder.work(budget, 150 * MB, key) for key in "abba"] == [1, 2, 2, 3]


def test_a_claim_takes_the_room_of_idle_results():
    budget, idle = Budget(1000 * MB), Holder()
    idle.work(budget, 150 * MB)
    with budget.running(Holder()):
        claim("work", 900 * MB)
    assert idle.work(budget, 150 * MB) == 2


def test_claims_add_up_and_too_much_is_refused_with_its_remedy():
    with Budget(1000 * MB).running(Holder()):
        claim("reading", 900 * MB)
        claim("reading", 0)
        claim("rows", 600 * MB)
        with pytest.raises(DataError, match=r"about 1\.2 GB .* has 1\.0 GB .* Use less\."):
            claim("model", 590 * MB, "Use less.")
    claim("outside a run", 1e15)


def test_the_last_work_of_a_run_shares_the_budget_with_results_and_not_with_earlier_claims():
    holder = Holder()
    with Budget(1000 * MB).running(holder):
        claim("model", 900 * MB)
        holder.memo.get("result", 0, lambda: bytes(150 * MB))
        claim_beside_results(800 * MB)
        with pytest.raises(DataError, match="Use less"):
            claim_beside_results(900 * MB, "Use less.")


def test_files_cannot_be_given_up_until_their_holder_goes():
    budget, other = Budget(1000 * MB), Holder(file=300 * MB)
    other.work(budget, 1)
    with budget.running(Holder()):
        with pytest.raises(DataError, match="Try again later"):
            claim("work", 800 * MB)
        del other
        claim("work", 800 * MB)


def test_large_work_waits_for_other_large_work_but_small_work_does_not():
    budget, has_claimed, may_end = Budget(1000 * MB), Event(), Event()

    def work(size, end=lambda: None):
        with budget.running(Holder()):
            claim("work", size)
            has_claimed.set()
            end()

    with ThreadPoolExecutor() as pool:
        pool.submit(work, 995 * MB, may_end.wait)
        has_claimed.wait()
        second = pool.submit(work, 600 * MB)
        work(10 * MB)
        has_waited = wait([second], 0.2).not_done
        may_end.set()
        second.result()
    assert has_waited


def test_a_holder_that_has_left_is_freed_though_it_is_in_a_cycle():
    budget, holder = Budget(1000 * MB), Holder(file=50 * MB)
    holder.work(budget, 1)
    holder.itself, alive = holder, weakref.ref(holder)
    gc.collect()  # which makes it old, so that Python will not look at it soon
    budget.release(holder)
    del holder
    assert alive() is not None
    Holder().work(budget, 1)
    assert alive() is None
