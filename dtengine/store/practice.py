"""The state of a practice exercise: which one it is, and how far the student has come.

It is part of `View`, so the names of its fields are part of the link's format.
"""

from typing import Annotated, Literal

from msgspec import Meta

from dtengine.study.choices import StateValue

MAX_SEED = 999_999
MAX_VARIANTS = 200
MAX_TYPED = 30  # characters

Scored = Literal["gain", "gain_ratio", "gini"]
Size = Literal["small", "medium", "large"]
Small = Annotated[int, Meta(ge=0, le=100)]


class Practice(StateValue, frozen=True):
    # These fix the table.
    seed: Annotated[int, Meta(ge=1, le=MAX_SEED)] = 1
    variant: Annotated[int, Meta(ge=1, le=MAX_VARIANTS)] = 1
    criterion: Scored = "gain"
    size: Size = "small"
    # The student's work
    n_done: Small = 0  # splits
    column: Small | None = None  # the feature that is chosen for the next split
    typed: Annotated[str, Meta(max_length=MAX_TYPED)] = ""  # its score
    shown: frozenset[Small] = frozenset()  # splits whose answer was asked for
    # The teacher's
    n_variants: Annotated[int, Meta(ge=1, le=MAX_VARIANTS)] = 4  # on the sheet
    is_assigned: bool = False  # it came in a teacher's link, so only the variant can be chosen
    gives_answers: bool = True  # a student who is stuck can ask for the working

    def afresh(self, **changes: object) -> "Practice":
        return self.but(n_done=0, column=None, typed="", shown=frozenset(), **changes)
