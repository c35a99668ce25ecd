"""The charts of a scorecard: a feature's points, the scale, and the score by number of lines."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import plotly.graph_objects as go

from dtengine.draw import colours, figures
from dtengine.evaluate.metrics import Metric
from dtengine.model.columns import MICROSECONDS_A_DAY, Column
from dtengine.model.nodes import ThresholdSplit
from dtengine.model.scorecard import POINTS_TO_DOUBLE, Scorecard, points_text
from dtengine.model.split_wording import shown_threshold
from dtengine.model.targets import Classes
from dtengine.model.term_trees import Line
from dtengine.model.terms import Condition, Slope, Term
from dtengine.model.wording import category_list, exact, percent
from dtengine.runtime.compiled import FloatArray
from dtengine.runtime.language import _, ngettext

FEATURE_HEIGHT = 120
MAX_BARS = 12


def feature_chart(card: Scorecard, lines: Sequence[Line]) -> go.Figure:
    """The points that one feature's lines give at each of its values.

    A dotted line or a pale bar is for the rows that meet the other part of a two-part line.
    """
    index, parts = lines[0].term.column, [line.term.parts[-1] for line in lines]
    column = card.columns[index]
    has_only_missing = all(isinstance(p, Condition) and p.relation == "missing" for p in parts)
    if is_bars := bool(column.categories) or has_only_missing:
        values, names = _groups(column, parts)
        x, xaxis = np.arange(len(values)), figures.named_axis(names, ems=20 / len(names) + 2)
        xaxis["ticklabeloverflow"] = "allow"
    else:
        values = _corners(column, parts)
        x, xaxis = figures.on_axis(column, values), figures.column_axis(column)
        if not column.recipe.unit:
            xaxis["title"] = {"text": ""}  # the heading beside the chart names the feature
    by_line = _values_of(parts, values)[:, :, None] * [line.points for line in lines]
    scopes = [line.term.parts[:-1] for line in lines]
    traces = []
    for scope in dict.fromkeys([(), *scopes]):
        points = by_line[:, [each in ((), scope) for each in scopes]].sum(axis=1)
        where = "".join(part.text(card.columns) for part in scope)
        for output, title in enumerate(card.point_titles):
            colour = colours.class_colour(output) if card.link == "softmax" else colours.ACCENT
            name = _("{slope}, if {condition}", slope=title, condition=where) if scope else title
            hints = [f"{points_text(round(each, 6))} · {name}" for each in points[:, output]]
            trace = {"x": x, "y": points[:, output], **figures.hover(hints)}
            if is_bars:
                marker = {"color": colour, "opacity": 0.4 if scope else 1}
                traces.append(trace | {"type": "bar", "marker": marker})
            else:
                look = {"color": colour, "dash": "dot" if scope else "solid"}
                traces.append(trace | {"type": "scatter", "mode": "lines", "line": look})
    yaxis = figures.axis(nticks=4, rangemode="tozero")
    return figures.figure(traces, FEATURE_HEIGHT, xaxis=xaxis, yaxis=yaxis)


def _values_of(parts: Sequence[Condition | Slope], values: FloatArray) -> FloatArray:
    """Values × parts, for parts that all read one feature."""
    moved = [part._replace(column=0) for part in parts]
    terms = [Term((), part) if isinstance(part, Slope) else Term((part,)) for part in moved]
    return np.column_stack([term.values(values[:, None]) for term in terms])


def _groups(column: Column, parts: Sequence[Condition | Slope]) -> tuple[FloatArray, list[str]]:
    """One value for each group of categories that meet the same lines, and the group's name."""
    groups: dict[bytes, list[int]] = {}
    for code, met in enumerate(_values_of(parts, np.arange(float(len(column.categories))))):
        groups.setdefault(met.tobytes(), []).append(code)
    shown = list(groups.values())[:MAX_BARS]
    values = [float(codes[0]) for codes in shown] or [0.0]
    names = [category_list([column.categories[at] for at in codes], 4) for codes in shown]
    names = names or [_("is known")]
    if _values_of(parts, np.array([np.nan])).any():
        return np.array([*values, np.nan]), [*names, _("missing")]
    return np.array(values), names


def _corners(column: Column, parts: Sequence[Condition | Slope]) -> FloatArray:
    """Both sides of each threshold and bound, and a margin around them all."""
    marks = [bound for part in parts if isinstance(part, Slope) for bound in part.bounds]
    marks += [part.threshold for part in parts if isinstance(part, Condition) and part.direction]
    low, high = min(marks), max(marks)
    alone = _last_digit(column, low) if column.kind == "number" else 30 * MICROSECONDS_A_DAY
    margin = (high - low) / 6 or alone
    return np.unique([low - margin, *marks, *np.nextafter(marks, np.inf), high + margin])


def _last_digit(column: Column, threshold: float) -> float:
    """1 for 2008, and 10 for 40."""
    written = Decimal(exact(shown_threshold(ThresholdSplit(column, threshold))))
    return float(Decimal(1).scaleb(int(written.normalize().as_tuple().exponent)))


def scale_chart(card: Scorecard) -> go.Figure:
    """For two classes: the probability of the second at each total."""
    assert isinstance(card.target, Classes)
    reach = 7 * POINTS_TO_DOUBLE
    totals = np.arange(min(-reach, card.start[0] - 20), max(reach, card.start[0] + 20) + 1)
    totals = totals[figures.thinned(len(totals))]
    shares = card.estimate_at(totals[:, None])[:, 1]
    hints = [f"{points_text(t)}: {percent(share)}" for t, share in zip(totals, shares, strict=True)]
    line = {"color": colours.class_colour(1)}
    trace = figures.scatter("lines", totals, shares, line=line, **figures.hover(hints))
    title = _("Probability of {name}", name=card.target.names[1])
    xaxis = figures.axis(_("Total"), showgrid=True, zeroline=False)
    yaxis = figures.axis(title, tickformat=".0%", range=[0, 1.02])
    return figures.figure([trace], 220, xaxis=xaxis, yaxis=yaxis)


def size_chart(
    scores: Sequence[float], n_lines: int, rivals: Mapping[str, float], metric: Metric, title: str
) -> go.Figure:
    """`scores` is for the cards of 0, 1, 2… lines. `rivals` has other models' scores by name."""
    sizes = np.arange(len(scores))[1:]
    hints = [f"{ngettext('{n} line', '{n} lines', n)}: {metric.text(scores[n])}" for n in sizes]
    own: dict[str, Any] = {"name": _("Scorecard"), "line": {"color": colours.ACCENT}}
    traces = [figures.scatter("lines+markers", sizes, scores[1:], **own, **figures.hover(hints))]
    for place, (name, score) in enumerate(rivals.items(), 1):
        line = {"color": colours.class_colour(place), "dash": "dash", "width": 1.5}
        hover = figures.hover([f"{name}: {metric.text(score)}"] * len(sizes))
        level = [score] * len(sizes)
        traces.append(figures.scatter("lines", sizes, level, name=name, line=line, **hover))
    tickformat = ".1~%" if metric.is_share else None
    shown = [*scores[1:], *rivals.values()]
    yaxis = figures.value_axis(title, metric.format, shown, tickformat=tickformat)
    xaxis = figures.axis(_("Lines"), tickformat="d", dtick=1 if len(sizes) < 8 else None)
    shapes = [figures.vertical_line(n_lines)]
    return figures.figure(traces, 260, xaxis=xaxis, yaxis=yaxis, showlegend=True, shapes=shapes)
