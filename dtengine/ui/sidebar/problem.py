"""The sidebar's second part: the target, the columns, and the rows to hold out."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import streamlit as st

from dtengine.learn.dataset import MAX_CLASSES, Task
from dtengine.model.columns import as_text
from dtengine.model.wording import listing
from dtengine.runtime.errors import DataError
from dtengine.study.advice import TEXTBOOK_ROWS, Advice
from dtengine.study.plan import Holdout, Problem
from dtengine.study.study import Study
from dtengine.tables import roles
from dtengine.ui.shell.choices import Choices
from dtengine.ui.shell.session import begin, memo

SCORINGS = {
    "random": "A random share of the rows",
    "last": "The last rows",
    "picked": "Rows that I pick",
    "folds": "Cross-validation",
    "none": "None",
}
ABOUT_TARGET = {"task", "balanced", "costs", "tie_class", "edits", "cp", "leaves", "min_gain"}


@dataclass(frozen=True)
class Setting:
    """What the visitor asks for, before any row is used."""

    frame: pd.DataFrame
    problem: Problem
    holdout: Holdout
    advice: Advice
    id_columns: tuple[str, ...]  # switched on, to be read as categories
    notes: list[str]  # the starting settings that are in force

    def study(self) -> Study:
        def start() -> Study:
            begin("study")
            frame = self.frame.astype(dict.fromkeys(self.id_columns, "category"))
            with st.spinner("Preparing the rows…"):
                return Study(frame, self.problem, self.holdout)

        if not self.problem.columns:
            raise DataError("No column is switched on, so choose one under Columns in the sidebar.")
        return memo("table").get("study", (self.problem, self.holdout, self.id_columns), start)


def reasons_to_leave_out(frame: pd.DataFrame) -> dict[str, str]:
    return memo("table").get("left_out", (), lambda: roles.reasons_to_leave_out(frame))


def columns_in_use(choices: Choices, frame: pd.DataFrame) -> list[str]:
    off = set(reasons_to_leave_out(frame)) - set(choices.get("switched_on", ()))
    off |= set(choices.get("switched_off", ()))
    return [name for name in frame if name not in off]


def switch_columns(choices: Choices, on: set[str], off: set[str]) -> None:
    for name, added, removed in (("switched_on", on, off), ("switched_off", off, on)):
        choices.set(name, tuple(sorted((set(choices.get(name, ())) | added) - removed)))


def choose_problem(choices: Choices, frame: pd.DataFrame) -> Setting:
    st.subheader("Target", anchor=False)
    if frame.shape[1] < 2:
        raise DataError(
            "The table has only one column, and a tree needs a target and a column to split on: "
            "check the separator in the Data tab."
        )
    target, task = _choose_target(choices, frame)
    advice = memo("table").get("advice", (target, task), lambda: Advice.of(frame[target], task))

    with st.expander("Columns and weights"):
        problem = _choose_columns(choices, frame, target, task)
        if task == "classification":
            problem = _choose_class_options(choices, frame, problem, advice)
    with st.expander("Test and validation rows"):
        holdout = _choose_holdout(choices, advice, len(frame))

    notes, reasons = advice.notes(len(frame), problem.balanced), reasons_to_leave_out(frame)
    unused = set(reasons) - {*problem.columns, target, problem.weight}
    if off := [f"{name} ({why})" for name, why in reasons.items() if name in unused]:
        notes.append(f"Switched off: {listing(off, 4)}.")
    if problem.costs:
        notes.append("Mistakes have the costs that are set in the Evaluate tab.")
    if holdout.scoring == "none" == advice.scoring and not holdout.validation_rows:
        notes.append(f"With under {TEXTBOOK_ROWS} rows, none is held out for testing.")

    kinds = dict(choices.get("read.kinds", ()))
    doubted = (name for name in problem.columns if name in reasons and name not in kinds)
    ids = tuple(name for name in doubted if roles.is_numbered_id(frame[name]))
    return Setting(frame, problem, holdout, advice, ids, notes)


def _choose_target(choices: Choices, frame: pd.DataFrame) -> tuple[str, Task]:
    def store(name: str) -> None:
        """Choices about the old target wait for its return."""
        waiting, old = choices.get("by_target", {}), choices.get("target", suggested)
        about_old = [key for key in choices.values if key.split(".")[-1] in ABOUT_TARGET]
        waiting[old] = {key: choices.values.pop(key) for key in about_old}
        choices.values.update(waiting.pop(name, {}), target=name, by_target=waiting)

    suggested = memo("table").get("target", (), lambda: roles.suggest_target(frame))
    target = choices.pick(
        "Column to predict",
        "target",
        list(frame.columns),
        suggested,
        store=store,
        help="The tree learns to tell this column from the others.",
    )
    roles.check_target(frame[target])
    if not roles.is_quantity(frame[target]):
        return target, "classification"
    task = choices.buttons(
        "Task",
        "task",
        {"classification": "Classification", "regression": "Regression"},
        memo("table").get("task", target, lambda: roles.suggest_task(frame[target])),
        help="Classification treats each number as a class. Regression predicts a quantity.",
        width="stretch",
    )
    return target, task


def _choose_columns(choices: Choices, frame: pd.DataFrame, target: str, task: Task) -> Problem:
    numeric: list[Any] = [
        name for name in frame if name != target and roles.is_quantity(frame[name])
    ]
    weight = choices.among("weight", numeric, None)
    offered = [name for name in frame if name not in (target, weight)]
    used = [name for name in columns_in_use(choices, frame) if name not in (target, weight)]
    choices.widget(
        st.multiselect,
        "Columns to split on",
        "columns",
        used,
        lambda picked: switch_columns(choices, set(picked) - set(used), set(used) - set(picked)),
        options=offered,
        help="Ids and text with very many values start switched off: a tree would learn them by "
        "heart. An id that you switch on counts as a category.",
    )
    choices.widget(
        st.selectbox,
        "Row weight",
        "weight",
        weight,
        options=numeric,
        index=None,
        placeholder="Every row counts once",
        help="A column that says how much each row counts, such as a frequency.",
    )
    return Problem(target, task, tuple(used), weight)


def _choose_class_options(
    choices: Choices, frame: pd.DataFrame, problem: Problem, advice: Advice
) -> Problem:
    def class_names() -> list[str]:
        return sorted(map(as_text, frame[problem.target].dropna().unique()[:MAX_CLASSES].tolist()))

    balanced = choices.switch(
        "Balance the classes",
        "balanced",
        advice.rare_class is not None and not choices.get("costs"),  # costs take its place
        help="Give every class the same total weight, so that a rare one is not ignored. "
        "The Evaluate tab can also give each kind of mistake a cost.",
    )
    names = memo("table").get("classes", problem.target, class_names)
    tie_class = choices.widget(
        st.selectbox,
        "A tie in a leaf goes to",
        "tie_class",
        choices.among("tie_class", names, None),
        options=names,
        index=None,
        placeholder="The first class",
        help="Books differ on what a leaf answers when two classes have equally many rows.",
    )
    return replace(problem, balanced=balanced, costs=choices.get("costs", ()), tie_class=tie_class)


def _choose_holdout(choices: Choices, advice: Advice, n_rows: int) -> Holdout:
    numbering = "Rows are numbered from 1, as in the Data tab."
    scoring = choices.pick(
        "Test rows",
        "scoring",
        SCORINGS,
        advice.scoring,
        help="Test rows only score the tree. A random share keeps the classes in proportion.",
    )
    holdout = Holdout(scoring)
    if scoring == "random":
        percent = choices.number("Test share, %", "test_percent", 25, 1, 90, step=5)
        holdout = replace(holdout, test_share=percent / 100)
    elif scoring == "last":
        last = choices.number("How many", "last_rows", max(n_rows // 4, 1), 1, max(n_rows - 1, 1))
        holdout = replace(holdout, last_rows=last)
    elif scoring == "picked":
        rows = choices.text(
            "Test row numbers", "test_rows", placeholder="4, 5, 11-13", help=numbering
        )
        holdout = replace(holdout, test_rows=rows)
    if scoring != "folds":
        also = choices.switch(
            "Cross-validate too",
            "also_folds",
            help="A second score, from ten folds of the training rows.",
        )
        holdout = replace(holdout, also_folds=also)
    picked = choices.text(
        "Validation row numbers",
        "validation_rows",
        placeholder="Drawn from the training rows",
        help=f"For reduced-error pruning and for splitting only where the score rises. {numbering}",
    ).strip()
    if not picked:
        percent = choices.number(
            "Validation share, %",
            "validation_percent",
            33,
            1,
            90,
            step=5,
            help="Taken from the training rows, and only when the pruning needs them.",
        )
        holdout = replace(holdout, validation_share=percent / 100)
    seed = choices.number(
        "Seed", "seed", 0, 0, 2**31 - 1, help="Another seed draws other rows and folds."
    )
    return replace(holdout, validation_rows=picked, seed=seed)
