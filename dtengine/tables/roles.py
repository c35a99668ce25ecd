"""Guesses what each column is for: the target, the task, and which columns to leave out.

`study/setup.py` starts from these guesses, and the user can change each of them. The patterns for
the columns' names are in `role_names`.
"""

from typing import Literal

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype, is_numeric_dtype

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _, ngettext
from dtengine.tables import role_names
from dtengine.tables.dependence import depends_on_others
from dtengine.tables.role_names import words_of
from dtengine.tables.spelling import BLANK, TRUTHS

MANY_VALUES = 50
FEW_ROWS_PER_VALUE = 20
MIN_ROWS_PER_VALUE = 2
MAX_SPARSE_CATEGORIES = 1_000  # more need `FEW_ROWS_PER_VALUE` rows each
MAX_NUMBERED_CLASSES = 10
MAX_NAMED_CLASSES = 30
FEW_ROWS = 10  # too few to tell an id just by its values being different

# With fewer rows, a column can seem unrelated to the others only for lack of evidence.
MIN_ROWS_TO_JUDGE = 40
MAX_YES_OR_NO_COLUMNS = 3  # more of them are a checklist of features
# What the reader calls a first column that has no name.
UNNAMED_FIRST = "column 1"


def reasons_to_leave_out(frame: pd.DataFrame) -> dict[str, str]:
    return {name: why for name in frame if (why := _why_in(frame, name))}


def declared_weight(frame: pd.DataFrame) -> str | None:
    """The column that the file weights its rows by, if it holds weights."""
    for name, role in frame.attrs.get("roles", {}).items():
        is_weight = role.startswith("weight") and name in frame and is_numeric(frame[name])
        if is_weight and (frame[name] >= 0).all():
            return name
    return None


def _role(frame: pd.DataFrame, name: str) -> str:
    return frame.attrs.get("roles", {}).get(name, "")


def _why_in(frame: pd.DataFrame, name: str) -> str | None:
    if _role(frame, name).startswith("weight"):
        return _("the file marks it as the row weight")
    if _role(frame, name).startswith(("meta", "ignore")):
        return _("the file says that it is not a feature")
    # R and pandas write row names under a blank. In a file without a header, all are blank.
    is_unnamed = name == UNNAMED_FIRST and "column 2" not in frame
    if is_unnamed and frame[name].dtype.kind not in "fM" and 2 * frame[name].nunique() > len(frame):
        return _("it looks like row names")
    return why_leave_out(frame[name])


def is_numbered_id(column: pd.Series) -> bool:
    """Whether a column is an id made of numbers. As a feature, its numbers are categories."""
    return is_numeric(column) and is_identifier(column)


def check_target(column: pd.Series) -> None:
    if is_datetime64_any_dtype(column):
        text = N_("'{name}' holds dates, which a tree cannot predict. Choose another target.")
        raise DataError(_(text, name=column.name))


def why_leave_out(column: pd.Series) -> str | None:
    """Why a column starts switched off, or None if it starts on."""
    known = column.dropna()
    if known.empty:
        return _("it is empty")
    if is_identifier(known):
        return _("it looks like an id")
    if not is_numeric(known) and not is_datetime64_any_dtype(known):
        values = known.nunique()
        if _are_too_many(column, values, len(known)):
            return ngettext(
                "it has {values} different values in {n} row",
                "it has {values} different values in {n} rows",
                len(known),
                values=f"{values:,}",
            )
    return None


def is_identifier(column: pd.Series) -> bool:
    """Whether a column names its rows rather than describing them. A few repeats are allowed."""
    known = column.dropna()
    if len(known) < 3 or is_datetime64_any_dtype(known):
        return False
    if is_numeric(known) and not _is_whole(known):
        return False
    n_distinct, words = known.nunique(), words_of(column.name)
    distinct_share = n_distinct / len(known)
    if role_names.SURE_ID.fullmatch(words) and _are_many(n_distinct, len(known)):
        return True  # as in a panel, where each person has several rows
    if role_names.ID.fullmatch(words):
        return distinct_share >= 0.75
    if distinct_share < 0.85:
        return False
    if distinct_share == 1 and len(known) <= FEW_ROWS and _labels_an_exercise(known, words):
        return True
    if not is_numeric(known):
        return len(known) >= 8
    # Distinct whole numbers may as well be prices, so they need more evidence.
    values = known.to_numpy(dtype=float)
    unnamed = column.name == UNNAMED_FIRST
    if _counts_rows(values, unnamed) or (unnamed and _looks_issued(values)):
        return True
    return distinct_share == 1 and not role_names.MEASURED.fullmatch(words) and _is_unique(values)


def _labels_an_exercise(distinct: pd.Series, words: str) -> bool:
    """Whether a short column is like "Instance" with 1, 2, 3, a list of names, or D1, D2, D3."""
    is_named = bool(role_names.ONE_ROW.fullmatch(words) or role_names.PERSONAL.fullmatch(words))
    row_numbers = range(1, len(distinct) + 1)
    if is_numeric(distinct):
        return is_named and distinct.tolist() == list(row_numbers)
    texts = [*map(str, distinct)]
    return is_named or texts == [f"{texts[0].removesuffix('1')}{n}" for n in row_numbers]


def _are_too_many(column: pd.Series, n_distinct: int, n_rows: int) -> bool:
    """Whether a text column has too many values to learn from, or holds names or free text.

    A postcode or a branch stays on, since the learner corrects its score for chance.
    """
    words = words_of(column.name)
    is_free_text = role_names.ASIDE.fullmatch(words) or role_names.PERSONAL.fullmatch(words)
    is_thin = n_distinct > MAX_SPARSE_CATEGORIES or n_rows < MIN_ROWS_PER_VALUE * n_distinct
    return _are_many(n_distinct, n_rows) and bool(is_thin or is_free_text)


def _are_many(n_distinct: int, n_rows: int) -> bool:
    return n_distinct > MANY_VALUES and n_rows < FEW_ROWS_PER_VALUE * n_distinct


def suggest_target(frame: pd.DataFrame) -> str:
    """The most likely target, judged by its declared role, its name, how full it is and its type.

    Among equals it is the last column. If only its position speaks for that column, a column of yes
    and no may be preferred.
    """
    filled = frame.count().to_dict()
    most_filled = max(filled.values())

    def is_named(name: str) -> tuple[bool, ...]:
        words = words_of(name)
        is_axis = words == "y" and ("x" in frame or "X" in frame)
        return (
            _role(frame, name).startswith("class"),
            *(bool(names.fullmatch(words)) and not is_axis for names in role_names.TARGETS),
            bool(role_names.OUTCOME.fullmatch(words)) and frame[name].nunique() == 2,
        )

    def promise(name: str) -> tuple[bool, ...]:
        return (
            *is_named(name),
            2 * filled[name] > most_filled,
            not role_names.ASIDE.fullmatch(words_of(name)),
            not role_names.COORDINATE.fullmatch(words_of(name)),
            is_numeric(frame[name]) or frame[name].head(1_000).nunique() <= MAX_NAMED_CLASSES,
        )

    for name in sorted(frame.columns, key=promise)[::-1]:
        usable = not is_datetime64_any_dtype(frame[name]) and _why_in(frame, name) is None
        if usable and frame[name].nunique() > 1:
            return name if any(is_named(name)) else _likelier_outcome(frame, name) or name
    return frame.columns[-1]


def _likelier_outcome(frame: pd.DataFrame, last: str) -> str | None:
    """A column of yes and no, if the last one only describes the rows, as a region does."""
    words = words_of(last)
    is_description = bool(role_names.DESCRIPTION.fullmatch(words))
    if not is_description and (frame[last].nunique() == 2 or role_names.PREDICTED.fullmatch(words)):
        return None
    yes_or_no = [
        name
        for name in frame
        if name != last
        and _is_yes_or_no(frame[name])
        and not (_role(frame, name) or role_names.DESCRIPTION.fullmatch(words_of(name)))
    ]
    events = [name for name in yes_or_no if role_names.EVENT.fullmatch(words_of(name))]
    # "Has a garden" is no rival to a last column of amounts, but "Renewed" is.
    is_amount = suggest_task(frame[last]) == "regression" and not is_description
    candidates = events if events or is_amount else yes_or_no
    if not 0 < len(candidates) <= MAX_YES_OR_NO_COLUMNS:
        return None
    others = [name for name in frame if name != last]
    if is_description or (
        len(frame) >= MIN_ROWS_TO_JUDGE and not depends_on_others(frame, last, others)
    ):
        return candidates[-1]
    return None


def _is_yes_or_no(column: pd.Series) -> bool:
    if column.head(1_000).nunique() > 2 or 2 * column.count() <= len(column):
        return False
    values = [str(value) for value in column.dropna().unique()]
    truths = {TRUTHS.get(value.lower()) for value in values}
    return len(values) == 2 and (BLANK in values or truths == {True, False})


def suggest_task(column: pd.Series) -> Literal["classification", "regression"]:
    """Text, two values or a few repeated whole numbers are classes."""
    known = column.dropna()
    if not is_numeric(known):
        return "classification"
    values = known.nunique()
    few = values <= MAX_NUMBERED_CLASSES and 2 * values <= len(known)
    return "classification" if values <= 2 or (few and _is_whole(known)) else "regression"


def is_numeric(column: pd.Series) -> bool:
    return is_numeric_dtype(column) and not is_bool_dtype(column)


def _is_whole(known: pd.Series) -> bool:
    values = known.to_numpy(dtype=float)
    return bool((values == np.floor(values)).all())


def _counts_rows(values: np.ndarray, unnamed: bool) -> bool:
    """Whether nearly distinct numbers run 1, 2, 3, in any order."""
    low, high = values.min(), values.max()
    if low < 0 or (low >= 1800 and high <= 2100):  # a run of years is a measurement
        return False
    if np.mean(np.diff(values) == 1) >= 0.8:
        return unnamed or len(values) > (10 if low <= 1 else 100)
    # Measurements that fill their range so densely would repeat far more often.
    return bool(len(values) >= 50 and high - low < 1.1 * len(values))


def _is_unique(values: np.ndarray) -> bool:
    """Whether whole numbers that all differ were made to, as ids are."""
    ordered = np.sort(values)
    low, high, steps = ordered[0], ordered[-1], np.diff(ordered)
    if len(values) < 20 or low < 0 or (low >= 1800 and high <= 2100):
        return False
    is_round = np.mean(values % 10 == 0) >= 0.3
    if (steps == steps[0]).all():  # short ones may be the settings of an experiment
        return bool(low >= 10_000 and not is_round)
    # As with birthdays, n measurements among k values have about n² / 2k pairs that are equal.
    # Where nine are expected, there are none about once in 8,000 columns.
    quartiles = np.percentile(values, [25, 75])
    expected_pairs = len(values) ** 2 / (4 * (quartiles[1] - quartiles[0]))
    has_one_length = low >= 100_000 and len(f"{low:.0f}") == len(f"{high:.0f}")
    # Amounts thin out towards the top of their range, and ids that are drawn at random do not.
    fills_range = len(values) >= 50 and high > 5 * low and np.median(values) > 0.45 * high
    return bool(expected_pairs >= 9 or (has_one_length and fills_range and not is_round))


def _looks_issued(values: np.ndarray) -> bool:
    """Whether numbers are long, not rounded, and mostly in rising order, as serial numbers are."""
    return bool(
        np.median(values) >= 10_000
        and np.mean(values % 10 == 0) < 0.3
        and np.mean(np.diff(values) >= 0) >= 0.6
    )
