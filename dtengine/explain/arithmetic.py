"""A split's formulas with the numbers filled in. They name branches D₁, D₂, …, not by any text."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dtengine.explain.measures import BranchTable, ClassTable, MeanTable
from dtengine.explain.node_search import NodeSearch, Offer
from dtengine.learn.grow.select import AVERAGE_GAIN_SLACK
from dtengine.model.criteria import entropy, gini, variance
from dtengine.model.nodes import ThresholdSplit
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.model.wording import branch_label
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _, count

MOST_TERMS = 6
MOST_BRANCHES = 100
_TEX_ESCAPES = {ord(sign): f"\\{sign}" for sign in "&%$#_{}"} | str.maketrans(
    {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
)
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_UNEVEN = N_("Every branch of '{name}' needs one count for each class, and two classes at least.")
_TOO_FEW = N_("'{name}' needs two branches with rows, and no negative count.")
_UNCLEAR_COMMA = N_(
    "In '{line}', a comma may separate two counts or be part of a number. Put spaces between the "
    "counts, and write numbers as 1200 or 1.5."
)


@dataclass(frozen=True)
class Notation:
    fraction: Callable[[str, str], str]
    subscript: Callable[[int], str]
    word: Callable[[str], str]
    squared: Callable[[str], str]
    log2: str
    times: str


LATEX = Notation(
    lambda top, bottom: rf"\tfrac{{{top}}}{{{bottom}}}",
    lambda number: f"_{{{number}}}",
    lambda text: r"\rho" if text == "ρ" else rf"\text{{{text.translate(_TEX_ESCAPES)}}}",
    lambda text: rf"\left({text}\right)^2",
    r"\log_2 ",
    r" \times ",
)
PLAIN = Notation(
    lambda top, bottom: f"{top}/{bottom}",
    lambda number: str(number).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")),
    str,
    lambda text: f"({text})²",
    " log₂ ",
    " × ",
)

Working = dict[str, list[str]]  # formulas under their headings


def working(table: BranchTable, criteria: Sequence[str], notation: Notation) -> Working:
    writer, sections = _Writer(table, notation), {}
    if table.unknown:
        share = writer.share(writer.known, writer.known + table.unknown)
        sections[_("Rows with a gap")] = [writer.line("ρ", share, table.known_share)]
    if isinstance(table, MeanTable):
        return sections | {_("Squared error"): writer.squared_error(table)}
    if "gain" in criteria or "gain_ratio" in criteria:
        sections[_("Information gain")] = writer.gain(table)
    if "gain_ratio" in criteria:
        sections[_("Gain ratio")] = writer.gain_ratio(table)
    if "gini" in criteria:
        sections[_("Gini")] = writer.gini(table)
    return sections


def offer_working(search: NodeSearch, offer: Offer, notation: Notation) -> Working:
    """The working of the criterion in use, with the steps that its algorithm adds."""
    table, growth = offer.table, search.growth
    if growth.criterion == "newton":
        return {_("Second-order gain"): _Writer(table, notation).second_order(growth.ridge)}
    if growth.leaf == "linear":
        fall = f"{notation.word(_('Fall in mean squared error'))} = {decimal(offer.score)}"
        return {_("From one linear function to one on each side"): [fall]}
    writer, sections = _Writer(table, notation), working(table, [growth.criterion], notation)
    if table.unknown and growth.is_fractional:
        sections[_("Rows with a gap")] += writer.fractional_weights()
    if search.average_gain is None or math.isnan(offer.score):
        return sections
    gain = float(search.found["gain"][offer.column])
    n_tried = round(search.found["n_choices"][offer.column])
    if n_tried > 1 and growth.uses_entropy and isinstance(table, ClassTable):
        bits = f"{notation.log2}{n_tried}".strip()
        penalty = notation.fraction(bits, _weight(search.level.nodes["weight"][0]))
        lines = [writer.line(_("Penalised gain"), f"{decimal(table.gain)} - {penalty}", gain)]
        if growth.criterion == "gain_ratio":
            ratio = notation.fraction(decimal(gain), decimal(table.split_info))
            lines.append(writer.line(_("Penalised ratio"), ratio, offer.score))
        title = _("C4.5's penalty for choosing among {count} groupings", count=count(n_tried))
        if isinstance(offer.split, ThresholdSplit):
            title = _("C4.5's penalty for choosing among {count} thresholds", count=count(n_tried))
        sections[title] = lines
    gains = search.found["gain"][search.found["is_averaged"]]
    if len(gains):
        mean = notation.fraction(f"({_sum([decimal(value) for value in gains])})", str(len(gains)))
        verdict = _("{gain} fails", gain=decimal(gain))
        if gain >= gains.mean() - AVERAGE_GAIN_SLACK:
            verdict = _("{gain} passes", gain=decimal(gain))
        sections[_("C4.5's filter: the gain must reach the average, less 0.001")] = [
            writer.line(_("Average gain"), mean, gains.mean()),
            notation.word(verdict),
        ]
    return sections


def branch_rows(offer: Offer, tree: Tree) -> tuple[list[str], list[list[str]]]:
    """The header and rows of the branch × class table that the formulas start from."""
    split, table, target = offer.split, offer.table.with_total, tree.target
    assert split is not None
    names = [_("D: all with a value") if offer.table.unknown else _("D: all")]
    for number, branch in enumerate(offer.branches[:MOST_BRANCHES], 1):
        names.append(f"D{PLAIN.subscript(number)}: {branch_label(split, branch, MOST_TERMS)}")
    if isinstance(target, Classes):
        present = np.flatnonzero(table[0])
        total = _("Total weight") if tree.is_weighted else _("Total")
        header = [*(target.names[label] for label in present), total]
        cells = [[*map(_weight, row[present]), _weight(row.sum())] for row in table]
    else:
        header = [_("Weight"), _("Mean"), _("Sum of squared errors")]
        cells = [[_weight(rows), decimal(mean), decimal(squares)] for rows, mean, squares in table]
    rows = [[name, *row] for name, row in zip(names, cells, strict=False)]
    if offer.table.unknown:
        rows.append([_("With a gap"), *[""] * len(header)])
        rows[-1][1 if isinstance(offer.table, MeanTable) else -1] = _weight(offer.table.unknown)
    return [split.column.name, *header], rows


def read_counts(text: str) -> dict[str, ClassTable]:
    """Typed splits: a name or an empty line starts one, and each line of numbers is a branch."""
    splits: list[tuple[str, list[str]]] = [("", [])]
    for line in unicodedata.normalize("NFKC", text).splitlines():
        words = re.findall(r"[^\s,;()]+", line)
        if not words or not all(re.fullmatch(r"-?\d{1,12}(\.\d+)?", word) for word in words):
            splits.append((line.strip() or ("" if splits[-1][1] else splits[-1][0]), []))
        else:
            splits[-1][1].append(line.strip())
    tables = {}
    for number, (name, lines) in enumerate((split for split in splits if split[1]), 1):
        name = f"{name} {number}" if name in tables else name or _("split {n}", n=number)
        rows = [_counts_in(line, lines) for line in lines]
        if len({len(row) for row in rows}) > 1 or len(rows[0]) < 2:
            raise DataError(_(_UNEVEN, name=name))
        counts = np.array(rows)
        if (counts < 0).any() or np.count_nonzero(counts.sum(axis=1)) < 2:
            raise DataError(_(_TOO_FEW, name=name))
        tables[name] = ClassTable(counts[counts.sum(axis=1) > 0])
    if not tables:
        raise DataError(_("Type a line of counts for each branch, such as 105 39."))
    return tables


def _counts_in(line: str, lines: list[str]) -> list[float]:
    """A comma between digits separates counts, or thousands if something else separates counts."""
    words = _words(line)
    if len(words) > 1:
        is_clear = all(_THOUSANDS.fullmatch(word) for word in words if "," in word)
        words = [word.replace(",", "") for word in words]
    else:  # 105,390 is two counts, but 1,200,300 is three only beside a line that surely is
        words = words[0].split(",")
        beside = [each[0] for each in map(_words, lines) if len(each) == 1 and "," in each[0]]
        is_clear = len(words) < 3 or not all(map(_THOUSANDS.fullmatch, beside))
        is_clear &= not re.search(r",0\d\d\b", line)
    if not is_clear:
        raise DataError(_(_UNCLEAR_COMMA, line=line))
    return [float(word) for word in words]


def _words(line: str) -> list[str]:
    return re.findall(r"[-\d.]+(?:,[-\d.]+)*", line)


def decimal(value: float) -> str:
    if 0 < abs(value) < 0.001:
        places = min(12, 2 - math.floor(math.log10(abs(value))))
        return f"{value:.{places}f}" if abs(value) > 1e-12 else "0"
    return f"{value:.4f}".removesuffix(".0000") if abs(value) < 1000 else f"{value:.1f}"


def _weight(value: float) -> str:
    return f"{value:.4f}".rstrip("0").rstrip(".") if value >= 0.001 else decimal(value)


def _sum(terms: Sequence[str]) -> str:
    shown = terms if len(terms) <= MOST_TERMS else [*terms[: MOST_TERMS - 2], "…", terms[-1]]
    return " + ".join(shown)


class _Writer:
    def __init__(self, table: BranchTable, notation: Notation) -> None:
        self.table, self.notation = table, notation
        self.known = float(table.weights.sum())
        self.names = ["D", *(f"D{notation.subscript(n + 1)}" for n in range(len(table.weights)))]

    def share(self, part: float, whole: float) -> str:
        return self.notation.fraction(_weight(part), _weight(whole))

    def line(self, name: str, formula: str, value: float) -> str:
        return f"{self.notation.word(name)} = {formula} = {decimal(value)}"

    def by_branch(
        self, name: str, formula: Callable[[Array], str], impurity: Callable[[Array], Array]
    ) -> list[str]:
        """A line for all the known rows, D, and one for each of the first branches."""
        stats, word = self.table.with_total[: MOST_TERMS + 1], self.notation.word(name)
        rows = zip(self.names, stats, impurity(stats), strict=False)
        return [f"{word}({group}) = {formula(row)} = {decimal(n)}" for group, row, n in rows]

    def weighted(self, values: Array) -> str:
        pairs = zip(self.table.weights, values, strict=True)
        times = self.notation.times
        return _sum([f"{self.share(w, self.known)}{times}{decimal(value)}" for w, value in pairs])

    def discounted(self, formula: str) -> str:
        if not self.table.unknown:
            return formula
        return f"{decimal(self.table.known_share)}{self.notation.times}({formula})"

    def entropy_of(self, weights: Array) -> str:
        shares = [self.share(weight, weights.sum()) for weight in weights if weight > 0]
        return f"-({_sum([f'{share}{self.notation.log2}{share}' for share in shares])})"

    def fractional_weights(self) -> list[str]:
        label, lines = self.notation.word(_("Weight of such a row")), []
        for name, weight in zip(self.names[1 : MOST_TERMS + 1], self.table.weights, strict=False):
            share = f"{self.share(weight, self.known)} = {decimal(weight / self.known)}"
            lines.append(f"{label}({name}) = {share}")
        return lines

    def gain(self, table: ClassTable) -> list[str]:
        before = decimal(float(entropy(table.known)))
        difference = self.discounted(f"{before} - ({self.weighted(entropy(table.branches))})")
        lines = self.by_branch(_("Ent"), self.entropy_of, entropy)
        return [*lines, self.line(_("Gain"), difference, table.gain)]

    def gain_ratio(self, table: ClassTable) -> list[str]:
        ratio = self.notation.fraction(decimal(table.gain), decimal(table.split_info))
        return [
            self.line(_("Split information"), self.entropy_of(table.outcomes), table.split_info),
            self.line(_("Gain ratio"), ratio, table.gain_ratio),
        ]

    def gini(self, table: ClassTable) -> list[str]:
        def formula(weights: Array) -> str:
            shares = [self.share(weight, weights.sum()) for weight in weights if weight > 0]
            return f"1 - ({_sum([*map(self.notation.squared, shares)])})"

        fall = self.discounted(f"{decimal(float(gini(table.known)))} - {decimal(table.gini)}")
        return [
            *self.by_branch(_("Gini"), formula, gini),
            self.line(_("Weighted Gini"), self.weighted(gini(table.branches)), table.gini),
            self.line(_("Fall in Gini"), fall, table.gini_decrease),
        ]

    def squared_error(self, table: MeanTable) -> list[str]:
        def formula(stats: Array) -> str:
            return self.notation.fraction(decimal(stats[2]), _weight(stats[0]))

        after, errors = table.squared_error, variance(table.branches)
        fall = self.discounted(f"{decimal(after + table.between)} - {decimal(after)}")
        return [
            *self.by_branch(_("MSE"), formula, variance),
            self.line(_("Weighted MSE"), self.weighted(errors), after),
            self.line(_("Fall in squared error"), fall, table.error_decrease),
        ]

    def second_order(self, ridge: float) -> list[str]:
        """A row's weight is its hessian, and its outcome -gradient / hessian."""
        lines, terms, total = [], [], 0.0
        for name, stats in zip(self.names, self.table.with_total, strict=True):
            hessian, mean = stats[:2]
            gradient = -hessian * mean
            sums = f"G({name}) = {decimal(gradient)}", f"H({name}) = {_weight(hessian)}"
            lines.append(self.notation.word(", ").join(sums))
            below = f"({_weight(hessian)} + {_weight(ridge)})"
            terms.append(self.notation.fraction(self.notation.squared(decimal(gradient)), below))
            total += gradient**2 / (hessian + ridge) * (-1 if name == "D" else 1)
        return [*lines, self.line(_("Gain"), f"{_sum(terms[1:])} - {terms[0]}", total)]
