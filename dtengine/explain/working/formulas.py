"""A split's formulas with the numbers filled in. They name branches D₁, D₂, …, not by any text."""

from collections.abc import Callable

from dtengine.explain.notation import MAX_TERMS, Notation, added
from dtengine.explain.split_tables import BranchTable, ClassTable, MeanTable
from dtengine.model.criteria import entropy, gini, variance
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _


class Formulas:
    def __init__(self, table: BranchTable, notation: Notation) -> None:
        self.table, self.notation = table, notation
        self.number, self.share, self.line = notation.number, notation.share, notation.line
        self.known = float(table.weights.sum())
        self.names = ["D", *(f"D{notation.subscript(n + 1)}" for n in range(len(table.weights)))]

    def _by_branch(
        self, name: str, formula: Callable[[Array], str], impurity: Callable[[Array], Array]
    ) -> list[str]:
        """A line for all the known rows, D, and one for each of the first branches."""
        stats, word = self.table.with_total[: MAX_TERMS + 1], self.notation.word(name)
        rows = zip(self.names, stats, impurity(stats), strict=False)
        return [f"{word}({group}) = {formula(row)} = {self.number(n)}" for group, row, n in rows]

    def _weighted(self, values: Array) -> str:
        pairs, times = zip(self.table.weights, values, strict=True), self.notation.times
        return added([f"{self.share(w, self.known)}{times}{self.number(n)}" for w, n in pairs])

    def _discounted(self, formula: str) -> str:
        if not self.table.unknown:
            return formula
        return f"{self.number(self.table.known_share)}{self.notation.times}({formula})"

    def _entropy(self, weights: Array) -> Array:
        return entropy(weights) * self.notation.per_bit

    def _entropy_of(self, weights: Array) -> str:
        shares = [self.share(weight, weights.sum()) for weight in weights if weight > 0]
        return f"-({added([f'{share}{self.notation.log}{share}' for share in shares])})"

    def known_share(self) -> list[str]:
        share = self.share(self.known, self.known + self.table.unknown)
        return [self.line("ρ", share, self.table.known_share)]

    def fractional_weights(self) -> list[str]:
        label, lines = self.notation.word(_("Weight of such a row")), []
        for name, weight in zip(self.names[1 : MAX_TERMS + 1], self.table.weights, strict=False):
            share = f"{self.share(weight, self.known)} = {self.number(weight / self.known)}"
            lines.append(f"{label}({name}) = {share}")
        return lines

    def gain(self, table: ClassTable) -> list[str]:
        before = self.number(float(self._entropy(table.known)))
        after = self._weighted(self._entropy(table.branches))
        gain = table.gain * self.notation.per_bit
        return [
            *self._by_branch(_("Ent"), self._entropy_of, self._entropy),
            self.line(_("Gain"), self._discounted(f"{before} - ({after})"), gain),
        ]

    def gain_ratio(self, table: ClassTable) -> list[str]:
        split_info = table.split_info * self.notation.per_bit
        parts = self.notation.information(table.gain), self.number(split_info)
        return [
            self.line(_("Split information"), self._entropy_of(table.outcomes), split_info),
            self.line(_("Gain ratio"), self.notation.fraction(*parts), table.gain_ratio),
        ]

    def gini(self, table: ClassTable) -> list[str]:
        def formula(weights: Array) -> str:
            shares = [self.share(weight, weights.sum()) for weight in weights if weight > 0]
            squares = added([*map(self.notation.squared, shares)])
            return f"1 - ({squares})" if len(shares) > 1 else f"1 - {squares}"

        fall = f"{self.number(float(gini(table.known)))} - {self.number(table.gini)}"
        return [
            *self._by_branch(_("Gini"), formula, gini),
            self.line(_("Weighted Gini"), self._weighted(gini(table.branches)), table.gini),
            self.line(_("Fall in Gini"), self._discounted(fall), table.gini_decrease),
        ]

    def squared_error(self, table: MeanTable) -> list[str]:
        def formula(stats: Array) -> str:
            return self.notation.fraction(self.number(stats[2]), self.notation.weight(stats[0]))

        after, squares = table.squared_error, table.branches[:, 2]
        fall = f"{self.number(after + table.between)} - {self.number(after)}"
        terms = added([*map(self.number, squares)])
        return [
            self.line(_("Sum of squared errors"), terms, squares.sum()),
            *self._by_branch(_("MSE"), formula, variance),
            self.line(_("Weighted MSE"), self._weighted(variance(table.branches)), after),
            self.line(_("Fall in squared error"), self._discounted(fall), table.error_decrease),
        ]

    def second_order(self, ridge: float) -> list[str]:
        """A row's weight is its hessian, and its outcome -gradient / hessian."""
        notation, lines, terms, total = self.notation, [], [], 0.0
        for name, stats in zip(self.names, self.table.with_total, strict=True):
            hessian, mean = stats[:2]
            gradient = -hessian * mean
            g, h = self.number(gradient), notation.weight(hessian)
            lines.append(notation.word(", ").join([f"G({name}) = {g}", f"H({name}) = {h}"]))
            terms.append(
                notation.fraction(notation.squared(g), f"({h} + {notation.weight(ridge)})")
            )
            total += gradient**2 / (hessian + ridge) * (-1 if name == "D" else 1)
        return [*lines, self.line(_("Gain"), f"{added(terms[1:])} - {terms[0]}", total)]
