"""Charts of the search for one node's split, and the bar chart of feature importance."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from dtengine.draw import colours, figures
from dtengine.draw.text import plotly_text, wrap
from dtengine.evaluate.results.table import ResultTable
from dtengine.explain.notation import PLAIN, Notation
from dtengine.explain.splits.node_search import NodeSearch, SplitCandidate
from dtengine.explain.splits.reasons import score_name, score_writer
from dtengine.model.columns import Column
from dtengine.model.nodes import ThresholdSplit
from dtengine.model.targets import Classes, NumericTarget, Target
from dtengine.model.tree import Tree
from dtengine.model.wording import value_text
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _

BAR_HEIGHT = 23
MAX_BARS = 300
N_BINS = 30


def importance_bars(table: ResultTable, title: str) -> go.Figure:
    """`table` comes from `importance_table`."""
    names, shares = table.column("feature"), table.column("importance")
    texts = [shares.text(row) for row in range(len(table))]
    figure = bars(list(names.values), list(map(float, shares.values)), texts, colours.ACCENT, title)
    return figure.update_xaxes(tickformat=".0%")


def bars(
    names: Sequence[str], values: Sequence[float], texts: Sequence[str], fills: Any, title: str
) -> go.Figure:
    """Horizontal bars from the top down, with room for their texts."""
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": list(values),
        "y": list(range(len(names))),
        "text": [*map(plotly_text, texts)],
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


def _in_unit(name: str, notation: Notation) -> str:
    """The name of a gain, with its unit if that is not bits."""
    return name if notation.log_base == "2" else _("{score}, in nats", score=name)


def _with_squared_unit(name: str, search: NodeSearch) -> str:
    """A numeric target's scores are squared errors, unless a significance test gives them."""
    return name if search.growth.test else search.data.target.format.squared_title(name)


def column_scores(search: NodeSearch, notation: Notation = PLAIN) -> go.Figure:
    """A bar for each feature's best score at a node."""
    write, title, unit = score_writer(search, notation), score_name(search), 1.0
    if search.growth.criterion == "gain":
        title, unit = _in_unit(title, notation), notation.per_bit
    title = _with_squared_unit(title, search)

    def score(candidate: SplitCandidate) -> float:
        return max(candidate.score, 0.0) if candidate.split else 0.0

    def text(candidate: SplitCandidate) -> str:
        status = _(candidate.status)
        remarks = {"best": " ★", "lower": "", "below average gain": f" ({_('low gain')})"}
        remark = remarks.get(candidate.status, f" ({status})")
        return write(round(score(candidate), 12)) + remark if candidate.split else status

    candidates = sorted(
        search.candidates, key=lambda candidate: (not candidate.split, -round(score(candidate), 12))
    )
    candidates = candidates[:MAX_BARS]
    names = [search.data.columns[candidate.column].name for candidate in candidates]
    leading = {"best": colours.ACCENT, "tied": colours.tint(colours.ACCENT, 0.55)}
    fills = [leading.get(candidate.status, colours.NEUTRAL) for candidate in candidates]
    return bars(
        names, [unit * score(each) for each in candidates], [*map(text, candidates)], fills, title
    )


def threshold_curve(search: NodeSearch, candidate: SplitCandidate, notation: Notation) -> go.Figure:
    """The gain at each threshold of one feature."""
    column, (thresholds, gains) = (
        search.data.columns[candidate.column],
        search.curve(candidate.column),
    )
    name = _with_squared_unit(score_name(search), search)
    if search.growth.uses_entropy:  # thresholds compete by gain, even if features use gain ratio
        name, gains = _in_unit(_("gain"), notation), gains * notation.per_bit
    shown = np.union1d(figures.thinned(len(gains), 400), [gains.argmax()])
    mode = "lines+markers" if len(shown) <= 40 else "lines"
    x, line = figures.on_axis(column, thresholds[shown]), {"color": colours.ACCENT, "width": 2}
    trace = figures.scatter(mode, x, gains[shown], line=line, hoverinfo="x+y")
    yaxis = figures.axis(rangemode="tozero")
    yaxis["title"]["text"] = "<br>".join(map(plotly_text, wrap(name, 10, 3)))  # the chart is low
    return figures.figure([trace], 175, yaxis=yaxis, **_along(column, candidate))


def _along(column: Column, candidate: SplitCandidate) -> dict[str, Any]:
    """The layout of a chart along a feature, with the candidate's threshold marked."""
    at = [candidate.split.threshold] if isinstance(candidate.split, ThresholdSplit) else []
    shapes = [*map(figures.vertical_line, figures.on_axis(column, np.array(at)).tolist())]
    return {"xaxis": figures.column_axis(column), "shapes": shapes}


def distribution(search: NodeSearch, candidate: SplitCandidate) -> go.Figure:
    """The node's rows along one feature: stacked by class, or against a numeric target."""
    data, column = search.data, search.data.columns[candidate.column]
    values, layout = data.X[search.rows, candidate.column], _along(column, candidate)
    is_known = np.isfinite(values)
    values, rows = values[is_known], search.rows[is_known]
    if not isinstance(data.target, Classes):
        shown = figures.thinned(len(rows))
        x, y = values[shown], data.outcome[rows[shown]]
        points = figures.dots(figures.on_axis(column, x), y, 5, **_hover(column, x, data.target, y))
        yaxis = figures.value_axis(data.target.name, data.target.format, y)
        return figures.figure([points], 240, yaxis=yaxis, **layout)

    centres, bins = _bins(values)
    table = np.zeros((len(centres), data.target.width))
    weights = data.weight[rows] * search.fractions[is_known]
    np.add.at(table, (bins, data.outcome[rows].astype(int)), weights)
    counts, traces = data.target.counts(table), []
    for label in np.flatnonzero(counts.any(axis=0)).tolist():
        bar = {"type": "bar", "x": figures.on_axis(column, centres), "y": counts[:, label]}
        name, colour = figures.label(data.target.names[label]), colours.class_colour(label)
        traces.append(bar | {"name": name, "marker": {"color": colour}})
    are_rows = np.isclose(counts.sum(), search.fractions[is_known].sum())
    layout["yaxis"] = figures.axis(_("rows") if are_rows else _("weight"))
    return figures.figure(traces, 240, barmode="stack", showlegend=len(traces) <= 8, **layout)


def has_steps(tree: Tree) -> bool:
    """Whether the tree predicts a numeric target from one ordered feature, as a step function."""
    is_numeric = type(tree.target) is NumericTarget  # and no step of a boosted sum
    return is_numeric and len(tree.columns) == 1 and tree.columns[0].kind != "category"


def step_function(tree: Tree, search: NodeSearch, candidate: SplitCandidate) -> go.Figure:
    """The tree's prediction along its one feature, drawn over the training rows."""
    data, column = search.data, tree.columns[0]
    values = data.X[:, 0]
    rows = np.flatnonzero(np.isfinite(values))
    traces = []
    in_node = np.isin(rows, search.rows)
    for name, mine, symbol in (
        (_("rows of this node"), rows[in_node], "circle"),
        (_("other rows"), rows[~in_node], "circle-open"),
    ):
        shown = mine[figures.thinned(len(mine))]
        x, y = figures.on_axis(column, values[shown]), data.outcome[shown]
        traces.append(
            figures.dots(x, y, 6, name=name, **_hover(column, values[shown], data.target, y))
        )
        traces[-1]["marker"]["symbol"] = symbol
    if len(rows):
        x = _corners(tree, np.unique(values[rows]))
        line = {"color": colours.class_colour(1), "width": 2.5}
        steps = figures.on_axis(column, x), tree.predict(x[:, None])
        traces.append(figures.scatter("lines", *steps, line=line, name=_("the tree's prediction")))
        traces[-1] |= figures.hover([tree.target.text(at, tree.spread) for at in steps[1].tolist()])
    yaxis = figures.value_axis(data.target.name, data.target.format, data.outcome[rows])
    return figures.figure(traces, 300, showlegend=True, yaxis=yaxis, **_along(column, candidate))


def _hover(column: Column, x: Array, target: Target, y: Array) -> dict[str, Any]:
    """For dots of rows. Plotly's own text would give the target without its unit."""
    if not target.format.unit:
        return {"hoverinfo": "x+y"}
    spread, pairs = float(np.ptp(y)) if len(y) else 0.0, zip(x.tolist(), y.tolist(), strict=True)
    return figures.hover([f"{value_text(column, a)}: {target.text(b, spread)}" for a, b in pairs])


def _corners(tree: Tree, distinct: Array) -> Array:
    """Values along the column, and both sides of each threshold between them."""
    if tree.columns[0].categories:  # which have no values between them
        return distinct
    cuts = np.unique(tree.conditions.threshold[tree.condition[~tree.is_leaf]])
    cuts = cuts[figures.thinned(len(cuts))]
    # The values too, for a split that has several cuts.
    spread = distinct[figures.thinned(len(distinct))]
    x = np.concatenate([spread, cuts, np.nextafter(cuts, np.inf)])
    return np.unique(x.clip(distinct[0], distinct[-1]))


def _bins(values: Array) -> tuple[Array, Array]:
    """The middle of each bin, and each value's bin."""
    distinct, bins = np.unique(values, return_inverse=True)
    if len(distinct) <= 12 or (len(distinct) <= N_BINS and (distinct % 1 == 0).all()):
        return distinct, bins
    edges = np.linspace(distinct[0], distinct[-1], N_BINS + 1)
    return (edges[:-1] + edges[1:]) / 2, np.searchsorted(edges[1:-1], values)
