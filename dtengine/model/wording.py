"""Writes values, thresholds, percentages and lists as plain text.

These are the small pieces from which `split_wording`, `leaves` and the explanations build their
sentences. The caller must escape the text for its own format.
"""

import math
import re
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from dtengine.model.columns import MICROSECONDS_A_DAY, Column, float32_reach
from dtengine.model.number_format import rounded as rounded
from dtengine.model.targets import CLASS_TIE
from dtengine.runtime.language import N_, _, count
from dtengine.tables.units import with_unit

_COULD_BE_MISREAD = re.compile(r"""[,，、{}｛｝"“”]|^[\s'‘]|\s$|^$| (AND|THEN) """)


def exact(number: float) -> str:
    """The shortest text that reads back as this number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def p_text(log_p: float) -> str:
    """A probability from its natural logarithm, however small."""
    if log_p > math.log(1e-4) or log_p == -math.inf:
        return f"{math.exp(log_p):.3g}"
    power = math.floor(log_p / math.log(10) + 0.002)  # 9.96 would round to 10.0
    return f"{math.exp(log_p - power * math.log(10)):.1f}e{power}"


def percent(share: float, form: str = ".3g") -> str:
    """Rounding never turns nearly all into all."""
    text = format(100 * share, form)
    if float(text) == 100 and share < 1 - CLASS_TIE:
        return ">99%" if form == ".0f" else ">99.9%"
    return f"{text}%"


def bound(threshold: float) -> tuple[float, bool]:
    """x <= t is also x < the next float. Returns the shorter number, and whether that is `<`."""
    following = math.nextafter(threshold, math.inf)
    if len(exact(following)) < len(exact(threshold)):
        return following + 0.0, True
    return threshold, False


def shown_value(column: Column, encoded: float) -> Any:
    """The last value of the column's own kind that is not above an encoded one."""
    if column.kind == "number":
        return _float32_digits(encoded) if column.recipe.is_float32 else encoded
    if column.categories:
        return column.categories[math.floor(encoded)]
    step = MICROSECONDS_A_DAY if column.kind == "date" else 1
    moment = pd.Timestamp(np.datetime64(math.floor(encoded) // step * step, "us"))
    return moment.date() if column.kind == "date" else moment


def _float32_digits(encoded: float) -> float:
    """0.1 for the float32 of 0.1, and for the threshold that ends its reach."""
    with np.errstate(over="ignore"):
        single = np.float32(math.nextafter(encoded, -math.inf))
    return float(str(single)) if encoded in (float(single), float32_reach(single)) else encoded


def value_text(column: Column, encoded: float) -> str:
    value = shown_value(column, encoded)
    return (
        with_unit(exact(value), column.recipe.unit)
        if column.kind == "number"
        else quoted(str(value))
    )


def listing(names: Sequence[str], most: int | None = None) -> str:
    if most is not None and len(names) > most:
        shown = listing(names[: most - 1])
        others = count(len(names) - most + 1)
        return _("{names} and {count} more", names=shown, count=others)
    return _(", ").join(names)


def named(names: Sequence[str]) -> str:
    """As in "a, b and c". Chinese has one "and" for things, and another for conditions."""
    if len(names) < 2:
        return listing(names)
    return _("{names} and {last}", names=listing(names[:-1]), last=names[-1])


def all_of(texts: Iterable[str], pair: str = N_("{first} and {second}")) -> str:
    """Conditions that all hold: "a and b and c"."""
    first, *others = list(texts) or [""]
    return reduce(lambda joined, text: _(pair, first=joined, second=text), others, first)


def quoted(name: str) -> str:
    """A category, quoted as in CSV if a reader could not tell where it ends.

    So is one that reads like our words for a missing value: job is "missing".
    """
    our_words = _("missing"), _("is missing"), _("is known")
    is_like_ours = name in our_words or name.endswith(or_missing(""))
    if is_like_ours or _COULD_BE_MISREAD.search(name):
        return '"' + name.replace('"', '""') + '"'
    return name


def category_list(names: Sequence[str], most: int | None = None) -> str:
    # A list can have thousands of names, and those that are left out need only be counted.
    shown = names[:most]
    return listing([*map(quoted, shown), *names[len(shown) :]], most)


def membership(names: Sequence[str], most: int | None = None) -> str:
    listed = category_list(names, most)
    # Translators: the sign between a column and a set of its values. ∈ will do.
    return f"= {listed}" if len(names) == 1 else _("in {set}", set=f"{{{listed}}}")


def or_missing(condition: str) -> str:
    return _("{condition} or missing", condition=condition)


def signed_terms(terms: Sequence[tuple[Column, float]], digits: int) -> list[str]:
    """As in "+ 0.5·x", "− y"."""
    texts = []
    for column, factor in terms:
        sign = "−" if factor < 0 else "+"
        coefficient = "" if abs(factor) == 1 else f"{abs(factor):.{digits}g}·"
        texts.append(f"{sign} {coefficient}{column.name}")
    return texts
