"""Shows a scorecard: the whole card for the Tree tab, and one row's ticked lines for Predict."""

from collections.abc import Callable
from itertools import groupby

import numpy as np
import streamlit as st

from dtengine.draw import card_charts
from dtengine.evaluate.gains import AUC
from dtengine.evaluate.results.card_table import card_table
from dtengine.explain.card import MAX_LISTED
from dtengine.learn.families.scorecard import Scorecards
from dtengine.model.scorecard import Scorecard, points_text
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import FloatArray
from dtengine.runtime.language import _
from dtengine.study.card_sizes import evaluate_rivals, evaluate_sizes
from dtengine.ui.shell import markup
from dtengine.ui.shell.workspace import Workspace, working


def show(card: Scorecard, show_beside: Callable[[], None] | None = None) -> None:
    """The lines by feature. `show_beside` comes last, so that the card does not wait for it."""
    lines, side = st.columns([0.68, 0.32], gap="large")
    with lines, st.container(key="card"):
        _show_lines(card)
    with side:
        markup.heading(_("How to read the card"))
        markup.say(card.combination)
        if card.link == "logistic":
            markup.chart(card_charts.scale_chart(card), "card_scale")
        markup.note(card.missing_text)
        if any(len(line.term.parts) > 1 for line in card.lines):
            markup.note(
                _(
                    "In a chart, a dotted line or a pale bar is for the rows that also meet the "
                    "other part of a two-part line."
                )
            )
        if show_beside:
            show_beside()


def _show_lines(card: Scorecard) -> None:
    table = card_table(card)
    (start, *texts), titles = table.texts, table.titles[1:]
    shares = [0.6, 0.4] if card.n_outputs < 3 else [0.72, 0.28]
    with st.columns(shares)[0]:
        markup.table(["", *titles], [start])
    if not card.lines:
        markup.say(_("The card has no lines, because none improved the predictions."))
    # The headings above serve every feature, but a reader needs reminding which class is which.
    is_by_class = isinstance(card.target, Classes) and card.link == "softmax"
    headings = [*map(card.target.text, range(card.n_outputs))] if is_by_class else [""]
    pairs = zip(card.lines, texts, strict=True)
    for place, (column, group) in enumerate(groupby(pairs, lambda pair: pair[0].term.column)):
        lines, rows = zip(*group, strict=True)
        words, chart = st.columns(shares)
        with words:
            markup.table([card.columns[column].name, *headings, ""], rows)
        with chart:
            markup.chart(card_charts.feature_chart(card, lines), f"card_feature_{place}")


def show_sizes(space: Workspace) -> None:
    study, fit, setup = space.study, space.fit, space.setup
    family, card = fit.config.family, fit.model
    assert isinstance(family, Scorecards) and isinstance(card, Scorecard)
    metric = AUC if len(study.class_names) == 2 else setup.metric
    most = max(family.max_terms, len(card.lines))
    markup.heading(_("How many lines are needed"))
    with working(_("Scoring cards of every size…")) as progress:
        key = fit.config.with_values({"n_terms": None}), most
        sizes = space.memo.get(
            "card sizes", key, lambda: evaluate_sizes(study, fit, most, progress)
        )
    with working(_("Growing the trees…")) as progress:
        rivals = evaluate_rivals(setup, study, progress)
    figure = card_charts.size_chart(
        [*map(metric.of, sizes)],
        len(card.lines),
        {name: metric.of(evaluation) for name, evaluation in rivals.items()},
        metric,
        metric.title(sizes[0].evaluation_set),
    )
    markup.chart(figure, "card_sizes")
    markup.note(_("The vertical line marks this card. Change its size with Lines in the sidebar."))


def show_for_row(card: Scorecard, X: FloatArray) -> None:
    """Every line, with a tick and the points if the encoded row meets it, and then the total."""

    def written(points: FloatArray) -> list[str]:
        return [points_text(each) for each in points]

    rows = [[f"✓ {_('Starting points')}", *written(np.array(card.start))]]
    for line, points, times in zip(card.lines, card.points, card.term_values(X)[0], strict=True):
        condition = line.term.text(card.columns, MAX_LISTED)
        if not times:
            rows.append([f"\u2003{condition}", *[""] * card.n_outputs])
        elif line.term.slope:
            units = points_text(times, is_signed=False)
            sums = [
                f"{points_text(each)} × {units} = {points_text(each * times)}" for each in points
            ]
            rows.append([f"✓ {condition}", *sums])
        else:
            rows.append([f"✓ {condition}", *written(points)])
    rows.append([_("Total"), *written(card.total_points(X)[0])])
    with st.container(key="card_for_row"):
        markup.table([_("Condition"), *card.point_titles], rows)


def show_table(card: Scorecard) -> None:
    """The card without its charts, where room is short."""
    table = card_table(card, MAX_LISTED)
    markup.table(table.titles, table.texts)
