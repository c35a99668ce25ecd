"""The Data tab's controls for which texts, such as "NA", mean a missing value in each column."""

from collections.abc import Iterable
from functools import partial

from dtengine.model.wording import category_list
from dtengine.runtime.language import _, ngettext
from dtengine.tables import Table
from dtengine.ui.shell import controls, doubts
from dtengine.ui.shell.state import Field, Store

USUAL_MARKERS = ("?", "-", "NA", "n/a", "None", "-999")


def _markers(store: Store, table: Table) -> dict[str, tuple[str, ...]]:
    """Each column's markers: those that the reader found, unless the visitor changed them."""
    reading, met = store.state.reading, dict(table.understood.column_missing)
    given = dict(reading.column_missing)
    return {name: given.get(name, reading.missing or met[name]) for name in met}


def _change(
    store: Store, table: Table, names: Iterable[str], add: set[str], drop: set[str]
) -> None:
    now, given = _markers(store, table), dict(store.state.reading.column_missing)
    for name in names:
        if (markers := (set(now[name]) | add) - drop) != set(now[name]):
            given[name] = tuple(sorted(markers))
    store.correct(column_missing=tuple(given.items()))


def show_markers(store: Store, table: Table) -> None:
    places = {None: _("Any column")} | {name: name for name in table.frame}
    column = controls.among(store.private_field("missing_column"), places).value

    def shown() -> tuple[list[str], set[str]]:
        names = list(table.frame) if column is None else [column]
        return names, set().union(*map(_markers(store, table).__getitem__, names))

    def change(picked: list[str]) -> None:
        names, before = shown()
        store.open_tab("data")
        _change(store, table, names, set(picked) - before, before - set(picked))

    controls.several(
        _("Cells that mean a missing value"),
        Field("missing_markers", markers := sorted(shown()[1]), change),
        [*markers, *USUAL_MARKERS],
        accept_new_options=True,
        placeholder=_("Only empty cells"),
        width=330,
        select_all=False,
    )
    controls.select(_("In"), store.private_field("missing_column"), places, width=165)


def offer_as_categories(store: Store, table: Table, used: Iterable[str], most: int) -> None:
    """Offer to read a marker as a category: "NA" may mean "no garage", but "?" never does."""
    given, met = dict(store.state.reading.column_missing), dict(table.understood.column_missing)
    doubted = [n for n in used if n in table.marked_missing and n not in given and met[n] != ("?",)]
    for name in sorted(doubted, key=table.marked_missing.__getitem__, reverse=True)[:most]:
        text = ngettext(
            "In {column}, {n} cell with {markers} was read as a missing value.",
            "In {column}, {n} cells with {markers} were read as missing values.",
            table.marked_missing[name],
            column=name,
            markers=category_list(met[name]),
        )
        keep = partial(_change, store, table, [name], set(), set(met[name]) - {"?"})
        doubts.offer(text, _("It is a category"), keep, f"category_{name}")
