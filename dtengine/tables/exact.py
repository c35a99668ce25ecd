"""Reading options that are stored in a file, and how they combine with the user's.

SPSS and Stata files declare how their columns are to be read. A table that dtengine saved
(`export/rows/as_read.py`) carries the options that read it back unchanged.
"""

from contextlib import suppress
from dataclasses import replace

import msgspec

from dtengine.tables.grid import ParsedFile
from dtengine.tables.model import ReadOptions, Table

_BY_COLUMN = "kinds", "orders", "column_missing", "recipes", "roles", "labels"


def options_for(table: Table) -> ReadOptions:
    """The options under which a table that we wrote reads back as it was."""
    understood = table.understood
    return ReadOptions(
        header_row=1,
        decimal=".",
        missing=(),
        merge_spellings=False,
        kinds=tuple(each for each in understood.kinds if each[1] != "number"),
        orders=tuple((name, tuple(map(str, order))) for name, order in understood.orders),
        recipes=understood.recipes,
        roles=understood.roles,
        labels=understood.labels,
        verbatim=True,
    )


def under(given: ReadOptions, source: ParsedFile) -> ReadOptions:
    """The options that a file holds, except where others were given."""
    if (held := source.declared or _saved(source.saved_reading)) is None:
        return given
    changes = {name: v for name, v in vars(given).items() if v != getattr(ReadOptions, name)}
    if given.as_written:  # its plain numbers are in its own units, whatever a model's are
        own = tuple(each for each in held.recipes if each[1].unit)
        changes["recipes"] = given.recipes + own
    else:
        for name in _BY_COLUMN:
            changes[name] = tuple(dict(getattr(held, name) + getattr(given, name)).items())
    return replace(held, **changes)


def _saved(text: str | bytes) -> ReadOptions | None:
    with suppress(msgspec.MsgspecError):
        return replace(msgspec.json.decode(text, type=ReadOptions), as_written=False, verbatim=True)
    return None
