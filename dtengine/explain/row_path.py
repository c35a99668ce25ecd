"""Follows one row through a model, and explains each step in plain text.

The Predict tab and the estimators' `explain` use this. The text contains names from the user's
table, so whoever puts it in HTML or Markdown must escape it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from dtengine.explain import card, ensembles
from dtengine.explain.decision import why_this_class
from dtengine.explain.rules import rule_text
from dtengine.learn.interval_widening import allows_for_missing_values
from dtengine.model import routing, split_wording, wording
from dtengine.model.columns import Column, as_text
from dtengine.model.conditions import NONE
from dtengine.model.models import Model, columns_read
from dtengine.model.nodes import Node, ObliqueSplit, Split, columns_of
from dtengine.model.prediction import Predictions
from dtengine.model.rows import encode_for, find_columns
from dtengine.model.rule_set import RuleSet
from dtengine.model.scorecard import Scorecard
from dtengine.model.targets import BoostingTarget, Classes, Target
from dtengine.model.tree import Tree
from dtengine.model.wording import percent
from dtengine.runtime.compiled import FloatArray, frozen
from dtengine.runtime.language import _, count, ngettext

MAX_EXPLAINED = 25  # nodes off the main path; missing values can send a row to all of them
MAX_LISTED = 6
WHOLE_ROW = 1 - 1e-5  # a fraction above this is the whole row, but for rounding


@dataclass(frozen=True, eq=False)
class RowPath:
    """One row's prediction, the nodes that it reaches, and the sentences that explain it."""

    passed: dict[int, float]  # the fraction of the row that reaches each node, by id, parents first
    ends: dict[int, float]  # the fraction that ends in each node, by id, the largest first
    estimate: FloatArray  # class probabilities as from `predict_proba`, or one mean
    probabilities: FloatArray  # without class weights; empty for a numeric target
    prediction: float  # a class index or a mean
    answer: str  # the prediction as text
    reasons: list[str]
    X: FloatArray  # the encoded row, 1 × features


def prediction_writer(model: Model) -> Callable[[float], str]:
    """Writes a prediction with enough digits to tell it from the model's others."""
    first = model.trees[0]
    return partial(model.target.text, spread=first.spread or float(np.ptp(first.predictions)))


def explain_row(model: Model, row: Mapping[str, Any]) -> RowPath:
    """Predicts one row, and explains the prediction.

    None, NaN, blank text and an absent key all count as missing values. Only a single tree fills in
    `passed` and `ends`.
    """
    read_with = getattr(row, "attrs", {})  # a table's row has its units
    row = {str(name): value for name, value in row.items()}
    names = find_columns(model.columns, row)
    given = {c.name: _given(c, row.get(names.get(c.name, c.name))) for c in model.columns}
    table = pd.DataFrame([given])
    table.attrs = read_with
    X = encode_for(model, table)
    is_unread = np.isnan(X[0]) & [not column.categories for column in model.columns]
    given |= dict.fromkeys(compress(given, is_unread))  # such as the text "nan"
    estimates = model.estimate(X)
    found = Predictions.of(model.target, estimates, range(estimates.shape[1]))
    prediction = found.values[0].item()
    answer = prediction_writer(model)(prediction)
    estimate, probabilities = model.target.reported(estimates)[0], found.probabilities[0]
    path = RowPath({}, {}, estimate, probabilities, prediction, answer, [], X)
    if isinstance(model, Tree):
        path = _through_tree(model, given, X, path)
    elif isinstance(model, Scorecard):
        path = replace(path, reasons=card.sentences_for(model, X, prediction, answer))
    else:
        votes = replace(path, estimate=estimates[0])  # before any calibration
        if isinstance(model, RuleSet):
            reasons = _rules_met(model, given, X, votes)
        else:
            outcome = (
                _class_with_probability(votes) if isinstance(model.target, Classes) else answer
            )
            reasons = ensembles.sentences_for(model, X, prediction, outcome)
        path = replace(path, reasons=reasons + _calibrated(model.target, path))
    return replace(path, reasons=path.reasons + why_this_class(model.target, estimates[0]))


def interval_text(model: Model, path: RowPath) -> str:
    """The row's prediction interval as a sentence, if the model has intervals."""
    if (intervals := model.target.intervals) is None:
        return ""
    [[low, high]] = intervals.around(np.array([path.prediction]), path.X)
    facts = {"coverage": percent(intervals.coverage)}
    facts |= {
        "low": model.target.text(low, high - low),
        "high": model.target.text(high, high - low),
    }
    if np.isnan(path.X[0, columns_read(model, surrogates=False)]).any():
        if allows_for_missing_values(intervals):
            return _(
                "The {coverage} prediction interval is {low} to {high}. It allows for this row's "
                "missing values.",
                **facts,
            )
        return _(
            "The {coverage} prediction interval is {low} to {high}. It may be too narrow, since "
            "some of this row's values are missing.",
            **facts,
        )
    return _(
        "For {coverage} of rows like this one, the true value lies between {low} and {high}.",
        **facts,
    )


def _calibrated(target: Target, path: RowPath) -> list[str]:
    if not (isinstance(target, Classes) and target.calibration):
        return []
    sentence = _(
        "That is only a score. Calibration turns it into a probability of {share} for {answer}.",
        share=percent(path.estimate[int(path.prediction)]),
        answer=path.answer,
    )
    return [sentence]


def _through_tree(tree: Tree, given: Mapping[str, Any], X: FloatArray, path: RowPath) -> RowPath:
    [found] = tree.map_leaf_assignments(lambda assignments: assignments, X)
    order = np.argsort(-found.fractions, kind="stable")
    ends = dict(zip(found.nodes[order].tolist(), found.fractions[order].tolist(), strict=True))
    reach = tree.sum_below(np.bincount(found.nodes, found.fractions, len(tree)))
    passed = np.flatnonzero(reach).tolist()

    main = [node.index for node in Node(tree, next(iter(ends))).path]
    others = sorted(set(passed) - set(main), key=lambda index: (-reach[index], index))
    # The way from the root to each node. These sort depth first, with the largest part first.
    routes: dict[int, list[tuple[float, int]]] = {}
    for index in sorted([*main, *others[:MAX_EXPLAINED]]):
        routes[index] = [*routes.get(tree.parent[index], []), (-reach[index], index)]
    explainer = _Explainer(tree, given, X, reach)
    reasons = [explainer.reason(Node(tree, route[-1][1])) for route in sorted(routes.values())]
    if n_unexplained := len(passed) - len(routes):
        nodes = ngettext("{n} more node", "{n} more nodes", n_unexplained)
        reasons.append(_("Smaller parts of the row pass through {nodes}.", nodes=nodes))
    facts = {"count": count(len(ends)), "answer": path.answer}
    if len(ends) > 1 and isinstance(tree.target, Classes):
        facts["answer"] = _class_with_probability(path)
        reasons.append(_("The weighted mean of these {count} parts gives {answer}.", **facts))
    elif len(ends) > 1:
        reasons.append(_("The weighted mean of these {count} predictions is {answer}.", **facts))
    return replace(
        path,
        passed={int(tree.ids[index]): float(reach[index]) for index in passed},
        ends={int(tree.ids[index]): fraction for index, fraction in ends.items()},
        reasons=reasons,
    )


def _rules_met(model: RuleSet, given: Mapping[str, Any], X: FloatArray, path: RowPath) -> list[str]:
    met, reasons = np.flatnonzero(model.met(X)[:, 0]).tolist(), []
    for index in met:
        rule = model.rules[index]
        facts = {"number": index + 1, "rule": rule_text(model, rule, MAX_LISTED)}
        facts["share"] = percent(rule.confidence)
        reasons.append(_("The row meets rule {number}: {rule} (confidence {share}).", **facts))
    asked = model.columns_asked
    if missing_names := [c.name for c in compress(model.columns, np.isnan(X[0])) if c in asked]:
        reasons.append(
            _why_missing(missing_names, given)
            + " "
            + _("A missing value does not meet any condition.")
        )
    facts = {"answer": _class_with_probability(path), "count": count(len(met))}
    if len(model.undecided(X)):
        handed_on = _(
            "No rule applies, but one might if the missing values were known. So the prediction "
            "comes from the tree that the rules were made from. Each leaf is smoothed by adding "
            "one row, divided in the proportions of the classes."
        )
        in_tree = _through_tree(model.tree, given, X, path)
        reasons += [handed_on, *in_tree.reasons]
        if len(in_tree.ends) == 1:
            reasons.append(_("That gives {answer}.", **facts))
    elif not met:
        reasons.append(_("No rule applies, so the row gets the default class, {answer}.", **facts))
    elif len(met) > 1:
        reasons.append(_("The mean vote of these {count} rules gives {answer}.", **facts))
    return reasons


def _why_missing(names: list[str], given: Mapping[str, Any]) -> str:
    """Why these features have no encoded value: each is missing, or is an unseen category."""
    unseen = {
        name: wording.quoted(as_text(given[name])) for name in names if given[name] is not None
    }
    sentences = [
        _("{column} is {value} (no training row had that).", column=name, value=value)
        for name, value in list(unseen.items())[:MAX_LISTED]
    ]
    if missing := [name for name in names if name not in unseen]:
        listed, n = wording.category_list(missing, MAX_LISTED), len(missing)
        sentences.append(ngettext("{names} is missing.", "{names} are missing.", n, names=listed))
    return " ".join(sentences)


def _class_with_probability(path: RowPath) -> str:
    return f"{path.answer} {percent(path.estimate[int(path.prediction)])}"


def _given(column: Column, value: Any) -> Any:
    is_blank = isinstance(value, str) and not value.strip() and value not in column.categories
    return None if is_blank or pd.isna(value) is True else value


class _Explainer:
    """Writes the sentence for each node that one row reaches."""

    def __init__(
        self, tree: Tree, given: Mapping[str, Any], X: FloatArray, reach: FloatArray
    ) -> None:
        self._tree, self._given, self._reach = tree, given, reach
        self._by_column = frozen(np.ascontiguousarray(X.T))
        self._encoded = dict(zip(given, X[0].tolist(), strict=True))
        no_surrogates = frozen(np.full_like(tree.conditions.fallback, NONE))
        self._alone = tree.conditions._replace(fallback=no_surrogates)

    def reason(self, node: Node) -> str:
        fraction, split = self._reach[node.index], node.split
        part = _("{share} of the row", share=percent(fraction))
        facts = {"row": _("the row") if fraction > WHOLE_ROW else part}
        evidence = node.value.evidence(self._encoded)
        if split is None:
            return self._ending(node, facts["row"]) + " " + evidence
        if (placed := self._placing_condition(node)) is None:
            stops = _("So {row} stops at this node.", **facts) + " " + evidence
            return (
                self._why_unplaced(split) + " " + (self._when_unplaced(node, facts["row"]) or stops)
            )
        rank, branch = placed
        facts["branch"] = _branch(split, branch)
        if branch in node.empty_branches:
            stops = _("No training row here had {branch}, so {row} stops at this node.", **facts)
            return stops + " " + evidence
        if isinstance(split, ObliqueSplit) and not rank:
            values = (f"{column.name} = {self._value(column)}" for column in columns_of(split))
            total = sum(factor * self._encoded[column.name] for column, factor in split.terms)
            facts |= {"values": wording.named([*values]), "sum": f"{total:.10g}"}
            return _("With {values} the sum is {sum}, so {row} takes the branch {branch}.", **facts)
        asked = node.splits[rank]
        facts |= {"column": asked.column.name, "value": self._value(asked.column)}
        if not rank:
            return _("{column} is {value}, so {row} takes the branch {branch}.", **facts)
        stands_in = _(
            "A surrogate split is used: {column} is {value}, and training rows with {surrogate} "
            "mostly had {branch}. So {row} takes that branch.",
            **facts | {"surrogate": _branch(asked, branch)},
        )
        return self._why_unplaced(split) + " " + stands_in

    def _ending(self, leaf: Node, row: str) -> str:
        """The parts of a divided row are listed in turn, so each names the branch to its leaf."""
        if self._reach[leaf.index] > WHOLE_ROW or leaf.parent is None:
            return _("The row ends in leaf {id}.", id=leaf.id)
        branch = _branch(leaf.parent.splits[0], leaf.branch)
        return _(
            "On the branch {branch}, {row} ends in leaf {id}.", branch=branch, row=row, id=leaf.id
        )

    def _placing_condition(self, node: Node) -> tuple[int, int] | None:
        """The rank of the condition that places the row, and the branch that it chooses."""
        tree, rows = self._tree, np.zeros(1, np.int32)
        condition, rank, n = tree.condition[node.index], 0, tree.n_branches[node.index]
        # Each is run as a stump, so that the routing rule is not repeated here.
        while condition != NONE:
            stump = routing.Routes.of(*np.array([[condition], [0], [n]]), np.arange(n))
            [child] = routing.step(stump, self._alone, 0, self._by_column, rows)
            if child != routing.UNKNOWN:
                return rank, int(child)
            condition, rank = tree.conditions.fallback[condition], rank + 1
        return None

    def _when_unplaced(self, node: Node, row: str) -> str:
        """Where the row goes when no condition places it. Empty if it stops at this node."""
        split, reach = node.splits[0], self._reach
        if not (taken := [child for child in node.children if reach[child.index] > 0]):
            return ""
        facts = {"row": row, "branch": _branch(split, taken[0].branch)}
        if not self._tree.is_fractional and split.missing_branch_index is None:
            return _(
                "No surrogate split applies, so {row} follows most training rows to the branch "
                "{branch}.",
                **facts,
            )
        if (
            len(taken) == 1
            and split.missing_branch_index is None
            and not isinstance(self._tree.target, BoostingTarget)
        ):
            return _("So {row} follows most training rows to the branch {branch}.", **facts)
        if len(taken) == 1:
            return _(
                "So {row} takes the branch that training chose for missing values, {branch}.",
                **facts,
            )
        parts = []
        for child in taken:
            way = split_wording.branch_label(split, child.branch, MAX_LISTED)
            way = f"{{{way}}}" if len(split.categories_on(child.branch)) > 1 else way
            share = percent(reach[child.index] / reach[node.index])
            parts.append(_("{share} to {branch}", share=share, branch=way))
        facts["parts"] = wording.listing(parts, MAX_LISTED)
        return _(
            "So {row} is divided among the branches as the training rows were: {parts}.", **facts
        )

    def _value(self, column: Column) -> str:
        return wording.value_text(column, self._encoded[column.name])

    def _why_unplaced(self, split: Split) -> str:
        if missing_names := [c.name for c in columns_of(split) if np.isnan(self._encoded[c.name])]:
            return _why_missing(missing_names, self._given)
        if isinstance(split, ObliqueSplit):  # infinities that cancel
            return _("{sum} has no value.", sum=split.column.name)
        facts = {"column": split.column.name, "value": self._value(split.column)}
        return _("{column} is {value} (no training row here had that).", **facts)


def _branch(split: Split, branch: int) -> str:
    return f"{split.column.name} {split_wording.branch_text(split, branch, MAX_LISTED)}"
