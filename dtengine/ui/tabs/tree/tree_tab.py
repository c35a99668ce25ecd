"""The Tree tab: the picture of the tree, and why the selected node was split as it was.

It can also replay growth or pruning one step at a time. The panel beside the picture and the
sections under it are in the other modules of this package.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from dtengine.explain.splits.steps import growth_steps, pruning_steps
from dtengine.learn.prune.stage import PruningStep
from dtengine.model import wording
from dtengine.model.nodes import Node
from dtengine.model.scorecard import Scorecard
from dtengine.runtime.language import N_, _
from dtengine.ui.parts import canvas, card
from dtengine.ui.shell import controls, markup, visit
from dtengine.ui.shell.state import Field, Store
from dtengine.ui.shell.workspace import Workspace
from dtengine.ui.tabs.tree import (
    calculator,
    family_views,
    node_details,
    node_editor,
    node_panel,
    residual_table,
)

MODES = {
    "final": N_("Final tree"),
    "growth": N_("Step through growth"),
    "pruning": N_("Step through pruning"),
}


def show(space: Workspace, surround: Callable[[], object]) -> None:
    """`surround` draws the rest of the page, the first time that it is called.

    A single tree's picture goes out before that. The browser can then paint it while the server
    goes on, and before the panel's charts, which keep the browser busy for a quarter of a second.
    """
    store, whole, family = space.store, space.fit, space.fit.config.family
    if "tree" not in family.views or store.state.view.mode != "final":
        surround()
    if isinstance(whole.model, Scorecard):
        card.show(whole.model, partial(card.show_sizes, space))
        return
    if "rounds" in family.views:
        family_views.show_rounds(space)
    member = family_views.show(store, whole.model, family)
    residual_table.offer(space, member)
    if "tree" not in family.views:
        fit = space.memo.get("member", (whole.model, member), lambda: whole.member(member))
        space = replace(space, fit=fit)

    left, panel = st.columns([0.62, 0.38], gap="medium")
    with left:
        picture, node, fate = _show_picture(space, is_whole_model="tree" in family.views)
    surround()
    with panel:
        search, candidate = node_panel.show(space, node, picture, fate)
        node_panel.show_folding(picture.node(node.id), picture)

    names = [column.name for column in search.data.columns]
    feature = names[candidate.column]

    def choose_feature(place: str) -> None:
        """On a laptop, "Look at" has scrolled out of sight by the time that a section is read."""
        if len(names) > 1:
            field = node_panel.column_field(picture, f"{place}_column", feature)
            controls.select(_("Feature"), field, space.setup.with_labels(names), width=220)

    section = partial(controls.section, store)
    choose = partial(choose_feature, "arithmetic")
    arithmetic = partial(node_details.show_arithmetic, space, node, search, candidate, choose)
    section(_("Worked arithmetic"), "arithmetic", arithmetic, "function")
    rows = partial(node_details.show_rows, space, search)
    section(_("Rows in this node"), "rows", rows, "table_rows")
    if "tree" in family.views:
        edit = partial(node_editor.show, space, node, feature, partial(choose_feature, "editor"))
        section(_("Change this node"), "editor", edit, "edit")
    calculate = partial(calculator.show, store)
    section(_("Calculator for typed counts"), "calculator", calculate, "calculate")


def _show_picture(space: Workspace, is_whole_model: bool) -> tuple[canvas.Canvas, Node, str]:
    """Returns the picture, the selected node, and what pruning does to that node."""
    store, final, grown = space.store, space.fit.tree, space.fit.trainer.grown()
    mode, drawn, kept, start = "final", final, None, None
    if is_whole_model:
        with st.container(horizontal=True, vertical_alignment="center", key="modes"):
            field = Field("mode", store.state.view.mode, lambda to: store.show(mode=to, focus=None))
            modes = {name: _(title) for name, title in MODES.items()}
            mode = controls.segments(_("Show"), field, modes, wrap=True)
            is_guided = visit.current().has_clicked_a_node or store.source.lesson
            if mode == "final" and len(final) > 1 and not is_guided:
                markup.say(_("Click a node to see why it splits."), "dt-hint", width="content")
        if mode == "final" and store.state.view.show_pruned:
            drawn, kept = grown, final
    explained = drawn
    if mode != "final" and (step := _step_through(space, mode)):
        # While the tree grows, a node is explained by the split that it will get.
        explained = step.before
        drawn, kept = (step.after, None) if mode == "growth" else (step.before, step.after)
        at = Node(drawn, drawn.index_of(step.node_id) or 0)
        start = canvas.focus_on(at).open(at.id)

    picture = canvas.Canvas(store, "tree", drawn, start=start)
    # If pruning took the selected node, the nearest one above stands in.
    selected = picture.focus.selected or 0
    above = [node.id for node in reversed(Node(grown, grown.index_of(selected) or 0).path)]
    node = picture.node(next((each for each in (selected, *above) if each in drawn.ids), None))
    positive = space.setup.positive if is_whole_model and mode == "final" else None
    picture.show([node], kept, rate_of=positive if store.state.view.by_rate else None)
    if is_whole_model and mode == "final":
        _show_switches(store, was_pruned=len(final) < len(grown), positive=positive)
    node = node.twin_in(explained) or node
    return picture, node, _fate(space, node) if kept is final and mode == "final" else ""


def _show_switches(store: Store, was_pruned: bool, positive: str | None) -> None:
    with st.container(horizontal=True, gap="medium"):
        if positive is not None and (store.state.view.by_rate or not store.hides("by_rate")):
            meaning = _(
                "Shade each node by its proportion of {name}. The Segments tab chooses the class.",
                name=wording.quoted(positive),
            )
            field = store.view_field("by_rate")
            controls.enter(st.toggle, _("Colour by rate"), field, help=markup.markdown(meaning))
        if was_pruned or store.state.view.show_pruned:
            controls.enter(st.toggle, _("Show pruned branches"), store.view_field("show_pruned"))


def _fate(space: Workspace, grown: Node) -> str:
    final = grown.twin_in(space.fit.tree)
    if final is None:
        return _("Pruning removed this node.")
    if final.depth != grown.depth:
        return _(
            "This is the node as it was grown. Pruning moved it up (subtree raising), so it may "
            "have other rows in the final tree."
        )
    return space.fit.why(final) if grown.split and not final.split else ""


def _step_through(space: Workspace, mode: str) -> PruningStep | None:
    store, fit, name = space.store, space.fit, f"{mode}_step"
    replay = growth_steps if mode == "growth" else pruning_steps
    key = mode, fit.config
    steps = space.memo.get("steps", key, lambda: replay(fit.trainer, fit.config.pruning))
    if not steps:
        markup.say(
            _(
                "With these settings there are no steps to show. Choose another method under "
                "Pruning in the sidebar."
            )
        )
        return None
    first = 1 if mode == "pruning" else 0  # growth has a step 0, the root alone
    last = first + len(steps) - 1

    def number() -> int:
        return min(max(getattr(store.state.view, name), first), last)

    def go(to: int) -> None:
        store.show(**{name: min(max(to, first), last)}, focus=None)

    with st.container(horizontal=True, vertical_alignment="center"):
        controls.button(_("Back"), lambda: go(number() - 1), disabled=number() == first)
        controls.button(
            _("Next"), lambda: go(number() + 1), disabled=number() == last, type="primary"
        )
        if last > first:
            controls.enter(
                st.slider,
                _("Step"),
                Field(name, number(), go),
                min_value=first,
                max_value=last,
                format=_("{number} of {last}", number="%d", last=last),
                label_visibility="collapsed",
            )
    step = space.memo.get("step", (key, number()), steps[number() - first])
    if mode == "pruning" and store.state.view.asks_verdicts:
        return _ask_verdict(store, step, number())
    markup.say(step.sentence)
    return step


def _ask_verdict(store: Store, step: PruningStep, number: int) -> PruningStep:
    """Hold back a pruning step's decision, and its faded nodes, until the student has guessed."""

    def commit(prunes: bool) -> None:
        verdicts = {number: prunes} | dict(store.state.view.verdicts)
        store.show(verdicts=tuple(sorted(verdicts.items())))

    guessed = dict(store.state.view.verdicts).get(number)
    if guessed is None:
        with st.container(horizontal=True, vertical_alignment="center"):
            markup.say(_("Will node {id} be pruned to a leaf?", id=step.node_id), width="content")
            controls.button(_("Yes"), partial(commit, True), f"prunes_{number}")
            controls.button(_("No"), partial(commit, False), f"keeps_{number}")
        return step._replace(after=step.before)
    is_right = guessed == (len(step.after) < len(step.before))
    verdict = _("✓ You guessed right.") if is_right else _("✗ You guessed wrong.")
    markup.say(f"{verdict} {step.sentence}", is_live=True)
    return step
