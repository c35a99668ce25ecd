"""An .xlsx workbook, handed to calamine in pieces that each take little memory."""

import io
import re
import shutil
import zipfile
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import python_calamine as calamine

from dtengine.tables import limits
from dtengine.tables.formats.workbooks import markup
from dtengine.tables.formats.workbooks.extent import Extent
from dtengine.tables.formats.workbooks.xlsx_survey import Survey

WORKBOOK, LINKS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
TEXTS, STYLES = "xl/sharedstrings.xml", "xl/styles.xml"
COMMON_PARTS = ("[content_types].xml", "_rels/.rels", WORKBOOK, LINKS, TEXTS, STYLES)
CODE_FORMAT = re.compile("0{2,20}")


class XlsxBook:
    format = "xlsx"

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.parts = {part.filename.lower().replace("\\", "/"): part for part in archive.filelist}
        self.common = self._common_archive()
        self.text_lengths = self._text_lengths()
        self.code_widths = self._code_widths()
        self.bytes_surveyed = 0
        links = {link["Id"]: link for link in self._elements(LINKS, "Relationship")}
        self.sheets: dict[str, zipfile.ZipInfo] = {}
        self.visible: list[str] = []
        for sheet in self._elements(WORKBOOK, "sheet"):
            link = links.get(sheet.get("id", ""))
            if link and link["Type"].endswith("/worksheet"):
                path = "xl/" + link["Target"].lower().lstrip("/").removeprefix("xl/")
                self.sheets[sheet["name"]] = self.parts[path]
                if sheet.get("state", "visible") == "visible":
                    self.visible.append(sheet["name"])
        settings = self._elements(WORKBOOK, "calcPr")
        self.awaits_calculation = any(s.get("fullCalcOnLoad") in ("1", "true") for s in settings)

    def load(self, sheet: str) -> tuple[Extent, Iterator[calamine.CalamineSheet]]:
        part = self.sheets[sheet]
        self.bytes_surveyed += part.file_size
        limits.check_unpacked(self.bytes_surveyed, streamed=True)
        survey = Survey(sheet, self.text_lengths, self.code_widths)
        with self.archive.open(part) as stream:
            survey.walk(stream, part.file_size)
        # XlsxWriter saves 0 for every formula, and asks the spreadsheet to calculate them.
        zeros_stand_in = self.awaits_calculation and 0 < survey.zeros.count == survey.n_formulas
        if zeros_stand_in:
            survey.extent.uncalculated = survey.zeros
        elif self.awaits_calculation:
            survey.extent.doubtful_zeros = survey.zeros
        return survey.extent, self._pieces(sheet, survey, zeros_stand_in)

    def _pieces(
        self, sheet: str, survey: Survey, zeros_stand_in: bool
    ) -> Iterator[calamine.CalamineSheet]:
        """The sheet with only some of its rows, each at its own place."""
        part = self.sheets[sheet]
        with self.archive.open(part) as stream:
            for (start, above), (stop, _) in pairwise([*survey.starts, (part.file_size, 0)]):
                is_last, rows = stop == part.file_size, stream.read(stop - start)
                if zeros_stand_in:
                    rows = rows.replace(b"</f><v>0</v>", b"</f>")
                head = b'<worksheet><sheetData><row r="%d"></row>' % above if start else b""
                tail = b"" if is_last else b"</sheetData></worksheet>"
                book = self._with_part(part.filename, head, rows, tail)
                del rows
                loaded = [book.get_sheet_by_name(sheet, load_merged_cells=is_last)]
                book.close()
                if is_last:
                    survey.extent.merges += loaded[0].merged_cell_ranges
                yield loaded.pop()

    def _with_part(self, path: str, *contents: bytes) -> calamine.CalamineWorkbook:
        file = io.BytesIO(self.common)
        with zipfile.ZipFile(file, "a") as archive, archive.open(path, "w") as part:
            part.writelines(contents)
        file.seek(0)
        return calamine.CalamineWorkbook.from_filelike(file)

    def _common_archive(self) -> bytes:
        """What all sheets need. Unlike calamine, zipfile stops at the size that a part claims."""
        parts = [self.parts[name] for name in COMMON_PARTS if name in self.parts]
        limits.check_unpacked(sum(part.file_size for part in parts))
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for part in parts:
                with self.archive.open(part) as source, archive.open(part.filename, "w") as copy:
                    shutil.copyfileobj(source, copy)
        return file.getvalue()

    def _text_lengths(self) -> np.ndarray:
        lengths, parser = [0], markup.parser()

        def end(tag: str) -> None:
            if markup.local(tag) == "si":
                lengths.append(0)
                limits.check_shape(len(lengths) // limits.MAX_COLUMNS, limits.MAX_COLUMNS)

        def text(piece: str) -> None:
            lengths[-1] += len(piece.encode())

        parser.EndElementHandler, parser.CharacterDataHandler = end, text
        if TEXTS in self.parts:
            markup.feed(parser, self.archive, self.parts[TEXTS])
        return np.array(lengths)

    def _code_widths(self) -> np.ndarray:
        """For each style, the digits that a format such as 00000 fills up with zeros, or 0."""
        by_format: dict[str, int] = {}
        widths: list[int] = []
        section, parser = "", markup.parser()

        def start(tag: str, attributes: markup.Attributes) -> None:
            nonlocal section
            name, number = markup.local(tag), attributes.get("numFmtId", "")
            if name in ("numFmts", "cellStyleXfs", "cellXfs", "dxfs"):
                section = name
            elif (section, name) == ("numFmts", "numFmt"):
                code = attributes.get("formatCode", "")
                by_format[number] = len(code) if CODE_FORMAT.fullmatch(code) else 0
            elif (section, name) == ("cellXfs", "xf"):
                widths.append(by_format.get(number, 0))

        parser.StartElementHandler = start
        if STYLES in self.parts:
            markup.feed(parser, self.archive, self.parts[STYLES])
        return np.array([*widths, 0])

    def _elements(self, path: str, wanted: str) -> list[dict[str, str]]:
        return markup.elements(self.archive, self.parts[path], wanted)
