"""A split's formulas with the numbers filled in. They name branches D₁, D₂, …, not by any text."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dtengine.explain.measures import BranchTable, ClassTable, MeanTable
from dtengine.explain.node_search import NodeSearch, Offer
from dtengine.model.criteria import entropy, gini
from dtengine.model.nodes import ThresholdSplit
from dtengine.model.targets import Classes, Target
from dtengine.model.wording import branch_label
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError

MOST_TERMS = 6
MOST_BRANCHES = 100


@dataclass(frozen=True)
class Notation:
    fraction: Callable[[str, str], str]
    subscript: Callable[[int], str]
    word: Callable[[str], str]
    squared: Callable[[str], str]
    log2: str
    times: str
    rho: str


LATEX = Notation(
    lambda top, bottom: rf"\tfrac{{{top}}}{{{bottom}}}",
    lambda number: f"_{{{number}}}",
    lambda text: rf"\text{{{text}}}",
    lambda text: rf"\left({text}\right)^2",
    r"\log_2 ",
    r" \times ",
    r"\rho",
)
PLAIN = Notation(
    lambda top, bottom: f"{top}/{bottom}",
    lambda number: str(number).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")),
    str,
    lambda text: f"({text})²",
    " log₂ ",
    " × ",
    "ρ",
)

Working = dict[str, list[str]]  # formulas under their headings


def working(table: BranchTable, criteria: Sequence[str], notation: Notation) -> Working:
    writer, sections = _Writer(table, notation), {}
    if table.unknown:
        sections["Rows with a gap"] = writer.gaps()
    if isinstance(table, MeanTable):
        return sections | {"Squared error": writer.squared_error(table)}
    if "gain" in criteria or "gain_ratio" in criteria:
        sections["Information gain"] = writer.gain(table)
    if "gain_ratio" in criteria:
        sections["Gain ratio"] = writer.gain_ratio(table)
    if "gini" in criteria:
        sections["Gini"] = writer.gini(table)
    return sections


def offer_working(search: NodeSearch, offer: Offer, notation: Notation) -> Working:
    """The working of the criterion in use, with the steps that its algorithm adds."""
    table, growth = offer.table, search.growth
    if growth.criterion == "newton":
        return {"Second-order gain": _Writer(table, notation).second_order(growth.ridge)}
    if growth.leaf == "linear":
        fall = f"{notation.word('Fall in mean squared error')} = {_number(offer.score)}"
        return {"From one linear function to one on each side": [fall]}
    writer, sections = _Writer(table, notation), working(table, [growth.criterion], notation)
    if table.unknown and growth.blends:
        sections["Rows with a gap"] += writer.fractional_weights()
    if search.selection.average_gain is None or math.isnan(offer.score):
        return sections
    word, gain = notation.word, float(search.selection.gain[offer.column, 0])
    n_cuts = round(search.found.extras.n_choices[offer.column, 0])
    if n_cuts > 1 and growth.uses_entropy and isinstance(table, ClassTable):
        penalty = notation.fraction(
            f"{notation.log2}{n_cuts}".strip(), _weight(search.found.weight[0])
        )
        lines = [f"{word('Penalised gain')} = {_number(table.gain)} - {penalty} = {_number(gain)}"]
        if growth.criterion == "gain_ratio":
            ratio = notation.fraction(_number(gain), _number(table.split_info))
            lines.append(f"{word('Penalised ratio')} = {ratio} = {_number(offer.score)}")
        kind = "thresholds" if isinstance(offer.split, ThresholdSplit) else "groupings"
        sections[f"C4.5's penalty for choosing among {n_cuts:,} {kind}"] = lines
    gains = search.selection.gain[search.selection.is_averaged[:, 0], 0]
    if len(gains):
        mean = notation.fraction(f"({_sum([_number(value) for value in gains])})", str(len(gains)))
        verdict = "passes" if search.selection.is_eligible[offer.column, 0] else "fails"
        sections["C4.5's filter: the gain must reach the average, less 0.001"] = [
            f"{word('Average gain')} = {mean} = {_number(gains.mean())}",
            f"{_number(gain)}{word(f' {verdict}')}",
        ]
    return sections


def branch_rows(offer: Offer, target: Target) -> tuple[list[str], list[list[str]]]:
    """The header and rows of the branch × class table that the formulas start from."""
    split, table = offer.split, offer.table.with_total
    assert split is not None
    names = ["D: all with a value" if offer.table.unknown else "D: all"]
    for number, branch in enumerate(offer.branches[:MOST_BRANCHES], 1):
        names.append(f"D{PLAIN.subscript(number)}: {branch_label(split, branch, MOST_TERMS)}")
    if isinstance(target, Classes):
        present = np.flatnonzero(table[0])
        header = [*(target.names[label] for label in present), "Total"]
        cells = [[*map(_weight, row[present]), _weight(row.sum())] for row in table]
    else:
        header = ["Weight", "Mean", "Sum of squared errors"]
        cells = [[_weight(rows), _number(mean), _number(squares)] for rows, mean, squares in table]
    rows = [[name, *row] for name, row in zip(names, cells, strict=False)]
    if offer.table.unknown:
        total = 0 if isinstance(offer.table, MeanTable) else len(header) - 1
        rows.append(
            [
                "With a gap",
                *(_weight(offer.table.unknown) * (i == total) for i in range(len(header))),
            ]
        )
    return [split.column.name, *header], rows


def read_counts(text: str) -> dict[str, ClassTable]:
    """Typed splits: a name or an empty line starts one, and each line of numbers is a branch."""
    splits: list[tuple[str, list[list[float]]]] = [("", [])]
    for line in unicodedata.normalize("NFKC", text).splitlines():
        words = re.findall(r"[^\s,;()]+", line)
        if not words or not all(re.fullmatch(r"-?\d{1,12}(\.\d+)?", word) for word in words):
            splits.append((line.strip() or ("" if splits[-1][1] else splits[-1][0]), []))
        else:
            splits[-1][1].append([float(word) for word in words])
    tables = {}
    for number, (name, rows) in enumerate((split for split in splits if split[1]), 1):
        name = name if name and name not in tables else f"{name or 'split'} {number}"
        if len({len(row) for row in rows}) > 1 or len(rows[0]) < 2:
            raise DataError(
                f"Every branch of '{name}' needs one count for each class, and two classes at "
                "least."
            )
        counts = np.array(rows)
        if (counts < 0).any() or np.count_nonzero(counts.sum(axis=1)) < 2:
            raise DataError(f"'{name}' needs two branches with rows, and no negative count.")
        tables[name] = ClassTable(counts[counts.sum(axis=1) > 0])
    if not tables:
        raise DataError("Type a line of counts for each branch, such as 105 39.")
    return tables


def _number(value: float) -> str:
    if 0 < abs(value) < 0.001:
        places = min(12, 2 - math.floor(math.log10(abs(value))))
        return f"{value:.{places}f}" if abs(value) > 1e-12 else "0"
    return f"{value:.4f}".removesuffix(".0000") if abs(value) < 1000 else f"{value:.1f}"


def _weight(value: float) -> str:
    return f"{value:.4f}".rstrip("0").rstrip(".") if value >= 0.001 else _number(value)


def _sum(terms: Sequence[str]) -> str:
    shown = terms if len(terms) <= MOST_TERMS else [*terms[: MOST_TERMS - 2], "…", terms[-1]]
    return " + ".join(shown)


class _Writer:
    def __init__(self, table: BranchTable, notation: Notation) -> None:
        self.table, self.notation = table, notation
        self.known = float(table.weights.sum())
        self.names = [f"D{notation.subscript(index + 1)}" for index in range(len(table.weights))]

    def share(self, part: float, whole: float) -> str:
        return self.notation.fraction(_weight(part), _weight(whole))

    def line(self, name: str, formula: str, value: float) -> str:
        return f"{self.notation.word(name)} = {formula} = {_number(value)}"

    def by_branch(self, name: str, formula: Callable[[Array], str], groups: Array) -> list[str]:
        """A line for all the known rows, D, and one for each of the first branches."""
        named = list(zip(["D", *self.names], groups, strict=True))[: MOST_TERMS + 1]
        return [f"{self.notation.word(name)}({group}) = {formula(row)}" for group, row in named]

    def weighted(self, values: Array) -> str:
        pairs = zip(self.table.weights, values, strict=True)
        times = self.notation.times
        return _sum([f"{self.share(w, self.known)}{times}{_number(value)}" for w, value in pairs])

    def discounted(self, formula: str) -> str:
        if not self.table.unknown:
            return formula
        return f"{_number(self.table.known_share)}{self.notation.times}({formula})"

    def entropy_of(self, weights: Array) -> str:
        shares = [self.share(weight, weights.sum()) for weight in weights if weight > 0]
        return f"-({_sum([f'{share}{self.notation.log2}{share}' for share in shares])})"

    def gaps(self) -> list[str]:
        share = self.share(self.known, self.known + self.table.unknown)
        return [f"{self.notation.rho} = {share} = {_number(self.table.known_share)}"]

    def fractional_weights(self) -> list[str]:
        return [
            f"{self.notation.word('Weight of such a row in ')}{name} = "
            f"{self.share(weight, self.known)} = {_number(weight / self.known)}"
            for name, weight in list(zip(self.names, self.table.weights, strict=True))[:MOST_TERMS]
        ]

    def gain(self, table: ClassTable) -> list[str]:
        def formula(weights: Array) -> str:
            return f"{self.entropy_of(weights)} = {_number(float(entropy(weights)))}"

        before = _number(float(entropy(table.known)))
        difference = self.discounted(f"{before} - ({self.weighted(entropy(table.branches))})")
        return [
            *self.by_branch("Ent", formula, table.with_total),
            self.line("Gain", difference, table.gain),
        ]

    def gain_ratio(self, table: ClassTable) -> list[str]:
        ratio = self.notation.fraction(_number(table.gain), _number(table.split_info))
        return [
            self.line("Split information", self.entropy_of(table.outcomes), table.split_info),
            self.line("Gain ratio", ratio, table.gain_ratio),
        ]

    def gini(self, table: ClassTable) -> list[str]:
        def formula(weights: Array) -> str:
            squares = [
                self.notation.squared(self.share(w, weights.sum())) for w in weights if w > 0
            ]
            return f"1 - ({_sum(squares)}) = {_number(float(gini(weights)))}"

        fall = self.discounted(f"{_number(float(gini(table.known)))} - {_number(table.gini)}")
        return [
            *self.by_branch("Gini", formula, table.with_total),
            self.line("Weighted Gini", self.weighted(gini(table.branches)), table.gini),
            self.line("Fall in Gini", fall, table.gini_decrease),
        ]

    def squared_error(self, table: MeanTable) -> list[str]:
        def formula(stats: Array) -> str:
            quotient = self.notation.fraction(_number(stats[2]), _weight(stats[0]))
            return f"{quotient} = {_number(stats[2] / stats[0])}"

        after, errors = table.squared_error, table.branches[:, 2] / table.weights
        fall = self.discounted(f"{_number(after + table.between)} - {_number(after)}")
        return [
            *self.by_branch("MSE", formula, table.with_total),
            self.line("Weighted MSE", self.weighted(errors), after),
            self.line("Fall in squared error", fall, table.error_decrease),
        ]

    def second_order(self, ridge: float) -> list[str]:
        """A row's weight is its hessian, and its outcome -gradient / hessian."""
        lines, terms, total = [], [], 0.0
        for name, (hessian, mean, _) in zip(["D", *self.names], self.table.with_total, strict=True):
            gradient = -hessian * mean
            lines.append(
                f"G({name}) = {_number(gradient)}{self.notation.word(', ')}H({name}) = "
                f"{_weight(hessian)}"
            )
            below = f"({_weight(hessian)} + {_weight(ridge)})"
            terms.append(self.notation.fraction(self.notation.squared(_number(gradient)), below))
            total += gradient**2 / (hessian + ridge) * (-1 if name == "D" else 1)
        return [*lines, self.line("Gain", f"{_sum(terms[1:])} - {terms[0]}", total)]
