"""A model as indented text, in the layout that Weka users know."""

from dtengine.export.text.members import one_line, tree_by_tree
from dtengine.export.text.rules import export_rules
from dtengine.model.ensemble import Ensemble
from dtengine.model.leaves import Value
from dtengine.model.models import Model
from dtengine.model.nodes import Node
from dtengine.model.rule_set import RuleSet
from dtengine.model.tree import Tree
from dtengine.model.wording import branch_text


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
        return one_line(_leaf(root.value)) + "\n"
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
            found.append((f"{line}: {node.value.answer} (0)", None))
        elif child.split is None:
            found.append((f"{line}: {_leaf(child.value)}", None))
        else:
            found.append((line, child))
    return found


def _leaf(value: Value) -> str:
    return f"{value.answer} ({value.tally})"
