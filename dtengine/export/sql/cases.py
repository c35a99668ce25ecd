"""Writes a tree's splits as SQL conditions and CASE expressions, for every kind of model."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from dtengine.export.code.branches import InnerNode, groups_of, threshold_of
from dtengine.export.sql import reading
from dtengine.export.sql.dialects import Dialect, batches
from dtengine.model.columns import Column
from dtengine.model.nodes import IntervalSplit, ObliqueSplit, Split, ThresholdSplit

# Where a row goes from an inner node, if not to a child.
STOP, SHARED = -1, -2
MAX_TERMS = 40  # each term of a sum is one level deeper, and parsers allow few


def sum_of(terms: Sequence[str], plus: str = " + ") -> str:
    while len(terms) > MAX_TERMS:
        terms = [f"({plus.join(batch)})" for batch in batches(terms, MAX_TERMS)]
    return plus.join(terms)


@dataclass(frozen=True)
class Cases:
    dialect: Dialect
    cells: Mapping[str, str]  # by column name: the expression that reads it

    def value(self, split: Split) -> str:
        """What a split compares, or NULL."""
        if not isinstance(split, ObliqueSplit):
            return self.cells[split.column.name]
        terms = [f"{self.dialect.number(by)} * {self.cells[c.name]}" for c, by in split.terms]
        return self.dialect.unless_nan.format(" + ".join(terms))  # infinities can cancel to NaN

    def term(self, column: Column, slope: str, centre: str) -> str:
        """One term of a linear leaf. A missing or infinite value adds nothing."""
        cell, infinity = self.cells[column.name], self.dialect.number(math.inf)
        return f"CASE WHEN ABS({cell}) < {infinity} THEN {slope} * ({cell} - {centre}) ELSE 0 END"

    def whens(self, node: InnerNode, last: int) -> list[tuple[str, int]]:
        """(condition, where it leads), to be tried in turn. A row that meets none goes `last`."""
        on_missing = SHARED if node.shares else STOP
        if list(node.shares.values()) == [1.0]:
            [on_missing] = node.shares
        branches: dict[int, list[int]] = {child: [b] for b, child in node.children.items()}
        if node.empty_branches:
            branches[STOP] = node.empty_branches
        whens = [
            (self.takes(node, taken, to == on_missing), to)
            for to, taken in branches.items()
            if to != last
        ]
        if on_missing not in branches and on_missing != last:
            whens.append((self._cannot_be_tested(node), on_missing))
        return whens

    def takes(self, node: InnerNode, branches: list[int], with_missing: bool = False) -> str:
        tests = [self._test(split, branches, len(node.splits) > 1) for split in node.splits]
        if len(tests) > 1:
            if with_missing:
                tests.append("TRUE")
            return f"COALESCE({', '.join(tests)})"
        either = [*tests, self._cannot_be_tested(node)] if with_missing else tests
        return " OR ".join(test for test in either if test != "FALSE") or "FALSE"

    def is_missing(self, column: Column, known: Sequence[str]) -> str:
        """Whether the feature's value is missing. So is a category that is not among `known`."""
        if column.categories:
            return f"({self.is_among(column, known)}) IS NOT TRUE"
        return f"{self.cells[column.name]} IS NULL"

    def _cannot_be_tested(self, node: InnerNode) -> str:
        split, *surrogates = node.splits
        if not surrogates and (groups := groups_of(split)):
            return self.is_missing(split.column, [name for group in groups for name in group])
        return f"{self.takes(node, [0]) if surrogates else self.value(split)} IS NULL"

    def _test(self, split: Split, branches: list[int], null_if_missing: bool) -> str:
        """True on `branches`. With `null_if_missing`, NULL where the split cannot test the row."""
        if groups := groups_of(split):
            names = [name for b, group in enumerate(groups) if b in branches for name in group]
            inside = self.is_among(split.column, names)
            if not null_if_missing:
                return inside
            others = [name for b, group in enumerate(groups) if b not in branches for name in group]
            outside = self.is_among(split.column, others)
            return f"CASE WHEN {inside} THEN TRUE WHEN {outside} THEN FALSE END"
        n_intervals = len(split.cuts) + 1 if isinstance(split, IntervalSplit) else 2
        is_known = f"{self.value(split)} IS NOT NULL"
        intervals = [
            " AND ".join(self._side(*bound) for bound in split.bounds(branch)) or is_known
            for branch in branches
            if branch < n_intervals
        ]
        never = f"CASE WHEN {is_known} THEN FALSE END" if null_if_missing else "FALSE"
        return " OR ".join(intervals) or never

    def _side(self, split: ThresholdSplit, branch: int) -> str:
        threshold, operator = threshold_of(split)
        if branch != split.low_branch:
            operator = {"<": ">=", "<=": ">"}[operator]
        return f"{self.value(split)} {operator} {self.dialect.threshold(split.column, threshold)}"

    def is_among(self, column: Column, names: Sequence[str]) -> str:
        return reading.is_among(self.dialect, column, self.cells[column.name], names)

    def nested_case(
        self, inner: Mapping[int, InnerNode], result_at: Callable[[int], str], root: int = 0
    ) -> str:
        """One expression for a row's prediction. It is NULL for a row divided among branches.

        Parsers allow few nested CASEs. So each node's most nested child goes on in the node's own
        CASE, as an elif would, and a tree of n leaves nests at most log2(n) deep.
        """
        nesting: dict[int, int] = {}
        onward: dict[int, int] = {}
        for number in reversed(list(inner)):
            children = inner[number].children.values()
            *others, onward[number] = sorted(children, key=lambda child: nesting.get(child, 0))
            inside = max((nesting.get(child, 0) for child in others), default=0)
            nesting[number] = max(nesting.get(onward[number], 0), inside + 1)
        if not inner:
            return result_at(root)

        lines = ["CASE"]
        waiting: list[str | tuple[int, str]] = [(root, "    ")]
        while waiting:
            item = waiting.pop()
            if isinstance(item, str):
                lines.append(item)
                continue
            node, indent = item
            if node not in inner:
                lines += [f"{indent}ELSE {result_at(node)}", f"{indent[2:]}END"]
                continue
            waiting.append((onward[node], indent))
            for condition, to in reversed(self.whens(inner[node], onward[node])):
                if to in inner:
                    waiting.append((to, indent + "  "))
                    result = "CASE"
                else:
                    result = "NULL" if to == SHARED else result_at(node if to == STOP else to)
                waiting.append(f"{indent}WHEN {condition} THEN {result}")
        return "\n".join(lines)
