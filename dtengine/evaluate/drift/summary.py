"""What a model keeps about its training rows, so that it can check new rows later.

The summary holds counts and rounded bounds, and never the values of one row. In a model file, every
row counts once, whatever its weight. These classes are also the records of that file, so the
names of their fields must not change. docs/reference/model-file.md describes them.
"""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from dtengine.model.models import Model
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array, FloatArray

Count = Annotated[int, Meta(ge=0, lt=2**31)]
Number = Annotated[float, Meta(ge=-1e290, le=1e290)]
Size = Annotated[float, Meta(ge=0, le=1e290)]
ScoreSource = Literal["test", "cross-validated", "validation", "out-of-bag", "training"]


def slack_at(bounds: Array | float, width: Array | float) -> Array:
    """The float32 for 0.3 is a little above 0.3, but both must fall on the same side of that bound.

    The slack stays small beside the `width` of the values, however far they are from zero.
    """
    return np.minimum(1e-7 * np.abs(bounds), np.where(width > 0, 1e-3 * width, np.inf))


class Histogram(Struct, frozen=True, omit_defaults=True):
    """Counts of known values.

    For numbers, a bin ends at each of `edges`. For categories, each of `codes` has a bin. In both
    cases there is one more bin, for all the other values.
    """

    counts: tuple[Count, ...]
    edges: tuple[Number, ...] = ()
    codes: tuple[Count, ...] = ()

    def count(self, values: FloatArray, weights: FloatArray | None = None) -> Array:
        """How many of some other known values fall in each bin, or how much of their weight."""
        if self.codes:
            is_listed = np.isin(values, self.codes)
            bins = np.where(is_listed, np.searchsorted(self.codes, values), len(self.codes))
        else:
            edges = np.array(self.edges)
            slack = slack_at(edges, np.ptp(edges) if len(edges) else 0)
            bins = np.searchsorted(edges + slack, values)
        return np.bincount(bins, weights, len(self.codes) + len(self.edges) + 1)


class FeatureSummary(Struct, frozen=True, omit_defaults=True):
    column: Count
    histogram: Histogram
    n_missing: Count = 0
    usual_range: tuple[Number, Number] | None = None  # see `ranges`
    n_outside: Count = 0  # rows outside the usual range
    n_far: tuple[Count, Count] = (0, 0)  # rows far below it, and far above it
    n_singletons: Count = 0  # categories with only one row, which tell how often a new one comes


class SegmentSummary(Struct, frozen=True, omit_defaults=True):
    n_rows: Count
    # The mean and variance of the target. For classes, they are those of being the class `label`.
    # They are left out if the rows are so few that they would reveal their values.
    mean: Number | None = None
    variance: Size = 0.0
    label: Count = 0


class Score(Struct, frozen=True):
    value: Number
    spread: Size  # its standard error times the square root of the number of rows; 0 if unknown


class TrainingSummary(Struct, frozen=True):
    n_rows: Annotated[int, Meta(ge=1, lt=2**31)]  # that were counted: a sample of a large table
    features: tuple[FeatureSummary, ...]
    target: Histogram | None
    overall: SegmentSummary
    splits: tuple[Count, ...]  # the nodes of the first tree whose splits make the segments
    segments: tuple[SegmentSummary, ...]  # the rows that end at each node of the tree so cut
    source: ScoreSource  # the rows that `scores` were measured on
    n_scored: Count
    predictions: Histogram | None
    scores: dict[str, Score]


def has_held_out_predictions(model: Model, source: ScoreSource) -> bool:
    """Whether a summary's `predictions` are for the rows of `source`, or else for training rows.

    New rows spread over one tree's leaves much as its training rows do. The models of a
    cross-validation have other leaves, so their predictions would not compare.
    """
    return not isinstance(model, Tree) and source in ("test", "validation", "out-of-bag")
