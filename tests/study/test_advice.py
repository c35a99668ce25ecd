from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dtengine.learn.presets import PRESETS
from dtengine.runtime.memo import Memo
from dtengine.study.advice import Advice
from dtengine.study.choices import Choices
from dtengine.study.setup import Setup


@pytest.mark.parametrize(
    ("n_different", "share", "least"),
    [(5_000, 0.5, [5, 5, 1]), (5_000, 0.1, [0.1, 2, 1]), (50, 0.5, [0.1, 2, 1])],
    ids=["gappy", "few gaps", "fits a link"],
)
def test_leaves_start_larger_where_many_gaps_would_divide_many_rows(n_different, share, least):
    cells = np.random.default_rng(0).random((n_different, 6))
    cells = np.tile(np.where(cells < share, np.nan, cells), (5_000 // n_different, 1))
    frame = pd.DataFrame(cells).add_prefix("x").assign(y=["a", "b"] * 2_500)
    setup = Setup(frame, Choices("y"), Memo())
    assert [setup.config(name).growth.min_leaf for name in ("id3", "c45", "cart")] == least


def test_gradient_boosting_divides_no_row_and_so_keeps_its_leaves():
    advice = replace(Advice.of(pd.Series(["a", "b"] * 2_500), "classification"), is_sparse=True)
    assert advice.config(PRESETS["c45"]).growth.min_leaf == 5
    assert advice.config(PRESETS["gradient"]).growth.min_leaf == 1
