"""Leakage behind a placeholder, or in one class of several, is found and said once."""

import numpy as np
import pandas as pd
import pytest

from dtengine.study.leakage import Leak, leak_warnings
from tests.study.posing import pose

N_ROWS = 900


def members(classes, shares):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"age": random.integers(18, 70, N_ROWS), "visits": random.random(N_ROWS)})
    return frame.assign(y=random.choice(classes, N_ROWS, p=shares)), random


def leaks(frame):
    setup = pose(frame)
    return setup.leaks(setup.study())


@pytest.mark.parametrize("share", [0.04, 0.3, 0.7])
@pytest.mark.parametrize(
    ("placeholder", "values"),
    [(0, range(20, 400)), (-1, range(9)), ("No reason", ["price", "moved"]), ("no", ["yes"])],
)
def test_a_placeholder_hides_no_leak(share, placeholder, values):
    frame, random = members(["left", "stayed"], [share, 1 - share])
    is_filled = (frame.y == "left") & (random.random(N_ROWS) < 0.7)
    frame["after"] = np.where(is_filled, random.choice(values, N_ROWS), placeholder)
    assert leaks(frame) == [Leak("after", "left", str(placeholder))]


def test_a_feature_that_reveals_one_class_of_three_is_named():
    frame, random = members(["left", "renewed", "upgraded"], [0.2, 0.5, 0.3])
    has_left = frame.y == "left"
    frame["status"] = np.where(has_left, "closed", random.choice([*"abcd"], N_ROWS))
    frame["refund"] = random.random(N_ROWS) + has_left
    assert leaks(frame) == [Leak("status", identifies="left"), Leak("refund", identifies="left")]


def test_a_strong_feature_that_is_mostly_zero_is_no_leak():
    frame, random = members(["left", "stayed"], [0.3, 0.7])
    has_complained = random.random(N_ROWS) < np.where(frame.y == "left", 0.6, 0.1)
    assert leaks(frame.assign(complaints=has_complained * random.integers(1, 9, N_ROWS))) == []


def test_many_leaks_make_one_warning():
    few = [Leak("a"), Leak("b", "yes")]
    assert [each.columns for each in leak_warnings(few)] == [("a",), ("b",)]
    [warning] = leak_warnings([Leak(f"q{number}") for number in range(40)])
    assert len(warning.columns) == 40 and "40 features" in warning.text and "q9" not in warning.text
