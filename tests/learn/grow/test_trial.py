"""Boosting keeps its team of threads only if that is the faster way on this machine."""

from types import SimpleNamespace

import pytest

from dtengine.learn.grow.trial import Trial
from dtengine.runtime.team import Team


@pytest.mark.parametrize(("alone", "n_kept"), [(0.5, 1), (0.99, 2), (1.7, 2)])
@pytest.mark.parametrize("with_team", [0.0001, 0.3])
def test_the_faster_way_is_kept_however_slowly_the_first_tree_grows(with_team, alone, n_kept):
    level = SimpleNamespace(team=Team(2), state={})
    level.change_team = lambda team: setattr(level, "team", team)
    trial = Trial(level)
    trial.note(5 * with_team)
    while level.state["is_on_trial"]:
        trial.note(with_team * (1 if len(level.team.mailboxes) == 2 else alone))
    assert len(level.team.mailboxes) == n_kept
