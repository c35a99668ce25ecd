"""Finds the header and the first row of data, by judging a sample of the first rows.

A "figure" here is a cell that looks like a number or a date. Names are seldom figures and seldom
occur again in their column, which is most of the evidence that `Sample` uses.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high

from dtengine.runtime.language import N_
from dtengine.tables.values.cells import DASHES, NUMBER_MISSING

Row = list[str]
# Numbers and dates, loosely: enough to tell a value from a name.
FIGURE = re.compile(
    r"[\W_]*\d[\d\W_]*([eET][+-]?\d[\d\W]*Z?|[元岁]|[年月][\d年月日]*| [^\W\d]{1,3})?"
    r"|\d\d?[ -][A-Za-z]{3,9}[ -]\d{2,4}"
)
UNIT = re.compile(
    r"[(\[（].*[)\]）]|[^\w#?]+|[°µμ].*|[a-z]{1,4}/[a-z\d²³]{1,4}|[kcmn]?[gml][²³23]?|units?"
    r"|m?s|sec|min|hr?|y|yrs?|years|days|lbs?|ft|in|mph|mmhg|bpm|ppm|usd|eur|cny|pcs|count"
    r"|单位|[万亿]?元|岁|[厘毫千]?[米克]|公斤",
    re.IGNORECASE,
)
# How a book's caption starts. Where spaces separate the cells, its words can pass for names.
CAPTION = re.compile(
    r"((table|tab\.|figure|fig\.|exercise|example|problem)\t|(表|图|例|习题)\t?)"
    r"\d+([.-]\d+)*[.:：]?\t[^\W\d]",
    re.IGNORECASE,
)
# Below the names, Orange's files have a row of types and a row of roles.
ORANGE_TYPE = re.compile(r"[cdst]|continuous|discrete|string|time")
ORANGE_ROLE = re.compile(r"(class|meta|ignore|weight)( \S+=.*)?|")


@dataclass(frozen=True)
class Top:
    """Positions among the rows that are not blank."""

    header: int | None
    first_data: int
    name_rows: int = 1  # rows between these and the data hold units, types or descriptions


class Sample:
    """The first rows that are not blank, and the columns in which they hold numbers or dates."""

    def __init__(self, rows: list[Row], numbers: list[int]) -> None:
        self.rows = rows
        self.numbers = numbers
        self.usual_length = median_high(map(_length, rows))
        self.n_captions = int(_starts_with_caption(rows))
        table = rows[self.n_captions :]
        self.width = max(count_filled(row) for row in table if not self._has_slipped(row))
        lower = rows[len(rows) // 2 :]
        self.used_columns = sum(map(any, zip(*lower, strict=True)))
        self.figures = [
            position
            for position, column in enumerate(zip(*lower, strict=True))
            if _mostly_figures(column)
        ]

    def find_top(self, header: int | None = None) -> Top:
        """Find the header, or take the given one."""
        if roles := self.orange_roles():
            return Top(0, 3 if any(roles) else 2)
        if header is None:
            start = self._first_wide_row()
            header = self._best_header(start)
            if not self._is_header(header):
                return self._top_without_header(start)
            repeats = _count_names(self.rows[header]) < count_filled(self.rows[header])
            if header and repeats and self._names_groups(header - 1):
                header -= 1
        name_rows = 2 if self._names_groups(header) else 1
        below = header + name_rows
        while below < min(header + 4, len(self.rows) - 1) and self._is_subhead(below):
            below += 1
        return Top(header, below, name_rows)

    def orange_roles(self) -> Row:
        if len(self.rows) < 4 or not all(self.rows[0]):
            return []
        types, roles = self.rows[1:3]
        if self.numbers[:3] == [1, 2, 4] and all(map(ORANGE_TYPE.fullmatch, types)):
            return [""] * len(types)  # the row of roles is blank
        is_typed = all(ORANGE_TYPE.fullmatch(cell) or " " in cell for cell in types if cell)
        return roles if is_typed and all(map(ORANGE_ROLE.fullmatch, roles)) else []

    def _has_slipped(self, row: Row) -> bool:
        """Whether a row is too long, and its cells fit their columns if counted from the right."""
        if (shift := _length(row) - self.usual_length) <= 0:
            return False
        columns = zip(*(other for other in self.rows if other != row), strict=True)
        return any(
            cell in column or (FIGURE.fullmatch(cell) and _mostly_figures(column))
            for cell, column in zip(row[shift:], columns, strict=False)
            if cell
        )

    def _names_groups(self, index: int) -> bool:
        """Whether a row's names span several columns, which the next row tells apart."""
        if len(self.rows) < index + 3 or count_filled(upper := self.rows[index]) < 2:
            return False
        spans = spanned(upper, self.rows[index + 1])
        alone = [new for p, new in self._new_words(index + 1).items() if p not in spans]
        has_names = all(alone) and bool(alone or self._words(index + 1))
        return bool(spans) and has_names and not self._has_values(index + 1)

    def _new_words(self, index: int) -> dict[int, bool]:
        """For each of a row's cells over a column of categories, whether it is none of them."""
        columns = enumerate(zip(*self.rows[index + 3 :], strict=True))  # below any further names
        few = (p for p, column in columns if 3 * len(set(column)) <= len(column))
        row, others = self.rows[index], self._other_rows(index)
        return {p: all(o[p] != row[p] for o in others) for p in few if is_word(row[p])}

    def _has_values(self, index: int) -> bool:
        row = self.rows[index]
        return any(FIGURE.fullmatch(row[p]) for p in self.figures) or self._has_slipped(row)

    def _first_wide_row(self) -> int:
        for index, row in enumerate(self.rows[self.n_captions :], self.n_captions):
            remark = row[0].startswith("# ") and not self._holds_names_for_all(index)
            label = self._is_label(index) and count_filled(row) <= 2
            if 2 * count_filled(row) > self.width and not remark and not label:
                return index
        return 0

    def _holds_names_for_all(self, index: int) -> bool:
        below = self.rows[index + 1 : index + 2]
        full = count_filled(self.rows[index]) == self.width
        return full and bool(below) and not below[0][0].startswith("#") and self._is_data(index + 1)

    def _best_header(self, start: int) -> int:
        """Pass over titles, export details and group names that are as wide as the table."""
        best, data_rows = start, int(self._is_data(start))
        for index in range(start + 1, min(start + 20, len(self.rows) - 1)):
            if self._outranks(index, best):
                best, data_rows = index, 0
            elif self._is_data(index) and count_filled(self.rows[index]) == self.width:
                data_rows += 1
                if data_rows > 1:
                    break
        return best

    def _outranks(self, index: int, best: int) -> bool:
        """Whether a row is a better header than the best one above it."""
        row, rival = self.rows[index], self.rows[best]
        before, here, after = self.numbers[index - 1 : index + 2]
        starts_block = here > before + 1 and after == here + 1
        names, rival_names = _count_names(row), min(_count_names(rival), self.used_columns)
        if names < rival_names or self._recurring_share(index) > 0.25 or self._has_slipped(row):
            return False
        if not self.figures:
            fuller = names > rival_names + 1 and index == best + 1
            return (fuller or starts_block) and self._recurring_share(index + 1) > 0
        completes = any(cell and not name for cell, name in zip(row, rival, strict=True))
        fuller = (names > _count_names(rival) or completes) and not self._is_units(index)
        return (fuller or starts_block) and self._has_only_names(index)

    def doubtful_row(self, first_data: int) -> int | None:
        """In a table of a few recurring words, an early row whose words are all new."""
        lower = self.rows[first_data + 5 :]
        if self.figures or self.width < 2 or len(lower) < 5:
            return None
        if any(len(set(column)) > len(lower) / 2 for column in zip(*lower, strict=True)):
            return None
        early = reversed(range(first_data, first_data + 5))
        unique = (index for index in early if self.rows.count(self.rows[index]) == 1)
        return next((index for index in unique if self._recurring_share(index) == 0), None)

    def doubt_about(self, top: Top) -> str | None:
        """What to say if the table's first row might be a header, or might not be."""
        if top.header is None:
            if self.figures or self._recurring_share(top.first_data) == 1:
                return None
            return N_(
                "The table starts with {row}, which was read as data. "
                "If it holds the names, choose it as the header row."
            )
        n_figures = sum(bool(FIGURE.fullmatch(cell)) for cell in self.rows[top.header])
        if (
            2 * n_figures > self.width
            and self._words(top.header)
            and not self._is_numbered_header(top.header)
        ):
            return N_(
                "The table starts with {row}, which was read as the header. "
                "If it is data, set the header row to 0."
            )
        return None

    def _has_only_names(self, index: int) -> bool:
        return not self._has_values(index) and 2 * len(self._words(index)) > len(self.figures)

    def _is_subhead(self, index: int) -> bool:
        """Whether a row has words in place of its values. One word may be a stray cell."""
        if self._is_units(index) or (len(self.figures) > 1 and self._has_only_names(index)):
            return True
        new = self._new_words(index)
        n_words = len(self._words(index)) + len(new.keys() - self.figures)
        return (
            bool(self.figures) and not self._has_values(index) and all(new.values()) and n_words > 1
        )

    def _is_header(self, index: int) -> bool:
        if len(self.rows) == index + 1 and not self.figures:
            return True
        words = self._words(index)
        if 2 * len(words) >= len(self.figures) > 0 or self._is_numbered_header(index):
            return True
        if self._has_values(index):
            verdicts = self._new_categories(index)
            if verdicts and (all(verdicts) or not any(verdicts)):
                return all(verdicts)
            return bool(words)
        share, n_new = self._recurring_share(index), sum(self._new_categories(index))
        return bool(words) or share < 0.5 or 2 * n_new >= self.width

    def _is_numbered_header(self, index: int) -> bool:
        """Whether the row counts its columns: 2019, 2020, 2021 or 0, 1, 2."""
        cells = [(p, self.rows[index][p]) for p in self.figures if self.rows[index][p]]
        if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 5 for _, cell in cells):
            return False
        values = [int(cell) for _, cell in cells]
        steps = {after - before for before, after in pairwise(values)}
        if len(steps) > 1 or steps == {0}:
            return False
        below = [row[p] for row in self.rows[index + 1 : index + 20] for p, _ in cells if row[p]]
        if min(values) >= 1900 and max(values) <= 2100:
            return not any(re.fullmatch(r"(19|20)\d\d", cell) for cell in below[: len(cells)])
        fractions = 2 * sum(not cell.lstrip("-").isdecimal() for cell in below) > len(below)
        from_zero = values[:3] == [0, 1, 2] and any(len(cell) > 2 for cell in below)
        return from_zero or (fractions and len(values) > 2)

    def _new_categories(self, index: int) -> list[bool]:
        """For each column of a few recurring words, whether the row has a new word over it."""
        below = self.rows[index + 1 :]
        verdicts = []
        for position, cell in enumerate(self.rows[index]):
            counts = Counter(row[position] for row in below if row[position])
            if position not in self.figures and counts and min(counts.values()) >= 5:
                verdicts.append(is_word(cell) and cell not in counts)
        return verdicts

    def _top_without_header(self, start: int) -> Top:
        top = self.n_captions
        while start > top and self._is_data(start - 1) and not self._is_label(start - 1):
            start -= 1  # rows with many missing values are data too
        if start > top:
            above = self.rows[start - 1]
            if len(self._words(start - 1)) > 1 or (not above[0] and all(above[1:])):
                return Top(start - 1, start)  # a header that leaves many names blank
        return Top(None, start)

    def _is_label(self, index: int) -> bool:
        return self.rows[index][0].endswith((":", "："))

    def _is_data(self, index: int) -> bool:
        if not self.figures:
            return self._recurring_share(index) >= 0.5
        return self._has_values(index) and not self._words(index)

    def _is_units(self, index: int) -> bool:
        """Whether a row has no number, and a unit over at least half of the numeric columns."""
        if self.figures and set(self.rows[index]) <= {"", *DASHES}:
            return True  # a dash stands for "no unit"
        words = [cell for p in self.figures if is_word(cell := self.rows[index][p])]
        if not words or self._has_values(index):
            return False
        return 2 * sum(bool(UNIT.fullmatch(word)) for word in words) >= len(words)

    def _words(self, index: int) -> list[str]:
        """A row's words in numeric columns, unless those columns use them as values."""
        row = self.rows[index]
        others = self._other_rows(index)[1:]  # the next row may be the header's second half
        return [
            row[position]
            for position in self.figures
            if is_word(row[position]) and all(other[position] != row[position] for other in others)
        ]

    def _recurring_share(self, index: int) -> float:
        """The share of a row's cells that occur again in their columns, as names do not."""
        others = self._other_rows(index)
        cells = [(position, cell) for position, cell in enumerate(self.rows[index]) if cell]
        return sum(any(row[p] == cell for row in others) for p, cell in cells) / len(cells)

    def _other_rows(self, index: int) -> list[Row]:
        """The rows below, without duplicates of this one: joined files repeat their header."""
        return [row for row in self.rows[index + 1 :] if row != self.rows[index]]


def sample_height(width: int) -> int:
    return 120 if width <= 500 else 40


def count_filled(row: Row) -> int:
    return sum(map(bool, row))


def spanned(upper: Row, lower: Row) -> dict[int, str]:
    """Names such as "Channel: Email", for the columns that share one name in the upper row."""
    names: dict[int, str] = {}
    start = 0
    for position, (name, part) in enumerate(zip(upper, lower, strict=True)):
        if name:
            start = position
        elif part and upper[start] and lower[start]:
            names |= {p: f"{upper[start]}: {lower[p]}" for p in (start, position)}
    return names


def _starts_with_caption(rows: list[Row]) -> bool:
    """Whether the first row is like "Table 3.2 Training examples", and no other row or name is."""
    first, *others = rows
    if len(others) < 2 or not CAPTION.match("\t".join(first)):
        return False
    word = re.sub(r"\d.*", "", first[0])
    is_recurring = sum(cell.startswith(word) for cell in (*first, others[1][0])) > 1
    return not is_recurring


def _length(row: Row) -> int:
    return max(position for position, cell in enumerate(row, start=1) if cell)


def _count_names(row: Row) -> int:
    return len(set(row) - {""})


def is_word(cell: str) -> bool:
    return cell.lower() not in NUMBER_MISSING and not FIGURE.fullmatch(cell)


def _mostly_figures(column: tuple[str, ...]) -> bool:
    known = [cell for cell in column if cell.lower() not in NUMBER_MISSING]
    return 2 * sum(bool(FIGURE.fullmatch(cell)) for cell in known) > len(known)
