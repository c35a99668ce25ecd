"""How a setting is declared: once, as a field of the class that the engine reads it from.

The sidebar, links, the command line, the report and the estimators' checks all read these.
"""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, Literal

from dtengine.model.wording import exact
from dtengine.runtime.equality import are_same
from dtengine.runtime.language import _

Part = Literal["growth", "limits", "pruning", "family", "classes", "holdout"]


@dataclass(frozen=True)
class Number:
    low: float = 0
    high: float = math.inf
    is_whole: bool = False
    is_open: bool = False  # the ends themselves are not allowed
    also: tuple[str | None, ...] = ()

    def __contains__(self, value: Any) -> bool:
        if not isinstance(value, Integral if self.is_whole else Real):
            return isinstance(value, str | None) and value in self.also
        number: Any = value
        is_barred = self.is_open and number in (self.low, self.high)
        return self.low <= number <= min(self.high, 1e300) and not is_barred

    def __str__(self) -> str:
        span = f"of {self.low:g} or more"
        if self.high < math.inf:
            span = f"between {exact(self.low)} and {exact(self.high)}"
        kind = "a whole number" if self.is_whole else "a number"
        return " or ".join([*map(repr, self.also), f"{kind} {span}"])


@dataclass(frozen=True)
class OneOf:
    labels: Mapping[Any, str]

    def __contains__(self, value: Any) -> bool:
        return isinstance(value, Hashable) and value in self.labels

    def __str__(self) -> str:
        return f"one of {list(self.labels)}"


@dataclass(frozen=True)
class Predicate:
    """Any value that passes a test."""

    description: str
    test: Callable[[Any], bool]

    def __contains__(self, value: Any) -> bool:
        return self.test(value)

    def __str__(self) -> str:
        return self.description


Values = Number | OneOf | Predicate
FLAG = OneOf({False: "", True: ""})
TEXT = Predicate("text", lambda value: isinstance(value, str))
COUNT = Number(1, is_whole=True)
SHARE = Number(0, 1, is_open=True)


@dataclass(frozen=True)
class Setting:
    """Everything about one setting: its allowed values, its texts, and where the sidebar shows it.

    Some fields are functions of the `owner`, which is the `ModelConfig` or `Holdout` that has the
    setting.
    """

    values: Values
    label: str = ""
    help: str = ""
    parameter: str = ""  # its name in an estimator and on the command line, if not the field's
    option: str = ""  # its name on the command line, if another option has that of `parameter`
    place: Literal["algorithm", "pruning", "more"] | None = None  # in the sidebar
    # How long a user's choice is remembered: for the whole table, for one algorithm, or for one
    # algorithm and target.
    scope: Literal["table", "algorithm", "target"] = "table"
    applies: Callable[[Any], bool] = lambda owner: True
    narrowed: Callable[[Any], Values] | None = None  # to the values that suit the owner
    # Of a slider, or a function of `SliderRanges`.
    stops: Sequence[Any] | Callable[[Any], Sequence[Any]] = ()
    menu: Mapping[Any, str] | None = None  # the few values that the page lists, of many allowed
    switch: tuple[Any, Any] | None = None  # the values for off and on
    exact_label: str = ""  # the label of a text box for a value between the slider's stops
    is_percent: bool = False  # on the page
    blank: str = ""  # what None or an empty text means
    replaces: str = ""  # another setting, which is None while this one is chosen
    most_in_link: float = math.inf  # so that no link can keep a server busy for hours
    regrows: bool = False  # whether a change regrows the tree; always true outside `Pruning`
    name: str = ""  # the field's; this and the next are filled in by `settings_of`
    part: Part = "growth"

    def values_for(self, owner: Any) -> Values:
        return self.narrowed(owner) if self.narrowed else self.values

    def check(self, value: Any, owner: Any = None) -> Any:
        """Return the value as a plain Python one, or raise ValueError if it is not allowed."""
        values = self.values if owner is None else self.values_for(owner)
        if value not in values:
            raise ValueError(f"{self.parameter} must be {values}, not {value!r}.")
        if isinstance(values, Number) and isinstance(value, Real):
            return math.trunc(float(value)) if values.is_whole else float(value)
        return bool(value) if values is FLAG else value

    def means_the_same(self, one: Any, other: Any) -> bool:
        """In a `Predicate`, 1 may be a count and 1.0 a share."""
        return are_same(one, other) if isinstance(self.values, Predicate) else bool(one == other)

    def is_in_menu(self, value: Any) -> bool:
        return any(self.means_the_same(option, value) for option in self.menu or ())

    def text(self, value: Any) -> str:
        if value is None or value == "":
            return _(self.blank)
        if self.values is FLAG:
            return _("yes") if value else _("no")
        if self.menu and self.is_in_menu(value):
            return _(self.menu[value])
        if isinstance(self.values, OneOf):
            return _(self.values.labels[value])
        if self.is_percent:
            return f"{100 * value:.0f}"
        return value if isinstance(value, str) else exact(value)


def setting(default: Any, values: Values, *texts: str, **more: Any) -> Any:
    """Declare a dataclass field as a setting. `Setting` explains the other arguments."""
    return field(default=default, metadata={"setting": Setting(values, *texts, **more)})  # type: ignore[arg-type]


def settings_of(kind: Any, part: Part) -> dict[str, Setting]:
    """The settings that a dataclass declares, by field name."""
    found = {each.name: each.metadata["setting"] for each in fields(kind) if each.metadata}
    return {
        name: replace(
            each,
            name=name,
            part=part,
            parameter=each.parameter or name,
            regrows=each.regrows or part not in ("limits", "pruning"),
        )
        for name, each in found.items()
    }
