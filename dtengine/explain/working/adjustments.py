"""The working of two steps that textbooks lack: the correction for many categories, and the choice
of a branch for missing values.
"""

import math

import numpy as np

from dtengine.explain.notation import Notation, Working
from dtengine.explain.split_tables import BranchTable, ClassTable
from dtengine.explain.splits.node_search import NodeSearch, SplitCandidate
from dtengine.learn.grow.records import MARGIN
from dtengine.model.nodes import IntervalSplit, SubsetSplit, ThresholdSplit
from dtengine.model.targets import Classes
from dtengine.runtime.language import _, count


def chance_working(search: NodeSearch, candidate: SplitCandidate, notation: Notation) -> Working:
    """How much of its score a feature with many categories keeps. Empty for any other feature."""
    column, kept = candidate.column, search.kept_share(candidate.column)
    if kept == 1 or isinstance(candidate.split, IntervalSplit):
        return {}
    chance = search.level.chance[0, search.level.corrected_columns.searchsorted(column)]
    word, number = notation.word, notation.number
    decrease, mean, deviation = (number(chance[name]) for name in ("decrease", "mean", "deviation"))
    excess = f"({decrease} - {mean} - {MARGIN:g}{notation.times}{deviation})"
    share = f"{word('max')}(0, {notation.fraction(excess, decrease)})"
    lines = [
        f"{word(_with_every_branch(search))} = {decrease}",
        f"{word(_('Its mean by chance'))} = {mean}",
        f"{word(_('Its standard deviation by chance'))} = {deviation}",
        notation.line(_("Proportion kept"), share, kept),
    ]
    if search.growth.test:
        lines.append(word(_("The p-value counts only if this proportion is above 0.")))
    else:
        lines += _corrected_score(search, candidate, float(chance["uncorrected"]), notation)
    values = search.data.X[search.rows, column]
    title = _(
        "Correction for {count} categories, against chance: a random sign for each row's residual",
        count=count(len(np.unique(values[~np.isnan(values)]))),
    )
    return {title: lines}


def _with_every_branch(search: NodeSearch) -> str:
    if search.growth.criterion == "newton":
        return _("Gain with a branch for each category")
    if isinstance(search.data.target, Classes):
        return _("Gini decrease with a branch for each category")
    return _("Decrease in MSE with a branch for each category")


def _corrected_score(
    search: NodeSearch, candidate: SplitCandidate, best_score: float, notation: Notation
) -> list[str]:
    table, kept = candidate.table, search.kept_share(candidate.column)
    is_best = not math.isnan(candidate.score)
    score = _measure(search, table, notation)
    if is_best and not isinstance(table, ClassTable):  # boosting's gain is not in the table
        score = best_score
    product = f"{notation.number(kept)}{notation.times}{notation.number(score)}"
    if not search.growth.uses_entropy:
        return [notation.line(_("Corrected score"), product, kept * score)]
    lines = [notation.line(_("Corrected gain"), product, kept * score)]
    if isinstance(table, ClassTable) and search.growth.criterion == "gain_ratio":
        parts = notation.number(kept * score), notation.information(table.split_info)
        ratio = kept * table.gain_ratio
        lines.append(notation.line(_("Corrected ratio"), notation.fraction(*parts), ratio))
    return lines


def _measure(search: NodeSearch, table: BranchTable, notation: Notation) -> float:
    """The decrease in impurity by which one split of a feature beats another."""
    if not isinstance(table, ClassTable):
        return table.error_decrease
    if search.growth.uses_entropy:
        return table.gain * notation.per_bit
    return table.decrease_by(search.growth.criterion)


def missing_branch_working(
    search: NodeSearch, candidate: SplitCandidate, notation: Notation
) -> Working:
    """The split's score with the missing values on each of its two branches in turn."""
    split, values = candidate.split, search.data.X[search.rows, candidate.column]
    is_missing = np.isnan(values)
    if not (search.growth.learns_missing_branch and is_missing.any()):
        return {}
    if isinstance(split, ThresholdSplit):
        is_second = values > split.threshold
    elif isinstance(split, SubsetSplit) and len(split.groups) == 2:
        second = set(split.groups[1])
        codes = [code for code, name in enumerate(split.column.categories) if name in second]
        is_second = np.isin(values, codes)
    else:
        return {}
    lines = []
    for branch in (0, 1):
        child = np.where(is_missing, branch, is_second).astype(np.int32)
        score = _measure(search, search.table_of(child, 2, is_split=False), notation)
        label = _("Score if they take branch {number}", number=branch + 1)
        lines.append(f"{notation.word(label)} = {notation.number(score)}")
    return {_("Choosing the branch for rows with a missing value"): lines}
