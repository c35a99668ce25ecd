"""The chart of `drift_svg`, in plotly for the page."""

import plotly.graph_objects as go

from dtengine.draw import figures
from dtengine.draw.drift_svg import LABEL_EMS, ROW_HEIGHT, sides_of
from dtengine.evaluate.drift.significance import Spread
from dtengine.model.wording import percent
from dtengine.runtime.language import _


def then_and_now(spread: Spread) -> go.Figure:
    """A pair of horizontal bars for each bin."""
    labels = spread.labels
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": shares,
            "y": list(range(len(labels))),
            "marker": {"color": colour},
            **figures.hover(
                [f"{percent(s, '.1f')}: {b}" for b, s in zip(labels, shares, strict=True)]
            ),
        }
        for name, colour, shares in sides_of(spread)
    ]
    return figures.figure(
        traces,
        90 + ROW_HEIGHT * len(labels),
        xaxis=figures.axis(_("percentage of the rows"), tickformat=".0%"),
        yaxis=figures.named_axis(labels, ems=LABEL_EMS, range=[len(labels) - 0.5, -0.5]),
        showlegend=True,
    )
