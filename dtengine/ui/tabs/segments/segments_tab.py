"""The Segments tab, which presents each leaf as a group of rows with its rule.

It shows how the groups differ in the target, and whether that also holds on the test set.
`dtengine.evaluate.segments` computes the figures.
"""

from functools import partial

import streamlit as st

from dtengine.evaluate.results.segment_table import segment_file
from dtengine.evaluate.segments import Segments, why_no_segments
from dtengine.explain.rules import conditions_of, conditions_to_end_at
from dtengine.export.rows.row_list import segment_rows
from dtengine.export.rows.spreadsheet import to_csv
from dtengine.learn.presets import USUAL_ALGORITHM
from dtengine.model import wording
from dtengine.runtime.language import _
from dtengine.study.findings import segments_of
from dtengine.ui.parts import canvas, stability
from dtengine.ui.shell import controls, downloads, markup, row_tables
from dtengine.ui.shell.downloads import File
from dtengine.ui.shell.workspace import Workspace
from dtengine.ui.tabs.evaluate import cutoff
from dtengine.ui.tabs.segments import segment_table

ROOM = canvas.Room(500, across=11, levels=6)


def show(space: Workspace) -> None:
    store, study, fit, positive = space.store, space.study, space.fit, space.setup.positive
    if reason := why_no_segments(fit.model):
        _offer_one_tree(space, reason)
        return
    find = partial(segments_of, study, fit, positive)
    segments = space.memo.get("segments", (fit.model, positive), find)
    start = segment_table.focus_on_segment(segments, 0)
    picture = canvas.Canvas(store, "tree", fit.tree, ROOM, start)
    selected = picture.node(picture.focus.selected)
    rank = segments.rank_of(selected)
    # A node with a split stands either for all of its rows or for the segment that stops there.
    stopped_only = picture.focus.stopped_only and rank is not None

    with st.container(horizontal=True, vertical_alignment="bottom"):
        if positive is not None:
            cutoff.choose_positive(space)
        markup.say(_summary(segments))
        _offer_cutoff(space)
    segment_table.show(space, segments, selected, stopped_only)
    if notes := fit.why_single_leaf or " ".join(segments.notes):
        markup.note(notes)

    with st.container(horizontal=True, vertical_alignment="center"):
        conditions = conditions_to_end_at if stopped_only else conditions_of
        rule = wording.all_of(conditions(selected, most=12)) or _("All rows")
        title, name = _("Node {id}: {title}", id=selected.id, title=rule), f"node_{selected.id}.csv"
        if rank is not None and (stopped_only or selected.split is None):
            title = _("Segment #{number}: {rule}", number=rank + 1, rule=rule)
            name = f"segment_{rank + 1}.csv"
        markup.say(title, "dt-rule")
        table = space.table
        make = partial(segment_rows, table, study, fit, segments, selected, stopped_only)
        downloads.offer(
            _("Its rows (CSV)"),
            row_tables.file_of_rows(name, make, table, len(table.frame)),
            help=_("Training and test rows, and any that have no target yet, with all columns."),
        )
        file = File("segments.csv", lambda: to_csv(segment_file(segments)))
        downloads.offer(_("All segments (CSV)"), file)
    picture.show([selected], rate_of=positive)
    check = partial(stability.show, space, picture)
    controls.section(store, _("How stable are these splits?"), "stability", check, "casino")


def _summary(segments: Segments) -> str:
    facts = {"target": segments.tree.target.name, "value": segments.text(segments.training.overall)}
    if segments.positive is None:
        return _(
            "The mean of {target} is {value} in the training set. Each leaf is a segment, and the "
            "highest training mean comes first.",
            **facts,
        )
    return _(
        "{target} is {name} in {value} of the training rows. Each leaf is a segment, and the "
        "highest training rate comes first.",
        name=wording.quoted(segments.positive),
        **facts,
    )


def _offer_one_tree(space: Workspace, reason: str) -> None:
    store = space.store
    markup.say(f"{reason} {_('Segments need a single tree.')}")
    with st.container(horizontal=True):
        use_tree = partial(store.choose, lambda choices: choices.but(algorithm=USUAL_ALGORITHM))
        controls.button(_("Use a single tree"), use_tree, icon=":material/account_tree:")
        _offer_cutoff(space)


def _offer_cutoff(space: Workspace) -> None:
    store = space.store

    def go() -> None:
        store.open_tab("evaluate")
        store.show(sections=store.state.view.sections | {cutoff.SECTION})

    if space.setup.positive is not None:
        controls.button(_("Choose whom to contact"), go, icon=":material/filter_alt:")
