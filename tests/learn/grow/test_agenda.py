"""Boosting with several classes, whose trees the threads deal out among themselves."""

import numpy as np
import pytest
from scipy.special import softmax

from dtengine import GradientBoostedClassifier
from dtengine.learn.grow.agenda import Agenda, finish_task, place_in_round, take_task, tree_of
from dtengine.learn.grow.rounds import RoundGrower
from dtengine.model.conditions import NONE


def test_a_phase_starts_only_when_every_earlier_task_is_done(monkeypatch):
    monkeypatch.setattr("dtengine.learn.grow.agenda.LOOKS", 1)
    agenda, phases = Agenda(np.zeros(3, np.int64), n_blocks=2, n_outputs=3), []
    agenda.extend_to(2)
    while not agenda.is_all_taken:
        phases.append([*iter(lambda: take_task(agenda), NONE)])
        for _task in phases[-1]:
            assert take_task(agenda) == NONE
            finish_task(agenda)
    assert [place_in_round(agenda, task) for task in phases[0] + phases[2]] == [0, 1, 0, 1]
    assert [tree_of(agenda, task) for task in phases[1] + phases[3]] == [*range(6)]
    assert agenda.rounds_done == 2


def two_groups(n_rows, n_classes):
    random = np.random.default_rng(n_classes)
    x = random.integers(0, 2, n_rows)
    return x, np.where(random.random(n_rows) < 0.5, x, random.integers(0, n_classes, n_rows))


@pytest.mark.parametrize("n_threads", ["1", "2", "7"])
@pytest.mark.parametrize(("n_rows", "n_classes"), [(2_000, 3), (9_001, 11)])
@pytest.mark.parametrize("constraints", [None, [0]])
def test_any_number_of_threads_take_the_newton_steps_of_a_softmax(
    monkeypatch, n_threads, n_rows, n_classes, constraints
):
    """With one feature of two values, a tree has a leaf for each value, or only its root."""
    x, y = two_groups(n_rows, n_classes)
    counts, totals = np.zeros((2, 2, n_classes))
    np.add.at(counts, (x, y), 1)
    sizes = counts.sum(axis=1, keepdims=True)
    for _round in range(12):
        p = softmax(totals, axis=1)
        pull, curvature = counts - sizes * p, 2 * sizes * p * (1 - p)
        apart, together = pull / (curvature + 1), pull.sum(axis=0) / (curvature.sum(axis=0) + 1)
        gain = (pull * apart).sum(axis=0) - pull.sum(axis=0) * together
        totals += 0.1 * np.where(gain > 1e-6, apart, together)

    monkeypatch.setenv("DTENGINE_THREADS", n_threads)
    model = GradientBoostedClassifier(
        n_estimators=12, init="zero", early_stopping_rounds=None, monotonic_cst=constraints
    )
    found = model.fit(x[:, None], y).predict_proba(np.array([[0], [1]]))
    assert found == pytest.approx(softmax(totals, axis=1), abs=1e-12)


def test_an_error_in_the_middle_of_a_tree_leaves_no_thread_waiting_for_it(monkeypatch):
    grow, has_failed = RoundGrower.grow, []

    def fail_once(self, progress):
        if has_failed:
            return grow(self, progress)
        has_failed.append(take_task(self._level.work.boosting.agenda))
        raise MemoryError

    monkeypatch.setattr(RoundGrower, "grow", fail_once)
    x, y = two_groups(2_000, 3)
    with pytest.raises(MemoryError):
        GradientBoostedClassifier().fit(x[:, None], y)
