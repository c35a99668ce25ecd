"""The axes, traces and layout that all the plotly charts share.

Traces are plain dicts, which are much quicker to build than plotly's objects.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from dtengine.draw import colours
from dtengine.draw.text import plotly_text, shorten
from dtengine.model.columns import Column
from dtengine.model.number_format import NumberFormat
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _
from dtengine.tables.units import DURATION, SHARES, TIME

MAX_POINTS = 1_500
LABEL_EMS = 13
MAX_NAMED_TICKS = 20  # on the axis of a feature; more would overlap


def figure(traces: list[dict[str, Any]], height: int, **layout: Any) -> go.Figure:
    """Unvalidated, since validation takes longer than all the rest of a slider's work."""
    margin = {"l": 4, "r": 8, "t": 8, "b": 4}
    legend = {"orientation": "h", "yanchor": "bottom", "y": 1.01, "x": 0, "traceorder": "normal"}
    base = {"height": height, "margin": margin, "showlegend": False, "legend": legend}
    base |= {"dragmode": False, "hovermode": "closest"}
    return go.Figure({"data": traces, "layout": base | layout}, _validate=False)


def scatter(mode: str, x: Any, y: Any, **more: Any) -> dict[str, Any]:
    return {"type": "scatter", "mode": mode, "x": x, "y": y, **more}


def dots(x: Array, y: Array, size: int, label: int = 0, **more: Any) -> dict[str, Any]:
    marker = {"color": colours.class_colour(label), "size": size, "opacity": 0.6}
    return scatter("markers", x, y, marker=marker, **more)


def label(text: str, ems: float = LABEL_EMS) -> str:
    return plotly_text(shorten(text, ems))


def axis(title: str = "", **more: Any) -> dict[str, Any]:
    return {"title": {"text": label(title, 30), "standoff": 10}, "automargin": True, **more}


def named_axis(
    names: Sequence[str], title: str = "", ems: float = LABEL_EMS, **more: Any
) -> dict[str, Any]:
    """Names at 0, 1, 2, …: plotly would merge equal labels and read "2020" as a number."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [label(name, ems) for name in names]}
    return axis(title, **ticks, **{"showgrid": False, "zeroline": False, **more})


def unit_ticks(form: NumberFormat, values: Any) -> dict[str, Any]:
    """Ticks in a unit, for an axis or a colour bar that spans `values`. The data stay as held."""
    known = np.asarray(values, float)
    known = known[np.isfinite(known)]
    if not (form.unit and len(known)):
        return {}
    low, high = float(known.min()), float(known.max())
    step = form.tick_step(high - low if high - low > 1e-9 * abs(high) else abs(high) or 1)
    # Plotly pads the range, so the ticks go on beyond the values.
    ticks = (np.arange(np.floor(low / step) - 2, np.ceil(high / step) + 3) * step).tolist()
    return {"tickvals": ticks, "ticktext": [plotly_text(form.text(at, step)) for at in ticks]}


def value_axis(title: str, form: NumberFormat, values: Any, **more: Any) -> dict[str, Any]:
    """For a numeric target's values, or differences between them."""
    return axis(title, **unit_ticks(form, values), **more)


def column_axis(column: Column) -> dict[str, Any]:
    if column.categories:
        named = named_axis(column.categories, column.name)
        step = -(-len(column.categories) // MAX_NAMED_TICKS)
        return named | {key: named[key][::step] for key in ("tickvals", "ticktext")}
    unit, title = column.recipe.unit, column.name
    if unit == TIME:
        return axis(title, type="date", tickformat="%H:%M", hoverformat="%H:%M:%S", zeroline=False)
    if unit:
        title = _("{name} ({unit})", name=title, unit=_("hours") if unit == DURATION else unit)
    return axis(title, type="linear" if column.kind == "number" else "date", zeroline=False)


def on_axis(column: Column, encoded: Array) -> Array:
    """A date axis counts milliseconds."""
    if column.kind in ("date", "time"):
        return encoded / 1000
    scales = {TIME: 1000, DURATION: 1 / 3600} | {sign: 10**power for sign, power in SHARES.items()}
    return encoded * scales.get(column.recipe.unit, 1)


def hover(lines: Sequence[str]) -> dict[str, Any]:
    """Literal text, which a hover template would not leave alone."""
    return {"hovertext": [plotly_text(shorten(line, 60)) for line in lines], "hoverinfo": "text"}


def thinned(count: int, most: int = MAX_POINTS) -> Array:
    """Evenly spaced positions, for drawing only."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def vertical_line(x: float) -> dict[str, Any]:
    line = {"color": colours.EDGE, "width": 1.5, "dash": "dash"}
    return {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": line}


def diagonal(low: float, high: float) -> dict[str, Any]:
    line = {"color": colours.EDGE, "width": 1, "dash": "dot"}
    return {"type": "line", "x0": low, "y0": low, "x1": high, "y1": high, "line": line}
