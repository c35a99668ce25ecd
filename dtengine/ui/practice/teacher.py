"""The teacher's controls on the practice page: the kind of exercise, a link, and a sheet."""

from functools import partial
from typing import get_args

import streamlit as st

from dtengine.model.criteria import CRITERIA
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.store.link import pack
from dtengine.store.practice import MAX_SEED, MAX_VARIANTS, Practice, Scored
from dtengine.teach.practice.exercises import CHOOSES_CRITERION, SHAPES, Exercise
from dtengine.teach.practice.marking import MIN_DECIMALS
from dtengine.teach.practice.sheet import KINDS, sheet, uses_logarithms
from dtengine.teach.practice.table import as_stored
from dtengine.ui.parts.workings import choose_notation, offer_documents
from dtengine.ui.practice.fields import exercise_field, teacher_field
from dtengine.ui.shell import address, controls, markup
from dtengine.ui.shell.state import Store

MAX_PASTED = 10_000  # characters


def choose_kind(store: Store, practice: Practice) -> None:
    kinds = {name: _(title) for name, title in KINDS.items()}
    controls.select(_("Exercise"), exercise_field(store, practice, "kind"), kinds, width=260)
    if practice.kind in CHOOSES_CRITERION:
        titles = {name: _(CRITERIA[name].title) for name in get_args(Scored)}
        field = exercise_field(store, practice, "criterion")
        controls.select(_("Split by"), field, titles, width=190)
    if not practice.table:
        sizes = {name: markup.n_rows(shape.n_rows) for name, shape in SHAPES[practice.kind].items()}
        # The browser reports a choice by its label, and each kind has labels of its own.
        field = exercise_field(store, practice, "size")._replace(name=f"{practice.kind}_size")
        controls.select(_("Table"), field, sizes, width=140)
    elif practice.kind == "validation":
        field = exercise_field(store, practice, "n_validation")
        label = _("Last rows for validation")
        controls.enter(st.number_input, label, field, min_value=1, max_value=100, width=190)


def _offer_own_table(store: Store, practice: Practice) -> None:
    use = exercise_field(store, practice, "table").change

    def paste(cells: str) -> None:
        try:
            use(as_stored(cells))
        except DataError as problem:
            st.toast(markup.markdown(str(problem)), icon=":material/error:", duration="long")

    # A new key closes the box once its table is in use.
    box = st.popover(_("Use my own table"), key=f"own_table_{hash(practice.table)}")
    with box, st.form("practice_paste", border=False):
        label = _("Your own table: paste its cells with their header, and put the target last")
        st.text_area(label, key="practice_cells", height=200, max_chars=MAX_PASTED)
        st.form_submit_button(
            _("Use this table"), on_click=controls.on_event("practice_cells", paste)
        )
    if practice.table:
        controls.button(_("Go back to the generated tables"), partial(use, ""), type="tertiary")


def show(store: Store, practice: Practice, given: Exercise | None) -> None:
    """`given` is None if the teacher's table makes no exercise, so there is nothing to send."""
    with st.container(horizontal=True, vertical_alignment="center"):
        _offer_own_table(store, practice)
    if given is None:
        return
    number = partial(controls.enter, st.number_input, min_value=1, width=170)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if not practice.table:
            number(
                _("Exercise number"), exercise_field(store, practice, "seed"), max_value=MAX_SEED
            )
        notation = choose_notation(store, "practice", uses_logarithms(given), MIN_DECIMALS)
        field = teacher_field(store, practice, "gives_answers")
        controls.enter(st.toggle, _("Students may see the solution"), field)
    if practice.table:
        markup.say(_("Send this link to the class. It contains your table."))
    else:
        markup.say(
            _(
                "Send this link to the class, and give each student a variant, such as their "
                "number in the class list. The same numbers always give the same table."
            )
        )
    assigned = practice.afresh(variant=1, is_assigned=True, n_variants=Practice().n_variants)
    link = address.practice_link(store.state.view.but(practice=assigned))
    address.show_link(address.url_of(pack(link)))
    markup.note(
        _(
            "Nothing is stored, so students hand in the working that they download. Anyone who "
            "has the link can find the solutions, so it suits homework and not an exam."
        )
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if not practice.table:
            field = teacher_field(store, practice, "n_variants")
            number(_("Variants on the sheet"), field, max_value=MAX_VARIANTS)
        make = partial(sheet, practice, notation)
        stem = "exercise" if practice.table else f"exercise-{practice.seed}"
        offer_documents(N_("Sheet with answers ({form})"), make, stem)
