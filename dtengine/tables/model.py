"""What the reader takes and returns: `ReadOptions`, and a `Table` with notes and questions."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral

import pandas as pd

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _, ngettext
from dtengine.tables.recipe import ColumnRecipe

KINDS = ("number", "category", "ordered", "date", "time", "duration")


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. None means: work it out."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None  # " " is any run of spaces and tabs
    header_row: int | None = None  # counted from 1; 0 means no header
    decimal: str | None = None
    missing: tuple[str, ...] | None = None  # an empty cell is always missing
    day_first: bool | None = None
    merge_spellings: bool = True
    kinds: tuple[tuple[str, str], ...] = ()
    orders: tuple[tuple[str, tuple[str, ...]], ...] = ()
    # Keep every row below the header, fill `Table.cells`, and type only the columns in `kinds`.
    as_written: bool = False
    year_first: bool | None = None  # for 24/01/05
    column_missing: tuple[tuple[str, tuple[str, ...]], ...] = ()  # for some, in place of `missing`
    recipes: tuple[tuple[str, ColumnRecipe], ...] = ()  # how these columns were read before
    rows_for_order: int = 0  # from which words such as low, medium and high are taken as ordered
    choice_lists: bool | None = None  # whether 1,2 is two choices in a survey, and not a number
    roles: tuple[tuple[str, str], ...] = ()  # class, weight, meta or ignore, as some files declare
    labels: tuple[tuple[str, str], ...] = ()  # what each column is, such as a survey's question
    # For a table that we wrote: below the first row, every row is data and every cell is a value.
    verbatim: bool = False
    sideways: bool | None = None  # whether each line of the file is a column of the table
    class_counts: tuple[str, ...] = ()  # columns that each count the rows of one class

    def __post_init__(self) -> None:
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise DataError(
                _("The separator must be one character, not {given}.", given=repr(self.separator))
            )
        if self.decimal not in (None, ".", ","):
            raise DataError(
                _('The decimal mark must be "." or ",", not {given}.', given=repr(self.decimal))
            )
        if not isinstance(row := self.header_row or 0, Integral) or int(row) < 0:
            raise DataError(_("The header row is counted from 1. Use 0 for a table without one."))
        for name, kind in self.kinds:
            if kind not in KINDS:
                raise DataError(
                    _(
                        "{name} cannot be of kind {kind}. Choose from {kinds}.",
                        name=quote(name),
                        kind=repr(kind),
                        kinds=", ".join(KINDS),
                    )
                )


@dataclass(frozen=True)
class Note:
    """Something the reader did, in plain text. A warning may have changed the table's meaning."""

    text: str
    warning: bool
    topic: str


@dataclass(frozen=True)
class Question:
    """An ambiguity, the ReadOptions field that settles it, and (label, value) choices."""

    text: str
    option: str
    choices: tuple[tuple[str, object], ...]


@dataclass(frozen=True, eq=False)
class Table:
    """A typed table. While a question is open, the frame follows its first choice."""

    frame: pd.DataFrame
    format: str
    sheets: tuple[str, ...]
    understood: ReadOptions
    notes: tuple[Note, ...]
    questions: tuple[Question, ...]
    cells: pd.DataFrame | None = None  # the text of every cell, if `as_written` asked for it
    # For columns of categories, how many cells such as NA were read as missing values.
    marked_missing: dict[str, int] = field(default_factory=dict)
    # The text of the frame's cells as the file has it, for handing rows back. Each call reads the
    # file again, since keeping the text would double the memory of every table.
    read_written: Callable[[], pd.DataFrame] = field(kw_only=True, repr=False)


@dataclass
class ReaderFindings:
    """What the stages of one reading have to report."""

    notes: list[Note] = field(default_factory=list)
    questions: dict[str, Question] = field(default_factory=dict)  # one for each option
    markers: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by column
    marked_missing: dict[str, int] = field(default_factory=dict)
    recipes: dict[str, ColumnRecipe] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)  # those that the file declares
    decimal: str | None = None
    day_first: bool | None = None

    def tell(self, topic: str, text: str) -> None:
        self.notes.append(Note(text, False, topic))

    def warn(self, topic: str, text: str) -> None:
        self.notes.append(Note(text, True, topic))

    def ask(self, option: str, text: str, *choices: tuple[str, object]) -> None:
        self.questions.setdefault(option, Question(text, option, choices))

    def add(self, other: "ReaderFindings") -> None:
        self.notes += other.notes
        for name, markers in other.markers.items():
            self.markers[name] |= markers
        self.marked_missing |= other.marked_missing
        self.recipes |= other.recipes
        self.decimal = self.decimal or other.decimal
        if self.day_first is None:
            self.day_first = other.day_first
        for option, question in other.questions.items():
            self.questions.setdefault(option, question)


def quote(text: str) -> str:
    """A name or cell as messages show it."""
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'


def listing(shown: list[str], count: int, separator: str = ", ") -> str:
    """The first few of `count` things."""
    listed, rest = separator.join(shown), count - len(shown)
    if not rest:
        return listed
    return ngettext("{listed} and {n} more", "{listed} and {n} more", rest, listed=listed)


def and_more(first: str, count: int) -> str:
    """The first of some cells, and the number of the others."""
    if count == 1:
        return first
    return ngettext("{first} (and {n} more)", "{first} (and {n} more)", count - 1, first=first)
