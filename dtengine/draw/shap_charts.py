"""Charts of SHAP values: the waterfall of one row, the summary plot and the dependence plot."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.random import default_rng

from dtengine.draw import colours, figures
from dtengine.draw.text import plotly_text, shorten
from dtengine.explain.shap.main_reasons import (
    end_names,
    fact,
    ranked_columns,
    steps_of,
    without_rounding,
)
from dtengine.explain.shap.values import Shap
from dtengine.model.columns import Column
from dtengine.model.number_format import NumberFormat
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _

MAX_COLUMNS, MAX_CATEGORIES = 10, 12
SWARM_BINS = 60
LOW_TO_HIGH = "Viridis"


def waterfall(shap: Shap, X: Array, values: Array, output: int) -> go.Figure:
    """From the expected value down to one row's prediction. `X` and `values` are that row's."""
    names, steps = steps_of(shap.model, X, without_rounding(shap, values))
    start, form = shap.expected[output], shap.model.target.format
    totals = start + np.cumsum([0.0, *steps])
    span, last = np.ptp(totals) or abs(start) or 1, len(steps) + 1
    texts, raising = [*map(form.signed, steps)], colours.class_colour(output)
    bars: dict[str, Any] = {"type": "bar", "orientation": "h", "x": steps, "base": totals[:-1]}
    bars |= {"y": [*range(1, last)], "text": [*map(plotly_text, texts)]}
    bars |= {"textposition": "outside", "cliponaxis": False}
    bars |= {"marker": {"color": [raising if step > 0 else colours.NEUTRAL for step in steps]}}
    bars |= figures.hover([f"{name}: {text}" for name, text in zip(names, texts, strict=True)])
    joints = figures.scatter(
        "lines",
        [x for total in totals.tolist() for x in (total, total, None)],
        [y for place in range(last) for y in (place, place + 1, None)],
        line={"color": colours.EDGE, "width": 1},
        hoverinfo="skip",
    )
    ends = figures.scatter("markers+text", totals[[0, -1]], [0, last], hoverinfo="skip")
    ends |= {"text": [plotly_text(form.text(total, span)) for total in totals[[0, -1]]]}
    # Each label faces the middle, since a narrow chart has no room for it at the edge.
    middle = (totals.min() + totals.max()) / 2
    sides = ["middle left" if total > middle else "middle right" for total in totals[[0, -1]]]
    ends |= {"textposition": sides, "cliponaxis": False}
    ends |= {"marker": {"symbol": "diamond", "size": 11, "color": colours.EDGE}}
    reach = [totals.min() - 0.2 * span, totals.max() + 0.2 * span]
    first, final = end_names(shap, X, output)
    names = [first, *names, final]
    return figures.figure(
        [joints, bars, ends],
        70 + 26 * len(names),
        xaxis=figures.value_axis(shap.scale_name(output), form, reach, range=reach, zeroline=False),
        yaxis=figures.named_axis(names, ems=22, range=[last + 0.5, -0.5]),
        bargap=0.3,
        margin={"l": 4, "r": 36, "t": 8, "b": 4},  # for the label of the bar that reaches furthest
        uniformtext={"minsize": 11, "mode": "show"},
    )


def summary(shap: Shap, X: Array, values: Array, output: int) -> go.Figure:
    """A dot for each row and feature, coloured by the rank of the row's value of that feature."""
    shown, traces, names = ranked_columns(values)[:MAX_COLUMNS], [], []
    form = shap.model.target.format.differences
    for place, index in enumerate(shown):
        column, own, x = shap.model.columns[index], X[:, index], values[:, index]
        y, is_missing = place + _swarm(x, np.ptp(values[:, shown])), np.isnan(own)
        marker: dict[str, Any] = {"color": colours.EDGE}
        if column.kind != "category":
            ranks = pd.Series(own[~is_missing]).rank().to_numpy()
            if len(ranks):
                ranks = (ranks - ranks.min()) / (np.ptp(ranks) or 1)
            marker = {"color": ranks, "coloraxis": "coloraxis"}
        for rows, style in (
            (~is_missing, marker),
            (is_missing, {"color": colours.EDGE, "symbol": "x"}),
        ):
            hints = _hover(column, own[rows], x[rows], form)
            traces.append(
                figures.scatter("markers", x[rows], y[rows], marker=style | {"size": 5}, **hints)
            )
        names.append(f"{shorten(column.name, 12)} ({form.text(np.abs(x).mean(), digits=2)})")
    bar: dict[str, Any] = {"tickvals": [0, 1], "ticktext": [_("low"), _("high")], "thickness": 10}
    return figures.figure(
        traces,
        max(340, 70 + 36 * len(shown)),
        xaxis=_value_axis(shap, output, values[:, shown]),
        yaxis=figures.named_axis(names, ems=22, range=[len(shown) - 0.5, -0.5]),
        coloraxis={"colorscale": LOW_TO_HIGH, "cmin": 0, "cmax": 1, "colorbar": bar},
    )


def dependence(shap: Shap, X: Array, values: Array, output: int, index: int) -> go.Figure:
    """One feature's SHAP values against its values. Missing values have a strip of their own."""
    column, own, y = shap.model.columns[index], X[:, index], values[:, index]
    is_missing, jitter = np.isnan(own), default_rng(0).uniform(-0.25, 0.25, len(own))
    positions, xaxis = own, figures.column_axis(column)
    if column.kind == "category":
        positions, names = _by_effect(column, own, y)
        xaxis = figures.named_axis(names, column.name, ticklabeloverflow="allow")
        xaxis["tickangle"] = -40 if len(names) > 3 else 0
    if column.categories:
        positions = positions + jitter
    x = np.where(is_missing, jitter, figures.on_axis(column, positions))
    traces, yaxis = [], _value_axis(shap, output, y)
    layout = {"xaxis": xaxis, "yaxis": yaxis}
    for rows, axis in (~is_missing, "x"), (is_missing, "x2"):
        if rows.any():
            hints = _hover(column, own[rows], y[rows], shap.model.target.format)
            traces.append(figures.dots(x[rows], y[rows], 6, output, xaxis=axis, **hints))
    if is_missing.any():
        layout["xaxis"]["domain"] = [0, 0.84]
        layout["xaxis2"] = figures.named_axis([_("missing")], domain=[0.88, 1], range=[-0.5, 0.5])
    return figures.figure(traces, 340, **layout)


def _by_effect(column: Column, codes: Array, values: Array) -> tuple[Array, list[str]]:
    """Each row's place on the axis, and the names there.

    The most frequent categories go from the lowest mean SHAP value to the highest. The others share
    the last place.
    """
    by_code = pd.Series(values).groupby(codes)
    frequent = by_code.size().nlargest(MAX_CATEGORIES).index
    shown = by_code.mean()[frequent].sort_values(kind="stable").index
    names = [column.categories[int(code)] for code in shown]
    if len(shown) < by_code.ngroups:
        names.append(_("(other)"))
    places = shown.get_indexer(pd.Index(codes))
    return np.where(places < 0, len(shown), places), names


def _value_axis(shap: Shap, output: int, values: Array) -> dict[str, Any]:
    title = _("SHAP value: {scale}", scale=shap.scale_name(output))
    form = shap.model.target.format.differences
    return figures.value_axis(title, form, values, zeroline=True, zerolinecolor=colours.EDGE)


def _hover(column: Column, own: Array, values: Array, form: NumberFormat) -> dict[str, Any]:
    pairs = zip(own.tolist(), values.tolist(), strict=True)
    return figures.hover([f"{fact(column, x)}: {form.signed(value)}" for x, value in pairs])


def _swarm(x: Array, span: float) -> Array:
    """Offsets that pile up dots of like value on both sides of a line."""
    bins = np.round(x / (span or 1) * SWARM_BINS)
    order = pd.Series(bins).groupby(bins).cumcount().to_numpy()
    distance, side = (order + 1) // 2, (-1) ** order
    return distance * side * 0.38 / max(6, distance.max())
