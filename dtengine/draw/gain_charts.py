"""The cumulative gains chart, the lift chart and the calibration curve of one class."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from dtengine.draw import colours, figures
from dtengine.draw.figures import scatter
from dtengine.evaluate.gains import Gains, Selection
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _

HEIGHT = 300
MAX_STEPS = 200


def _percent_axis(title: str, top: float = 1) -> dict[str, Any]:
    ticks = ".0%" if top > 0.06 else ".1%"
    return figures.axis(title, range=[-0.02 * top, 1.02 * top], tickformat=ticks, hoverformat=".1%")


def _line(x: Any, y: Any, name: str, colour: str, dash: str = "solid") -> dict[str, Any]:
    line = {"color": colour, "dash": dash, "width": 2.5 if dash == "solid" else 1.5}
    return scatter("lines", x, y, name=name, line=line, hoverinfo="x+y")


def _mark(share: float, height: float) -> dict[str, Any]:
    marker = {"color": "white", "size": 11, "line": {"color": colours.INK, "width": 3}}
    return scatter("markers", [share], [height], name=_("Selected"), marker=marker, hoverinfo="x+y")


def _shares(gains: Gains) -> Array:
    """Each percent, and the corners between them."""
    corners = gains.share[figures.thinned(len(gains.share), MAX_STEPS)]
    return np.union1d(np.linspace(0, 1, 101), corners)


def _by_share(traces: list[dict[str, Any]], yaxis: dict[str, Any]) -> go.Figure:
    xaxis = _percent_axis(_("percentage of the rows, most probable first"))
    return figures.figure(traces, HEIGHT, xaxis=xaxis, yaxis=yaxis, showlegend=True)


def gains_chart(gains: Gains, colour: str, selected: Selection) -> go.Figure:
    shares = _shares(gains)
    traces = [
        _line(shares, np.interp(shares, gains.share, gains.captured), _("Model"), colour),
        _line([0, 1], [0, 1], _("At random"), colours.EDGE, "dot"),
        _line([0, gains.overall, 1], [0, 1, 1], _("Perfect"), colours.NEUTRAL, "dash"),
        _mark(selected.share, selected.captured),
    ]
    return _by_share(traces, _percent_axis(_("percentage of the class found (recall)")))


def lift_chart(gains: Gains, colour: str, selected: Selection) -> go.Figure:
    shares = _shares(gains)
    shares = shares[shares >= 0.01]  # the lift of the first few rows is mostly chance
    lifts = np.interp(shares, gains.share, gains.captured) / shares
    traces = [
        _line(shares, lifts, _("Model"), colour),
        _line([0, 1], [1, 1], _("At random"), colours.EDGE, "dot"),
        *([_mark(selected.share, selected.lift)] if selected.share else []),
    ]
    return _by_share(traces, figures.axis(_("lift"), rangemode="tozero", hoverformat=".2f"))


def calibration_chart(gains: Gains, colour: str) -> go.Figure:
    bands = gains.calibration()
    reach = {"array": bands.high - bands.observed, "arrayminus": bands.observed - bands.low}
    hints = [
        _(
            "Predicted {predicted:.1%}, observed {observed:.1%}. Rows: {rows:,.0f}.",
            predicted=predicted,
            observed=observed,
            rows=rows,
        )
        for predicted, observed, rows in zip(
            bands.predicted, bands.observed, bands.rows, strict=True
        )
    ]
    trace = scatter(
        "markers",
        bands.predicted,
        bands.observed,
        marker={"color": colour, "size": 8},
        error_y={"type": "data", "color": colour, "thickness": 1.2, "width": 3, **reach},
        **figures.hover(hints),
    )
    top = min(1.0, 1.05 * max(bands.high.max(), bands.predicted.max()))
    return figures.figure(
        [trace],
        HEIGHT,
        xaxis=_percent_axis(_("predicted probability"), top),
        yaxis=_percent_axis(_("observed rate"), top),
        shapes=[figures.diagonal(0, top)],
    )
