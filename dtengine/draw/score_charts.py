"""Charts of how well models do: the pruning path, the confusion matrix, decision
regions and more.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.random import default_rng

from dtengine.draw import colours, figures
from dtengine.draw.figures import scatter
from dtengine.draw.text import width
from dtengine.evaluate.metrics import EVALUATION_SETS, Evaluation, EvaluationSet, Metric
from dtengine.evaluate.regions import Regions
from dtengine.learn.dataset import Dataset
from dtengine.learn.prune.cross_validation import PruningPath
from dtengine.model.number_format import NumberFormat
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _, count, ngettext

MAX_IN_MATRIX = 40
LEVEL_LABELS_EMS = 18  # the width of a confusion matrix on a phone


def pruning_path(
    path: PruningPath,
    metric: Metric,
    score: Callable[[Array], Array],
    n_leaves: int,
    own_score: float | None = None,
) -> go.Figure:
    """The training and cross-validated score at each tree size.

    `score` turns a mean loss into `metric`. `own_score` is the current tree's cross-validated
    score.
    """
    leaves, chosen = path.n_leaves.tolist(), path.choice
    never_faded = {"marker": {"opacity": 1}}

    def curve(evaluation_set: EvaluationSet, losses: Array, colour: str) -> dict[str, Any]:
        values = score(losses).tolist()
        sizes = (ngettext("Pruned to {n} leaf", "Pruned to {n} leaves", size) for size in leaves)
        scores = (f"{metric.title(evaluation_set)} {metric.text(value)}" for value in values)
        trace = scatter("lines+markers", leaves, values, name=_(EVALUATION_SETS[evaluation_set]))
        trace |= {"line": {"color": colour}, "marker": {"size": 9}, "unselected": never_faded}
        return trace | figures.hover([*map(": ".join, zip(sizes, scores, strict=True))])

    losses = np.append(path.loss + path.standard_error, (path.loss - path.standard_error)[::-1])
    band = scatter("lines", leaves + leaves[::-1], score(np.maximum(losses, 0)), hoverinfo="skip")
    band |= {"fill": "toself", "fillcolor": "rgba(47,126,216,0.16)", "line": {"width": 0}}
    band["name"] = _("± 1 standard error")
    ring = {"symbol": "circle-open", "size": 20, "color": "#d55e00", "line": {"width": 2.5}}
    choice = scatter("markers", [leaves[chosen]], [score(path.loss)[chosen]], marker=ring)
    rule = _("1-SE choice") if path.paired_choice is None else _("Choice by paired differences")
    choice |= {"name": rule, "unselected": never_faded, "hoverinfo": "skip"}
    mark = figures.vertical_line(n_leaves) | {
        "name": _("current tree"),
        "showlegend": own_score is None,
    }
    largest = max(*leaves, n_leaves)
    ticks = [step * 10**power for power in range(len(str(largest))) for step in (1, 2, 5)]
    scale: dict[str, Any] = {"type": "log", "tickvals": ticks, "ticktext": [*map(count, ticks)]}
    scale = scale if largest > 30 else {"dtick": 1 + largest // 16}
    traces = [band, choice, curve("training", path.training_loss, colours.NEUTRAL)]
    traces.append(curve("cross-validated", path.loss, colours.ACCENT))
    if own_score is not None:
        diamond = {"symbol": "diamond", "size": 13, "color": "#d55e00"}
        own = scatter("markers", [n_leaves], [own_score], marker=diamond, unselected=never_faded)
        name = f"{metric.title('cross-validated')} {metric.text(own_score)}"
        traces.append(
            own | {"name": _("The current tree: {score}", score=name)} | figures.hover([name])
        )
    xaxis = figures.axis(_("leaves"), minorloglabels="complete", **scale)
    yaxis = _score_axis(metric, np.concatenate([trace["y"] for trace in traces]))
    layout = {"xaxis": xaxis, "yaxis": yaxis, "clickmode": "event+select"}
    return figures.figure(traces, 330, shapes=[mark], showlegend=True, **layout)


def _score_axis(metric: Metric, scores: Array) -> dict[str, Any]:
    tickformat = ".1~%" if metric.is_share else None
    return figures.value_axis(metric.name, metric.format, scores, tickformat=tickformat)


def rounds_chart(
    scores: Mapping[Any, list[float]], metric: Metric, trees_a_round: int
) -> go.Figure:
    """An ensemble's score against its number of trees, with a line for each evaluation set."""
    traces = []
    for index, (evaluation_set, values) in enumerate(scores.items()):
        mode = "lines+markers" if len(values) <= 30 else "lines"
        colour = colours.NEUTRAL if evaluation_set == "training" else colours.class_colour(index)
        trees = trees_a_round * np.arange(1, len(values) + 1)
        name = _(EVALUATION_SETS.get(evaluation_set, evaluation_set))
        hints = [
            f"{name}, {ngettext('{n} tree', '{n} trees', n)}: {metric.text(value)}"
            for n, value in zip(trees.tolist(), values, strict=True)
        ]
        line = {"color": colour}
        traces.append(scatter(mode, trees, values, name=name, line=line, **figures.hover(hints)))
    xaxis, yaxis = figures.axis(_("trees")), _score_axis(metric, np.hstack([*scores.values()]))
    return figures.figure(traces, 190, xaxis=xaxis, yaxis=yaxis, showlegend=True)


def fold_scores(scores: Mapping[str, Array], metric: Metric) -> go.Figure:
    line = {"color": colours.ACCENT, "width": 1}
    box: dict[str, Any] = {"type": "box", "orientation": "h", "line": line}
    box |= {"boxmean": True, "boxpoints": "all", "pointpos": 0, "jitter": 0.5, "hoveron": "points"}
    traces = [
        box | {"x": values, "y0": place} | figures.hover([*map(metric.text, values)])
        for place, values in enumerate(scores.values())
    ]
    xaxis = _score_axis(metric, np.hstack([*scores.values()]))
    yaxis = figures.named_axis(list(scores), autorange="reversed")
    return figures.figure(traces, 60 + 50 * len(scores), xaxis=xaxis, yaxis=yaxis)


def confusion_matrix(evaluation: Evaluation) -> go.Figure:
    """Shaded by the proportion of each actual class, so that a rare class shows too."""
    totals = evaluation.confusion.sum(axis=1)
    shown = evaluation.largest_classes(MAX_IN_MATRIX)
    names, table = evaluation.readable(shown).tolist(), evaluation.confusion[np.ix_(shown, shown)]
    trace = {
        "type": "heatmap",
        "z": table / np.maximum(totals[shown], 1e-300)[:, None],
        "zmin": 0,
        "zmax": 1,
        "text": [[count(cell) if cell or len(names) < 9 else "" for cell in row] for row in table],
        "texttemplate": "%{text}",
        "textfont": {"color": colours.INK, "size": 14 if len(names) < 9 else 10},
        "colorscale": [[0, "#eef2f7"], [1, colours.tint(colours.ACCENT, 0.7)]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hoverinfo": "text",
    }
    # Left to itself, plotly slants long names to the right, and hides the last for lack of room.
    are_long = max(map(width, names)) * len(names) > LEVEL_LABELS_EMS
    xaxis = figures.named_axis(names, _("predicted"), ticklabeloverflow="allow")
    xaxis["tickangle"] = -40 if are_long else 0
    yaxis = figures.named_axis(names, _("actual"), autorange="reversed")
    height = max(250, 130 + 17 * len(names)) + (60 if are_long else 0)
    return figures.figure([trace], height, xaxis=xaxis, yaxis=yaxis)


def predicted_against_actual(evaluation: Evaluation, form: NumberFormat) -> go.Figure:
    shown = evaluation.take(figures.thinned(len(evaluation.rows)))
    write = partial(form.text, spread=float(np.ptp(shown.actual)))
    values = map(write, shown.actual.tolist()), map(write, shown.predicted.tolist())
    texts = [
        _("row {row}: actual {actual}, predicted {answer}", row=row, actual=actual, answer=answer)
        for row, actual, answer in zip(shown.rows + 1, *values, strict=True)
    ]
    trace = figures.dots(shown.actual, shown.predicted, 6, **figures.hover(texts))
    shapes = [figures.diagonal(shown.actual.min(), shown.actual.max())]
    xaxis = figures.value_axis(_("actual"), form, shown.actual)
    yaxis = figures.value_axis(_("predicted"), form, [shown.actual, shown.predicted])
    return figures.figure([trace], 340, xaxis=xaxis, yaxis=yaxis, shapes=shapes)


def regions_chart(regions: Regions, data: Dataset) -> go.Figure:
    """The decision regions as a heatmap, with the training rows drawn over them."""
    columns = [data.columns[index] for index in regions.columns]
    shown = figures.thinned(len(data))
    outcome, places = data.outcome[shown], []
    for axis, (column, index) in enumerate(zip(columns, regions.columns, strict=True)):
        jitter = default_rng(axis).uniform(-0.3, 0.3, len(shown)) if column.categories else 0
        places.append(figures.on_axis(column, data.X[shown, index] + jitter))
    x, y = map(figures.on_axis, columns, regions.axes)
    heat: dict[str, Any] = {"type": "heatmap", "showscale": False, "hoverinfo": "skip"}
    heat |= {"x": x, "y": y, "z": regions.predicted.astype(np.float32)}

    def points(which: Any, name: str, **marker: Any) -> dict[str, Any]:
        marker |= {"size": 7, "line": {"width": 0.7, "color": "white"}}
        return scatter("markers", places[0][which], places[1][which], name=name, marker=marker)

    if isinstance(data.target, Classes):
        n_classes, names = data.target.width, data.target.names
        fills = [*map(colours.class_colour, range(n_classes))]
        bands = [
            [(label + end) / n_classes, fills[label]]
            for label in range(n_classes)
            for end in (0, 1)
        ]
        traces = [
            heat | {"colorscale": bands, "zmin": -0.5, "zmax": n_classes - 0.5, "opacity": 0.28}
        ]
        for label in np.unique(outcome).astype(int).tolist():
            traces.append(points(outcome == label, figures.label(names[label]), color=fills[label]))
    else:
        low, high = outcome.min(), outcome.max()
        title = {"title": {"text": figures.label(data.target.name)}}
        ticks = figures.unit_ticks(data.target.format, outcome)
        bar = {"showscale": True, "colorbar": title | ticks}
        heat |= {"colorscale": "Viridis", "zmin": low, "zmax": high, "opacity": 0.55}
        scale = {"colorscale": "Viridis", "cmin": low, "cmax": high}
        traces = [heat, points(slice(None), "", color=outcome, **scale, **bar)]
    xaxis, yaxis = map(figures.column_axis, columns)
    has_legend = isinstance(data.target, Classes) and len(traces) <= 13
    return figures.figure(traces, 380, xaxis=xaxis, yaxis=yaxis, showlegend=has_legend)


def bars_with_spread(
    names: list[str], means: Array, spreads: Array, title: str, form: NumberFormat
) -> go.Figure:
    """Horizontal bars from the top down. They can be negative."""
    texts = [
        f"{name}: {form.text(mean, digits=3)} ± {form.text(spread, digits=2)}"
        for name, mean, spread in zip(names, means, spreads, strict=True)
    ]
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": means,
        "y": list(range(len(names))),
        "marker": {"color": colours.tint(colours.ACCENT, 0.7)},
        "error_x": {"type": "data", "array": spreads, "color": colours.EDGE},
        **figures.hover(texts),
    }
    yaxis = figures.named_axis(names, range=[len(names) - 0.5, -0.5])
    xaxis = figures.value_axis(title, form, [0, *means, *(means + spreads)], exponentformat="e")
    return figures.figure([trace], 70 + 26 * len(names), xaxis=xaxis, yaxis=yaxis)
