"""Details of an export between the header and the data, as statistics offices write them.

Title,Output index
Unit,%
Published,19-02-2024
Remarks,
1960,0.5
"""

import re

from dtengine.tables.layout.header import Sample, is_word

MAX_DETAILS = 20
NUMBER = re.compile(r"\W*\d[\d.,' ]*([eE][+-]?\d+)?\W*")  # unlike a date, which a detail may be
MIN_WORDS_BELOW_NAMES = 4


def after_details(sample: Sample, first: int) -> int:
    """The first row of data, given the first row that is not part of the header."""
    value_columns = [position for position in sample.figures if position]
    # Below the details come periods such as 1960 or 1960 Q1, among which a word stands out.
    lower = sample.rows[len(sample.rows) // 2 :]
    labels_are_figures = 0 in sample.figures or all(row[0][:1].isdigit() for row in lower[-5:])
    if not sample.figures:
        return first

    def has_number(index: int) -> bool:
        return any(NUMBER.fullmatch(sample.rows[index][position]) for position in value_columns)

    def is_detail(index: int) -> bool:
        label = sample.rows[index][0]
        is_new = all(row[0] != label for row in sample.rows[index + 1 :])
        is_name = is_word(label) and not label[0].isdigit()
        return is_name and is_new and (labels_are_figures or not has_number(index))

    end = first
    while end < min(first + MAX_DETAILS, len(sample.rows) // 2 + 5, len(sample.rows) - 2):
        if not is_detail(end):
            break
        end += 1
    details = range(first, end)
    n_worded = sum(any(is_word(sample.rows[i][p]) for p in value_columns) for i in details)
    if labels_are_figures:
        # A row of data with a stray label still has its numbers.
        n_without_numbers = sum(not has_number(index) for index in details)
        is_block = len(details) > 1 and 2 * n_without_numbers > len(details) and n_worded > 0
    else:
        is_block = n_worded >= MIN_WORDS_BELOW_NAMES and has_number(end)
    return end if is_block else first
