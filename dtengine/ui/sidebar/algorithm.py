"""The sidebar's third part: the algorithm."""

import streamlit as st

from dtengine.learn.presets import CLASSICS, PRESETS, USUAL_ALGORITHM
from dtengine.study.plan import Recipe
from dtengine.ui.shell.choices import Choices, visitor_choices
from dtengine.ui.sidebar import recipes
from dtengine.ui.sidebar.problem import Setting


def choose_algorithm(choices: Choices, setting: Setting) -> tuple[str, Recipe]:
    visitor, offered = visitor_choices(), recipes.algorithms_for(setting.problem.task)
    algorithm = visitor.among("algorithm", list(offered), USUAL_ALGORITHM)
    recipe = recipes.recipe_for(algorithm, choices, setting.advice, setting.problem)
    classics = {name: title for name, title in offered.items() if name in CLASSICS}
    others = {name: title for name, title in offered.items() if name not in CLASSICS}

    def store(name: str | None) -> None:
        visitor.set("algorithm", name or (algorithm if algorithm in classics else USUAL_ALGORITHM))

    st.subheader("Algorithm", anchor=False, help=_summaries(classics))
    visitor.widget(
        st.segmented_control,
        "Algorithm",
        "algorithm",
        algorithm if algorithm in classics else None,
        store,
        options=list(classics),
        format_func=classics.__getitem__,
        width="stretch",
        label_visibility="collapsed",
    )
    with st.expander("More models and settings", expanded=algorithm in others):
        visitor.widget(
            st.selectbox,
            "Another model",
            "other_model",
            algorithm if algorithm in others else None,
            store,
            options=list(others),
            format_func=others.__getitem__,
            index=None,
            placeholder="None",
            help=_summaries(others),
        )
        _show_settings(choices, algorithm, recipe)
    return algorithm, recipe


def _summaries(names: dict[str, str]) -> str:
    return "\n\n".join(f"**{title}**: {PRESETS[name].summary}" for name, title in names.items())


def _show_settings(choices: Choices, algorithm: str, recipe: Recipe) -> None:
    growth = recipe.growth
    if criteria := recipes.criteria_for(growth):
        choices.pick(
            "Criterion",
            f"{algorithm}.criterion",
            criteria,
            growth.criterion,
            help="The score by which columns compete.",
        )
    if recipes.can_cut_once(growth):
        choices.pick(
            "Cut numeric columns",
            "numeric",
            recipes.NUMERIC,
            growth.numeric,
            help="Tutorials often turn each number into high or low before growing. The cuts are "
            "learnt from the training rows.",
        )
    if growth.guarded:
        choices.switch(
            "Group categories",
            "grouped",
            growth.categories != "multiway",
            help="As in C5.0, categories that behave alike share a branch.",
        )
