"""The sidebar's last part: how a single tree is pruned."""

from dataclasses import replace
from typing import Any

import streamlit as st

from dtengine.learn.presets import PRESETS
from dtengine.learn.settings import Limits
from dtengine.model.wording import exact, plural
from dtengine.runtime.language import count
from dtengine.study import slider_stops
from dtengine.study.plan import Recipe
from dtengine.study.study import Fit
from dtengine.ui.shell.choices import Choices
from dtengine.ui.sidebar import recipes
from dtengine.ui.sidebar.problem import Setting


class PruningControls:
    """Drawn in two goes, since most sliders take their range from the tree."""

    def __init__(self, choices: Choices, setting: Setting, algorithm: str, recipe: Recipe) -> None:
        self.choices, self.setting = choices, setting
        self.algorithm, self.recipe = algorithm, recipe
        self.method = recipes.method_of(recipe.pruning)
        self.prunes_itself = recipe.growth.leaf == "linear"
        st.subheader("Pruning", anchor=False)
        if self.prunes_itself:
            st.caption("A split stays only if its formulas earn their coefficients.")
        else:
            choices.pick(
                "After growing",
                self._own("method"),
                recipes.methods_for(setting.problem.task),
                self.method,
                help="**Pessimistic** (C4.5) cuts where an upper estimate of the error does not "
                "rise. "
                "**Cost-complexity** (CART) charges for each leaf. **Reduced-error** cuts where "
                "validation rows do no worse.",
            )
        self._by_tree = st.container()
        least = PRESETS[self.algorithm].growth.min_leaf
        self.choices.slider(
            "Rows per leaf",
            self._own("min_leaf"),
            self.recipe.growth.min_leaf,
            slider_stops.leaf_sizes(min(least, 1), setting.advice.n_rows),
            lambda size: count(size) if size >= 1 else f"{count(size)} (any)",
            "A split must leave at least this many rows on two of its branches. This one regrows "
            "the tree.",
        )
        if not self.prunes_itself:
            self._rare_controls()

    def _own(self, name: str) -> str:
        """The name of a choice that each algorithm makes for itself."""
        return f"{self.algorithm}.{name}"

    @property
    def _typed_cp(self) -> float | None:
        return None if self.recipe.pruning.cp == "cv" else self.recipe.pruning.cp

    def notes(self) -> list[str]:
        """The starting settings that are in force and are not the algorithm's own."""
        preset, recipe = PRESETS[self.algorithm], self.recipe
        found = []
        if recipe.pruning.cp == "cv":
            found.append("Its size was chosen by cross-validation.")
        elif (
            recipe.pruning.confidence != preset.pruning.confidence
            and self._own("method") not in self.choices.values
        ):
            found.append("Pruned as C4.5 is, since a full tree fits noise.")
        if (
            recipe.growth.min_leaf != preset.growth.min_leaf
            and self._own("min_leaf") not in self.choices.values
        ):
            found.append(
                f"For a table this large, leaves start at {plural(recipe.growth.min_leaf, 'row')}."
            )
        return found

    def finish(self, fit: Fit) -> None:
        pruning, trainer = self.recipe.pruning, fit.trainer
        least_split = PRESETS[self.algorithm].pruning.limits.min_split
        # Limits range over the tree that they would cut: stops past its end would do nothing.
        free = trainer.tree(replace(pruning, limits=Limits(min_split=least_split)))
        with self._by_tree:
            if self.method == "pessimistic":
                self.choices.slider(
                    "Confidence",
                    "confidence",
                    pruning.confidence,
                    slider_stops.CONFIDENCES,
                    exact,
                    "Lower values distrust small leaves more, and so prune more. J48 uses 0.25.",
                )
            elif self.method == "complexity":
                self._complexity(fit)
            elif self.method == "reduced_error":
                self.choices.switch(
                    "Keep a subtree on a tie",
                    "keep_ties",
                    help="Quinlan prunes when a leaf is as good. Zhou's book prunes only when it "
                    "is better.",
                )
            self.choices.slider(
                "Greatest depth",
                "max_depth",
                pruning.limits.max_depth,
                [*slider_stops.depths(free), None],
                lambda depth: "no limit" if depth is None else str(depth),
                "The most questions on the way to a leaf.",
            )
            self.choices.slider(
                "Rows to split",
                "min_split",
                pruning.limits.min_split,
                [least_split, *slider_stops.split_sizes(free)],
                count,
                "A node with fewer rows than this stays a leaf.",
            )
            self.choices.slider(
                "Minimum gain",
                self._own("min_gain"),
                pruning.limits.min_gain,
                [0.0, *slider_stops.gains(free)],
                exact,
                "A split must lower the node's entropy, Gini or squared error by at least this "
                "much.",
            )

    def _complexity(self, fit: Fit) -> None:
        pruning, trainer = self.recipe.pruning, fit.trainer
        complexities, alpha = trainer.complexities(pruning), trainer.alpha(pruning)
        n_leaves = complexities.prune(alpha).n_leaves
        cp = (
            self._typed_cp
            if self._typed_cp is not None
            else slider_stops.short_cp(complexities, alpha)
        )
        stops = slider_stops.complexity_stops(complexities) | {n_leaves: cp}
        self.choices.slider(
            "Leaves to keep",
            self._own("leaves"),
            n_leaves,
            list(stops),
            lambda size: f"{size:,} (cp {exact(stops[size])})",
            "The best subtree of each size. cp is the share of the root's error that a leaf must "
            "save, as in rpart.",
        )

        def store(is_on: bool) -> None:
            self.choices.forget(self._own("cp"), self._own("leaves"))
            if not is_on:
                self.choices.set(self._own("leaves"), n_leaves)

        self.choices.widget(
            st.toggle,
            "Choose by cross-validation",
            "by_cross_validation",
            pruning.cp == "cv",
            store,
            help="Take the smallest tree within one standard error of the best, in ten folds of "
            "the training rows.",
        )

    def _rare_controls(self) -> None:
        choices, pruning = self.choices, self.recipe.pruning
        with st.expander("More pruning"):
            choices.switch(
                "Split only if the validation score rises",
                "stop_by_validation",
                help="Pre-pruning: each split must beat a leaf on the validation rows by itself.",
            )
            if self.setting.problem.task == "classification":
                choices.switch(
                    "Merge leaves of one class",
                    "merge_same_class",
                    help="Remove a split whose leaves all predict the same class.",
                )
            st.caption("Exact values, to match a book or another program:")
            self._exact("Exact rows per leaf", self._own("min_leaf"), self.recipe.growth.min_leaf)
            self._exact("Exact rows to split", "min_split", pruning.limits.min_split)
            self._exact("Exact minimum gain", self._own("min_gain"), pruning.limits.min_gain)
            if self.method == "complexity":
                self._exact("Exact cp", self._own("cp"), self._typed_cp, self._own("leaves"))

    def _exact(self, label: str, name: str, value: Any, *overruled: str) -> None:
        def store(typed: float | None) -> None:
            self.choices.forget(*overruled)
            if typed is None:
                self.choices.forget(name)
            else:
                self.choices.set(name, typed)

        shown = None if value is None else float(value)
        self.choices.widget(
            st.number_input,
            label,
            f"exact_{name}",
            shown,
            store,
            min_value=0.0,
            value=None,
            format="%g",
        )
