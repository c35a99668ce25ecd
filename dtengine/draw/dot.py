"""Describes a tree, or the part of it in a `TreeView`, in Graphviz's DOT language.

The page finds nodes and branches in the resulting SVG by the ids and classes that are set here.
"""

import math
from typing import NamedTuple

import graphviz
import numpy as np

from dtengine.draw import colours
from dtengine.draw.text import dot_html, dot_tooltip, shorten, width, wrap
from dtengine.draw.view import LINE_EMS, TreeView, whole
from dtengine.model import split_wording, wording
from dtengine.model.leaves import ClassWeights
from dtengine.model.nodes import Node, ObliqueSplit, Split
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _, count, ngettext

FONT = "Helvetica"
TITLE_POINTS, DETAIL_POINTS, EDGE_POINTS = 13, 11, 12
LEGEND_WIDTH, MAX_IN_LEGEND = 640, 60
MAX_LISTED = 5
EMPTY_BAR = "#d5dae2"
DASHED = {"style": "rounded,filled,dashed", "penwidth": "1.6", "color": colours.FAINT_INK}
LOOKS = {"split": {"fillcolor": "#ffffff"}, "folded": {"fillcolor": "#e4e9f1", **DASHED}}

Line = tuple[str, int, str, bool]  # text, points, colour, and whether it is bold
Bar = tuple[Array, list[str]]  # shares and their colours
Legend = list[tuple[str, str]]


def to_dot(tree: Tree) -> str:
    return view_to_dot(whole(Node(tree)))


class Shading(NamedTuple):
    """Colours each node by the rate of one class among its training rows."""

    label: int
    name: str
    rates: Array  # by node

    @classmethod
    def of(cls, tree: Tree, name: str | None) -> "Shading | None":
        if not (isinstance(target := tree.target, Classes) and name and name in target.names):
            return None
        label = target.names.index(name)
        return cls(label, name, target.probabilities(tree.estimates)[:, label])

    def fill(self, rate: float) -> str:
        """Never so dark that the text is hard to read."""
        strength = 0.5 * rate / (self.rates.max() or 1)
        return colours.tint(colours.class_colour(self.label), strength)

    def text(self, rate: float) -> str:
        return f"{wording.percent(rate, '.1f')} {shorten(self.name, 6)}"

    @property
    def legend(self) -> Legend:
        ends = dict.fromkeys([self.rates.min(), self.rates.max()])
        return [(self.text(rate), self.fill(rate)) for rate in ends]


def legend_of(tree: Tree, rate_of: str | None = None) -> Legend:
    """The legend's texts and colours: each class, or the lowest and highest rate of `rate_of`."""
    if shading := Shading.of(tree, rate_of):
        return shading.legend
    names = tree.target.names if isinstance(tree.target, Classes) else ()
    return [(name, colours.class_colour(label)) for label, name in enumerate(names)]


def view_to_dot(
    view: TreeView,
    pruned: Tree | None = None,
    has_legend: bool = True,
    rate_of: str | None = None,
    is_sideways: bool = False,
) -> str:
    """The DOT source of a view.

    `pruned` is a pruned copy of the tree, whose leaves are then drawn as leaves. `rate_of` is the
    name of a class, whose rate is then written in each node and sets its shade. A sideways
    tree has its root on the left.
    """
    graph, tree = graphviz.Digraph("tree"), view.top.tree
    shading = Shading.of(tree, rate_of)
    graph.attr(bgcolor="transparent", nodesep="0.12", ranksep="0.16", ordering="out", pad="0.12")
    if is_sideways:
        graph.attr(rankdir="LR", nodesep="0.06")
    graph.attr(tooltip=" ", fontname=FONT, fontsize=str(EDGE_POINTS), fontcolor=colours.INK)
    graph.attr("node", shape="box", color=colours.EDGE, style="rounded,filled", width="0")
    graph.attr("node", height="0", margin="0.09,0.06", fontname=FONT, fontcolor=colours.INK)
    graph.attr("edge", color=colours.EDGE, arrowhead="none", fontname=FONT)
    if has_legend and (legend := legend_of(tree, rate_of)):
        graph.attr(label=_legend(legend))
    leaf_ids = set() if pruned is None else set(pruned.ids[pruned.is_leaf].tolist())
    for node in view.nodes:
        _add_node(graph, node, view.is_folded(node), node.id in leaf_ids, shading)
    for node in view.nodes:
        if node.index in view.branches:
            _add_branches(graph, node, view.branches[node.index], view.top)
    return graph.source


def _add_node(
    graph: graphviz.Digraph, node: Node, is_folded: bool, is_pruned: bool, shading: Shading | None
) -> None:
    split, value = None if is_pruned else node.split, node.value
    formula = [] if split else value.formula
    if isinstance(split, ObliqueSplit):  # a weighted sum is also shown with one term on each line
        formula = wording.signed_terms(split.terms, 15)
        formula[0] = formula[0].removeprefix("+ ")
    title = split.column.name if split else value.answer
    details = value.amount.parts
    if shading:
        rate, colour = shading.rates[node.index], colours.class_colour(shading.label)
        bar = np.array([rate, 1 - rate]), [colour, EMPTY_BAR]
        title = title if split else shading.text(rate)
        if split:
            details = [shading.text(rate), *details]
    elif isinstance(value, ClassWeights):
        colour = colours.class_colour(value.label)
        bar = (
            value.counts / value.counts.sum(),
            [*map(colours.class_colour, range(len(value.counts)))],
        )
        counts = " · ".join(map(count, value.counts[:3]))
        share = f"{wording.percent(value.accuracy, '.0f')} {value.answer}"
        details.append(counts if len(value.counts) <= 3 else share)
    else:  # the bar places the prediction between the tree's lowest and highest
        lowest, highest = node.tree.prediction_range
        height = (node.prediction - lowest) / (highest - lowest) if highest > lowest else 0.5
        colour = colours.tint(colours.class_colour(0), 0.35 + 0.65 * height)
        shares = np.array([0.04 + 0.96 * height, 0.96 - 0.96 * height])
        bar = shares, [colours.class_colour(0), EMPTY_BAR]
        if split or formula:
            details += value.breakdown()[:1]
    if node.is_at_bound:
        details = [*details, _("at a bound")]
    lines = [shorten(term, 16) for term in formula] or wrap(title, LINE_EMS, 2)
    if node.tree.is_edited[node.index]:
        lines[0] = f"✎ {lines[0]}"
    rows = [(line, DETAIL_POINTS if formula else TITLE_POINTS, colours.INK, True) for line in lines]
    ink = colours.INK if shading else colours.FAINT_INK
    rows += [(wrap(text, 11, 1)[0], DETAIL_POINTS, ink, False) for text in details]
    bar_row = len(lines)  # under the title
    if is_folded:
        leaves = ngettext("{n} leaf", "{n} leaves", node.n_leaves)
        rows.append((f"▾ {leaves}", DETAIL_POINTS, colours.INK, True))
    label = _table(rows, bar=bar, bar_row=bar_row)
    facts = value.breakdown()
    if node.tree.is_weighted:
        facts = [str(value.amount), *facts]
    hint = dot_tooltip(_("Node {id}: {title}", id=node.id, title=title), *facts)
    kind = "split" if split else "leaf"
    if is_folded:
        kind = "folded"
    look = LOOKS.get(kind) or {"fillcolor": colours.tint(colour, 0.2), "color": colour}
    if shading:
        look = look | {"fillcolor": shading.fill(rate)}
    graph.node(f"n{node.id}", label, **look, **{"class": kind}, id=f"node-{node.id}", tooltip=hint)


def _add_branches(graph: graphviz.Digraph, node: Node, shown: list[Node], top: Node) -> None:
    split, weight = node.split, node.tree.weight
    assert split is not None
    for child in shown:
        thickness = 1 + 4 * math.sqrt(weight[child.index] / weight[top.index])
        _add_edge(graph, node, f"{child.id}", split, [child.branch], penwidth=f"{thickness:.1f}")

    def add_placeholder(name: str, branches: list[int], title: str, detail: str) -> None:
        rows = [(wrap(title, LINE_EMS, 1)[0], TITLE_POINTS, colours.FAINT_INK, True)]
        label = _table([*rows, (detail, DETAIL_POINTS, colours.FAINT_INK, False)])
        look = {"class": "placeholder", "style": "rounded,filled,dotted", "fillcolor": "#f1f3f6"}
        graph.node(f"n{name}", label, **look, id=f"node-{name}", tooltip=dot_tooltip(title, detail))
        _add_edge(graph, node, name, split, branches, style="dotted")

    taken = {child.index for child in shown}
    if hidden := [child for child in node.children if child.index not in taken]:
        title = ngettext("{n} more branch", "{n} more branches", len(hidden))
        rows = str(node.tree.amount([child.index for child in hidden]))
        add_placeholder(f"{node.id}_more", [child.branch for child in hidden], title, rows)
    if empty := node.empty_branches:
        add_placeholder(f"{node.id}_empty", empty, node.value.answer, _("no rows"))


def _add_edge(
    graph: graphviz.Digraph, node: Node, name: str, split: Split, branches: list[int], **style: str
) -> None:
    """Draws a branch. Its label is a Graphviz node, so it sits on the line and hides no other."""
    categories = [name for branch in branches for name in split.categories_on(branch)]
    # A threshold is never shortened.
    lines = _category_lines(categories) or [split_wording.branch_text(split, branches[0])]
    listed = wording.category_list(categories, 50)
    if categories and split.missing_branch_index in branches:
        lines[-1], listed = wording.or_missing(lines[-1]), wording.or_missing(listed)
    full = dot_tooltip(listed or lines[0])
    label = _table([(line, EDGE_POINTS, colours.INK, False) for line in lines], min_width=0)
    look = {"class": "branch", "fillcolor": "#e9ecf1", "penwidth": "0", "margin": "0.06,0.02"}
    graph.node(f"b{name}", label, **look, id=f"branch-{name}", tooltip=full)
    graph.edge(f"n{node.id}", f"b{name}", id=f"into-{name}", tooltip=full, **style)
    graph.edge(f"b{name}", f"n{name}", id=f"onto-{name}", tooltip=full, weight="20", **style)


def _category_lines(names: list[str]) -> list[str]:
    """Each value is shortened by itself, so it keeps its quotes, and lines break between values."""
    shown = names if len(names) <= MAX_LISTED else names[: MAX_LISTED - 1]
    parts, lines = list[str](), list[str]()
    for number, name in enumerate(shown, 1):
        parts += wrap(wording.quoted(name), LINE_EMS, math.ceil(3 / len(names)))
        if number < len(shown):
            parts[-1] += ","
    if others := len(names) - len(shown):
        parts.append(_("and {count} more", count=count(others)))
    for part in parts:
        fits = lines and width(f"{lines[-1]} {part}") <= LINE_EMS
        lines.append(f"{lines.pop()} {part}" if fits else part)
    return lines


def _table(rows: list[Line], bar: Bar | None = None, bar_row: int = 0, min_width: int = 56) -> str:
    """A node's label as a table, sized here and not by the server's fonts. Widths are in points."""
    widths = [width(text) * points * (1.07 if bold else 1) for text, points, _colour, bold in rows]
    inner = math.ceil(max(min_width, *widths)) + 2
    cells = []
    for text, points, colour, bold in rows:
        content = f"<B>{dot_html(text)}</B>" if bold else dot_html(text)
        cells.append(
            f'<TD WIDTH="{inner}" HEIGHT="{points + 4}" ALIGN="LEFT">'
            f'<FONT POINT-SIZE="{points}" COLOR="{colour}">{content}</FONT></TD>'
        )
    if bar is not None:
        cells.insert(bar_row, f'<TD HEIGHT="11" ALIGN="LEFT">{_bar(*bar, inner)}</TD>')
    body = "".join(f"<TR>{cell}</TR>" for cell in cells)
    return f'<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="0">{body}</TABLE>>'


def _bar(shares: Array, fills: list[str], points: int) -> str:
    lengths = np.diff(np.rint(np.cumsum(shares) * points), prepend=0).astype(int)
    segments = "".join(
        f'<TD WIDTH="{length}" HEIGHT="7" FIXEDSIZE="TRUE" BGCOLOR="{fill}"></TD>'
        for length, fill in zip(lengths, fills, strict=True)
        if length > 0
    )
    return (
        f'<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="0" FIXEDSIZE="TRUE" WIDTH="{points}" '
        f'HEIGHT="7" ALIGN="LEFT"><TR>{segments}</TR></TABLE>'
    )


def _legend(legend: Legend) -> str:
    """The legend as a table, filled row by row."""
    names = [wrap(name, 22, 3) for name, _colour in legend[:MAX_IN_LEGEND]]
    cell = math.ceil(max(width(line) for lines in names for line in lines) * EDGE_POINTS) + 16
    across, entries = min(len(names), max(1, LEGEND_WIDTH // (cell + 20))), []
    for label, lines in enumerate(names):
        text = "".join(f'{dot_html(line)}<BR ALIGN="LEFT"/>' for line in lines)
        entries.append(
            f'<TD WIDTH="12" HEIGHT="12" FIXEDSIZE="TRUE" BGCOLOR="{legend[label][1]}">'
            f'</TD><TD WIDTH="{cell}" HEIGHT="{15 * len(lines)}" ALIGN="LEFT">{text}</TD>'
        )
    rows = ["".join(entries[start : start + across]) for start in range(0, len(names), across)]
    if others := len(legend) - len(names):
        more = dot_html(_("and {count} more", count=count(others)))
        rows.append(f'<TD COLSPAN="{2 * across}" ALIGN="LEFT">{more}</TD>')
    body = "".join(f"<TR>{row}</TR>" for row in rows)
    return f'<<TABLE BORDER="0" CELLSPACING="5" CELLPADDING="0" BGCOLOR="white">{body}</TABLE>>'
