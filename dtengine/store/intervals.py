"""A regressor's prediction intervals, to and from their record in a model file."""

from typing import cast

import msgspec
import numpy as np

from dtengine.model.intervals import PredictionIntervals
from dtengine.model.models import Model, columns_read
from dtengine.model.targets import NumericTarget
from dtengine.model.tree import Tree
from dtengine.runtime.language import _
from dtengine.store import writing
from dtengine.store.schema import IntervalsRecord, TreeRecord
from dtengine.store.trees import read_tree
from dtengine.store.values import require, require_length


def store_intervals(intervals: PredictionIntervals) -> IntervalsRecord:
    scale = None
    if intervals.scale is not None:
        text = b"".join(writing.text_of(cast(Tree, intervals.scale)).pieces)
        scale = msgspec.json.decode(text, type=TreeRecord)
    ends = intervals.knots, intervals.below, intervals.above
    return IntervalsRecord(intervals.coverage, *ends, intervals.stops_at_zero, scale)


def read_intervals(record: IntervalsRecord, model: Model) -> PredictionIntervals:
    require_length(len(record.knots), record, "below", "above")
    require(np.diff(record.knots) > 0, _("the intervals' knots do not ascend"))
    scale = None
    if record.scale is not None:
        scale = read_tree(record.scale, model.columns, NumericTarget("scale"))
        is_plain = np.isin(scale.prediction_share, (0, 1)).all() and (scale.predictions >= 0).all()
        is_within = set(columns_read(scale)) <= set(columns_read(model))
        require(is_plain and is_within, _("the intervals' scale tree does not suit the model"))
    ends = record.knots, record.below, record.above
    return PredictionIntervals(record.coverage, *ends, record.stops_at_zero, scale)
