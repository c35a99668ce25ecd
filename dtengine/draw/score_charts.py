"""Charts of how well models do."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go
from sklearn.metrics import (
    average_precision_score,
    precision_recall_curve,
    roc_auc_score,
    roc_curve,
)

from dtengine.draw import colours, figures
from dtengine.explain.answers import Answers, Basis, Measure
from dtengine.explain.regions import Regions
from dtengine.learn.dataset import Dataset
from dtengine.learn.prune.cross_validation import PruningPath
from dtengine.model.targets import Classes
from dtengine.model.wording import plural, rounded
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import count

MOST_CURVES = 8
MOST_IN_MATRIX = 40
_SCORE_COLOUR = colours.ACCENT
_MARK_COLOUR = "#d55e00"


def pruning_path(
    path: PruningPath, measure: Measure, score: Callable[[Array], Array], n_leaves: int
) -> go.Figure:
    """`score` turns a mean loss into `measure`."""
    leaves = path.n_leaves.tolist()
    edges = (
        score(path.loss + path.standard_error),
        score(np.maximum(path.loss - path.standard_error, 0)),
    )

    def curve(name: str, losses: Array, colour: str) -> dict[str, Any]:
        values = score(losses)
        texts = [
            f"{plural(size, 'leaf', 'leaves')}: {name} {measure.text(value)}"
            for size, value in zip(leaves, values, strict=True)
        ]
        return {
            "type": "scatter",
            "mode": "lines+markers",
            "name": name,
            "x": leaves,
            "y": values.tolist(),
            "line": {"color": colour},
            "marker": {"size": 9},
            "unselected": {"marker": {"opacity": 1}},
            **figures.hover(texts),
        }

    band = {
        "type": "scatter",
        "mode": "lines",
        "name": "± 1 standard error",
        "x": leaves + leaves[::-1],
        "y": np.append(edges[0], edges[1][::-1]),
        "fill": "toself",
        "fillcolor": "rgba(47,126,216,0.16)",
        "line": {"width": 0},
        "hoverinfo": "skip",
    }
    choice = {
        "type": "scatter",
        "mode": "markers",
        "name": "1-SE choice",
        "x": [leaves[path.one_se_choice]],
        "y": [score(path.loss)[path.one_se_choice]],
        "marker": {
            "symbol": "circle-open",
            "size": 20,
            "color": _MARK_COLOUR,
            "line": {"width": 2.5},
        },
        "unselected": {"marker": {"opacity": 1}},
        "hoverinfo": "skip",
    }
    current = figures.upright_line(n_leaves, colours.EDGE) | {
        "name": "current tree",
        "showlegend": True,
    }
    largest = max(*leaves, n_leaves)
    scale: dict[str, Any] = (
        {"type": "log", "dtick": "D2"} if largest > 30 else {"dtick": 1 + largest // 16}
    )
    curves = (
        curve("training", path.training_loss, colours.NEUTRAL),
        curve("cross-validated", path.loss, _SCORE_COLOUR),
    )
    return figures.figure(
        [band, choice, *curves],
        330,
        xaxis=figures.axis("leaves", minorloglabels="complete", **scale),
        yaxis=_score_axis(measure),
        shapes=[current],
        showlegend=True,
        clickmode="event+select",
    )


def _score_axis(measure: Measure) -> dict[str, Any]:
    return figures.axis(measure.name, tickformat=".1~%" if measure.is_share else None)


def rounds_chart(
    scores: Mapping[Basis, list[float]], measure: Measure, trees_a_round: int
) -> go.Figure:
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers" if len(values) <= 30 else "lines",
            "name": basis,
            "x": trees_a_round * np.arange(1, len(values) + 1),
            "y": values,
            "line": {
                "color": colours.NEUTRAL if basis == "training" else colours.class_colour(index)
            },
        }
        for index, (basis, values) in enumerate(scores.items())
    ]
    return figures.figure(
        traces, 190, xaxis=figures.axis("trees"), yaxis=_score_axis(measure), showlegend=True
    )


def fold_scores(scores: Mapping[str, Array], measure: Measure) -> go.Figure:
    traces = [
        {
            "type": "box",
            "x": values,
            "y0": position,
            "orientation": "h",
            "boxpoints": "all",
            "pointpos": 0,
            "jitter": 0.5,
            "boxmean": True,
            "line": {"color": _SCORE_COLOUR, "width": 1},
            "hoverinfo": "x",
            "hoveron": "points",
        }
        for position, values in enumerate(scores.values())
    ]
    yaxis = figures.named_axis(list(scores), autorange="reversed")
    return figures.figure(traces, 60 + 50 * len(scores), xaxis=_score_axis(measure), yaxis=yaxis)


def confusion_matrix(answers: Answers) -> go.Figure:
    """Shaded by the share of each actual class, so that a rare class shows too."""
    totals = answers.confusion.sum(axis=1)
    shown = np.sort(np.argsort(-totals, kind="stable")[:MOST_IN_MATRIX])
    names, table = (
        [answers.classes[label] for label in shown],
        answers.confusion[np.ix_(shown, shown)],
    )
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
    return figures.figure(
        [trace],
        max(250, 130 + 17 * len(names)),
        xaxis=figures.named_axis(names, "predicted"),
        yaxis=figures.named_axis(names, "actual", autorange="reversed"),
    )


def curve_classes(answers: Answers) -> list[int]:
    """The largest classes that some rows have and some lack."""
    totals = answers.confusion.sum(axis=1)
    largest = np.argsort(-totals, kind="stable")[:MOST_CURVES].tolist()
    return sorted(
        label for label in largest if totals[label] > 0 and (answers.actual != label).any()
    )


def ranking_curves(answers: Answers, is_roc: bool) -> go.Figure:
    """ROC or precision-recall, each class against the rest."""
    traces = []
    for label in curve_classes(answers):
        given = answers.actual == label, answers.estimates[:, label]
        if is_roc:
            x, y, _ = roc_curve(*given, sample_weight=answers.weight)
            area = f"AUC {roc_auc_score(*given, sample_weight=answers.weight):.3f}"
        else:
            y, x, _ = precision_recall_curve(*given, sample_weight=answers.weight)
            area = f"AP {average_precision_score(*given, sample_weight=answers.weight):.3f}"
        shown = figures.thinned(len(x), 400)
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                "name": f"{figures.label(answers.classes[label], 9)} ({area})",
                "x": x[shown],
                "y": y[shown],
                "line": {
                    "color": colours.class_colour(label),
                    "shape": "linear" if is_roc else "hv",
                },
                "hoverinfo": "x+y",
            }
        )
    titles = ("false positive rate", "true positive rate") if is_roc else ("recall", "precision")
    xaxis, yaxis = (figures.axis(title, range=[-0.02, 1.02]) for title in titles)
    shapes = [_diagonal(0, 1)] if is_roc else []
    return figures.figure(traces, 330, xaxis=xaxis, yaxis=yaxis, shapes=shapes, showlegend=True)


def _diagonal(low: float, high: float) -> dict[str, Any]:
    line = {"color": colours.EDGE, "width": 1, "dash": "dot"}
    return {"type": "line", "x0": low, "y0": low, "x1": high, "y1": high, "line": line}


def predicted_against_actual(answers: Answers) -> go.Figure:
    shown = answers.take(figures.thinned(len(answers.rows)))
    texts = [
        f"row {row + 1}: actual {rounded(actual)}, predicted {rounded(predicted)}"
        for row, actual, predicted in zip(shown.rows, shown.actual, shown.predicted, strict=True)
    ]
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": shown.actual,
        "y": shown.predicted,
        "marker": {"color": colours.class_colour(0), "size": 6, "opacity": 0.6},
        **figures.hover(texts),
    }
    shapes = [_diagonal(shown.actual.min(), shown.actual.max())]
    return figures.figure(
        [trace], 340, xaxis=figures.axis("actual"), yaxis=figures.axis("predicted"), shapes=shapes
    )


def regions_chart(regions: Regions, data: Dataset) -> go.Figure:
    """The answers as a wash of colour under the training rows."""
    columns = [data.columns[index] for index in regions.columns]
    shown = figures.thinned(len(data))
    outcome, places = data.outcome[shown], []
    for axis, (column, index) in enumerate(zip(columns, regions.columns, strict=True)):
        jitter = (
            np.random.default_rng(axis).uniform(-0.3, 0.3, len(shown)) if column.categories else 0
        )
        places.append(figures.on_axis(column, data.cells[shown, index] + jitter))
    wash = {
        "type": "heatmap",
        "x": figures.on_axis(columns[0], regions.axes[0]),
        "y": figures.on_axis(columns[1], regions.axes[1]),
        "z": regions.predicted.astype(np.float32),
        "showscale": False,
        "hoverinfo": "skip",
    }

    def points(which: Any, marker: dict[str, Any], name: str = "") -> dict[str, Any]:
        marker = {"size": 7, "line": {"width": 0.7, "color": "white"}, **marker}
        x, y = places[0][which], places[1][which]
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": x,
            "y": y,
            "marker": marker,
        }

    if isinstance(data.target, Classes):
        width, names = data.target.width, data.target.names
        bands = [
            [(label + end) / width, colours.class_colour(label)]
            for label in range(width)
            for end in (0, 1)
        ]
        traces = [wash | {"colorscale": bands, "zmin": -0.5, "zmax": width - 0.5, "opacity": 0.28}]
        traces += [
            points(
                outcome == label,
                {"color": colours.class_colour(label)},
                figures.label(names[label]),
            )
            for label in np.unique(outcome).astype(int).tolist()
        ]
    else:
        scale = {"colorscale": "Viridis", "cmin": outcome.min(), "cmax": outcome.max()}
        bar = {"showscale": True, "colorbar": {"title": {"text": figures.label(data.target.name)}}}
        wash |= {
            "colorscale": "Viridis",
            "zmin": scale["cmin"],
            "zmax": scale["cmax"],
            "opacity": 0.55,
        }
        traces = [wash, points(slice(None), {"color": outcome, **scale, **bar})]
    xaxis, yaxis = map(figures.column_axis, columns)
    has_legend = isinstance(data.target, Classes) and len(traces) <= 13
    return figures.figure(traces, 380, xaxis=xaxis, yaxis=yaxis, showlegend=has_legend)
