"""Takes a table's file out of a gzip file or a zip archive, before its format is chosen."""

import gzip
import io
import re
import zipfile
import zlib

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.tables import limits
from dtengine.tables.model import ReaderFindings, quote

DOCUMENT_PARTS = {"[content_types].xml", "xl/workbook.xml", "content.xml"}
CLUTTER = re.compile(r"(^|/)(\.|__MACOSX|readme|licen[cs]e|$)|\.(pdf|docx?|names)$", re.IGNORECASE)


def unpack(data: bytes, findings: ReaderFindings) -> bytes:
    """The file inside an archive. Any other file, including a workbook, comes back as it is."""
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.MAX_BYTES + 1)
        elif data.startswith(b"PK\x03\x04"):
            data = _largest_member(zipfile.ZipFile(io.BytesIO(data)), findings) or data
    except (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        text = _("The file is damaged or cut off, or has a password. Save or download it again.")
        raise DataError(text) from error
    limits.check_unpacked(len(data), limits.MAX_BYTES)
    if data[257:263] in (b"ustar\0", b"ustar "):
        raise DataError(_("The file is a tar archive. Unpack it, and choose the table in it."))
    return data


def _largest_member(archive: zipfile.ZipFile, findings: ReaderFindings) -> bytes | None:
    names = [name for name in archive.namelist() if not CLUTTER.search(name)]
    if not names or DOCUMENT_PARTS.intersection(map(str.lower, names)):
        return None
    name = max(names, key=lambda name: archive.getinfo(name).file_size)
    if len(names) > 1:
        findings.warn("sheet", _("Only {file}, the largest file, was read.", file=quote(name)))
    return archive.open(name).read(limits.MAX_BYTES + 1)
