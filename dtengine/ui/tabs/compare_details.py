"""The Compare tab's closer looks: cross-validation, and how two models differ."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import streamlit as st

from dtengine.draw import score_charts
from dtengine.explain import reasons
from dtengine.explain.differences import differs_beyond_noise, first_difference
from dtengine.explain.rules import conditions_of
from dtengine.model import wording
from dtengine.model.nodes import Node
from dtengine.runtime.progress import part
from dtengine.study.study import Fit
from dtengine.ui.shell import markup
from dtengine.ui.shell.markup import MOST_ROWS
from dtengine.ui.shell.session import Workspace, working


def show_cross_validation(space: Workspace, fits: Mapping[str, Fit]) -> None:
    measure, answers = space.measure, {}
    with working("Cross-validating…") as progress:
        for index, (name, fit) in enumerate(fits.items()):
            share = part(progress, index / len(fits), (index + 1) / len(fits))
            answers[name] = space.study.answers(fit, "cross-validated", share)
    scores = {name: measure.by_fold(found) for name, found in answers.items()}
    best = (max if measure.is_share else min)(answers, key=lambda name: measure.of(answers[name]))
    beaten = [name for name in scores if differs_beyond_noise(scores[best], scores[name])]
    figure, numbers = st.columns([0.6, 0.4], gap="medium")
    with figure:
        markup.chart(score_charts.fold_scores(scores, measure), "fold_scores")
    with numbers:
        markup.table(
            ["", f"{measure.name} ± s.d."],
            [[name, measure.summary(found)] for name, found in answers.items()],
        )
        if beaten:
            markup.say(f"{best} beats {' and '.join(beaten)} by more than noise.")
        else:
            markup.say("No winner: the differences are within what chance makes of these folds.")
        markup.note(
            "The same folds of the training rows for all, pruned afresh in each. Corrected "
            "paired t-test at 5%."
        )


def show_pair(space: Workspace, fits: Mapping[str, Fit]) -> None:
    pairs = {f"{one} and {other}": (one, other) for one, other in combinations(fits, 2)}
    chosen = space.choices.buttons(
        "Pair", "pair", list(pairs), next(iter(pairs)), label_visibility="collapsed"
    )
    pair = {name: fits[name] for name in pairs[chosen]}
    _show_parting(space, {name: fit.member(0) for name, fit in pair.items()})
    _show_disagreements(space, pair)


def _show_parting(space: Workspace, pair: Mapping[str, Fit]) -> None:
    one, other = pair.values()
    nodes = first_difference(one.tree, other.tree, one.trainer.data.cells)
    if nodes is None:
        markup.say("The two trees make the same splits everywhere.")
        return
    conditions = conditions_of(nodes[0], most=6)
    markup.say(
        f"They first part where {' and '.join(conditions)}."
        if conditions
        else "They part at the root."
    )
    if len(one.training_rows) != len(other.training_rows):
        markup.note("One of them gives up some training rows for validation.")
    for column, (name, fit), node in zip(st.columns(2), pair.items(), nodes, strict=True):
        with column:
            _show_side(space, name, fit, node)


def _show_side(space: Workspace, name: str, fit: Fit, node: Node) -> None:
    search, split = space.study.search(fit, node), node.split
    if split is None:
        markup.heading(f"{name} makes a leaf")
        markup.say(reasons.why_leaf(node, search, fit.trainer, fit.recipe.pruning))
        return
    markup.heading(f"{name} splits on {split.column.name}")
    labels = [wording.branch_label(split, child.branch, 4) for child in node.children[:6]]
    markup.say(" | ".join(labels + ["…"] * (len(node.children) > 6)), "dt-rule")
    markup.say(reasons.why_split(node, search))


def _show_disagreements(space: Workspace, pair: Mapping[str, Fit]) -> None:
    study = space.study
    basis = next(
        basis
        for basis in study.bases(next(iter(pair.values())))
        if all(basis in study.bases(fit) for fit in pair.values())
    )
    one, other = (study.answers(fit, basis) for fit in pair.values())
    _, mine, theirs = np.intersect1d(one.rows, other.rows, return_indices=True)
    one, other = one.take(mine), other.take(theirs)
    gaps = np.abs(one.predicted - other.predicted)
    differing = np.flatnonzero(gaps > 0)
    sentence = f"They disagree on {len(differing):,} of {len(gaps):,} {basis} rows"
    if one.classes and len(differing):
        right = [int((side.predicted == side.actual)[differing].sum()) for side in (one, other)]
        sentence += ": " + ", ".join(
            f"{name} is right on {n:,}" for name, n in zip(pair, right, strict=True)
        )
    else:
        differing = differing[np.argsort(-gaps[differing], kind="stable")]
    markup.say(sentence + ".")
    if len(shown := differing[:MOST_ROWS]):
        index = {"row": one.rows[shown] + 1, "actual": one.readable(one.actual[shown])}
        index |= {
            name: side.readable(side.predicted[shown])
            for name, side in zip(pair, (one, other), strict=True)
        }
        markup.rows(study.parts(one.rows[shown])[0], index)
