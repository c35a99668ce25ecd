"""The tree that a student has grown so far. It gives nothing away about the rest."""

import graphviz

from dtengine.draw import colours
from dtengine.draw.svg import to_svg
from dtengine.draw.text import width
from dtengine.runtime.language import ngettext
from dtengine.teach.practice.exercises import Exercise, Place, column_name, value_name

FONT = {"fontname": "Helvetica,Arial,sans-serif", "fontsize": "12", "fontcolor": colours.INK}
INCHES_PER_EM = 12 / 72


def grown_so_far(given: Exercise, n_done: int) -> str:
    """As SVG."""
    done, current = given.splits[:n_done], given.splits[n_done : n_done + 1]
    graph = graphviz.Digraph(
        graph_attr={"bgcolor": "white", "ranksep": "0.3", "pad": "0.15", "ordering": "out"},
        node_attr={"shape": "box", "style": "filled,rounded", "color": colours.EDGE, **FONT},
        edge_attr={"color": colours.EDGE, "arrowhead": "none", **FONT},
    )
    names = {place.path: f"n{number}" for number, place in enumerate(given.places)}
    for place in given.places:
        if place.path and not any(place.path[:-1] == each.path for each in done):
            continue
        rows = ngettext("{n} row", "{n} rows", len(place.rows))
        lines = _title(given, place, place in done), rows
        look = {
            "fillcolor": "white",
            "width": f"{(max(map(width, lines)) + 1.5) * INCHES_PER_EM:.2f}",
        }
        if place.column is None:
            label = given.rows[place.rows[0]][-1]
            look["fillcolor"] = colours.tint(colours.class_colour(label), 0.3)
        elif place in current:
            look |= {"color": colours.ACCENT, "penwidth": "3"}
        graph.node(names[place.path], r"\n".join(lines), **look)
        if place.path:
            graph.edge(
                names[place.path[:-1]], names[place.path], f" {value_name(*place.path[-1])} "
            )
    return to_svg(graph.source)


def _title(given: Exercise, place: Place, is_done: bool) -> str:
    if place.column is None:
        return given.answer(place)
    return column_name(place.column) if is_done else "?"
