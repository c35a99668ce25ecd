"""Guesses the separator of a text file from its first lines, for `delimited`."""

import csv
import re
from collections import Counter
from statistics import mode

from dtengine.tables.units import KNOWN, plain_unit

# In order of preference: commas, spaces and 、 are the most likely to stand inside a value.
SEPARATORS = "\t;|,，； 、"
ESCAPE = re.compile(r'\\\\|\\"(?![,;|\t\r\n])')  # but not the end of "C:\"
SAMPLE_LINES = 200
SAMPLE_BYTES = 400_000


def find_separator(data: bytes) -> str:
    """The separator that gives the most rows the same number of cells."""
    lines = _first_lines(data)
    if len(lines) > 1 and _one_column_of_numbers(lines):
        return ";"
    scores = {separator: _regularity(lines, separator) for separator in SEPARATORS}
    aligned = sum(bool(re.search(r"\d {2,}-?\d", line)) for line in lines) > len(lines) / 2
    if aligned and scores[" "] >= scores["\t"]:
        scores["\t"] = 0  # a tab among columns that spaces line up
    if scores[" "] < 0.6 or _one_column_of_phrases(lines):
        scores[" "] = 0  # words of one column
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else ","


def usual_width(data: bytes, separator: str) -> int:
    return mode(_widths(_first_lines(data), separator) or [1])


def _first_lines(data: bytes) -> list[str]:
    text = ESCAPE.sub("", str(data[:SAMPLE_BYTES], errors="ignore"))
    head = text.split("\n", SAMPLE_LINES)[:SAMPLE_LINES]
    return [line[:100_000].strip(" \r") for line in head if line.strip() and line[0] != "#"]


def _widths(lines: list[str], separator: str) -> list[int]:
    try:
        return list(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
    except csv.Error:
        return []


def _one_column_of_numbers(lines: list[str]) -> bool:
    """Whether the commas below a lone name are decimal commas."""
    lone_name = not re.search(r"[,;|\t]", lines[0])
    numbers = all(re.fullmatch(r"-?[\d.]+(,\d+)?", line) for line in lines[1:])
    return lone_name and numbers


def _one_column_of_phrases(lines: list[str]) -> bool:
    """Whether a lone name stands over values such as "New York", "900 g" or a date and time."""
    rows = [line.split() for line in lines]
    if not rows or len(rows[0]) > 1:
        return False
    has_numbers = any(re.fullmatch(r"[-+]?[\d.,]+", word) for row in rows for word in row)
    has_units = all(len(row) == 1 or plain_unit(row[1].rstrip(",")) in KNOWN for row in rows)
    return has_units or (max(map(len, rows)) <= 2 and not has_numbers)


def _regularity(lines: list[str], separator: str) -> float:
    if separator == " ":
        lines = [line.replace("\t", " ").replace("\u3000", " ") for line in lines]
    widths = _widths(lines, separator)
    split = Counter(width for width in widths if width > 1)
    if 4 * split.total() < len(widths) or not split:
        return 0
    regular = max(split.values())
    # Rows that leave out their last cells still speak for a separator, but not for spaces.
    ragged = 0 if separator == " " else split.total() - regular
    return (regular + ragged / 2) / len(widths)
