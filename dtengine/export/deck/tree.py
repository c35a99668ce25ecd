"""Draws the deck's slide of the tree, as shapes and connectors that PowerPoint can edit.

Graphviz places boxes of a given size and sees no text, so the server needs no font.
"""

from heapq import heappop, heappush
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from pptx.enum.dml import MSO_LINE
from pptx.enum.shapes import MSO_CONNECTOR
from pptx.enum.text import MSO_ANCHOR
from pptx.util import Pt

from dtengine.draw import colours
from dtengine.draw.svg import to_svg
from dtengine.draw.text import shorten
from dtengine.export.deck.measuring import LEADING, ems, fitted, n_lines
from dtengine.export.deck.slides import (
    BODY,
    PALE,
    STRONG,
    Box,
    Slide,
    TextLine,
    flatten,
    pad,
    rgb,
)
from dtengine.export.documents.report_data import NAME_EMS, ReportData
from dtengine.model.nodes import Node
from dtengine.model.split_wording import branch_text
from dtengine.model.targets import Classes
from dtengine.runtime.language import _, ngettext
from dtengine.runtime.progress import checkpoint

POINTS = 12
SMALLEST, LARGEST = 0.85, 1.4  # scales
USUAL, WIDEST = 150, 220  # points of text
MAX_TRIED, MAX_BRANCHES, MAX_BOXES = 24, 6, 23
MAX_SPREAD = 1.5  # of the boxes' distances, to use the slide's height
_LEFT, _RIGHT = 1, 3  # a rectangle's connection sites


class Card(NamedTuple):
    parent: str
    lines: list[TextLine]
    node: Node | None = None  # None for the branches that are left out
    is_folded: bool = False
    is_far: bool = False  # below its parent's card, with splits left out between them

    @property
    def size(self) -> tuple[float, float]:
        across = min(max(ems(line.text, line.is_bold) for line in self.lines) * POINTS, WIDEST)
        down = sum(n_lines(line.text, POINTS, WIDEST, line.is_bold) for line in self.lines)
        return across + 14, down * POINTS * LEADING + 6


def draw_tree(slide: Slide, report_data: ReportData) -> int:
    """Draws as much of the tree as can be read. Returns the number of nodes that are left out."""
    tree, cards = report_data.fit.tree, _unfolded(report_data)
    boxes, scale = _layout(cards)
    values = {name: _value(report_data, card.node) for name, card in cards.items() if card.node}
    lowest, highest, shapes = min(values.values()), max(values.values()), {}
    for name, card in cards.items():
        height = (values.get(name, lowest) - lowest) / (highest - lowest or 1)
        colour = colours.tint(STRONG, 0.04 + 0.46 * height) if card.node else PALE
        lines = [line._replace(points=POINTS * scale) for line in card.lines]
        shape = shapes[name] = slide.panel(boxes[name], colour, lines)
        pad(shape.text_frame, 6 * scale, 0)
        shape.text_frame.vertical_anchor = MSO_ANCHOR.MIDDLE
        shape.line.color.rgb, shape.line.width = rgb(colours.EDGE), Pt(0.75)
        if card.is_folded:
            shape.line.dash_style = MSO_LINE.DASH
        elif card.node and card.node.index == _featured_node(report_data):
            shape.line.color.rgb, shape.line.width = rgb(colours.INK), Pt(2.5)
        if card.parent:
            link = slide.shapes.add_connector(MSO_CONNECTOR.ELBOW, 0, 0, 0, 0)
            link.begin_connect(shapes[card.parent], _RIGHT)
            link.end_connect(shape, _LEFT)
            link.line.color.rgb, link.line.width = rgb(colours.EDGE), Pt(1.25)
            if card.is_far:
                link.line.dash_style = MSO_LINE.DASH
            flatten(link)
    return len(tree) - len(values)


def _featured_node(report_data: ReportData) -> int | None:
    segments, rank = report_data.segments, report_data.featured
    return None if segments is None or rank is None else int(segments.nodes[rank])


def _value(report_data: ReportData, node: Node) -> float:
    target = node.tree.target
    if not isinstance(target, Classes):
        return float(target.estimate(node.stats[None])[0, 0])
    is_positive = [name == report_data.positive for name in target.names]
    return float(node.counts[is_positive].sum() / node.counts.sum())


def _unfolded(report_data: ReportData) -> dict[str, Card]:
    """Open the nodes on the way to the finding, and then the heaviest, while they fit."""
    tree, goal = report_data.fit.tree, _featured_node(report_data)
    on_way = {node.index for node in Node(tree, goal or 0).path}

    def urgency(node: Node) -> tuple[bool, float, int]:
        return node.index not in on_way, -tree.own_weight[node.index], node.index

    root = Node(tree)
    cards, waiting = {"0": _card(report_data, root)}, [urgency(root)]
    for _try in range(MAX_TRIED):
        checkpoint()
        if not waiting:
            break
        node = Node(tree, heappop(waiting)[-1])
        children, name = sorted(node.children, key=urgency), str(node.index)
        # A card that says "1 more branch" would take as much room as the branch itself.
        shown = children if len(children) <= MAX_BRANCHES + 1 else children[:MAX_BRANCHES]
        wider = cards | {name: _card(report_data, node, is_open=True)}
        for child in sorted(shown, key=lambda child: child.index):
            wider[str(child.index)] = _card(report_data, child)
        if n_others := len(children) - len(shown):
            more = ngettext("{n} more branch", "{n} more branches", n_others)
            wider[f"{name}+"] = Card(
                name, [TextLine(more, colour=colours.FAINT_INK)], is_folded=True
            )
        whole = _with_finding(report_data, wider)
        if not node.index or (len(whole) <= MAX_BOXES and _layout(whole)[1] >= SMALLEST):
            cards = wider
            for child in shown:
                if not tree.is_leaf[child.index]:
                    heappush(waiting, urgency(child))
    return _with_finding(report_data, cards)


def _with_finding(report_data: ReportData, cards: dict[str, Card]) -> dict[str, Card]:
    """Adds the featured segment's node, if it is too deep, below its last ancestor on the slide."""
    goal = Node(report_data.fit.tree, _featured_node(report_data) or 0)
    if str(goal.index) in cards:
        return cards
    last = [node for node in goal.path if str(node.index) in cards][-1]
    between = ngettext("after {n} more split", "after {n} more splits", goal.depth - last.depth - 1)
    card, is_far = _card(report_data, goal), goal.depth > last.depth + 1
    lines = [TextLine(between), *card.lines] if is_far else card.lines
    far = card._replace(parent=str(last.index), lines=lines, is_far=is_far)
    return cards | {str(goal.index): far}


def _card(report_data: ReportData, node: Node, is_open: bool = False) -> Card:
    parent, segments, titles = node.parent, report_data.segments, [_("All rows")]
    if parent and (split := parent.split):
        name = fitted(shorten(split.column.name, 2 * NAME_EMS), POINTS, WIDEST, 2, True)
        condition = fitted(branch_text(split, node.branch, 4), POINTS, WIDEST, 3, True)
        whole = f"{name} {condition}"
        titles = [whole] if n_lines(whole, POINTS, USUAL, True) == 1 else [name, condition]
    facts = [report_data.text(_value(report_data, node)), node.amount.parts[0]]
    if node.children and not is_open:
        facts.append(ngettext("{n} leaf", "{n} leaves", node.n_leaves))
    elif segments and not node.children:
        facts += [f"#{rank + 1}" for rank in np.flatnonzero(segments.nodes == node.index)]
    lines = [*(TextLine(title, is_bold=True) for title in titles), TextLine(" · ".join(facts))]
    if node.tree.is_edited[node.index]:
        lines.append(TextLine(_("split by hand") if node.children else _("made a leaf by hand")))
    return Card(
        str(parent.index) if parent else "", lines, node, bool(node.children) and not is_open
    )


def _layout(cards: dict[str, Card]) -> tuple[dict[str, Box], float]:
    """From left to right, which suits long names. Returns the boxes and their scale."""
    depths, widths = {"": -1}, dict[int, float]()
    for name, card in cards.items():
        depth = depths[name] = depths[card.parent] + 1
        widths[depth] = max(widths.get(depth, 0), card.size[0])
    statements = ['rankdir=LR ordering=out nodesep=0.08 ranksep=0.3 node [shape=box label=""]']
    for name, card in cards.items():
        size = f"width={widths[depths[name]] / 72:.3f} height={card.size[1] / 72:.3f}"
        statements.append(f'"{name}" [fixedsize=true {size}]')
        if card.parent:
            statements.append(f'"{card.parent}" -> "{name}"')
    picture = ElementTree.fromstring(to_svg(f"digraph {{{' '.join(statements)}}}"))
    corners = {
        group.findtext("{*}title", ""): np.array(
            [pair.split(",") for pair in outline.attrib["points"].split()], float
        )
        for group in picture.iterfind(".//{*}g[@class='node']")
        for outline in group.iterfind("{*}polygon")
    }
    every = np.concatenate([*corners.values()])
    room, extent = np.array(BODY[2:]), np.ptp(every, axis=0)
    scale = float(min(*room / extent, LARGEST))
    stretch = np.array([scale, min(room[1] / extent[1], MAX_SPREAD * scale)])
    middle, boxes = every.min(axis=0) + extent / 2, {}
    for name, points in corners.items():
        size = np.ptp(points, axis=0)
        centre = BODY[:2] + room / 2 + (points.min(axis=0) + size / 2 - middle) * stretch
        boxes[name] = Box(*(centre - scale * size / 2), *(scale * size))
    return boxes, scale
