"""Packs the page's state into a share link as compressed JSON, and unpacks it again.

docs/guides/sharing.md describes the format. Older links are converted when they are opened.
"""

import base64
import zlib
from collections.abc import Mapping

import msgspec

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.store import link_starts, link_v1, link_v2, link_v3
from dtengine.store.link_guesses import guesses_for
from dtengine.store.view import View
from dtengine.study.choices import DECLARED, Choices, StateValue
from dtengine.study.starts import check_starts
from dtengine.tables import ReadOptions

VERSION = 4
MAX_PACKED_BYTES = 6_000
MAX_UNPACKED_BYTES = 500_000
AUTOMATIC = ReadOptions()


class Link(StateValue, frozen=True):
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
    # It is written even if it is the usual one, which a later release may change.
    parts["choices"] = parts.get("choices", {}) | {"algorithm": link.choices.algorithm}
    text = msgspec.json.encode({name: part for name, part in parts.items() if part})
    if len(text) > MAX_UNPACKED_BYTES or len(packed := zlib.compress(text, 9)) > MAX_PACKED_BYTES:
        return None
    return {"v": str(VERSION), "s": base64.urlsafe_b64encode(packed).decode().rstrip("=")}


def unpack(query: Mapping[str, str]) -> Link:
    """The link in these query parameters, converted to today's version."""
    version = query.get("v", "")
    if version.isascii() and version.isdecimal() and len(version) < 9 and int(version) > VERSION:
        raise DataError(
            _("This link comes from a newer dtengine, so the page shows its starting view instead.")
        )
    try:
        inflater = zlib.decompressobj()
        packed = base64.urlsafe_b64decode(query["s"] + "===")
        text = inflater.decompress(packed, MAX_UNPACKED_BYTES)
        if not inflater.eof or version not in ("1", "2", "3", "4"):
            raise ValueError("too large, cut short, or of no version")
        parts = msgspec.json.decode(text)
        parts = link_v1.migrate(parts) if version == "1" else parts
        link = _checked(msgspec.convert(parts, Link))
        if version in ("1", "2"):
            link = link.but(choices=link_v2.migrate(link.choices))
        if version != "4" and link.table:
            reading, guesses = link_v3.as_it_was_read(link.table, link.reading)
            link = link.but(reading=reading, choices=link.choices.but(guesses=guesses))
        if version == "4":
            starts = link.choices.starts
            is_early = starts and starts.holdout and "in_time_order" not in starts.holdout
            return link.but(choices=link_v3.as_it_was_fitted(link.choices)) if is_early else link
        algorithm = parts.get("choices", {}).get("algorithm", "cart")
        choices = link_v3.migrate(link.choices.but(algorithm=algorithm))
        link = _with_starts(link.but(choices=choices))
        return link.but(choices=link_v3.as_it_was_fitted(link.choices))
    except (ValueError, KeyError, zlib.error, RecursionError, msgspec.MsgspecError):
        raise DataError(
            _(
                "This link is damaged or was cut short, so the page shows its starting view "
                "instead. Ask for the link again."
            )
        ) from None


def _with_starts(link: Link) -> Link:
    """Spells out the starting settings that a link of version 1 to 3 took for granted."""
    frame, choices = link_starts.frame_of(link.example, link.table, link.reading), link.choices
    if frame is None or choices.target is None:
        return link
    is_example, is_comparing = not link.table.strip(), link.view.tab == "compare"
    choices = choices.but(guesses=choices.guesses or guesses_for(frame))
    starts = link_starts.starts_for(frame, choices, is_example, is_comparing)
    return link.but(choices=choices.but(starts=starts))


def _checked(link: Link) -> Link:
    """Checks each setting against its declaration, since the types alone allow any value."""
    targets = link.choices.by_target.values()
    for settings in (link.choices.settings, *(about.settings for about in targets)):
        for key, value in settings.items():
            DECLARED[key].check(value)
            if isinstance(value, int | float) and value > DECLARED[key].most_in_link:
                raise ValueError(key)
    if link.choices.starts:
        check_starts(link.choices.starts)
    if link.reading.as_written:
        raise ValueError("no page makes that")
    return link
