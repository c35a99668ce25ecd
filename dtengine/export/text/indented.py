"""A model as indented text, in the layout that Weka users know."""

from dtengine.export.text.members import one_line, tree_by_tree
from dtengine.export.text.rules import export_rules
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.model.nodes import Node
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.model.wording import branch_text, node_answer
from dtengine.runtime.language import count


def export_text(model: Model, most_trees: int | None = None) -> str:
    """Leaves show (rows), or (rows/misclassified rows). A rule set has only its rules to show."""
    if isinstance(model, RuleSet):
        return export_rules(model)
    if isinstance(model, Ensemble):
        return tree_by_tree(model, _tree_text, most_trees)
    return _tree_text(model)


def _tree_text(tree: Tree) -> str:
    root = Node(tree)
    if root.split is None:
        return one_line(_leaf(root)) + "\n"
    lines, waiting = [], _branches(root)
    while waiting:
        line, node = waiting.pop()
        lines.append(one_line(line))
        if node is not None:
            waiting += _branches(node)
    return "\n".join(lines) + "\n"


def _branches(node: Node) -> list[tuple[str, Node | None]]:
    """The line of each branch and the node to go on with, last branch first."""
    split, children = node.split, {child.branch: child for child in node.children}
    assert split is not None
    found: list[tuple[str, Node | None]] = []
    for branch in reversed(range(node.tree.n_branches[node.index])):
        line = f"{'|   ' * node.depth}{split.column.name} {branch_text(split, branch)}"
        child = children.get(branch)
        if child is None:
            found.append((f"{line}: {node_answer(node)} (0)", None))
        elif child.split is None:
            found.append((f"{line}: {_leaf(child)}", None))
        else:
            found.append((line, child))
    return found


def _leaf(node: Node) -> str:
    rows, wrong = node.counts.sum(), 0.0
    if isinstance(node.tree.target, Classes):
        wrong = rows - node.counts[int(node.prediction)]
    return f"{node_answer(node)} ({count(rows)}{f'/{count(wrong)}' if wrong > 1e-6 else ''})"
