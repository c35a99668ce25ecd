"""Lists every threshold or two-way grouping of one feature at one node, each with its table.

The grower keeps only a feature's best split. A student who works by hand needs all of them.
"""

from dataclasses import dataclass, replace

import numpy as np

from dtengine.explain.notation import MAX_TERMS, Notation
from dtengine.explain.split_tables import BranchTable, MeanTable
from dtengine.explain.splits.node_search import NodeSearch, SplitCandidate, is_same_split
from dtengine.learn.grow.apply.missing_branches import best_branch
from dtengine.learn.grow.thresholds import place_thresholds
from dtengine.learn.settings import is_too_small
from dtengine.model import routing, split_wording, wording
from dtengine.model.nodes import IntervalSplit, Split, SubsetSplit, ThresholdSplit
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _, count

MAX_LISTED = 200
MAX_GROUPED = 8  # categories, which have 127 groupings
# The criteria that can be worked by hand, and the measure that ranks one feature's candidates.
_COMPARED_BY = {
    "gain": "gain",
    "gain_ratio": "gain",
    "gini": "gini",
    "error": "error",
    "squared_error": "error_decrease",
}
BY_HAND = tuple(_COMPARED_BY)


@dataclass(frozen=True)
class Candidate:
    candidate: SplitCandidate  # it has no score, since only a feature's best split competes
    is_allowed: bool  # whether both branches have the minimum rows per leaf

    @property
    def label(self) -> str:
        split = self.candidate.split
        assert split is not None
        if isinstance(split, SubsetSplit):
            groups = (wording.category_list(group, MAX_TERMS) for group in split.groups)
            labels = [f"{{{group}}}" for group in groups]
            if (branch := split.missing_branch_index) is not None:
                labels[branch] = wording.or_missing(labels[branch])
            return " | ".join(labels)
        if split.missing_branch_index == 1 and isinstance(split, ThresholdSplit):
            return " | ".join(split_wording.branch_text(split, branch) for branch in (0, 1))
        return split_wording.branch_text(split, 0)


@dataclass(frozen=True)
class Candidates:
    search: NodeSearch
    column: int
    listed: list[Candidate]
    n_cuts: int  # the possible thresholds, or one less than the number of categories

    @property
    def are_thresholds(self) -> bool:
        return not self.search.data.n_unordered[self.column]

    def place_of(self, split: Split | None) -> int | None:
        for place, each in enumerate(self.listed):
            if split is not None and is_same_split(split, each.candidate.split):
                return place
        return None

    @property
    def best(self) -> int | None:
        return self.place_of(self.search.candidates[self.column].split)

    @property
    def tied(self) -> list[int]:
        """The places of the other candidates that score as well as the best."""
        if (best := self.best) is None:
            return []
        measure = _COMPARED_BY[self.search.growth.criterion]
        scores = np.array([getattr(each.candidate.table, measure) for each in self.listed])
        is_tied = np.isclose(scores, scores[best], rtol=1e-9, atol=0)
        return [place for place in np.flatnonzero(is_tied).tolist() if place != best]

    @property
    def title(self) -> str:
        return _("Candidate thresholds") if self.are_thresholds else _("Two-way groupings")

    @property
    def is_whole(self) -> bool:
        n_possible = self.n_cuts if self.are_thresholds else 2 ** min(self.n_cuts, 60) - 1
        return len(self.listed) >= n_possible

    @property
    def note(self) -> str:
        """What is listed, and how the best is chosen."""
        growth, n_listed, notes = self.search.growth, len(self.listed), []
        if self.are_thresholds and not self.is_whole:
            notes.append(
                _(
                    "The table shows {some} of the {all} thresholds. They are evenly spaced, and "
                    "include the best one.",
                    some=count(n_listed),
                    all=count(self.n_cuts),
                )
            )
        elif not self.is_whole:
            notes.append(
                _(
                    "{categories} categories have too many groupings to list. The table shows the "
                    "best grouping. For the other rows, the categories are sorted by their mean, "
                    "or by their proportion of the majority class, and the sorted list is cut in "
                    "two.",
                    categories=count(self.n_cuts + 1),
                )
            )
        if self.are_thresholds and growth.thresholds == "observed":
            notes.append(_("C4.5 moves each midpoint down to a value in the training rows."))
        if growth.criterion == "gain_ratio":
            notes.append(
                _(
                    "Information gain picks the best of them. The features are then compared by "
                    "gain ratio."
                )
            )
        return " ".join(notes)

    def rows(self, notation: Notation) -> tuple[list[str], list[list[str]]]:
        """A header, and a row for each candidate."""
        rows, best, tied = [], self.best, self.tied
        measured = [self._measures(each.candidate.table, notation) for each in self.listed]
        for place, (each, measures) in enumerate(zip(self.listed, measured, strict=True)):
            remark = _("ties with the best") if place in tied else ""
            if not each.is_allowed:
                remark = _("too few rows")
            if not self.search.allows(each.candidate):
                remark = _("ruled out")
            if place == best:
                remark = _("best")
            sizes = map(notation.weight, each.candidate.table.weights)
            rows.append([each.label, *sizes, *measures.values(), remark])
        name = self.search.data.columns[self.column].name
        return [name, "|D₁|", "|D₂|", *measured[0], ""], rows

    def _measures(self, table: BranchTable, notation: Notation) -> dict[str, str]:
        number, criterion = notation.number, self.search.growth.criterion
        if isinstance(table, MeanTable):
            return {
                _("Mean of D₁"): number(table.branches[0, 1]),
                _("Mean of D₂"): number(table.branches[1, 1]),
                _("Sum of squared errors"): number(table.branches[:, 2].sum()),
                _("Decrease in MSE"): number(table.error_decrease),
            }
        if criterion == "gini":
            decrease = number(table.gini_decrease)
            return {_("Weighted Gini"): number(table.gini), _("Gini decrease"): decrease}
        if criterion == "error":
            decrease = number(table.error_decrease)
            return {_("Weighted error"): number(table.error), _("Decrease in error"): decrease}
        ratio = {_("Gain ratio"): number(table.gain_ratio)} if criterion == "gain_ratio" else {}
        return {_("Gain"): notation.information(table.gain), **ratio}


def candidates_of(search: NodeSearch, column: int) -> Candidates | None:
    """A feature's candidates, or None unless its splits are two-way and have a textbook score."""
    growth, values = search.growth, search.data.X[search.rows, column]
    if growth.criterion not in BY_HAND or growth.leaf == "linear" or search.level.is_binned:
        return None
    if growth.test or search.is_pure or search.found["is_left_out"][column]:
        return None
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < 3:
        return None
    if search.data.n_unordered[column]:
        return _groupings(search, column, distinct) if growth.categories == "subsets" else None
    is_precut = growth.numeric != "every_node" and not search.data.columns[column].categories
    return None if is_precut else _thresholds(search, column, distinct)


def _spaced(n: int) -> Array:
    """Evenly spaced indexes below `n`. If they are not all listed, one place is left
    for the best.
    """
    most = n if n <= MAX_LISTED else MAX_LISTED - 1
    return np.linspace(0, n - 1, most).round().astype(int)


def _thresholds(search: NodeSearch, column: int, distinct: Array) -> Candidates:
    data, best = search.data, search.candidates[column].split
    cuts = _spaced(len(distinct) - 1)
    if isinstance(best, ThresholdSplit):
        cuts = np.union1d(cuts, [distinct.searchsorted(best.threshold, side="right") - 1])
    below, above, rule = distinct[cuts], distinct[cuts + 1], search.growth.thresholds
    thresholds = place_thresholds(data, np.full(len(cuts), column), below, above, rule)
    parts = _Parts(search, column, below)
    tried = set((search.unconstrained or search).curve(column)[0].tolist())
    listed = []
    for place, threshold in enumerate(thresholds.tolist()):
        split = ThresholdSplit(data.columns[column], threshold)
        candidate = parts.candidate(split, np.arange(len(cuts) + 1) <= place).candidate
        listed.append(Candidate(candidate, threshold in tried))
    return Candidates(search, column, listed + parts.missing_alone(), len(distinct) - 1)


def _groupings(search: NodeSearch, column: int, codes: Array) -> Candidates:
    described, best = search.data.columns[column], search.candidates[column].split
    names, n = np.array(described.categories, object)[codes.astype(int)], len(codes)
    parts = _Parts(search, column, codes[:-1])
    if n <= MAX_GROUPED:
        # Bit i of an even number puts category i on the second side, so category 0 stays first.
        bits = (np.arange(2, 2**n, 2)[:, None] >> np.arange(n)) & 1
        sides = list(bits == 0)
        sides.sort(key=_as_books_list)
    else:
        rank = np.argsort(np.argsort(parts.key, kind="stable"))
        sides = [(rank <= cut) == (rank[0] <= cut) for cut in _spaced(n - 1)]
        if isinstance(best, SubsetSplit):
            own = np.array([*map(set(best.groups[0]).__contains__, names)])
            if not any((own == side).all() for side in sides):
                sides.append(own)
    listed = []
    for side in sides:
        split = SubsetSplit(described, (tuple(names[side]), tuple(names[~side])))
        listed.append(parts.candidate(split, side))
    return Candidates(search, column, listed + parts.missing_alone(), n - 1)


def _as_books_list(side: Array) -> tuple[int, list[int]]:
    """Each category against the rest, then each pair, and so on."""
    return min((int(each.sum()), np.flatnonzero(each).tolist()) for each in (side, ~side))


class _Parts:
    """The node's rows in stretches that no listed candidate divides, so that they are read once."""

    def __init__(self, search: NodeSearch, column: int, ends: Array) -> None:
        self.search, self.column = search, column
        values, n = search.data.X[search.rows, column], len(ends) + 1
        is_known = ~np.isnan(values)
        part = np.where(is_known, ends.searchsorted(values), routing.UNKNOWN).astype(np.int32)
        self.table = search.table_of(part, n, is_split=False)
        sizes = search.level.samples.size[: len(part)]
        self.sizes = np.bincount(part[is_known], sizes[is_known], n)
        self.missing_size = sizes[~is_known].sum()
        self.by_missing = None  # the rows with a value and those without, if these take a branch
        if search.growth.learns_missing_branch and not is_known.all():
            self.by_missing = search.table_of((~is_known).astype(np.int32), 2, is_split=False)

    @property
    def key(self) -> Array:
        table = self.table
        if isinstance(table, MeanTable):
            return table.branches[:, 1]
        return table.branches[:, table.known.argmax()] / table.weights

    def candidate(self, split: ThresholdSplit | SubsetSplit, is_first: Array) -> Candidate:
        kind, parts = type(self.table), self.table.branches
        sides = np.array([kind(parts[side]).with_total[0] for side in (is_first, ~is_first)])
        sizes = np.array([self.sizes[is_first].sum(), self.sizes[~is_first].sum()])
        if self.by_missing is None:
            return self._candidate(split, kind(sides, self.table.unknown), sizes)
        missing = self.by_missing.branches[1]
        branch = self._branch_for(missing, sides, sizes)
        sides[branch] = kind(np.array([sides[branch], missing])).with_total[0]
        sizes[branch] += self.missing_size
        return self._candidate(replace(split, missing_branch_index=branch), kind(sides), sizes)

    def _branch_for(self, missing: Array, sides: Array, sizes: Array) -> int:
        """Missing values join a branch that is too small without them, or else the better one."""
        if is_too_small(sizes.min(), self.search.growth.min_leaf):
            return int(sizes.argmin())
        # The search takes the second branch where both are as good.
        return 1 - best_branch(self.search.level.parameters, sides[::-1], missing)

    def missing_alone(self) -> list[Candidate]:
        """The split of the rows with a value from those without, if the algorithm tries it."""
        if self.by_missing is None:
            return []
        split = IntervalSplit(self.search.data.columns[self.column], (), 1)
        sizes = np.array([self.sizes.sum(), self.missing_size])
        return [self._candidate(split, self.by_missing, sizes)]

    def _candidate(self, split: Split, table: BranchTable, sizes: Array) -> Candidate:
        is_allowed = not is_too_small(sizes.min(), self.search.growth.min_leaf)
        return Candidate(
            SplitCandidate(self.column, split, [0, 1], table, "lower", np.nan), is_allowed
        )
