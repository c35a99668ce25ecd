"""Where one row goes in a model, and why, in plain text. Whoever embeds the text escapes it."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from dtengine.explain.decision import why_this_class
from dtengine.explain.rules import rule_text
from dtengine.model import routing, split_wording, wording
from dtengine.model.columns import Column, as_text
from dtengine.model.conditions import NONE
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.model.nodes import Node, ObliqueSplit, Split, columns_of
from dtengine.model.prediction import Predictions
from dtengine.model.rows import encode_for, find_columns
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import BoostingTarget, Classes, Target
from dtengine.model.tree import Tree
from dtengine.model.wording import percent
from dtengine.runtime.compiled import Array, frozen
from dtengine.runtime.language import _, count, ngettext

MAX_EXPLAINED = 25  # nodes beside the main path; a row of gaps can visit them all
MAX_LISTED = 6


@dataclass(frozen=True, eq=False)
class RowPath:
    passed: dict[int, float]  # by node id, parents first: the fraction of the row that comes there
    ends: dict[int, float]  # likewise, where it stops; the largest part first
    estimate: Array  # class probabilities as from `predict_proba`, or one mean
    probabilities: Array  # the rates to expect among real rows; empty for a number
    prediction: float  # a class index or a mean
    answer: str
    reasons: list[str]
    X: Array  # the row as the model reads it, 1 × columns


def prediction_writer(model: Model) -> Callable[[float], str]:
    """Writes a prediction with enough digits to tell it from the model's others."""
    first = model.trees[0]
    return partial(model.target.text, spread=first.spread or float(np.ptp(first.predictions)))


def explain_row(model: Model, row: Mapping[str, Any]) -> RowPath:
    """None, NaN, blank text and an absent key are all gaps. Only a tree has `passed` and `ends`."""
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
    else:
        votes = replace(path, estimate=estimates[0])  # before any calibration
        if isinstance(model, RuleSet):
            reasons = _rules_met(model, given, X, votes)
        else:
            reasons = _trees_together(model, X, votes)
        path = replace(path, reasons=reasons + _calibrated(model.target, path))
    return replace(path, reasons=path.reasons + why_this_class(model.target, estimates[0]))


def _calibrated(target: Target, path: RowPath) -> list[str]:
    if not (isinstance(target, Classes) and target.calibration):
        return []
    sentence = _(
        "That is only a score. Calibration turns it into a probability of {share} for {answer}.",
        share=percent(path.estimate[int(path.prediction)]),
        answer=path.answer,
    )
    return [sentence]


def _through_tree(tree: Tree, given: Mapping[str, Any], X: Array, path: RowPath) -> RowPath:
    [found] = tree.map_leaf_assignments(lambda arrivals: arrivals, X)
    order = np.argsort(-found.fractions, kind="stable")
    ends = dict(zip(found.nodes[order].tolist(), found.fractions[order].tolist(), strict=True))
    reach = tree.sum_below(np.bincount(found.nodes, found.fractions, len(tree)))
    passed = np.flatnonzero(reach).tolist()

    main = [node.index for node in Node(tree, next(iter(ends))).path]
    others = sorted(set(passed) - set(main), key=lambda index: (-reach[index], index))
    told: dict[int, list[tuple[float, int]]] = {}  # sorts depth first, the largest part first
    for index in sorted([*main, *others[:MAX_EXPLAINED]]):
        told[index] = [*told.get(tree.parent[index], []), (-reach[index], index)]
    explainer = _Explainer(tree, given, X, reach)
    reasons = [explainer.reason(Node(tree, route[-1][1])) for route in sorted(told.values())]
    if untold := len(passed) - len(told):
        nodes = ngettext("{n} more node", "{n} more nodes", untold)
        reasons.append(_("Smaller parts of the row pass {nodes}.", nodes=nodes))
    facts = {"count": count(len(ends)), "answer": path.answer}
    if len(ends) > 1 and isinstance(tree.target, Classes):
        facts["answer"] = _verdict(path)
        reasons.append(_("Weighing these {count} parts gives {answer}.", **facts))
    elif len(ends) > 1:
        reasons.append(_("The weighted mean of these {count} answers is {answer}.", **facts))
    return replace(
        path,
        passed={int(tree.ids[index]): float(reach[index]) for index in passed},
        ends={int(tree.ids[index]): fraction for index, fraction in ends.items()},
        reasons=reasons,
    )


def _rules_met(model: RuleSet, given: Mapping[str, Any], X: Array, path: RowPath) -> list[str]:
    met, reasons = np.flatnonzero(model.met(X)[:, 0]).tolist(), []
    for index in met:
        rule = model.rules[index]
        facts = {"number": index + 1, "rule": rule_text(model, rule, MAX_LISTED)}
        facts["share"] = percent(rule.confidence)
        reasons.append(_("The row meets rule {number}: {rule} (confidence {share}).", **facts))
    asked = model.columns_asked
    if gaps := [c.name for c in compress(model.columns, np.isnan(X[0])) if c in asked]:
        reasons.append(_gaps(gaps, given) + " " + _("A gap meets no condition."))
    facts = {"answer": _verdict(path), "count": count(len(met))}
    if len(model.undecided(X)):
        handed_on = _(
            "No rule applies, but one might if the gaps were filled. So the tree that the rules "
            "came from answers, with one row at the class shares added to each leaf."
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


def _trees_together(model: Ensemble, X: Array, path: RowPath) -> list[str]:
    target, answers = model.target, np.concatenate([tree.predict(X) for tree in model.members])
    facts = {"trees": ngettext("{n} tree", "{n} trees", model.n_rounds)}
    facts["answer"] = _verdict(path) if isinstance(target, Classes) else path.answer
    if model.is_average and not isinstance(target, Classes):
        low, high = (target.text(end, np.ptp(answers)) for end in np.sort(answers)[[0, -1]])
        asked = _("The {trees} answer from {low} to {high}.", low=low, high=high, **facts)
        return [asked, _("Their mean is {answer}.", **facts)]
    if model.is_average:
        votes = Counter(wording.quoted(target.text(label)) for label in answers)
        each = [_("{votes} for {name}", votes=count(n), name=to) for to, n in votes.most_common()]
        facts["votes"] = wording.listing(each, MAX_LISTED)
        asked = _("Asked one by one, the {trees} came out {votes}.", **facts)
        return [asked, _("The mean of their probabilities gives {answer}.", **facts)]
    output = int(path.prediction) if model.link == "softmax" else 0
    base, steps = model.base[output], answers[output :: model.n_outputs]
    largest = int(np.abs(steps).argmax())
    sums = {"start": base, "sum": steps.sum(), "step": steps[largest], "total": base + steps.sum()}
    facts |= {name: target.format.differences.text(number) for name, number in sums.items()}
    change = _(
        "The sum of {trees} adds {sum}; the largest step, {step}, is that of tree {number}.",
        **facts | {"number": count(largest * model.n_outputs + output + 1)},
    )
    if not isinstance(target, Classes):
        start = _("Every row starts at {mean}.", mean=target.text(base, abs(steps[largest])))
        return [start, change, _("That gives {answer}.", **facts)]
    if model.link == "logistic":
        start = _("The log-odds of {name} start at {start}.", name=target.names[1], **facts)
        return [start, change, _("Log-odds of {total} give {answer}.", **facts)]
    start = _("The score of {name} starts at {start}.", name=path.answer, **facts)
    return [start, change, _("Against the other classes' scores, {total} gives {answer}.", **facts)]


def _gaps(names: list[str], given: Mapping[str, Any]) -> str:
    """Why these columns have no encoded value."""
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


def _verdict(path: RowPath) -> str:
    return f"{path.answer} {percent(path.estimate[int(path.prediction)])}"


def _given(column: Column, value: Any) -> Any:
    is_blank = isinstance(value, str) and not value.strip() and value not in column.categories
    return None if is_blank or pd.isna(value) is True else value


class _Explainer:
    def __init__(self, tree: Tree, given: Mapping[str, Any], X: Array, reach: Array) -> None:
        self._tree, self._given, self._reach = tree, given, reach
        self._by_column = frozen(np.ascontiguousarray(X.T))
        self._encoded = dict(zip(given, X[0].tolist(), strict=True))
        no_surrogates = frozen(np.full_like(tree.conditions.fallback, NONE))
        self._alone = tree.conditions._replace(fallback=no_surrogates)

    def reason(self, node: Node) -> str:
        fraction, split = self._reach[node.index], node.split
        part = _("{share} of the row", share=percent(fraction))
        facts = {"row": _("the row") if fraction > 1 - 1e-5 else part}
        evidence = node.value.evidence(self._encoded)
        if split is None:
            return _("Here {row} ends in a leaf.", **facts) + " " + evidence
        if (answered := self._first_answer(node)) is None:
            stops = _("So {row} stops at this node.", **facts) + " " + evidence
            return self._lack(split) + " " + (self._without_answer(node, facts["row"]) or stops)
        rank, branch = answered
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
            "A surrogate stands in: {column} is {value}, and training rows with {surrogate} mostly "
            "had {branch}. So {row} takes that branch.",
            **facts | {"surrogate": _branch(asked, branch)},
        )
        return self._lack(split) + " " + stands_in

    def _first_answer(self, node: Node) -> tuple[int, int] | None:
        """The rank of the condition that places the row, and the branch that it chooses."""
        tree, rows, child = self._tree, np.zeros(1, np.int32), np.zeros(1, np.int32)
        condition, rank, n = tree.condition[node.index], 0, tree.n_branches[node.index]
        while condition != NONE:  # each is asked as a stump, so routing stays in one place
            stump = routing.Routes.of(*np.array([[condition], [0], [n]]), np.arange(n))
            routing.step(stump, self._alone, 0, self._by_column, rows, child)
            if child[0] != routing.UNKNOWN:
                return rank, int(child[0])
            condition, rank = tree.conditions.fallback[condition], rank + 1
        return None

    def _without_answer(self, node: Node, row: str) -> str:
        """Where the row goes, or nothing if it goes no further."""
        split, reach = node.splits[0], self._reach
        if not (taken := [child for child in node.children if reach[child.index] > 0]):
            return ""
        facts = {"row": row, "branch": _branch(split, taken[0].branch)}
        if not self._tree.is_fractional and split.missing_branch_index is None:
            return _(
                "No surrogate answers, so {row} follows most training rows to the branch {branch}.",
                **facts,
            )
        if (
            len(taken) == 1
            and split.missing_branch_index is None
            and not isinstance(self._tree.target, BoostingTarget)
        ):
            return _("So {row} follows most training rows to the branch {branch}.", **facts)
        if len(taken) == 1:
            return _("So {row} takes the branch that training chose for gaps, {branch}.", **facts)
        parts = []
        for child in taken:
            way = split_wording.branch_label(split, child.branch, MAX_LISTED)
            way = f"{{{way}}}" if len(split.categories_on(child.branch)) > 1 else way
            share = percent(reach[child.index] / reach[node.index])
            parts.append(_("{share} to {branch}", share=share, branch=way))
        facts["parts"] = wording.listing(parts, MAX_LISTED)
        return _("So {row} is shared as the training rows were: {parts}.", **facts)

    def _value(self, column: Column) -> str:
        return wording.value_text(column, self._encoded[column.name])

    def _lack(self, split: Split) -> str:
        if gaps := [c.name for c in columns_of(split) if np.isnan(self._encoded[c.name])]:
            return _gaps(gaps, self._given)
        if isinstance(split, ObliqueSplit):  # infinities that cancel
            return _("{sum} has no value.", sum=split.column.name)
        facts = {"column": split.column.name, "value": self._value(split.column)}
        return _("{column} is {value} (no training row here had that).", **facts)


def _branch(split: Split, branch: int) -> str:
    return f"{split.column.name} {split_wording.branch_text(split, branch, MAX_LISTED)}"
