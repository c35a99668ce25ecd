"""Explains in a sentence why a feature won or lost at a node, and why a node is a leaf.

The facts come from a `NodeSearch`, or from the pruning stage that cut the node.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from dtengine.explain.notation import Notation
from dtengine.explain.splits.constraints import ruled_out_winner, why_ruled_out
from dtengine.explain.splits.node_search import NodeSearch, SplitCandidate, is_same_split
from dtengine.learn.prune.limits import why_limited
from dtengine.learn.prune.pessimistic import Pessimistic
from dtengine.learn.settings import Pruning, is_too_small
from dtengine.learn.trainer import Trainer
from dtengine.model.criteria import CRITERIA
from dtengine.model.nodes import Node
from dtengine.model.targets import Classes
from dtengine.model.wording import listing, p_text, rounded
from dtengine.runtime.language import N_, _, count, ngettext

_TOO_FEW = N_(
    "No split leaves enough rows (at least {least}) on two branches. To allow one, lower Minimum "
    "rows per leaf."
)
_TOO_LIGHT = N_(
    "No split leaves enough weight (at least {least}) on two branches. To allow one, lower "
    "Minimum rows per leaf."
)
_ONLY_BY_CHANCE = N_(
    "A split on {column} would be the best, but with so many categories it would do about as well "
    "by chance."
)
_STATUS_SENTENCES = {
    "best": N_("This feature has the best score."),
    "tied": N_(
        "This feature ties for the best score, and the tie goes to the feature that comes first "
        "in the table."
    ),
    "own": N_("This is the node's own split. On these rows it is not the feature's best split."),
    "lower": N_("Another split scores higher."),
    "one value": N_("Rejected: these rows do not have two different values of this feature."),
    "too few rows": N_("Rejected: no split on this feature leaves enough rows on two branches."),
    "not offered": N_(
        "This feature was not in the random sample of features for this node, so it was not tried."
    ),
    "not significant": N_("Rejected: its adjusted p-value is above the significance level."),
    "within chance": N_(
        "Rejected: with so many categories, it would do about as well here by chance."
    ),
    "ruled out": N_("Rejected: a monotone constraint rules out this feature here."),
    "no gain": N_("Rejected: it has no gain."),
    "below average gain": N_(
        "Rejected: it has so many values that C4.5 leaves it out of the average gain, and no "
        "other feature gives an average to compare with."
    ),
}


def score_name(search: NodeSearch) -> str:
    name = _(CRITERIA[search.growth.criterion].score_name)
    if search.growth.test:
        return _("−log₁₀ of the adjusted p")
    if search.growth.leaf == "linear":
        return _("decrease in the error of the linear fits")
    if search.is_corrected and not search.is_penalised:
        return _("corrected {score}", score=name)
    return _("penalised {score}", score=name) if search.is_penalised else name


def score_writer(search: NodeSearch, notation: Notation) -> Callable[[float], str]:
    """How to write this search's scores.

    A numeric target's scores can be of any size, so a fixed number of decimals does not suit them.
    """
    if search.growth.test or not isinstance(search.data.target, Classes):
        return rounded
    return partial(notation.score, criterion=search.growth.criterion)


def rows_that_stay(node: Node) -> str:
    """A note for when the branches hold fewer rows than their node. Otherwise it is empty."""
    if not node.split or node.tree.is_fractional:
        return ""
    sizes = node.tree.size[[child.index for child in node.children]]
    n = round(node.tree.size[node.index] - sizes.sum())
    if n < 1:
        return ""
    return ngettext(
        "{n} row stays in this node: no surrogate split applies to it, and no branch has the "
        "majority.",
        "{n} rows stay in this node: no surrogate split applies to them, and no branch has the "
        "majority.",
        n,
    )


def why_split(node: Node, search: NodeSearch, figure: Callable[[float], str] = rounded) -> str:
    """Why the node's feature won. `figure` writes a score."""
    ruled_out = ruled_out_winner(search, score_name(search), figure)
    return f"{_why_won(node, search, figure)} {ruled_out}".strip()


def _why_won(node: Node, search: NodeSearch, figure: Callable[[float], str]) -> str:
    is_edited = node.tree.is_edited[node.index]
    if search.winner is None and is_edited:
        return _("You chose this split. By itself the algorithm would have made a leaf.")
    if search.winner is None:
        return _("On these rows the algorithm would have made a leaf.")
    columns, best = search.data.columns, search.candidates[search.winner]
    facts = {"best": columns[best.column].name, "name": score_name(search)}
    if search.growth.test:
        facts["name"], figure = _("adjusted p"), lambda score: p_text(-score * np.log(10))
    facts["score"] = figure(best.score)
    if is_edited:
        return _(
            "You chose this split. The algorithm's own choice is {best}, with {name} {score}.",
            **facts,
        )
    if node.split and not is_same_split(node.split, best.split):
        return _("On these rows another split would win: on {best}, with {name} {score}.", **facts)
    if tied := [
        columns[candidate.column].name
        for candidate in search.candidates
        if candidate.status == "tied"
    ]:
        tie = N_(
            "{best} ties with {others} on {name} ({score}) and wins because it comes first in the "
            "table."
        )
        if search.growth.max_features is not None:
            tie = N_("{best} ties with {others} on {name} ({score}) and was chosen at random.")
        # Chinese puts each feature's name in quotation marks.
        others = [_("{feature}", feature=name) for name in tied]
        return _(tie, others=listing(others, 4), **facts)
    rivals = [
        candidate for candidate in search.candidates if candidate.split and candidate is not best
    ]
    if search.growth.test:  # the p-value of a rejected feature may be smaller than the winner's
        rivals = [candidate for candidate in rivals if search.kept_share(candidate.column)]
    if not rivals and search.found["is_left_out"].any():
        return _(
            "Of the features sampled for this node, only {best} can split; its {name} is {score}.",
            **facts,
        )
    if not rivals:
        return _(
            "{best} is the only feature that can split these rows; its {name} is {score}.", **facts
        )
    second = max(rivals, key=lambda candidate: candidate.score)
    facts |= {"rival": columns[second.column].name, "rival_score": figure(second.score)}
    if search.growth.test:
        return _("{best} wins with {name} {score}; next is {rival} with {rival_score}.", **facts)
    if search.found["is_left_out"].any():
        return _(
            "Of the features sampled for this node, {best} has the highest {name}, {score}; next "
            "is {rival} with {rival_score}.",
            **facts,
        )
    if second.score > best.score:
        return _(
            "{best} wins with {name} {score}: {rival} has {rival_score}, but its gain is below the "
            "average, which C4.5 does not allow.",
            **facts,
        )
    return _("{best} has the highest {name}, {score}; next is {rival} with {rival_score}.", **facts)


def how_raised(node: Node, as_grown: Node) -> str:
    """How subtree raising changed the rows of a node."""
    rows = {"then": counts_text(as_grown), "now": counts_text(node)}
    if np.allclose(node.stats, as_grown.stats):
        return _(
            "Subtree raising moved a split up, here or above. This node still has the same rows."
        )
    return _(
        "Subtree raising moved a split up, here or above. This split was chosen on {then}, and "
        "now divides {now}.",
        **rows,
    )


def counts_text(node: Node) -> str:
    counts = " · ".join(map(count, node.counts))
    return f"{node.amount} ({counts})" if len(node.counts) <= 8 else str(node.amount)


def why_not(
    candidate: SplitCandidate, search: NodeSearch, figure: Callable[[float], str] = rounded
) -> str:
    """Why one feature's best split was chosen or rejected."""
    average = search.average_gain
    if candidate.status == "below average gain" and average is not None and np.isfinite(average):
        return _("Rejected: its gain is below the average gain, {mean}.", mean=figure(average))
    if candidate.status == "no gain" and search.growth.criterion == "error":
        return _("Rejected: no split on this feature lowers the misclassification error.")
    if candidate.status == "no gain" and search.found["n_choices"][candidate.column] > 1:
        return _("Rejected: it has no gain left after the penalty for having many possible splits.")
    if candidate.status == "tied" and search.growth.max_features is not None:
        return _("This feature ties for the best score, and another was chosen at random.")
    if candidate.status == "too few rows" and search.limits_weigh:
        return _("Rejected: no split on this feature leaves enough weight on two branches.")
    sentence = _(_STATUS_SENTENCES[candidate.status])
    if candidate.status != "own" and search.is_ruled_out(candidate.column):
        return f"{sentence} {why_ruled_out(search, candidate.column)}"
    return sentence


def why_leaf(node: Node, search: NodeSearch, trainer: Trainer, pruning: Pruning) -> str:
    """Why the node is a leaf and, where it helps, which setting would let it split."""
    twin, is_as_grown = node.twin_in(trainer.grown()), node.is_as_in(trainer.grown())
    is_small = is_too_small(node.tree.size[node.index], 2 * search.growth.min_leaf)
    is_stuck = search.winner is None or search.is_pure or is_small
    if node.tree.is_edited[node.index] or (is_stuck and not (is_as_grown and twin and twin.split)):
        return _why_never_split(node, search)
    if twin and is_as_grown and not twin.split:  # the limits stopped growth itself
        gain = float(search.found["score"][search.winner or 0])
        return why_limited(node, gain, trainer.job(pruning).limits)
    if twin is None and any(node.tree.is_edited[above.index] for above in node.path):
        return _(
            "This node was grown again below your edit, with the same limits and pruning as the "
            "rest of the tree."
        )
    for stage, before, after in trainer.walk(pruning):
        met, left = node.twin_in(before), node.twin_in(after)
        is_cut = met and met.split and not (left and left.split)
        if met and is_cut and (is_as_grown or isinstance(stage, Pessimistic)):
            return stage.why(met, trainer.job(pruning))
    if twin is None:
        return _("This branch was empty until subtree raising sent more rows to it.")
    if is_as_grown:
        return _("The tree was too large to make rules from, so its weakest splits were pruned.")
    return _(
        "This node was already a leaf before subtree raising moved it up. Subtree raising does "
        "not add new splits."
    )


def _why_never_split(node: Node, search: NodeSearch) -> str:
    tree, growth = node.tree, search.growth
    if tree.is_edited[node.index]:
        return _("You made this node a leaf.")
    if search.is_pure and isinstance(tree.target, Classes):
        return _("All its rows have the same class.")
    if search.is_pure:
        return _("All its rows have the same target value.")
    statuses = {candidate.status for candidate in search.candidates} - {"not offered"}
    if search.winner is None and (ruled_out := ruled_out_winner(search, score_name(search))):
        return f"{_('The monotone constraints leave no useful split.')} {ruled_out}"
    statuses -= {"ruled out"}
    if growth.test and "not significant" in statuses and search.winner is None:
        best = int(search.tests["log_adjusted"].argmin())
        log_p = search.tests["log_adjusted"][best]
        if log_p <= np.log(growth.alpha) and not search.kept_share(best):
            return _(_ONLY_BY_CHANCE, column=search.data.columns[best].name)
        if log_p > np.log(growth.alpha):
            return _(
                "No feature is significant here: the smallest adjusted p-value is {p}, for "
                "{column}, and the significance level is {level}.",
                p=p_text(log_p),
                column=search.data.columns[best].name,
                level=f"{growth.alpha:g}",
            )
        statuses = {"too few rows"}
    if growth.test:
        statuses -= {"lower"}
    if statuses - {"one value", "too few rows"} == {"within chance"}:
        rejected = next(each for each in search.candidates if each.status == "within chance")
        return _(_ONLY_BY_CHANCE, column=search.data.columns[rejected.column].name)
    if statuses == {"one value"}:
        return _(
            "Its rows have the same value of every feature, so only a new feature could split them."
        )
    if statuses <= {"one value", "too few rows"} or search.winner is not None:
        if growth.criterion == "newton" or growth.leaf == "linear":
            return _(
                "No split leaves enough rows, or enough uncertainty, on both sides to estimate "
                "their values."
            )
        return _(_TOO_LIGHT if search.limits_weigh else _TOO_FEW, least=count(growth.min_leaf))
    if growth.criterion == "error":
        return _(
            "No split lowers the misclassification error. Gini and entropy may still find one, "
            "because they also reward a branch that is purer but has the same majority class."
        )
    if not growth.guarded:
        return _("No split has a gain that is large enough to distinguish from noise.")
    return _(
        "No feature has enough gain for C4.5 to split on it. ID3 and CART split even when there "
        "is no gain."
    )
