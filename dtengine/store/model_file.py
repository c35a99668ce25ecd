"""Converts between the bytes of a model file and a `SavedModel`.

`estimators/saving.py` calls this. docs/reference/model-file.md describes the format. A file may
come from anyone, so its size and every field are checked before use.
"""

import codecs
import io
import os
from collections.abc import Container, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, Final, NamedTuple

import msgspec
import numpy as np

from dtengine.evaluate.drift.summary import TrainingSummary
from dtengine.model.calibration import Calibration
from dtengine.model.columns import Column, as_text
from dtengine.model.models import Model, with_target
from dtengine.model.number_format import NumberFormat
from dtengine.model.targets import Classes, Cutoff, NumericTarget, Target
from dtengine.runtime.budget import claim
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.store import model_file_v1, writing
from dtengine.store.intervals import read_intervals, store_intervals
from dtengine.store.models import read_model, store_model, trees_to_store
from dtengine.store.schema import (
    CalibrationRecord,
    ClassesRecord,
    ColumnRecord,
    Document,
    Header,
    NumericTargetRecord,
)
from dtengine.store.summary import check_summary
from dtengine.store.tree_lists import n_packed_numbers
from dtengine.store.values import (
    damaged,
    read_parameter,
    read_value,
    require,
    require_length,
    store_parameter,
    store_value,
)
from dtengine.store.writing import Tally

FORMAT: Final = "dtengine-model"
VERSION = 5
READ_AT_ONCE = 2**22
MAX_BYTES = 2 * 10**9
# Parsed, a short number or an empty list takes twenty times its text, so size alone does not bound
# memory. No file of 100 MB, the limit up to version 3, has so many commas.
MAX_COMMAS = 53_000_000
MAX_BRACKETS = 1_000_000
MAX_PACKED_NUMBERS = 10**9
WORKING_BYTES = 4_000_000  # that writing takes, whatever the model
ESTIMATE_MARGIN = 1.05
BYTES_PER_LOADED_NUMBER = 16  # with what is worked out from it
_NEWER = N_(
    "The model file has format version {version}, from a newer dtengine; this one reads up to "
    "version {latest}. Upgrade dtengine."
)
_OPEN_ELSEWHERE = N_("Open it with load_model in Python, or with dtengine predict.")
_UNKNOWN = N_(
    "The model file holds a {name}, which this version of dtengine does not have. Upgrade dtengine."
)
_TOO_LARGE = N_(
    "The model is larger than a model file may be. Prune it, raise the minimum rows per leaf, or "
    "use fewer trees."
)


class SavedModel(NamedTuple):
    estimator: str  # the name of its class
    parameters: dict[str, Any]
    model: Model
    has_column_names: bool
    classes: Array | None  # the target's labels, in the type that predictions have
    summary: TrainingSummary | None = None  # files from before version 4 have none


class FileSize(NamedTuple):
    """What saving a model will take. A large model's figures come from a sample of its nodes."""

    n_bytes: int
    memory: int  # at most, while `encode` makes the whole file, and counting that file
    refusal: str  # why it cannot be saved, or nothing


def pieces_of(saved: SavedModel) -> Iterator[bytes]:
    """The file's bytes piece by piece, for a caller that need not hold all of them."""
    before, after = _around_trees(saved)
    tally = Tally.of(before, after)
    yield before
    for place, tree in enumerate(trees_to_store(saved.model)):
        separator, text = b"," if place else b"", writing.text_of(tree)
        tally = tally.plus(Tally.of(separator)).plus(text.tally)
        _check_size(tally)
        yield separator
        text.pieces.reverse()
        while text.pieces:  # each is freed as soon as the caller has written it
            yield text.pieces.pop()
    yield after


def encode(saved: SavedModel) -> bytes:
    file = io.BytesIO()  # it grows in place, and hands over its bytes without a copy
    file.writelines(pieces_of(saved))
    return file.getvalue()


def size_of(saved: SavedModel) -> FileSize:
    """Estimates the file's size, in a time that does not grow with the number of nodes."""
    trees = trees_to_store(saved.model)
    if not trees:  # a scorecard
        tally = Tally.of(*_around_trees(saved))
        return FileSize(round(tally.n_bytes), round(3 * tally.n_bytes), _refusal(tally))
    commas = Tally.of(b",")
    tally = Tally.of(*_around_trees(saved)).plus(commas, len(trees) - 1)
    tally = tally.plus(writing.estimate(trees))
    # The file, the room that it has to grow in, and the pieces of the tree that is being written.
    largest_share = max(map(len, trees)) / sum(map(len, trees))
    memory = tally.n_bytes * ESTIMATE_MARGIN * (1.125 + largest_share) + WORKING_BYTES
    return FileSize(round(tally.n_bytes), round(memory), _refusal(tally))


def _refusal(tally: Tally) -> str:
    limits = Tally(MAX_BYTES, MAX_COMMAS, MAX_BRACKETS, MAX_PACKED_NUMBERS)
    is_over = any(own > limit for own, limit in zip(tally, limits, strict=True))
    return _(_TOO_LARGE) if is_over else ""


def _check_size(tally: Tally) -> None:
    if refusal := _refusal(tally):
        raise DataError(refusal)


def _around_trees(saved: SavedModel) -> tuple[bytes, bytes]:
    """The text of the file before its trees, and after them."""
    class_type = None
    if saved.classes is not None:
        dtype = saved.classes.dtype
        class_type = {"U": "str", "S": "bytes"}.get(dtype.kind, dtype.name)
    document = Document(
        FORMAT,
        VERSION,
        estimator=saved.estimator,
        parameters={name: store_parameter(value) for name, value in saved.parameters.items()},
        has_column_names=saved.has_column_names,
        class_type=class_type,
        columns=[ColumnRecord(c.name, c.kind, c.categories, c.recipe) for c in saved.model.columns],
        target=_store_target(saved.model.target),
        model=store_model(saved.model),
        summary=saved.summary,
    )
    lines = (
        b'"%s":%s' % (name.encode(), msgspec.json.encode(value, enc_hook=store_value))
        for name, value in msgspec.structs.asdict(document).items()
    )
    data = b"{\n" + b",\n".join(lines) + b"\n}\n"
    _check_size(Tally.of(data))
    _parse(data, Document)  # never write what could not be read back
    # No text of a user's can hold these marks, since JSON escapes line breaks and quotes.
    opening = b'"trees":['
    end = data.index(opening, data.index(b'\n"model":')) + len(opening)
    return data[:end], data[end:]


def read_bytes(source: str | os.PathLike[str] | IO[Any]) -> bytearray:
    """The content of a path or an open file. It stops reading once the file is too large."""
    if isinstance(source, str | os.PathLike):
        with Path(source).expanduser().open("rb") as file:
            return read_bytes(file)
    data = bytearray()  # in steps, since `read(n)` sets n bytes aside however short the file is
    try:
        while len(data) <= MAX_BYTES and (more := source.read(READ_AT_ONCE)):
            data += as_bytes(more)
    except UnicodeError:
        raise DataError(_("The model file is not UTF-8 text, or was not opened as such.")) from None
    return data


def as_bytes(data: bytes | bytearray | str) -> bytes | bytearray:
    return data.encode(errors="surrogatepass") if isinstance(data, str) else data


def decode(data: bytes | bytearray, estimators: Container[str]) -> SavedModel:
    """Reads and checks a model file.

    `estimators` names the known estimators. Another name, or a later version, means that the file
    comes from a newer dtengine.
    """
    _check_size(Tally.of(data))
    header = _parse(data, Header)
    if header.version > VERSION:
        raise DataError(_(_NEWER, version=header.version, latest=VERSION))
    if isinstance(header.estimator, str) and header.estimator not in estimators:
        raise DataError(_(_UNKNOWN, name=repr(header.estimator[:40])))
    document = _parse(data, Document)
    _make_room(document, len(data))
    target = _read_target(document.target)
    parameters = {name: read_parameter(value) for name, value in document.parameters.items()}
    if header.version == 1:
        model_file_v1.add_recipes(document)
    model = read_model(document.model, _read_columns(document.columns), target)
    if isinstance(document.target, ClassesRecord) and isinstance(target, Classes):
        model = with_target(model, _finished(target, document.target))
    elif isinstance(target, NumericTarget) and (
        stored := getattr(document.target, "intervals", None)
    ):
        model = with_target(model, replace(target, intervals=read_intervals(stored, model)))
    classes = _typed_labels(target, document.class_type) if isinstance(target, Classes) else None
    if header.version == 1:
        parameters, model = model_file_v1.migrate(document.estimator, parameters, model)
    if summary := document.summary:
        check_summary(summary, model)
    has_names = document.has_column_names
    return SavedModel(document.estimator, parameters, model, has_names, classes, summary)


def _make_room(document: Document, n_bytes: int) -> None:
    """Checks the size and claims the memory, before any list is unpacked."""
    scale = getattr(getattr(document.target, "intervals", None), "scale", None)
    n_numbers = sum(map(n_packed_numbers, [*document.model.trees, *filter(None, [scale])]))
    _check_size(Tally(n_packed_numbers=n_numbers))
    if n_numbers:
        claim("model file", n_bytes + n_numbers * BYTES_PER_LOADED_NUMBER, _(_OPEN_ELSEWHERE))


def names_our_format(data: bytes | bytearray) -> bool:
    """Whether this is meant as a model file, even if it is a damaged one."""
    return f'"{FORMAT}"'.encode() in data


def _parse(data: bytes | bytearray, schema: type[Header]) -> Any:
    if not names_our_format(data):
        raise DataError(_("This is not a dtengine model file. Choose one that dtengine saved."))
    try:
        start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
        return msgspec.json.decode(memoryview(data)[start:], type=schema)
    except msgspec.ValidationError as problem:
        raise damaged(problem) from None
    except (ValueError, RecursionError):
        raise damaged(_("it is cut off or is not valid JSON")) from None


def _read_columns(records: list[ColumnRecord]) -> tuple[Column, ...]:
    columns = tuple(Column(each.name, each.kind, each.categories, each.recipe) for each in records)
    for column in columns:
        categories, may_have = column.categories, column.kind in ("category", "ordered")
        require(may_have or not categories, _("a column of numbers or dates has categories"))
        require(len(set(categories)) == len(categories), _("a column lists a category twice"))
    require(len({column.name for column in columns}) == len(columns), _("two columns share a name"))
    return columns


def _store_target(target: Target) -> NumericTargetRecord | ClassesRecord:
    if not isinstance(target, Classes):
        intervals = store_intervals(target.intervals) if target.intervals else None
        return NumericTargetRecord(target.name, target.format.unit, intervals)
    labels, costs = [*map(store_value, target.labels)], np.ravel(target.costs).tolist()
    cutoff = target.cutoff and (target.cutoff.label, target.cutoff.probability)
    record = ClassesRecord(
        target.name, labels, target.multipliers, target.precedence, costs, cutoff
    )
    record.calibration = target.calibration and CalibrationRecord(*target.calibration)
    return record


def _read_target(record: NumericTargetRecord | ClassesRecord) -> Target:
    if isinstance(record, NumericTargetRecord):
        return NumericTarget(record.name, NumberFormat(record.unit))
    labels, count = tuple(map(read_value, record.labels)), len(record.labels)
    require_length(count, record, "multipliers")
    require(all(label == label for label in labels), _("a class is a missing value"))
    require(
        sorted(record.precedence) == [*range(count)],
        _("'precedence' is not an ordering of the classes"),
    )
    if record.costs:
        require_length(count * count, record, "costs")
        require(any(record.costs), _("every cost is zero"))
    costs = tuple(map(tuple, np.reshape(record.costs, (-1, count)).tolist()))
    target = Classes(record.name, labels, record.multipliers, record.precedence, costs)
    require(len(set(target.names)) == count, _("two classes share a name"))
    return target


def _finished(target: Classes, record: ClassesRecord) -> Classes:
    """The target with its cut-off and calibration, which belong to the model and not its trees."""
    if record.cutoff:
        cutoff = Cutoff(*record.cutoff)
        require(cutoff.label < target.width > 1, _("the cut-off's class is out of range"))
        target = replace(target, cutoff=cutoff)
    if stored := record.calibration:
        require_length(target.width, stored, "factors")
        target = replace(
            target, calibration=Calibration(stored.factors, stored.power, stored.floor)
        )
    return target


def _typed_labels(target: Classes, class_type: str | None) -> Array:
    require(class_type, _("'class_type' is missing"))
    try:
        labels = np.array(target.labels, class_type)
        kept = labels if labels.dtype.kind in "mM" else labels.tolist()
        names = tuple(as_text(read_value(store_value(label))) for label in kept)
    except (TypeError, ValueError, OverflowError):
        names = ()
    require(names == target.names, _("the classes are not of 'class_type'"))
    return labels
