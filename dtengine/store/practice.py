"""The state of a practice exercise: which one it is, and how far the student has come.

It is part of `View`, so the names of its fields are part of the link's format.
"""

from typing import Annotated, Literal

from msgspec import Meta

from dtengine.study.choices import StateValue

MAX_SEED = 999_999
MAX_VARIANTS = 200
MAX_TYPED = 30  # characters
MAX_TABLE_BYTES = 4_000  # so that a link holds the table and a student's answers

Kind = Literal["multiway", "thresholds", "two_way", "regression", "validation", "complexity"]
Scored = Literal["gain", "gain_ratio", "gini"]
Size = Literal["small", "medium", "large"]
Small = Annotated[int, Meta(ge=0, le=1_000)]
Typed = Annotated[str, Meta(max_length=MAX_TYPED)]


class Practice(StateValue, frozen=True):
    # These fix the table.
    seed: Annotated[int, Meta(ge=1, le=MAX_SEED)] = 1
    variant: Annotated[int, Meta(ge=1, le=MAX_VARIANTS)] = 1
    criterion: Scored = "gain"
    size: Size = "small"
    kind: Kind = "multiway"
    table: Annotated[str, Meta(max_length=MAX_TABLE_BYTES)] = ""  # a teacher's own, as CSV
    n_validation: Annotated[int, Meta(ge=1, le=100)] = 3  # its last rows, for pruning
    # The student's work
    n_done: Small = 0  # questions
    column: Small | None = (
        None  # the option that is chosen, which is a feature if splits are multiway
    )
    typed: Typed = ""  # its figure
    answers: tuple[
        tuple[Small, Small, Typed], ...
    ] = ()  # a finished question, its option and figure
    shown: frozenset[Small] = frozenset()  # questions whose answer was asked for
    # The teacher's
    n_variants: Annotated[int, Meta(ge=1, le=MAX_VARIANTS)] = 4  # on the sheet
    is_assigned: bool = False  # it came in a teacher's link, so only the variant can be chosen
    gives_answers: bool = True  # a student who is stuck can ask for the working

    def afresh(self, **changes: object) -> "Practice":
        return self.but(n_done=0, column=None, typed="", answers=(), shown=frozenset(), **changes)

    def answered(self) -> "Practice":
        """Keep the answer that was given, and go on to the next question."""
        answers = *self.answers, (self.n_done, self.column or 0, self.typed.strip())
        return self.but(n_done=self.n_done + 1, column=None, typed="", answers=answers)
