"""The columns that started switched off in links of versions 1 to 3, which did not list them.

These rules are part of those formats. They must not follow `dtengine.tables.roles` as it changes.
"""

import re

import numpy as np
import pandas as pd

from dtengine.study.choices import Guesses

ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|no|nr|number|code|key|phone)\.?$)"
    r"|(?i:^(id[\W_]|(index|idx|row|rowid|rownames|serial|#|№|unnamed: 0)$))"
    r"|(?i:(user|customer|patient|student|order|sample)id$)|[a-z](Id|No|Number)$|[^A-Z]ID$"
    r"|(编号|編號|序号|序號|学号|學號|工号|单号|账号|卡号|证号|考号|号码|编码|代码|手机号)$"
)
UNNAMED_FIRST = "column 1"


def guesses_for(frame: pd.DataFrame) -> Guesses:
    left_out = [name for name in frame if _is_row_names(frame, name) or is_left_out(frame[name])]
    ids = (name for name in left_out if frame[name].dtype.kind in "if" and _is_id(frame[name]))
    return Guesses(tuple(left_out), tuple(ids))


def is_left_out(column: pd.Series) -> bool:
    n_known, n_distinct = column.count(), column.nunique()
    is_free_text = column.dtype.kind not in "ifM" and n_distinct > 50 and n_known < 20 * n_distinct
    return not n_known or is_free_text or _is_id(column)


def _is_row_names(frame: pd.DataFrame, name: str) -> bool:
    is_unnamed = name == UNNAMED_FIRST and "column 2" not in frame
    column = frame[name]
    return is_unnamed and column.dtype.kind not in "fM" and 2 * column.nunique() > len(frame)


def _is_id(column: pd.Series) -> bool:
    known, is_number = column.dropna(), column.dtype.kind in "if"
    if len(known) < 3 or known.dtype.kind == "M" or (is_number and (known % 1 != 0).any()):
        return False
    distinct_share = known.nunique() / len(known)
    if ID_NAME.search(str(column.name)):
        return distinct_share >= 0.75
    if distinct_share < 0.85 or not is_number:
        return distinct_share >= 0.85 and len(known) >= 8
    values, is_unnamed = known.to_numpy(dtype=float), column.name == UNNAMED_FIRST
    return _counts_rows(values, is_unnamed) or (is_unnamed and _looks_issued(values))


def _counts_rows(values: np.ndarray, is_unnamed: bool) -> bool:
    low, high = values.min(), values.max()
    if low < 0 or (low >= 1800 and high <= 2100):
        return False
    if np.mean(np.diff(values) == 1) >= 0.8:
        return is_unnamed or len(values) > (10 if low <= 1 else 100)
    return bool(len(values) >= 50 and high - low < 1.1 * len(values))


def _looks_issued(values: np.ndarray) -> bool:
    is_long, are_round = np.median(values) >= 10_000, np.mean(values % 10 == 0) >= 0.3
    return bool(is_long and not are_round and np.mean(np.diff(values) >= 0) >= 0.6)
