"""One HTML file that tells the whole of a study. It loads nothing and lists no rows."""

import re
from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from dtengine.draw.dot import view_to_dot
from dtengine.draw.svg import to_svg
from dtengine.draw.view import overview
from dtengine.explain.answers import ACCURACY, BASES
from dtengine.explain.notation import PLAIN
from dtengine.explain.rules import conditions_of
from dtengine.export.briefing import Briefing
from dtengine.export.document import Grid, html_of
from dtengine.export.text.rules import export_rules
from dtengine.export.worked_tree import split_blocks
from dtengine.model import wording
from dtengine.model.ensemble import Ensemble
from dtengine.model.nodes import Node
from dtengine.model.rule_set import RuleSet
from dtengine.runtime.language import N_, _, count, ngettext
from dtengine.runtime.progress import Progress, quietly
from dtengine.study.fit import Fit
from dtengine.study.summary import describe_settings

MOST_DRAWN = 150  # nodes
MOST_WORKED = 12  # splits, from the top
MOST_COLUMNS = 30
MOST_CLASSES = 30
MOST_SEGMENTS = 30
LEGIBLE_SCALE = 0.72  # pixels to a point
_TOP_COLUMNS = N_("The top {some} of {all} columns.")
_WEIGHED = N_("A row weighs its {column}. Class counts, scores and arithmetic add up weights.")
_BALANCED = N_("These tables count rows with their class weights; the picture does not.")

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 88rem;
  margin: 2rem auto; padding: 0 1rem; }
h1, h3, p, pre, .wide { overflow-x: auto; }
h2 { border-bottom: 1px solid #d5dae2; margin-top: 2rem; }
h4 { margin: 0.8rem 0 0.2rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; word-break: keep-all;
  margin: 0.7rem 0; }
th, td { padding: 0.2rem 0.5rem; border-bottom: 1px solid #d5dae2; text-align: right; }
td + td { white-space: nowrap; }
.words td + td { white-space: normal; }
:is(th, td):first-child, .words :is(th, td) { text-align: left; min-width: 5rem; }
.segments :is(th, td):first-child { min-width: 0; }
.segments :is(th, td):nth-child(2) { text-align: left; white-space: normal; min-width: 16rem; }
svg { max-width: max(100%, var(--legible)); height: auto; }
pre { white-space: pre-wrap; margin: 0; font: inherit; }
section { break-inside: avoid; }
@media print { svg { max-width: 100%; } .wide { overflow: visible; } table { font-size: 11px; } }
"""


def to_report(briefing: Briefing, progress: Progress = quietly) -> str:
    study, fit, title = briefing.study, briefing.fit, briefing.title
    first, rules, tree_title = fit.member(0), "", _("Tree")
    if isinstance(fit.model, RuleSet):
        rules = _tag("h2", _("Rules")) + _tag("pre", export_rules(fit.model))
        tree_title = _("The tree that the rules were drawn from")
    elif isinstance(fit.model, Ensemble):
        tree_title = _("The first tree")
    sizes = " · ".join(f"{name}: {size:,}" for name, size in fit.model.sizes.items())
    body = [
        _tag("h1", title),
        _tag("p", briefing.byline),
        _tag("p", briefing.summary) if briefing.summary else "",
        _tag("p", _(_WEIGHED, column=study.problem.weight)) if study.problem.weight else "",
        _tag("h2", _("Scores")) + _table(*briefing.scores) + _tag("p", sizes),
        *(_tag("p", text) for text in [*briefing.cautions, briefing.cutoff_text] if text),
        _segments(briefing),
        _tag("h2", _("Settings")),
        _table([_("Algorithm"), briefing.algorithm], describe_settings(study, fit), "words"),
        rules + _tag("h2", tree_title) + _picture(first),
        _tag("h2", _("Evaluation")) + _evaluation(briefing) + _importance(briefing),
        _tag("h2", _("Worked arithmetic")),
        _tag("p", tree_title) if fit.model is not first.model else "",
        _tag("p", _(_BALANCED)) if first.tree.target.has_class_weights else "",
        _tag("p", unit_note) if (unit_note := fit.model.target.format.working_note) else "",
        *_workings(first, progress),
        _tag("h2", _("What this file gives away")) + _tag("p", briefing.disclosure.promise),
    ]
    language = escape(_("en"))  # Translators: the tag of your language, such as zh-CN.
    return (
        f'<!doctype html>\n<html lang="{language}"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{STYLE}</style></head><body>\n"
        + "\n".join(body)
        + "\n</body></html>\n"
    )


def _tag(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], style: str = "") -> str:
    return f'<div class="{style}">{html_of([Grid(header, [*rows])])}</div>'


def _top(sentence: str, most: int, total: int) -> str:
    return _tag("p", _(sentence, some=most, all=count(total))) if total > most else ""


def _segments(briefing: Briefing) -> str:
    segments = briefing.segments
    if segments is None or len(segments) < 2:
        return ""
    table = briefing.segment_table(sorted(briefing.surest(MOST_SEGMENTS)), MOST_COLUMNS)
    parts = [
        _tag("h2", _("Segments")) + _tag("h3", briefing.headline),
        _tag("p", briefing.about_segments(len(table.rows))),
        _table(*table, "segments"),
        *(_tag("p", note) for note in segments.notes),
    ]
    return "".join(parts)


def _picture(fit: Fit) -> str:
    """It shrinks to fit while it can be read, and scrolls from there on."""
    view = overview(fit.tree, MOST_DRAWN)
    svg = to_svg(view_to_dot(view))
    legible = LEGIBLE_SCALE * float(re.findall(r'width="([\d.]+)pt"', svg)[0])
    folded = ngettext("{n} node is not shown.", "{n} nodes are not shown.", view.n_hidden)
    note = _tag("p", folded) if view.n_hidden else ""
    return f'<div class="wide" style="--legible:{legible:.0f}px">{svg}</div>{note}'


def _evaluation(briefing: Briefing) -> str:
    answers, error_format = briefing.answers, briefing.fit.model.target.format.differences
    basis = _tag("h4", _(BASES[answers.basis]))
    if not answers.classes:
        shares, errors = (0.5, 0.75, 0.9, 0.99), np.abs(answers.actual - answers.predicted)
        sizes = np.quantile(errors, shares, method="inverted_cdf", weights=answers.weight)
        rows = zip(map("{:.0%}".format, shares), map(error_format.text, sizes), strict=True)
        return basis + _table([_("share of the rows"), _("error at most")], rows)
    shown = answers.largest_classes(MOST_CLASSES)
    names, rates = answers.readable(shown), np.column_stack([answers.precision, answers.recall])
    lines = [
        [name, *map(count, answers.confusion[label, shown]), *map(ACCURACY.text, rates[label])]
        for name, label in zip(names, shown, strict=True)
    ]
    header = [_("actual ↓ predicted →"), *names, _("precision"), _("recall")]
    note = _top(N_("The {some} largest of {all} classes."), MOST_CLASSES, len(answers.classes))
    return basis + note + _table(header, lines)


def _importance(briefing: Briefing) -> str:
    ranked = briefing.importance
    rows = [[name, f"{share:.1%}"] for name, share in ranked[:MOST_COLUMNS]]
    note = _top(_TOP_COLUMNS, MOST_COLUMNS, len(ranked))
    return note + _table([_("column"), _("importance")], rows) if rows else ""


def _workings(fit: Fit, progress: Progress) -> Iterable[str]:
    splits = np.flatnonzero(~fit.tree.is_leaf)
    yield _top(N_("The top {some} of {all} splits."), MOST_WORKED, len(splits))
    if not len(splits):
        yield _tag("p", fit.why(Node(fit.tree)))
    for done, index in enumerate(splits[:MOST_WORKED].tolist()):
        progress(done / MOST_WORKED)
        node = Node(fit.tree, index)
        where = wording.all_of(conditions_of(node, most=6)) or _("The root")
        yield f"<section>{_tag('h3', where)}{html_of(split_blocks(fit, node, PLAIN))}</section>"
