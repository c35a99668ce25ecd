"""The options under which a table that we wrote reads back as it was."""

from contextlib import suppress
from dataclasses import replace

import msgspec

from dtengine.tables.model import ReadOptions, Table

_BY_COLUMN = "kinds", "orders", "column_missing", "recipes"


def options_for(table: Table) -> ReadOptions:
    understood = table.understood
    return ReadOptions(
        header_row=1,
        decimal=".",
        missing=(),
        merge_spellings=False,
        kinds=tuple(each for each in understood.kinds if each[1] != "number"),
        orders=tuple((name, tuple(map(str, order))) for name, order in understood.orders),
        recipes=understood.recipes,
    )


def under(given: ReadOptions, saved: str | bytes) -> ReadOptions:
    """The options that a file holds, except where others were given."""
    with suppress(msgspec.MsgspecError):
        held = replace(msgspec.json.decode(saved, type=ReadOptions), as_written=False)
        changes = {name: v for name, v in vars(given).items() if v != getattr(ReadOptions, name)}
        for name in _BY_COLUMN if not given.as_written else ():
            changes[name] = tuple(dict(getattr(held, name) + getattr(given, name)).items())
        if given.as_written:  # its plain numbers are in its own units, whatever a model's are
            own = tuple(each for each in held.recipes if each[1].unit)
            changes["recipes"] = given.recipes + own
        return replace(held, **changes)
    return given
