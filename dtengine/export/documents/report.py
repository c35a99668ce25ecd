"""The HTML report of a study: its scores, segments, settings, tree and worked arithmetic.

It is one file that loads nothing and lists no rows. Its facts come from `ReportData`.
"""

import re
from collections.abc import Iterator

import numpy as np

from dtengine.draw.dot import view_to_dot
from dtengine.draw.svg import to_svg
from dtengine.draw.view import overview
from dtengine.evaluate.metrics import ACCURACY, EVALUATION_SETS
from dtengine.evaluate.results.card_table import card_table, scale_table
from dtengine.evaluate.results.rule_table import about_rules, whole_rules
from dtengine.explain.notation import PLAIN
from dtengine.explain.rules import conditions_of
from dtengine.export.documents.blocks import (
    Block,
    Heading,
    HtmlBlock,
    Picture,
    TextTable,
    Together,
    to_html,
)
from dtengine.export.documents.grids import grid_of, segment_grid
from dtengine.export.documents.report_data import ReportData
from dtengine.export.documents.worked_tree import split_blocks
from dtengine.model import wording
from dtengine.model.ensemble import Ensemble
from dtengine.model.nodes import Node
from dtengine.model.rule_set import RuleSet
from dtengine.model.scorecard import Scorecard
from dtengine.runtime.language import N_, _, count, ngettext
from dtengine.runtime.progress import Progress, quietly
from dtengine.study.fit import Fit
from dtengine.study.summary import describe_settings

MAX_DRAWN = 150  # nodes
MAX_WORKED = 12  # splits, from the top
MAX_COLUMNS = 30
MAX_CLASSES = 30
MAX_SEGMENTS = 30
LEGIBLE_SCALE = 0.72  # pixels to a point
_TOP_COLUMNS = N_("The top {some} of {all} features are shown.")
_WEIGHED = N_(
    "Each row is weighted by {column}. Class counts, scores and calculations use these weights."
)
_BALANCED = N_(
    "These tables use the class weights. The picture of the tree shows counts without them."
)


def to_report(report_data: ReportData, progress: Progress = quietly) -> str:
    return to_html(report_data.title, _blocks(report_data, progress), is_spacious=True)


def _blocks(report_data: ReportData, progress: Progress) -> Iterator[HtmlBlock]:
    study, fit = report_data.study, report_data.fit
    yield from (report_data.byline, report_data.summary)
    if study.problem.weight:
        yield _(_WEIGHED, column=study.problem.weight)

    yield from (Heading(_("Scores")), report_data.scores)
    yield " · ".join(f"{name}: {size:,}" for name, size in fit.model.sizes.items())
    yield from (*report_data.cautions, report_data.cutoff_text)
    yield from _segments(report_data)
    yield Heading(_("Settings"))
    yield TextTable([_("Algorithm"), report_data.algorithm], describe_settings(study, fit), (0, 1))

    if isinstance(fit.model, Scorecard):
        yield from _card(fit.model)
        yield from _evaluation(report_data)
    else:
        yield from _trees(report_data, progress)
    yield from (Heading(_("What this file reveals about the data")), report_data.disclosure.promise)


def _card(card: Scorecard) -> Iterator[Block]:
    yield from (Heading(_("The scorecard")), card.combination, grid_of(card_table(card)))
    yield card.missing_text
    if card.link == "logistic":
        yield from (Heading(_("From total to probability"), 3), grid_of(scale_table(card)))


def _trees(report_data: ReportData, progress: Progress) -> Iterator[HtmlBlock]:
    """The tree or the rules, the evaluation, and the arithmetic of the top splits."""
    fit = report_data.fit
    first, tree_title = fit.member(0), _("Tree")
    if isinstance(fit.model, RuleSet):
        yield from (Heading(_("Rules")), about_rules(fit.model))
        yield grid_of(whole_rules(fit.model)) if fit.model.rules else ""
        tree_title = _("The tree that the rules were derived from")
    elif isinstance(fit.model, Ensemble):
        tree_title = _("The first tree")
    yield Heading(tree_title)
    yield from _picture(first)

    yield from _evaluation(report_data)

    yield Heading(_("Worked arithmetic"))
    yield tree_title if fit.model is not first.model else ""
    yield _(_BALANCED) if first.tree.target.has_uneven_weights else ""
    yield fit.model.target.format.working_note
    yield from _workings(first, progress)


def _top(sentence: str, most: int, total: int) -> str:
    return _(sentence, some=most, all=count(total)) if total > most else ""


def _segments(report_data: ReportData) -> Iterator[Block]:
    segments = report_data.segments
    if segments is None or len(segments) < 2:
        return
    ranks = sorted(report_data.surest(MAX_SEGMENTS))
    yield from (Heading(_("Segments")), Heading(report_data.headline, 3))
    yield report_data.about_segments(len(ranks))
    yield segment_grid(report_data, ranks, MAX_COLUMNS)
    yield from segments.notes


def _picture(fit: Fit) -> Iterator[HtmlBlock]:
    view = overview(fit.tree, MAX_DRAWN)
    svg = to_svg(view_to_dot(view))
    width = float(re.findall(r'width="([\d.]+)pt"', svg)[0])
    # The top left corner of a wide tree is empty, so the picture opens at its first node, the root.
    outline = re.findall(r'class="node.*? d="([^"]+)"', svg, re.DOTALL)[0]
    root = np.mean([float(x) for x in re.findall(r"([\d.]+),", outline)])
    yield Picture(svg, LEGIBLE_SCALE * width, LEGIBLE_SCALE * float(root))
    if view.n_hidden:
        yield ngettext("{n} node is not shown.", "{n} nodes are not shown.", view.n_hidden)


def _evaluation(report_data: ReportData) -> Iterator[Block]:
    yield Heading(_("Evaluation"))
    yield from _errors(report_data)
    yield from _importance(report_data)


def _errors(report_data: ReportData) -> Iterator[Block]:
    evaluation = report_data.evaluation
    error_format = report_data.fit.model.target.format.differences
    yield Heading(_(EVALUATION_SETS[evaluation.evaluation_set]), 4)
    if not evaluation.classes:
        shares, errors = (0.5, 0.75, 0.9, 0.99), np.abs(evaluation.actual - evaluation.predicted)
        sizes = np.quantile(errors, shares, method="inverted_cdf", weights=evaluation.weight)
        rows = zip(map("{:.0%}".format, shares), map(error_format.text, sizes), strict=True)
        yield TextTable([_("percentage of the rows"), _("absolute error at most")], [*rows])
        return
    shown = evaluation.largest_classes(MAX_CLASSES)
    names = evaluation.readable(shown)
    rates = np.column_stack([evaluation.precision, evaluation.recall])
    lines = [
        [name, *map(count, evaluation.confusion[label, shown]), *map(ACCURACY.text, rates[label])]
        for name, label in zip(names, shown, strict=True)
    ]
    yield _top(
        N_("The {some} largest of {all} classes are shown."), MAX_CLASSES, len(evaluation.classes)
    )
    yield TextTable([_("actual ↓ predicted →"), *names, _("precision"), _("recall")], lines)


def _importance(report_data: ReportData) -> Iterator[Block]:
    if table := report_data.importance:
        yield _top(_TOP_COLUMNS, MAX_COLUMNS, len(table))
        yield grid_of(table.head(MAX_COLUMNS))


def _workings(fit: Fit, progress: Progress) -> Iterator[HtmlBlock]:
    splits = np.flatnonzero(~fit.tree.is_leaf)
    yield _top(N_("The top {some} of {all} splits are shown."), MAX_WORKED, len(splits))
    if not len(splits):
        yield fit.why(Node(fit.tree))
    for done, index in enumerate(splits[:MAX_WORKED].tolist()):
        progress(done / MAX_WORKED)
        node = Node(fit.tree, index)
        where = wording.all_of(conditions_of(node, most=6)) or _("The root")
        yield Together([Heading(where, 3), *split_blocks(fit, node, PLAIN)])
