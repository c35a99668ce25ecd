"""The frame of the page, and the figures above the tabs."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from dtengine.explain.answers import Answers, recall_of
from dtengine.explain.reasons import why_leaf
from dtengine.model.models import sizes_of
from dtengine.model.nodes import Node
from dtengine.model.tree import Tree
from dtengine.model.wording import plural
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import count
from dtengine.ui.shell import markup
from dtengine.ui.shell.choices import visitor_choices
from dtengine.ui.shell.session import Workspace, working

STYLE = f"<style>{Path(__file__).with_suffix('.css').read_text(encoding='utf-8')}</style>"
LOGO = str(Path(__file__).with_name("logo.svg"))

BASIS_HELP = {
    "test": "On {rows} that had no part in growing or pruning the tree.",
    "cross-validated": "Each tenth of the {rows} is scored by a tree grown and pruned on the rest. "
    "± is the standard deviation among the ten. The tree shown uses all of them.",
    "validation": "On {rows} held out for pruning. If pruning used them, this flatters the tree.",
    "training": "On the {rows} that the tree was grown on, so it flatters the tree.",
}


def set_up() -> None:
    st.set_page_config("dtengine: decision trees", "🌳", "wide", initial_sidebar_state="auto")
    st.html(STYLE)
    st.logo(LOGO, size="medium")


@contextmanager
def telling_problems() -> Iterator[None]:
    """Turn a problem with the visitor's data into a sentence, and carry on after the block."""
    try:
        yield
    except DataError as problem:
        st.error(markup.markdown(str(problem)), icon=":material/error:")


def show_tabs(tabs: Mapping[str, Callable[[], None]]) -> None:
    """Only the open tab computes."""
    choices = visitor_choices()

    def tab_bar(label: str, key: str, on_change: Callable[[], None]) -> None:
        containers = st.tabs(list(tabs), key=key, on_change=on_change)
        for container, show in zip(containers, tabs.values(), strict=True):
            if container.open:
                with container, telling_problems():
                    show()

    if not tabs:
        return
    tab = choices.among("tab", list(tabs), next(iter(tabs)))
    if tab != "Export":  # a link made there opens where the visitor was before
        choices.set("tab_before_export", tab)
    choices.widget(tab_bar, "", "tab", tab)


def show_headline(space: Workspace, answers: Answers, notes: list[str]) -> None:
    tree, measure = space.fit.model, space.measure
    rows = plural(len(answers.rows), "row")
    with st.container(horizontal=True, key="headline"):
        st.metric(
            f"{answers.basis.capitalize()} {measure.name}",
            measure.summary(answers),
            help=BASIS_HELP[answers.basis].format(rows=rows),
            width="content",
        )
        if (rare := space.advice.rare_class) and rare[0] in answers.classes:
            recall = recall_of(answers.classes.index(rare[0]))
            st.metric(
                f"{answers.basis.capitalize()} recall",
                recall.text(recall.of(answers)),
                help=markup.markdown(
                    f"The share of the rows of class {rare[0]} that the tree finds."
                ),
                width="content",
            )
        if answers.basis == "test" and space.study.holdout.also_folds:
            with working("Cross-validating…") as progress:
                folds = space.study.answers(space.fit, "cross-validated", progress)
            text = BASIS_HELP[folds.basis].format(rows=plural(len(folds.rows), "training row"))
            st.metric(
                f"Cross-validated {measure.name}",
                measure.summary(folds),
                help=text,
                width="content",
            )
        guess = "commonest class" if answers.classes else "mean"
        st.metric(
            "Baseline",
            measure.text(measure.of(answers.without_model())),
            help=f"The same score for always answering the {guess} of the training rows.",
            width="content",
        )
        for name, size in sizes_of(space.fit.model).items():
            st.metric(name, f"{size:,}", width="content")
    markup.note(" ".join([_rows_sentence(space, answers), *notes]))
    if isinstance(tree, Tree) and len(tree) == 1 and tree.lines is None:
        root, fit = Node(tree), space.fit
        reason = why_leaf(root, space.study.search(fit, root), fit.trainer, fit.recipe.pruning)
        st.info(markup.markdown(f"The tree is a single leaf. {reason}"), icon=":material/info:")


def _rows_sentence(space: Workspace, answers: Answers) -> str:
    study, fit = space.study, space.fit
    parts = [f"Grown on {plural(len(fit.training_rows), 'row')}"]
    if len(fit.validation_rows):
        validation = study.answers(fit, "validation")
        score = f"validation {space.measure.name} {space.measure.summary(validation)}"
        if validation.classes:
            right = validation.confusion.trace()
            score += f", {count(right)}/{count(validation.weight.sum())} right"
        parts.append(f"validated on {len(fit.validation_rows):,} ({score})")
    if answers.basis == "test":
        parts.append(f"tested on {len(answers.rows):,} others")
    if answers.basis == "cross-validated":
        parts.append("scored by cross-validation")
    return ", ".join(parts) + "."
