"""The last step of a classifier's query: from a row's estimates to its class and probabilities.

The estimates are the columns s0, s1, … and the probabilities are p0, p1, …
"""

from collections import Counter

from dtengine.export.sql.cases import sum_of
from dtengine.export.sql.dialects import Dialect
from dtengine.model.calibration import Calibration
from dtengine.model.targets import CLASS_TIE, Classes

MIN_EXPONENT = -300  # PostgreSQL raises an error where others underflow to 0


def decision(
    target: Classes, labels: list[str], dialect: Dialect, table: str, kept: str, n_shown: int
) -> str:
    """As `Classes.decide`. Selects `kept`, the class, and the first `n_shown` probabilities."""
    number, classes = dialect.number, range(target.width)
    if target.calibration not in (None, Calibration.removing(target.multipliers)):
        table = f"{_calibrated(target, dialect, table, kept)} AS p"
    counts = [
        f"s{c}" if by in (0, 1) else f"s{c} / {number(by)}"
        for c, by in enumerate(target.multipliers)
    ]
    scores = [f"s{c}" for c in classes]
    added = [f"{sum_of(counts)} AS total"] if n_shown or target.cutoff else []
    if target.costs:
        added += [f"{worth} AS worth{c}" for c, worth in enumerate(_worths(target, dialect))]
        scores = [f"worth{c}" for c in classes]
    if added:
        listed = "".join(f",\n    {each}" for each in added)
        table = f"(SELECT *{listed}\n  FROM {table}{dialect.barrier}) AS p"

    whens, rivals = [], list(target.precedence)
    if target.cutoff and target.width > 1:
        label, least = target.cutoff
        whens.append((f"{counts[label]} / total >= {number(least)} - {CLASS_TIE}", label))
        rivals.remove(label)
    whens += [(f"{scores[c]} >= enough", c) for c in rivals]
    class_cases = "".join(f"\n    WHEN {test} THEN {labels[c]}" for test, c in whens)
    probabilities = "".join(f",\n    {counts[c]} / total AS p{c}" for c in range(n_shown))
    best = dialect.largest([scores[c] for c in rivals])
    return (
        f"SELECT {kept}, CASE{class_cases}\n  END AS predicted{probabilities}\n"
        f"  FROM (SELECT *, {best} - {CLASS_TIE} AS enough FROM {table}{dialect.barrier}) AS p"
    )


def _calibrated(target: Classes, dialect: Dialect, table: str, kept: str) -> str:
    """The same table, whose estimates are now the calibrated probabilities × the class weights."""
    assert target.calibration
    number, (factors, power, floor) = dialect.number, target.calibration
    names, amounts = [f"s{c}" for c in range(target.width)], []
    for name, factor, weight in zip(names, factors, target.multipliers, strict=True):
        raised = f"{name} + {number(floor)}" if floor else name
        if power != 1:  # in logarithms, since PostgreSQL raises an error where others underflow
            log = f"LN({dialect.greatest}({raised}, 1e-300))"
            raised = f"EXP({dialect.greatest}({number(power)} * {log}, {MIN_EXPONENT}))"
        amounts.append(f"{number(factor * weight)} * ({raised}) AS {name}")
    shares = [f"{name} / amount AS {name}" for name in names]
    for selected in [kept, *amounts], ["*", f"{sum_of(names)} AS amount"], [kept, *shares]:
        listed = ",\n    ".join(selected)
        table = f"(SELECT {listed}\n  FROM {table} AS p{dialect.barrier})"
    return table


def _worths(target: Classes, dialect: Dialect) -> list[str]:
    """For each class, how much less it is expected to cost than if every cost were the usual one.

    That keeps the classes in order, and needs a term only for each cost that is unusual.
    """
    largest = max(map(max, target.costs))
    [(usual, _count)] = Counter(cost for row in target.costs for cost in row).most_common(1)
    worths = []
    for costs in zip(*target.costs, strict=True):
        savings = {actual: (usual - cost) / largest for actual, cost in enumerate(costs)}
        terms = [f"s{actual} * {dialect.number(by)}" for actual, by in savings.items() if by]
        worths.append(sum_of(terms) or dialect.number(0))
    return worths
