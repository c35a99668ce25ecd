"""The model file's fields, each with its type and range, which msgspec checks on reading.

The names of the fields and the tags are the stored format, so they must not change.
docs/reference/model-file.md describes them.
"""

from typing import Annotated, Any, Literal, get_args

from msgspec import UNSET, Meta, Struct, UnsetType, field

from dtengine.evaluate.drift.summary import TrainingSummary
from dtengine.learn.calibration import MAX_POWER
from dtengine.learn.dataset import MAX_CLASSES, MAX_MAGNITUDE
from dtengine.model.columns import Kind
from dtengine.model.conditions import MAX_SIDES
from dtengine.model.scorecard import MAX_LINES
from dtengine.model.terms import Relation
from dtengine.tables.recipe import PLAIN, ColumnRecipe

LARGEST = 1e290  # totals over a tree must not overflow

Index = Annotated[int, Meta(ge=0, lt=2**31)]
Number = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]
Amount = Annotated[float, Meta(ge=0, le=LARGEST)]
Share = Annotated[float, Meta(ge=0, le=1)]
Packed = str  # a long list of numbers: see `packed`
Plain = bool | int | float | str
Tagged = Annotated[dict[str, str], Meta(min_length=1, max_length=1)]  # {type: text}
Infinity = Annotated[dict[Literal["float"], Literal["inf", "-inf"]], Meta(min_length=1)]
Value = Plain | Tagged | None
ConditionKind = Literal["threshold", "reversed", "multiway", "subset", "oblique", "intervals"]
KINDS = get_args(ConditionKind)  # in the order of their codes in `Conditions.kind`
CLASS_TYPES = r"^(object|str|bytes|bool|u?int\d\d?|float\d\d|(datetime|timedelta)64\[\w\w?\])$"


class NodesRecord(Struct):
    id: Annotated[list[Index], Meta(min_length=1)] | Annotated[Packed, Meta(min_length=1)]
    parent: list[Annotated[int, Meta(ge=-1, lt=2**31)]] | Packed
    branch: list[Index] | Packed
    n_conditions: list[Index] | Packed
    share: list[Share] | Packed
    stats: list[Number] | Packed
    size: list[Amount] | Packed
    gain: list[Number] | Packed
    is_edited: list[bool] | Packed
    # Absent if they are `size`, and null if they are unknown.
    n_rows: list[Amount] | Packed | UnsetType | None = UNSET


class ConditionsRecord(Struct):
    kind: list[ConditionKind] | Packed
    column: list[Index] | Packed
    threshold: list[float | Infinity] | Packed
    n_codes: list[Index] | Packed
    codes: list[Index] | Packed
    sides: list[Annotated[int, Meta(ge=0, lt=MAX_SIDES)]] | Packed
    coefficients: list[float | Infinity] | Packed
    gap_side: list[Annotated[int, Meta(ge=-1, lt=MAX_SIDES)]] | Packed | UnsetType = UNSET


class TreeRecord(Struct):
    is_fractional: bool = field(name="blends")
    nodes: NodesRecord
    conditions: ConditionsRecord
    increasing: list[Index] = []  # the columns with a monotone constraint
    decreasing: list[Index] = []


class LinesRecord(Struct):
    columns: Annotated[list[Index], Meta(min_length=1)]
    slopes: list[float]
    centres: list[float]
    error: list[Amount]


class RulesRecord(Struct):
    label: list[Index]
    support: list[Amount]
    errors: list[Amount]
    n_conditions: list[Annotated[int, Meta(ge=1, lt=2**31)]]
    conditions: list[Annotated[int, Meta(ge=1, lt=2**31)]]
    n_rows: list[Amount] | UnsetType = UNSET


# Points are multiplied by a slope's units, and the product must not overflow.
CardNumber = Annotated[float, Meta(ge=-1e101, le=1e101)]


class CardConditionRecord(Struct, omit_defaults=True):
    column: Index
    relation: Relation
    threshold: float = 0.0
    codes: tuple[Index, ...] = ()


class SlopeRecord(Struct):
    column: Index
    start: CardNumber
    end: CardNumber
    unit: Annotated[float, Meta(ge=1e-102, le=1e102)]


class CardLineRecord(Struct):
    conditions: list[CardConditionRecord]
    slope: SlopeRecord | None
    points: tuple[CardNumber, ...]
    rows: Index
    shares: tuple[Share, ...]
    centre: CardNumber
    spread: Annotated[float, Meta(ge=0, le=1e101)]


class TypicalValueRecord(Struct):
    column: Index
    value: CardNumber


class CardRecord(Struct, omit_defaults=True):
    start: tuple[CardNumber, ...]
    rows: Annotated[int, Meta(ge=1, lt=2**31)]
    lines: Annotated[list[CardLineRecord], Meta(max_length=MAX_LINES)]
    typical: list[TypicalValueRecord] = []  # files from before version 5 have none


class ModelRecord(Struct, omit_defaults=True):
    kind: Literal["tree", "rules", "vote", "mean", "sum", "logistic", "softmax", "scorecard"]
    trees: list[TreeRecord]
    lines: LinesRecord | None = None
    rules: RulesRecord | None = None
    card: CardRecord | None = None
    default: list[Share] = []
    base: list[Annotated[float, Meta(ge=-2 * MAX_MAGNITUDE, le=2 * MAX_MAGNITUDE)]] = []
    names: list[str] = []


class ColumnRecord(Struct, omit_defaults=True):
    name: str
    kind: Kind
    categories: tuple[str, ...]
    recipe: ColumnRecipe = PLAIN


class IntervalsRecord(Struct, omit_defaults=True):
    coverage: Share
    knots: Annotated[tuple[Number, ...], Meta(min_length=1, max_length=100)]
    below: tuple[Amount, ...]
    above: tuple[Amount, ...]
    stops_at_zero: bool
    scale: TreeRecord | None = None


class NumericTargetRecord(Struct, omit_defaults=True, tag_field="kind", tag="quantity"):
    name: str
    unit: Annotated[str, Meta(max_length=40)] = ""
    intervals: IntervalsRecord | None = None


class CalibrationRecord(Struct):
    factors: tuple[Annotated[float, Meta(ge=1e-100, le=1e100)], ...]
    power: Annotated[float, Meta(gt=0, le=MAX_POWER)]
    floor: Share


class ClassesRecord(Struct, omit_defaults=True, tag_field="kind", tag="classes"):
    name: str
    labels: Annotated[list[Plain | Tagged], Meta(min_length=1, max_length=MAX_CLASSES)]
    multipliers: tuple[Amount, ...]
    precedence: tuple[Index, ...]
    costs: list[Amount]
    cutoff: tuple[Index, Share] | None = None
    calibration: CalibrationRecord | None = None


class EditRecord(Struct):
    path: list[tuple[Value, Value | list[Value]]]
    column: str | None = None
    threshold: Value | list[Value] = None
    after_raising: bool = False
    groups: list[list[str]] = []
    missing_branch: bool = False  # as in the files from before there was one


Item = Annotated[list[Value], Meta(min_length=2)]  # of a dict: the key's parts, then the value
Parameter = Value | list[Plain | EditRecord | Item]


class Header(Struct):
    """What a file of any version has."""

    format: Literal["dtengine-model"]
    version: Annotated[int, Meta(ge=1)]
    estimator: Any = None


class Document(Header, kw_only=True):
    estimator: str
    parameters: dict[str, Parameter]
    has_column_names: bool
    class_type: Annotated[str, Meta(pattern=CLASS_TYPES)] | None = None
    columns: Annotated[list[ColumnRecord], Meta(min_length=1)]
    target: NumericTargetRecord | ClassesRecord
    model: ModelRecord
    summary: TrainingSummary | None = None
