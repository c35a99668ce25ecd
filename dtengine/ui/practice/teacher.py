"""The teacher's controls on the practice page: the kind of exercise, a link, and a sheet."""

from functools import partial

import streamlit as st

from dtengine.model.criteria import CRITERIA
from dtengine.runtime.language import N_, _, ngettext
from dtengine.store.link import pack
from dtengine.store.practice import MAX_SEED, MAX_VARIANTS, Practice
from dtengine.teach.practice.exercises import SHAPES
from dtengine.teach.practice.marking import MIN_DECIMALS, TASKS
from dtengine.teach.practice.sheet import sheet
from dtengine.ui.parts.workings import choose_notation, offer_documents
from dtengine.ui.practice.fields import exercise_field, teacher_field
from dtengine.ui.shell import address, controls, markup
from dtengine.ui.shell.state import Store


def choose_kind(store: Store, practice: Practice) -> None:
    titles = {name: _(CRITERIA[name].title) for name in TASKS}
    field = exercise_field(store, practice, "criterion")
    controls.select(_("Split by"), field, titles, width=190)
    sizes = {name: ngettext("{n} row", "{n} rows", shape.n_rows) for name, shape in SHAPES.items()}
    controls.select(_("Table"), exercise_field(store, practice, "size"), sizes, width=140)


def show(store: Store, practice: Practice) -> None:
    number = partial(controls.enter, st.number_input, min_value=1, width=170)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number(_("Exercise number"), exercise_field(store, practice, "seed"), max_value=MAX_SEED)
        notation = choose_notation(store, "practice", practice.criterion != "gini", MIN_DECIMALS)
        field = teacher_field(store, practice, "gives_answers")
        controls.enter(st.toggle, _("Students may see the solution"), field)
    markup.say(
        _(
            "Send this link to the class, and give each student a variant, such as their number "
            "in the class list. The same numbers always give the same table."
        )
    )
    assigned = practice.afresh(variant=1, is_assigned=True, n_variants=Practice().n_variants)
    link = address.practice_link(store.state.view.but(practice=assigned))
    address.show_link(address.url_of(pack(link)))
    markup.note(
        _(
            "Nothing is stored, so you do not receive the students' results. Anyone who has the "
            "exercise number can make the sheet, so it suits homework and not an exam."
        )
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        field = teacher_field(store, practice, "n_variants")
        number(_("Variants on the sheet"), field, max_value=MAX_VARIANTS)
        make = partial(sheet, practice, notation)
        offer_documents(N_("Sheet with answers ({form})"), make, f"exercise-{practice.seed}")
