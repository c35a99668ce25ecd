"""A scorecard as plain text: its points in columns, each line's condition, and how to add up."""

from unicodedata import east_asian_width

from dtengine.evaluate.results.card_table import card_table
from dtengine.model.scorecard import Scorecard


def card_lines(card: Scorecard) -> list[str]:
    """The condition comes last, so that the numbers line up whatever its length."""
    table = card_table(card)
    rows = [table.titles, *table.texts]
    sizes = [max(_n_spaces(row[place]) for row in rows) for place in range(len(rows[0]))]

    def written(row: list[str]) -> str:
        numbers = zip(row[1:], sizes[1:], strict=True)
        return "  ".join(
            [*(" " * (size - _n_spaces(cell)) + cell for cell, size in numbers), row[0]]
        )

    return [*map(written, rows), "", card.combination, card.missing_text]


def _n_spaces(text: str) -> int:
    """A Chinese character is as wide as two spaces."""
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
