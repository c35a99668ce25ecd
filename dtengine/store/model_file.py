"""Save and load a fitted estimator as JSON. docs/model-file.md describes the format."""

import json
import os
import re
from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import IO, Any, NoReturn

import numpy as np
from sklearn.utils.validation import check_is_fitted

from dtengine.estimators import ESTIMATORS, Classifier, Estimator
from dtengine.learn.edits import Edit
from dtengine.model.columns import as_text
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.files import write_atomically
from dtengine.store.fields import Record, damaged, field, items, read_value, require, store_value
from dtengine.store.stored_columns import read_columns, read_target, store_columns, store_target
from dtengine.store.stored_model import kind_learnt_by, read_model, store_model

FORMAT = "dtengine-model"
VERSION = 1
MAX_MEGABYTES = 100
MAX_BYTES = MAX_MEGABYTES * 1024 * 1024
# Parsed, an empty list takes twenty times its text, so size alone does not bound memory.
MAX_BRACKETS = 1_000_000

_CLASS_TYPES = re.compile(
    r"object|str|bytes|bool|u?int\d\d?|float\d\d|(datetime|timedelta)64\[\w\w?\]"
)


def to_json(estimator: Estimator) -> str:
    check_is_fitted(estimator)
    kind = next(kind for kind in type(estimator).__mro__ if kind in ESTIMATORS)
    given = estimator.get_params(deep=False)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "estimator": kind.__name__,
        "parameters": _store_parameters({name: given[name] for name in kind().get_params()}),
        "has_column_names": hasattr(estimator, "feature_names_in_"),
        "class_type": _class_type(estimator),
        "columns": store_columns(estimator.model_.columns),
        "target": store_target(estimator.model_.target),
        "model": store_model(estimator.model_),
    }
    lines = (
        f'"{name}":{json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))}'
        for name, value in document.items()
    )
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    _check_size(text.encode())  # never write what could not be read back
    return text


def from_json(data: bytes | str) -> Estimator:
    document = _parse(data.encode(errors="surrogatepass") if isinstance(data, str) else data)
    kinds = {kind.__name__: kind for kind in ESTIMATORS}
    name = field(document, "estimator", str)
    if name not in kinds:
        raise DataError(
            f"The model file holds a {name[:40]!r}, which this dtengine lacks. Upgrade dtengine."
        )
    estimator, target = kinds[name](), read_target(field(document, "target", dict))
    is_classifier = isinstance(estimator, Classifier)
    require(is_classifier == isinstance(target, Classes), "the target suits another estimator")
    record = field(document, "model", dict)
    is_suited = field(record, "kind", str) == kind_learnt_by(estimator.preset.family, target)
    require(is_suited, "the kind of model suits another estimator or target")
    model = read_model(record, read_columns(document), target)
    given = _read_parameters(field(document, "parameters", dict))
    require(given.keys() <= estimator.get_params().keys(), "it has an unknown parameter")
    has_names = field(document, "has_column_names", bool)
    try:
        estimator.set_params(**given).adopt(model, has_names)
    except (ValueError, OverflowError) as problem:
        raise damaged(str(problem)[:200].rstrip(".")) from None
    if isinstance(estimator, Classifier) and isinstance(target, Classes):
        estimator.classes_ = _typed_labels(target, field(document, "class_type", str))
    return estimator


def save_model(estimator: Estimator, path: str | os.PathLike[str]) -> None:
    write_atomically(path, to_json(estimator).encode())


def load_model(source: str | os.PathLike[str] | IO[Any]) -> Any:
    """The fitted estimator in a model file, given its path or the open file."""
    if isinstance(source, str | os.PathLike):
        with Path(source).expanduser().open("rb") as file:
            return from_json(file.read(MAX_BYTES + 1))
    try:
        return from_json(source.read(MAX_BYTES + 1))
    except UnicodeError:
        raise DataError("The model file is not UTF-8 text, or was not opened as such.") from None


def _check_size(data: bytes) -> None:
    if len(data) > MAX_BYTES or data.count(b"[") + data.count(b"{") > MAX_BRACKETS:
        raise DataError(
            f"The model is larger than a model file may be ({MAX_MEGABYTES} MB, {MAX_BRACKETS:,} "
            "lists and objects). Prune, raise the minimum leaf size, or use fewer trees."
        )


def _parse(data: bytes) -> Record:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    _check_size(data)
    try:
        document = json.loads(data.decode("utf-8-sig"), parse_constant=refuse)
        if re.search(rb"\\u[dD]", data):  # half a surrogate pair could never be printed
            json.dumps(document, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        if FORMAT.encode() in data[:200]:
            raise damaged("it is cut off or is not valid JSON") from None
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise DataError("This is not a dtengine model file. Choose one that dtengine saved.")
    version = field(document, "version", int)
    require(version >= 1, "its version is below 1")
    if version > VERSION:
        raise DataError(
            f"The model file has format version {version}, from a newer dtengine; this one reads "
            f"up to version {VERSION}. Upgrade dtengine."
        )
    return document


def _store_parameters(given: Mapping[str, Any]) -> Record:
    def store(name: str, value: Any) -> Any:
        if name == "edits":
            return [
                {
                    "path": [[*map(store_value, step)] for step in edit.path],
                    "column": edit.column,
                    "threshold": store_value(edit.threshold),
                }
                for edit in value
            ]
        if isinstance(value, Mapping):
            rows = ((*key, n) if name == "costs" else (key, n) for key, n in value.items())
            return [[*map(store_value, row)] for row in rows]
        if name == "random_state" and not isinstance(value, Integral):
            return None
        return store_value(value)

    return {name: store(name, value) for name, value in given.items()}


def _read_parameters(record: Record) -> Record:
    def rows(holder: Record, name: str, width: int) -> list[tuple[Any, ...]]:
        found = items(holder, name, list)
        require(all(len(row) == width for row in found), f"'{name}' has an entry of wrong length")
        return [tuple(map(read_value, row)) for row in found]

    def read(name: str, value: Any) -> Any:
        if name == "edits":
            return tuple(
                Edit(
                    tuple(rows(edit, "path", 2)),
                    None if edit.get("column") is None else field(edit, "column", str),
                    read_value(edit.get("threshold")),
                )
                for edit in items(record, name, dict)
            )
        if name == "costs" and value is not None:
            return {(actual, predicted): cost for actual, predicted, cost in rows(record, name, 3)}
        if name == "class_weight" and isinstance(value, list):
            return {row[0]: row[1] for row in rows(record, name, 2)}
        return read_value(value)

    return {name: read(name, value) for name, value in record.items()}


def _class_type(estimator: Estimator) -> str | None:
    if not isinstance(estimator, Classifier):
        return None
    dtype = estimator.classes_.dtype
    return {"U": "str", "S": "bytes"}.get(dtype.kind, dtype.name)


def _typed_labels(target: Classes, class_type: str) -> Array:
    require(_CLASS_TYPES.fullmatch(class_type), "'class_type' is unknown")
    try:
        labels = np.array(target.labels, class_type)
        kept = labels if labels.dtype.kind in "mM" else labels.tolist()
        is_kept = all(
            as_text(read_value(store_value(label))) == name
            for label, name in zip(kept, target.names, strict=True)
        )
    except (TypeError, ValueError, OverflowError):
        is_kept = False
    require(is_kept, "the classes are not of 'class_type'")
    return labels
