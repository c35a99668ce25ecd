"""Says in words when a monotone constraint ruled out a split or bounds a prediction."""

from collections.abc import Callable

import numpy as np

from dtengine.explain.splits.node_search import NodeSearch
from dtengine.learn.grow.bounds import predictions_of
from dtengine.model import split_wording
from dtengine.model.nodes import Node, ThresholdSplit
from dtengine.model.targets import Classes
from dtengine.model.wording import percent, rounded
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
        if np.isclose(predictions[0], predictions[1], rtol=1e-8, atol=0):
            return _("With the split {split}, both branches would predict the same.", **facts)
        if direction * (predictions[1] - predictions[0]) < 0:
            return _(_WRONG_WAY[direction], **facts)
    if np.ptp(np.clip(predictions, *search.range)) == 0 or not direction:
        return _(
            "With the split {split}, both branches would be held at the same bound, which a "
            "constrained split higher in the tree has set.",
            **facts,
        )
    return _(
        "With the split {split}, {prediction} would not move the right way once the rows with a "
        "missing value have joined the branches.",
        **facts,
    )


def why_at_bound(node: Node) -> str:
    """A note for a node that predicts a bound. For any other node it is empty."""
    if not node.is_at_bound:
        return ""
    tree, target = node.tree, node.tree.target
    estimates = np.vstack([target.estimate(node.stats[None]), tree.estimates[node.index]])
    if not isinstance(target, Classes):
        own, bound = (target.text(each, tree.spread) for each in estimates[:, 0])
        return _(
            "By its own rows, this node would predict {own}. It predicts {bound}, a bound that a "
            "split on a constrained feature higher in the tree has set.",
            own=own,
            bound=bound,
        )
    own, bound = (percent(each, ".1f") for each in target.probabilities(estimates)[:, -1])
    return _(
        "By its own rows, this node would give “{name}” the probability {own}. It gives {bound}, a "
        "bound that a split on a constrained feature higher in the tree has set.",
        name=target.names[-1],
        own=own,
        bound=bound,
    )
