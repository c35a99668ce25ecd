"""Saves a fitted estimator to a model file, and loads it again. `store/` defines the format."""

import os
from typing import IO, Any

from sklearn.utils.validation import check_is_fitted

from dtengine.model.targets import Classes
from dtengine.runtime.errors import DataError
from dtengine.runtime.files import write_atomically
from dtengine.runtime.language import _
from dtengine.store import model_file
from dtengine.store.model_file import FileSize, SavedModel
from dtengine.store.models import kind_of
from dtengine.store.values import damaged, require

PUBLIC: dict[str, Any] = {}


class Saving:
    """Registers the public estimators by name. A user's subclass saves as its public base."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        is_ours = cls.__module__.startswith("dtengine.") and not cls.__name__.startswith("_")
        if is_ours and hasattr(cls, "preset"):
            PUBLIC[cls.__name__] = cls

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file for `load_model`. A failure leaves any earlier file as it was."""
        write_atomically(path, model_file.pieces_of(_as_saved(self)))


def load_model(source: str | os.PathLike[str] | IO[Any]) -> Any:
    """The fitted estimator in a model file, given its path or the open file.

    The file is JSON, written by `save`, the dashboard or `dtengine fit`. Loading it runs no code
    from it. A damaged file raises a `DataError`.
    """
    if not (isinstance(source, str | os.PathLike) or hasattr(source, "read")):
        raise DataError(
            "load_model takes the path of a dtengine model file, or that file opened, and not a "
            f"{type(source).__name__}. It cannot convert another library's model: fit a dtengine "
            "estimator, such as CARTClassifier, on the same rows."
        )
    return from_json(model_file.read_bytes(source))


def to_bytes(estimator: Any) -> bytes:
    """The whole model file."""
    return model_file.encode(_as_saved(estimator))


def to_json(estimator: Any) -> str:
    return to_bytes(estimator).decode()


def file_size(estimator: Any) -> FileSize:
    """A quick estimate of the file's size and of the memory for `to_bytes`, and any refusal."""
    return model_file.size_of(_as_saved(estimator))


def _as_saved(estimator: Any) -> SavedModel:
    check_is_fitted(estimator)
    public = next(base for base in type(estimator).__mro__ if base in PUBLIC.values())
    # A subclass may fix some parameters as attributes, and not take them.
    fitted = estimator._fitted_parameters
    given = {name: fitted.get(name, getattr(estimator, name)) for name in public().get_params()}
    has_names = hasattr(estimator, "feature_names_in_")
    classes = getattr(estimator, "classes_", None)
    return SavedModel(
        public.__name__, given, estimator.model_, has_names, classes, estimator.monitor_.summary
    )


def from_json(data: bytes | bytearray | str) -> Any:
    saved = model_file.decode(model_file.as_bytes(data), PUBLIC)
    estimator, target = PUBLIC[saved.estimator](), saved.model.target
    is_classifier = estimator.task == "classification"
    require(is_classifier == isinstance(target, Classes), _("the target suits another estimator"))
    is_suited = kind_of(saved.model) == estimator.preset.family.stored_kind(target)
    require(is_suited, _("the kind of model suits another estimator"))
    given, usual = saved.parameters, estimator.get_params()
    require(given.keys() <= usual.keys(), _("it has an unknown parameter"))
    # An empty dict is stored as an empty sequence is.
    given |= {name: {} for name in given if given[name] == () and usual[name] != ()}
    given = {**estimator.preset.earlier_values, **given}
    try:
        estimator.set_params(**given).adopt(
            saved.model, saved.has_column_names, summary=saved.summary
        )
    except (ValueError, OverflowError) as problem:
        raise damaged(problem) from None
    if is_classifier:
        estimator.classes_ = saved.classes
    return estimator
