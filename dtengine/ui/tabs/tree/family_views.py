"""What the Tree tab shows above the tree when the model is an ensemble or a rule set.

That is the list of rules, or the score after each round and a box for choosing one tree.
"""

from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
import streamlit as st

from dtengine.draw import colours, node_charts, score_charts
from dtengine.evaluate.metrics import EvaluationSet
from dtengine.evaluate.results.rule_table import rule_table
from dtengine.learn.families.family import Family
from dtengine.learn.families.out_of_bag import out_of_bag_importance, staged_out_of_bag
from dtengine.model.ensemble import Ensemble
from dtengine.model.wording import rounded
from dtengine.runtime.language import N_, _
from dtengine.runtime.progress import checkpoint
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.state import Field, Store
from dtengine.ui.shell.workspace import Workspace, working

OUT_OF_BAG = N_("Out-of-bag rows")
MAX_BARS = 15


def show(store: Store, model: Any, family: Family) -> int:
    """Returns the index of the tree to draw."""
    index, total = store.member_of(model), len(model.trees)
    if "rules" in family.views:
        _show_rules(model)
    if family.tree_note:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if "rounds" in family.views:
                field = Field("member", index + 1, lambda to: store.show(member=to, focus=None))
                label = _("Open tree (of {total:,})", total=total)
                controls.enter(
                    st.number_input, label, field, min_value=1, max_value=total, width=170
                )
            markup.note(_(family.tree_note, change=model.trees[index].target.name))
    return index


def _show_rules(model: Any) -> None:
    table = rule_table(model, most=8).only("number", "conditions", "class", "right", "confidence")
    default = ["", _("no rule applies"), model.target.names[model.default_class], "", ""]
    markup.table(table.titles, [*table.texts, default], n_labels=3)
    markup.note(
        _(
            "If a row matches no rule, but might match one if its missing values were known, the "
            "tree predicts it."
        )
    )


def show_rounds(space: Workspace) -> None:
    """Cross-validated folds each have their own ensemble, so they give no one curve."""
    study, fit, metric = space.study, space.fit, space.setup.metric
    model: Any = fit.model
    is_forest = "out_of_bag" in fit.config.family.views
    skipped = ["cross-validated"]
    if is_forest:  # its trees fit the training set almost perfectly, so out-of-bag rows replace it
        skipped.append("training")
    evaluation_sets: list[EvaluationSet] = [
        evaluation_set
        for evaluation_set in study.evaluation_sets(fit)
        if evaluation_set not in skipped
    ]

    def score() -> dict[Any, list[float]]:
        found: dict[Any, list[float]] = {
            each: study.staged_scores(fit, each, metric) for each in evaluation_sets
        }
        return found | ({OUT_OF_BAG: _out_of_bag_scores(space)} if is_forest else {})

    with st.spinner(_("Scoring every round…")):
        scores = space.memo.get("rounds", model, score)
    markup.chart(score_charts.rounds_chart(scores, metric, model.n_outputs), "rounds_chart")
    if fit.config.calibrate or fit.config.decision.budget is not None:
        markup.note(
            _("Every round is scored with the calibration and the cut-off of the finished model.")
        )
    if is_forest:
        title = _(
            "Out-of-bag {measure} {score}: see which features matter",
            measure=metric.name,
            score=metric.text(scores[OUT_OF_BAG][-1]),
        )
        controls.section(
            space.store, markup.markdown(title), "out_of_bag", partial(_show_importance, space)
        )


def _out_of_bag_scores(space: Workspace) -> list[float]:
    fit, scores = space.fit, []
    model, data = cast(Ensemble, fit.model), fit.trainer.data
    evaluation = space.study.evaluate(fit, "training")
    for rows, estimates in staged_out_of_bag(model, data, fit.trainer.seed):
        checkpoint()
        _both, mine, theirs = np.intersect1d(data.origin[rows], evaluation.rows, True, True)
        found = replace(evaluation.take(theirs), predicted=model.target.decide(estimates[mine]))
        scores.append(space.setup.metric.of(found) if len(mine) else np.nan)
    return scores


def _show_importance(space: Workspace) -> None:
    model, trainer = cast(Ensemble, space.fit.model), space.fit.trainer
    markup.note(
        _(
            "Each training row is predicted by the trees whose bootstrap sample left it out, "
            "about a third of the ensemble. A bar is the mean increase in a tree's error on its "
            "out-of-bag rows when the feature is shuffled."
        )
    )
    with working(_("Shuffling features…")) as progress:
        find = partial(out_of_bag_importance, model, trainer.data, trainer.seed, progress)
        rises = space.memo.get("out of bag", model.members, find)
    shown = np.argsort(-rises, kind="stable")[:MAX_BARS].tolist()
    names, texts = [model.columns[at].name for at in shown], [rounded(rises[at], 3) for at in shown]
    axis = (
        _("increase in mean squared error")
        if space.setup.task == "regression"
        else _("increase in error rate")
    )
    axis = model.target.format.squared_title(axis)
    heights = np.maximum(rises[shown], 0).tolist()
    markup.chart(node_charts.bars(names, heights, texts, colours.ACCENT, axis), "out_of_bag")
