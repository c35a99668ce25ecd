"""A model as indented text, in the layout that Weka users know."""

from dtengine.export.text.rules import as_lines, cutoff_lines, export_rules, tree_by_tree
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.model.nodes import Node
from dtengine.model.rule_set import RuleSet
from dtengine.model.scorecard import Scorecard
from dtengine.model.split_wording import branch_text
from dtengine.model.tree import Tree


def export_text(model: Model, most_trees: int | None = None) -> str:
    """A leaf shows its rows, then how many are misclassified. A rule set is shown as its rules."""
    if isinstance(model, RuleSet | Scorecard):
        return export_rules(model)
    if isinstance(model, Ensemble):
        return cutoff_lines(model.target) + tree_by_tree(model, _tree_text, most_trees)
    return cutoff_lines(model.target) + _tree_text(model)


def _tree_text(tree: Tree) -> str:
    lines, waiting = [], [("", Node(tree), False)]
    while waiting:
        line, node, is_empty = waiting.pop()
        if is_empty or not (split := node.split):
            prediction = f"{node.value.answer} ({0 if is_empty else node.value.tally})"
            lines.append(f"{line}: {prediction}" if line else prediction)
            continue
        lines.append(line)
        children = {child.branch: child for child in node.children}
        for branch in reversed(range(tree.n_branches[node.index])):
            line = f"{'|   ' * node.depth}{split.column.name} {branch_text(split, branch)}"
            waiting.append((line, children.get(branch, node), branch not in children))
    return as_lines(filter(None, lines))  # no branch leads to the root
