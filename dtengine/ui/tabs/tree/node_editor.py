"""The section "Change this node", in which a visitor chooses a node's split or makes it a leaf.

Each change becomes an `Edit`, which `ui/parts/edit_history.py` adds to the state. The tree is then
grown again with the edits in force.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from dtengine.explain.splits.by_hand import round_cuts, table_by_hand, what_it_gives_up
from dtengine.explain.splits.node_search import NodeSearch, SplitCandidate, is_same_split
from dtengine.learn.edits import Edit, edit_at
from dtengine.model import split_wording, wording
from dtengine.model.columns import Column
from dtengine.model.nodes import IntervalSplit, Node, Split, SubsetSplit, ThresholdSplit
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import N_, _
from dtengine.tables.units import SHARES
from dtengine.ui.parts import edit_history
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.state import Field
from dtengine.ui.shell.workspace import Workspace

Groups = tuple[tuple[str, ...], ...]


def show(space: Workspace, node: Node, column: str, choose_feature: Callable[[], None]) -> None:
    fit = space.fit
    if node.tree is not fit.tree and edit_at(node, fit.trainer.grown()).after_raising:
        markup.say(_("Pruning is still moving this node. Change it in the final tree."))
    elif (search := fit.search(node)).is_pure:
        markup.say(
            _("All rows in this node have the same target value, so there is nothing to split.")
        )
    else:
        choose_feature()
        _show_changes(space, node, search, search.candidate_on(column, node))
    edit_history.show(space)


def _show_changes(
    space: Workspace, node: Node, search: NodeSearch, candidate: SplitCandidate
) -> None:
    store, grown = space.store, space.fit.trainer.grown()
    column, split = search.data.columns[candidate.column], candidate.split
    values = search.data.X[search.rows, candidate.column]
    where, can_split = (node.id, column.name, split), split and candidate.column < search.n_columns
    shown = _as_shown(split) if split else ()

    def add(name: str | None = None, **how: Any) -> None:
        edit = edit_at(node, grown, name, **how)
        # A raised node goes by its place again, now that nothing is raised into that.
        twin = None if edit.after_raising else node.twin_in(grown)
        edited = twin.path[node.depth] if twin and twin.depth != node.depth else node
        edit_history.add(space, edit, edited)

    def typed() -> tuple[Any, ...]:
        """As it is by now: the click may come with a value, ahead of any new page."""
        at, value = store.state.private.threshold
        return value if at == where else shown

    def how() -> dict[str, Any]:
        """Nothing for the column's best split, which then follows the settings."""
        if typed() == shown and candidate.status != "own":
            return {}
        if column.kind == "category":
            return {"groups": typed()}
        cuts = tuple(_threshold(column, text) for text in typed())
        return {"threshold": cuts[0] if len(cuts) == 1 else cuts or None}

    def judge() -> tuple[bool, str]:
        """Whether the split can be made, and what it would score or why not."""
        if not can_split:
            return False, _("Choose a feature of the table that can split these rows.")
        try:
            edit = Edit((), column.name, **how())
            is_own = bool(edit.groups or edit.thresholds)
            table = table_by_hand(search, edit, candidate.column) if is_own else candidate.table
        except ValueError as problem:
            return False, str(problem)
        if table is None and edit.groups:
            return False, _("One branch would get all the rows.")
        if table is None:
            low, high = (wording.value_text(column, f(values)) for f in (np.nanmin, np.nanmax))
            empty = N_(
                "The values in these rows range from {low} to {high}, so that would leave a "
                "branch empty."
            )
            return False, _(empty, low=low, high=high)
        sentences = [what_it_gives_up(search, table, candidate.column)]
        if len(table.weights) <= len(edit.thresholds):
            sentences.append(_("A threshold that would leave a branch empty is left out."))
        return True, " ".join(sentences)

    def is_as_edited() -> bool:
        """The visitor has already given the node this very split."""
        is_own = node.split is not None and is_same_split(node.split, split)
        return is_own and typed() == shown and bool(node.tree.is_edited[node.index])

    def split_here() -> None:
        if judge()[0] and not is_as_edited():
            add(column.name, **how())

    def keep(value: tuple[Any, ...]) -> None:
        store.note(threshold=(where, value))

    markup.say(
        _("Split node {id} on {column} and regrow below it.", id=node.id, column=column.name)
    )
    if can_split and column.kind == "category":
        _ask_groups(column, values, typed, keep)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if can_split and column.kind != "category":
            _ask_cuts(column, values, typed(), keep)
        controls.button(_("Split here"), split_here, type="primary")
        controls.button(_("Make it a leaf"), add, disabled=node.split is None)
    markup.say(judge()[1])


def _as_shown(split: Split) -> tuple[Any, ...]:
    """Its cuts as texts, or its groups but the last."""
    if isinstance(split, SubsetSplit):
        return tuple(filter(None, split.groups))[:-1]
    cuts = (
        split.cuts
        if isinstance(split, IntervalSplit)
        else [c.threshold for c, _side in split.bounds(0)]
    )
    return tuple(_cut_text(split.column, cut) for cut in cuts)


def _cut_text(column: Column, cut: float) -> str:
    value = split_wording.shown_threshold(ThresholdSplit(column, cut))
    return wording.value_text(column, value) if column.kind == "number" else str(value)


def _threshold(column: Column, text: str) -> Any:
    """A plain number is kept as one. Any other text is for the column to read, in its unit."""
    unit = column.recipe.unit
    if column.kind == "number" and not unit and re.fullmatch(r"-?\d{1,30}(\.\d+)?", text):
        return float(text)
    return text + unit if unit in SHARES and text[-1:].isdigit() else text


def _ask_cuts(
    column: Column, values: Array, texts: tuple[str, ...], keep: Callable[[tuple[str, ...]], None]
) -> None:
    label, suggested = (
        _("Split after"),
        [_cut_text(column, at) for at in round_cuts(column, values)],
    )
    if column.categories:
        field = Field("threshold", texts, lambda picked: keep(tuple(picked)))
        controls.several(
            label, field, list(dict.fromkeys([*suggested, *texts])), width=400, wrap=True
        )
        return
    # A bare comma is part of 1,200, and of any number that has a decimal comma.
    separator = r"[;；，、]|,\s"
    if column.recipe.decimal != ",":
        separator += r"|,(?!\d{3}\b)"

    def change(typed: str) -> None:
        keep(tuple(filter(None, map(str.strip, re.split(separator, typed)))))

    if len(suggested) > 4:
        examples = suggested[1::3][:3]
        label = _("One threshold, or several such as {cuts}", cuts="; ".join(examples))
    field = Field("threshold", "; ".join(texts), change)
    controls.enter(st.text_input, markup.markdown(label), field, width=400)


def _ask_groups(
    column: Column,
    values: Array,
    typed: Callable[[], Groups],
    keep: Callable[[Groups], None],
) -> None:
    """A box for each group so far, and an empty one."""
    present = [column.categories[int(code)] for code in np.unique(values[~np.isnan(values)])]

    def change(place: int, picked: list[str]) -> None:
        groups = [tuple(n for n in group if n not in picked) for group in (*typed(), ())]
        groups[min(place, len(groups) - 1)] = tuple(picked)
        keep(tuple(filter(None, groups)))

    rest = [name for name in present if not any(name in group for group in typed())]
    groups = [*typed(), ()] if len(rest) > 1 else list(typed())
    with st.container(horizontal=True):
        for place, group in enumerate(groups):
            label = _("Branch {number}", number=place + 1)
            field = Field(f"group_{place}", group, partial(change, place))
            empty = _("Pick categories")
            look = {"placeholder": empty, "width": 340, "wrap": True}  # every pick stays in sight
            controls.several(label, field, column.categories, **look)
    if not typed():
        markup.note(
            _("Pick the categories that should share a branch, or none for the algorithm's split.")
        )
    elif rest:
        markup.note(
            _("The last branch takes the rest: {names}.", names=wording.category_list(rest, 12))
        )
