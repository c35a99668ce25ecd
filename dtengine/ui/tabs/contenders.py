"""Several fits shown side by side, for the Compare and Pruning tabs."""

from collections.abc import Mapping

import streamlit as st

from dtengine.model.ensemble import Ensemble
from dtengine.model.models import size_text
from dtengine.runtime.language import count
from dtengine.runtime.progress import part
from dtengine.study.plan import Recipe
from dtengine.study.study import Fit
from dtengine.ui.shell import markup
from dtengine.ui.shell.session import Workspace, working
from dtengine.ui.sidebar.recipes import METHODS, method_of
from dtengine.ui.tree import canvas as tree_canvas


def fit_all(space: Workspace, recipes: Mapping[str, Recipe]) -> dict[str, Fit]:
    fits = {}
    with working("Growing the trees…") as progress:
        for index, (name, recipe) in enumerate(recipes.items()):
            share = part(progress, index / len(recipes), (index + 1) / len(recipes))
            fits[name] = space.study.fit(recipe, share)
            space.study.answers(fits[name], progress=share)
    return fits


def show_side_by_side(
    space: Workspace, fits: Mapping[str, Fit], key: str, is_timed: bool = False
) -> None:
    columns = st.columns(len(fits))
    for index, (column, (name, fit)) in enumerate(zip(columns, fits.items(), strict=True)):
        answers, tree = space.study.answers(fit), fit.tree
        score = (
            f"{answers.basis.capitalize()} {space.measure.name} {space.measure.summary(answers)}"
        )
        if answers.classes and answers.basis == "validation":
            score += f" ({count(answers.confusion.trace())}/{count(answers.weight.sum())})"
        facts = [size_text(fit.model)] + [f"depth {tree.depth}"] * (tree is fit.model)
        with column:
            if is_timed:
                facts.append(f"grown in {space.study.seconds_to_grow(fit) * 1000:,.0f} ms")
            markup.heading(name)
            markup.say(score)
            markup.note(" · ".join([*facts, _pruning_of(fit)]))
            tree_canvas.show_small_tree(tree, f"{key}_{index}", space.grown_key(fit))


def _pruning_of(fit: Fit) -> str:
    pruning = fit.recipe.pruning
    if fit.recipe.family:
        return (
            "the first tree is shown" if isinstance(fit.model, Ensemble) else "drawn from this tree"
        )
    if fit.tree.lines is not None:
        return "its own pruning"
    if (method := method_of(pruning)) != "none":
        return METHODS[method].lower()
    if pruning.stop_by_validation:
        return "stopped by validation"
    return "unpruned" if len(fit.tree) == len(fit.trainer.grown()) else "limited"
