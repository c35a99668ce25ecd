"""The tests by which ctree and CHAID choose a column, with the numbers filled in."""

import math

import numpy as np

from dtengine.explain.notation import MAX_TERMS, Notation, Working, added
from dtengine.explain.split_tables import ClassTable
from dtengine.explain.splits.node_search import NodeSearch, SplitCandidate
from dtengine.learn.grow.find.scans.chaid import ALIKE, TOO_SMALL
from dtengine.model import split_wording, wording
from dtengine.model.nodes import IntervalSplit
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import N_, _, count

MAX_MERGES = 30


def freedom_text(test: Array) -> str:
    within = [count(float(test["freedom_within"]))] if test["freedom_within"] else []
    return ", ".join([count(float(test["freedom"])), *within])


def rows_of_tests(search: NodeSearch) -> tuple[list[str], list[list[str]], list[int]]:
    """A header, a row for each column from the most significant, and the column of each row."""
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
    return [_("Column"), statistic, _("df"), _("Adjusted p")], rows, order


def working_of_test(search: NodeSearch, offer: SplitCandidate, notation: Notation) -> Working:
    if not search.tests[offer.column]["freedom"]:
        return {}
    if search.growth.test == "conditional":
        return _conditional(search, offer.column, notation)
    return _chaid(search, search.candidates[offer.column], notation)


def _tail(test: Array, notation: Notation) -> list[str]:
    return [
        f"{notation.word(_('df'))} = {freedom_text(test)}",
        f"p = {notation.word(wording.p_text(float(test['log_p'])))}",
    ]


def _conditional(search: NodeSearch, column: int, notation: Notation) -> Working:
    test, by_class = search.tests[column], search.level.parameters.by_class
    is_known = np.isfinite(search.data.X[search.rows, column])
    n = float(search.data.weight[search.rows] @ (search.fractions * is_known))
    name = _("Share of the variance that lies between groups") if by_class else "r²"
    if search.data.columns[column].kind == "category":
        name = "χ²/n" if by_class else _("Share of the variance that lies between groups")
    share = test["statistic"] / (n - 1)
    product = f"({notation.weight(n)} - 1){notation.times}{notation.number(share)}"
    n_tested = np.count_nonzero(search.tests["freedom"])
    adjusted = notation.word(wording.p_text(test["log_adjusted"]))
    return {
        _("Test of the column against the target"): [
            f"{notation.word(name)} = {notation.number(share)}",
            notation.line(_("Statistic"), product, test["statistic"]),
            *_tail(test, notation),
        ],
        _("Adjusted for the m columns that were tested"): [
            f"m = {n_tested}",
            f"{notation.word(_('Adjusted p'))} = 1 - (1 - p)^m = {adjusted}",
        ],
    }


def _chaid(search: NodeSearch, offer: SplitCandidate, notation: Notation) -> Working:
    test, categories = search.tests[offer.column], _categories(search, offer.column)
    merges, n_groups = _merges(search, offer.column, categories), len(offer.branches)
    title = _(
        "Merges, the most alike first, while p is above {level}", level=search.growth.alpha_merge
    )
    sections = {title: [*map(notation.word, merges)]} if merges else {}
    if isinstance(offer.table, ClassTable):
        sections |= _chi_square(offer.table.branches, test, notation)
    else:
        between = notation.share(offer.table.between * offer.table.weights.sum(), test["freedom"])
        within = notation.share(offer.table.branches[:, 2].sum(), test["freedom_within"])
        ratio = notation.fraction(f"({between})", f"({within})")
        lines = [notation.line("F", ratio, test["statistic"]), *_tail(test, notation)]
        sections[_("F: the squares between groups over those within, each per df")] = lines

    c, r, log_ways = len(categories), n_groups, float(test["log_ways"])
    formula = f"S({c}, {r})"
    if isinstance(offer.split, IntervalSplit) and offer.split.missing_branch_index is None:
        formula = f"C({c - 1}, {r - 1})"
    elif isinstance(offer.split, IntervalSplit):
        formula = f"C({c - 2}, {r - 2}) + {r}{notation.times}C({c - 2}, {r - 1})"
    ways = str(round(math.exp(log_ways))) if log_ways < 25 else f"exp({log_ways:.4f})"
    p, adjusted = (notation.word(wording.p_text(test[n])) for n in ("log_p", "log_adjusted"))
    title = _("Bonferroni's factor: the ways to make {r} groups of {c} categories", r=r, c=c)
    sections[title] = [
        f"{formula} = {ways}",
        f"{notation.word(_('Adjusted p'))} = {notation.word('min')}(1, {ways}{notation.times}{p})"
        f" = {adjusted}",
    ]
    return sections


def _chi_square(observed: Array, test: Array, notation: Notation) -> Working:
    observed = observed[:, observed.any(axis=0)]
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    lines = [
        f"D{notation.subscript(number)}: "
        + notation.word(", ").join(
            f"{notation.weight(seen)}{notation.word(' (')}{notation.weight(due)})"
            for seen, due in [*zip(*pair, strict=True)][:MAX_TERMS]
        )
        for number, pair in enumerate([*zip(observed, expected, strict=True)][:MAX_MERGES], 1)
    ]
    terms = [
        notation.fraction(
            notation.squared(f"{notation.weight(seen)} - {notation.weight(due)}"),
            notation.weight(due),
        )
        for seen, due in zip(observed.flat, expected.flat, strict=True)
    ]
    return {
        _("Observed counts, and in brackets those expected by chance"): lines,
        _("Pearson's test"): [
            notation.line("χ²", added(terms), float(test["statistic"])),
            *_tail(test, notation),
        ],
    }


def _categories(search: NodeSearch, index: int) -> list[int | None]:
    """The node's codes or bins, and None for its gaps, as the merges number them."""
    values = search.data.X[search.rows, index]
    known = values[~np.isnan(values)]
    is_nominal = search.data.columns[index].kind == "category"
    codes = known.astype(int) if is_nominal else search.level.edges[index].searchsorted(known)
    return np.unique(codes).tolist() + [None] * (len(known) < len(values))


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
        }.get(why, N_("[{one}] + [{other}]: p = {p}, but the groups are too many"))
        one, other = (_group_text(search, column, groups[int(at)]) for at in (keeper, merged))
        lines.append(_(sentence, one=one, other=other, p=wording.p_text(log_p)))
        groups[int(keeper)] += groups[int(merged)]
    return lines + ["…"] * int((steps[:, 0] > 0).sum() > MAX_MERGES)
