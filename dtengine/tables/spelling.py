"""Decides which spellings mean the same category, such as "Yes", "yes" and "YES".

The reader and the model share these rules. Exported Python holds a copy of this file, so it may
import only the standard library.
"""

import re
import unicodedata
from collections.abc import Callable, Collection

# What is trimmed from names and values: spaces of any width, NUL and the byte-order mark.
PADDING = " \t\r\n\0\xa0\u2002\u2003\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
SHORT_WORDS = frozenset(("no", "ok", "on", "up", "ja", "si", "sí", "да"))
# Where case carries meaning: AAA and Aaa, AaBb and aabb.
CASED_CODE = re.compile(r"(.)\1*|((.)\3)+")
TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "是"), True)
TRUTHS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "否"), False)
# A column may be marked with one of these or left blank. Its blank cells are then a category.
TICKS = frozenset(("x", "×", "✓", "✔", "✔️", "☑", "✅", "√", "✗", "✘", "*", "●", "○"))
MARKS = TICKS | {"checked", "selected", *(word for word, truth in TRUTHS.items() if truth)}
BLANK = "(blank)"


def tidy(text: str) -> str:
    """One form for texts that look the same."""
    plain = text.strip(PADDING).replace("\xa0", " ").replace("\r\n", "\n")
    return unicodedata.normalize("NFC", plain)


def word_of(text: str) -> str:
    """What the spellings of one word share. A code keeps its case."""
    text = text.translate(FULL_WIDTH)
    word = " ".join(text.casefold().split()).rstrip(".。")
    letters = sum(map(str.isalpha, word))
    if any(map(str.isdigit, word)) or (word.isascii() and CASED_CODE.fullmatch(word)):
        return text
    has_case = word != word.upper()
    return word if letters >= (3 if has_case else 1) or word in SHORT_WORDS else text


def code_of(text: str) -> str | None:
    """The plainest spelling of a number: 2 for 2.0 and 002."""
    if not re.fullmatch(r"[-+]?\d{1,15}(\.\d*)?([eE][-+]?\d\d?)?", text):
        return None
    return str(int(number)) if (number := float(text)).is_integer() else str(number)


def booleans_of(categories: Collection[str]) -> dict[bool | None, str]:
    """The category for True and that for False, if that is all that they are."""
    found = {TRUTHS.get(name.lower()): name for name in categories}
    is_pair = len(found) == 2 or any(name.lower() in ("true", "false") for name in categories)
    return found if is_pair and None not in found and len(found) == len(categories) else {}


def marks_of(categories: Collection[str], missing: Collection[str]) -> dict[str, str]:
    """For a mark and `BLANK`, the one that each cell in lower case means. Otherwise empty."""
    marks = [name for name in categories if name != BLANK] if len(categories) == 2 else []
    if len(marks) != 1 or marks[0].lower() not in MARKS:
        return {}
    # Beside a tick, a cross means no. So of the signs, only the column's own means yes.
    meanings = {word: marks[0] if truth else BLANK for word, truth in TRUTHS.items()}
    return meanings | dict.fromkeys([*sorted(missing), BLANK], BLANK) | {marks[0].lower(): marks[0]}


def matcher(
    categories: Collection[str], missing: Collection[str], merges_spellings: bool
) -> Callable[[str], str | None]:
    """Finds the one category that a cell means. `missing` are in lower case."""
    known, booleans, marks = set(categories), booleans_of(categories), marks_of(categories, missing)
    alike: dict[str, list[str]] = {}
    for name in categories:
        alike.setdefault(code_of(name) or word_of(tidy(name)), []).append(name)

    def match(cell: str) -> str | None:
        if cell in known or (cell := tidy(cell)) in known:
            return cell
        if marks:
            return marks.get(cell.lower())
        if booleans and cell.lower() in TRUTHS:
            return booleans.get(TRUTHS[cell.lower()])
        code = code_of(cell.translate(FULL_WIDTH))
        found = alike.get(code or word_of(cell), [])
        if len(found) != 1 or cell.lower() in missing:
            return None
        # 250.0 and 250.00 may be two codes, but 250 is what a spreadsheet makes of either.
        is_same = code in (cell, found[0]) if code else merges_spellings or tidy(found[0]) == cell
        return found[0] if is_same else None

    return match
