"""The list of tabs, and the two other pages that can take their place.

Each is imported when it is first shown, because some need libraries that take seconds to load. The
imports are written out, so that mypy and import-linter can follow them.
"""

from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any

from dtengine.runtime.language import _
from dtengine.study.setup import Setup
from dtengine.ui.shell.page import Tabs, show_tabs
from dtengine.ui.shell.sources import Reading
from dtengine.ui.shell.state import Store
from dtengine.ui.shell.workspace import Workspace

# Two visitors' threads that import one package from different ends can each see half of it.
_importing = Lock()


def of_table(
    store: Store,
    reading: Reading,
    setup: Setup | None,
    space: Workspace | None,
    surround: Callable[[], object],
) -> Tabs:
    """Without a model there is only the Data tab, in which the table can be corrected."""
    data = {"data": (_("Data"), partial(_data, store, reading, setup))}
    if space is None:
        return data
    return {
        "tree": (_("Tree"), partial(_tree, space, surround)),
        "compare": (_("Compare"), partial(_compare, space)),
        "pruning": (_("Pruning"), partial(_pruning, space)),
        "evaluate": (_("Evaluate"), partial(_evaluate, space)),
        "segments": (_("Segments"), partial(_segments, space)),
        "predict": (_("Predict"), partial(_predict, space)),
        **data,
        "export": (_("Export"), partial(_export, space)),
    }


def show_practice(store: Store) -> None:
    with _importing:
        from dtengine.ui.practice import page
    page.show(store)


def show_opened_model(store: Store, status: Any) -> None:
    with _importing:
        from dtengine.ui.frame import opened_model
    show_tabs(store, opened_model.open_tabs(store, status))


def _data(store: Store, reading: Reading, setup: Setup | None) -> None:
    with _importing:
        from dtengine.ui.tabs.data import data_tab
    data_tab.show(store, reading, setup)


def _tree(space: Workspace, surround: Callable[[], object]) -> None:
    with _importing:
        from dtengine.ui.tabs.tree import tree_tab
    tree_tab.show(space, surround)


def _compare(space: Workspace) -> None:
    with _importing:
        from dtengine.ui.tabs.compare import compare_tab
    compare_tab.show(space)


def _pruning(space: Workspace) -> None:
    with _importing:
        from dtengine.ui.tabs.pruning import pruning_tab
    pruning_tab.show(space)


def _evaluate(space: Workspace) -> None:
    with _importing:
        from dtengine.ui.tabs.evaluate import evaluate_tab
    evaluate_tab.show(space)


def _segments(space: Workspace) -> None:
    with _importing:
        from dtengine.ui.tabs.segments import segments_tab
    segments_tab.show(space)


def _predict(space: Workspace) -> None:
    with _importing:
        from dtengine.ui.tabs.predict import predict_tab
    predict_tab.show(space)


def _export(space: Workspace) -> None:
    with _importing:
        from dtengine.ui.tabs.export import export_tab
    export_tab.show(space)
