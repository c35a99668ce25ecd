"""Where a table comes from: an example, an upload, pasted cells or a link.

A `Source` holds the raw content, and a `Reading` holds the table that `dtengine.tables` parsed from
it.
"""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from dtengine.runtime import first_table
from dtengine.runtime.budget import SMALL_BYTES, claim
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.runtime.memo import Memo
from dtengine.runtime.memory import give_back
from dtengine.tables import ReadOptions, Table, parse_table
from dtengine.tables.examples import EXAMPLES, example_path
from dtengine.teach.lesson import Lesson
from dtengine.teach.lessons import LESSONS

FIRST_EXAMPLE = "penguins"
FIRST_FILE = "file"  # the key of the file that `dtengine app FILE` was given
PASTED, SHARED = N_("Pasted table"), N_("Shared table")
# The memory that reading takes for each byte of a file, up to what the reader's limits allow.
TEXT_FACTOR, PACKED_FACTOR, MAX_TO_READ = 9, 60, 1.5e9


@dataclass(frozen=True, eq=False)
class Source:
    title: str
    content: bytes | str
    file_name: str = ""
    # The same file given again is another source, and so starts afresh.
    key: str = field(default_factory=secrets.token_hex)
    credit: str = ""
    lesson: Lesson | None = None
    from_link: bool = False

    @property
    def is_example(self) -> bool:
        return bool(self.credit)

    @property
    def shown_title(self) -> str:
        """Our own titles are translated only now, since the language can change."""
        return _(self.title) if self.is_example or self.title in (PASTED, SHARED) else self.title

    @property
    def bytes_to_read(self) -> float:
        head = self.content[:1024]
        is_text = isinstance(head, str) or not (b"\0" in head or head.lstrip().startswith(b"<"))
        return min(len(self.content) * (TEXT_FACTOR if is_text else PACKED_FACTOR), MAX_TO_READ)

    @property
    def is_model(self) -> bool:
        return self.file_name.lower().endswith(".json")


def example_source(name: str) -> Source:
    lesson = LESSONS.get(name)
    table = lesson.example if lesson else name
    path, example = example_path(table), EXAMPLES[table]
    title = lesson.title if lesson else example.title
    return Source(title, path.read_bytes(), path.name, name, example.credit, lesson)


def first_file_source() -> Source | None:
    """The file that `dtengine app FILE` was given. A hosted dashboard has none."""
    given = first_table.given
    if given is None or given.content is None:
        return None
    return Source(given.name, given.content, given.name, FIRST_FILE)


def linked_source(title: str, table: str) -> Source:
    key = hashlib.sha256(f"{title}\n{table}".encode()).hexdigest()
    return Source(title or SHARED, table, key=key, from_link=True)


@contextmanager
def room_to_read(source: Source) -> Iterator[None]:
    claim("reading", source.bytes_to_read, _("Use a sample of its rows, or fewer columns."))
    try:
        yield
    finally:
        claim("reading", 0)
        if source.bytes_to_read > SMALL_BYTES:
            give_back()  # the cells' text


@dataclass(frozen=True, eq=False)
class Reading:
    """A parsed source. Results computed from it are cached in its `memo`, and freed with it."""

    table: Table | None  # beside a problem, as it reads without the corrections to its columns
    problem: str = ""
    memo: Memo = field(default_factory=Memo)  # public for an example
    private: Memo = field(default_factory=Memo)  # always one visitor's

    @classmethod
    def of(cls, source: Source, options: ReadOptions) -> "Reading":
        try:
            table = parse_table(source.content, source.file_name, options)
        except DataError as error:
            problem = str(error)
        else:
            # Another header row renames the columns. Their corrections wait until they are back.
            notes = tuple(note for note in table.notes if note.topic != "absent column")
            return cls(replace(table, notes=notes))
        plain = replace(options, kinds=(), orders=(), recipes=())
        return cls(None if plain == options else cls.of(source, plain).table, problem)
