"""The Compare tab's table of each feature's score at the root, under every split criterion."""

from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from dtengine.explain.splits.node_search import NodeSearch
from dtengine.learn.presets import PRESETS
from dtengine.learn.settings import Growth
from dtengine.model import split_wording, wording
from dtengine.model.criteria import CRITERIA, titles_for
from dtengine.model.nodes import ThresholdSplit
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.study.fit import Fit
from dtengine.ui.parts.workings import notation_of
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.workspace import Workspace

TESTS = {"ctree": N_("Conditional test, p"), "chaid": N_("CHAID, p")}


def show(space: Workspace, fit: Fit) -> None:
    """Each criterion searches for itself, so a numeric column's threshold can differ among them."""
    data, is_classes = fit.trainer.data, space.setup.task == "classification"
    markup.heading(_("Every feature at the root"))
    titles = titles_for(space.setup.task)
    style: Any = "multiway" if is_classes else "subsets"
    if is_classes and any(c.kind == "category" and len(c.categories) > 2 for c in data.columns):
        styles = {
            "multiway": _("A branch for each category"),
            "subsets": _("Two groups of categories"),
        }
        field = space.store.view_field("root_style")
        style = controls.segments(_("Categories"), field, styles)

    notation = notation_of(space.store)
    tested = [space.setup.config(name).growth for name in TESTS]

    def tabulate() -> tuple[list[list[str]], set[tuple[int, int]]]:
        rows, marked = [[column.name] for column in data.columns], set()
        for place, criterion in enumerate(titles, 1):
            growth = replace(PRESETS["id3"].growth, criterion=criterion, categories=style)
            for row, candidate in enumerate(NodeSearch(fit.tree, 0, data, growth).candidates):
                score = getattr(candidate.table, criterion)
                text = notation.score(score, criterion) if is_classes else wording.rounded(score, 5)
                if isinstance(candidate.split, ThresholdSplit):
                    threshold = split_wording.comparison(candidate.split, is_low=True)[1]
                    text = _("{score} at {threshold}", score=text, threshold=threshold)
                rows[row].append(text if np.isfinite(candidate.score) else "–")
                if candidate.status in ("best", "tied"):
                    marked.add((row, place))
        for place, growth in enumerate(tested, len(titles) + 1):
            logs = _adjusted_logs(fit, growth)
            for row, log_p in enumerate(logs):
                rows[row].append("–" if np.isnan(log_p) else wording.p_text(log_p))
            least = min(np.fmin.reduce(logs), -1e-9)
            marked |= {(int(row), place) for row in np.flatnonzero(logs == least)}
        return rows, marked

    with st.spinner(_("Scoring the features…")):
        rows, marked = space.memo.get(
            "root scores", (style, notation, len(data), *tested), tabulate
        )
    header = [
        _("{criterion} (lower wins)", criterion=_(title))
        if CRITERIA[name].shows_impurity
        else _(title)
        for name, title in titles.items()
    ]
    markup.table([_("Feature"), *header, *map(_, TESTS.values())], rows, marked)
    markup.note(
        _(
            "Each p-value is adjusted for multiple comparisons, and lower is better. Information "
            "gain favours features with many values. A significance test corrects for this."
        )
    )
    if space.study.problem.balanced:
        markup.note(_("Each row counts with the weight of its class: the classes are balanced."))
    if is_classes and notation.log_base == "e":
        markup.note(_("Logarithms are to base e, so entropy is in nats."))
    if unit_note := data.target.format.working_note:
        markup.note(unit_note)
    if data.has_missing:
        markup.note(
            _(
                "A feature's gain is multiplied by the proportion of rows in which it is not "
                "missing, so the feature with the lowest impurity may not win."
            )
        )


def _adjusted_logs(fit: Fit, growth: Growth) -> Array:
    """NaN for a column that was not tested."""
    try:
        tests = NodeSearch(fit.tree, 0, fit.trainer.data, growth).tests
    except DataError:  # too many categories for CHAID
        return np.full(len(fit.tree.columns), np.nan)
    return np.where(tests["freedom"] > 0, tests["log_adjusted"], np.nan)
