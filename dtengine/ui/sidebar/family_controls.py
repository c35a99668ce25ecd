"""The sidebar's settings for rule sets and boosting."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from dtengine.learn.families.gradient import ROWS_FOR_EARLY_STOPPING
from dtengine.learn.families.settings import Boosting, GradientBoosting, RuleDrawing
from dtengine.model.wording import exact
from dtengine.study.plan import Recipe
from dtengine.study.slider_stops import CONFIDENCES
from dtengine.ui.shell.choices import Choices


def show(choices: Choices, recipe: Recipe) -> None:
    def slider(
        label: str,
        name: str,
        value: Any,
        stops: Sequence[Any],
        help: str,
        text: Callable[[Any], str] = exact,
    ) -> None:
        choices.slider(label, name, value, stops, text, help)

    st.subheader("Settings", anchor=False)
    match family := recipe.family:
        case RuleDrawing():
            slider(
                "Simplicity",
                "simplicity",
                family.simplicity,
                (0.05, 0.1, 0.25, 0.5, 1, 2, 4),
                "Higher values keep fewer rules.",
            )
        case Boosting():
            slider(
                "Trials",
                "trials",
                family.trials,
                (1, 2, 3, 5, 10, 20, 50, 100),
                "The most trees to grow.",
            )
        case GradientBoosting():
            slider(
                "Rounds",
                "rounds",
                family.rounds,
                (1, 2, 5, 10, 20, 50, 100, 200, 500),
                "Each round adds a tree, or with three classes or more a tree for each.",
            )
            slider(
                "Learning rate",
                "learning_rate",
                family.learning_rate,
                (0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1),
                "The share of each tree's correction that is applied.",
            )
            slider(
                "Greatest depth",
                "boosted_depth",
                recipe.pruning.limits.max_depth,
                range(1, 11),
                "Of each tree.",
            )
            slider(
                "L2 penalty",
                "ridge",
                recipe.growth.ridge,
                (0, 0.1, 1, 3, 10, 30, 100),
                "Pulls the leaves of few rows toward no change.",
            )
            choices.switch(
                "Stop early",
                "early_stopping",
                family.patience is not None,
                help="Set a tenth of the training rows aside, and stop after ten rounds that do "
                "not help them. "
                f"Starts on from {ROWS_FOR_EARLY_STOPPING:,} rows.",
            )
    if recipe.pruning.confidence is not None:
        slider(
            "Confidence",
            "confidence",
            recipe.pruning.confidence,
            CONFIDENCES,
            "Of the pessimistic pruning of each tree. Lower values prune more.",
        )
