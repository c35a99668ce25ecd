"""What a table is read from: an example, an upload, pasted cells or a link."""

import hashlib
import secrets
from dataclasses import dataclass, field, replace

import pyarrow as pa

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.runtime.memo import Memo
from dtengine.tables import ReadOptions, Table, parse_table
from dtengine.tables.examples import EXAMPLES, example_path
from dtengine.ui.shell.lessons import LESSONS

FIRST_EXAMPLE = "penguins"


@dataclass(frozen=True, eq=False)
class Source:
    title: str
    content: bytes | str
    file_name: str = ""
    # The same file given again is another source, and so starts afresh.
    key: str = field(default_factory=secrets.token_hex)
    credit: str = ""
    lesson: str = ""
    from_link: bool = False

    @property
    def is_example(self) -> bool:
        return bool(self.credit)

    @property
    def is_model(self) -> bool:
        return self.file_name.lower().endswith(".json")


def example_source(name: str) -> Source:
    lesson = LESSONS.get(name)
    table = lesson.example if lesson else name
    path, example = example_path(table), EXAMPLES[table]
    title, text = (lesson.title, lesson.text) if lesson else (example.title, "")
    return Source(title, path.read_bytes(), path.name, name, example.credit, text)


def linked_source(title: str, table: str) -> Source:
    key = hashlib.sha256(f"{title}\n{table}".encode()).hexdigest()
    return Source(title or _("Shared table"), table, key=key, from_link=True)


@dataclass(frozen=True, eq=False)
class Reading:
    """A source as read. What is worked out from it goes in its own `memo`, and goes with it."""

    table: Table | None  # beside a problem, as it reads without the corrections to its columns
    problem: str = ""
    memo: Memo = field(default_factory=Memo)

    @classmethod
    def of(cls, source: Source, options: ReadOptions) -> "Reading":
        try:
            return cls(parse_table(source.content, source.file_name, options))
        except DataError as error:
            problem = str(error)
        finally:
            pa.default_memory_pool().release_unused()  # the cells' text, for other visitors
        plain = replace(options, kinds=(), orders=(), recipes=())
        return cls(None if plain == options else cls.of(source, plain).table, problem)
