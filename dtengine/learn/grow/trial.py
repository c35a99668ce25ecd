"""Finds out whether a team of threads grows gradient boosting's trees faster than one thread.

That depends on how far apart the cores are and on what else they are doing, which no rule about the
table can know. One tree is much like the next, so the first few are timed each way. The trees are
the same whichever wins.
"""

from dtengine.learn.grow.level import Level
from dtengine.runtime.team import Team

WARM_UP_SECONDS = 0.001  # in which the threads start, and the arrays are first touched
TREES_WITH_TEAM, TREES_ALONE = 3, 2
CLEARLY_FASTER = 0.95  # of the team's time


class Trial:
    def __init__(self, level: Level) -> None:
        self._level, self._team = level, level.team
        self._seconds, self._warm_up = list[float](), WARM_UP_SECONDS
        level.state["is_on_trial"] = len(level.team.mailboxes) > 1

    def note(self, seconds: float) -> None:
        """Take the time of a tree that has just ended, and choose the threads for the next."""
        if self._warm_up > 0:
            self._warm_up -= seconds
            return
        level, times = self._level, self._seconds
        times.append(seconds)
        if len(times) == TREES_WITH_TEAM:
            level.change_team(Team(1))
        elif len(times) == TREES_WITH_TEAM + TREES_ALONE:
            level.state["is_on_trial"] = False
            if min(times[TREES_WITH_TEAM:]) > CLEARLY_FASTER * min(times[:TREES_WITH_TEAM]):
                level.change_team(self._team)
