"""First guesses at what each column is for."""

import re
from typing import Literal

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype, is_numeric_dtype

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _, ngettext

MANY_VALUES = 50
FEW_ROWS_PER_VALUE = 20
MOST_NUMBERED_CLASSES = 10
MOST_NAMED_CLASSES = 30

ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|no|nr|number|code|key|phone)\.?$)"
    r"|(?i:^(id[\W_]|(index|idx|row|rowid|rownames|serial|#|№|unnamed: 0)$))"
    r"|(?i:(user|customer|patient|student|order|sample)id$)|[a-z](Id|No|Number)$|[^A-Z]ID$"
    r"|(编号|編號|序号|序號|学号|學號|工号|单号|账号|卡号|证号|考号|号码|编码|代码|手机号)$"
)
# Whole names, the surest first: "class" may be a passenger's, beside "survived".
TARGET_NAMES = (
    r"(\w+ )?(target|label|outcome)( variable)?|y|(is )?(survived|churn(ed)?|fraud)|目标|标签|標籤",
    r"class(es)?|class name|diagnosis|response|result|klasse|classe|clase|类别|類別|分类|结果",
)
ASIDE_NAME = re.compile(r"(?i)(notes?|comments?|remarks?|description|fold|split|.* id|备注|说明)$")
# What the reader calls a first column that has no name.
UNNAMED_FIRST = "column 1"


def reasons_to_leave_out(frame: pd.DataFrame) -> dict[str, str]:
    return {name: why for name in frame if (why := _why_in(frame, name))}


def _why_in(frame: pd.DataFrame, name: str) -> str | None:
    if frame.attrs.get("roles", {}).get(name, "").startswith(("meta", "ignore", "weight")):
        return _("the file marks it as no input")
    # R and pandas write row names under a blank. In a file without a header, all are blank.
    is_unnamed = name == UNNAMED_FIRST and "column 2" not in frame
    if is_unnamed and frame[name].dtype.kind not in "fM" and 2 * frame[name].nunique() > len(frame):
        return _("it looks like row names")
    return why_leave_out(frame[name])


def is_numbered_id(column: pd.Series) -> bool:
    """If such a column is switched on, its numbers are categories."""
    return is_quantity(column) and is_identifier(column)


def check_target(column: pd.Series) -> None:
    if is_datetime64_any_dtype(column):
        text = N_("'{name}' holds dates, which a tree does not predict: choose another target.")
        raise DataError(_(text, name=column.name))


def why_leave_out(column: pd.Series) -> str | None:
    """Why a column starts switched off, or None if it starts on."""
    known = column.dropna()
    if known.empty:
        return _("it is empty")
    if is_identifier(known):
        return _("it looks like an id")
    if not is_quantity(known) and not is_datetime64_any_dtype(known):
        values = known.nunique()
        if values > MANY_VALUES and len(known) < FEW_ROWS_PER_VALUE * values:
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
    if is_quantity(known) and not _is_whole(known):
        return False
    distinct_share = known.nunique() / len(known)
    if ID_NAME.search(str(column.name)):
        return distinct_share >= 0.75
    if distinct_share < 0.85:
        return False
    if not is_quantity(known):
        return len(known) >= 8
    # Distinct whole numbers may as well be prices, so they need more evidence.
    values = known.to_numpy(dtype=float)
    unnamed = column.name == UNNAMED_FIRST
    return _counts_rows(values, unnamed) or (unnamed and _looks_issued(values))


def suggest_target(frame: pd.DataFrame) -> str:
    """By the file's word, the name, the fill and the kind. Among equals, the last column."""
    filled = frame.count()

    def promise(name: str) -> tuple[bool, ...]:
        words = re.sub(r"[\W_]+", " ", str(name).lower()).strip()
        is_axis = words == "y" and ("x" in frame or "X" in frame)
        return (
            frame.attrs.get("roles", {}).get(name, "").startswith("class"),
            *(bool(re.fullmatch(names, words)) and not is_axis for names in TARGET_NAMES),
            2 * filled[name] > filled.max(),
            not ASIDE_NAME.match(words),
            is_quantity(frame[name]) or frame[name].head(1_000).nunique() <= MOST_NAMED_CLASSES,
        )

    for name in sorted(frame.columns, key=promise)[::-1]:
        usable = not is_datetime64_any_dtype(frame[name]) and _why_in(frame, name) is None
        if usable and frame[name].nunique() > 1:
            return name
    return frame.columns[-1]


def suggest_task(column: pd.Series) -> Literal["classification", "regression"]:
    """Text, two values or a few repeated whole numbers are classes."""
    known = column.dropna()
    if not is_quantity(known):
        return "classification"
    values = known.nunique()
    few = values <= MOST_NUMBERED_CLASSES and 2 * values <= len(known)
    return "classification" if values <= 2 or (few and _is_whole(known)) else "regression"


def is_quantity(column: pd.Series) -> bool:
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


def _looks_issued(values: np.ndarray) -> bool:
    """Whether numbers are long, not rounded, and mostly in rising order, as serial numbers are."""
    return bool(
        np.median(values) >= 10_000
        and np.mean(values % 10 == 0) < 0.3
        and np.mean(np.diff(values) >= 0) >= 0.6
    )
