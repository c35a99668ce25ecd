"""Two sections of the Compare tab: cross-validation of all models, and how two of them differ."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import streamlit as st

from dtengine.draw import score_charts
from dtengine.evaluate.differences import differs_beyond_noise, first_difference
from dtengine.evaluate.metrics import EVALUATION_SETS
from dtengine.explain.rules import conditions_of
from dtengine.model.split_wording import branch_label
from dtengine.model.wording import all_of, named
from dtengine.runtime.language import _
from dtengine.runtime.progress import part
from dtengine.study.fit import Fit
from dtengine.ui.parts.scores import best_of, leading_metric
from dtengine.ui.shell import controls, markup, row_tables
from dtengine.ui.shell.workspace import Workspace, working


def show_cross_validation(space: Workspace, fits: Mapping[str, Fit]) -> None:
    metric, evaluations = leading_metric(space), {}
    with working(_("Cross-validating…")) as progress:
        for index, (name, fit) in enumerate(fits.items()):
            share = part(progress, index / len(fits), (index + 1) / len(fits))
            evaluations[_(name)] = space.study.evaluate(fit, "cross-validated", share)
    scores = {name: metric.by_fold(found) for name, found in evaluations.items()}
    best = best_of(metric, evaluations)
    beaten = [name for name in scores if differs_beyond_noise(scores[best], scores[name])]
    figure, numbers = st.columns([0.6, 0.4], gap="medium")
    with figure:
        markup.chart(score_charts.fold_scores(scores, metric), "fold_scores")
    with numbers:
        markup.table(
            ["", _("{measure} ± s.d.", measure=metric.name)],
            [[name, metric.summary(found)] for name, found in evaluations.items()],
        )
        markup.say(
            _("{best} is significantly better than {others}.", best=best, others=named(beaten))
            if beaten
            else _("No winner: the differences are not statistically significant.")
        )
        is_paired = len({len(found.rows) for found in evaluations.values()}) == 1
        markup.note(
            _(
                "All models use the same folds of the training set, and are pruned again in each "
                "fold. The test is a corrected paired t-test at the 5% level."
            )
            if is_paired
            else _(
                "A tree of a given size is scored without the validation set, so the folds differ."
            )
        )


def show_pair(space: Workspace, fits: Mapping[str, Fit]) -> None:
    pairs = {" and ".join(names): names for names in combinations(fits, 2)}
    titles = {key: named([*map(_, names)]) for key, names in pairs.items()}
    field = space.store.view_field("pair")
    chosen = controls.segments(_("Pair"), field, titles)
    pair = {_(name): fits[name] for name in pairs[chosen]}
    _show_first_difference({name: fit.member(0) for name, fit in pair.items()})
    _show_disagreements(space, pair)


def _show_first_difference(pair: Mapping[str, Fit]) -> None:
    one, other = pair.values()
    nodes = first_difference(one.tree, other.tree, one.trainer.data.X)
    if nodes is None:
        markup.say(_("The two trees make the same splits everywhere."))
        return
    path = all_of(conditions_of(nodes[0], most=6))
    markup.say(
        _("They first differ where {path}.", path=path) if path else _("They differ at the root.")
    )
    for column, (name, fit), node in zip(st.columns(2), pair.items(), nodes, strict=True):
        with column:
            if split := node.split:
                markup.heading(
                    _("{model} splits on {column}", model=name, column=split.column.name)
                )
                labels = [branch_label(split, child.branch, 4) for child in node.children[:6]]
                if len(node.children) > len(labels):
                    labels.append("…")
                markup.say(" | ".join(labels), "dt-rule")
            else:
                markup.heading(_("{model} makes a leaf", model=name))
            markup.say(fit.why(node))


def _show_disagreements(space: Workspace, pair: Mapping[str, Fit]) -> None:
    one, other = map(space.study.evaluate, pair.values())
    mine, theirs = np.intersect1d(one.rows, other.rows, return_indices=True)[1:]
    sides = dict(zip(pair, (one := one.take(mine), other := other.take(theirs)), strict=True))
    differences = np.abs(one.predicted - other.predicted)
    differing = np.flatnonzero(differences > 0)
    facts = {
        "rows": _(EVALUATION_SETS[one.evaluation_set]),
        "some": len(differing),
        "total": len(differences),
    }
    sentences = [_("{rows}: they disagree on {some:,} of {total:,}.", **facts)]
    if not one.classes:
        differing = differing[np.argsort(-differences[differing], kind="stable")]
    elif len(differing):
        for name, side in sides.items():
            right = (side.predicted == side.actual)[differing].sum()
            sentences.append(_("{model} is right on {right:,}.", model=name, right=right))
    markup.say(" ".join(sentences))

    def predictions(stretch: slice) -> dict[str, Any]:
        listed = differing[stretch]
        predicted = {name: side.readable(side.predicted[listed]) for name, side in sides.items()}
        return {_("actual"): one.readable(one.actual[listed]), **predicted}

    if len(differing):
        numeric = [] if one.classes else [_("actual"), *sides]
        formats = dict.fromkeys(numeric, space.fit.model.target.format)
        row_tables.show(space.table, one.rows[differing], "disagreements.csv", predictions, formats)
