"""What all step-by-step calculations on the page share: notation, formulas and downloads.

A "working" is such a calculation, as `dtengine.explain.working` writes it.
"""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dtengine.explain.notation import LATEX, Notation, Working
from dtengine.export.documents.blocks import HTML, TEX, DocumentFormat
from dtengine.runtime.budget import SMALL_BYTES
from dtengine.runtime.language import _
from dtengine.ui.shell import controls, downloads, markup
from dtengine.ui.shell.downloads import File
from dtengine.ui.shell.state import Store

MAX_DECIMALS = 8


def notation_of(store: Store, least_decimals: int = 1) -> Notation:
    view = store.state.view
    return LATEX.styled(view.log_base, max(view.decimals, least_decimals))


def choose_notation(store: Store, place: str, has_logs: bool, least_decimals: int = 1) -> Notation:
    """One choice serves the whole page. `place` keeps apart the controls that show it."""
    notation, field = notation_of(store, least_decimals), store.view_field("decimals")
    options = {n: str(n) for n in range(least_decimals, MAX_DECIMALS + 1)}
    field = field._replace(name=f"{place}_decimals", value=notation.decimals)
    controls.select(_("Decimals"), field, options, width=110)
    if has_logs:
        field = store.view_field("log_base")._replace(name=f"{place}_log_base")
        bases = {"2": "log₂", "e": "ln"}
        controls.segments(_("Logarithm"), field, bases, label_visibility="visible")
    return notation


def show_formulas(formulas: list[str]) -> None:
    st.latex(r"\textstyle " + r"\\[4pt]".join(formulas), width="content")


def show_working(working: Working) -> None:
    for title, formulas in working.items():
        markup.heading(title)
        show_formulas(formulas)


def offer_documents(
    label: str, make: Callable[[DocumentFormat], str], stem: str, memory: float = SMALL_BYTES
) -> None:
    """`label` is a sentence for the catalogue, with a place for the {form}."""
    for form in (HTML, TEX):
        tip = _("Compile it with XeLaTeX.") if form is TEX else None
        name = f"{stem}.{form.suffix}"
        downloads.offer(
            _(label, form=form.title), File(name, partial(make, form), memory), help=tip
        )
