"""Refuses to export as text or code a model that is too large, such as a very big forest."""

from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.model.tree import Tree
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _, count

MAX_NODES = 100_000


def check_size(model: Model) -> None:
    is_forest = isinstance(model, Ensemble) and model.link == "mean"
    if is_forest and (n_nodes := sum(map(len, model.trees))) > MAX_NODES:
        text = _(
            "This forest has {nodes} nodes, but at most {most} can be exported as text or code. "
            "Grow fewer or shallower trees, or score with the model file.",
            nodes=count(n_nodes),
            most=count(MAX_NODES),
        )
        raise DataError(text)


def check_size_for_sql(model: Model) -> None:
    """A database takes minutes over a query that is far quicker as text or Python."""
    check_size(model)
    if isinstance(model, Tree) and len(model) > MAX_NODES:
        text = _(
            "This tree has {nodes} nodes, but at most {most} can be exported as SQL. Prune it, or "
            "score with the model file.",
            nodes=count(len(model)),
            most=count(MAX_NODES),
        )
        raise DataError(text)
