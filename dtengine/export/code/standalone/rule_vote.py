"""The class probabilities of a rule set."""

from typing import Any

from dtengine.export.code.standalone.constants import CLASSES, DEFAULT, RULES, SPLITS
from dtengine.export.code.standalone.tree_vote import _tree_vote
from dtengine.export.code.standalone.walking import _follow


def _rule_vote(values: dict[str, Any]) -> list[float]:
    """The mean vote of the rules that the row meets.

    If it meets none, but might if its missing values were known, the tree predicts instead.
    """
    missing = {name for name, value in values.items() if value is None}
    votes, might_meet = [], False
    for label, confidence, conditions in RULES.values():
        unmet = [read for node, to, read in conditions if _follow(SPLITS[node][0], values) != to]
        might_meet |= all(missing.intersection(features) for features in unmet)
        if not unmet:
            vote = [(1 - confidence) / max(len(CLASSES) - 1, 1)] * len(CLASSES)
            vote[label] = confidence
            votes.append(vote)
    if votes:
        return [sum(of_class) / len(votes) for of_class in zip(*votes, strict=True)]
    return _tree_vote(values) if might_meet else list(DEFAULT)
