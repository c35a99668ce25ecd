"""Lay out DOT as SVG, with the Graphviz that the pygraphviz wheel carries."""

from contextlib import closing
from threading import Lock

import pygraphviz

# Graphviz keeps global state, and each visitor has a thread.
_graphviz = Lock()


def to_svg(dot: str) -> str:
    with _graphviz, closing(pygraphviz.AGraph(string=dot)) as graph:
        svg = graph.draw(format="svg", prog="dot").decode()
    return svg[svg.index("<svg") :]
