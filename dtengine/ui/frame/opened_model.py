"""The page for an uploaded model file.

A model file does not contain its training table, so only the Tree, Predict and Export tabs are
shown, without scores.
"""

from functools import partial
from typing import Any

import streamlit as st

from dtengine.estimators.saving import from_json
from dtengine.model.scorecard import Scorecard
from dtengine.model.targets import Classes
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _, count
from dtengine.runtime.memo import Memo
from dtengine.store.model_file import names_our_format
from dtengine.ui.frame import headline
from dtengine.ui.parts import canvas, card
from dtengine.ui.shell import markup, visit
from dtengine.ui.shell.page import Tabs
from dtengine.ui.shell.sources import room_to_read
from dtengine.ui.shell.state import Store
from dtengine.ui.tabs.export import export_tab
from dtengine.ui.tabs.predict import predict_tab
from dtengine.ui.tabs.tree import family_views, node_panel


def open_tabs(store: Store, status: Any) -> Tabs:
    here, source = visit.current(), store.source

    def read() -> tuple[Any, Memo]:
        if isinstance(source.content, bytes) and not names_our_format(source.content):
            raise DataError(
                _(
                    "This JSON file is not a model that dtengine saved. If it holds a table, save "
                    "that as CSV or .xlsx, and upload it again."
                )
            )
        with room_to_read(source):
            return from_json(source.content), Memo()

    estimator, memo = here.memo.get("table", (source.key, here.language), read)
    note = _(
        "{algorithm}, predicting {target}. To see scores and the reasons for splits, upload its "
        "training table.",
        algorithm=_(estimator.preset.title),
        target=estimator.model_.target.name,
    )
    with status:
        with st.container(horizontal=True, key="headline"):
            headline.show_sizes(estimator.model_)
        markup.notices("", note)
    return {
        "tree": (_("Tree"), partial(_show_tree, store, estimator)),
        "predict": (_("Predict"), partial(_show_predict, store, memo, estimator)),
        "export": (_("Export"), partial(export_tab.show_forms, store, memo, estimator)),
    }


def _show_predict(store: Store, memo: Memo, estimator: Any) -> None:
    monitor, family = estimator.monitor_, estimator.preset.family
    predict_tab.show_for(store, memo, monitor, family, lambda: estimator.feature_importances_)


def _show_tree(store: Store, estimator: Any) -> None:
    if isinstance(estimator.model_, Scorecard):
        card.show(estimator.model_)
        return
    member = family_views.show(store, estimator.model_, estimator.preset.family)
    picture = canvas.Canvas(store, "tree", estimator.model_.trees[member])
    node = picture.node(picture.focus.selected)
    left, panel = st.columns([0.68, 0.32], gap="medium")
    with left:
        picture.show([node])
    with panel:
        node_panel.introduce(node)
        if isinstance(node.tree.target, Classes):
            counts = zip(node.tree.target.names, node.counts, strict=True)
            rows = [[name, count(weight)] for name, weight in counts if weight]
            heading = _("Weight in training") if node.tree.is_weighted else _("In training")
            markup.table([_("Class"), heading], rows)
        node_panel.show_folding(node, picture)
