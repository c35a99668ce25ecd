"""Says in words when a monotone constraint ruled out a split at a node, and why."""

from collections.abc import Callable

import numpy as np

from dtengine.explain.splits.node_search import NodeSearch
from dtengine.learn.grow.bounds import predictions_of
from dtengine.model import split_wording
from dtengine.model.nodes import ThresholdSplit
from dtengine.model.targets import Classes
from dtengine.model.wording import rounded
from dtengine.runtime.language import N_, _

_WRONG_WAY = {
    1: N_("With the split {split}, {prediction} would fall as {feature} rises."),
    -1: N_("With the split {split}, {prediction} would rise as {feature} rises."),
}


def ruled_out_winner(
    search: NodeSearch, score_name: str, figure: Callable[[float], str] = rounded
) -> str:
    """A note on the split that would have won without the constraints, if it was ruled out."""
    free = search.unconstrained
    if free is None or free.winner is None or not search.is_ruled_out(free.winner):
        return ""
    ruled_out = _(
        "A monotone constraint ruled out a split on {feature}, with {name} {score}.",
        feature=search.data.columns[free.winner].name,
        name=score_name,
        score=figure(free.candidates[free.winner].score),
    )
    return f"{ruled_out} {why_ruled_out(search, free.winner)}"


def why_ruled_out(search: NodeSearch, column: int) -> str:
    """What is wrong with the split that a feature would have had without the constraints."""
    assert search.unconstrained is not None
    candidate, target = search.unconstrained.candidates[column], search.data.target
    split, direction = candidate.split, int(search.level.directions[column])
    assert split is not None
    facts = {"feature": split.column.name, "prediction": _("the prediction")}
    if isinstance(target, Classes):
        facts["prediction"] = _("the probability of “{name}”", name=target.names[-1])
    facts["split"] = f"“{split.column.name} {split_wording.branch_text(split, 0)}”"
    predictions = predictions_of(candidate.table.branches, target, search.growth.ridge)
    if direction and isinstance(split, ThresholdSplit):
        if np.isclose(*predictions, rtol=1e-8, atol=0):
            return _("With the split {split}, both branches would predict the same.", **facts)
        if direction * (predictions[1] - predictions[0]) < 0:
            return _(_WRONG_WAY[direction], **facts)
    lower, upper = search.range
    if candidate.table.unknown and not ((predictions <= lower) | (predictions >= upper)).any():
        return _(
            "With the split {split}, the rows with a missing value would move {prediction} too "
            "far in one branch.",
            **facts,
        )
    return _(
        "With the split {split}, {prediction} in one branch would pass a bound that a constrained "
        "split higher in the tree has set.",
        **facts,
    )
