"""Names the columns that scored files and SQL add: probabilities, the leaf and the interval."""

from collections.abc import Iterable
from typing import NamedTuple

from dtengine.draw.text import one_line
from dtengine.export.rows.spreadsheet import free_suffix
from dtengine.model.models import Model
from dtengine.model.targets import Classes, Target
from dtengine.model.tree import Tree
from dtengine.runtime.language import speaking

MAX_CLASSES = 20  # with more, no class gets a column


class DetailColumns(NamedTuple):
    """The names of the columns, if the model has them."""

    probabilities: tuple[str, ...] = ()  # without class weights, in the order of the classes
    leaf: str = ""
    interval: tuple[str, ...] = ()  # its low and its high end

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(filter(None, (*self.probabilities, self.leaf, *self.interval)))


def details_of(model: Model, taken: Iterable[str]) -> DetailColumns:
    used, target = list(taken), model.target

    def free(name: str) -> str:
        used.append(name + free_suffix([name.casefold()], used))
        return used[-1]

    classes = target.names if isinstance(target, Classes) and target.width <= MAX_CLASSES else ()
    probabilities = tuple(free(f"probability_{name}") for name in classes)
    interval = (free("prediction_low"), free("prediction_high")) if target.intervals else ()
    return DetailColumns(probabilities, free("leaf") if isinstance(model, Tree) else "", interval)


def unit_comment(target: Target, mark: str) -> str:
    """A line for exported code, which returns bare numbers. `mark` starts a comment there."""
    if not target.format.unit:
        return ""
    with speaking("en"):  # as is the rest of the code
        return f"{mark} The prediction is in {one_line(target.format.held_unit)}.\n"
