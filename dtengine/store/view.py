"""What the page is showing: the open tab, the selected node and each tab's own controls.

A share link stores a `View`, so the names of its fields are part of the link's format.
"""

from typing import Annotated, Literal, Self

from msgspec import Meta

from dtengine.store.practice import Practice
from dtengine.study.choices import StateValue

Index = Annotated[int, Meta(ge=0, lt=2**31)]
Guesses = tuple[tuple[Index, Index], ...]  # a lesson's step, and the choice that was made in it


class Focus(StateValue, frozen=True):
    """The selected, unfolded and folded nodes, by their ids in one grown tree."""

    selected: Index | None = None
    top: Index | None = None
    page: Index = 0
    column: str | None = None  # the feature that is shown, if not the selected node's own
    opened: frozenset[Index] = frozenset()
    closed: frozenset[Index] = frozenset()
    stopped_only: bool = False  # of the selected node's rows, those that no branch takes

    def open(self, node_id: int) -> Self:
        return self.but(opened=self.opened | {node_id}, closed=self.closed - {node_id})

    def close(self, node_id: int) -> Self:
        return self.but(opened=self.opened - {node_id}, closed=self.closed | {node_id})

    def start_at(self, node_id: int | None) -> Self:
        return self.but(top=node_id, page=0, closed=frozenset())


class View(StateValue, frozen=True):
    """None leaves the choice to the tab."""

    tab: str = "tree"
    sections: frozenset[str] = frozenset()  # that are open
    lesson_step: Index = 0
    is_asking: bool = False  # the lesson's step waits for a guess, and hides the model
    guesses: Guesses = ()
    asks_verdicts: bool = False  # each step of pruning waits for a guess too
    verdicts: tuple[tuple[Index, bool], ...] = ()  # such a step, and whether "prune" was guessed
    practice: Practice | None = None  # the exercise that is open, in place of the table
    # Tree
    focus: Focus | None = None
    mode: Literal["final", "growth", "pruning"] = "final"
    show_pruned: bool = False
    as_grown: bool = False  # explain a raised split by the rows that it was chosen on
    growth_step: Index = 0
    pruning_step: Index = 1
    member: Index = 1
    counts: Annotated[str, Meta(max_length=5_000)] | None = None
    counts_split: str | None = None
    candidate: Index | None = None  # the threshold or grouping whose working is open
    log_base: Literal["2", "e"] = "2"
    decimals: Annotated[int, Meta(ge=1, le=8)] = 4
    # Pruning
    subtree: Index | None = None  # whose weakest link is worked out
    # Compare
    models: frozenset[str] | None = None
    compare_mode: Literal["algorithms", "criteria"] = "algorithms"
    root_style: Literal["multiway", "subsets"] = "multiway"
    pair: str | None = None
    rivals: frozenset[str] | None = None
    # Evaluate
    basis: str | None = None
    across: str | None = None
    up: str | None = None
    held: str | None = None
    shap_column: str | None = None
    shap_class: str | None = None
    # Segments
    by_rate: bool = False  # the tree is coloured by the rate of the positive class
