"""A split's formulas, with the numbers filled in. `arithmetic` arranges them in sections.

Branches are called D₁, D₂ and so on, so no text from a user's table enters a formula.
"""

from collections.abc import Callable

from dtengine.explain.notation import MAX_TERMS, Notation, added
from dtengine.explain.split_tables import BranchTable, ClassTable, MeanTable
from dtengine.model.criteria import entropy, gini, misclassification_error, variance
from dtengine.runtime.compiled import FloatArray
from dtengine.runtime.language import _


class Formulas:
    def __init__(self, table: BranchTable, notation: Notation) -> None:
        self.table, self.notation = table, notation
        self.number, self.share, self.line = notation.number, notation.share, notation.line
        self.known = float(table.weights.sum())
        self.names = ["D", *(f"D{notation.subscript(n + 1)}" for n in range(len(table.weights)))]

    def _by_branch(
        self,
        name: str,
        formula: Callable[[FloatArray], str],
        impurity: Callable[[FloatArray], FloatArray],
    ) -> list[str]:
        """A line for all the known rows, D, and one for each of the first branches."""
        stats, word = self.table.with_total[: MAX_TERMS + 1], self.notation.word(name)
        rows = zip(self.names, stats, impurity(stats), strict=False)
        return [f"{word}({group}) = {formula(row)} = {self.number(n)}" for group, row, n in rows]

    def _weighted(self, values: FloatArray) -> str:
        pairs, times = zip(self.table.weights, values, strict=True), self.notation.times
        return added([f"{self.share(w, self.known)}{times}{self.number(n)}" for w, n in pairs])

    def _discounted(self, formula: str) -> str:
        """Multiplies a score by ρ, the proportion of rows in which the feature is not missing."""
        if not self.table.unknown:
            return formula
        return f"{self.number(self.table.known_share)}{self.notation.times}({formula})"

    def _entropy(self, weights: FloatArray) -> FloatArray:
        return entropy(weights) * self.notation.per_bit

    def _entropy_of(self, weights: FloatArray) -> str:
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
        conditional = table.conditional_entropy * self.notation.per_bit
        gain = table.gain * self.notation.per_bit
        return [
            *self._by_branch(_("Ent"), self._entropy_of, self._entropy),
            self.line(_("Conditional entropy H(D|A)"), after, conditional),
            self.line(_("Gain"), self._discounted(f"{before} - {self.number(conditional)}"), gain),
        ]

    def gain_ratio(self, table: ClassTable) -> list[str]:
        split_info = table.split_info * self.notation.per_bit
        parts = self.notation.information(table.gain), self.number(split_info)
        return [
            self.line(_("Split information"), self._entropy_of(table.outcomes), split_info),
            self.line(_("Gain ratio"), self.notation.fraction(*parts), table.gain_ratio),
        ]

    def gini(self, table: ClassTable) -> list[str]:
        def formula(weights: FloatArray) -> str:
            shares = [self.share(weight, weights.sum()) for weight in weights if weight > 0]
            squares = added([*map(self.notation.squared, shares)])
            return f"1 - ({squares})" if len(shares) > 1 else f"1 - {squares}"

        decrease = f"{self.number(float(gini(table.known)))} - {self.number(table.gini)}"
        return [
            # The Chinese books write Gini(D) too, and their words for it differ.
            *self._by_branch("Gini", formula, gini),
            self.line(_("Weighted Gini"), self._weighted(gini(table.branches)), table.gini),
            self.line(_("Gini decrease"), self._discounted(decrease), table.gini_decrease),
        ]

    def error(self, table: ClassTable) -> list[str]:
        def formula(weights: FloatArray) -> str:
            return f"1 - {self.share(weights.max(), weights.sum())}"

        before = self.number(float(misclassification_error(table.known)))
        after = self._weighted(misclassification_error(table.branches))
        decrease = self._discounted(f"{before} - {self.number(table.error)}")
        return [
            *self._by_branch(_("Error"), formula, misclassification_error),
            self.line(_("Weighted error"), after, table.error),
            self.line(_("Decrease in error"), decrease, table.error_decrease),
        ]

    def squared_error(self, table: MeanTable) -> list[str]:
        def formula(stats: FloatArray) -> str:
            return self.notation.fraction(self.number(stats[2]), self.notation.weight(stats[0]))

        after, squares = table.squared_error, table.branches[:, 2]
        decrease = f"{self.number(after + table.between)} - {self.number(after)}"
        terms = added([*map(self.number, squares)])
        return [
            self.line(_("Sum of squared errors"), terms, squares.sum()),
            *self._by_branch(_("MSE"), formula, variance),
            self.line(_("Weighted MSE"), self._weighted(variance(table.branches)), after),
            self.line(_("Decrease in MSE"), self._discounted(decrease), table.error_decrease),
        ]

    def second_order(self, ridge: float) -> list[str]:
        """Gradient boosting's gain. A row's weight is its hessian, and its target is -gradient /
        hessian.
        """
        notation, lines, terms, total = self.notation, [], [], 0.0
        for name, stats in zip(self.names, self.table.with_total, strict=True):
            hessian, mean = stats[:2]
            gradient = -hessian * mean
            g, h = self.number(gradient), notation.weight(hessian)
            lines.append(notation.word(", ").join([f"G({name}) = {g}", f"H({name}) = {h}"]))
            terms.append(
                notation.fraction(notation.squared(g), f"({h} + {notation.weight(ridge)})")
            )
            term = gradient**2 / (hessian + ridge)
            total += -term if name == "D" else term  # the branches' terms, minus the node's own
        return [*lines, self.line(_("Gain"), f"{added(terms[1:])} - {terms[0]}", total)]
