"""Where one row goes in a model, and why, in plain text. Whoever embeds the text escapes it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from dtengine.explain.rules import rule_text
from dtengine.model import wording
from dtengine.model.columns import Column, as_text, encode
from dtengine.model.conditions import NONE
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model, trees_of
from dtengine.model.nodes import Node, ObliqueSplit, Split, ThresholdSplit, columns_of
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import CLASS_TIE, Classes, Target
from dtengine.model.tree import NODE_FIELDS, Tree
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import count

MOST_TOLD = 25  # nodes beside the main path; a row of gaps can visit them all
MOST_LISTED = 6


@dataclass(frozen=True, eq=False)
class RowPath:
    passed: dict[int, float]  # by node id, parents first: the fraction of the row that comes there
    ends: dict[int, float]  # likewise, where it stops; the largest part first
    estimate: Array  # class probabilities, or one mean
    prediction: float  # a class index or a mean
    answer: str
    reasons: list[str]


def explain_row(model: Model, row: Mapping[str, Any]) -> RowPath:
    """None, NaN, blank text and an absent key are all gaps. Only a tree has `passed` and `ends`."""
    given = {column.name: _given(column, row.get(column.name)) for column in model.columns}
    cells = encode(model.columns, pd.DataFrame([given]))
    estimates, first = model.estimate(cells), trees_of(model)[0]
    prediction = model.target.decide(estimates)[0].item()
    answer = wording.answer_text(
        model.target, prediction, first.spread or np.ptp(first.predictions)
    )
    path = RowPath({}, {}, estimates[0], prediction, answer, [])
    if isinstance(model, RuleSet):
        path = replace(path, reasons=_rules_met(model, given, cells, path))
    elif isinstance(model, Ensemble):
        path = replace(path, reasons=_trees_together(model, cells, path))
    else:
        path = _through_tree(model, given, cells, path)
    return replace(path, reasons=path.reasons + _choice_of_class(model.target, path))


def _through_tree(tree: Tree, given: Mapping[str, Any], cells: Array, path: RowPath) -> RowPath:
    [found] = tree.map_arrivals(lambda arrivals: arrivals, cells)
    order = np.argsort(-found.fractions, kind="stable")
    ends = dict(zip(found.nodes[order].tolist(), found.fractions[order].tolist(), strict=True))
    reach = tree.sum_below(np.bincount(found.nodes, found.fractions, len(tree)))
    passed = np.flatnonzero(reach).tolist()

    main = [node.index for node in Node(tree, next(iter(ends))).path]
    others = sorted(set(passed) - set(main), key=lambda index: (-reach[index], index))
    told = {*main, *others[:MOST_TOLD]}
    teller, reasons = _Teller(tree, given, cells, reach), []
    below = defaultdict(list)
    for index in sorted(told, key=lambda index: (reach[index], -index)):
        below[tree.parent[index]].append(index)
    waiting = [0]
    while waiting:
        node = Node(tree, waiting.pop())
        reasons.append(teller.tell(node))
        waiting += below[node.index]
    if untold := len(passed) - len(told):
        reasons.append(f"Smaller parts of the row pass {wording.plural(untold, 'more node')}.")
    if len(ends) > 1 and isinstance(tree.target, Classes):
        reasons.append(f"Weighing these {len(ends):,} parts gives {_verdict(path)}.")
    elif len(ends) > 1:
        reasons.append(f"The weighted mean of these {len(ends):,} answers is {path.answer}.")
    return replace(
        path,
        passed={int(tree.ids[index]): float(reach[index]) for index in passed},
        ends={int(tree.ids[index]): fraction for index, fraction in ends.items()},
        reasons=reasons,
    )


def _rules_met(model: RuleSet, given: Mapping[str, Any], cells: Array, path: RowPath) -> list[str]:
    met = [(index + 1, model.rules[index]) for index in np.flatnonzero(model.met(cells)[:, 0])]
    reasons = [
        f"The row meets rule {number}: {rule_text(model, rule, MOST_LISTED)} "
        f"(confidence {_percent(rule.confidence)})."
        for number, rule in met
    ]
    asked = {split.column.name for rule in model.rules for split, _ in model.steps(rule)}
    lacks = [
        f"{name} is missing" if value is None else f"{name} is {as_text(value)} (never seen)"
        for (name, value), cell in zip(given.items(), cells[0], strict=True)
        if name in asked and np.isnan(cell)
    ]
    if lacks:
        reasons.append(f"{wording.listing(lacks, MOST_LISTED)}: a gap meets no condition.")
    if not met:
        reasons.append(f"No rule applies, so the row gets the default class, {_verdict(path)}.")
    elif len(met) > 1:
        reasons.append(f"The mean vote of these {len(met):,} rules gives {_verdict(path)}.")
    return reasons


def _trees_together(model: Ensemble, cells: Array, path: RowPath) -> list[str]:
    target, answers = model.target, np.concatenate([tree.predict(cells) for tree in model.members])
    trees = wording.plural(model.n_rounds, "tree")
    if model.link == "vote":
        votes = [
            f"{n:,} for {wording.answer_text(target, label)}"
            for label, n in Counter(answers.tolist()).most_common()
        ]
        return [
            f"Asked one by one, the {trees} came out {wording.listing(votes, MOST_LISTED)}.",
            f"The mean of their probabilities gives {_verdict(path)}.",
        ]
    output = int(path.prediction) if model.link == "softmax" else 0
    base, steps = model.base[output], answers[output :: model.n_outputs]
    largest = int(np.abs(steps).argmax())
    change = (
        f"The sum of {trees} adds {wording.rounded(steps.sum())}; the largest step, "
        f"{wording.rounded(steps[largest])}, is that of tree "
        f"{largest * model.n_outputs + output + 1:,}."
    )
    if not isinstance(target, Classes):
        start = wording.answer_text(target, base, abs(steps[largest]))
        return [f"Every row starts at {start}.", change, f"That gives {path.answer}."]
    start, total = wording.rounded(base), wording.rounded(base + steps.sum())
    if model.link == "logistic":
        opening = f"The log-odds of {target.names[1]} start at {start}."
        return [opening, change, f"Log-odds of {total} give {_verdict(path)}."]
    closing = f"Against the other classes' scores, {total} gives {_verdict(path)}."
    return [f"The score of {path.answer} starts at {start}.", change, closing]


def _verdict(path: RowPath) -> str:
    return f"{path.answer} {_percent(path.estimate[int(path.prediction)])}"


def _given(column: Column, value: Any) -> Any:
    is_blank = isinstance(value, str) and not value.strip() and value not in column.categories
    return None if is_blank or pd.isna(value) is True else value


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"


class _Teller:
    def __init__(self, tree: Tree, given: Mapping[str, Any], cells: Array, reach: Array) -> None:
        self._tree, self._given, self._cells, self._reach = tree, given, cells, reach
        self._encoded = dict(zip(given, cells[0].tolist(), strict=True))
        self._alone = tree.conditions._replace(
            fallback=np.full_like(tree.conditions.fallback, NONE)
        )

    def tell(self, node: Node) -> str:
        fraction = self._reach[node.index]
        who = "the row" if fraction > 1 - 1e-5 else f"{_percent(fraction)} of the row"
        if node.split is None:
            return f"{who.capitalize()} ends in a leaf {self._evidence(node)}."
        split, answered = node.split, self._first_answer(node)
        stops = f"{who} stops at a node {self._evidence(node)}."
        if answered is None:
            return f"{self._lack(split)}{self._without_answer(node, who) or f', so {stops}'}"
        rank, branch = answered
        way = f"{split.column.name} {wording.branch_text(split, branch, MOST_LISTED)}"
        if branch in node.empty_branches:
            return f"No training row here had {way}, so {stops}"
        if not rank:
            return f"{self._has(split)}, so {who} takes the branch {way}."
        surrogate = node.splits[rank]
        return (
            f"{self._lack(split)}, so a surrogate stands in: {self._has(surrogate)}, and training "
            f"rows with {surrogate.column.name} "
            f"{wording.branch_text(surrogate, branch, MOST_LISTED)} mostly had {way}. "
            f"{who.capitalize()} takes that branch."
        )

    def _first_answer(self, node: Node) -> tuple[int, int] | None:
        """The rank of the condition that places the row, and the branch that it chooses.

        Each is asked through a tree of that one condition, so routing stays in one place.
        """
        tree, count = self._tree, self._tree.n_branches[node.index]
        stump = {name: getattr(tree, name)[[node.index] * (count + 1)] for name in NODE_FIELDS}
        stump |= {"parent": np.array([NONE] + [0] * count), "branch": np.arange(-1, count)}
        stump["share"] = np.zeros(count + 1)  # an unanswered row stays at the root
        condition, rank = tree.condition[node.index], 0
        while condition != NONE:
            stump["condition"] = np.array([condition] + [NONE] * count)
            asked = replace(tree, blends=True, conditions=self._alone, **stump)
            if child := int(asked.main_leaves(self._cells)[0]):
                return rank, child - 1
            condition, rank = tree.conditions.fallback[condition], rank + 1
        return None

    def _without_answer(self, node: Node, who: str) -> str:
        """The rest of the sentence, or nothing if the row goes no further."""
        split, reach = node.splits[0], self._reach
        taken = [child for child in node.children if reach[child.index] > 0]
        ways = [wording.branch_label(split, child.branch, MOST_LISTED) for child in taken]
        if not taken:
            return ""
        if not self._tree.blends:
            return (
                f" and no surrogate answers, so {who} follows most training rows to the branch "
                f"{split.column.name} {wording.branch_text(split, taken[0].branch, MOST_LISTED)}."
            )
        if len(taken) == 1:
            return (
                f", so {who} takes the branch that training chose for gaps, "
                f"{split.column.name} {wording.branch_text(split, taken[0].branch, MOST_LISTED)}."
            )
        parts = [
            f"{_percent(reach[child.index] / reach[node.index])} to {way}"
            for child, way in zip(taken, ways, strict=True)
        ]
        listed = wording.listing(parts, MOST_LISTED)
        return f", so {who} is shared as the training rows were: {listed}."

    def _has(self, split: Split) -> str:
        if isinstance(split, ObliqueSplit):
            values = [f"{c.name} is {wording.exact(self._encoded[c.name])}" for c, _ in split.terms]
            total = sum(factor * self._encoded[column.name] for column, factor in split.terms)
            return f"{' and '.join(values)}, which makes the sum {total:.10g}"
        column, encoded = split.column, self._encoded[split.column.name]
        is_cut = isinstance(split, ThresholdSplit)
        value = wording.value_text(column, encoded) if is_cut else column.categories[int(encoded)]
        return f"{column.name} is {value}"

    def _lack(self, split: Split) -> str:
        name = split.column.name
        if isinstance(split, ObliqueSplit):
            gaps = [c.name for c in columns_of(split) if np.isnan(self._encoded[c.name])]
            if not gaps:  # infinities that cancel
                return f"{name} has no value"
            return f"{' and '.join(gaps)} {'is' if len(gaps) == 1 else 'are'} missing"
        if self._given[name] is None or not split.column.categories:
            return f"{name} is missing"
        where = "" if np.isnan(self._encoded[name]) else " here"
        return f"{name} is {as_text(self._given[name])} (no training row{where} had that)"

    def _evidence(self, node: Node) -> str:
        tree, answer = self._tree, wording.node_answer(node)
        training = wording.plural(node.counts.sum(), "training row")
        if isinstance(tree.target, Classes):
            right = count(node.counts[int(node.prediction)])
            return f"that answers {answer} ({right} of its {training})"
        if tree.lines is None or not (node.line and node.line[1]):
            # A step of gradient boosting is no mean, and keeps no errors.
            source = "the mean of" if tree.stats[0, 2] else "learnt from"
            return f"that answers {answer} ({source} its {training})"
        shift = tree.lines.shifts(np.array([node.id]), self._cells, np.zeros(1, int))[0]
        value = wording.answer_text(tree.target, node.prediction + shift, abs(shift))
        gaps = [c.name for c, _ in node.line[1] if not np.isfinite(self._encoded[c.name])]
        filled = f", with their mean standing in for {' and '.join(gaps)}" * bool(gaps)
        return f"whose formula {answer} gives {value} (fitted to its {training}{filled})"


def _choice_of_class(target: Target, path: RowPath) -> list[str]:
    if not isinstance(target, Classes):
        return []
    estimate, prediction, answer, sentences = path.estimate, path.prediction, path.answer, []
    likeliest = np.flatnonzero(np.isclose(estimate, estimate.max(), rtol=0, atol=CLASS_TIE))
    names = [target.names[label] for label in likeliest]
    if prediction not in likeliest:
        sentences.append(f"{names[0]} is likelier, but {answer} has the lowest expected cost.")
    elif len(names) > 1:
        why = "the costs favour" if target.costs else "a tie goes to"
        tied = wording.listing(names, MOST_LISTED)
        sentences.append(f"The classes {tied} are equally likely, and {why} {answer}.")
    if len(set(target.multipliers)) > 1:
        rate = _percent(target.unweighted(estimate)[int(prediction)])
        sentences.append(
            f"That reckoning uses the class weights. Without them, the probability of {answer} is "
            f"{rate}."
        )
    return sentences
