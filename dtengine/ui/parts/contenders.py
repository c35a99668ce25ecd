"""Trains several models and shows them side by side, for the Compare and Pruning tabs."""

from collections.abc import Mapping

import streamlit as st

from dtengine.learn.config import ModelConfig
from dtengine.learn.prune.limits import Collapse, MergeSameClass
from dtengine.learn.prune.stages import METHODS, method_of
from dtengine.model.scorecard import Scorecard
from dtengine.runtime.language import _
from dtengine.runtime.progress import part
from dtengine.study.fit import Fit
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
    study, metric, leading = space.study, space.setup.metric, scores.leading_metric(space)
    # Scores side by side must be of one kind, even if only one tree has a validation set.
    kinds = [study.evaluation_sets(fit) for fit in fits.values()]
    shared = next(kind for kind in kinds[0] if all(kind in each for each in kinds))
    room = canvas.NARROW if len(fits) <= 3 else canvas.NARROWEST
    for column, (name, fit) in zip(st.columns(len(fits)), fits.items(), strict=True):
        evaluation, facts = study.evaluate(fit, shared), [fit.model.size_text]
        if fit.is_one_tree:
            facts.append(_("depth {depth}", depth=fit.tree.depth))
        facts.append(markup.n_rows(fit.n_rows_grown_on))
        if is_timed:
            milliseconds = max(fit.seconds_to_grow() * 1000, 1)
            facts.append(_("grown in {time:,.0f} ms", time=milliseconds))
        score = f"{metric.title(shared)} {scores.score_text(space, evaluation)}"
        if leading != metric and shared != "training":
            facts.insert(0, f"{metric.name} {metric.text(metric.of(evaluation))}")
            score = f"{leading.title(shared)} {leading.summary(evaluation)}"
        with column:
            markup.heading(_(name))
            markup.say(score)
            if isinstance(fit.model, Scorecard):
                markup.note(" · ".join(facts))
                card.show_table(fit.model)
                continue
            markup.say(" · ".join([*facts, _pruning_of(fit)]), "dt-note dt-facts")
            place = "contender_" + "".join(filter(str.isalnum, name))
            canvas.Canvas(space.store, place, fit.tree, room).show()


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
    cuts = [stage for stage, tree, cut in fit.trainer.walk(pruning) if len(cut) < len(tree)]
    if any(stage.stops_growth for stage in cuts):
        return _("limited")
    if any(isinstance(stage, MergeSameClass) for stage in cuts):
        return _("leaves of one class merged")
    if any(isinstance(stage, Collapse) for stage in cuts):
        return _("without the splits that save no error")
    return _("unpruned")
