"""The same working for counts that are typed in, as homework often gives them."""

import streamlit as st

from dtengine.explain import arithmetic
from dtengine.explain.measures import ClassTable
from dtengine.runtime.errors import DataError
from dtengine.ui.shell import markup
from dtengine.ui.shell.choices import Choices
from dtengine.ui.sidebar.recipes import CLASS_CRITERIA
from dtengine.ui.tree.node_details import show_working

HEART_DISEASE = """chest pain
105 39
34 125

good circulation
37 127
100 33

blocked arteries
92 31
45 129"""


def show(choices: Choices) -> None:
    with (
        fold := markup.fold(
            "Calculator for typed counts", "calculator", icon=":material/calculate:"
        )
    ):
        if not fold.open:
            return
        typed, results = st.columns([0.35, 0.65], gap="medium")
        with typed:
            text = choices.widget(
                st.text_area,
                "Counts",
                "counts",
                choices.get("counts", HEART_DISEASE),
                height=290,
                max_chars=5_000,
            )
            markup.note(
                "A split's name, then a line for each branch with its count of each class. "
                "It opens on (ill, healthy) patients for three tests of heart disease."
            )
        with results:
            try:
                _show_results(choices, arithmetic.read_counts(text))
            except DataError as problem:
                st.error(markup.markdown(str(problem)))


def _show_results(choices: Choices, tables: dict[str, ClassTable]) -> None:
    rows = [(table.gain, table.gain_ratio, table.gini) for table in tables.values()]
    best = [
        pick(scores) for pick, scores in zip((max, max, min), zip(*rows, strict=True), strict=True)
    ]
    markup.table(
        ["Split", "Gain", "Gain ratio", "Weighted Gini"],
        [
            [name, *(f"{score:.4f}" for score in row)]
            for name, row in zip(tables, rows, strict=True)
        ],
        {
            (r, c + 1)
            for r, row in enumerate(rows)
            for c in range(3)
            if abs(row[c] - best[c]) < 1e-12
        },
    )
    name = choices.pick("Work out", "counts_split", list(tables), next(iter(tables)))
    show_working(arithmetic.working(tables[name], list(CLASS_CRITERIA), arithmetic.LATEX))
