"""The sidebar's last part: pruning, and the other settings that decide the size of the model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from dtengine.learn.config import ModelConfig
from dtengine.learn.declaration import Setting
from dtengine.learn.presets import PRESETS
from dtengine.learn.prune.cross_validation import complexity_stops, short_cp
from dtengine.learn.prune.limits import merge_same_class
from dtengine.learn.prune.stages import METHOD, METHOD_OF_SETTING, method_of
from dtengine.learn.slider_stops import SliderRanges
from dtengine.model.wording import exact
from dtengine.runtime.language import _
from dtengine.study.fit import Fit
from dtengine.study.setup import Setup
from dtengine.study.starts import in_force
from dtengine.ui.shell import controls
from dtengine.ui.shell.state import Field, Store
from dtengine.ui.sidebar import settings


def show(store: Store, setup: Setup, fit: Fit | None) -> None:
    """Without a fit, the sliders that take their range from it give way to the exact values."""
    config, usual = setup.config(), PRESETS[setup.algorithm].config(setup.task)
    family, offered = config.family, in_force(config)
    # The family's own come first, then the method's.
    offered.sort(key=lambda each: (each.part != "family", each.name not in METHOD_OF_SETTING))

    def show_those_in(place: str) -> None:
        for setting in (each for each in offered if each.place == place):
            name, stops = setting.name, setting.stops
            if place == "pruning" and METHOD_OF_SETTING.get(name) == "complexity":
                continue
            if callable(stops):
                if fit is None:
                    continue
                unlimited = fit.trainer.tree(replace(config.pruning, limits=usual.pruning.limits))
                stops = stops(SliderRanges(unlimited, setup.advice.n_rows, usual.value(name)))
            settings.show(store, setup, setting, config, config.value(name), stops)

    with st.container():  # so that the expander keeps its place, and stays open
        st.subheader(_("Pruning") if "tree" in family.views else _("Settings"), anchor=False)
        if "pruning" in family.views:
            settings.show(store, setup, METHOD, config, method_of(config.pruning))
        elif family.pruning_note:
            st.caption(_(family.pruning_note))
        if fit and method_of(config.pruning) == "complexity":
            _show_complexity(store, setup, fit)
        show_those_in("pruning")

    rarer = [each for each in offered if each.place == "more" or each.exact_label]

    def show_rarer() -> None:
        show_those_in("more")
        st.caption(_("Exact values, to match a book or another program:"))
        for setting in (each for each in rarer if each.exact_label):
            settings.show_exact(store, setup, setting, config.value(setting.name))

    if rarer:
        controls.folded(store, _("More pruning"), show_rarer)
    for setting in (each for each in rarer if each.place == "more" and each.stops):
        if (value := config.value(setting.name)) != usual.value(setting.name):  # but out of sight
            st.caption(_("{name}: {value}", name=_(setting.label), value=setting.text(value)))


def keep_leaves(choose: Callable[[Setting, Any], None], config: ModelConfig, n_leaves: int) -> None:
    """Prune to `n_leaves`. This replaces a typed cp, but keeps the pruning path that it used."""
    risk = config.settings["risk"]
    if isinstance(config.pruning.cp, int | float) and risk.applies(config):
        choose(risk, config.pruning.risk)
    choose(config.settings["max_leaves"], n_leaves)


def _show_complexity(store: Store, setup: Setup, fit: Fit) -> None:
    """One slider stands for both cp and the number of leaves."""
    pruning, declared = fit.config.pruning, fit.config.settings
    leaves, cp = declared["max_leaves"], declared["cp"]
    complexities, alpha = fit.trainer.job(pruning).leaf_cost()
    n_leaves, choose = complexities.prune(alpha).n_leaves, settings.chooser(store, setup)
    typed = pruning.cp if isinstance(pruning.cp, int | float) else short_cp(complexities, alpha)
    stops = complexity_stops(complexities) | {n_leaves: typed}
    is_rparts = pruning.risk == "error"  # only then would typing the cp give this tree

    def label(size: int) -> str:
        text = f"{size:,} (cp {exact(stops[size])})" if is_rparts else f"{size:,}"
        if pruning.merge_same_class:  # which comes after this pruning
            at = alpha if size == n_leaves else stops[size] * complexities.risk[0]
            pruned = complexities.prune(at)
            if (n_merged := merge_same_class(pruned).n_leaves) < size:
                return _("{leaves}, merged to {n}", leaves=text, n=f"{n_merged:,}")
        return text

    size = Field(leaves.name, n_leaves, partial(keep_leaves, choose, fit.config))
    controls.slider(_(leaves.label), size, stops, label, _(leaves.help))

    def switch(is_on: bool) -> None:
        if is_on:
            choose(cp, "cv")
        else:
            choose(leaves, n_leaves)

    field = Field("by_cross_validation", pruning.is_cross_validated, switch)
    meaning = _(
        "Choose the smallest tree whose score in {n}-fold cross-validation is within one standard "
        "error of the best.",
        n=pruning.cv_folds,
    )
    if pruning.cv_rule == "paired":
        meaning = _(
            "Choose the smallest tree that does about as well as the best in cross-validation, "
            "comparing the two on the same rows."
        )
    controls.enter(st.toggle, _("Choose by cross-validation"), field, help=meaning)
