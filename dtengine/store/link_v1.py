"""Converts a link of version 1, which held one flat record of choices, to version 2."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec

from dtengine.runtime.errors import DataError
from dtengine.store.link_guesses import is_left_out
from dtengine.store.view import View
from dtengine.study.choices import DECLARED
from dtengine.tables import ReadOptions, parse_table
from dtengine.tables.examples import EXAMPLES, example_path

_LESSONS = {
    "pruning_exercise": "watermelon_2",
    "id_trap": "watermelon_2",
    "cut_once": "breast_cancer_wisconsin",
}
_CARTS = "cart", "oblique", "linear"
_SWITCHES = {  # the setting, and its values for off and on
    "keep_ties": ("reduced_error", "prune_ties", "keep_ties"),
    "grouped": ("categories", "multiway", "grouped"),
    "early_stopping": ("patience", None, 10),
}


class _Link(msgspec.Struct, forbid_unknown_fields=True):
    example: str = ""
    title: str = ""
    table: str = ""
    algorithm: str = "cart"
    tab: str = "Tree"
    folds: list[str] = []
    choices: dict[str, Any] = {}
    focus: dict[str, Any] | None = None


def migrate(parts: Any) -> dict[str, Any]:
    old = msgspec.convert(parts, _Link)
    try:
        return _migrate(old, old.choices)
    except TypeError as problem:
        raise ValueError("a choice of the wrong type") from problem


def _migrate(old: _Link, flat: dict[str, Any]) -> dict[str, Any]:
    def take(*names: str) -> dict[str, Any]:
        return {name: flat.pop(name) for name in names if name in flat}

    reading = {name[5:]: flat.pop(name) for name in list(flat) if name.startswith("read.")}
    view = take(*View.__struct_fields__)
    view |= {"tab": old.tab.lower(), "sections": old.folds, "focus": old.focus}
    choices = {"algorithm": old.algorithm, **take("target", "weight")}
    if "target" not in choices:
        choices["target"] = _usual_target(old, msgspec.convert(reading, ReadOptions))
    choices["columns"] = dict.fromkeys(flat.pop("switched_on", ()), True)
    choices["columns"] |= dict.fromkeys(flat.pop("switched_off", ()), False)
    about = take("task", "balanced", "costs", "tie_class")
    if about.get("costs"):  # they took the place of the automatic balance
        about.setdefault("balanced", False)
    about["edits"] = {
        name.removesuffix(".edits"): [
            dict(zip(("path", "column", "threshold"), edit, strict=True)) for edit in flat.pop(name)
        ]
        for name in list(flat)
        if name.endswith(".edits")
    }
    settings = _settings(flat)
    # Their cross-validation differed from today's only for weighted rows and divided ones.
    is_weighted = "weight" in choices or about.get("balanced")
    if old.table or is_weighted or "complexity" in settings.values():
        keys = (key for key in DECLARED if key.endswith(".cp") and settings.get(key, "cv") == "cv")
        settings |= dict.fromkeys(keys, "cv_rpart")
    about["settings"] = {k: v for k, v in settings.items() if DECLARED[k].scope == "target"}
    choices["settings"] = {k: v for k, v in settings.items() if DECLARED[k].scope != "target"}
    choices["by_target"] = {choices["target"]: about}
    source = {"example": old.example, "title": old.title, "table": old.table}
    return source | {"reading": reading, "choices": choices, "view": view}


def _settings(flat: dict[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name, value in sorted(flat.items()):  # so that leaves overrule cp
        if name in _SWITCHES:
            setting, when_off, when_on = _SWITCHES[name]
            settings[setting] = when_on if value else when_off
        elif name.endswith("_percent"):
            settings[name.replace("_percent", "_share")] = min(max(value, 1), 90) / 100
        elif name.endswith(".leaves"):
            algorithm = name.removesuffix(".leaves")
            settings |= {f"{algorithm}.max_leaves": value, f"{algorithm}.cp": None}
        elif name != "min_split":
            settings["gradient.max_depth" if name == "boosted_depth" else name] = value
        elif value:  # one for all algorithms, where 0 stood for each one's own
            settings |= {f"{algorithm}.min_split": value for algorithm in ("id3", "c45", *_CARTS)}
    # These were not shares. CART never divides a row, so any part of one asked for the whole.
    sizes = (f"{algorithm}.{name}" for algorithm in _CARTS for name in ("min_leaf", "min_split"))
    return settings | {key: 1 for key in sizes if 0 < settings.get(key, 0) < 1}


def _usual_target(old: _Link, reading: ReadOptions) -> str:
    """These links left out the target if it was the last column that could be one."""
    example = _LESSONS.get(old.example, old.example)
    content = old.table or (example_path(example).read_bytes() if example in EXAMPLES else "")
    with suppress(DataError):  # the page will say why
        table = parse_table(content, options=replace(reading, verbatim=bool(old.table)))
        for name, values in reversed([*table.frame.items()]):
            is_usable = values.dtype.kind != "M" and not is_left_out(values)
            if is_usable and values.nunique() > 1:
                return name
    return ""
