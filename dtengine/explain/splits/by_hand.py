"""Scores a split that a person makes by hand, and compares it with the algorithm's own choice."""

import math

import numpy as np

from dtengine.explain.split_tables import BranchTable, ClassTable
from dtengine.explain.splits.node_search import NodeSearch
from dtengine.explain.splits.reasons import score_name
from dtengine.learn.edits import Edit, condition_for
from dtengine.learn.grow.find.scans.grouping import GROUPING_BITS, MAX_MERGED
from dtengine.learn.grow.find.select import AVERAGE_GAIN_SLACK
from dtengine.model.columns import MICROSECONDS_A_DAY, Column
from dtengine.model.criteria import CRITERIA
from dtengine.model.routing import UNKNOWN
from dtengine.model.wording import rounded
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _
from dtengine.tables.units import DURATION, TIME

ABOUT_AS_MANY_CUTS = 12
_CLOCK_STEPS = 1, 5, 15, 60, 300, 900, 1800, 3600, 7200, 21_600, 86_400


def table_by_hand(search: NodeSearch, edit: Edit, column: int) -> BranchTable | None:
    """The table of branches that an edit gives, or None if all the rows would take one branch."""
    values = search.data.X[search.rows, column]
    given, is_known = condition_for(edit, search.data.columns[column], values), ~np.isnan(values)
    if given.n_branches < 2:
        return None
    child = np.full(len(values), UNKNOWN, np.int32)
    child[is_known] = given.branches_of(values[is_known])
    return search.table_on(column, child, given.n_branches)


def penalty_by_hand(search: NodeSearch, column: int, n_branches: int) -> float:
    """What C4.5 would take off the gain for having chosen such a split among all of its kind."""
    growth, found = search.growth, search.found[column]
    if not (growth.guarded and growth.uses_entropy):
        return 0.0
    if not search.data.n_unordered[column]:
        n_thresholds = round(found["n_choices"])
        bits = math.log2(max(math.comb(n_thresholds, n_branches - 1), n_thresholds))
    elif growth.categories == "grouped":
        values = search.data.X[search.rows, column]
        count = len(np.unique(values[~np.isnan(values)]))
        # The grower does not count the groupings of many categories either, but bounds them.
        bound = (count - 1) * math.log2(n_branches)
        bits = GROUPING_BITS[count, n_branches] if count <= MAX_MERGED else bound
    else:
        bits = 0.0
    return float(bits / search.level.nodes["weight"][0])


def _gain_and_score(search: NodeSearch, table: BranchTable, column: int) -> tuple[float, float]:
    """The gain and the score as the algorithm computes them. They differ only for the
    gain ratio.
    """
    kept = 1.0 if search.growth.test else search.kept_share(column)
    if not isinstance(table, ClassTable):
        return kept * table.error_decrease, kept * table.error_decrease
    if not search.growth.uses_entropy:
        decrease = kept * table.decrease_by(search.growth.criterion)
        return decrease, decrease
    gain = kept * table.gain - penalty_by_hand(search, column, int((table.weights > 0).sum()))
    is_ratio = CRITERIA[search.growth.criterion].is_ratio
    return gain, gain / (table.split_info or 1) if is_ratio else gain


def score_by_hand(search: NodeSearch, table: BranchTable, column: int) -> float:
    return _gain_and_score(search, table, column)[1]


def what_it_gives_up(search: NodeSearch, table: BranchTable, column: int) -> str:
    """Sentences that compare a split made by hand with the algorithm's split."""
    gain, own = _gain_and_score(search, table, column)
    sentences = [_against_the_winner(search, own)]
    average = search.average_gain
    if search.growth.test:
        sentences.append(
            _("The algorithm chooses its feature by a significance test, not by this score.")
        )
    elif average is not None and math.isfinite(average) and gain < average - AVERAGE_GAIN_SLACK:
        rejected = _(
            "C4.5 would reject this split, since its gain, {gain}, is below the average, {mean}.",
            gain=rounded(gain),
            mean=rounded(average),
        )
        sentences.append(rejected)
    return " ".join(sentences)


def _against_the_winner(search: NodeSearch, own: float) -> str:
    facts = {"name": score_name(search), "score": rounded(own)}
    if search.growth.test:  # a p-value belongs to a whole feature, so splits compare by impurity
        criterion = search.growth.criterion.replace("chi_square", "gini")
        facts["name"] = _(CRITERIA[criterion].score_name)
    if search.winner is None:
        return _("This split's {name} is {score}. The algorithm would make a leaf.", **facts)
    best = score_by_hand(search, search.candidates[search.winner].table, search.winner)
    facts |= {"best": rounded(best), "column": search.data.columns[search.winner].name}
    if own >= best * (1 - 1e-9):
        return _(
            "This split's {name} is {score}. That is at least as high as the algorithm's split on "
            "{column}, which has {best}.",
            **facts,
        )
    return _(
        "This split's {name} is {score}. That is {loss} lower than the algorithm's split on "
        "{column}, which has {best}.",
        **facts | {"loss": rounded(best - own)},
    )


def round_cuts(column: Column, values: Array) -> list[float]:
    """Round thresholds that would divide these encoded values, such as a person would pick."""
    values = values[np.isfinite(values)]
    if column.categories or len(values) < 2 or values.min() == values.max():
        return np.unique(values)[:-1].tolist()
    low, high = values.min(), values.max()
    if column.kind != "number":
        ends = np.array([low, high]).astype("datetime64[us]")
        unit = next(
            (u for u in "YM" if np.ptp(ends.astype(f"datetime64[{u}]")).astype(int) > 2), "D"
        )
        first, last = ends.astype(f"datetime64[{unit}]")
        starts = np.arange(first, last + 1)[:: 1 + int((last - first).astype(int)) // 24]
        cuts = starts.astype("datetime64[us]").astype(float) - MICROSECONDS_A_DAY
    else:
        min_step = (high / 2 - low / 2) / ABOUT_AS_MANY_CUTS * 2
        power = 10.0 ** np.floor(np.log10(min_step))
        steps = [*_CLOCK_STEPS] if column.recipe.unit in (TIME, DURATION) else []
        step = next(
            each for each in [*steps, *(power * np.array([1, 2, 5, 10]))] if each >= min_step
        )
        multiples = np.floor(low / step) + np.arange(ABOUT_AS_MANY_CUTS + 2)
        cuts = np.array([float(f"{cut:.12g}") for cut in multiples * step]) + 0.0
    return np.unique(cuts[(low <= cuts) & (cuts < high)]).tolist()
