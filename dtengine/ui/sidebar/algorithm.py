"""The sidebar's third part: the algorithm."""

import streamlit as st

from dtengine.learn.presets import CLASSICS, PRESETS, USUAL_ALGORITHM
from dtengine.runtime.language import _
from dtengine.study.setup import Setup
from dtengine.study.starts import in_force
from dtengine.ui.shell import controls
from dtengine.ui.shell.state import Field, Store
from dtengine.ui.sidebar import constraints, settings


def show(store: Store, setup: Setup) -> None:
    titles = {name: _(PRESETS[name].title) for name in setup.algorithms}
    classics = {name: title for name, title in titles.items() if name in CLASSICS}
    others = {name: title for name, title in titles.items() if name not in CLASSICS}

    def change(name: str | None) -> None:
        store.choose(lambda choices: choices.but(algorithm=name or USUAL_ALGORITHM))

    st.subheader(_("Algorithm"), anchor=False, help=_summaries(classics))
    controls.segments(
        _("Algorithm"),
        Field("algorithm", setup.algorithm, change),
        classics,
        required=setup.algorithm in classics,
        width="stretch",
    )

    def show_more() -> None:
        field, offered = Field("other_model", setup.algorithm, change), {None: _("None")} | others
        controls.select(_("Another model"), field, offered, help=_summaries(others))
        config = setup.config()
        for setting in in_force(config):
            if setting.place == "algorithm":
                settings.show(store, setup, setting, config, config.value(setting.name))
        if store.state.choices.about(setup.target).monotone or not store.hides("monotone"):
            constraints.show(store, setup)

    controls.folded(store, _("More models and settings"), show_more, setup.algorithm in others)


def _summaries(titles: dict[str, str]) -> str:
    return "\n\n".join(f"**{title}**: {_(PRESETS[name].summary)}" for name, title in titles.items())
