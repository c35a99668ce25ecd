"""The tree picture: what is unfolded and selected, and the component that shows it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import streamlit as st

from dtengine.draw.colours import class_colour
from dtengine.draw.dot import view_to_dot
from dtengine.draw.svg import to_svg
from dtengine.draw.text import shorten
from dtengine.draw.view import MOST_CHILDREN, View, top_levels
from dtengine.model.nodes import Node
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.model.wording import plural
from dtengine.ui.shell import markup
from dtengine.ui.shell.session import memo

_PARTS: dict[str, Any] = {
    part: Path(__file__).with_suffix(f".{part}").read_text(encoding="utf-8")
    for part in ("html", "css", "js")
}
MOST_IN_LEGEND = 60
DEEPEST_PATH = 8  # past this, the picture starts nearer to a node than at the root


@dataclass(frozen=True)
class Room:
    height: int
    across: int  # boxes of a usual width that stay legible side by side
    levels: int


WIDE = Room(560, across=8, levels=6)
NARROW = Room(500, across=5, levels=5)


@dataclass
class Focus:
    """Ids of nodes in one grown tree."""

    selected: int | None = None
    top: int | None = None
    page: int = 0
    column: str | None = None  # that is looked at, if not the selected node's own
    opened: set[int] = field(default_factory=set)
    closed: set[int] = field(default_factory=set)

    def open(self, node_id: int) -> None:
        self.opened.add(node_id)
        self.closed.discard(node_id)

    def close(self, node_id: int) -> None:
        self.closed.add(node_id)
        self.opened.discard(node_id)

    def start_at(self, node_id: int | None) -> None:
        self.top, self.page = node_id, 0
        self.closed.clear()

    def reset(self) -> None:
        self.start_at(None)
        self.opened.clear()

    def go_to(self, node: Node) -> None:
        """Select a node and bring it into the picture."""
        path = node.path
        self.selected, self.column = node.id, None
        self.start_at(path[-4].id if len(path) > DEEPEST_PATH else None)
        self.opened = {above.id for above in path[:-1]}

    def view(self, tree: Tree, room: Room) -> View:
        top = Node(tree, (self.top is not None and tree.index_of(self.top)) or 0)
        wanted = None if self.selected is None else tree.index_of(self.selected)
        kept = (
            frozenset()
            if wanted is None
            else frozenset(node.id for node in Node(tree, wanted).path)
        )
        return top_levels(
            top,
            room.across,
            room.levels,
            frozenset(self.opened),
            frozenset(self.closed),
            self.page,
            kept,
        )


def focus_on(place: str, grown: object, start_at: Node | None = None) -> Focus:
    """The focus of one picture, which starts afresh when `grown` names another tree."""
    foci = st.session_state.setdefault("foci", {})
    if place not in foci or foci[place][0] != grown:
        linked = st.session_state.pop("linked_focus", None) if place == "tree" else None
        foci[place] = grown, linked or Focus()
        if start_at is not None:
            foci[place][1].go_to(start_at)
    return foci[place][1]


def show_tree(
    view: View,
    focus: Focus,
    room: Room,
    key: str,
    marked: Collection[Node] = (),
    pruned: Tree | None = None,
    fits_whole: bool = False,
) -> None:
    """`marked` nodes are ringed and their paths lit. What `pruned` lacks is faded."""
    tree, nodes = view.top.tree, {node.id: node for node in view.nodes}
    dot = view_to_dot(view, pruned, has_legend=False)
    faded: list[int | str] = []
    if pruned is not None:
        splits = set(pruned.ids[~pruned.is_leaf].tolist())
        faded += set(nodes) - set(pruned.ids.tolist())
        faded += [
            f"{node_id}_{kind}" for node_id in set(nodes) - splits for kind in ("empty", "more")
        ]
    names = tree.target.names[:MOST_IN_LEGEND] if isinstance(tree.target, Classes) else ()

    def clicked() -> None:
        name, _, stand_in = str(st.session_state[key]["clicked"]).partition("_")
        node = nodes.get(int(name)) if name.isdecimal() else None
        if node is None:
            return
        focus.selected, focus.column = node.id, None
        if stand_in == "more":
            n_pages = -(-len(node.children) // MOST_CHILDREN)
            page = focus.page + 1 if node.id == view.top.id else 1
            focus.top, focus.page = node.id, page % n_pages
        elif view.is_folded(node):
            focus.open(node.id)

    # Registered on each run, since the registry belongs to a runtime and not to the process.
    st.components.v2.component("dtengine_tree", **_PARTS)(
        key=key,
        data={
            "svg": memo().get("svg", dot, lambda: to_svg(dot), keep=12),
            "height": room.height,
            "legend": [
                (shorten(name, 16), class_colour(index)) for index, name in enumerate(names)
            ],
            "selected": [node.id for node in marked],
            "lit": [above.id for node in marked for above in node.path if above.id in nodes],
            "faded": faded,
            "fitsWhole": fits_whole,
        },
        on_clicked_change=clicked,
    )


def say_what_is_folded(view: View, focus: Focus, key: str) -> None:
    parts = [f"Shown from depth {view.top.depth}."] if view.top.index else []
    if n_hidden := view.n_hidden:
        parts.append(f"{plural(n_hidden, 'node')} folded: click a dashed box to open it.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if parts:
            markup.note(" ".join(parts))
        if view.top.index or focus.page or focus.closed or (focus.opened and n_hidden):
            st.button("Back to the top", f"reset_{key}", on_click=focus.reset, type="tertiary")


def show_small_tree(tree: Tree, key: str, grown: object) -> None:
    focus = focus_on(key, grown)
    view = focus.view(tree, NARROW)
    show_tree(view, focus, NARROW, key)
    say_what_is_folded(view, focus, key)
