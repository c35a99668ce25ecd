"""A survey's answers to a question with several choices, such as 1,3, which look like numbers."""

import re

import numpy as np

from dtengine.runtime.language import _
from dtengine.tables.model import ReaderFindings, ReadOptions
from dtengine.tables.values.cells import MAX_CATEGORIES, Cells, matches

MAX_CHOICE = 30
CHOICE = f"({'|'.join(map(str, range(1, MAX_CHOICE + 1)))})"
LAST = f"({CHOICE}|66|77|88|9[6-9])"  # the usual codes for "other" and "don't know" come last
LIST = rf"^(0|({CHOICE}( ?[,;|，；、] ?| ))*{LAST}[,;]?)$"
PAIR = rf"^{CHOICE}[,，]{LAST}$"
# Where the table has decimal commas, a few numbers such as 1,3 and 2,4 are no reason to ask.
MIN_PAIRS_AMONG_DECIMAL_COMMAS = 6


def may_be_pairs(numbers: np.ndarray) -> bool:
    """A quick look at bare numbers that were read with a decimal comma."""
    first = numbers[:1_000][~np.isnan(numbers[:1_000])]
    are_short = (first >= 0) & (first < 100) & (first == first.round(2))
    return bool(are_short.all() and (numbers % 1 > 0).any())


def are_choice_lists(
    cells: Cells,
    known: np.ndarray,
    options: ReadOptions,
    decimal: str | None,
    findings: ReaderFindings,
) -> bool:
    """1,2,4 can only be a list. If none is longer than 1,2, which may be a number, this asks."""
    values = cells.values.filter(known)
    starts_with_digit = len(values) > 0 and values[0].as_py()[:1].isdigit()  # spares a search
    if not starts_with_digit or len(values) > MAX_CATEGORIES or not matches(values, LIST).all():
        return False
    is_list = known & matches(cells.values, r"\d\D+\d")
    is_pair = known & matches(cells.values, PAIR)
    lists = [[*map(int, re.findall(r"\d+", text))] for text in cells.texts(is_list)]
    if not lists or any(len(set(choices)) < len(choices) for choices in lists):
        return False  # nobody makes one choice twice, as in 2,2
    if (is_list & ~is_pair).any():
        return True
    if options.choice_lists is not None:
        return options.choice_lists
    if options.decimal is not None:
        return options.decimal == "."
    if {second for _first, second in lists} <= {5, 25}:
        return False  # halves and quarters
    if decimal == ",":
        singles = [int(text.rstrip(",;")) for text in cells.texts(known & ~is_list)]
        is_frequent = cells.count(is_pair) >= MIN_PAIRS_AMONG_DECIMAL_COMMAS
        if not (is_frequent and _could_be_choices(lists, singles)):
            return False
    example = cells.texts(is_pair)[0]
    findings.ask(
        "choice_lists",
        _(
            "{cell} can be read in two ways. Is it a list of choices or a number?",
            cell=cells.cite(is_pair),
        ),
        (
            _("A list: the choices {first} and {second}", first=lists[0][0], second=lists[0][1]),
            True,
        ),
        (_("A number: {number}", number=re.sub("[,，]", ".", example)), False),
    )
    return True


def _could_be_choices(pairs: list[list[int]], singles: list[int]) -> bool:
    """Choices are numbered from 1, and one that comes second also comes first or alone."""
    seconds, others = {second for _first, second in pairs}, {*singles, *(p[0] for p in pairs)}
    every = {choice for choice in seconds | others if choice <= MAX_CHOICE}
    is_dense = 2 * len(every) > max(every)
    are_rising = all(first < second for first, second in pairs)
    return is_dense and (are_rising or (len(pairs) > 2 and seconds <= others))
