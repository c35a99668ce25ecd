"""Any model. Each has `columns`, `target`, `estimate(cells)` and `predict(cells)`."""

from dtengine.tree.ensemble import Ensemble
from dtengine.tree.rule_set import RuleSet
from dtengine.tree.tree import Tree
from dtengine.tree.wording import plural

Model = Tree | RuleSet | Ensemble


def trees_of(model: Model) -> tuple[Tree, ...]:
    if isinstance(model, Ensemble):
        return model.members
    return (model.tree if isinstance(model, RuleSet) else model,)


def sizes_of(model: Model) -> dict[str, int]:
    if isinstance(model, RuleSet):
        n_conditions = sum(len(rule.conditions) for rule in model.rules)
        return {"Rules": len(model.rules), "Conditions": n_conditions}
    if isinstance(model, Ensemble):
        return {"Trees": len(model.members), "Leaves": sum(tree.n_leaves for tree in model.members)}
    return {"Leaves": model.n_leaves, "Depth": model.depth}


def size_text(model: Model) -> str:
    if isinstance(model, RuleSet):
        return plural(len(model.rules), "rule")
    if isinstance(model, Ensemble):
        return plural(len(model.members), "tree")
    return plural(model.n_leaves, "leaf", "leaves")
