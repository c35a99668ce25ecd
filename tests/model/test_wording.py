from decimal import ROUND_HALF_UP, Decimal

import numpy as np

from dtengine.model.wording import rounded


def test_a_mean_is_rounded_as_by_hand_in_whatever_order_it_was_summed():
    random = np.random.default_rng(0)
    for cents in random.integers(100, 999, (300, 8)) * random.choice([-1, 1], (300, 1)):
        by_hand = (Decimal(int(cents.sum())) / 800).quantize(Decimal("0.001"), ROUND_HALF_UP)
        means = sum(cents / 100) / 8, sum(cents[::-1] / 100) / 8
        assert {Decimal(rounded(mean)) for mean in means} == {by_hand}
