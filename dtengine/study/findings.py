"""A fit's segments, cumulative gains and permutation importance.

`evaluate/` does the computing. This module picks the right rows of the study for it.
"""

from dataclasses import replace

import numpy as np

from dtengine.evaluate.gains import Gains
from dtengine.evaluate.importance import PermutationImportance, permutation_importance
from dtengine.evaluate.metrics import Evaluation, EvaluationSet
from dtengine.evaluate.segments import AssignedRows, Segments, at_or_under, why_no_segments
from dtengine.explain.rules import omit_rows
from dtengine.model.columns import Column
from dtengine.model.nodes import Node
from dtengine.model.prediction import predict_rows
from dtengine.model.targets import Classes
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.runtime.progress import Progress, quietly
from dtengine.study.fit import Fit
from dtengine.study.study import Study


def segments_of(study: Study, fit: Fit, positive: str | None) -> Segments:
    """Each leaf's training and test figures. `positive` is None for a numeric target."""
    if reason := why_no_segments(fit.model):
        raise DataError(reason)

    def assign_to_leaves(rows: Array) -> AssignedRows:
        target, weight = study.parts(rows)[1:]
        if positive is None:
            values = Column(study.problem.target).encode(target)
        else:
            values = (Column("", "category", (positive,)).encode(target) == 0).astype(float)
        groups = None if study.groups is None else study.groups[rows]
        leaves = fit.tree.main_leaves(study.encode(rows))
        return AssignedRows(leaves, values, weight, groups, fit.config.weights_are_counts)

    test = assign_to_leaves(study.test_rows) if len(study.test_rows) else None
    segments = Segments.of(fit.tree, positive, assign_to_leaves(fit.training_rows), test)
    X = study.encode(np.append(fit.training_rows, study.test_rows).astype(int))
    return replace(segments, rules_miss_rows=omit_rows(fit.tree, X))


def rows_under(study: Study, node: Node, stopped_only: bool = False) -> tuple[Array, Array]:
    """The positions of the table's rows that reach a node, and the ids of their leaves.

    Rows without a target value are included. `stopped_only` keeps just the rows that end at the
    node itself, because no branch takes them.
    """
    leaves = node.tree.main_leaves(study.encode(np.arange(len(study.frame))))
    rows = np.flatnonzero(at_or_under(node, stopped_only)[leaves])
    return rows, node.tree.ids[leaves[rows]]


def shuffled_on_held_out_rows(
    study: Study, fit: Fit, evaluation_set: EvaluationSet, progress: Progress = quietly
) -> PermutationImportance:
    """Permutation importance, measured on one evaluation set."""
    held_out, seed = study.evaluate(fit, evaluation_set), study.holdout.seed
    X = study.encode(held_out.rows)
    # The model's classes come first among the study's, so their indexes agree.
    return permutation_importance(fit.model, X, held_out.actual, held_out.weight, seed, progress)


def gains_of(
    study: Study,
    fit: Fit,
    positive: str,
    evaluation_set: EvaluationSet | None = None,
    progress: Progress = quietly,
) -> Gains:
    """The cumulative gains of a class, by default on the most trustworthy evaluation set."""
    evaluation = study.evaluate(fit, evaluation_set, progress)
    label = evaluation.classes.index(positive) if positive in evaluation.classes else -1
    if label in evaluation.ranked:
        probability = evaluation.probabilities[:, evaluation.ranked.index(label)]
    else:
        probability = _probability_of_small_class(study, fit, evaluation, positive)
    is_positive = evaluation.actual == label
    return Gains.of(probability, is_positive, evaluation.weight, fit.config.weights_are_counts)


def _probability_of_small_class(study: Study, fit: Fit, evaluation: Evaluation, name: str) -> Array:
    target = fit.model.target
    assert isinstance(target, Classes)
    if name not in target.names:
        return np.zeros(len(evaluation.rows))
    if evaluation.evaluation_set == "cross-validated":
        raise DataError(
            _(
                "Cross-validation keeps the probabilities of the {n} largest classes only. Choose "
                "one of them, or hold out test rows.",
                n=len(evaluation.ranked),
            )
        )
    label = target.names.index(name)
    return predict_rows(fit.model, study.encode(evaluation.rows), [label]).probabilities[:, 0]
