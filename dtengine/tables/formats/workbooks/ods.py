"""Measuring an OpenDocument workbook, in which one element can stand for a million rows."""

import copy
import zipfile

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.tables import limits
from dtengine.tables.formats.workbooks import markup
from dtengine.tables.formats.workbooks.extent import LOCKED, Extent


def measure_ods(archive: zipfile.ZipFile) -> dict[str, Extent]:
    _check_archive(archive)
    if b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise DataError(_(LOCKED))
    extents, extent, parser = {}, Extent(""), markup.parser()
    row = column = 0
    row_repeats = copies = 1
    bare_formula: tuple[int, int, int] | None = None

    def end_formula(tag: str) -> None:
        nonlocal bare_formula
        if bare_formula and tag != "text:p":  # an empty paragraph is the result ""
            extent.uncalculated.add(*bare_formula)
        bare_formula, parser.EndElementHandler = None, None

    def start(tag: str, attributes: markup.Attributes) -> None:
        nonlocal extent, row, column, row_repeats, copies, bare_formula
        if tag in ("table:table-cell", "table:covered-table-cell"):
            repeats = abs(int(attributes.get("table:number-columns-repeated", 1)))
            column, copies = column + repeats, repeats * row_repeats
            if "office:" in " ".join(attributes):
                extent.reach(row, column)
                extent.add_text(copies * len(attributes.get("office:string-value", "")))
            elif "table:formula" in attributes:
                extent.reach(row, column)
                bare_formula = row - row_repeats + 1, column - repeats + 1, copies
                parser.EndElementHandler = end_formula
            if (height := int(attributes.get("table:number-rows-spanned", 1))) > 1:
                width = int(attributes.get("table:number-columns-spanned", 1))
                extent.merges.append(
                    ((row - 1, column - 1), (row + height - 2, column + width - 2))
                )
        elif tag == "table:table-row":
            row_repeats = abs(int(attributes.get("table:number-rows-repeated", 1)))
            row, column = row + row_repeats, 0
        elif tag == "text:s":
            extent.add_text(copies * abs(int(attributes.get("text:c", 1))))
        elif tag == "table:table":
            extent, row = extent.next_sheet(attributes.get("table:name", "")), 0
            extents[extent.sheet] = extent

    parser.StartElementHandler = start
    parser.CharacterDataHandler = lambda text: extent.add_text(copies * len(text.strip("\n\t ")))
    markup.feed(parser, archive, "content.xml")
    return extents


def _check_archive(archive: zipfile.ZipFile) -> None:
    """Check the size that the parts claim, then the size that they have."""
    limits.check_unpacked(sum(part.file_size for part in archive.infolist()))
    size = 0
    for part in map(copy.copy, archive.infolist()):
        part.file_size = 2 * limits.MAX_UNPACKED_BYTES  # or zipfile would stop at the claim
        with archive.open(part) as stream:
            while block := stream.read(limits.MEGABYTE):
                size += len(block)
                limits.check_unpacked(size)
