"""One HTML file that tells the whole of a study. It loads nothing and holds no raw row."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from dtengine.draw.colours import class_colour
from dtengine.draw.dot import view_to_dot
from dtengine.draw.svg import to_svg
from dtengine.draw.view import overview
from dtengine.explain import arithmetic, reasons
from dtengine.explain.answers import ACCURACY, BALANCED_ACCURACY, MAE, R_SQUARED, RMSE, Answers
from dtengine.explain.importance import column_importance
from dtengine.explain.rules import conditions_of
from dtengine.export.text.rules import export_rules
from dtengine.model import wording
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import sizes_of
from dtengine.model.nodes import Node
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Classes
from dtengine.runtime.language import count
from dtengine.study.study import Fit, Study
from dtengine.study.summary import describe_settings

MOST_DRAWN = 150  # nodes
MOST_WORKED = 12  # splits, from the top
MOST_COLUMNS = 30
MOST_CLASSES = 30

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 60rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h2 { border-bottom: 1px solid #d5dae2; margin-top: 2rem; }
h4 { margin: 0.8rem 0 0.2rem; }
table { border-collapse: collapse; margin: 0.7rem 0; font-variant-numeric: tabular-nums; }
th, td { padding: 0.2rem 0.8rem; border-bottom: 1px solid #d5dae2; text-align: right; }
:is(th, td):first-child, .words :is(th, td) { text-align: left; }
svg { max-width: 100%; height: auto; }
pre { white-space: pre-wrap; margin: 0; font: inherit; }
i { display: inline-block; width: 0.7em; height: 0.7em; margin: 0 0.3em 0 1em; }
section { break-inside: avoid; }
"""


def to_report(study: Study, fit: Fit, title: str, algorithm: str) -> str:
    first = fit.member(0)
    body = [
        f"<h1>{escape(title)}</h1>",
        _paragraph(f"{algorithm}, predicting {study.problem.target}. Made with dtengine."),
        "<h2>Scores</h2>",
        _scores(study, fit),
        "<h2>Settings</h2>",
        _table(["Algorithm", algorithm], describe_settings(study, fit), "words"),
        *(
            [f"<h2>Rules</h2><pre>{escape(export_rules(fit.model))}</pre>"]
            if isinstance(fit.model, RuleSet)
            else []
        ),
        f"<h2>{'The first tree' if isinstance(fit.model, Ensemble) else 'Tree'}</h2>",
        _picture(first),
        "<h2>Evaluation</h2>",
        _evaluation(study.answers(fit)),
        _importance(fit),
        "<h2>Worked arithmetic</h2>",
        *_workings(study, first),
    ]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{STYLE}</style></head><body>\n"
        + "\n".join(body)
        + "\n</body></html>\n"
    )


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], style: str = "") -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f'<table class="{style}">{line("th", header)}{body}</table>'


def _scores(study: Study, fit: Fit) -> str:
    measures = (ACCURACY, BALANCED_ACCURACY) if study.class_names else (RMSE, MAE, R_SQUARED)
    scored = [study.answers(fit, basis) for basis in study.bases(fit)]
    named = {answers.basis.capitalize(): answers for answers in scored}
    named[f"Baseline ({scored[0].basis})"] = scored[0].without_model()
    rows = [
        [name, f"{len(answers.rows):,}", *(each.summary(answers) for each in measures)]
        for name, answers in named.items()
    ]
    sizes = ", ".join(f"{name.lower()}: {size:,}" for name, size in sizes_of(fit.model).items())
    return _table(["", "rows", *(each.name for each in measures)], rows) + _paragraph(
        f"{sizes.capitalize()}."
    )


def _picture(fit: Fit) -> str:
    view, target = overview(fit.tree, MOST_DRAWN), fit.tree.target
    names = target.names[:MOST_CLASSES] if isinstance(target, Classes) else ()
    legend = "".join(
        f'<i style="background:{class_colour(index)}"></i>{escape(name)}'
        for index, name in enumerate(names)
    )
    folded = _paragraph(f"{view.n_hidden:,} lower nodes are folded.") if view.n_hidden else ""
    return f"{to_svg(view_to_dot(view))}<p>{legend}</p>{folded}"


def _evaluation(answers: Answers) -> str:
    if not answers.classes:
        shares = (0.5, 0.75, 0.9, 0.99)
        sizes = np.quantile(np.abs(answers.actual - answers.predicted), shares)
        rows = [
            [f"{share:.0%}", wording.rounded(size)]
            for share, size in zip(shares, sizes, strict=True)
        ]
        return _table([f"share of the {answers.basis} rows", "have an error up to"], rows)
    shown = np.sort(np.argsort(-answers.confusion.sum(axis=1), kind="stable")[:MOST_CLASSES])
    rows = [
        [
            answers.classes[label],
            *map(count, answers.confusion[label, shown]),
            ACCURACY.text(answers.precision[label]),
            ACCURACY.text(answers.recall[label]),
        ]
        for label in shown
    ]
    header = [
        "actual ↓ predicted →",
        *(answers.classes[label] for label in shown),
        "precision",
        "recall",
    ]
    return _paragraph(f"On the {answers.basis} rows:") + _table(header, rows)


def _importance(fit: Fit) -> str:
    shares = column_importance(fit.model, fit.recipe.growth.criterion)
    ranked = [index for index in np.argsort(-shares, kind="stable")[:MOST_COLUMNS] if shares[index]]
    return _table(
        ["column", "importance"],
        [[fit.model.columns[index].name, f"{shares[index]:.1%}"] for index in ranked],
    )


def _workings(study: Study, fit: Fit) -> Iterable[str]:
    splits = np.flatnonzero(~fit.tree.is_leaf)
    if len(splits) > MOST_WORKED:
        yield _paragraph(f"The top {MOST_WORKED} of {len(splits):,} splits.")
    if not len(splits):
        root = Node(fit.tree)
        yield _paragraph(
            reasons.why_leaf(root, study.search(fit, root), fit.trainer, fit.recipe.pruning)
        )
    for index in splits[:MOST_WORKED].tolist():
        node = Node(fit.tree, index)
        search = study.search(fit, node)
        ranked = sorted(
            (each for each in search.offers if each.split), key=lambda each: -each.score
        )
        scores = [
            [search.data.columns[each.column].name, f"{each.score:.4f}", each.status]
            for each in ranked[:MOST_COLUMNS]
        ]
        offer = search.offer_for(node.splits[0])
        yield f"<section><h3>{escape(' and '.join(conditions_of(node, most=6)) or 'The root')}</h3>"
        yield _paragraph(reasons.why_split(node, search))
        yield _table(["column", reasons.score_name(search), ""], scores)
        yield _table(*arithmetic.branch_rows(offer, search.data.target))
        for heading, lines in arithmetic.offer_working(search, offer, arithmetic.PLAIN).items():
            yield f"<h4>{escape(heading)}</h4><pre>{escape(chr(10).join(lines))}</pre>"
        yield "</section>"
