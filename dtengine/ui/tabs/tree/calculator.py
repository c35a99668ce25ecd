"""The Tree tab's calculator, which scores splits from typed class counts and needs no table.

Homework often gives only the counts in each branch.
"""

import streamlit as st

from dtengine.draw.impurity_chart import impurity_curves
from dtengine.explain.split_tables import ClassTable
from dtengine.explain.working import arithmetic
from dtengine.model.criteria import titles_for
from dtengine.runtime.language import N_, _
from dtengine.ui.parts.workings import choose_notation, notation_of, show_working
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.page import telling_problems
from dtengine.ui.shell.state import Store

HEART_DISEASE = N_(
    "chest pain\n105 39\n34 125\n\ngood circulation\n37 127\n100 33\n\n"
    "blocked arteries\n92 31\n45 129"
)


def show(store: Store) -> None:
    typed, results = st.columns([0.35, 0.65], gap="medium")
    field = store.view_field("counts")
    with typed:
        field = field._replace(value=_(HEART_DISEASE)) if field.value is None else field
        text = controls.enter(st.text_area, _("Counts"), field, height=290, max_chars=5_000)
        markup.note(
            _(
                "Type a split's name, then one line for each branch with its count of each class. "
                "The example has the numbers of ill and healthy patients for three tests of heart "
                "disease."
            )
        )
        markup.heading(_("The three impurities, for two classes"))
        markup.chart(impurity_curves(notation_of(store)), "impurities")
    with results, telling_problems():
        _show_results(store, arithmetic.read_counts(text))


def _show_results(store: Store, tables: dict[str, ClassTable]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = controls.select(_("Calculate for"), store.view_field("counts_split"), list(tables))
        notation = choose_notation(store, "calculator", has_logs=True)
    scores = {
        name: (each.gain * notation.per_bit, each.gain_ratio, each.gini, each.error)
        for name, each in tables.items()
    }
    gains, ratios, ginis, errors = zip(*scores.values(), strict=True)
    best = max(gains), max(ratios), min(ginis), min(errors)
    markup.table(
        [_("Split"), _("Gain"), _("Gain ratio"), _("Weighted Gini"), _("Weighted error")],
        [[name, *map(notation.number, row)] for name, row in scores.items()],
        {
            (row, column + 1)
            for row, found in enumerate(scores.values())
            for column in range(len(best))
            if abs(found[column] - best[column]) < 1e-12
        },
    )
    criteria = list(titles_for("classification"))
    show_working(arithmetic.working(tables[name], criteria, notation))
