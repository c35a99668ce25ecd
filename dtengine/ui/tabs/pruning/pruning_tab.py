"""The Pruning tab: the cross-validated score of each tree size, and three trees side by side.

The three are the unpruned, the pre-pruned and the post-pruned tree.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from dtengine.draw import score_charts
from dtengine.evaluate.pruning_score import path_metric
from dtengine.learn.config import ModelConfig
from dtengine.learn.presets import PRESETS
from dtengine.learn.prune.stages import METHOD, method_of, with_method
from dtengine.runtime.language import N_, _
from dtengine.ui.parts import contenders
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.workspace import Workspace, working
from dtengine.ui.sidebar import pruning, settings
from dtengine.ui.tabs.pruning import weakest_links


def show(space: Workspace) -> None:
    if "pruning" not in space.fit.config.family.views:
        markup.say(
            _(
                "{algorithm} has no pruning path. Its size is set in the sidebar, and the Tree tab "
                "shows the result.",
                algorithm=_(PRESETS[space.setup.algorithm].title),
            )
        )
        return
    upper, lower = st.container(), st.container()
    # With validation rows picked by hand, the visitor is following an exercise on the three trees.
    path, trees = (lower, upper) if len(space.study.picked_validation_rows) else (upper, lower)
    with path:
        _show_path(space)
        by_hand = partial(weakest_links.show, space)
        controls.section(
            space.store, _("Cost-complexity by hand"), "weakest_links", by_hand, "function"
        )
    with trees:
        contenders.show_side_by_side(space, contenders.fit_all(space, _three_ways(space)))


def _three_ways(space: Workspace) -> dict[str, ModelConfig]:
    """The unpruned, pre-pruned and post-pruned configurations. The current one comes last."""
    config, preset = space.fit.config, PRESETS[space.setup.algorithm]
    chosen, unpruned = config.pruning, with_method(preset.pruning, "none")
    stopped = replace(unpruned, limits=chosen.limits, stop_by_validation=chosen.stop_by_validation)
    is_stopped = stopped != unpruned
    usual = "reduced_error" if len(space.study.picked_validation_rows) else ""
    by_complexity = space.setup.config(method="complexity").pruning
    sizing = {name: getattr(by_complexity, name) for name in ("risk", "cv_rule", "cv_folds")}
    ways = {
        N_("Unpruned"): unpruned,
        N_("Pre-pruned"): stopped if is_stopped else replace(unpruned, stop_by_validation=True),
        N_("Post-pruned"): with_method(
            replace(unpruned, **sizing), usual or method_of(preset.usual_pruning)
        ),
    }
    if method_of(chosen) != "none":
        own, title = "Post-pruned", N_("Post-pruned: the current tree")
    elif is_stopped:
        own, title = "Pre-pruned", N_("Pre-pruned: the current tree")
    else:
        own, title = "Unpruned", N_("Unpruned: the current tree")
    others = {name: replace(config, pruning=each) for name, each in ways.items() if name != own}
    if config.holds_out_validation:  # so that the unpruned tree is the one that was cut
        others = {name: each.holding_out_validation() for name, each in others.items()}
    return others | {title: config}


def _show_path(space: Workspace) -> None:
    store, setup, study, fit = space.store, space.setup, space.study, space.fit
    # A click switches to cost-complexity pruning, so the path is the one that it would follow.
    config, key = setup.config(method="complexity"), controls.table_key("pruning_path")
    markup.heading(_("Score against size"))
    with working(_("Cross-validating…")) as progress:
        trainer = study.fit(config, progress).trainer
        path = trainer.path(config.pruning, progress)

    # The callback outlasts the run, so it holds the sizes and not the path, which holds the rows.
    choose, current, sizes = settings.chooser(store, setup), fit.config, path.n_leaves

    def prune_to(event: Any) -> None:
        points = event["selection"]["points"]
        if points and (size := points[0]["x"]) in sizes:
            if method_of(current.pruning) != "complexity":
                choose(METHOD, "complexity")
            pruning.keep_leaves(choose, config, int(size))

    metric, score = path_metric(fit.model.target, config.pruning.risk, study.problem.balanced)
    own = None
    is_comparable = metric == setup.metric and not fit.config.decision.is_set
    if is_comparable and "cross-validated" in study.evaluation_sets(fit):
        own = metric.of(study.evaluate(fit, "cross-validated"))
    figure = score_charts.pruning_path(path, metric, score, fit.tree.n_leaves, own)
    markup.chart(figure, key, on_select=controls.on_event(key, prune_to), selection_mode="points")
    notes = [
        _(
            "Each point is the best subtree of its size, scored by {n}-fold cross-validation on "
            "the training set. The 1-SE choice is the smallest tree within one standard error of "
            "the best. Click a point to prune to it.",
            n=config.pruning.cv_folds,
        )
        if path.paired_choice is None
        else _(
            "Each point is the best subtree of its size, scored by cross-validation on the "
            "training set. The circled one is the smallest that does about as well as the best "
            "on the same rows. Click a point to prune to it."
        ),
        _(
            "The score of the best point is optimistic, because it was chosen for that score. So "
            "the current tree is scored with its size chosen again in each fold."
        )
        if own is not None and fit.config.pruning.is_cross_validated
        else _(
            "The score of a point that you choose for its score is optimistic. Check it on a test "
            "set."
        ),
    ]
    if len(trainer.data) != len(fit.trainer.data):
        notes.append(
            _(
                "The current tree is not one of these points: it was grown without the validation "
                "set, and cost-complexity pruning does not need one."
            )
        )
    if config.pruning.risk == "brier" and path.paired_choice is not None:
        notes.append(
            _("The Brier score is the squared error of the probabilities: lower is better.")
        )
    elif config.pruning.risk == "brier":
        notes.append(
            _(
                "The Brier score is the mean squared error of the predicted probabilities. Lower "
                "is better. A single leaf is not chosen if the best tree clearly beats it on the "
                "same rows."
            )
        )
    markup.note(" ".join(notes))
