"""What is on a student's screen: the model, the selected node and the selected feature.

The lesson card builds a `Scene` on each run and passes it to the readings of the current step.
"""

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
    def candidate(self) -> SplitCandidate:
        """The split on the feature that the student selected, or else on the node's own feature."""
        names, split = [column.name for column in self.search.data.columns], self.node.split
        selected = (self.view.focus or Focus()).column
        wanted = selected, split.column.name if split else None
        name = next((each for each in wanted if each in names), None)
        return self.search.candidate_on(name or names[self.search.winner or 0], self.node)

    def name_of(self, candidate: SplitCandidate) -> str:
        return self.search.data.columns[candidate.column].name
