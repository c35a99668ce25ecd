"""One plain sentence for why a column won or lost, and why a node is a leaf."""

from dataclasses import replace

import numpy as np

from dtengine.explain.node_search import NodeSearch, Offer
from dtengine.learn.grow.grower import gains_too_little, is_too_small
from dtengine.learn.prune.settings import Pruning
from dtengine.learn.trainer import Trainer
from dtengine.model.criteria import CRITERIA
from dtengine.model.nodes import Node
from dtengine.model.targets import Classes
from dtengine.model.wording import listing, plural, rounded
from dtengine.runtime.language import count


def score_name(search: NodeSearch) -> str:
    name = CRITERIA[search.growth.criterion].score_name
    if search.growth.leaf == "linear":
        return "fall in error around lines"
    return f"penalised {name}" if search.is_penalised else name


def why_split(node: Node, search: NodeSearch) -> str:
    name, columns = score_name(search), search.data.columns
    if search.winner is None:
        return "You chose this split. By itself the algorithm would have made a leaf."
    best = search.offers[search.winner]
    winner, score = columns[best.column].name, rounded(best.score)
    if node.tree.is_edited[node.index]:
        return f"You chose this split. The algorithm's own choice is {winner}, with {name} {score}."
    if tied := [columns[offer.column].name for offer in search.offers if offer.status == "tied"]:
        return (
            f"{winner} ties with {listing(tied, 4)} on {name} ({score}) and wins as the earliest "
            "column."
        )
    rivals = [offer for offer in search.offers if offer.split and offer is not best]
    if not rivals:
        return f"{winner} is the only column that can split these rows; its {name} is {score}."
    second = max(rivals, key=lambda offer: offer.score)
    rival = columns[second.column].name
    if second.score > best.score:
        return (
            f"{winner} wins with {name} {score}: {rival} has {rounded(second.score)}, but its gain "
            "is below the average, which C4.5 does not allow."
        )
    return (
        f"{winner} has the highest {name}, {score}; next is {rival} with {rounded(second.score)}."
    )


def why_not(offer: Offer, search: NodeSearch) -> str:
    """What became of one column."""
    average = search.selection.average_gain
    match offer.status:
        case "best":
            return "This column has the best score."
        case "tied":
            return "This column ties for the best score, and an earlier column wins the tie."
        case "lower":
            return "Another split scores higher."
        case "one value":
            return "Rejected: these rows do not have two different values in this column."
        case "too few rows":
            return "Rejected: no split of it leaves enough rows on two branches."
        case "below average gain" if average is not None and np.isfinite(average[0]):
            return f"Rejected: its gain is below the average gain, {rounded(average[0])}."
        case "below average gain":
            return "Rejected: it has so many values that C4.5 gives it no average gain to meet."
    penalty = search.found.extras.n_choices[offer.column, 0] > 1
    return (
        f"Rejected: it gains nothing{' after the penalty for its many choices' if penalty else ''}."
    )


def why_leaf(node: Node, search: NodeSearch, trainer: Trainer, pruning: Pruning) -> str:
    """The reason, and what to change for a split."""
    grown, limits = trainer.grown(), pruning.limits
    index = grown.index_of(node.id)
    if index is None:
        return "This branch was empty until pruning raised its subtree and sent it more rows."
    if grown.is_leaf[index] and (
        search.winner is None
        or search.is_pure
        or grown.is_edited[index]
        or is_too_small(grown.size[index], 2 * search.growth.min_leaf)
    ):
        return _why_never_split(Node(grown, index), search)
    if limits.max_depth is not None and grown.depths[index] >= limits.max_depth:
        return f"It is at the greatest depth allowed, {limits.max_depth}; raise that to split it."
    if is_too_small(grown.size[index], limits.min_split):
        return (
            f"It has fewer than the {count(limits.min_split)} rows needed to split; lower that "
            "limit."
        )
    gain = (
        search.found.candidates.offers.score[search.winner or 0, 0]
        if grown.is_leaf[index]
        else grown.gain[index]
    )
    if gains_too_little(gain, limits):
        return (
            f"Its best split gains {rounded(gain)}, less than the minimum gain of "
            f"{rounded(limits.min_gain)}; lower that limit."
        )
    if grown.lines is not None:
        return "Its one formula is as good as its splits, once each coefficient is charged for."
    stages = {
        "Its split does not raise the validation score; switch that rule off to keep it.": Pruning(
            limits, pruning.stop_by_validation
        ),
        "The splits below it correct no training error, so C4.5 collapses them; balanced class "
        "weights may keep them.": replace(
            pruning.before_post_pruning(),
            collapse=pruning.collapse or pruning.confidence is not None,
        ),
        "Pessimistic pruning expects no more errors from a leaf than from its splits; a higher "
        "confidence prunes less.": pruning.before_complexity(),
        "Its splits remove too little error to pay for their leaves; keep more leaves to see "
        "them.": replace(pruning, reduced_error=None, merge_same_class=False),
        "Its splits do no better than a leaf on the validation rows; switch pruning off to see "
        "them.": replace(pruning, merge_same_class=False),
    }
    for reason, stage in stages.items():
        tree = trainer.tree(stage)
        if (found := tree.index_of(node.id)) is None or tree.is_leaf[found]:
            return reason
    return "All the leaves below it predict the same class, so they were merged."


def _why_never_split(node: Node, search: NodeSearch) -> str:
    tree, growth = node.tree, search.growth
    if tree.is_edited[node.index]:
        return "You made this node a leaf."
    if search.is_pure:
        return (
            "All its rows have the same "
            f"{'class' if isinstance(tree.target, Classes) else 'value'}."
        )
    statuses = {offer.status for offer in search.offers}
    if statuses == {"one value"}:
        return "Its rows are alike in every column in use, so only another column could split them."
    if statuses <= {"one value", "too few rows"}:
        if growth.criterion == "newton" or growth.leaf == "linear":
            return "No split leaves enough rows, or enough doubt, on both sides to estimate from."
        least = plural(growth.min_leaf, "row")
        return (
            f"No split leaves enough rows (at least {least}) on two branches; lower rows per leaf."
        )
    if not growth.guarded:
        return "No split gains enough to be told from noise."
    return "No column gains enough for C4.5 to split on it; ID3 and CART split even without gain."
