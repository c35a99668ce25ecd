"""The type `Model`, and functions that work on any kind of model.

Every model has `columns`, `target`, `trees`, `sizes`, `size_text`, `estimate` and `predict`.
"""

from dataclasses import replace

import numpy as np

from dtengine.model.conditions import NONE, OBLIQUE
from dtengine.model.ensemble import Ensemble
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Target
from dtengine.model.tree import Tree

Model = Tree | RuleSet | Ensemble


def with_target(model: Model, target: Target) -> Model:
    """With a cut-off or a calibration. The trees inside an ensemble or a rule set get neither."""
    return replace(model, target=target)


def columns_read(model: Model, surrogates: bool = True) -> list[int]:
    """The features that can change a prediction. Those that only surrogates use come last."""
    in_splits, in_surrogates = set[int](), set[int]()
    for tree in model.trees:
        conditions, splits = tree.conditions, tree.condition[~tree.is_leaf]
        in_splits.update(conditions.column[splits].tolist())
        for node in np.flatnonzero(~tree.is_leaf)[conditions.kind[splits] == OBLIQUE]:
            in_splits.update(tree.columns_of(node).tolist())
        if tree.lines is not None:
            in_splits.update(
                tree.lines.columns[tree.ids][tree.lines.slopes[tree.ids] != 0].tolist()
            )
        while len(splits := conditions.fallback[splits][conditions.fallback[splits] != NONE]):
            in_surrogates.update(conditions.column[splits].tolist())
    if not surrogates:
        return sorted(in_splits)
    return sorted(in_splits) + sorted(in_surrogates - in_splits)
