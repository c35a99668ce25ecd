"""The list of a visitor's edits to the tree: adding one, undoing one, and warning of lost ones.

`ui/tabs/tree/node_editor.py` makes the edits. An edit is lost when a change of settings removes its
node.
"""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dtengine.learn.edits import Edit
from dtengine.model.nodes import Node
from dtengine.runtime.language import _, ngettext
from dtengine.store.view import Focus
from dtengine.study.edit_outcomes import EditOutcome, edit_text, outcomes_of
from dtengine.ui.parts.canvas import focus_on
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.workspace import Workspace

Edits = tuple[Edit, ...]
MAX_NAMED = 2  # of the edits that are not in effect


def _outcomes(space: Workspace) -> list[EditOutcome]:
    return outcomes_of(space.setup.edits(), space.fit)


def _current(space: Workspace) -> Edits:
    """As they are by now: quick clicks come ahead of any new page."""
    about = space.store.state.choices.about(space.setup.target)
    return about.edits.get(space.setup.algorithm, ())


def _change(space: Workspace, change: Callable[[Edits], Edits]) -> None:
    store, target, algorithm = space.store, space.setup.target, space.setup.algorithm
    by_values = {each.edit: each.by_values for each in _outcomes(space)}
    changed = tuple(by_values.get(edit, edit) for edit in change(_current(space)))
    edits = store.state.choices.about(target).edits | {algorithm: changed}
    kept = {name: each for name, each in edits.items() if each}
    store.choose(lambda choices: choices.but_about(target, edits=kept), regrows=False)


def _look_at(space: Workspace, node: Node, column: str | None = None) -> None:
    """In the final tree, since the steps of growth and pruning are now other ones."""
    store = space.store
    focus = store.state.view.focus or Focus()
    if focus.selected != node.id:
        focus = focus_on(node)
    store.show(mode="final", focus=focus.but(column=column))


def add(space: Workspace, edit: Edit, node: Node) -> None:
    """`node` is the one to select afterwards."""
    if _current(space)[-1:] != (edit,):  # a double click makes one edit
        _change(space, lambda edits: (*edits, edit))
    _look_at(space, node, edit.column)


def _undo(space: Workspace) -> None:
    """The latest edit that the tree shows, or the latest of all if it shows none."""
    outcomes, edits = {each.edit: each for each in _outcomes(space)}, _current(space)
    shown = [
        place
        for place, edit in enumerate(edits)
        if edit not in outcomes or outcomes[edit].status != "dropped"
    ]
    if not edits:
        return
    place = max(shown, default=len(edits) - 1)
    _change(space, lambda edits: edits[:place] + edits[place + 1 :])
    space.store.note(threshold=(None, None))
    if (undone := outcomes.get(edits[place])) and undone.node:
        _look_at(space, undone.node)


def _undo_all(space: Workspace) -> None:
    _change(space, lambda edits: ())
    space.store.note(threshold=(None, None))
    space.store.show(focus=None)


def show(space: Workspace) -> None:
    """Under the editor."""
    if not (outcomes := _outcomes(space)):
        return
    made = [each.edit for each in outcomes if each.status == "made"]
    notes = [ngettext("{n} edit, marked ✎.", "{n} edits, marked ✎.", len(made))] if made else []
    if any(edit.after_raising for edit in made):
        notes.append(_("An edit below a raised split lasts only while pruning raises that split."))
    elif made:
        notes.append(_("Pruning keeps the path to an edited node."))
    if n_dropped := sum(each.status == "dropped" for each in outcomes):
        notes.append(_("Not in effect under these settings: {count}.", count=n_dropped))
    with st.container(horizontal=True, vertical_alignment="center"):
        controls.button(_("Undo"), partial(_undo, space), icon=":material/undo:")
        controls.button(_("Undo all"), partial(_undo_all, space))
        markup.note(" ".join(notes))


def warn_of_dropped(space: Workspace) -> None:
    """Above the tabs, since any setting can take an edit's node away."""
    outcomes = _outcomes(space)
    if not (dropped := [each for each in outcomes if each.status == "dropped"]):
        return
    sentences = [
        ngettext("{n} edit is not in effect.", "{n} edits are not in effect.", len(dropped))
    ]
    for each in dropped[-MAX_NAMED:]:
        sentences += [edit_text(each.edit, space.setup.frame), _(each.reason)]
    # Those that a dropped edit replaced would otherwise be reported in their turn.
    lost_paths = {each.edit.path for each in dropped if each.node is None}
    gone = {each.edit for each in dropped}
    gone |= {each.edit for each in outcomes if each.edit.path in lost_paths}
    discard = partial(_change, space, lambda edits: tuple(e for e in edits if e not in gone))
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.warning(markup.markdown(" ".join(sentences)), icon=":material/edit_off:")
        meaning = _("Until you discard it, an edit returns whenever the tree has its node again.")
        controls.button(_("Discard"), discard, "discard_edits", help=meaning)
