"""Charts of the search at one node."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from dtengine.draw import colours, figures
from dtengine.explain.node_search import NodeSearch, Offer
from dtengine.explain.reasons import score_name
from dtengine.model.nodes import ThresholdSplit
from dtengine.model.targets import Classes
from dtengine.model.wording import rounded
from dtengine.runtime.compiled import Array

BAR_HEIGHT = 23
MOST_BARS = 300
N_BINS = 30


def bars(
    names: Sequence[str], values: Sequence[float], texts: Sequence[str], fills: Any, title: str
) -> go.Figure:
    """Level bars from the top down, with room for their texts."""
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": list(values),
        "y": list(range(len(names))),
        "text": list(texts),
        "textposition": "outside",
        "cliponaxis": False,
        "marker": {"color": fills},
        **figures.hover([f"{name}: {text}" for name, text in zip(names, texts, strict=True)]),
    }
    return figures.figure(
        [trace],
        54 + BAR_HEIGHT * len(names),
        xaxis=figures.axis(title, range=[0, 1.45 * max(values, default=0) or 1]),
        yaxis=figures.named_axis(names, range=[len(names) - 0.5, -0.5]),
        margin={"l": 4, "r": 8, "t": 4, "b": 48},
        bargap=0.25,
        uniformtext={"minsize": 11, "mode": "show"},
    )


def column_scores(search: NodeSearch) -> go.Figure:
    def score(offer: Offer) -> float:
        return max(offer.score, 0.0) if offer.split else 0.0

    def text(offer: Offer) -> str:
        if offer.split is None:
            return offer.status
        remark = {"best": " ★", "lower": "", "below average gain": " (low gain)"}
        return rounded(round(score(offer), 12), 3) + remark.get(offer.status, f" ({offer.status})")

    offers = sorted(search.offers, key=lambda offer: (not offer.split, -round(score(offer), 12)))
    offers = offers[:MOST_BARS]
    fills = {"best": colours.ACCENT, "tied": colours.tint(colours.ACCENT, 0.55)}
    return bars(
        [search.data.columns[offer.column].name for offer in offers],
        [score(offer) for offer in offers],
        [text(offer) for offer in offers],
        [fills.get(offer.status, colours.NEUTRAL) for offer in offers],
        score_name(search),
    )


def threshold_curve(search: NodeSearch, offer: Offer) -> go.Figure:
    assert isinstance(offer.split, ThresholdSplit)
    column = offer.split.column
    thresholds, gains = search.curve(offer.column)
    shown = np.union1d(figures.thinned(len(gains), 400), [gains.argmax()])
    trace = {
        "type": "scatter",
        "mode": "lines+markers" if len(shown) <= 40 else "lines",
        "x": figures.on_axis(column, thresholds[shown]),
        "y": gains[shown],
        "line": {"color": colours.ACCENT, "width": 2},
        "hoverinfo": "x+y",
    }
    # Every algorithm places a cut by its gain, even where columns then compete by ratio.
    name = "fall in Gini" if search.growth.criterion == "gini" else "gain"
    chosen = float(figures.on_axis(column, np.array(offer.split.threshold)))
    return figures.figure(
        [trace],
        175,
        xaxis=figures.column_axis(column),
        yaxis=figures.axis(name, rangemode="tozero"),
        shapes=[figures.upright_line(chosen, colours.EDGE)],
    )


def distribution(search: NodeSearch, offer: Offer) -> go.Figure:
    """The node's rows along one column: stacked by class, or against a numeric target."""
    data, column = search.data, search.data.columns[offer.column]
    values = data.cells[search.rows, offer.column]
    is_known = np.isfinite(values)
    values, rows = values[is_known], search.rows[is_known]
    shapes = []
    if isinstance(offer.split, ThresholdSplit):
        chosen = float(figures.on_axis(column, np.array(offer.split.threshold)))
        shapes.append(figures.upright_line(chosen, colours.EDGE))
    layout = {"xaxis": figures.column_axis(column), "shapes": shapes}
    if not isinstance(data.target, Classes):
        shown = figures.thinned(len(rows))
        points = {
            "type": "scatter",
            "mode": "markers",
            "x": figures.on_axis(column, values[shown]),
            "y": data.outcome[rows[shown]],
            "marker": {"color": colours.class_colour(0), "size": 5, "opacity": 0.6},
            "hoverinfo": "x+y",
        }
        return figures.figure([points], 240, yaxis=figures.axis(data.target.name), **layout)

    centres, bins = _bins(values)
    table = np.zeros((len(centres), data.target.width))
    weights = data.weight[rows] * search.fractions[is_known]
    np.add.at(table, (bins, data.outcome[rows].astype(int)), weights)
    traces = [
        {
            "type": "bar",
            "name": figures.label(data.target.names[label]),
            "x": figures.on_axis(column, centres),
            "y": counts,
            "marker": {"color": colours.class_colour(label)},
        }
        for label, counts in enumerate(data.target.counts(table).T)
        if counts.any()
    ]
    yaxis, has_legend = figures.axis("rows"), len(traces) <= 8
    return figures.figure(
        traces, 240, yaxis=yaxis, barmode="stack", showlegend=has_legend, **layout
    )


def _bins(values: Array) -> tuple[Array, Array]:
    """The middle of each bin, and each value's bin."""
    distinct, bins = np.unique(values, return_inverse=True)
    if len(distinct) <= 12 or (len(distinct) <= N_BINS and (distinct % 1 == 0).all()):
        return distinct, bins
    edges = np.linspace(distinct[0], distinct[-1], N_BINS + 1)
    return (edges[:-1] + edges[1:]) / 2, np.searchsorted(edges[1:-1], values)
