"""The Tree tab: the picture, and the reasons for the selected node."""

from dataclasses import replace

import streamlit as st

from dtengine.explain.steps import Step, Steps, growth_steps, pruning_steps
from dtengine.learn.prune.settings import Pruning
from dtengine.model.ensemble import Ensemble
from dtengine.model.nodes import Node
from dtengine.model.rule_set import RuleSet
from dtengine.model.tree import Tree
from dtengine.ui.shell import markup
from dtengine.ui.shell.session import Workspace, memo
from dtengine.ui.tree import calculator, family_views, node_details, node_editor, node_panel
from dtengine.ui.tree import canvas as tree_canvas
from dtengine.ui.tree.canvas import WIDE, Focus

MODES = {"final": "Final tree", "growth": "Step through growth", "pruning": "Step through pruning"}


def main_focus(space: Workspace, member: int = 0) -> Focus:
    return tree_canvas.focus_on("tree", (space.grown_key(), member))


def show(space: Workspace) -> None:
    model, member = space.fit.model, 0
    if isinstance(model, RuleSet):
        family_views.show_rules(model)
    if isinstance(model, Ensemble):
        family_views.show_rounds(space, model)
        member = family_views.choose_member(model, space.choices)
    if not isinstance(model, Tree):
        whole = space.fit
        space = replace(
            space, fit=memo().get("member", (model, member), lambda: whole.member(member))
        )
    _show_tree(space, main_focus(space, member), is_whole_model=isinstance(model, Tree))


def _show_tree(space: Workspace, focus: Focus, is_whole_model: bool) -> None:
    choices, fit, mode, is_fading = space.choices, space.fit, "final", False
    picture, panel = st.columns([0.62, 0.38], gap="medium")
    with picture:
        if is_whole_model:
            with st.container(horizontal=True, vertical_alignment="center"):
                mode = choices.buttons(
                    "Show", "mode", MODES, "final", label_visibility="collapsed", wrap=True
                )
                is_fading = mode == "final" and choices.switch(
                    "Show pruned branches", "show_pruned"
                )
        drawn, kept, step = fit.tree, fit.tree, None
        if is_fading:
            drawn = fit.trainer.grown()
        elif mode != "final":
            drawn, kept, step = _step_through(space, focus, mode)
        view = focus.view(drawn, WIDE)
        node = _selected(drawn, fit.trainer.grown(), focus)
        tree_canvas.show_tree(view, focus, WIDE, "tree", [node], None if kept is drawn else kept)
        tree_canvas.say_what_is_folded(view, focus, "tree")

    # During a replay, a node is explained by the split that it has or will get.
    explained = fit.tree if step is None else fit.trainer.tree(Pruning(fit.recipe.pruning.limits))
    if mode == "growth":
        explained = fit.trainer.tree(
            Pruning(fit.recipe.pruning.limits, fit.recipe.pruning.stop_by_validation)
        )
    index = explained.index_of(node.id)
    subject = node if index is None else Node(explained, index)
    search = space.study.search(fit, subject)
    with panel:
        offer = node_panel.show(space, subject, search, focus, is_pruned_away=index is None)
        node_panel.show_folding(node, view, focus)
    node_details.show(space, subject, search, offer)
    if is_whole_model:
        node_editor.show(space, subject, search, offer)
    calculator.show(choices)


def _selected(tree: Tree, grown: Tree, focus: Focus) -> Node:
    """The selected node, or if pruning took it, the nearest one above."""
    if focus.selected is None:
        return Node(tree)
    in_grown = grown.index_of(focus.selected)
    above = [] if in_grown is None else [node.id for node in reversed(Node(grown, in_grown).path)]
    found = (tree.index_of(node_id) for node_id in [focus.selected, *above])
    return Node(tree, next((index for index in found if index is not None), 0))


def _step_through(space: Workspace, focus: Focus, mode: str) -> tuple[Tree, Tree, Step | None]:
    """The tree to draw, the part of it that is not faded, and the step that is shown."""
    trainer, pruning = space.fit.trainer, space.fit.recipe.pruning

    def replay() -> tuple[Tree | None, Steps]:
        return (
            (None, growth_steps(trainer, pruning))
            if mode == "growth"
            else pruning_steps(trainer, pruning)
        )

    key = mode, space.fit.recipe
    start, steps = memo().get("steps", key, replay)
    if not steps:
        markup.say(
            "These settings leave no decision to step through. The sidebar's Pruning has others."
        )
        return space.fit.tree, space.fit.tree, None
    number = _step_number(space, f"{mode}_step", len(steps), first=int(mode != "growth"))
    step = memo().get("step", (key, number), steps[number])
    drawn = start or step.tree

    def follow() -> None:
        focus.go_to(Node(drawn, drawn.index_of(step.node_id) or 0))
        focus.open(step.node_id)

    memo().get("followed", (key, number), follow)  # once, so that other nodes can be clicked
    markup.say(step.sentence)
    return drawn, step.tree, step


def _step_number(space: Workspace, name: str, n_steps: int, first: int) -> int:
    """The index of the step to show. People see it counted from `first`."""
    choices, last = space.choices, first + n_steps - 1
    number = min(max(choices.get(name, first), first), last)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Back", on_click=choices.set, args=(name, number - 1), disabled=number == first)
        st.button(
            "Next",
            on_click=choices.set,
            args=(name, number + 1),
            disabled=number == last,
            type="primary",
        )
        if last > first:
            choices.widget(
                st.slider,
                "Step",
                name,
                number,
                min_value=first,
                max_value=last,
                format=f"%d of {last}",
                label_visibility="collapsed",
            )
    return number - first
