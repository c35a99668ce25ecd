"""What a share link holds, as compressed JSON. docs/sharing.md describes the format.

The names of choices are part of the format: rename one only with a migration here.
"""

import base64
import json
import zlib
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from dtengine.learn.edits import Edit
from dtengine.learn.presets import PRESETS
from dtengine.runtime.errors import DataError
from dtengine.tables import ReadOptions

VERSION = 1
MOST_PACKED_BYTES = 6_000
MOST_UNPACKED_BYTES = 500_000

Check = Callable[[Any], bool]


def _text(value: Any) -> bool:
    return isinstance(value, str)


def _flag(value: Any) -> bool:
    return isinstance(value, bool)


def _whole(low: int = 0, high: int = 2**31 - 1) -> Check:
    return lambda value: type(value) is int and low <= value <= high


def _number(low: float = 0, high: float = 1e300) -> Check:
    return lambda value: type(value) in (int, float) and low <= value <= high


def _either(*checks: Check) -> Check:
    return lambda value: any(check(value) for check in checks)


def _optional(check: Check) -> Check:
    return lambda value: value is None or check(value)


def _many(check: Check) -> Check:
    return lambda value: isinstance(value, tuple) and all(map(check, value))


def _record(*checks: Check) -> Check:
    return lambda value: (
        isinstance(value, tuple)
        and len(value) == len(checks)
        and all(check(part) for check, part in zip(checks, value, strict=True))
    )


_EDIT = _record(
    _many(_record(_text, _either(_text, _whole()))),
    _optional(_text),
    _optional(_either(_text, _number(-1e300))),
)
_PER_ALGORITHM: dict[str, Check] = {
    "criterion": _text,
    "method": _text,
    "cp": _either(_number(), lambda value: value == "cv"),
    "leaves": _whole(1),
    "min_leaf": _number(),
    "min_gain": _number(),
    "edits": _many(_EDIT),
}
# Whatever is not listed, such as a row typed in to be predicted, never enters a link.
CHOICES: dict[str, Check] = {
    **dict.fromkeys(
        ("target", "task", "scoring", "test_rows", "validation_rows", "numeric"), _text
    ),
    **dict.fromkeys(
        (
            "mode",
            "compare_mode",
            "root_style",
            "pair",
            "basis",
            "across",
            "up",
            "held",
            "counts",
            "counts_split",
        ),
        _text,
    ),
    **dict.fromkeys(
        (
            "balanced",
            "keep_ties",
            "stop_by_validation",
            "merge_same_class",
            "show_pruned",
            "grouped",
            "early_stopping",
            "also_folds",
        ),
        _flag,
    ),
    **dict.fromkeys(
        (
            "test_percent",
            "validation_percent",
            "last_rows",
            "seed",
            "growth_step",
            "pruning_step",
            "member",
        ),
        _whole(),
    ),
    **dict.fromkeys(("weight", "tie_class"), _optional(_text)),
    **dict.fromkeys(("switched_on", "switched_off", "rivals"), _many(_text)),
    "costs": _many(_record(_text, _text, _number(0.001, 1e6))),
    "confidence": _number(1e-6, 0.999),
    "max_depth": _optional(_whole()),
    "min_split": _number(),
    "simplicity": _number(0, 100),
    "trials": _whole(1, 100),
    "rounds": _whole(1, 500),
    "learning_rate": _number(0.001, 1),
    "ridge": _number(0, 1e6),
    "boosted_depth": _whole(1, 12),
    **{
        f"{algorithm}.{name}": check
        for algorithm in PRESETS
        for name, check in _PER_ALGORITHM.items()
    },
    **dict.fromkeys(("read.encoding", "read.separator", "read.decimal"), _optional(_text)),
    "read.header_row": _optional(_whole()),
    "read.missing": _many(_text),
    "read.day_first": _optional(_flag),
    "read.merge_spellings": _flag,
    "read.kinds": _many(_record(_text, _text)),
    "read.orders": _many(_record(_text, _many(_text))),
}
FOCUS: dict[str, Check] = {
    "selected": _optional(_whole()),
    "top": _optional(_whole()),
    "page": _whole(),
    "column": _optional(_text),
    "opened": _many(_whole()),
    "closed": _many(_whole()),
}
_PARTS: dict[str, Check] = {
    **dict.fromkeys(("example", "title", "table", "algorithm", "tab"), _text),
    "folds": _many(_text),
}


@dataclass(frozen=True)
class Link:
    example: str = ""
    title: str = ""
    table: str = ""  # CSV, in place of an example
    algorithm: str = ""
    tab: str = ""
    folds: tuple[str, ...] = ()  # the open expanders
    choices: Mapping[str, Any] = field(default_factory=dict)
    focus: Mapping[str, Any] = field(default_factory=dict)


def pack(link: Link) -> dict[str, str] | None:
    """The query parameters, or None if they would be too long."""
    choices = {
        name: [list(asdict(edit).values()) for edit in value] if name.endswith(".edits") else value
        for name, value in link.choices.items()
        if name in CHOICES
    }
    parts = {name: value for name, value in (vars(link) | {"choices": choices}).items() if value}
    text = json.dumps(parts, ensure_ascii=False, separators=(",", ":")).encode()
    if len(text) > MOST_UNPACKED_BYTES or len(packed := zlib.compress(text, 9)) > MOST_PACKED_BYTES:
        return None
    return {"v": str(VERSION), "s": base64.urlsafe_b64encode(packed).decode().rstrip("=")}


def unpack(query: Mapping[str, str]) -> Link:
    version = query.get("v", "")
    if version.isascii() and version.isdecimal() and len(version) < 9 and int(version) > VERSION:
        raise DataError("This link comes from a newer dtengine, so the page starts afresh.")
    try:
        if version != str(VERSION):
            raise ValueError(version)
        return _read(query["s"])
    except (ValueError, KeyError, zlib.error, RecursionError):
        raise DataError(
            "This link is damaged or was cut short, so the page starts afresh. Ask for it again."
        ) from None


def _read(packed: str) -> Link:
    inflater = zlib.decompressobj()
    text = inflater.decompress(base64.urlsafe_b64decode(packed + "==="), MOST_UNPACKED_BYTES)
    if not inflater.eof:
        raise ValueError("too large, or cut short")
    parts = json.loads(text)
    json.dumps(parts, ensure_ascii=False).encode()  # half a surrogate pair could never be shown
    if not isinstance(parts, dict):
        raise ValueError("not a record")
    choices, focus = (
        _checked(parts.pop("choices", {}), CHOICES),
        _checked(parts.pop("focus", {}), FOCUS),
    )
    for name in choices:
        if name.endswith(".edits"):
            choices[name] = tuple(Edit(*edit) for edit in choices[name])
    ReadOptions(**{name[5:]: value for name, value in choices.items() if name.startswith("read.")})
    return Link(**_checked(parts, _PARTS), choices=choices, focus=focus)


def _checked(record: Any, checks: Mapping[str, Check]) -> dict[str, Any]:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    if not isinstance(record, dict):
        raise ValueError("not a record")
    values = {name: frozen(value) for name, value in record.items()}
    if not all(checks[name](value) for name, value in values.items()):
        raise ValueError("a value of the wrong kind")
    return values
