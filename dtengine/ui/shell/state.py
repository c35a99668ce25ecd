"""Everything that a visitor has chosen about one table, as one immutable `State`.

The page is drawn from that value alone. A `Store` holds the current state and has the methods that
replace it. A `Field` connects one part of it to a widget in `controls.py`.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from dtengine.model.models import Model
from dtengine.store.link import AUTOMATIC, Link
from dtengine.store.view import Focus, View
from dtengine.study.advice import TEXTBOOK_ROWS
from dtengine.study.choices import Choices, StateValue
from dtengine.tables import ReadOptions, Table
from dtengine.ui.shell.sources import Source

# The tabs, sections and controls that no lesson needs, by their names in links.
FOR_ANALYSTS = {
    "segments",
    "export",
    "costs",
    "shuffled",
    "shap",
    "waterfall",
    "weight",
    "balanced",
    "by_rate",
    "monotone",
}


class Private(StateValue, frozen=True):
    """The part of the state that is not stored in links, and that Back does not change."""

    foci: dict[str, Focus | None] = {}  # of the pictures outside the Tree tab
    threshold: tuple[Any, Any] = (None, None)  # where one was typed, and its value
    cost_class: str | None = None
    # The cut-off or budget that each class last had, by target and class.
    cutoffs: dict[tuple[str, str | None], dict[str, float | None]] = {}
    predict: str = "row"
    row: dict[str, Any] = {}
    more_columns: frozenset[str] = frozenset()
    to_score: Source | None = None
    score_reading: ReadOptions = AUTOMATIC
    with_reasons: bool = False  # in a scored file
    reasons_for: str | None = None  # a class, in place of each row's own
    edited_column: str | None = None
    retyped: frozenset[str] = frozenset()  # the columns that the Data tab switched on or off
    missing_column: str | None = None
    moved_value: str | None = None
    tab_before_export: str = "tree"
    wants_link: bool = False
    form: str = "text"
    sql_table: str = ""
    dialect: str = "sqlite"
    sql_surrogates: bool = True
    student: str = ""  # the name on an exercise that is handed in


class State(StateValue, frozen=True):
    reading: ReadOptions = AUTOMATIC  # the corrections
    choices: Choices = Choices()
    view: View = View()
    private: Private = Private()

    @property
    def link(self) -> Link:
        """Without its table."""
        return Link(reading=self.reading, choices=self.choices, view=self.view)

    @property
    def read_options(self) -> ReadOptions:
        """The options for the reader. An order of values applies only to an ordered column."""
        kinds = dict(self.reading.kinds)
        orders = [each for each in self.reading.orders if kinds.get(each[0]) in (None, "ordered")]
        return replace(self.reading, orders=tuple(orders), rows_for_order=TEXTBOOK_ROWS)


class Field(NamedTuple):
    """What a control shows, and what it calls when the visitor changes it."""

    name: str
    value: Any
    change: Callable[[Any], None]


class Store:
    """A source and its state. Every change starts from the state as it is by then."""

    def __init__(self, source: Source) -> None:
        self.source, self.state = source, State()
        self.was_clicked = False  # on a node of its tree
        self.sheets: tuple[str, ...] = ()  # kept, since a sheet that is refused names no others
        self._usual_sheet: str | None = None
        self._other_sheets: dict[str | None, State] = {}

    @property
    def key(self) -> tuple[str, str | None]:
        return self.source.key, self.state.reading.sheet

    def hides(self, name: str) -> bool:
        """Whether an open lesson hides this tab or section. It never hides one that is open."""
        view = self.state.view
        is_open = name == view.tab or name in view.sections
        return self.source.lesson is not None and name in FOR_ANALYSTS and not is_open

    def show(self, **changes: Any) -> None:
        if "focus" in changes:  # a candidate belongs to one column at one node
            changes.setdefault("candidate", None)
        self.state = self.state.but(view=self.state.view.but(**changes))

    def note(self, **changes: Any) -> None:
        self.state = self.state.but(private=self.state.private.but(**changes))

    def view_field(self, name: str) -> Field:
        return Field(name, getattr(self.state.view, name), lambda v: self.show(**{name: v}))

    def private_field(self, name: str) -> Field:
        return Field(name, getattr(self.state.private, name), lambda v: self.note(**{name: v}))

    def focus_of(self, place: str) -> Focus | None:
        return self.state.view.focus if place == "tree" else self.state.private.foci.get(place)

    def set_focus(self, place: str, focus: Focus | None) -> None:
        self.was_clicked |= focus is not None and focus.selected is not None
        if place == "tree":
            self.show(focus=focus)
        else:
            self.note(foci=self.state.private.foci | {place: focus})

    def member_of(self, model: Model) -> int:
        """The index of the tree that is open."""
        return min(max(self.state.view.member, 1), len(model.trees)) - 1

    def choose(self, change: Callable[[Choices], Choices], regrows: bool = True) -> None:
        self.state = self.state.but(choices=change(self.state.choices))
        if regrows:  # the ids would name other nodes
            self.show(focus=None)
            self.note(foci={})

    def correct(self, tab: str = "", **changes: Any) -> None:
        """Change how the file is read. `tab` stays open even if other tabs come or go."""
        self.open_tab(tab or self.state.view.tab)
        self.state = self.state.but(reading=replace(self.state.reading, **changes))
        # A link's starting settings were for the table as it was read before.
        self.choose(lambda choices: choices.but(starts=None))

    def restore(self, link: Link) -> None:
        if link.reading.sheet != self.state.reading.sheet:
            self.open_sheet(link.reading.sheet)
        ours, theirs = (
            c.but(starts=None, guesses=None) for c in (self.state.choices, link.choices)
        )
        self.choose(lambda choices: link.choices, regrows=ours != theirs)
        self.state = self.state.but(reading=link.reading, view=link.view)

    def open_tab(self, tab: str) -> None:
        if tab != self.state.view.tab:  # a link made in Export opens where the visitor was before
            self.note(wants_link=False, tab_before_export=self.state.view.tab)
            self.show(tab=tab)

    def remember_sheets(self, table: Table) -> None:
        self.sheets = table.sheets
        if self.state.reading.sheet is None:
            self._usual_sheet = table.understood.sheet

    @property
    def sheet(self) -> str | None:
        return self.state.reading.sheet or self._usual_sheet

    def open_sheet(self, wanted: str | None) -> None:
        """Switch sheets. Each has its own state, and the default sheet's is stored under None."""
        tab, self._other_sheets[self.state.reading.sheet] = self.state.view.tab, self.state
        wanted = None if wanted == self._usual_sheet else wanted
        self.state = self._other_sheets.pop(wanted, State(ReadOptions(sheet=wanted)))
        self.open_tab(tab)
