"""Two quiet offers beside the scores: a smaller tree, and a model that does far better."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dtengine.evaluate.metrics import Evaluation
from dtengine.runtime.language import N_, _
from dtengine.study import alternatives
from dtengine.study.alternatives import READABLE_LEAVES
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.state import Store
from dtengine.ui.shell.workspace import Workspace
from dtengine.ui.sidebar import settings

_TRIAL = N_(
    "See this tree beside gradient boosting. The score here is from a quick trial, which uses only "
    "a sample of a large training set."
)


def offer_fewer_leaves(space: Workspace) -> None:
    """Cross-validation chose the tree's size, so it is simplified only if the visitor asks."""
    if not alternatives.is_hard_to_read(space.fit):
        return
    cost = alternatives.cost_of_smaller_tree(space.setup, space.study, space.fit)
    choose, max_leaves = (
        settings.chooser(space.store, space.setup),
        space.fit.config.settings["max_leaves"],
    )
    meaning = _("Prune to at most {n} leaves, and see how the score changes.", n=READABLE_LEAVES)
    _offer(cost, _("Simplify"), partial(choose, max_leaves, READABLE_LEAVES), "simplify", meaning)


def offer_boosting(space: Workspace) -> Callable[[], None]:
    """Returns what is left to do once the rest of the page is drawn, so that no tree waits.

    After the first trial its result is known, and the line is drawn at once.
    """
    setup, study, fit, place = space.setup, space.study, space.fit, st.empty()
    if not alternatives.can_try_boosting(setup, study, fit):
        return lambda: None
    found: list[Evaluation] = space.memo.get("boosting trial", (), list)

    def show() -> None:
        if not found:
            found.append(alternatives.try_boosting(setup, study))
        if note := alternatives.boosting_note(setup, study, fit, found[0]):
            with place:
                _offer(
                    note,
                    _("Compare"),
                    partial(_open_comparison, space.store),
                    "boosting",
                    _(_TRIAL),
                )

    if not found:
        return show
    show()
    return lambda: None


def _open_comparison(store: Store) -> None:
    """Show the sidebar's tree and gradient boosting side by side."""
    models = frozenset({store.state.choices.algorithm, "gradient"})
    store.open_tab("compare")
    store.show(models=models, compare_mode="algorithms")


def _offer(text: str, label: str, action: Callable[[], None], name: str, meaning: str = "") -> None:
    with st.container(horizontal=True, vertical_alignment="center", width="content", gap="xsmall"):
        st.caption(markup.markdown(text), width="content")
        controls.button(label, action, name, help=meaning or None)
