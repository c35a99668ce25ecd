"""A short PowerPoint deck: the finding, the tree, the top segments, the gains and the caveats.

Importing this loads python-pptx, so callers do that only when a deck is asked for.
"""

from collections.abc import Sequence
from typing import Any

from pptx.enum.text import MSO_ANCHOR

from dtengine.draw import colours
from dtengine.draw.text import shorten
from dtengine.evaluate.results.rule_table import about_rules, whole_rules
from dtengine.evaluate.results.segment_table import interval_text, segment_table
from dtengine.evaluate.results.table import NO_NUMBER, RowSet
from dtengine.evaluate.segments import Segments
from dtengine.explain.rules import conditions_of, rule_text
from dtengine.export.deck.card import add_card
from dtengine.export.deck.charts import add_bars, add_gains, name_axis
from dtengine.export.deck.measuring import LEADING, ems, fitted, n_lines
from dtengine.export.deck.slides import (
    BODY,
    PALE,
    STRONG,
    Box,
    Deck,
    Slide,
    TextLine,
)
from dtengine.export.deck.tree import draw_tree
from dtengine.export.documents.gains_summary import GainsSummary, lift_text, share_text
from dtengine.export.documents.grids import grid_of, segment_grid
from dtengine.export.documents.report_data import N_TOP_SEGMENTS, NAME_EMS, ReportData
from dtengine.model.ensemble import Ensemble
from dtengine.model.nodes import Node
from dtengine.model.rule_set import RuleSet
from dtengine.model.scorecard import Scorecard
from dtengine.runtime.language import _, count, ngettext
from dtengine.runtime.progress import Progress, quietly
from dtengine.study.summary import describe_settings

MAX_RULES, MAX_COLUMNS, MAX_LISTED = 6, 8, 5
MAX_LINES = 4  # of one paragraph
LEFT = BODY._replace(width=430)
RIGHT = BODY._replace(left=BODY.left + 454, width=BODY.width - 454)
FAINT = colours.FAINT_INK


def to_deck(report_data: ReportData, progress: Progress = quietly) -> bytes:
    deck, model, segments = Deck(report_data.title), report_data.fit.model, report_data.segments
    question = _("What predicts {subject}", subject=report_data.subject)
    if report_data.positive is None:
        question = _("What predicts a high {subject}", subject=report_data.subject)
    deck.cover(question, [report_data.title, report_data.byline])
    if segments and (rank := report_data.featured) is not None:
        _finding(deck, report_data, segments, rank)
    else:
        _overview(deck, report_data)
    progress(0.3)
    if segments and len(segments) > 1:
        _tree(deck, report_data)
        _segments(deck, report_data, segments)
    if isinstance(model, RuleSet) and model.rules:
        _rules(deck, model)
    if isinstance(model, Scorecard):
        add_card(deck, model)
    progress(0.7)
    if summary := report_data.gains:
        _gains(deck, report_data, summary)
    _caveats(deck, report_data)
    return deck.to_bytes()


def _finding(deck: Deck, report_data: ReportData, segments: Segments, rank: int) -> None:
    set_name, side = report_data.evidence(rank)
    facts = [
        set_name,
        _("{some} of {all}", some=count(side.rows[rank]), all=count(side.rows.sum())),
    ]
    caption = " · ".join(filter(None, [": ".join(facts), _(report_data.verdict(rank))]))
    slide, node = deck.slide(report_data.headline, caption), segments.node(rank)
    conditions = [segments.rule(rank)] if node.split else conditions_of(node, MAX_LISTED)
    heading = TextLine(_("Segment {number}: the rows with", number=rank + 1), 14, FAINT)
    lines = _filling(conditions, LEFT.width - 28, 230, 26, is_bold=True)
    slide.panel(LEFT._replace(height=280), PALE, [heading, *lines])
    slide.speaker_notes([segments.rule(rank, 100)])

    row_set: RowSet = "test" if side is segments.test else "training"
    bounds = interval_text(segment_table(segments, [rank]), row_set, 0) or NO_NUMBER
    interval = _("95% interval: {range}", range=bounds)
    figures = [(report_data.text(side.value[rank]), interval)]
    if side.is_additive:
        figures.append((lift_text(side.lift[rank]), _("as high as overall")))
    figures.append((share_text(side.share[rank]), _("of the rows")))
    _figures(slide, LEFT._replace(top=LEFT.top + 290, height=94), figures)

    ranks = sorted(report_data.surest(N_TOP_SEGMENTS))
    training, test = segments.training, segments.test
    series = {_("Training set"): [*training.value[ranks], training.overall]}
    if test:
        tested = [test.value[each] if report_data.is_tested(each) else None for each in ranks]
        series[_("Test set")] = [*tested, test.overall]
    names = [*(_("Segment {number}", number=each + 1) for each in ranks), _("All rows")]
    add_bars(slide, RIGHT, names, *_in_cells(report_data, series), report_data.headline)


def _overview(deck: Deck, report_data: ReportData) -> None:
    """The first slide of a model that has no segment to show: its scores and its top features."""
    evaluation, ranked = report_data.evaluation, report_data.importance.head(MAX_COLUMNS)
    caption = (
        _("The bars show each feature's importance, as a percentage of the total.")
        if ranked
        else ""
    )
    slide = deck.slide(report_data.headline, caption)
    for number, metric in enumerate(report_data.metrics):
        baseline = metric.text(metric.of(report_data.baseline))
        lines = [
            TextLine(metric.title(evaluation.evaluation_set), 16),
            TextLine(metric.text(metric.of(evaluation)), 36, STRONG, True),
            TextLine(_("Baseline: {value}", value=baseline), 14, FAINT),
        ]
        step = (BODY.height + 12) / len(report_data.metrics)
        slide.panel(Box(BODY.left, BODY.top + number * step, 280, step - 12), PALE, lines)
    rest = BODY._replace(left=BODY.left + 304, width=BODY.width - 304)
    if ranked:
        features, shares = ranked
        names = [f"{at}. {shorten(x, NAME_EMS * 0.7)}" for at, x in enumerate(features.values, 1)]
        add_bars(slide, rest, names, {shares.name: list(shares.values)}, "0%", caption)
    else:
        slide.text(rest, _filling([report_data.fit.why_single_leaf], rest.width, rest.height, 18))


def _in_cells(
    report_data: ReportData, series: dict[str, list[Any]]
) -> tuple[dict[str, list[Any]], str]:
    """A chart's rates or means as Office holds them, and their number format."""
    if report_data.positive is not None:
        return series, "0%"
    values, form = report_data.cell_format.cells([*series.values()])
    return dict(zip(series, values.tolist(), strict=True)), form


def _filling(
    texts: Sequence[str], room: float, height: float, points: int, **look: Any
) -> list[TextLine]:
    """Paragraphs in the largest type that fits. Any that cannot fit become "and 3 more"."""

    is_bold = look.get("is_bold", False)

    def needed(some: Sequence[str]) -> float:
        lines = (min(n_lines(text, points, room, is_bold), MAX_LINES) for text in some)
        return sum(each * LEADING + 0.4 for each in lines) * points

    while points > 11 and needed(texts) > height:
        points -= 1
    shown = list(texts)
    available = height
    while len(shown) > 1 and needed(shown) > available:
        shown.pop()
        available = height - 20  # leaves room for the line that counts the rest
    if n_others := len(texts) - len(shown):
        shown.append(_("and {count} more", count=count(n_others)))
    cut = (fitted(text, points, room, MAX_LINES, is_bold) for text in shown)
    return [TextLine(text, points, space=0.4 * points, **look) for text in cut]


def _figures(slide: Slide, box: Box, figures: Sequence[tuple[str, str]]) -> None:
    step = (box.width + 10) / len(figures)
    longest = max(ems(figure, is_bold=True) for figure, _meaning in figures)
    points = min(30, (step - 40) / longest)
    for number, (figure, meaning) in enumerate(figures):
        lines = [TextLine(figure, points, STRONG, True), TextLine(meaning, 12, FAINT)]
        shape = slide.panel(
            box._replace(left=box.left + number * step, width=step - 10), PALE, lines
        )
        shape.text_frame.vertical_anchor = MSO_ANCHOR.TOP


def _tree(deck: Deck, report_data: ReportData) -> None:
    split = Node(report_data.fit.tree).split
    assert split is not None
    title = _("The tree splits first on {column}", column=shorten(split.column.name, 2 * NAME_EMS))
    slide = deck.slide(title)
    n_hidden = draw_tree(slide, report_data)
    caption = _(
        "Each node shows the rate of {subject} in its training rows.", subject=report_data.subject
    )
    if report_data.positive is None:
        caption = _(
            "Each node shows the mean {subject} of its training rows.", subject=report_data.subject
        )
    caption += " " + _("# marks the number of a segment.")
    folded = ngettext(
        "Dashed outlines stand for {n} more node.",
        "Dashed outlines stand for {n} more nodes.",
        n_hidden,
    )
    slide.caption(f"{caption} {folded}" if n_hidden else caption)


def _segments(deck: Deck, report_data: ReportData, segments: Segments) -> None:
    ranks = sorted(report_data.surest(N_TOP_SEGMENTS))
    title = _("The top segments for {subject}", subject=report_data.subject)
    slide = deck.slide(title, report_data.about_segments(len(ranks)))
    slide.table(BODY, segment_grid(report_data, ranks, MAX_LISTED, is_brief=True))
    slide.speaker_notes([f"#{rank + 1}: {segments.rule(rank, 100)}" for rank in ranks])


def _rules(deck: Deck, model: RuleSet) -> None:
    rules = model.rules
    largest = sorted(range(len(rules)), key=lambda place: -rules[place].n_rows)[:MAX_RULES]
    slide = deck.slide(_("The rules that cover the most rows"), about_rules(model))
    slide.table(BODY, grid_of(whole_rules(model, largest, MAX_LISTED)))
    slide.speaker_notes([f"#{at + 1}: {rule_text(model, rules[at], 100)}" for at in largest])


def _gains(deck: Deck, report_data: ReportData, summary: GainsSummary) -> None:
    gains = summary.steps
    slide = deck.slide(summary.headline, summary.caption)
    if report_data.positive is None:
        means = {_("Mean in this tenth"): [*summary.means_by_tenth]}
        names = [str(tenth) for tenth in range(1, 11)]
        chart = add_bars(slide, BODY, names, *_in_cells(report_data, means), summary.headline, True)
        name_axis(chart.category_axis, _("Tenth of the rows"))
        return
    add_gains(slide, BODY._replace(width=520), gains, report_data.at_cutoff, summary.headline)
    top_half = summary.table().only("share", "so_far", "captured", "lift").head(5)
    side = Box(BODY.left + 548, BODY.top + 8, BODY.width - 548, 250)
    slide.table(side, grid_of(top_half)._replace(words=[0]), 14)
    if text := report_data.cutoff_text:
        below = side._replace(top=side.top + 268, height=116)
        slide.text(below, [TextLine(fitted(text, 13, side.width, 7), 13)])


def _caveats(deck: Deck, report_data: ReportData) -> None:
    caption = _("The baseline always predicts the majority class of the training set.")
    if report_data.positive is None:
        caption = _("The baseline always predicts the mean of the training set.")
    slide = deck.slide(_("How reliable the model is"), caption)
    scores = report_data.scores
    height = 44 + 30 * len(scores.rows)
    slide.table(BODY._replace(width=700, height=height), scores, 14)
    below = BODY._replace(top=BODY.top + height + 24, height=BODY.height - height - 24)
    model = report_data.fit.model
    shows_leaves = isinstance(model, Scorecard) or not isinstance(model, Ensemble)
    warning = report_data.disclosure.warning if shows_leaves else ""
    notes = [*filter(None, [report_data.summary, *report_data.notes, warning])]
    slide.text(below, _filling(notes, below.width - 18, below.height, 18, has_bullet=True))
    settings = describe_settings(report_data.study, report_data.fit)
    slide.speaker_notes(notes + [_("{setting}: {value}", setting=a, value=b) for a, b in settings])
