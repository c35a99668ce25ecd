"""A record of why a pruner kept or removed a split."""

from typing import Literal, NamedTuple


class Decision(NamedTuple):
    node_id: int
    action: Literal["keep", "prune", "raise"]
    as_leaf: float  # the errors that were compared
    as_subtree: float
    as_branch: float | None = None  # with the heaviest branch raised into the node's place
