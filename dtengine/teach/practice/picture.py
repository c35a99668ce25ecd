"""Draws the part of an exercise's tree that the student has grown, without revealing the rest."""

import graphviz

from dtengine.draw import colours
from dtengine.draw.svg import to_svg
from dtengine.draw.text import width
from dtengine.runtime.language import ngettext
from dtengine.teach.practice.exercises import Exercise, ExerciseNode, column_name, value_name

FONT = {"fontname": "Helvetica,Arial,sans-serif", "fontsize": "12", "fontcolor": colours.INK}
INCHES_PER_EM = 12 / 72


def grown_so_far(given: Exercise, n_done: int) -> str:
    """Return the tree after its first `n_done` splits, as SVG."""
    done, current = given.splits[:n_done], given.splits[n_done : n_done + 1]
    graph = graphviz.Digraph(
        graph_attr={"bgcolor": "white", "ranksep": "0.3", "pad": "0.15", "ordering": "out"},
        node_attr={"shape": "box", "style": "filled,rounded", "color": colours.EDGE, **FONT},
        edge_attr={"color": colours.EDGE, "arrowhead": "none", **FONT},
    )
    names = {node.path: f"n{number}" for number, node in enumerate(given.nodes)}
    for node in given.nodes:
        if node.path and not any(node.path[:-1] == each.path for each in done):
            continue
        rows = ngettext("{n} row", "{n} rows", len(node.rows))
        lines = _title(given, node, node in done), rows
        look = {
            "fillcolor": "white",
            "width": f"{(max(map(width, lines)) + 1.5) * INCHES_PER_EM:.2f}",
        }
        if node.column is None:
            label = given.rows[node.rows[0]][-1]
            look["fillcolor"] = colours.tint(colours.class_colour(label), 0.3)
        elif node in current:
            look |= {"color": colours.ACCENT, "penwidth": "3"}
        graph.node(names[node.path], r"\n".join(lines), **look)
        if node.path:
            graph.edge(names[node.path[:-1]], names[node.path], f" {value_name(*node.path[-1])} ")
    return to_svg(graph.source)


def _title(given: Exercise, node: ExerciseNode, is_done: bool) -> str:
    if node.column is None:
        return given.prediction(node)
    return column_name(node.column) if is_done else "?"
