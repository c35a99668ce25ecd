"""A tree as if-then rules, one for each leaf."""

import math

from dtengine.explain.rules import merge, steps_to
from dtengine.tree.nodes import Node
from dtengine.tree.targets import Classes
from dtengine.tree.tree import Tree
from dtengine.tree.wording import membership, node_answer, plural, rounded


def export_rules(tree: Tree) -> str:
    """Support and accuracy are those of the training rows, without class weights."""
    lines, total = [], Node(tree).counts.sum()
    for node in Node(tree).walk():
        if node.split is None:
            lines.append(_rule(node, merge(steps_to(node)), _evidence(node, total)))
        elif empty := node.empty_branches:
            lines.append(_rule(node, _empty_conditions(node, empty), "no training rows"))
    return "".join(line.replace("\r", "\\r").replace("\n", "\\n") + "\n" for line in lines)


def _empty_conditions(node: Node, empty: list[int]) -> list[str]:
    split, steps = node.split, steps_to(node)
    assert split is not None
    if len(empty) == 1:
        return merge([*steps, (split, empty[0])])
    names = [split.column.categories[branch] for branch in empty]
    return [*merge(steps), f"{split.column.name} {membership(names)}"]


def _rule(node: Node, conditions: list[str], evidence: str) -> str:
    premise = f"IF {' AND '.join(conditions)} THEN" if conditions else "ALWAYS"
    return f"{premise} {node.tree.target.name} = {node_answer(node)}  [{evidence}]"


def _evidence(node: Node, total: float) -> str:
    rows = node.counts.sum()
    support = f"support {plural(rows, 'row')} ({100 * rows / total:.3g}%)"
    if isinstance(node.tree.target, Classes):
        return f"{support}, accuracy {node.counts[int(node.prediction)] / rows:.1%}"
    return f"{support}, RMSE {rounded(math.sqrt(node.stats[2] / node.stats[0]))}"
