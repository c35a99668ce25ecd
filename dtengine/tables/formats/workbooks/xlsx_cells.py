"""Where the cells of an .xlsx sheet stand, found fifteen times faster than through expat.

Positions are counted as calamine counts them. Markup that it might take otherwise is refused.
"""

import numpy as np

from dtengine.runtime.compiled import Array, kernel

CELL = np.dtype(
    [
        ("row", "i8"),
        ("column", "i8"),
        ("type", "i8"),  # the attribute t, as a name
        ("style", "i8"),
        ("has_formula", "?"),
        ("value", "i8"),  # a plain whole number, or one of the two below
        ("n_bytes", "i8"),  # of text between its tags
        ("row_start", "i8"),  # the byte after the row before
        ("rows_above", "i8"),  # at that byte
    ],
    align=True,
)
NO_VALUE, OTHER_VALUE = -1, -2
SHORTEST_CELL = len(b"<c><v/></c>")
DEEPEST = 16
MALFORMED = -1
LARGE = 2**48

# A name is held as a number: its last bytes, in order.
C, F, V, IS, ROW, R, T, NUMBER, SHARED, TEXT_RESULT = map(
    int.from_bytes, (b"c", b"f", b"v", b"is", b"row", b"r", b"t", b"n", b"s", b"str")
)
STYLE = SHARED
OPEN, CLOSE, SLASH, COLON, EQUALS, BANG, ASK, DASH, LEFT, RIGHT = b"<>/:=!?-[]"
QUOTE, APOSTROPHE, SPACE, TAB, ZERO, NINE, SMALL_A, SMALL_Z = b"\"' \t09az"


@kernel
def find_cells(xml: bytes, row: int, cells: Array, parents: Array) -> tuple[int, int, int]:
    """Fill `cells` with those that hold anything, from the whole rows at the start of `xml`.

    `row` is the number of the row before. Returns the number of cells, or MALFORMED, then the
    bytes that the whole rows take and the number of the last.
    """
    size = len(xml)
    place = column = depth = count = n_bytes = 0
    n_done, bytes_done, row_done = 0, 0, row
    row += 1
    while True:
        start = place
        while place < size and xml[place] != OPEN:
            place += 1
        n_bytes += place - start
        if place + 3 >= size:
            return n_done, bytes_done, row_done
        place += 1

        if xml[place] == BANG or xml[place] == ASK:  # a comment, CDATA or an instruction
            last = ASK if xml[place] == ASK else RIGHT if xml[place + 1] == LEFT else DASH
            if last == DASH and xml[place + 1] != DASH:
                return MALFORMED, 0, 0
            place += 2 if last == ASK else 5
            while place < size and not (
                xml[place] == CLOSE
                and xml[place - 1] == last
                and (last == ASK or xml[place - 2] == last)
            ):
                place, n_bytes = place + 1, n_bytes + 1
            continue

        is_end = xml[place] == SLASH
        place += is_end
        name = n_colons = 0
        while place < size and xml[place] > SPACE and xml[place] != CLOSE and xml[place] != SLASH:
            n_colons += xml[place] == COLON
            name = 0 if xml[place] == COLON else (name << 8 | xml[place]) % LARGE
            place += 1

        key = kind = style = letters = digits = n_read = 0
        is_sound = n_colons < 2
        while place < size and xml[place] != CLOSE:
            byte = xml[place]
            place += 1
            if byte in (QUOTE, APOSTROPHE):
                while place < size and xml[place] != byte:
                    if key == T:
                        kind = (kind << 8 | xml[place]) % LARGE
                    elif key == STYLE:
                        style = min(10 * style + xml[place] % 16, LARGE)
                    elif key == R and ZERO <= xml[place] <= NINE:
                        digits = min(10 * digits + xml[place] - ZERO, LARGE)
                    elif key == R and SMALL_A <= xml[place] | SPACE <= SMALL_Z:
                        letters = min(26 * letters + (xml[place] & 31), LARGE)
                    elif key == R:
                        is_sound = False
                    place += 1
                flag = (key == R) + 2 * (key == T)
                is_sound &= not n_read & flag  # given twice
                n_read, key, place = n_read | flag, 0, place + 1
            elif byte == SLASH:
                is_sound &= place == size or xml[place] == CLOSE
            elif byte > SPACE and byte != EQUALS:
                key = (key << 8 | byte) % LARGE
            elif byte < SPACE:
                is_sound &= byte in (TAB, 10, 13)
        if place >= size:
            return n_done, bytes_done, row_done
        is_empty = xml[place - 1] == SLASH
        place += 1
        is_outer = name in (C, ROW)
        if (is_outer and not is_sound) or depth == DEEPEST:
            return MALFORMED, 0, 0

        cell = cells[count]
        if depth and is_end:
            depth -= 1
            if parents[depth] != name or not is_sound:
                return MALFORMED, 0, 0
            cell["n_bytes"] = n_bytes
            count += not depth and (cell["has_formula"] or cell["value"] != NO_VALUE)
        elif depth:
            if is_outer:
                return MALFORMED, 0, 0
            cell["has_formula"] |= name == F
            if name == IS or (name == V and cell["value"] != NO_VALUE):
                cell["value"] = OTHER_VALUE
            elif name == V and not is_empty:
                start, number = place, 0
                while place < size and ZERO <= xml[place] <= NINE:
                    number = min(10 * number + xml[place] - ZERO, LARGE)
                    place, n_bytes = place + 1, n_bytes + 1
                is_plain = place + 1 < size and xml[place] == OPEN and xml[place + 1] == SLASH
                cell["value"] = (number if place > start else NO_VALUE) if is_plain else OTHER_VALUE
            parents[depth] = name
            depth += not is_empty
        elif name == C and not is_end:
            column = letters if letters else column + 1
            cell["row"], cell["column"], cell["type"] = digits if digits else row, column, kind
            cell["style"], cell["has_formula"], cell["value"] = style, False, NO_VALUE
            cell["row_start"], cell["rows_above"] = bytes_done, row_done
            parents[0], depth, n_bytes = C, 1 - is_empty, 0
        elif name == ROW:
            row = digits if digits and not is_end else row
            if is_end or is_empty:
                n_done, bytes_done, row_done = count, place, row
                row, column = row + 1, 0
