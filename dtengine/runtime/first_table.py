"""Passes the table of `dtengine app FILE` to the dashboard, which runs in the same process.

The page gets the file's content and never a path. So nothing that a browser sends can make it read
a file, and a dashboard that was started in any other way has no such table.
"""

from typing import NamedTuple


class FirstTable(NamedTuple):
    name: str
    content: bytes | None  # None for the built-in example of that name


given: FirstTable | None = None
