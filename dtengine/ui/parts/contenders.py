"""Trains several models and shows them side by side, for the Compare and Pruning tabs."""

from collections.abc import Mapping

import streamlit as st

from dtengine.evaluate.gains import AUC
from dtengine.learn.config import ModelConfig
from dtengine.learn.prune.stages import METHODS, method_of
from dtengine.model.scorecard import Scorecard
from dtengine.runtime.language import _
from dtengine.runtime.progress import part
from dtengine.study.fit import Fit
from dtengine.study.verdict import ranking_of
from dtengine.ui.parts import canvas, card, scores
from dtengine.ui.shell import markup
from dtengine.ui.shell.workspace import Workspace, working


def fit_all(space: Workspace, configs: Mapping[str, ModelConfig]) -> dict[str, Fit]:
    """Train each configuration. The keys of both mappings are untranslated titles."""
    fits = {}
    with working(_("Growing the trees…")) as progress:
        for index, (name, config) in enumerate(configs.items()):
            share = part(progress, index / len(configs), (index + 1) / len(configs))
            fits[name] = space.study.fit(config, share)
            space.study.evaluate(fits[name], progress=share)
    return fits


def show_side_by_side(space: Workspace, fits: Mapping[str, Fit], is_timed: bool = False) -> None:
    study, metric = space.study, space.setup.metric
    for column, (name, fit) in zip(st.columns(len(fits)), fits.items(), strict=True):
        evaluation, facts = study.evaluate(fit), [fit.model.size_text]
        if fit.is_one_tree:
            facts.append(_("depth {depth}", depth=fit.tree.depth))
        facts.append(markup.n_rows(len(fit.training_rows)))
        if is_timed:
            facts.append(_("grown in {time:,.0f} ms", time=fit.seconds_to_grow() * 1000))
        with column:
            markup.heading(_(name))
            markup.say(
                f"{metric.title(evaluation.evaluation_set)} {scores.score_text(space, evaluation)}"
            )
            if ranking := ranking_of(space.setup, study, fit):
                facts.insert(0, f"{AUC.name} {AUC.text(ranking.auc)}")
            if isinstance(fit.model, Scorecard):
                markup.note(" · ".join(facts))
                card.show_table(fit.model)
                continue
            markup.note(" · ".join([*facts, _pruning_of(fit)]))
            place = "contender_" + "".join(filter(str.isalnum, name))
            canvas.Canvas(space.store, place, fit.tree, canvas.NARROW).show()


def _pruning_of(fit: Fit) -> str:
    pruning, views = fit.config.pruning, fit.config.family.views
    if "tree" not in views:
        return (
            _("the first tree is shown") if "rounds" in views else _("rules derived from this tree")
        )
    if "pruning" not in views:
        return _("its own pruning")
    if (method := method_of(pruning)) != "none":
        return _(METHODS[method].title)
    if pruning.stop_by_validation:
        return _("stopped by validation")
    return _("unpruned") if len(fit.tree) == len(fit.trainer.grown()) else _("limited")
