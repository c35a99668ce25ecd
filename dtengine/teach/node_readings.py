"""Readings about the selected node, such as its entropy and the gain of a split.

A reading is a function that takes the `Scene` and returns sentences for the lesson card. The
decorators make it return "" for any model or node of which its sentences would not be true.
"""

from collections.abc import Callable
from functools import wraps
from itertools import pairwise
from typing import Any

import numpy as np

from dtengine.explain.splits.candidates import candidates_of
from dtengine.model import criteria, split_wording, wording
from dtengine.model.nodes import ThresholdSplit
from dtengine.runtime.language import _, count, ngettext
from dtengine.teach.lesson import Reading
from dtengine.teach.scene import Scene

MAX_RANKED = 7


def _when(applies: Callable[[Scene], bool]) -> Callable[[Reading], Reading]:
    def guard(reading: Reading) -> Reading:
        @wraps(reading)
        def guarded(scene: Scene) -> str:
            return reading(scene) if scene.is_plain_tree and applies(scene) else ""

        return guarded

    return guard


def _can_split(scene: Scene) -> bool:
    return not scene.search.is_pure and scene.candidate.split is not None


_of_any_node = _when(lambda scene: True)
_of_classes = _when(lambda scene: scene.has_classes)
_of_class_split = _when(lambda scene: scene.has_classes and _can_split(scene))


def _figure(value: Any) -> str:
    """Format a number to three decimals, as Zhou's and Li Hang's books do."""
    return f"{float(value) + 0.0:.3f}"


@_of_any_node
def class_proportions(scene: Scene) -> str:
    """This reading also names the node, which the other readings call "here"."""
    node = scene.node
    facts = str(node.amount)
    if scene.has_classes:
        pairs = zip(scene.study.class_names, node.stats, strict=False)
        whole = count(node.stats.sum())
        shares = [f"p({name}) = {count(n)}/{whole}" for name, n in pairs if n]
        facts = wording.listing(shares, MAX_RANKED)
    if node.index:
        return _("In node {id}: {facts}.", id=node.id, facts=facts)
    return _("At the root: {facts}.", facts=facts)


@_of_classes
def rule(scene: Scene) -> str:
    """The path to the node as an if-then rule."""
    path = scene.node.path
    conditions = [
        f"{above.split.column.name} {split_wording.branch_text(above.split, below.branch, 4)}"
        for above, below in pairwise(path)
        if above.split
    ]
    if scene.node.split or not conditions:
        return (
            _("This node is not a leaf. Click a leaf to read its rule.") if scene.node.split else ""
        )
    return _(
        "If {conditions}, the tree predicts {name}.",
        conditions=wording.all_of(conditions),
        name=wording.quoted(scene.study.class_names[int(scene.node.prediction)]),
    )


@_of_classes
def entropy(scene: Scene) -> str:
    return _("Its entropy is {value} bits.", value=_figure(criteria.entropy(scene.node.stats)))


@_of_classes
def gini(scene: Scene) -> str:
    return _("Its Gini impurity is {value}.", value=_figure(criteria.gini(scene.node.stats)))


@_of_class_split
def gain(scene: Scene) -> str:
    table: Any = scene.candidate.table
    before = float(criteria.entropy(table.known))
    facts = {
        "column": scene.name_of(scene.candidate),
        "before": _figure(before),
        "after": _figure(max(before - table.gain / table.known_share, 0)),
        "gain": _figure(table.gain),
    }
    if not table.unknown:
        return _(
            "Splitting on {column} lowers the entropy from {before} bits to a conditional entropy "
            "of {after} bits. The information gain is {gain}.",
            **facts,
        )
    return _(
        "{column} is known for ρ = {known}/{all} of the weight here. On those rows the entropy "
        "decreases from {before} to {after} bits. This decrease times ρ is the information gain, "
        "{gain}.",
        known=count(table.known.sum()),
        all=count(table.outcomes.sum()),
        **facts,
    )


@_of_class_split
def gain_ratio(scene: Scene) -> str:
    table: Any = scene.candidate.table
    return _(
        "{column} makes {branches} branches. Its gain of {gain}, divided by its split information "
        "of {information}, is a gain ratio of {ratio}.",
        column=scene.name_of(scene.candidate),
        branches=len(scene.candidate.branches),
        gain=_figure(table.gain),
        information=_figure(table.split_info),
        ratio=_figure(table.gain_ratio),
    )


@_of_class_split
def gini_index(scene: Scene) -> str:
    candidate: Any = scene.candidate
    return _(
        "Splitting {column} into {branches} gives a Gini index of {value}, which is a Gini "
        "decrease of {decrease}.",
        column=scene.name_of(candidate),
        branches=" | ".join(
            split_wording.branch_label(candidate.split, b, 4) for b in candidate.branches[:6]
        ),
        value=_figure(candidate.table.gini),
        decrease=_figure(candidate.table.gini_decrease),
    )


@_of_class_split
def tied_groupings(scene: Scene) -> str:
    """Names the feature's other two-way splits that score as well as its best."""
    found = candidates_of(scene.search, scene.candidate.column)
    if found is None or found.best is None or not found.tied:
        return ""
    return _(
        "{tied} ties with {best}, so either is a correct answer.",
        tied=wording.listing([found.listed[place].label for place in found.tied], MAX_RANKED),
        best=found.listed[found.best].label,
    )


def _ranked(scene: Scene, criterion: str) -> str:
    candidates = [candidate for candidate in scene.search.candidates if candidate.split]
    candidates.sort(key=lambda candidate: -round(getattr(candidate.table, criterion), 9))
    texts = [
        f"{scene.name_of(each)} {_figure(getattr(each.table, criterion))}" for each in candidates
    ]
    return "" if scene.search.is_pure else wording.listing(texts, MAX_RANKED)


@_of_classes
def gains(scene: Scene) -> str:
    ranking = _ranked(scene, "gain")
    return _("Ranked by information gain: {ranking}.", ranking=ranking) if ranking else ""


@_of_classes
def gain_ratios(scene: Scene) -> str:
    ranking = _ranked(scene, "gain_ratio")
    return _("Ranked by gain ratio: {ranking}.", ranking=ranking) if ranking else ""


@_when(_can_split)
def thresholds(scene: Scene) -> str:
    best = scene.search.candidates[scene.candidate.column]
    if not isinstance(best.split, ThresholdSplit):
        return ""
    return ngettext(
        "{n} threshold of {column} was tried here: {best}.",
        "{n} thresholds of {column} were tried here, and the best is {best}.",
        len(scene.search.curve(best.column)[0]),
        column=scene.name_of(best),
        best=split_wording.shown_threshold(best.split),
    )


@_when(lambda scene: scene.node.split is not None)
def missing_values(scene: Scene) -> str:
    """Where the node's split sends the rows in which its feature is missing."""
    split, *surrogates = scene.node.splits
    table = scene.search.candidate_on(split.column.name, scene.node).table
    if not table.unknown:
        return _("No row here has a missing value of {column}.", column=split.column.name)
    how_many = _(
        "{column} is missing for {blank}/{all} of the weight here.",
        column=split.column.name,
        blank=count(table.unknown),
        all=count(table.weights.sum() + table.unknown),
    )
    if scene.fit.config.growth.missing == "fractional":
        shares = [f"{count(each)}/{count(table.weights.sum())}" for each in table.weights]
        way = _(
            "Such a row goes down every branch, with its weight divided in the proportions "
            "{shares}.",
            shares=wording.listing(shares, MAX_RANKED),
        )
    elif scene.fit.config.growth.missing == "learned":
        way = _("Such a row takes the branch that gives the higher gain.")
    elif surrogates:
        way = _(
            "Such a row goes down one branch only. The first surrogate split is on {column}.",
            column=surrogates[0].column.name,
        )
    else:
        way = _("No other feature gives a surrogate split.")
    return f"{how_many} {way}"


@_when(lambda scene: not scene.has_classes and _can_split(scene))
def squared_error(scene: Scene) -> str:
    candidate: Any = scene.candidate
    first = split_wording.branch_text(candidate.split, candidate.branches[0], 4)
    means, errors = np.transpose(candidate.table.branches[:, 1:])
    return _(
        "The split at {condition} gives the means {means}. The sum of squared errors decreases "
        "from {before} to {after}.",
        condition=f"{scene.name_of(candidate)} {first}",
        means=wording.listing([_figure(mean) for mean in means], MAX_RANKED),
        before=_figure(candidate.table.with_total[0, 2]),
        after=_figure(errors.sum()),
    )
