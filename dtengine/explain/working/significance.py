"""The significance tests by which ctree and CHAID choose a feature, with the numbers filled in.

The grower has already run the tests. This module writes out the results that `NodeSearch` holds.
"""

import math

import numpy as np

from dtengine.explain.notation import MAX_TERMS, Notation, Working, added
from dtengine.explain.split_tables import ClassTable
from dtengine.explain.splits.node_search import NodeSearch, SplitCandidate
from dtengine.learn.grow.find.scans.chaid import ALIKE, TOO_SMALL
from dtengine.learn.weights import scale_to_effective_rows
from dtengine.model import split_wording, wording
from dtengine.model.nodes import IntervalSplit
from dtengine.runtime.compiled import FloatArray, RecordArray
from dtengine.runtime.language import N_, _, count

MAX_MERGES = 30


def freedom_text(test: RecordArray) -> str:
    within = [count(float(test["freedom_within"]))] if test["freedom_within"] else []
    return ", ".join([count(float(test["freedom"])), *within])


def rows_of_tests(search: NodeSearch) -> tuple[list[str], list[list[str]], list[int]]:
    """A header, a row for each feature with the most significant first, and each row's feature."""
    tests, rows = search.tests, []
    order = np.lexsort((tests["log_adjusted"], tests["freedom"] == 0)).tolist()
    for column in order:
        test, name = tests[column], search.data.columns[column].name
        figures = [wording.rounded(test["statistic"]), freedom_text(test)]
        figures.append(wording.p_text(test["log_adjusted"]))
        untested = ["", "", _(search.candidates[column].status)]
        rows.append([name, *(figures if test["freedom"] else untested)])
    statistic = _("Statistic")
    if search.growth.test == "chaid":
        statistic = "χ²" if search.level.parameters.by_class else "F"
    return [_("Feature"), statistic, _("df"), _("Adjusted p")], rows, order


def working_of_test(search: NodeSearch, candidate: SplitCandidate, notation: Notation) -> Working:
    if not search.tests[candidate.column]["freedom"]:
        return {}
    if search.growth.test == "conditional":
        return _effective_rows(search, notation) | _conditional(search, candidate.column, notation)
    return _effective_rows(search, notation) | _chaid(
        search, search.candidates[candidate.column], notation
    )


def _weight_scale(search: NodeSearch) -> float:
    """What the test multiplied each of the node's weights by."""
    if search.growth.weight_kind != "sampling":
        return 1.0
    return float(scale_to_effective_rows(search.data.weight[search.rows] * search.fractions)[0])


def _effective_rows(search: NodeSearch, notation: Notation) -> Working:
    if (scale := _weight_scale(search)) == 1:
        return {}
    weight = search.data.weight[search.rows] * search.fractions
    total, squares = float(weight.sum()), float(weight @ weight)
    ratio = notation.fraction(notation.squared(notation.weight(total)), notation.weight(squares))
    title = _("The sampling weights are scaled to add up to n = (Σw)² / Σw², the effective rows")
    return {title: [notation.line("n", ratio, total * scale)]}


def _tail(test: RecordArray, notation: Notation) -> list[str]:
    return [
        f"{notation.word(_('df'))} = {freedom_text(test)}",
        f"p = {notation.word(wording.p_text(float(test['log_p'])))}",
    ]


def _conditional(search: NodeSearch, column: int, notation: Notation) -> Working:
    test, by_class = search.tests[column], search.level.parameters.by_class
    is_known = np.isfinite(search.data.X[search.rows, column])
    n = float(search.data.weight[search.rows] @ (search.fractions * is_known))
    n *= _weight_scale(search)
    name = _("Proportion of the variance that lies between groups") if by_class else "r²"
    if search.data.columns[column].kind == "category":
        name = "χ²/n" if by_class else _("Proportion of the variance that lies between groups")
    share = test["statistic"] / (n - 1)
    product = f"({notation.weight(n)} - 1){notation.times}{notation.number(share)}"
    n_tested = np.count_nonzero(search.tests["freedom"])
    adjusted = notation.word(wording.p_text(test["log_adjusted"]))
    return {
        _("Test of the feature against the target"): [
            f"{notation.word(name)} = {notation.number(share)}",
            notation.line(_("Statistic"), product, test["statistic"]),
            *_tail(test, notation),
        ],
        _("Adjusted for the m features that were tested"): [
            f"m = {n_tested}",
            f"{notation.word(_('Adjusted p'))} = 1 - (1 - p)^m = {adjusted}",
        ],
    }


def _chaid(search: NodeSearch, candidate: SplitCandidate, notation: Notation) -> Working:
    test, categories = search.tests[candidate.column], _categories(search, candidate.column)
    merges, n_groups = _merges(search, candidate.column, categories), len(candidate.branches)
    title = _(
        "The two most similar groups are merged while p is above {level}",
        level=search.growth.alpha_merge,
    )
    sections = {title: [*map(notation.word, merges)]} if merges else {}
    scale = _weight_scale(search)
    if isinstance(candidate.table, ClassTable):
        sections |= _chi_square(candidate.table.branches * scale, test, notation)
    else:
        between = notation.share(
            candidate.table.between * candidate.table.weights.sum() * scale, test["freedom"]
        )
        within = notation.share(
            candidate.table.branches[:, 2].sum() * scale, test["freedom_within"]
        )
        ratio = notation.fraction(f"({between})", f"({within})")
        lines = [notation.line("F", ratio, test["statistic"]), *_tail(test, notation)]
        sections[
            _("F: the mean square between groups divided by the mean square within groups")
        ] = lines

    c, r, log_ways = len(categories), n_groups, float(test["log_ways"])
    formula = f"S({c}, {r})"
    if isinstance(candidate.split, IntervalSplit) and candidate.split.missing_branch_index is None:
        formula = f"C({c - 1}, {r - 1})"
    elif isinstance(candidate.split, IntervalSplit):
        formula = f"C({c - 2}, {r - 2}) + {r}{notation.times}C({c - 2}, {r - 1})"
    ways = str(round(math.exp(log_ways))) if log_ways < 25 else f"exp({log_ways:.4f})"
    p, adjusted = (notation.word(wording.p_text(test[n])) for n in ("log_p", "log_adjusted"))
    title = _(
        "Bonferroni's factor: the number of ways to make {r} groups from {c} categories", r=r, c=c
    )
    sections[title] = [
        f"{formula} = {ways}",
        f"{notation.word(_('Adjusted p'))} = {notation.word('min')}(1, {ways}{notation.times}{p})"
        f" = {adjusted}",
    ]
    return sections


def _chi_square(observed: FloatArray, test: RecordArray, notation: Notation) -> Working:
    observed = observed[:, observed.any(axis=0)]
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    lines = [
        f"D{notation.subscript(number)}: "
        + notation.word(", ").join(
            f"{notation.weight(count_seen)}{notation.word(' (')}{notation.weight(count_expected)})"
            for count_seen, count_expected in [*zip(*pair, strict=True)][:MAX_TERMS]
        )
        for number, pair in enumerate([*zip(observed, expected, strict=True)][:MAX_MERGES], 1)
    ]
    terms = [
        notation.fraction(
            notation.squared(f"{notation.weight(count_seen)} - {notation.weight(count_expected)}"),
            notation.weight(count_expected),
        )
        for count_seen, count_expected in zip(observed.ravel().tolist(), expected.flat, strict=True)
    ]
    return {
        _("Observed counts, with the expected counts in brackets"): lines,
        _("Pearson's test"): [
            notation.line("χ²", added(terms), float(test["statistic"])),
            *_tail(test, notation),
        ],
    }


def _categories(search: NodeSearch, index: int) -> list[int | None]:
    """The node's category codes or bins, in the merges' order. None stands for missing values."""
    values = search.data.X[search.rows, index]
    known = values[~np.isnan(values)]
    is_nominal = search.data.columns[index].kind == "category"
    codes = known.astype(int) if is_nominal else search.level.edges[index].searchsorted(known)
    categories: list[int | None] = np.unique(codes).tolist()
    if len(known) < len(values):
        categories.append(None)
    return categories


def _group_text(search: NodeSearch, index: int, group: list[int | None]) -> str:
    column, codes = search.data.columns[index], sorted(code for code in group if code is not None)
    if not codes:
        return _("missing")
    if column.kind == "category":
        text = wording.category_list([column.categories[code] for code in codes], 3)
    else:
        edges = search.level.edges[index].tolist()
        cuts = edges[: codes[0]][-1:] + edges[codes[-1] :][:1]
        text = split_wording.branch_text(IntervalSplit(column, tuple(cuts)), int(codes[0] > 0))
    return wording.or_missing(text) if None in group else text


def _merges(search: NodeSearch, column: int, categories: list[int | None]) -> list[str]:
    groups, lines = [[category] for category in categories], []
    steps = search.level.merges[column]
    for why, keeper, merged, log_p in steps[steps[:, 0] > 0][:MAX_MERGES].tolist():
        sentence = {
            ALIKE: N_("[{one}] + [{other}]: p = {p}"),
            TOO_SMALL: N_("[{one}] + [{other}]: p = {p}, but one is too small"),
        }.get(why, N_("[{one}] + [{other}]: p = {p}, but there are too many groups"))
        one, other = (_group_text(search, column, groups[int(at)]) for at in (keeper, merged))
        lines.append(_(sentence, one=one, other=other, p=wording.p_text(log_p)))
        groups[int(keeper)] += groups[int(merged)]
    if np.count_nonzero(steps[:, 0] > 0) > MAX_MERGES:
        lines.append("…")
    return lines
