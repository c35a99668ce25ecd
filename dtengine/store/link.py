"""A share link: the page's state as compressed JSON. docs/sharing.md describes the format."""

import base64
import zlib
from collections.abc import Mapping

import msgspec

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.store import link_v1, link_v2, link_v3
from dtengine.store.view import View
from dtengine.study.choices import DECLARED, Choices, Value
from dtengine.tables import ReadOptions

VERSION = 4
MOST_PACKED_BYTES = 6_000
MOST_UNPACKED_BYTES = 500_000
AUTOMATIC = ReadOptions()


class Link(Value, frozen=True):
    example: str = ""
    title: str = ""
    table: str = ""  # CSV, in place of an example
    reading: ReadOptions = AUTOMATIC
    choices: Choices = Choices()
    view: View = View()


def pack(link: Link) -> dict[str, str] | None:
    """The query parameters, or None if they would be too long."""
    parts = msgspec.to_builtins(link, order="deterministic")
    reading = parts.get("reading", {}).items()
    parts["reading"] = {name: v for name, v in reading if v != getattr(AUTOMATIC, name)}
    text = msgspec.json.encode({name: part for name, part in parts.items() if part})
    if len(text) > MOST_UNPACKED_BYTES or len(packed := zlib.compress(text, 9)) > MOST_PACKED_BYTES:
        return None
    return {"v": str(VERSION), "s": base64.urlsafe_b64encode(packed).decode().rstrip("=")}


def unpack(query: Mapping[str, str]) -> Link:
    version = query.get("v", "")
    if version.isascii() and version.isdecimal() and len(version) < 9 and int(version) > VERSION:
        raise DataError(_("This link comes from a newer dtengine, so the page starts afresh."))
    try:
        inflater = zlib.decompressobj()
        packed = base64.urlsafe_b64decode(query["s"] + "===")
        text = inflater.decompress(packed, MOST_UNPACKED_BYTES)
        if not inflater.eof or version not in ("1", "2", "3", "4"):
            raise ValueError("too large, cut short, or of no version")
        parts = msgspec.json.decode(text)
        link = _checked(msgspec.convert(link_v1.migrate(parts) if version == "1" else parts, Link))
        if version in ("1", "2"):
            link = link.but(choices=link_v2.migrate(link.choices))
        if version != "4" and link.table:
            reading, guesses = link_v3.as_it_was_read(link.table, link.reading)
            link = link.but(reading=reading, choices=link.choices.but(guesses=guesses))
        return link if version == "4" else link.but(choices=link_v3.migrate(link.choices))
    except (ValueError, KeyError, zlib.error, RecursionError, msgspec.MsgspecError):
        raise DataError(
            _("This link is damaged or was cut short, so the page starts afresh. Ask for it again.")
        ) from None


def _checked(link: Link) -> Link:
    """What the types do not say, the settings' declarations do."""
    targets = link.choices.by_target.values()
    for settings in (link.choices.settings, *(about.settings for about in targets)):
        for key, value in settings.items():
            DECLARED[key].check(value)
            if isinstance(value, int | float) and value > DECLARED[key].most_in_link:
                raise ValueError(key)
    if link.reading.as_written:
        raise ValueError("no page makes that")
    return link
