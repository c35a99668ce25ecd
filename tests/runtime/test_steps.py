"""Plans of compiled steps, and the teams of threads that share them."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from dtengine import (
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    GradientBoostedClassifier,
    GradientBoostedRegressor,
)
from dtengine.runtime import team
from dtengine.runtime.steps import FINISHED, GO_ON, NEEDS_ROOM, PAUSE, Plan, step
from dtengine.runtime.threads import in_background

SHARED = 1


class Tally(NamedTuple):
    n_parts: np.ndarray
    visits: np.ndarray  # of each part
    totals: np.ndarray  # of the visits, after each round
    n_rounds: np.ndarray
    last_round: int
    pauses: bool


@step(SHARED)
def visit(work, part, n_parts):
    work.visits[part] += 1
    return GO_ON


def enlarge(job):
    job.work = job.work._replace(totals=np.append(job.work.totals, np.zeros(100, np.int64)))


@step(make_room=enlarge)
def add_up(work, part, n_parts):
    if work.n_rounds[0] == len(work.totals):
        return NEEDS_ROOM
    for visits in work.visits:
        work.totals[work.n_rounds[0]] += visits
    work.n_rounds[0] += 1
    if work.n_rounds[0] == work.last_round:
        return FINISHED
    return PAUSE if work.pauses else GO_ON


def job_of(n_parts, last_round, pauses=False):
    counts = (np.zeros(length, np.int64) for length in (n_parts, 0, 1))
    work = Tally(np.array([1, n_parts]), *counts, last_round, pauses)
    return SimpleNamespace(work=work, team=team.Team(n_parts))


@pytest.mark.parametrize("n_parts", [1, 2, 5])
def test_every_part_of_every_step_runs_once_before_the_next_step(n_parts):
    job = job_of(n_parts, 5_000)
    assert not Plan([visit, visit, add_up], is_repeated=True).run(job)
    assert job.work.totals.tolist() == [n_parts * (2 + 2 * done) for done in range(5_000)]


def test_the_leader_does_the_parts_of_helpers_that_never_come(monkeypatch):
    monkeypatch.setattr(team.Team, "gather", lambda self, n_parts: None)
    job = job_of(3, 10)
    Plan([visit, add_up], is_repeated=True).run(job)
    assert job.work.visits.tolist() == [10, 10, 10]


def test_helpers_leave_after_the_work_and_come_back_for_more(monkeypatch):
    job, helpers = job_of(3, 10), []
    monkeypatch.setattr(team, "in_background", lambda *task: helpers.append(in_background(*task)))
    Plan([visit, add_up], is_repeated=True).run(job)
    assert {helper.result(timeout=60) for helper in helpers} == {None}
    helpers.clear()
    job.team.gather(3)
    assert [helper.result(timeout=60) for helper in helpers] == [None, None]


def test_a_plan_goes_on_after_a_pause_and_may_hold_python_functions():
    job, seen = job_of(2, 3, pauses=True), []
    plan = Plan([visit, lambda job: seen.append(job.work.visits.sum()), add_up], is_repeated=True)
    assert [plan.run(job) for _ in range(3)] == [True, True, False]
    assert seen == [2, 4, 6]


@pytest.mark.parametrize(
    "model",
    [
        CARTClassifier(),
        CARTRegressor(missing="learned"),
        C45Classifier(),
        GradientBoostedClassifier(n_estimators=3, early_stopping_rounds=None),
        GradientBoostedRegressor(n_estimators=3, tree_method="exact"),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_model_does_not_depend_on_the_number_of_threads(model, monkeypatch):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(7_000, 5)).round(2), columns=[*"abcde"])
    X["few"], X["many"] = random.integers(0, [[4], [30]], (2, len(X))).astype(str)
    y = (X["a"] + X["b"] * (X["few"] == "1") + (X["many"] < "2")).round().clip(-1, 1)
    X = X.mask(random.random(X.shape) < 0.05)

    def text(_=None):
        return type(model)(**model.get_params()).fit(X, y).export_text()

    monkeypatch.setenv("DTENGINE_THREADS", "1")
    alone = text()
    monkeypatch.setenv("DTENGINE_THREADS", "5")
    with ThreadPoolExecutor(2) as callers:  # each has a team of its own
        assert set(callers.map(text, range(2))) == {alone}
