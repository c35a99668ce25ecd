"""A model file's bytes, to and from a plain value. docs/model-file.md describes the format."""

import codecs
from collections.abc import Container
from typing import Any, Final, NamedTuple

import msgspec
import numpy as np

from dtengine.learn.decision import with_cutoff
from dtengine.model.columns import Column, as_text
from dtengine.model.models import Model
from dtengine.model.number_format import NumberFormat
from dtengine.model.targets import Classes, Cutoff, Quantity, Target
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.store import model_file_v1
from dtengine.store.models import read_model, store_model
from dtengine.store.schema import ClassesRecord, ColumnRecord, Document, Header, QuantityRecord
from dtengine.store.values import (
    damaged,
    read_parameter,
    read_value,
    require,
    require_length,
    store_parameter,
    store_value,
)

FORMAT: Final = "dtengine-model"
VERSION = 4
MAX_BYTES = 100 * 2**20
# Parsed, an empty list takes twenty times its text, so size alone does not bound memory.
MAX_BRACKETS = 1_000_000
_NEWER = N_(
    "The model file has format version {version}, from a newer dtengine; this one reads up to "
    "version {latest}. Upgrade dtengine."
)
_UNKNOWN = N_("The model file holds a {name}, which this dtengine lacks. Upgrade dtengine.")
_TOO_LARGE = N_(
    "The model is larger than a model file may be ({megabytes} MB, {brackets:,} lists and "
    "objects). Prune, raise the minimum leaf size, or use fewer trees."
)


class SavedModel(NamedTuple):
    estimator: str  # the name of its class
    parameters: dict[str, Any]
    model: Model
    has_column_names: bool
    classes: Array | None  # the target's labels, in the type that predictions have


def encode(saved: SavedModel) -> bytes:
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
    )
    lines = (
        b'"%s":%s' % (name.encode(), msgspec.json.encode(value, enc_hook=store_value))
        for name, value in msgspec.structs.asdict(document).items()
    )
    data = b"{\n" + b",\n".join(lines) + b"\n}\n"
    _parse(data, Document)  # never write what could not be read back
    return data


def decode(data: bytes, estimators: Container[str]) -> SavedModel:
    """A file from a newer dtengine has a later version, or an estimator that is not among these."""
    header = _parse(data, Header)
    if header.version > VERSION:
        raise DataError(_(_NEWER, version=header.version, latest=VERSION))
    if isinstance(header.estimator, str) and header.estimator not in estimators:
        raise DataError(_(_UNKNOWN, name=repr(header.estimator[:40])))
    document = _parse(data, Document)
    target = _read_target(document.target)
    parameters = {name: read_parameter(value) for name, value in document.parameters.items()}
    if header.version == 1:
        model_file_v1.add_recipes(document)
    model = read_model(document.model, _read_columns(document.columns), target)
    if isinstance(document.target, ClassesRecord) and document.target.cutoff:
        cutoff = Cutoff(*document.target.cutoff)
        require(cutoff.label < target.width > 1, _("the cut-off's class is out of range"))
        model = with_cutoff(model, cutoff)
    classes = _typed_labels(target, document.class_type) if isinstance(target, Classes) else None
    if header.version == 1:
        parameters, model = model_file_v1.migrate(document.estimator, parameters, model)
    return SavedModel(document.estimator, parameters, model, document.has_column_names, classes)


def _parse(data: bytes, schema: type[Header]) -> Any:
    if len(data) > MAX_BYTES or data.count(b"[") + data.count(b"{") > MAX_BRACKETS:
        raise DataError(_(_TOO_LARGE, megabytes=MAX_BYTES // 2**20, brackets=MAX_BRACKETS))
    if f'"{FORMAT}"'.encode() not in data:
        raise DataError(_("This is not a dtengine model file. Choose one that dtengine saved."))
    try:
        return msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=schema)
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


def _store_target(target: Target) -> QuantityRecord | ClassesRecord:
    if not isinstance(target, Classes):
        return QuantityRecord(target.name, target.format.unit)
    labels, costs = [*map(store_value, target.labels)], np.ravel(target.costs).tolist()
    cutoff = target.cutoff and (target.cutoff.label, target.cutoff.probability)
    return ClassesRecord(target.name, labels, target.multipliers, target.precedence, costs, cutoff)


def _read_target(record: QuantityRecord | ClassesRecord) -> Target:
    if isinstance(record, QuantityRecord):
        return Quantity(record.name, NumberFormat(record.unit))
    labels, count = tuple(map(read_value, record.labels)), len(record.labels)
    require_length(count, record, "multipliers")
    require(all(label == label for label in labels), _("a class is a missing value"))
    require(sorted(record.precedence) == [*range(count)], _("'precedence' is no order of classes"))
    if record.costs:
        require_length(count * count, record, "costs")
        require(any(record.costs), _("every cost is zero"))
    costs = tuple(map(tuple, np.reshape(record.costs, (-1, count)).tolist()))
    target = Classes(record.name, labels, record.multipliers, record.precedence, costs)
    require(len(set(target.names)) == count, _("two classes share a name"))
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
