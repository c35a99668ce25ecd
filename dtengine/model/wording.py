"""Splits and answers in plain text. Whoever embeds the text escapes it."""

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from dtengine.model.columns import MICROSECONDS_A_DAY, Column
from dtengine.model.nodes import (
    MultiwaySplit,
    Node,
    Split,
    SubsetSplit,
    ThresholdSplit,
    signed_terms,
)
from dtengine.model.targets import Classes, Target
from dtengine.runtime.language import _, count


def exact(number: float) -> str:
    """The shortest text that reads back as this number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def rounded(number: float, digits: int = 4) -> str:
    if 10**digits <= abs(number) < 1e15:
        return f"{number:,.0f}"
    grouping = "," if abs(number) >= 10_000 else ""  # a year has no comma
    return f"{number:{grouping}.{digits}g}"


def plural(number: float, one: str, many: str | None = None) -> str:
    text = count(number)
    return f"{text} {one if text == '1' else many or one + 's'}"


def bound(threshold: float) -> tuple[float, bool]:
    """x <= t is also x < the next float. Returns the shorter number, and whether that is `<`."""
    following = math.nextafter(threshold, math.inf)
    if len(exact(following)) < len(exact(threshold)):
        return following + 0.0, True
    return threshold, False


def shown_value(column: Column, encoded: float) -> Any:
    """The last value of the column's own kind that is not above an encoded one."""
    if column.kind == "number":
        return encoded
    if column.categories:
        return column.categories[math.floor(encoded)]
    step = MICROSECONDS_A_DAY if column.kind == "date" else 1
    moment = pd.Timestamp(np.datetime64(math.floor(encoded) // step * step, "us"))
    return moment.date() if column.kind == "date" else moment


def value_text(column: Column, encoded: float) -> str:
    return exact(encoded) if column.kind == "number" else str(shown_value(column, encoded))


def shown_threshold(split: ThresholdSplit) -> Any:
    if split.column.kind == "number":
        return bound(split.threshold)[0]
    return shown_value(split.column, split.threshold)


def comparison(split: ThresholdSplit, is_low: bool) -> tuple[str, str]:
    """The operator and the value of one side of a threshold."""
    value = shown_threshold(split)
    if split.column.kind != "number":
        return "≤" if is_low else ">", str(value)
    operators = ("≥", "<") if bound(split.threshold)[1] else (">", "≤")
    return operators[is_low], exact(value)


def listing(names: Sequence[str], most: int | None = None) -> str:
    if most is not None and len(names) > most:
        return f"{', '.join(names[: most - 1])} and {len(names) - most + 1:,} more"
    return ", ".join(names)


def all_of(texts: Iterable[str]) -> str:
    """Conditions or names that all hold: "a and b and c"."""
    first, *others = list(texts) or [""]
    return reduce(lambda a, b: _("{first} and {second}", first=a, second=b), others, first)


def membership(names: Sequence[str], most: int | None = None) -> str:
    return f"= {names[0]}" if len(names) == 1 else f"in {{{listing(names, most)}}}"


def branch_categories(split: Split, branch: int) -> Sequence[str]:
    """The categories on a branch; none for a threshold."""
    if isinstance(split, MultiwaySplit):
        return [split.column.categories[branch]]
    return split.groups[branch] if isinstance(split, SubsetSplit) else []


def branch_text(split: Split, branch: int, most: int | None = None) -> str:
    """A branch's condition without the column's name: `≤ 2.45`, `= sunny`, `in {a, b}`."""
    if isinstance(split, ThresholdSplit):
        return " ".join(comparison(split, branch == split.low_branch))
    return membership(branch_categories(split, branch), most)


def branch_label(split: Split, branch: int, most: int | None = None) -> str:
    """The same for an edge or a table row: `≤ 2.45`, `sunny`, `a, b`."""
    return listing(branch_categories(split, branch), most) or branch_text(split, branch)


def answer_text(target: Target, prediction: float, spread: float = 0.0) -> str:
    """A class, or a mean with enough digits to tell it from others that differ by `spread`."""
    if isinstance(target, Classes):
        return target.names[int(prediction)]
    if abs(prediction) < spread * 1e-12:  # rounding
        return "0"
    extra = math.log10(abs(prediction) / spread) if spread and prediction else 0
    return rounded(prediction, min(15, 4 + max(0, int(extra))))


def formula_parts(node: Node) -> list[str]:
    """A model tree's function, term by term; nothing if the node answers a constant."""
    intercept, terms = node.line or (0.0, [])
    return (
        [f"{intercept:.6g}".replace("-", "−", intercept < 0), *signed_terms(terms, 5)]
        if terms
        else []
    )


def node_answer(node: Node) -> str:
    return " ".join(formula_parts(node)) or node_constant(node)


def node_constant(node: Node) -> str:
    """The node's class or mean."""
    return answer_text(node.tree.target, node.prediction, node.tree.spread)
