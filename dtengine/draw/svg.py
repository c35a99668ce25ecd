"""Lay out DOT as SVG, with the Graphviz that the pygraphviz wheel carries."""

from threading import Lock

import pygraphviz

# Graphviz keeps global state, and each visitor has a thread.
_graphviz = Lock()


def to_svg(dot: str) -> str:
    with _graphviz:
        graph = pygraphviz.AGraph(string=dot)
        try:
            svg = graph.draw(format="svg", prog="dot").decode()
        finally:
            graph.close()
    return svg[svg.index("<svg") :]
