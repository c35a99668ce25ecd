"""How formulas are written: as LaTeX or plain text, in which base, and to how many decimals.

The modules in `working/` build every formula through a `Notation`, so the page, the documents and
the answer sheets all show the same figures. A "working" is a calculation written out step by step.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal, Self

MAX_TERMS = 6
WHOLE_DIGITS = 5  # each further digit before the point takes the place of a decimal
TEX_ESCAPES = {ord(sign): f"\\{sign}" for sign in "&%$#_{}"} | str.maketrans(
    {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
)

LogBase = Literal["2", "e"]
Working = dict[str, list[str]]  # formulas under their headings


@dataclass(frozen=True)
class Notation:
    fraction: Callable[[str, str], str]
    subscript: Callable[[int], str]
    word: Callable[[str], str]
    squared: Callable[[str], str]
    log2: str
    ln: str
    times: str
    log_base: LogBase = "2"
    decimals: int = 4

    def styled(self, log_base: LogBase, decimals: int) -> Self:
        return replace(self, log_base=log_base, decimals=decimals)

    @property
    def log(self) -> str:
        return self.log2 if self.log_base == "2" else self.ln

    @property
    def per_bit(self) -> float:
        """The factor from bits, in which the engine works, to this notation's unit of entropy."""
        return 1.0 if self.log_base == "2" else math.log(2)

    def number(self, value: float) -> str:
        """Rounds to the decimals.

        A number too small for them keeps three significant digits, and a large one gets fewer.
        """
        size, unit = abs(value), 10.0**-self.decimals
        if not math.isfinite(value):
            return str(value).replace("inf", "∞")
        if size <= 1e-12:
            return "0"
        magnitude = math.floor(math.log10(size))
        if size < max(unit / 2, min(0.001, 10 * unit)):
            return f"{value:.{min(12, 2 - magnitude)}f}"
        places = max(0, self.decimals - max(0, magnitude + 1 - WHOLE_DIGITS))
        return f"{value:.{places}f}".removesuffix("." + "0" * places)

    def in_a_sentence(self, value: float) -> str:
        """With commas between the thousands, which a formula does without."""
        return f"{Decimal(self.number(value)):,f}" if math.isfinite(value) else self.number(value)

    def information(self, bits: float) -> str:
        return self.number(bits * self.per_bit)

    def score(self, value: float, criterion: str) -> str:
        """A split's score. Only the information gain depends on the base of the logarithm."""
        return self.information(value) if criterion == "gain" else self.number(value)

    def weight(self, value: float) -> str:
        text = self.number(value)
        return text.rstrip("0") if "." in text else text

    def share(self, part: float, whole: float) -> str:
        return self.fraction(self.weight(part), self.weight(whole))

    def line(self, name: str, formula: str, value: float) -> str:
        return f"{self.word(name)} = {formula} = {self.number(value)}"


def added(terms: Sequence[str]) -> str:
    """The terms joined by plus signs. A long sum is shortened with an ellipsis."""
    shown = terms if len(terms) <= MAX_TERMS else [*terms[: MAX_TERMS - 2], "…", terms[-1]]
    return " + ".join(shown)


LATEX = Notation(
    lambda top, bottom: rf"\tfrac{{{top}}}{{{bottom}}}",
    lambda number: f"_{{{number}}}",
    lambda text: r"\rho" if text == "ρ" else rf"\text{{{text.translate(TEX_ESCAPES)}}}",
    lambda text: rf"\left({text}\right)^2",
    r"\log_2 ",
    r"\ln ",
    r" \times ",
)
PLAIN = Notation(
    lambda top, bottom: f"{top}/{bottom}",
    lambda number: str(number).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")),
    str,
    lambda text: f"({text})²",
    " log₂ ",
    " ln ",
    " × ",
)
