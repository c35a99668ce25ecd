"""The sort that kernels use, against numpy's."""

import numpy as np
import pytest

from dtengine.learn.grow.find.scans.ordering import sort_places
from dtengine.runtime.compiled import kernel


@kernel
def compiled(keys, order, spare):
    sort_places(keys, order, spare)


@pytest.mark.parametrize("sort", [sort_places, compiled], ids=["python", "compiled"])
def test_places_are_sorted_by_their_keys_and_ties_keep_their_order(sort):
    random = np.random.default_rng(0)
    for count in [*range(70), 127, 128, 129, 1_000]:
        keys = random.choice([-np.inf, -0.0, 0.0, np.inf, *random.normal(size=count // 2)], count)
        order, spare = np.full((2, count), -1)
        sort(keys, order, spare)
        assert order.tolist() == np.argsort(keys, kind="stable").tolist()
