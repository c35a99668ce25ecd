"""The script that hands a workbook to calamine. It imports nothing of dtengine, to start quickly.

The file comes on standard input. Out goes JSON: a line for each row, and then a report.
"""

import io
import json
import re
import sys
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from itertools import islice
from typing import Any
from xml.etree.ElementTree import Element, iterparse

import python_calamine as calamine

WORKBOOK, CONTENT = "xl/workbook.xml", "content.xml"
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
ERROR = re.compile(r"#[^\W\d][\w/]*[!?]|#N/?[AVD]|\w+:5\d\d")  # such as #DIV/0! or Err:502
NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]\d\d)?", re.ASCII)
Place = tuple[int, int]  # a row and a column, from 0


class Refusal(Exception):
    def __init__(self, cause: str, **facts: object) -> None:
        self.report = {"refusal": cause, **facts}


@dataclass
class Details:
    """What a sheet's values do not tell."""

    unsaved: list[Place] = field(default_factory=list)  # formulas without a result
    zeros: list[Place] = field(default_factory=list)  # formulas whose 0 may be no result
    errors: list[Place] = field(default_factory=list)  # which calamine reads as 0 in .ods
    code_widths: dict[int, int] = field(default_factory=dict)  # by column, for formats like 000
    percents: dict[int, int] = field(default_factory=dict)  # by column, the first row like 0%
    # By column: the number of percentages, minus the number of other numbers.
    votes: Counter[int] = field(default_factory=Counter)
    merges: list[tuple[Place, Place]] = field(default_factory=list)

    def add_number(self, row: int, column: int, is_percent: bool) -> None:
        self.votes[column] += 1 if is_percent else -1
        if is_percent:
            self.percents.setdefault(column, row)


class Archive:
    def __init__(self, data: bytes) -> None:
        self.zip = zipfile.ZipFile(io.BytesIO(data))
        self.parts = {part.filename.lower().replace("\\", "/"): part for part in self.zip.filelist}

    def holds(self, path: str, pattern: bytes) -> bool:
        """A search takes a tenth of the time of parsing."""
        return bool(re.search(pattern, self.zip.read(self.parts[path])))

    def elements(self, path: str, *names: str) -> Iterator[Element]:
        endings = tuple("}" + name for name in names)
        if path in self.parts:
            for _event, element in iterparse(self.zip.open(self.parts[path])):
                if element.tag.endswith(endings) or element.tag in names:
                    yield element
                    element.clear()


def main(wanted: str | None, memory: int, most_bytes: int, most_cells: int) -> Any:
    cap_memory(memory)
    data = sys.stdin.buffer.read()
    archive = Archive(data) if data.startswith(b"PK") else None
    if archive and (WORKBOOK in archive.parts) == (CONTENT in archive.parts):
        raise Refusal("archive")
    if archive and max(part.file_size for part in archive.parts.values()) > most_bytes:
        raise Refusal("unpacked")
    kind = "xls"
    if archive:
        kind = "ods" if CONTENT in archive.parts else "xlsx"
    book = calamine.load_workbook(io.BytesIO(data))
    tabs = [tab for tab in book.sheets_metadata if tab.typ == calamine.SheetTypeEnum.WorkSheet]
    names = [tab.name for tab in tabs]
    if wanted is not None and wanted not in names:
        raise Refusal("sheet", sheet=wanted, sheets=names)
    visible = [tab.name for tab in tabs if tab.visible == calamine.SheetVisibleEnum.Visible]
    sheet = choose_sheet(book, visible or names if wanted is None else [wanted], kind)
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > most_cells:
        raise Refusal("cells", sheet=sheet.name, cell=address(sheet.end))

    details = Details(merges=[] if kind == "ods" else sheet.merged_cell_ranges)
    if archive:
        survey = survey_ods if kind == "ods" else survey_xlsx
        survey(archive, sheet.name, details)
    elif not book.workbook_properties.created:
        # xlwt saves no properties, and "" as the result of every formula.
        for number, row in enumerate(sheet.to_python(False, empty_as_none=True)):
            details.unsaved += [(number, column) for column, cell in enumerate(row) if cell == ""]
    write_rows(with_details(sheet, details), most_bytes)
    doubts = {"unsaved": details.unsaved, "zeros": details.zeros}
    formulas = {doubt: (address(found[0]), len(found)) for doubt, found in doubts.items() if found}
    report = {"format": kind, "sheet": sheet.name, "sheets": names, "formulas": formulas}
    return report | {"reading": saved_reading(archive) if archive else ""}


def saved_reading(archive: Archive) -> str:
    """The reading options that dtengine saved, unless someone has since saved the workbook."""
    times = {each.text for each in archive.elements("docprops/core.xml", "created", "modified")}
    parts = archive.elements("docprops/custom.xml", "property") if len(times) == 1 else ()
    return "".join("".join(p.itertext()) for p in parts if p.get("name", "").startswith("dtengine"))


def write_rows(rows: Iterable[tuple[int, list[str]]], most_bytes: int) -> None:
    for number, texts in rows:
        line = json.dumps([number + 1, texts], ensure_ascii=False).encode() + b"\n"
        if (most_bytes := most_bytes - sys.stdout.buffer.write(line)) < 0:
            raise Refusal("unpacked")


def cap_memory(size: int) -> None:
    """Windows has no such cap, and macOS declines it."""
    if sys.platform != "win32":
        import resource

        for limit, value in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, size)):
            with suppress(ValueError, OSError):
                resource.setrlimit(limit, (value, value))


def choose_sheet(
    book: calamine.CalamineWorkbook, names: list[str], kind: str
) -> calamine.CalamineSheet:
    """The first table that is not tiny beside another, as a list of fields or a summary is."""
    sizes, tables = {}, []
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=kind != "ods")
        counts = [len(row) - row.count("") for _number, row in islice(filled_rows(sheet), 100)]
        widths = [count for count in counts if count > 1]
        size = sum(widths) * (sheet.height / 100 if len(counts) == 100 else 1)
        sizes[name] = size, len(counts), sheet.height
        if sum(widths) >= 30 or sum(width > 2 for width in widths) > 2:
            tables.append(name)
        if size > 2_000:  # enough to spare loading the others
            break
    largest = max(sizes, key=sizes.__getitem__)
    name = next((name for name in tables if 10 * sizes[name][0] > sizes[largest][0]), largest)
    return sheet if name == sheet.name else choose_sheet(book, [name], kind)


def filled_rows(sheet: calamine.CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    # Calamine yields the empty rows above the first value, but not the columns before it.
    rows: Iterable[list[Any]] = sheet.iter_rows(preserve_errors=True) if sheet.start else ()
    for number, row in enumerate(rows):
        if row.count("") < len(row):
            yield number, [cell if type(cell) is str else as_text(cell) for cell in row]


def with_details(
    sheet: calamine.CalamineSheet, details: Details
) -> Iterator[tuple[int, list[str]]]:
    """A value merged down several rows belongs to each of them."""
    left = sheet.start[1] if sheet.start else 0
    unsaved, merges = defaultdict(list), defaultdict(list)
    merged: dict[int, tuple[int, str]] = {}
    percents = {at - left: row for at, row in details.percents.items() if details.votes[at] >= 0}
    for number, column in details.unsaved + details.errors:
        if left <= column < left + sheet.width:
            unsaved[number].append(column - left)
    for (top, column), (bottom, last) in details.merges:
        if left <= column == last < left + sheet.width:
            merges[top].append((column - left, bottom))
    for number, row in filled_rows(sheet):
        for column in unsaved.pop(number, ()):
            row[column] = ""
        for column, width in details.code_widths.items():
            if row[column - left].isdecimal():
                row[column - left] = row[column - left].zfill(width)
        for column, first in percents.items():  # a name above may be a number too
            if number >= first and 0 <= column < len(row) and NUMBER.fullmatch(text := row[column]):
                row[column] = not_thousands(f"{Decimal(text).scaleb(2).normalize():f}") + "%"
        merged |= {column: (bottom, row[column]) for column, bottom in merges.pop(number, ())}
        for column, (bottom, text) in merged.items():
            if number <= bottom:
                row[column] = text
        yield number, row


def as_text(cell: object) -> str:
    """A typed cell as text that has only one reading."""
    if isinstance(cell, float):
        return not_thousands(repr(cell).removesuffix(".0"))
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, calamine.CellError):
        return cell.value
    return "" if cell is None else str(cell)


def not_thousands(number: str) -> str:
    return number + "0" if number[-4:-3] == "." and "e" not in number else number


def survey_xlsx(archive: Archive, name: str, details: Details) -> None:
    """Calamine gives neither formulas nor number formats."""
    links = archive.elements("xl/_rels/workbook.xml.rels", "Relationship")
    targets = {link.get("Id"): link.attrib["Target"] for link in links}
    tab = next(tab for tab in archive.elements(WORKBOOK, "sheet") if tab.get("name") == name)
    link = next(value for key, value in tab.items() if key.endswith("}id"))
    path = "xl/" + targets[link].lower().lstrip("/").removeprefix("xl/")
    formats = formats_by_style(archive)
    widths = {style: len(code) for style, code in formats.items() if re.fullmatch("0{2,20}", code)}
    percents = {style for style, code in formats.items() if "%" in re.sub(r'".*?"|\\.', "", code)}
    if not widths and not percents and not archive.holds(path, rb"[<:]f[\s>/]"):
        return
    number, n_formulas, zeros = -1, 0, []
    for row in archive.elements(path, "row"):
        number, column, space = int(row.get("r", number + 2)) - 1, -1, row.tag.removesuffix("row")
        for cell in row:
            column = column_number(cell.get("r", "").rstrip("0123456789")) or column + 2
            column, value = column - 1, cell.findtext(space + "v", "")
            if cell.find(space + "f") is not None:
                n_formulas += 1
                if value == "0":
                    zeros.append((number, column))
                elif not value and cell.get("t") not in ("str", "inlineStr"):  # those give ""
                    details.unsaved.append((number, column))
            if value and cell.get("t", "n") == "n":
                details.add_number(number, column, cell.get("s", "0") in percents)
            is_whole = cell.get("t", "n") == "n" and value.isdecimal()
            if is_whole and len(value) < (width := widths.get(cell.get("s", "0"), 0)):
                details.code_widths.setdefault(column, width)
    # XlsxWriter saves 0 for every formula, and asks the spreadsheet to calculate them.
    if any(s.get("fullCalcOnLoad") in ("1", "true") for s in archive.elements(WORKBOOK, "calcPr")):
        if len(zeros) == n_formulas:
            details.unsaved += zeros
        else:
            details.zeros += zeros


def formats_by_style(archive: Archive) -> dict[str, str]:
    codes, formats = {"9": "0%", "10": "0.00%"}, {}  # those two are built in
    for section in archive.elements("xl/styles.xml", "numFmts", "cellXfs"):
        for style, entry in enumerate(section):
            if code := entry.get("formatCode"):
                codes[entry.get("numFmtId", "")] = code
            else:
                formats[str(style)] = codes.get(entry.get("numFmtId", ""), "")
    return formats


def survey_ods(archive: Archive, name: str, details: Details) -> None:
    """Calamine gives no formulas, errors, percentages or merged cells."""
    if not archive.holds(CONTENT, rb':(formula|number-rows-spanned)|"percentage"'):
        return
    number = 0
    for row in archive.elements(CONTENT, "table-row", "table"):
        if row.tag == TABLE + "table":  # which ends after its rows
            if row.get(TABLE + "name") == name:
                return
            number, details.unsaved, details.errors, details.merges = 0, [], [], []
            details.percents, details.votes = {}, Counter()
            continue
        column = 0
        for cell in row:
            # The result "" is saved as an empty paragraph.
            if cell.get(TABLE + "formula") and not len(cell) and ":office:" not in str(cell.keys()):
                details.unsaved.append((number, column))
            if cell.get(TABLE + "formula") and ERROR.fullmatch("".join(cell.itertext()).strip()):
                details.errors.append((number, column))
            if (height := int(cell.get(TABLE + "number-rows-spanned", 1))) > 1:
                width = int(cell.get(TABLE + "number-columns-spanned", 1))
                details.merges.append(((number, column), (number + height - 1, column + width - 1)))
            count = int(cell.get(TABLE + "number-columns-repeated", 1))
            if (kind := cell.get(VALUE_TYPE)) in ("float", "percentage"):
                for each in range(column, column + min(count, 2**14)):
                    details.add_number(number, each, kind == "percentage")
            column += count
        number += int(row.get(TABLE + "number-rows-repeated", 1))


@cache
def column_number(letters: str) -> int:
    return sum(ord(letter) % 32 * 26**place for place, letter in enumerate(reversed(letters)))


def address(place: Place) -> str:
    letters, column = "", place[1] + 1
    while column:
        column, last = divmod(column - 1, 26)
        letters = chr(ord("A") + last) + letters
    return f"{letters}{place[0] + 1}"


if __name__ == "__main__":
    try:
        report = main(*json.loads(sys.argv[1]))
    except Refusal as refusal:
        report = refusal.report
    except (MemoryError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in calamine is no Exception
        if "limit exceeded" in str(error):  # its own, of 100,000,000 cells
            raise MemoryError from error
        report = {"refusal": "password" if isinstance(error, calamine.PasswordError) else "damaged"}
    sys.stdout.buffer.write(json.dumps(report).encode())
