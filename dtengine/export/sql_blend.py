"""SQL for the rows that a gap shares among branches.

Each distinct such row is walked down the tree as weighted parts. Their answers are added up, and
the result is joined back to the table by the row's values, so the table needs no key.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from dtengine.export.forks import Fork, groups_of, merits
from dtengine.export.sql_cases import SHARED, STOP, Cases
from dtengine.tree.nodes import Split
from dtengine.tree.targets import CLASS_TIE, Classes
from dtengine.tree.tree import Tree

FAN_OUT = 16  # of the search for a node's test
MOST_ARGUMENTS = 100  # SQLite allows a function 127


class Blend:
    """The WITH clause that ends in the table `name`: the values c0, c1, … and their `answer`.

    A part is at node n, or has stopped at inner node n, which is numbered len(tree) + n. From a
    fork it finds an outcome: where it goes whole, or -n - 1 if it is shared.
    """

    def __init__(self, tree: Tree, forks: Mapping[int, Fork], cases: Cases, prefix: str) -> None:
        self._tree, self._forks, self._prefix = tree, forks, prefix
        self._of_table, self._dialect = cases, cases.dialect
        self._keys = {name: f"c{index}" for index, name in enumerate(cases.cells)}
        self._values = ", ".join(f"p.{key}" for key in self._keys.values())
        self._of_part = Cases(cases.dialect, {n: f"p.{key}" for n, key in self._keys.items()})
        self._stops = [n for n, fork in forks.items() if fork.empty_branches or not fork.shares]
        self.name = f"{prefix}blended"

    def with_clause(self, table: str, labels: Sequence[str]) -> str:
        prefix = self._prefix
        read = ",\n    ".join(f"{self._of_table.cells[n]} AS {k}" for n, k in self._keys.items())
        tables = {
            f"{prefix}moves": self._moves(),
            f"{prefix}answers": self._answers(),
            f"{prefix}gaps": f"SELECT DISTINCT\n    {read}\n  FROM {table} AS t\n"
            f"  WHERE {self._may_be_shared()}",
            **self._parts(),
        }
        width = self._tree.estimates.shape[1]
        sums = ", ".join(f"SUM(p.weight * a.m{index}) AS m{index}" for index in range(width))
        tables[f"{prefix}totals"] = (
            f"SELECT {self._values}, {sums}\n  FROM {list(tables)[-1]} AS p\n"
            f"  JOIN {prefix}answers AS a ON a.node = p.node\n  GROUP BY {self._values}"
        )
        tables[self.name] = self._decision(labels)
        body = ",\n".join(f"{name} AS (\n  {query}\n)" for name, query in tables.items())
        return f"WITH {'RECURSIVE ' * self._dialect.recurses}{body}\n"

    def join(self) -> str:
        pairs = [
            self._dialect.same.format(f"b.{key}", self._of_table.cells[name])
            for name, key in self._keys.items()
        ]
        return f"LEFT JOIN {self.name} AS b\n  ON " + "\n  AND ".join(pairs)

    def _may_be_shared(self) -> str:
        examples: dict[str, Split] = {}
        always_listed: dict[str, set[str]] = {}
        for split in (fork.splits[0] for fork in self._forks.values()):
            name, listed = split.column.name, set().union(*groups_of(split))
            examples[name], always_listed[name] = split, always_listed.get(name, listed) & listed
        tests = [
            f"({self._of_table.is_among(split, sorted(always_listed[name]))}) IS NOT TRUE"
            if split.column.categories
            else f"{self._of_table.cells[name]} IS NULL"
            for name, split in examples.items()
        ]
        return "\n    OR ".join(tests)

    def _constants(self, whole: list[str], real: list[str], rows: Iterable[Sequence[float]]) -> str:
        dialect, names = self._dialect, [*whole, *real]
        values = ",\n    ".join(f"({', '.join(map(dialect.literal, row))})" for row in rows)
        typed = [*whole, *(f"CAST({name} AS {dialect.float_type}) AS {name}" for name in real)]
        listed = f"{self._prefix}listed"
        return (
            f"WITH {listed}({', '.join(names)}) AS (VALUES\n    {values})\n"
            f"  SELECT {', '.join(typed)} FROM {listed}"
        )

    def _moves(self) -> str:
        count = len(self._tree)
        rows = [(node, node, 1.0) for node in [*range(1, count), *(count + n for n in self._stops)]]
        for node, fork in self._forks.items():
            rows += [(-node - 1, child, share) for child, share in fork.shares.items()]
        return self._constants(["outcome", "node"], ["portion"], rows)

    def _answers(self) -> str:
        count, values = len(self._tree), merits(self._tree).tolist()
        rows = [(node, *values[node]) for node in range(count) if node not in self._forks]
        rows += [(count + node, *values[node]) for node in self._stops]
        return self._constants(["node"], [f"m{index}" for index in range(len(values[0]))], rows)

    def _parts(self) -> dict[str, str]:
        prefix, values = self._prefix, self._values
        start = (
            f"SELECT {values}, 0 AS node, CAST(1 AS {self._dialect.float_type}) AS weight "
            f"FROM {prefix}gaps AS p"
        )
        if self._dialect.recurses:
            return {
                f"{prefix}parts": f"{start}\n  UNION ALL\n"
                f"  SELECT {values}, m.node, p.weight * m.portion\n  FROM {prefix}parts AS p\n"
                f"  JOIN {prefix}moves AS m ON m.outcome = {self._outcome(self._forks.values())}"
            }
        tables = {f"{prefix}parts0": start}
        for depth, level in groupby(self._forks.values(), lambda f: self._tree.depths[f.node]):
            tables[f"{prefix}parts{depth + 1}"] = (
                f"SELECT {values}, COALESCE(m.node, p.node) AS node, "
                f"p.weight * COALESCE(m.portion, 1) AS weight\n  FROM {prefix}parts{depth} AS p\n"
                f"  LEFT JOIN {prefix}moves AS m ON m.outcome = {self._outcome(level)}"
            )
        return tables

    def _outcome(self, forks: Iterable[Fork]) -> str:
        """Finds the part's node by narrowing ranges, not by trying every node in turn."""
        options, operator = [(fork.node, self._outcome_at(fork)) for fork in forks], "="
        while operator == "=" or len(options) > 1:
            groups = [options[at : at + FAN_OUT] for at in range(0, len(options), FAN_OUT)]
            options = [
                (
                    group[-1][0],
                    "CASE"
                    + "".join(f"\n    WHEN p.node {operator} {n} THEN {case}" for n, case in group)
                    + " END",
                )
                for group in groups
            ]
            operator = "<="
        return options[0][1]

    def _outcome_at(self, fork: Fork) -> str:
        special = {STOP: len(self._tree) + fork.node, SHARED: -fork.node - 1}
        last = SHARED if fork.shares else STOP
        ways = self._of_part.ways(fork, last)
        whens = " ".join(f"WHEN {test} THEN {special.get(goal, goal)}" for test, goal in ways)
        return f"CASE {whens} ELSE {special[last]} END"

    def _decision(self, labels: Sequence[str]) -> str:
        target, totals = self._tree.target, f"{self._prefix}totals"
        if not isinstance(target, Classes):
            return f"SELECT {self._values}, p.m0 AS answer FROM {totals} AS p"
        best = [f"m{index}" for index in range(target.width)]
        while len(best) > 1:
            chunks = [best[at : at + MOST_ARGUMENTS] for at in range(0, len(best), MOST_ARGUMENTS)]
            best = [
                f"{self._dialect.greatest}({', '.join(chunk)})" if len(chunk) > 1 else chunk[0]
                for chunk in chunks
            ]
        whens = "".join(f"\n    WHEN m{c} >= enough THEN {labels[c]}" for c in target.precedence)
        return (
            f"SELECT {self._values}, CASE{whens}\n  END AS answer\n"
            f"  FROM (SELECT *, {best[0]} - {CLASS_TIE} AS enough FROM {totals}) AS p"
        )
