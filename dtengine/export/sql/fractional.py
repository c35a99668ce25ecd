"""SQL for rows that have a missing value and so go down several branches, as in C4.5.

Each distinct such row goes down the trees in weighted parts, and the predictions of the parts are
added up. `query` also uses this for every row of a forest.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter

from dtengine.export.code.branches import InnerNode, Nodes, groups_of
from dtengine.export.sql.cases import SHARED, STOP, sum_of
from dtengine.export.sql.dialects import batches
from dtengine.export.sql.lookup import Lookup
from dtengine.model.columns import Column
from dtengine.model.nodes import ObliqueSplit, columns_of

FAN_OUT = 16  # of the search for a node's test
SAFE_TO_SUM = 1e100  # terms of larger values might be infinite, and cancel


class FractionalRows:
    """A part is at node n, or has stopped at inner node n, which is numbered count + n.

    From an inner node it finds an outcome: where it goes whole, or -n - 1 if it is shared.
    """

    def __init__(self, nodes: Nodes, lookup: Lookup) -> None:
        self._nodes, self._inner, self._lookup = nodes, nodes.inner, lookup
        self._of_table, self._of_part = lookup.of_table, lookup.of_row
        self._dialect, self._prefix, self._values = lookup.dialect, lookup.prefix, lookup.values

    def tables(self, rows: str) -> dict[str, str]:
        """The WITH clause's tables. The last has the estimates of the rows that `rows` selects."""
        tables = {"outputs": self._outputs(), "rows": rows, **self._parts()}
        added = [f"a.s{index}" for index in range(self._nodes.estimates.shape[1])]
        if terms := [
            self._of_part.term(column, f"a.slope{index}", f"a.centre{index}")
            for index, column in enumerate(self._nodes.regressors)
        ]:
            added = [f"({sum_of([*added, *terms])})"]
        sums = ", ".join(f"SUM(p.weight * {each}) AS s{index}" for index, each in enumerate(added))
        values, prefix = self._values, self._prefix

        def with_outputs(table: str) -> str:
            return f"FROM {prefix}{table} AS p\n  JOIN {prefix}outputs AS a ON a.node = p.node"

        if self._lookup.details.leaf:
            heaviest = f"PARTITION BY {values} ORDER BY p.weight DESC, a.turn ASC"
            tables["ends"] = (
                f"SELECT p.*, FIRST_VALUE(a.leaf) OVER ({heaviest}) AS leaf\n"
                f"  {with_outputs(list(tables)[-1])}"
            )
            sums += ", MIN(p.leaf) AS leaf"
        tables["totals"] = (
            f"SELECT {values}, {sums}\n  {with_outputs(list(tables)[-1])}\n  GROUP BY {values}"
        )
        return tables

    def may_be_shared(self) -> str:
        always_listed: dict[Column, set[str]] = {}
        tests: dict[str, None] = {}
        for split in (node.splits[0] for node in self._inner.values()):
            if not isinstance(split, ObliqueSplit):
                listed = set().union(*groups_of(split))
                always_listed[split.column] = always_listed.get(split.column, listed) & listed
            else:  # one test for each feature, however many sums there are
                for column in columns_of(split):
                    cell = self._of_table.cells[column.name]
                    tests[f"(ABS({cell}) < {self._dialect.number(SAFE_TO_SUM)}) IS NOT TRUE"] = None
        missing = (
            self._of_table.is_missing(c, sorted(listed)) for c, listed in always_listed.items()
        )
        return "\n    OR ".join([*missing, *tests])

    def _edges(self) -> str:
        count, stops = self._nodes.count, self._nodes.stops
        rows = [(node, node, 1.0) for node in [*range(1, count), *(count + n for n in stops)]]
        for number, node in self._inner.items():
            rows += [(-number - 1, child, share) for child, share in node.shares.items()]
        return self._lookup.constants(["outcome", "node"], ["portion"], rows)

    def _end(self, node: int) -> int:
        return node + self._nodes.count if node in self._inner else node

    def _outputs(self) -> str:
        nodes, rows = self._nodes, []
        values = (nodes.estimates / len(nodes.by_root)).tolist()
        turns = self._turns() if self._lookup.details.leaf else {}
        for node in [*nodes.leaves, *nodes.stops]:
            terms = {term[0]: term[1:] for term in nodes.terms.get(node, [])}
            line = [each for column in nodes.regressors for each in terms.get(column, (0.0, 0.0))]
            leaf = (nodes.ids[node], turns[node]) if turns else ()
            rows.append((self._end(node), *leaf, *values[node], *line))
        names = [f"s{index}" for index in range(len(values[0]))]
        for index in range(len(nodes.regressors)):
            names += [f"slope{index}", f"centre{index}"]
        return self._lookup.constants(["node", "leaf", "turn"] if turns else ["node"], names, rows)

    def _turns(self) -> dict[int, int]:
        """The order of the nodes, for breaking a tie between a row's parts as `main_leaves` does.

        Of equal parts, `Tree.main_leaves` takes the first to arrive, going down the last branch
        first.
        """
        turns, waiting = dict[int, int](), [0]
        while waiting:
            turns[node := waiting.pop()] = len(turns)
            waiting += self._inner[node].children.values() if node in self._inner else ()
        return turns

    def _start(self) -> str:
        """The query for the node at which each row starts in each tree.

        In an ensemble, a row that a tree keeps whole starts at its leaf, which saves steps.
        """
        node, rows, by_root = "0", f"{self._prefix}rows AS p", self._nodes.by_root
        if len(by_root) > 1:
            ends = "".join(
                f"\n  WHEN {root} THEN "
                + self._of_part.nested_case(inner, lambda end: str(self._end(end)), root)
                for root, inner in by_root.items()
            )
            node = f"COALESCE(CASE r.node{ends}\n  END, r.node)"
            rows += f" CROSS JOIN {self._prefix}roots AS r"
        return (
            f"SELECT {self._values}, {node} AS node, "
            f"CAST(1 AS {self._dialect.float_type}) AS weight FROM {rows}"
        )

    def _parts(self) -> dict[str, str]:
        prefix, values, tables = self._prefix, self._values, {}
        if len(roots := self._nodes.by_root) > 1:
            tables["roots"] = self._lookup.constants(["node"], [], [(root,) for root in roots])
            if not self._nodes.shares_rows:
                return tables | {"parts0": self._start()}
        tables["edges"] = self._edges()
        if self._dialect.recurses:
            return tables | {
                "parts": f"{self._start()}\n  UNION ALL\n"
                f"  SELECT {values}, m.node, p.weight * m.portion\n  FROM {prefix}parts AS p\n"
                f"  JOIN {prefix}edges AS m ON m.outcome = {self._outcome(self._inner.values())}"
            }
        tables["parts0"], depth_of = self._start(), attrgetter("depth")
        for depth, level in groupby(sorted(self._inner.values(), key=depth_of), depth_of):
            tables[f"parts{depth + 1}"] = (
                f"SELECT {values}, COALESCE(m.node, p.node) AS node, "
                f"p.weight * COALESCE(m.portion, 1) AS weight\n  FROM {prefix}parts{depth} AS p\n"
                f"  LEFT JOIN {prefix}edges AS m ON m.outcome = {self._outcome(level)}"
            )
        return tables

    def _outcome(self, inner: Iterable[InnerNode]) -> str:
        """Finds the part's node by narrowing ranges, not by trying every node in turn."""

        def case(options: Sequence[tuple[int, str]], operator: str) -> tuple[int, str]:
            whens = "".join(f"\n    WHEN p.node {operator} {n} THEN {then}" for n, then in options)
            return options[-1][0], f"CASE{whens} END"

        outcomes = [(node.number, self._outcome_at(node)) for node in inner]
        ranges = [case(batch, "=") for batch in batches(outcomes, FAN_OUT)]
        while len(ranges) > 1:
            ranges = [case(batch, "<=") for batch in batches(ranges, FAN_OUT)]
        return ranges[0][1]

    def _outcome_at(self, node: InnerNode) -> str:
        special = {STOP: self._end(node.number), SHARED: -node.number - 1}
        last = SHARED if node.shares else STOP
        tests = self._of_part.whens(node, last)
        whens = " ".join(f"WHEN {test} THEN {special.get(to, to)}" for test, to in tests)
        return f"CASE {whens} ELSE {special[last]} END"
