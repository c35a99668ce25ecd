"""A tree in Graphviz's DOT language."""

import math

import graphviz
import numpy as np

from dtengine.draw import colours
from dtengine.draw.text import dot_html, dot_tooltip, shorten, width, wrap
from dtengine.draw.view import LINE_EMS, View, whole
from dtengine.model import wording
from dtengine.model.nodes import Node, ObliqueSplit, Split, signed_terms
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.runtime.language import count

FONT = "Helvetica"
TITLE_POINTS, DETAIL_POINTS, EDGE_POINTS = 13, 11, 12
LEAST_WIDTH = 56
MOST_LISTED = 5


def to_dot(tree: Tree) -> str:
    return view_to_dot(whole(Node(tree)))


def view_to_dot(view: View, pruned: Tree | None = None) -> str:
    """With `pruned`, a smaller copy of the tree, its leaves are drawn as leaves."""
    graph = graphviz.Digraph(
        "tree",
        graph_attr={
            "bgcolor": "transparent",
            "nodesep": "0.12",
            "ranksep": "0.16",
            "ordering": "out",
            "pad": "0.12",
            "tooltip": " ",
        },
        node_attr={
            "shape": "box",
            "style": "rounded,filled",
            "margin": "0.09,0.06",
            "width": "0",
            "height": "0",
            "fontname": FONT,
            "fontcolor": colours.INK,
        },
        edge_attr={"color": colours.EDGE, "arrowhead": "none", "fontname": FONT},
    )
    leaf_ids = set() if pruned is None else set(pruned.ids[pruned.is_leaf].tolist())
    for node in view.nodes:
        _add_node(graph, node, view.is_folded(node), node.id in leaf_ids)
    for node in view.nodes:
        if node.index in view.branches:
            _add_branches(graph, node, view.branches[node.index], view.top)
    return graph.source


def _add_node(graph: graphviz.Digraph, node: Node, is_folded: bool, is_pruned: bool) -> None:
    split, answer = None if is_pruned else node.split, wording.node_constant(node)
    formula = _formula(node, split)
    title = split.column.name if split else " ".join(formula) or answer
    details = [wording.plural(node.counts.sum(), "row")]
    if isinstance(node.tree.target, Classes):
        if len(node.counts) <= 3:
            details.append(" · ".join(map(count, node.counts)))
        else:
            details.append(f"{node.counts[int(node.prediction)] / node.counts.sum():.0%} {answer}")
    elif split or formula:
        details.append(f"mean {answer}")
    lines = [shorten(term, 16) for term in formula] or wrap(title, LINE_EMS, 2)
    if node.tree.is_edited[node.index]:
        lines[0] = f"✎ {lines[0]}"
    rows = [(line, DETAIL_POINTS if formula else TITLE_POINTS, colours.INK, True) for line in lines]
    rows += [(wrap(text, 11, 1)[0], DETAIL_POINTS, colours.FAINT_INK, False) for text in details]
    if is_folded:
        rows.append((f"▾ {node.n_leaves:,} leaves", DETAIL_POINTS, colours.INK, True))
    colour = _colour(node)
    graph.node(
        f"n{node.id}",
        _table(rows, bar=node, bar_row=len(rows) - len(details) - is_folded),
        id=f"node-{node.id}",
        tooltip=dot_tooltip(f"Node {node.id}: {title}", *_breakdown(node)),
        fillcolor=("#e4e9f1" if is_folded else "#ffffff") if split else colours.tint(colour, 0.2),
        penwidth="1.6" if is_folded else None,
        color=(colours.FAINT_INK if is_folded else colours.EDGE) if split else colour,
        style="rounded,filled,dashed" if is_folded else None,
        **{"class": "folded" if is_folded else "split" if split else "leaf"},
    )


def _formula(node: Node, split: Split | None) -> list[str]:
    """A sum of columns, which is shown a term to a line."""
    if isinstance(split, ObliqueSplit):
        first, *rest = signed_terms(split.terms, 15)
        return [first.removeprefix("+ "), *rest]
    return [] if split else wording.formula_parts(node)


def _add_branches(graph: graphviz.Digraph, node: Node, shown: list[Node], top: Node) -> None:
    split, weight = node.split, node.tree.weight
    assert split is not None
    for child in shown:
        thickness = 1 + 4 * math.sqrt(weight[child.index] / weight[top.index])
        _add_edge(graph, node, f"{child.id}", split, [child.branch], penwidth=f"{thickness:.1f}")

    def add_stand_in(name: str, branches: list[int], title: str, detail: str) -> None:
        rows = [(wrap(title, LINE_EMS, 1)[0], TITLE_POINTS, colours.FAINT_INK, True)]
        graph.node(
            f"n{name}",
            _table([*rows, (detail, DETAIL_POINTS, colours.FAINT_INK, False)]),
            id=f"node-{name}",
            tooltip=dot_tooltip(title, detail),
            style="rounded,filled,dotted",
            fillcolor="#f1f3f6",
            color=colours.EDGE,
            **{"class": "stand-in"},
        )
        _add_edge(graph, node, name, split, branches, style="dotted")

    taken = {child.index for child in shown}
    if hidden := [child for child in node.children if child.index not in taken]:
        title = wording.plural(len(hidden), "more branch", "more branches")
        rows = wording.plural(sum(child.counts.sum() for child in hidden), "row")
        add_stand_in(f"{node.id}_more", [child.branch for child in hidden], title, rows)
    if empty := node.empty_branches:
        add_stand_in(f"{node.id}_empty", empty, wording.node_answer(node), "no rows")


def _add_edge(
    graph: graphviz.Digraph, node: Node, name: str, split: Split, branches: list[int], **style: str
) -> None:
    """The label is a box of its own on the way, so that it sits on its line and hides no other."""
    categories = [name for branch in branches for name in wording.branch_categories(split, branch)]
    if categories:
        lines = wrap(wording.listing(categories, MOST_LISTED), LINE_EMS, 3)
    else:  # a threshold is never shortened
        lines = [wording.branch_text(split, branches[0])]
    full = dot_tooltip(wording.listing(categories, 50) or lines[0])
    graph.node(
        f"b{name}",
        _table([(line, EDGE_POINTS, colours.INK, False) for line in lines], least_width=0),
        id=f"branch-{name}",
        tooltip=full,
        fillcolor="#e9ecf1",
        penwidth="0",
        margin="0.06,0.02",
        **{"class": "branch"},
    )
    graph.edge(f"n{node.id}", f"b{name}", id=f"into-{name}", tooltip=full, **style)
    graph.edge(f"b{name}", f"n{name}", id=f"onto-{name}", tooltip=full, weight="20", **style)


def _table(
    rows: list[tuple[str, int, str, bool]],
    bar: Node | None = None,
    bar_row: int = 0,
    least_width: int = LEAST_WIDTH,
) -> str:
    """Rows of (text, points, colour, bold), in cells sized here and not by the server's fonts."""
    widths = [width(text) * points * (1.07 if bold else 1) for text, points, _, bold in rows]
    inner = math.ceil(max(least_width, *widths)) + 2
    cells = []
    for text, points, colour, bold in rows:
        content = f"<B>{dot_html(text)}</B>" if bold else dot_html(text)
        cells.append(
            f'<TD WIDTH="{inner}" HEIGHT="{points + 4}" ALIGN="LEFT">'
            f'<FONT POINT-SIZE="{points}" COLOR="{colour}">{content}</FONT></TD>'
        )
    if bar is not None:
        cells.insert(bar_row, f'<TD HEIGHT="11" ALIGN="LEFT">{_bar(bar, inner)}</TD>')
    body = "".join(f"<TR>{cell}</TR>" for cell in cells)
    return f'<<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="0">{body}</TABLE>>'


def _bar(node: Node, points: int) -> str:
    """The share of each class, or where the mean lies between the tree's lowest and highest."""
    if isinstance(node.tree.target, Classes):
        shares = node.counts / node.counts.sum()
        fills = [colours.class_colour(label) for label in range(len(shares))]
    else:
        shares = np.array([0.04, 0.96]) + np.array([0.96, -0.96]) * _height_of_mean(node)
        fills = [colours.class_colour(0), "#d5dae2"]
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


def _height_of_mean(node: Node) -> float:
    lowest, highest = node.tree.prediction_range
    return (node.prediction - lowest) / (highest - lowest) if highest > lowest else 0.5


def _colour(node: Node) -> str:
    if isinstance(node.tree.target, Classes):
        return colours.class_colour(int(node.prediction))
    return colours.tint(colours.class_colour(0), 0.35 + 0.65 * _height_of_mean(node))


def _breakdown(node: Node) -> list[str]:
    target = node.tree.target
    if not isinstance(target, Classes):
        spread = wording.rounded(math.sqrt(node.stats[2] / node.stats[0]))
        return [
            f"mean {wording.node_constant(node)}",
            *[f"standard deviation {spread}"] * (spread != "0"),
        ]
    largest = [
        label for label in np.argsort(-node.counts, kind="stable")[:10] if node.counts[label]
    ]
    return [f"{target.names[label]}: {count(node.counts[label])}" for label in largest]
