"""Notes that people type into single cells below a table, wherever there is room."""

from collections.abc import Callable

from dtengine.tables.layout.header import Row, Sample, count_filled, is_word

MIN_NOTE_LENGTH = 4  # a shorter word among numbers may be a stray value


def count_note_rows(tail: list[Row], sample: Sample, is_footer: Callable[[int], bool]) -> int:
    """How many of the last rows are notes. `is_footer` knows totals and footnotes, by position.

    A row with one cell may be data with many missing values, so a note has to be unlike its
    column. One such row could be a new category, but several in different columns are not.
    """
    full_rows = [row for row in sample.rows if count_filled(row) > 1]
    columns = [[cell for cell in column if cell] for column in zip(*full_rows, strict=True)]
    if not columns:
        return 0

    def is_note(position: int, cell: str) -> bool:
        if not (column := columns[position]):
            return True  # it is beside the table
        if position in sample.figures:
            return is_word(cell) and len(cell) >= MIN_NOTE_LENGTH and cell not in column
        return len(cell.split()) > max(len(value.split()) for value in column) + 1

    def is_unlike(position: int, cell: str) -> bool:
        column = columns[position]
        has_few_values = 2 * len(set(column[1:])) <= len(column)  # below its name
        return cell not in column and (
            is_word(cell) if position in sample.figures else has_few_values
        )

    cells: dict[int, tuple[int, str]] = {}  # the only cell of each row, from the bottom up
    start = len(tail)
    while start and (count_filled(tail[start - 1]) == 1 or is_footer(start - 1)):
        start -= 1
        if count_filled(tail[start]) == 1:
            cells[start] = next((p, cell) for p, cell in enumerate(tail[start]) if cell)
    notes = {index for index, cell in cells.items() if is_note(*cell)}
    notes |= {index for index in range(start, len(tail)) if is_footer(index)}
    unlike = {index for index, cell in cells.items() if is_unlike(*cell)}
    if len({cells[index][0] for index in (unlike | notes) & cells.keys()}) > 1:
        notes |= unlike
    # A date or a figure may stand among the notes, but not rows of data below one odd cell.
    for first in sorted(notes):
        if 2 * sum(index >= first for index in notes) >= len(tail) - first:
            return len(tail) - first
    return 0
