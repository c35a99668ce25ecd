"""A tree's splits as SQL conditions and CASE expressions."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from dtengine.export.code.branches import Fork, groups_of
from dtengine.export.sql.dialects import Dialect
from dtengine.model.columns import Column
from dtengine.model.nodes import ObliqueSplit, Split, ThresholdSplit
from dtengine.model.wording import bound, shown_value

# Where a row goes from a fork, if not to a child.
STOP, SHARED = -1, -2
MOST_TERMS = 40  # each term of a sum is one level deeper, and parsers allow few


def sum_of(terms: Sequence[str], plus: str = " + ") -> str:
    while len(terms) > MOST_TERMS:
        starts = range(0, len(terms), MOST_TERMS)
        terms = [f"({plus.join(terms[at : at + MOST_TERMS])})" for at in starts]
    return plus.join(terms)


@dataclass(frozen=True)
class Cases:
    dialect: Dialect
    cells: Mapping[str, str]  # by column name: the expression that reads it

    @classmethod
    def of_table(cls, dialect: Dialect, columns: Sequence[Column]) -> "Cases":
        """For the table that the query names `t`."""
        return cls(dialect, {c.name: dialect.read(c, f"t.{dialect.name(c.name)}") for c in columns})

    def value(self, split: Split) -> str:
        """What a split compares, or NULL."""
        if not isinstance(split, ObliqueSplit):
            return self.cells[split.column.name]
        terms = [f"{self.dialect.number(by)} * {self.cells[c.name]}" for c, by in split.terms]
        return self.dialect.read(split.column, " + ".join(terms))  # infinities can cancel to NaN

    def term(self, column: Column, slope: str, centre: str) -> str:
        """Of a linear function. A gap or an infinity adds nothing."""
        cell, infinity = self.cells[column.name], self.dialect.number(math.inf)
        return f"CASE WHEN ABS({cell}) < {infinity} THEN {slope} * ({cell} - {centre}) ELSE 0 END"

    def ways(self, fork: Fork, last: int) -> list[tuple[str, int]]:
        """(condition, where it leads), to be tried in turn. A row that meets none goes `last`."""
        on_gap = SHARED if fork.shares else STOP
        if list(fork.shares.values()) == [1.0]:
            [on_gap] = fork.shares
        branches: dict[int, list[int]] = {child: [b] for b, child in fork.children.items()}
        if fork.empty_branches:
            branches[STOP] = fork.empty_branches
        ways = [
            (self.takes(fork, taken, goal == on_gap), goal)
            for goal, taken in branches.items()
            if goal != last
        ]
        if on_gap not in branches and on_gap != last:
            ways.append((self._is_unanswered(fork), on_gap))
        return ways

    def takes(self, fork: Fork, branches: list[int], with_gaps: bool = False) -> str:
        tests = [self._test(split, branches, len(fork.splits) > 1) for split in fork.splits]
        if len(tests) > 1:
            return f"COALESCE({', '.join(tests + ['TRUE'] * with_gaps)})"
        return f"{tests[0]} OR {self._is_unanswered(fork)}" if with_gaps else tests[0]

    def _is_unanswered(self, fork: Fork) -> str:
        split, cell = fork.splits[0], self.value(fork.splits[0])
        if len(fork.splits) > 1:
            return f"{self.takes(fork, [0])} IS NULL"
        if not split.column.categories:
            return f"{cell} IS NULL"
        listed = [name for group in groups_of(split) for name in group]
        return f"({self.is_among(split, listed)}) IS NOT TRUE"

    def _test(self, split: Split, branches: list[int], tells_gaps: bool) -> str:
        """True on the branches. With `tells_gaps`, NULL wherever the split has no answer."""
        column = split.column
        if groups := groups_of(split):
            inside = self.is_among(split, [name for branch in branches for name in groups[branch]])
            if not tells_gaps:
                return inside
            others = [name for b, group in enumerate(groups) if b not in branches for name in group]
            return (
                f"CASE WHEN {inside} THEN TRUE WHEN {self.is_among(split, others)} THEN FALSE END"
            )
        [branch] = branches
        assert isinstance(split, ThresholdSplit)
        if column.kind == "number":
            value, is_strict = bound(split.threshold)
            limit = self.dialect.number(value)
        else:
            is_strict = False
            limit = self.dialect.moment(column, shown_value(column, split.threshold))
        operators = (">=", "<") if is_strict else (">", "<=")
        return f"{self.value(split)} {operators[branch == split.low_branch]} {limit}"

    def is_among(self, split: Split, names: Sequence[str]) -> str:
        cell = self.cells[split.column.name]
        values = self.dialect.categories(split.column, names)
        if len(values) > 1:
            return f"{cell} IN ({', '.join(values)})"
        return f"{cell} = {values[0]}" if values else "FALSE"

    def descent(
        self, forks: Mapping[int, Fork], answer: Callable[[int], str], root: int = 0
    ) -> str:
        """One expression for the answer of a row that stays whole, and NULL for a shared one.

        Parsers allow few nested CASEs. So each fork's most nested child goes on in the fork's own
        CASE, as an elif would, and a tree of n leaves nests at most log2(n) deep.
        """
        nesting: dict[int, int] = {}
        onward: dict[int, int] = {}
        for node, fork in reversed(list(forks.items())):
            *others, onward[node] = sorted(fork.children.values(), key=lambda c: nesting.get(c, 0))
            inside = max((nesting.get(child, 0) for child in others), default=0)
            nesting[node] = max(nesting.get(onward[node], 0), inside + 1)
        if not forks:
            return answer(root)

        lines = ["CASE"]
        waiting: list[str | tuple[int, str]] = [(root, "    ")]
        while waiting:
            item = waiting.pop()
            if isinstance(item, str):
                lines.append(item)
                continue
            node, indent = item
            if node not in forks:
                lines += [f"{indent}ELSE {answer(node)}", f"{indent[2:]}END"]
                continue
            waiting.append((onward[node], indent))
            for condition, goal in reversed(self.ways(forks[node], onward[node])):
                if goal in forks:
                    waiting.append((goal, indent + "  "))
                    result = "CASE"
                else:
                    result = "NULL" if goal == SHARED else answer(node if goal == STOP else goal)
                waiting.append(f"{indent}WHEN {condition} THEN {result}")
        return "\n".join(lines)
