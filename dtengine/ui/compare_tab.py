"""The Compare tab: algorithms, or criteria, on the same rows."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import streamlit as st

from dtengine.draw import score_charts
from dtengine.explain import reasons
from dtengine.explain.differences import differs_beyond_noise, first_difference
from dtengine.explain.node_search import NodeSearch
from dtengine.explain.rules import conditions_of
from dtengine.presets import PRESETS
from dtengine.progress import part
from dtengine.study.plan import Recipe
from dtengine.study.study import Fit
from dtengine.tree import wording
from dtengine.tree.nodes import Node
from dtengine.ui import contenders, markup, recipes
from dtengine.ui.session import Workspace, memo, working

MOST_ROWS = 1_000
MOST_COLUMNS = 100


def show(space: Workspace) -> None:
    fits = contenders.fit_all(space, _choose_recipes(space))
    contenders.show_side_by_side(space, fits, "compare", is_timed=True)
    _show_root_scores(space)
    with (fold := markup.fold("Is the difference real? Cross-validate them all", "folds")):
        if fold.open:
            _show_cross_validation(space, fits)
    with (fold := markup.fold("Where two trees part, and the rows they disagree on", "pair")):
        if fold.open:
            pairs = {f"{one} and {other}": (one, other) for one, other in combinations(fits, 2)}
            pair = pairs[
                space.choices.buttons(
                    "Pair", "pair", list(pairs), next(iter(pairs)), label_visibility="collapsed"
                )
            ]
            _show_parting(space, {name: fits[name] for name in pair})
            _show_disagreements(space, {name: fits[name] for name in pair})


def _choose_recipes(space: Workspace) -> dict[str, Recipe]:
    choices, problem, recipe = space.choices, space.study.problem, space.fit.recipe
    if problem.task == "regression":
        markup.note(
            "ID3 and C4.5 predict classes only, so this compares CART under each way of pruning."
        )
        return {
            title if method != "none" else "Unpruned": replace(
                recipe,
                pruning=recipes.with_method(recipe.pruning, method, choices, space.algorithm),
            )
            for method, title in recipes.methods_for(problem.task).items()
        }
    with st.container(horizontal=True, vertical_alignment="center"):
        modes = {"algorithms": "Algorithms", "criteria": "Criteria only"}
        mode = choices.buttons(
            "Compare", "compare_mode", modes, "algorithms", label_visibility="collapsed"
        )
        if mode == "criteria":
            markup.note(
                f"{PRESETS[space.algorithm].title} with the sidebar's settings; only the "
                "criterion differs."
            )
            return {
                title: replace(recipe, growth=replace(recipe.growth, criterion=criterion))
                for criterion, title in recipes.CRITERIA.items()
            }
        markup.note(
            "The same rows and limits. Each has the criterion and pruning that the sidebar shows "
            "for it."
        )
    return {
        title: recipes.recipe_for(name, choices, space.advice, problem)
        for name, title in recipes.algorithms_for(problem.task).items()
    }


def _show_root_scores(space: Workspace) -> None:
    """Each criterion searches for itself, so a numeric column's cut can differ among them."""
    trainer, is_classes = space.fit.trainer, space.study.problem.task == "classification"
    markup.heading("Every column at the root")
    style: Any = "multiway"
    if is_classes and any(
        column.kind == "category" and len(column.categories) > 2 for column in trainer.data.columns
    ):
        styles = {"multiway": "A branch for each category", "subsets": "Two groups of categories"}
        style = space.choices.buttons(
            "Categories", "root_style", styles, style, label_visibility="collapsed"
        )

    def search(criterion: Any) -> NodeSearch:
        growth = replace(
            PRESETS["id3"].growth,
            criterion=criterion,
            categories=style if is_classes else "subsets",
        )
        return NodeSearch(trainer.grown(), 0, trainer.data, growth)

    def tabulate() -> tuple[list[list[str]], set[tuple[int, int]]]:
        rows, marked = [[column.name] for column in trainer.data.columns], set()
        for place, criterion in enumerate(recipes.CRITERIA if is_classes else ["squared_error"], 1):
            scores = search(criterion).scores()
            for row, (_, scored) in enumerate(scores.iterrows()):
                cut = scored["threshold"]
                where = (
                    ""
                    if cut != cut
                    else f" at {wording.exact(cut) if isinstance(cut, float) else cut}"
                )
                rows[row].append(
                    f"{scored[criterion]:.4f}{where}" if np.isfinite(scored["score"]) else "–"
                )
                if scored["status"] in ("best", "tied"):
                    marked.add((row, place))
        return rows, marked

    with st.spinner("Scoring the columns…"):
        rows, marked = memo().get("root_scores", (style, len(trainer.data)), tabulate)
    header = (
        ["Information gain", "Gain ratio", "Gini (lower wins)"]
        if is_classes
        else ["Squared error left (lower wins)"]
    )
    markup.table(["Column", *header], rows, marked)
    if trainer.data.has_gaps:
        markup.note(
            "Where a column has gaps, what it gains is multiplied by its share of known rows, so "
            "the lowest impurity need not win."
        )


def _show_cross_validation(space: Workspace, fits: Mapping[str, Fit]) -> None:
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
