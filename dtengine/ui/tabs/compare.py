"""The Compare tab: algorithms, or criteria, on the same rows."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from dtengine.explain.node_search import NodeSearch
from dtengine.learn.presets import CLASSICS, PRESETS, USUAL_ALGORITHM
from dtengine.model import wording
from dtengine.model.criteria import CRITERIA, titles_for
from dtengine.model.models import size_text
from dtengine.study.plan import Recipe
from dtengine.study.study import Fit
from dtengine.ui.shell import markup
from dtengine.ui.shell.session import Workspace, memo
from dtengine.ui.sidebar import recipes
from dtengine.ui.tabs import compare_details, contenders

USUAL_RIVALS = ("boosted", "gradient")


def show(space: Workspace) -> None:
    fits = contenders.fit_all(space, _choose_recipes(space))
    contenders.show_side_by_side(space, fits, "compare", is_timed=True)
    _show_root_scores(space)
    rivals: dict[str, Fit] = {}
    with (fold := markup.fold("What does one readable tree give up?", "family")):
        if fold.open:
            rivals = _show_rivals(space)
    with (fold := markup.fold("Is the difference real? Cross-validate them all", "folds")):
        if fold.open:
            compare_details.show_cross_validation(space, fits | rivals)
    with (fold := markup.fold("Where two trees part, and the rows they disagree on", "pair")):
        if fold.open:
            compare_details.show_pair(space, fits)


def _recipes_of(space: Workspace, names: Iterable[str]) -> dict[str, Recipe]:
    problem = space.study.problem
    return {
        PRESETS[name].title: recipes.recipe_for(name, space.choices, space.advice, problem)
        for name in names
    }


def _choose_recipes(space: Workspace) -> dict[str, Recipe]:
    recipe, task = space.fit.recipe, space.study.problem.task
    with st.container(horizontal=True, vertical_alignment="center"):
        modes = {"algorithms": "Algorithms", "criteria": "Criteria only"}
        criteria = recipes.criteria_for(recipe.growth)
        if (
            criteria
            and space.choices.buttons(
                "Compare", "compare_mode", modes, "algorithms", label_visibility="collapsed"
            )
            == "criteria"
        ):
            markup.note(
                f"{PRESETS[space.algorithm].title} with the sidebar's settings; only the "
                "criterion differs."
            )
            return {
                title: replace(recipe, growth=recipes.with_criterion(recipe.growth, criterion))
                for criterion, title in criteria.items()
            }
        absent = " ID3 and C4.5 predict classes only." if task == "regression" else ""
        markup.note(
            f"The same rows for all. Each has the settings that the sidebar shows for it.{absent}"
        )
    names = [
        name for name in recipes.algorithms_for(task) if task == "regression" or name in CLASSICS
    ]
    return _recipes_of(space, names if space.algorithm in names else [*names[1:], space.algorithm])


def _show_rivals(space: Workspace) -> dict[str, Fit]:
    """The sidebar's tree, or else CART, against the models that are harder to read."""
    study, measure = space.study, space.measure
    own = space.algorithm if space.algorithm in CLASSICS else USUAL_ALGORITHM
    offered = {
        name: title
        for name, title in recipes.algorithms_for(study.problem.task).items()
        if name not in CLASSICS
    }
    chosen = [name for name in offered if name in space.choices.get("rivals", USUAL_RIVALS)]
    space.choices.widget(
        st.pills,
        "Against",
        "rivals",
        chosen,
        lambda names: space.choices.set("rivals", tuple(names)),
        options=list(offered),
        format_func=offered.__getitem__,
        selection_mode="multi",
    )
    fits = contenders.fit_all(space, _recipes_of(space, [own, *chosen]))
    answers = {title: study.answers(fit) for title, fit in fits.items()}
    scores, tree = (
        {title: measure.of(found) for title, found in answers.items()},
        PRESETS[own].title,
    )
    best = (max if measure.is_share else min)(scores, key=scores.__getitem__)
    markup.table(
        ["Model", "Size", f"{answers[tree].basis.capitalize()} {measure.name}"],
        [
            [title, size_text(fit.model), measure.summary(answers[title])]
            for title, fit in fits.items()
        ],
        {(list(fits).index(best), 2)},
        n_labels=2,
    )
    gap, size = abs(scores[best] - scores[tree]), size_text(fits[tree].model)
    if answers[tree].basis == "training":
        markup.say("Training scores cannot tell: hold out test rows, or cross-validate below.")
    elif best == tree:
        markup.say(f"The {tree} tree of {size} gives up nothing against these.")
    else:
        amount = (
            f"{gap * 100:.1f} points of" if measure.is_share else f"{wording.rounded(gap, 3)} in"
        )
        markup.say(f"The {tree} tree of {size} gives up {amount} {measure.name} against {best}.")
    return fits


def _show_root_scores(space: Workspace) -> None:
    """Each criterion searches for itself, so a numeric column's cut can differ among them."""
    trainer, is_classes = space.fit.trainer, space.study.problem.task == "classification"
    markup.heading("Every column at the root")
    titles = titles_for(space.study.problem.task)
    style: Any = "multiway"
    if is_classes and any(
        column.kind == "category" and len(column.categories) > 2 for column in trainer.data.columns
    ):
        styles = {"multiway": "A branch for each category", "subsets": "Two groups of categories"}
        style = space.choices.buttons(
            "Categories", "root_style", styles, style, label_visibility="collapsed"
        )

    def search(criterion: str) -> NodeSearch:
        growth = replace(
            PRESETS["id3"].growth,
            criterion=criterion,
            categories=style if is_classes else "subsets",
        )
        return NodeSearch(space.fit.tree, 0, trainer.data, growth)

    def tabulate() -> tuple[list[list[str]], set[tuple[int, int]]]:
        rows, marked = [[column.name] for column in trainer.data.columns], set()
        for place, criterion in enumerate(titles, 1):
            scores = search(criterion).scores()
            for row, (_, scored) in enumerate(scores.iterrows()):
                cut = scored["threshold"]
                where = (
                    ""
                    if cut != cut
                    else f" at {wording.exact(cut) if isinstance(cut, float) else cut}"
                )
                score = scored[criterion]
                text = f"{score:.4f}" if is_classes else wording.rounded(score, 5)
                rows[row].append(text + where if np.isfinite(scored["score"]) else "–")
                if scored["status"] in ("best", "tied"):
                    marked.add((row, place))
        return rows, marked

    with st.spinner("Scoring the columns…"):
        rows, marked = memo().get("root_scores", (style, len(trainer.data)), tabulate)
    header = [
        title + " (lower wins)" * CRITERIA[name].shows_impurity for name, title in titles.items()
    ]
    markup.table(["Column", *header], rows, marked)
    if trainer.data.has_gaps:
        markup.note(
            "Where a column has gaps, what it gains is multiplied by its share of known rows, so "
            "the lowest impurity need not win."
        )
