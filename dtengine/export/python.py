"""A tree as the source of a Python module that needs only the standard library.

The tree is a flat table that one loop walks: nested ifs could not share a row among branches, and
Python allows only a hundred levels of them.
"""

from typing import Any

from dtengine.export.forks import Fork, columns_in, forks_of, groups_of, plain_labels
from dtengine.tree.nodes import Split, ThresholdSplit
from dtengine.tree.targets import CLASS_TIE, Classes
from dtengine.tree.tree import Tree
from dtengine.tree.wording import bound, shown_value

_HEAD = '''"""A decision tree exported by dtengine.

predict(row) takes a dict from column name to value. None, NaN, an absent key and a category that
the tree has never seen all count as missing.
"""

from datetime import datetime, timezone
from math import inf
from numbers import Integral, Real
'''

_ROUTING = '''
def _read(row, column):
    value, kind = row.get(column), KINDS[column]
    try:
        if value is None or value != value:
            return None
    except TypeError:  # pandas.NA
        return None
    if kind in ("category", "ordered"):
        is_float = isinstance(value, Real) and not isinstance(value, Integral)
        return str(int(value) if is_float and float(value).is_integer() else value)
    if isinstance(value, str) and not value.strip():
        return None
    if kind == "number":
        number = value.total_seconds() if hasattr(value, "total_seconds") else float(value)
        return number if number == number else None
    if not isinstance(value, datetime):
        value = datetime.fromisoformat(str(value).strip())
        if value.tzinfo:
            value = value.astimezone(timezone.utc)
    return value.isoformat(" ", "microseconds")[: 10 if kind == "date" else 26]


def _follow(tests, values):
    """Where the first test that has an answer leads, or None."""
    for column, operator, *rest in tests:
        value = values[column]
        if value is None:
            continue
        if operator != "in":
            limit, if_so, if_not = rest
            return if_so if (value < limit if operator == "<" else value <= limit) else if_not
        if value in rest[0]:
            return rest[0][value]
    return None


def _ends(row):
    """The answers that the row comes to, each with the fraction of the row that does."""
    values = {column: _read(row, column) for column in KINDS}
    waiting = [(0, 1.0)]
    while waiting:
        node, fraction = waiting.pop()
        if node not in SPLITS:
            yield ANSWERS[node], fraction
            continue
        tests, shares = SPLITS[node]
        child = _follow(tests, values)
        for child, share in (shares if child is None else {child: 1.0}).items():
            waiting.append((child, fraction * share))
'''

_CLASSIFY = f'''
def predict_proba(row: dict) -> dict:
    """The probability of each class."""
    totals = [0.0] * len(CLASSES)
    for answer, fraction in _ends(row):
        for index, probability in answer.items():
            totals[index] += probability * fraction
    return dict(zip(CLASSES, totals))


def predict(row: dict):
    """The likeliest class, or with COSTS the one that is expected to cost least."""
    merits = list(predict_proba(row).values())
    if COSTS:
        merits = [-sum(p * cost for p, cost in zip(merits, costs)) for costs in zip(*COSTS)]
    enough = max(merits) - {CLASS_TIE}
    return next(CLASSES[index] for index in TIE_ORDER if merits[index] >= enough)
'''

_REGRESS = """
def predict(row: dict) -> float:
    return sum(mean * fraction for mean, fraction in _ends(row))
"""


def to_python(tree: Tree) -> str:
    forks, target = forks_of(tree), tree.target
    # A row that stops at inner node n goes to the answer numbered -n - 1.
    ends = {index: index for index in range(len(tree)) if index not in forks}
    ends |= {-n - 1: n for n, fork in forks.items() if fork.empty_branches or not fork.shares}
    estimates = tree.estimates.tolist()
    lines = [_HEAD, *_table("KINDS", {column.name: column.kind for column in columns_in(forks)})]
    if isinstance(target, Classes):
        largest = max(map(max, target.costs), default=1)
        lines += [
            f"CLASSES = {plain_labels(target)!r}",
            f"TIE_ORDER = {list(target.precedence)!r}",
            f"COSTS = {[[cost / largest for cost in row] for row in target.costs]!r}\n",
        ]
        answers: list[Any] = [{c: p for c, p in enumerate(row) if p} for row in estimates]
    else:
        answers = [mean for [mean] in estimates]
    lines += [
        "# node: ([its test, then any surrogates], {next node: share of a row that none answers})",
        "# A test is (column, operator, limit, next if so, next if not), or",
        "# (column, 'in', {category: next}).",
        *_table("SPLITS", {node: _entry(fork) for node, fork in forks.items()}),
        f"# node: {'{class index: probability}' if isinstance(target, Classes) else 'mean'}",
        *_table("ANSWERS", {name: answers[node] for name, node in ends.items()}),
        _ROUTING,
        _CLASSIFY if isinstance(target, Classes) else _REGRESS,
    ]
    return "\n".join(lines)


def _table(name: str, entries: dict[Any, Any]) -> list[str]:
    return [f"{name} = {{", *(f"    {key!r}: {value!r}," for key, value in entries.items()), "}\n"]


def _entry(fork: Fork) -> tuple[list[tuple[Any, ...]], dict[int, float]]:
    return [_test(fork, split) for split in fork.splits], fork.shares or {-fork.node - 1: 1.0}


def _test(fork: Fork, split: Split) -> tuple[Any, ...]:
    def following(branch: int) -> int:
        return fork.children.get(branch, -fork.node - 1)

    column = split.column
    if groups := groups_of(split):
        ways = {name: following(branch) for branch, group in enumerate(groups) for name in group}
        return column.name, "in", ways
    assert isinstance(split, ThresholdSplit)
    limit: Any
    if column.kind == "number":
        limit, is_strict = bound(split.threshold)
    else:  # ISO text sorts as time does
        moment, is_strict = shown_value(column, split.threshold), False
        limit = str(moment) if column.kind == "date" else moment.isoformat(" ", "microseconds")
    low, high = following(split.low_branch), following(1 - split.low_branch)
    return column.name, "<" if is_strict else "<=", limit, low, high
