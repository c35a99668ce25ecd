"""Compares each feature that a model reads with what it was in training."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dtengine.evaluate.drift import causes
from dtengine.evaluate.drift.alarm import UnseenFinder
from dtengine.evaluate.drift.histograms import bin_labels
from dtengine.evaluate.drift.ranges import FAR_WIDTHS, count_outside
from dtengine.evaluate.drift.significance import FALSE_ALARMS, LARGE_RISE, Spread, has_risen
from dtengine.evaluate.drift.summarising import rows_at_nodes
from dtengine.evaluate.drift.summary import FeatureSummary, TrainingSummary
from dtengine.explain.rules import conditions_of
from dtengine.model.columns import MICROSECONDS_A_DAY, Column
from dtengine.model.models import Model
from dtengine.model.nodes import Node
from dtengine.model.tree import Tree
from dtengine.model.wording import all_of, listing, percent, value_text
from dtengine.runtime.compiled import FloatArray
from dtengine.runtime.language import _
from dtengine.runtime.progress import checkpoint
from dtengine.tables.model import quote

MAX_TREES_SEARCHED = 20
MIN_ROWS_AT_SPLIT = 30
FAR_AHEAD = 5 * 365 * MICROSECONDS_A_DAY  # a date this far past the training dates may be a mistake
TRUST_IN_NODES = 0.5  # their rows chose the splits, and in a forest they are a random sample


@dataclass(frozen=True, eq=False)
class FeatureCheck:
    """The proportions are of all the rows. They are NaN where they are unknown or do not apply."""

    index: int
    name: str
    spread: Spread | None
    missing_then: float
    missing: float
    unseen: float
    out_of_range: float
    findings: list[str]  # sentences, with the likely cause first; none if it has not changed
    is_later: bool = False  # its dates have moved on, as they do with time, which is not a change

    @property
    def psi(self) -> float:
        return self.spread.psi if self.spread else np.nan

    @property
    def has_changed(self) -> bool:
        return bool(self.findings)


def check_features(
    model: Model,
    summary: TrainingSummary,
    X: FloatArray,
    present: Collection[int],
    find_unseen: UnseenFinder,
) -> list[FeatureCheck]:
    """`present` are the features that the model reads and the table has."""
    level, found = FALSE_ALARMS / max(len(present), 1), []
    summaries = {feature.column: feature for feature in summary.features}
    at_splits = {} if summaries else _spreads_at_splits(model, X)
    for at in present:
        checkpoint()
        column, values = model.columns[at], X[:, at]
        unseen = find_unseen(column, values) if column.categories else {}
        n_rows, n_unseen = len(values), sum(unseen.values())
        missing = (np.isnan(values).sum() - n_unseen) / n_rows
        unseen_share = n_unseen / n_rows if column.categories else np.nan
        check = FeatureCheck(at, column.name, None, np.nan, missing, unseen_share, np.nan, [])
        if then := summaries.get(at):
            check = _against_summary(check, column, then, summary.n_rows, values, unseen, level)
        elif spread := at_splits.get(at):
            has_changed = spread.has_changed(level, trust=TRUST_IN_NODES)
            before, now = spread.shares
            is_later = has_changed and _has_dates(column) and bool(now[0] < before[0])
            findings = [causes.largest_move(spread)] if has_changed and not is_later else []
            check = replace(check, spread=spread, findings=findings, is_later=is_later)
        # A new row has an unseen category about as often as a training row had a unique one.
        n_singletons = min(then.n_singletons if then else len(column.categories), summary.n_rows)
        if has_risen(n_singletons, summary.n_rows, n_unseen, n_rows, level):
            check = replace(check, findings=_about_unseen(check, column, unseen))
        found.append(check)
    return found


def _against_summary(
    check: FeatureCheck,
    column: Column,
    then: FeatureSummary,
    n_then: int,
    values: FloatArray,
    unseen: dict[str, int],
    level: float,
) -> FeatureCheck:
    histogram, known, n_rows = then.histogram, values[~np.isnan(values)], len(values)
    write, n_unseen = partial(value_text, column), sum(unseen.values())
    counts, n_missing = histogram.count(known), n_rows - len(known) - n_unseen
    counts[-1] += n_unseen
    spread = Spread.of(
        [*bin_labels(histogram, column.categories, write), _("(missing)")],
        np.array([*histogram.counts, then.n_missing]),
        np.append(counts, n_missing),
    )
    findings, out_of_range = [], np.nan
    if has_risen(then.n_missing, n_then, n_missing, n_rows, level):
        shares = {
            "then": percent(then.n_missing / n_then, ".1f"),
            "now": percent(check.missing, ".1f"),
        }
        findings.append(_("Missing values went from {then} to {now} of the rows.", **shares))
    is_later = _has_dates(column) and _has_moved_on(then, known)
    if then.usual_range:
        n_outside = int(count_outside(known, *then.usual_range).sum())
        out_of_range = n_outside / n_rows
        # The two rows that set the ends of the range would have been outside it as new rows.
        n_ordinary = min(then.n_outside + 2, n_then)
        if not is_later and has_risen(n_ordinary, n_then, n_outside, n_rows, level):
            findings.append(
                _(
                    "{share} of the rows are outside the usual range in training, {low} to {high}.",
                    share=percent(out_of_range, ".1f"),
                    low=write(then.usual_range[0]),
                    high=write(then.usual_range[1]),
                )
            )
    if not is_later and (findings or spread.has_changed(level)):
        cause = causes.cause_in_numbers(column, histogram, known)
        findings = [*filter(None, [cause]), *findings] or [causes.largest_move(spread)]
    missing_then = then.n_missing / n_then
    return replace(
        check,
        spread=spread,
        missing_then=missing_then,
        out_of_range=out_of_range,
        findings=findings,
        is_later=is_later,
    )


def _has_dates(column: Column) -> bool:
    return column.kind in ("date", "time")


def _has_moved_on(then: FeatureSummary, known: FloatArray) -> bool:
    """Whether the dates are later than in training, and hardly any are too early or far ahead."""
    if not (len(known) and then.usual_range):
        return False
    (low, high), counts = then.usual_range, np.array(then.histogram.counts)
    is_odd = (known < low) | (known > high + max(FAR_WIDTHS * (high - low), FAR_AHEAD))
    # How much more of the rows lies at or below each edge than in training.
    surplus = np.cumsum(then.histogram.count(known) / len(known) - counts / counts.sum())
    # The usual range is rounded outward, so next month's dates may all lie in its last bin.
    is_later = (known > high).mean() >= LARGE_RISE or surplus.min() < -2 * LARGE_RISE
    return bool(is_later and surplus.max() <= 2 * LARGE_RISE and is_odd.mean() < LARGE_RISE)


def _about_unseen(check: FeatureCheck, column: Column, unseen: dict[str, int]) -> list[str]:
    text = _(
        "{share} of the rows have a category that the model has never seen, which counts as "
        "missing: {values}.",
        share=percent(check.unseen, ".1f"),
        values=listing([*map(quote, unseen)], 5),
    )
    cause = check.spread and causes.renamed_category(check.spread, [*column.categories], unseen)
    return [cause, text] if cause else [text]


def _spreads_at_splits(model: Model, X: FloatArray) -> dict[int, Spread]:
    """Without a summary, a feature is judged by how its largest split divides the rows."""
    largest: dict[int, tuple[float, Tree, int]] = {}
    for place, tree in enumerate(model.trees[:MAX_TREES_SEARCHED]):
        if place and np.isnan(tree.n_rows).any():  # its sizes are the weights of boosting
            continue
        sizes = rows_at_nodes(tree)
        for node in np.flatnonzero(~tree.is_leaf & (sizes >= MIN_ROWS_AT_SPLIT)).tolist():
            for at in tree.columns_of(node).tolist():
                if at not in largest or sizes[node] > largest[at][0]:
                    largest[at] = sizes[node], tree, node
    reached = {tree: _rows_reaching(tree, X) for tree in {each[1] for each in largest.values()}}
    spreads = {}
    for at, (_size, tree, node) in largest.items():
        children = np.flatnonzero(tree.parent == node)
        labels = [all_of(conditions_of(Node(tree, int(child)), most=4)) for child in children]
        spreads[at] = Spread.of(labels, rows_at_nodes(tree)[children], reached[tree][children])
    return spreads


def _rows_reaching(tree: Tree, X: FloatArray) -> FloatArray:
    parts = tree.map_leaf_assignments(
        lambda found: np.bincount(found.nodes, found.fractions, len(tree)), X, as_trained=True
    )
    return tree.sum_below(np.sum(parts, axis=0))
