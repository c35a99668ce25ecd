"""What is found out about a sheet before calamine allocates its whole rectangle.

A sheet's declared dimensions can be wrong, so the cells themselves are walked.
"""

from dataclasses import dataclass, field

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _, ngettext
from dtengine.tables import limits
from dtengine.tables.model import and_more, quote

# The first and the last cell, each as its row and column from 0.
Merge = tuple[tuple[int, int], tuple[int, int]]
LOCKED = N_("The workbook has a password. Remove it in Excel and save the file again.")


@dataclass
class Tally:
    """Cells of some kind: how many, and the address of the first."""

    count: int = 0
    first: str = ""

    def add(self, row: int, column: int, count: int = 1) -> None:
        self.first = self.first or address(row, column)
        self.count += count

    def __str__(self) -> str:
        return and_more(self.first, self.count)


@dataclass
class Extent:
    """The rectangle from A1 to the last value, and what calamine does not tell of the sheet."""

    sheet: str
    rows: int = 0
    columns: int = 0
    text: int = 0
    # In sheets that are loaded at once with this one. None if it is loaded piece by piece.
    cells_before: int | None = None
    uncalculated: Tally = field(default_factory=Tally)
    doubtful_zeros: Tally = field(default_factory=Tally)  # formulas that may be uncalculated
    code_widths: dict[int, int] = field(default_factory=dict)  # by column, from 0
    merges: list[Merge] = field(default_factory=list)

    def reach(self, row: int, column: int) -> None:
        if row <= self.rows and column <= self.columns:
            return
        self.rows, self.columns = max(self.rows, row), max(self.columns, column)
        limit = limits.excess(self.rows, self.columns, limits.SPARE_ROWS)
        if not limit and self.cells_before is not None and self._loaded > limits.MAX_UNPACKED_CELLS:
            limit = ngettext("{n} cell", "{n} cells", limits.MAX_UNPACKED_CELLS)
        if limit:
            raise DataError(
                _(
                    "Sheet {sheet} reaches cell {cell}, past the limit of {limit}. If that is a "
                    "stray cell, delete it or copy the table to a new workbook. Otherwise save it "
                    "as CSV, or keep fewer rows or columns.",
                    sheet=quote(self.sheet),
                    cell=address(row, column),
                    limit=limit,
                )
            )

    def add_text(self, length: int) -> None:
        """Text is stored once but loaded for each cell that shows it."""
        self.text += length
        limits.check_unpacked(self.text)

    def next_sheet(self, name: str) -> "Extent":
        """Of a workbook whose sheets are all loaded at once."""
        return Extent(name, text=self.text, cells_before=self._loaded)

    @property
    def _loaded(self) -> int:
        return (self.cells_before or 0) + self.rows * self.columns


def address(row: int, column: int) -> str:
    letters = ""
    while column:
        column, last = divmod(column - 1, 26)
        letters = chr(ord("A") + last) + letters
    return f"{letters}{row}"
