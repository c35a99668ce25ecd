"""The sort that kernels use, against numpy's."""

import numpy as np
import pytest

from dtengine.learn.grow.find.scans.ordering import sort_places
from dtengine.runtime.compiled import kernel


@kernel
def compiled(keys, order, spare, counts):
    sort_places(keys, order, spare, counts)


@pytest.mark.parametrize("sort", [sort_places, compiled], ids=["python", "compiled"])
def test_places_are_sorted_by_their_keys_and_ties_keep_their_order(sort):
    random = np.random.default_rng(0)
    for count in [*range(70), 127, 128, 129, 255, 256, 1_000, 5_000]:
        size = 2 ** int(random.choice([1, 20, 61]))
        keys = random.choice([-size, size, *random.integers(-size, size, count // 2)], count)
        order, spare, counts = np.full((3, count), -1)
        sort(keys, order, spare, counts)
        assert order.tolist() == np.argsort(keys, kind="stable").tolist()
