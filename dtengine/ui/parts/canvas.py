"""The interactive picture of a tree, which several tabs show.

`Canvas` keeps track of which nodes are unfolded and selected. `draw` sends the SVG from
`dtengine.draw` to `canvas.js`, which zooms it and reports clicks.
"""

import math
import re
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from weakref import ref

import streamlit as st

from dtengine.draw.dot import MAX_IN_LEGEND, legend_of, view_to_dot
from dtengine.draw.svg import to_svg
from dtengine.draw.text import shorten
from dtengine.draw.view import MAX_CHILDREN, TreeView, top_levels
from dtengine.model.nodes import Node
from dtengine.model.tree import Tree
from dtengine.runtime.language import _, ngettext
from dtengine.store.view import Focus
from dtengine.ui.shell import controls, markup, visit
from dtengine.ui.shell.state import Store

_PARTS: dict[str, Any] = {
    part: Path(__file__).with_suffix(f".{part}").read_text(encoding="utf-8")
    for part in ("html", "css", "js")
}
DEEPEST_PATH = 8  # past this, the picture starts nearer to a node than at the root


class Room(NamedTuple):
    height: int
    across: int  # nodes of a usual width that stay legible side by side
    levels: int
    may_turn: bool = False  # a tree that is too wide may be drawn from left to right


WIDE = Room(560, across=8, levels=6)
NARROW = Room(500, across=5, levels=5, may_turn=True)
NARROWEST = NARROW._replace(across=4)
ALWAYS_FITS = 380  # points: a narrower picture is never turned


def focus_on(node: Node) -> Focus:
    """Selects a node and brings it into the picture."""
    path = [above.id for above in node.path]
    top = path[-4] if len(path) > DEEPEST_PATH else None
    return Focus(selected=node.id, top=top, opened=frozenset(path[:-1]))


class Canvas:
    """A tree at one place on the page. `start` is its focus until the visitor moves that."""

    def __init__(
        self, store: Store, place: str, tree: Tree, room: Room = WIDE, start: Focus | None = None
    ) -> None:
        self.store, self.place, self.tree, self.room = store, place, tree, room
        self._start = start or Focus()
        focus = self.focus
        top, selected = self.node(focus.top), self.node(focus.selected)
        kept = frozenset(node.id for node in selected.path)
        self.view = top_levels(
            top, room.across, room.levels, focus.opened, focus.closed, focus.page, kept
        )

    def node(self, node_id: int | None) -> Node:
        """The root, if the tree has no such node."""
        index = None if node_id is None else self.tree.index_of(node_id)
        return Node(self.tree, index or 0)

    @property
    def focus(self) -> Focus:
        return self.store.focus_of(self.place) or self._start

    def move(self, change: Callable[..., Focus], *arguments: Any, **named: Any) -> None:
        self.store.set_focus(self.place, change(self.focus, *arguments, **named))

    def _click(self, clicked: str) -> None:
        name, stand_in = str(clicked).partition("_")[::2]
        if node := next((node for node in self.view.nodes if str(node.id) == name), None):
            self.move(Focus.but, selected=node.id, column=None, stopped_only=False)
            if stand_in == "more":
                n_pages = math.ceil(len(node.children) / MAX_CHILDREN)
                page = self.focus.page + 1 if node.id == self.view.top.id else 1
                self.move(Focus.but, top=node.id, page=page % n_pages)
            elif self.view.is_folded(node):
                self.move(Focus.open, node.id)

    def show(
        self, marked: Collection[Node] = (), pruned: Tree | None = None, rate_of: str | None = None
    ) -> None:
        view, focus = self.view, self.focus
        draw(
            view,
            self.place,
            self.room.height,
            marked,
            pruned,
            self._click,
            rate_of,
            self.room.may_turn,
        )
        notes = [_("Shown from depth {depth}.", depth=view.top.depth)] if view.top.index else []
        if n_hidden := view.n_hidden:
            notes.append(
                ngettext(
                    "{n} node folded: click a dashed node to open it.",
                    "{n} nodes folded: click a dashed node to open it.",
                    n_hidden,
                )
            )
        with st.container(horizontal=True, vertical_alignment="center"):
            markup.note(" ".join(notes))
            if view.top.index or focus.page or focus.closed or (focus.opened and n_hidden):
                reset = partial(self.move, lambda now: Focus(now.selected, column=now.column))
                controls.button(_("Back to the top"), reset, f"reset_{self.place}", type="tertiary")


def draw(
    view: TreeView,
    place: str,
    height: int,
    marked: Collection[Node] = (),
    pruned: Tree | None = None,
    click: Callable[[str], None] | None = None,
    rate_of: str | None = None,
    may_turn: bool = False,
) -> None:
    """`marked` nodes are ringed and their paths lit. What `pruned` lacks is faded."""
    ids = {node.id for node in view.nodes}
    key = controls.table_key(place)
    faded: list[int | str] = []
    if pruned is not None:
        cut = ids - set(pruned.ids[~pruned.is_leaf].tolist())
        faded += ids - set(pruned.ids.tolist())
        faded += [f"{node_id}_{kind}" for node_id in cut for kind in ("empty", "more")]
    legend = legend_of(view.top.tree, rate_of)[:MAX_IN_LEGEND]
    store, svg = visit.current().store, _svg_of(view, pruned, rate_of)
    # Only the browser knows how wide the frame is, so it chooses between the two pictures.
    may_be_cropped = may_turn and _width_of(svg) > ALWAYS_FITS
    sideways = _svg_of(view, pruned, rate_of, is_sideways=True) if may_be_cropped else ""

    # Registered on each run, since the registry belongs to a runtime and not to the process.
    st.components.v2.component("dtengine_tree", **_PARTS)(
        key=key,
        data={
            "svg": svg,
            "sideways": sideways,
            "height": height,
            "legend": [(shorten(name, 16), colour) for name, colour in legend],
            "tools": _tools(),
            "selected": [node.id for node in marked],
            "lit": [above.id for node in marked for above in node.path if above.id in ids],
            "faded": faded,
            "fitsWhole": click is None,
            # A lesson gives its figures above the picture.
            "reasonsFollow": store.state.view.tab == "tree" and not store.source.lesson,
        },
        on_clicked_change=controls.on_event(key, lambda event: click and click(event["clicked"])),
    )


def _svg_of(
    view: TreeView, pruned: Tree | None, rate_of: str | None, is_sideways: bool = False
) -> str:
    """Writing the DOT is cached by the view. Laying it out is cached by the DOT, since many
    settings give the same picture.
    """
    here = visit.current()
    memo = here.widest_memo
    keep = 200 if memo.is_public else 12

    def lay_out() -> str:
        dot = view_to_dot(view, pruned, has_legend=False, rate_of=rate_of, is_sideways=is_sideways)
        return memo.get("svg", dot, lambda: to_svg(dot), keep)

    # The references are weak, so that a picture does not keep its tree alive.
    trees = ref(view.top.tree), None if pruned is None else ref(pruned)
    shown = tuple(node.index for node in view.nodes)
    return memo.get("picture", (trees, shown, rate_of, is_sideways, here.language), lay_out, keep)


def _width_of(svg: str) -> float:
    found = re.search(r'viewBox="\S+ \S+ (\S+)', svg)
    return float(found[1]) if found else 0.0


def _tools() -> dict[str, tuple[str, str]]:
    """Each button's face and its hint."""
    return {
        "in": ("+", _("Zoom in (Ctrl + wheel)")),
        "out": ("−", _("Zoom out")),
        "fit": (_("Fit"), _("Fit the whole picture")),
        "full": (_("Full"), _("Fill the screen")),
        "png": ("PNG", _("Save this picture")),
    }
