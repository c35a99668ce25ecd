"""The Pruning tab: score against size, and the tree before and after pruning."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import streamlit as st

from dtengine.draw import score_charts
from dtengine.explain.answers import ACCURACY, BALANCED_ACCURACY, RMSE, Measure
from dtengine.learn.presets import PRESETS
from dtengine.runtime.compiled import Array
from dtengine.study.plan import Problem, Recipe
from dtengine.ui.shell import markup
from dtengine.ui.shell.session import Workspace, working
from dtengine.ui.sidebar import recipes
from dtengine.ui.tabs import contenders


def show(space: Workspace) -> None:
    if space.fit.recipe.family or space.fit.recipe.growth.leaf == "linear":
        title = PRESETS[space.algorithm].title
        markup.say(
            f"{title} has no pruning path. Its size is set in the sidebar, and the Tree tab shows "
            "the result."
        )
        return
    upper, lower = st.container(), st.container()
    # With validation rows picked by hand, the visitor is following an exercise on the three trees.
    path, trees = (lower, upper) if len(space.study.picked_validation_rows) else (upper, lower)
    with path:
        _show_path(space)
    with trees:
        fits = contenders.fit_all(space, _three_ways(space))
        contenders.show_side_by_side(space, fits, "pruning")


def _three_ways(space: Workspace) -> dict[str, Recipe]:
    """The sidebar's limits and method if it has any, and otherwise the usual ones."""
    recipe, preset = space.fit.recipe, PRESETS[space.algorithm]
    chosen = recipe.pruning
    unpruned = recipes.with_method(preset.pruning, "none", space.choices, space.algorithm)
    stopped = replace(unpruned, limits=chosen.limits, stop_by_validation=chosen.stop_by_validation)
    if stopped == unpruned:
        stopped = replace(stopped, stop_by_validation=True)
    method = recipes.method_of(chosen)
    if method == "none" and len(space.study.picked_validation_rows):
        method = "reduced_error"
    elif method == "none":
        method = recipes.method_of(preset.usual_pruning)
    cut_back = recipes.with_method(unpruned, method, space.choices, space.algorithm)
    cut_back = replace(cut_back, merge_same_class=chosen.merge_same_class)
    ways = {"Unpruned": unpruned, "Pre-pruned": stopped, "Post-pruned": cut_back}
    return {name: replace(recipe, pruning=pruning) for name, pruning in ways.items()}


def _path_measure(problem: Problem) -> tuple[Measure, Callable[[Array], Array]]:
    """The score that the loss which pruning minimises stands for."""
    if problem.task == "regression":
        return RMSE, np.sqrt
    if problem.costs:
        return replace(RMSE, label="cost per row"), np.asarray
    return BALANCED_ACCURACY if problem.balanced else ACCURACY, lambda loss: 1 - loss


def _show_path(space: Workspace) -> None:
    choices, algorithm = space.choices, space.algorithm
    # A click switches to cost-complexity pruning, so the path is the one that it would follow.
    pruning = recipes.with_method(space.fit.recipe.pruning, "complexity", choices, algorithm)
    markup.heading("Score against size")
    with working("Cross-validating…") as progress:
        trainer = space.study.fit(replace(space.fit.recipe, pruning=pruning), progress).trainer
        path = trainer.path(pruning, progress)

    def clicked() -> None:
        points = st.session_state["pruning_path"]["selection"]["points"]
        if points and points[0]["x"] in path.n_leaves:
            choices.set(f"{algorithm}.method", "complexity")
            choices.set(f"{algorithm}.leaves", int(points[0]["x"]))

    figure = score_charts.pruning_path(
        path, *_path_measure(space.study.problem), space.fit.tree.n_leaves
    )
    markup.chart(figure, "pruning_path", on_select=clicked, selection_mode="points")
    markup.note(
        "Each point is the best subtree of its size, scored in ten folds of the training rows. "
        "The 1-SE choice "
        "is the smallest within one standard error of the best. Click a point to prune to it."
    )
