"""Checks that the training summary in a model file suits the file's model."""

import numpy as np

from dtengine.evaluate.drift.segments import segment_tree
from dtengine.evaluate.drift.summary import Histogram, TrainingSummary
from dtengine.model.models import Model
from dtengine.model.targets import Classes
from dtengine.runtime.language import _
from dtengine.store.values import require

MAX_BINS = 100
LAST_MICROSECOND = 9e18  # that a date can be written for, either side of 1970


def check_summary(summary: TrainingSummary, model: Model) -> None:
    is_suited = _features_suit(summary, model) and _outcomes_suit(summary, model)
    require(is_suited, _("the training summary does not suit the model"))


def _features_suit(summary: TrainingSummary, model: Model) -> bool:
    for feature in summary.features:
        if feature.column >= len(model.columns):
            return False
        column, histogram = model.columns[feature.column], feature.histogram
        bounds = np.abs([*histogram.edges, *(feature.usual_range or ())])
        holds = (
            _is_sound(histogram, len(column.categories)),
            sum(histogram.counts) + feature.n_missing == summary.n_rows,
            not (column.categories and feature.usual_range),
            column.kind == "number" or (bounds < LAST_MICROSECOND).all(),
        )
        if not all(holds):
            return False
    return True


def _outcomes_suit(summary: TrainingSummary, model: Model) -> bool:
    n_classes = model.target.width if isinstance(model.target, Classes) else 0
    segments = (summary.overall, *summary.segments)
    rates = [each.mean or 0 for each in segments] if n_classes else []
    return (
        len(summary.segments) == len(segment_tree(model, summary.splits))
        and all(each.label < max(n_classes, 1) for each in segments)
        and all(0 <= rate <= 1 for rate in rates)
        and all(
            _is_sound(each, n_classes) for each in (summary.target, summary.predictions) if each
        )
    )


def _is_sound(histogram: Histogram, n_categories: int) -> bool:
    counts, edges, codes = histogram.counts, histogram.edges, histogram.codes
    return (
        len(counts) == len(edges) + len(codes) + 1 <= MAX_BINS
        and not (n_categories and edges)
        and max(codes, default=-1) < n_categories
        and bool((np.diff(edges or codes) > 0).all())
    )
