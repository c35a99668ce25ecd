"""A tree's segments as a table of results, a DataFrame or a CSV file."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from dtengine.evaluate.results.table import (
    COUNT,
    ID,
    PERCENTAGE,
    TIMES,
    WEIGHT,
    ResultColumn,
    ResultTable,
    RowSet,
    Style,
)
from dtengine.evaluate.segments import Figures, Segments
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _
from dtengine.runtime.progress import checkpoint


def segment_table(segments: Segments, ranks: Sequence[int], most: int | None = None) -> ResultTable:
    """A row for each of `ranks`, which count from 0. `most` shortens long lists of categories."""
    rules, chosen = [], np.asarray(ranks, int)
    for rank in ranks:
        checkpoint()
        rules.append(segments.rule(rank, most))
    columns = [
        ResultColumn("number", "#", chosen + 1, ID),
        ResultColumn("rule", _("Segment"), rules),
        *_figures(segments, segments.training, "training", chosen),
    ]
    if segments.test is not None:
        hint = _(
            "It says whether the rate or mean is clearly higher or lower than in the training set. "
            "If it is not, a segment holds up when its test interval lies on the same side of the "
            "average as its training figure."
        )
        verdicts = [_(segments.verdicts[rank]) for rank in ranks]
        columns += _figures(segments, segments.test, "test", chosen)
        columns.append(ResultColumn("verdict", _("Verdict"), verdicts, hint=hint))
    return ResultTable(*columns, ResultColumn("leaf", _("Leaf"), segments.ids[chosen], ID))


def segment_frame(segments: Segments) -> pd.DataFrame:
    """All the segments, indexed by leaf id, as `segments()` returns them."""
    frame = segment_table(segments, range(len(segments))).to_frame()
    return frame.drop(columns="number").astype({"leaf": int}).set_index("leaf")


def segment_file(segments: Segments) -> pd.DataFrame:
    """For the CSV file: each mean is followed by itself in the target's unit, if there is one."""
    frame = segment_frame(segments).reset_index()
    frame.insert(0, "segment", np.arange(len(frame)) + 1)
    for name in ("mean", "test_mean"):
        if name in frame and segments.tree.target.format.unit:
            texts = frame[name].map(segments.text, na_action="ignore")
            frame.insert(frame.columns.get_loc(name) + 1, f"{name}_with_unit", texts)
    return frame


def _figures(
    segments: Segments, figures: Figures, row_set: RowSet, ranks: Array
) -> Iterator[ResultColumn]:
    is_rate, is_additive = segments.positive is not None, segments.training.is_additive
    of_target = PERCENTAGE if is_rate else Style(segments.text, None)

    def column(
        key: str, name: str, values: Array, style: Style, hint: str = "", applies: bool = True
    ) -> ResultColumn:
        return ResultColumn(key, name, values[ranks], style, row_set, hint, applies=applies)

    hint = _("The number of rows, and their percentage of all the rows.")
    yield column("rows", _("rows"), figures.rows, COUNT, hint)
    if segments.is_weighted:
        yield column("weight", _("weight"), figures.weight, WEIGHT)
    key, name = ("rate", _("rate")) if is_rate else ("mean", _("mean"))
    yield column(key, name, figures.value, of_target, _("With its 95% confidence interval."))
    yield column("low", _("95% low"), figures.low, of_target)
    yield column("high", _("95% high"), figures.high, of_target)
    hint = _("The segment's rate or mean, divided by that of all the rows.")
    yield column("lift", _("lift"), figures.lift, TIMES, hint, is_additive)
    # No table for people heads a column with these three, so they need no name.
    yield column("positives" if is_rate else "total", "", figures.total, WEIGHT)
    yield column("share", "", figures.share, PERCENTAGE)
    yield column("cumulative_share", "", figures.cumulative_share, PERCENTAGE)
    yield ResultColumn(
        "captured",
        _("cumulative percentage found"),
        figures.captured[ranks],
        PERCENTAGE,
        row_set,
        _("The percentage of the whole class that is in this segment and those ranked above it.")
        if is_rate
        else _("The percentage of the total that is in this segment and those ranked above it."),
        _("Cumulative"),
        is_additive,
    )


def interval_text(table: ResultTable, row_set: RowSet | None, row: int) -> str:
    """The 95% interval of a row's rate or mean, or nothing if it has none."""
    low, high = table.column("low", row_set), table.column("high", row_set)
    if np.isnan(low.values[row]):
        return ""
    return _("{low} to {high}", low=low.text(row), high=high.text(row))
