"""An exercise's tree at one stage of its work, and the correct stages of pruning it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from dtengine.teach.practice.growing import ExerciseNode, Path, Rows
from dtengine.teach.practice.table import ExerciseTable


@dataclass(frozen=True)
class Subtree:
    """The grown tree, with some of its splits pruned or not yet made."""

    table: ExerciseTable
    grown: tuple[ExerciseNode, ...]  # level by level
    cut: frozenset[Path] = frozenset()

    def at(self, path: Path) -> ExerciseNode:
        return next(node for node in self.grown if node.path == path)

    def name(self, node: ExerciseNode) -> str:
        """Nodes are numbered as in the grown tree, so pruning does not rename them."""
        return f"t{self.grown.index(node) + 1}"

    def without(self, *nodes: ExerciseNode) -> "Subtree":
        return replace(self, cut=self.cut | {node.path for node in nodes})

    def is_leaf(self, node: ExerciseNode) -> bool:
        return not node.options or node.path in self.cut

    @property
    def nodes(self) -> list[ExerciseNode]:
        return [
            node
            for node in self.grown
            if not any(node.path[:depth] in self.cut for depth in range(len(node.path)))
        ]

    @property
    def splits(self) -> list[ExerciseNode]:
        return [node for node in self.nodes if not self.is_leaf(node)]

    def leaves_under(self, top: ExerciseNode) -> list[ExerciseNode]:
        below = (node for node in self.nodes if node.path[: len(top.path)] == top.path)
        return [node for node in below if self.is_leaf(node)]

    def conditions(self, node: ExerciseNode) -> list[str]:
        return [
            self.at(node.path[:depth]).split.condition(self.table, branch)
            for depth, branch in enumerate(node.path)
        ]

    def end_of(self, row: int) -> ExerciseNode:
        """The row's leaf, or the node that has no branch for its value."""
        node = self.grown[0]
        while not self.is_leaf(node):
            branch = node.split.branch_of(self.table.rows[row][node.split.column])
            if branch is None:
                break
            node = self.at((*node.path, branch))
        return node

    def n_right(self, rows: Rows) -> int:
        return sum(self.end_of(row).prediction == self.table.rows[row][-1] for row in rows)

    def errors(self, *leaves: ExerciseNode) -> int:
        """The training rows that these nodes misclassify as leaves."""
        return sum(
            len(leaf.rows) - self.table.outcomes(leaf.rows).count(leaf.prediction)
            for leaf in leaves
        )

    def link_strength(self, node: ExerciseNode) -> Fraction:
        """g(t): the errors that a node's subtree saves for each leaf that it adds."""
        leaves = self.leaves_under(node)
        return Fraction(self.errors(node) - self.errors(*leaves), len(leaves) - 1)

    @property
    def weakest_links(self) -> list[ExerciseNode]:
        strengths = {node: self.link_strength(node) for node in self.splits}
        return [node for node, value in strengths.items() if value == min(strengths.values())]


def by_validation(tree: Subtree, rows: Rows) -> Iterator[tuple[Subtree, ExerciseNode, int]]:
    """For each split from the bottom up: the tree so far, the node, and the rows pruning gains.

    As in Zhou's book, a node is pruned only if that gains at least one row.
    """
    for node in reversed(tree.splits):
        gained = tree.without(node).n_right(rows) - tree.n_right(rows)
        yield tree, node, gained
        if gained > 0:
            tree = tree.without(node)


def by_complexity(tree: Subtree) -> Iterator[Subtree]:
    """Each tree that still has a split, as the weakest link is pruned again and again."""
    while tree.splits:
        yield tree
        tree = tree.without(tree.weakest_links[0])
