"""An exercise's tree at one stage, as a picture or as text. Neither reveals a later stage."""

import graphviz

from dtengine.draw import colours
from dtengine.draw.svg import to_svg
from dtengine.draw.text import one_line, shorten, width
from dtengine.runtime.language import _, ngettext
from dtengine.teach.practice.exercises import PRUNING, Exercise
from dtengine.teach.practice.growing import ExerciseNode
from dtengine.teach.practice.pruning import Subtree

FONT = {"fontname": "Helvetica,Arial,sans-serif", "fontsize": "12", "fontcolor": colours.INK}
INCHES_PER_EM = 12 / 72
MAX_EMS = 24


def picture(given: Exercise, tree: Subtree, current: ExerciseNode | None, is_finished: bool) -> str:
    """Return the tree as SVG, with a ring around the `current` node."""
    graph = graphviz.Digraph(
        graph_attr={"bgcolor": "white", "ranksep": "0.3", "pad": "0.15", "ordering": "out"},
        node_attr={"shape": "box", "style": "filled,rounded", "color": colours.EDGE, **FONT},
        edge_attr={"color": colours.EDGE, "arrowhead": "none", **FONT},
    )
    table = tree.table
    for node in tree.nodes:
        lines = [shorten(line, MAX_EMS) for line in _lines(given, tree, node, is_finished)]
        look = {
            "fillcolor": "white",
            "width": f"{(max(map(width, lines)) + 1.5) * INCHES_PER_EM:.2f}",
        }
        is_settled = tree.is_leaf(node) if given.kind in PRUNING else not node.options
        if is_settled and table.target.categories:
            look["fillcolor"] = colours.tint(colours.class_colour(int(node.prediction)), 0.3)
        if node == current:
            look |= {"color": colours.ACCENT, "penwidth": "3"}
        graph.node(tree.name(node), _label(*lines), **look)
        if node.path:
            parent = tree.at(node.path[:-1])
            label = shorten(parent.split.label(table, node.path[-1]), MAX_EMS)
            graph.edge(tree.name(parent), tree.name(node), _label(f" {label} "))
    return to_svg(graph.source)


def _label(*lines: str) -> str:
    """Graphviz reads backslashes, entities and angle brackets, which a teacher's words may hold."""
    plain = (line.replace("\\", "\\\\").replace("&", "&amp;") for line in lines)
    return graphviz.nohtml(r"\n".join(plain))


def _lines(given: Exercise, tree: Subtree, node: ExerciseNode, is_finished: bool) -> list[str]:
    if not tree.is_leaf(node):
        title = tree.table.columns[node.split.column].title
    elif given.kind in PRUNING:
        title = _prediction(tree, node)
    else:  # a split that is still to be made, or a mean that is still to be asked for
        is_hidden = node.options or (given.kind == "regression" and not is_finished)
        title = "?" if is_hidden else _prediction(tree, node)
    if given.kind in PRUNING:
        return [f"{tree.name(node)}: {title}", _counts(tree, node)]
    return [title, ngettext("{n} row", "{n} rows", len(node.rows))]


def _prediction(tree: Subtree, node: ExerciseNode) -> str:
    return tree.table.target.text(round(node.prediction, 4))


def _counts(tree: Subtree, node: ExerciseNode) -> str:
    counts = enumerate(tree.table.class_counts(node.rows))
    return _(", ").join(f"{tree.table.target.text(label)} {n}" for label, n in counts)


def outline(given: Exercise, tree: Subtree) -> str:
    """The tree as indented text. A tree to be pruned also has its nodes' names and class counts."""
    lines = []
    for node in sorted(tree.nodes, key=lambda each: each.path):
        line = tree.conditions(node)[-1] if node.path else _("The root")
        if given.kind in PRUNING:
            line = "|   " * len(node.path) + one_line(
                f"{tree.name(node)} {line} ({_counts(tree, node)})"
            )
        elif node.path:
            line = "|   " * (len(node.path) - 1) + one_line(line)
        else:
            continue
        lines.append(f"{line}: {_prediction(tree, node)}" if tree.is_leaf(node) else line)
    return "\n".join(lines)
