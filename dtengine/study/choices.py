"""What a person has chosen about learning from one table.

Only the choices that were made are kept here, and `setup` gives everything else its starting value.
Links store these structures, so the names of their fields must not change.
"""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

import pandas as pd
from msgspec import UNSET, Meta, Struct
from msgspec.structs import astuple, replace

from dtengine.learn.dataset import Task
from dtengine.learn.declaration import Setting
from dtengine.learn.edits import Edit
from dtengine.learn.presets import PRESETS, USUAL_ALGORITHM
from dtengine.learn.prune.stages import METHOD
from dtengine.learn.settings import WeightKind
from dtengine.runtime.equality import are_same
from dtengine.study.plan import HOLDOUT_SETTINGS
from dtengine.tables import roles

NO_WEIGHT = ""
Settings = dict[str, bool | int | float | str | None]  # by `key_of`
Cost = Annotated[float, Meta(ge=1e-12, le=1e18)]


class StateValue(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A part of the page's state. It is replaced, never changed."""

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)


def key_of(setting: Setting, algorithm: str) -> str:
    """The key under which a choice is kept. Most settings are kept for each algorithm."""
    return setting.name if setting.scope == "table" else f"{algorithm}.{setting.name}"


# Every setting that a person can choose, by its key.
DECLARED = HOLDOUT_SETTINGS | {
    key_of(setting, algorithm): setting
    for algorithm, preset in PRESETS.items()
    for setting in (METHOD, *preset.family.settings().values())
    if setting.place or setting is METHOD
}


def _check_keys(settings: Settings) -> None:
    """Nothing would read a setting under a wrong key, so it would be silently ignored."""
    if unknown := settings.keys() - DECLARED.keys():
        raise ValueError(f"Unknown settings: {sorted(unknown)}. `key_of` gives a setting's key.")


class AboutTarget(StateValue, frozen=True):
    """The choices that belong to one target. They are kept while another target is selected."""

    task: Task | None = None
    above: float | Literal["median"] | None = None  # turns a numeric target into two classes
    balanced: bool | None = None
    costs: tuple[tuple[str, str, Cost], ...] = ()  # actual, predicted, cost as it was typed
    weights_multiply_costs: bool = False  # as in links before version 4
    tie_class: str | None = None
    positive: str | None = None  # the positive class
    cutoff: Annotated[float, Meta(ge=0, le=1)] | None = None
    budget: Annotated[float, Meta(ge=0, le=1)] | None = None  # in place of a cut-off
    coverage: Annotated[float, Meta(ge=0, le=0.999)] | None = None  # 0 for no intervals
    monotone: dict[str, Literal[-1, 1]] = {}  # by feature; see `constraints`
    edits: dict[str, tuple[Edit, ...]] = {}  # by algorithm
    settings: Settings = {}

    def __post_init__(self) -> None:
        _check_keys(self.settings)

    def with_class_names(self, rename: Callable[[str], str]) -> Self:
        costs = {(rename(actual), rename(given)): cost for actual, given, cost in self.costs}
        return self.but(
            costs=tuple((*pair, cost) for pair, cost in costs.items()),
            tie_class=self.tie_class and rename(self.tie_class),
            positive=self.positive and rename(self.positive),
        )


class Guesses(StateValue, frozen=True):
    """What was guessed about a table's columns.

    A link stores the guesses, because a later release may guess differently.
    """

    left_out: tuple[str, ...] = ()  # the columns that start switched off
    numbered_ids: tuple[str, ...] = ()  # those of them whose numbers count as categories

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        names = tuple(roles.reasons_to_leave_out(frame))
        return cls(names, tuple(name for name in names if roles.is_numbered_id(frame[name])))


class Starts(StateValue, frozen=True):
    """The starting settings that a link was made with, which take the place of today's.

    They apply to one target and to the algorithms that they name. Anything else starts as usual.
    """

    target: str = ""
    task: Task = "classification"
    above: float | Literal["median"] | None = None  # as in `AboutTarget`
    balanced: bool | None = None
    positive: str | None = None
    holdout: Settings = {}
    algorithms: dict[str, Settings] = {}  # each one's settings, by their plain names


class Choices(StateValue, frozen=True):
    """Everything that a person has chosen about learning from one table."""

    target: str | None = None
    weight: str | None = None  # None for the one that the file declares, and NO_WEIGHT for none
    columns: dict[str, bool] = {}  # the columns that were switched on or off
    algorithm: str = USUAL_ALGORITHM
    settings: Settings = {}
    by_target: dict[str, AboutTarget] = {}
    hides_rows: bool = True  # on an uploaded table, no leaf starts out revealing one row's value
    weight_kind: WeightKind | None = None  # None for sampling weights, if there are any
    guesses: Guesses | None = None  # these two are None unless they came in a link
    starts: Starts | None = None

    def __post_init__(self) -> None:
        _check_keys(self.settings)

    def __eq__(self, other: object) -> bool:
        """Tells 1 from 1.0, since `max_features=1` means one feature and 1.0 means all of them."""
        if not isinstance(other, Choices) or astuple(self) != astuple(other):
            return False
        if not are_same(*(each.starts and each.starts.algorithms for each in (self, other))):
            return False
        pairs = [(self.settings, other.settings)]
        pairs += [(own.settings, other.about(t).settings) for t, own in self.by_target.items()]
        return all(
            DECLARED[key].means_the_same(value, theirs[key])
            for own, theirs in pairs
            for key, value in own.items()
        )

    def __ne__(self, other: object) -> bool:  # or else msgspec's own would be used
        return not self == other

    def about(self, target: str) -> AboutTarget:
        return self.by_target.get(target) or AboutTarget()

    def but_about(self, target: str, **changes: Any) -> Self:
        return self.but(by_target=self.by_target | {target: self.about(target).but(**changes)})

    def switch_columns(self, names: Any, is_on: bool) -> Self:
        return self.but(columns=self.columns | dict.fromkeys(names, is_on))

    def chosen(self, setting: Setting, algorithm: str, target: str) -> Any:
        """The value that was chosen, or UNSET if the setting was left alone."""
        holder = self.about(target) if setting.scope == "target" else self
        return holder.settings.get(key_of(setting, algorithm), UNSET)

    def choose(self, setting: Setting, algorithm: str, target: str, value: Any) -> Self:
        """These choices with one setting changed. UNSET goes back to the starting value."""
        changes = {key_of(setting, algorithm): value}
        if setting.replaces:
            changes[f"{algorithm}.{setting.replaces}"] = UNSET if value is UNSET else None
        holder = self.about(target) if setting.scope == "target" else self
        kept = {key: v for key, v in (holder.settings | changes).items() if v is not UNSET}
        return self.but(settings=kept) if holder is self else self.but_about(target, settings=kept)
