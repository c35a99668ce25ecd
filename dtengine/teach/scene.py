"""What is on a student's screen, for a lesson to read its figures from."""

from dataclasses import dataclass
from functools import cached_property

from dtengine.explain.splits.node_search import NodeSearch, SplitCandidate
from dtengine.model.nodes import Node
from dtengine.store.view import Focus, View
from dtengine.study.fit import Fit
from dtengine.study.setup import Setup
from dtengine.study.study import Study


@dataclass(frozen=True)
class Scene:
    setup: Setup
    study: Study
    fit: Fit
    view: View

    @property
    def has_classes(self) -> bool:
        return self.setup.task == "classification"

    @property
    def is_plain_tree(self) -> bool:
        return self.fit.is_one_tree and self.fit.tree.lines is None

    @cached_property
    def node(self) -> Node:
        """The selected node, or the root if the final tree lacks it."""
        selected = (self.view.focus or Focus()).selected
        return Node(self.fit.tree, self.fit.tree.index_of(selected or 0) or 0)

    @cached_property
    def search(self) -> NodeSearch:
        return self.fit.search(self.node)

    @cached_property
    def offer(self) -> SplitCandidate:
        """Of the column that is looked at, or else of the node's own."""
        names, split = [column.name for column in self.search.data.columns], self.node.split
        wanted = (self.view.focus or Focus()).column, split and split.column.name
        name = next((each for each in wanted if each in names), None)
        return self.search.offer_on(name or names[self.search.winner or 0], self.node)

    def name_of(self, offer: SplitCandidate) -> str:
        return self.search.data.columns[offer.column].name
