"""Where one row goes in a tree, and why, in plain text. Whoever embeds the text escapes it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from dtengine.compiled import Array
from dtengine.tree import wording
from dtengine.tree.columns import Column, as_text, encode
from dtengine.tree.conditions import NONE
from dtengine.tree.nodes import Node, Split, ThresholdSplit
from dtengine.tree.targets import Classes
from dtengine.tree.tree import NODE_FIELDS, Tree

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


def explain_row(tree: Tree, row: Mapping[str, Any]) -> RowPath:
    """None, NaN, blank text and an absent key are all gaps."""
    given = {column.name: _given(column, row.get(column.name)) for column in tree.columns}
    cells = encode(tree.columns, pd.DataFrame([given]))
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

    estimates = tree.estimate(cells)
    prediction = tree.target.decide(estimates)[0].item()
    spread = np.sqrt(tree.target.risk(tree.stats[:1])[0] / tree.weight[0])
    answer = wording.answer_text(tree.target, prediction, spread)
    reasons += _conclusion(tree, estimates[0], prediction, answer, len(ends))
    return RowPath(
        {int(tree.ids[index]): float(reach[index]) for index in passed},
        {int(tree.ids[index]): fraction for index, fraction in ends.items()},
        estimates[0],
        prediction,
        answer,
        reasons,
    )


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
            return f"{who.capitalize()} ends in a leaf {_evidence(node)}."
        split, answered = node.split, self._first_answer(node)
        stops = f"{who} stops at a node {_evidence(node)}."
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
        parts = [
            f"{_percent(reach[child.index] / reach[node.index])} to {way}"
            for child, way in zip(taken, ways, strict=True)
        ]
        listed = wording.listing(parts, MOST_LISTED)
        return f", so {who} is shared as the training rows were: {listed}."

    def _has(self, split: Split) -> str:
        column, encoded = split.column, self._encoded[split.column.name]
        is_cut = isinstance(split, ThresholdSplit)
        value = wording.value_text(column, encoded) if is_cut else column.categories[int(encoded)]
        return f"{column.name} is {value}"

    def _lack(self, split: Split) -> str:
        name = split.column.name
        if self._given[name] is None or not split.column.categories:
            return f"{name} is missing"
        where = "" if np.isnan(self._encoded[name]) else " here"
        return f"{name} is {as_text(self._given[name])} (no training row{where} had that)"


def _evidence(node: Node) -> str:
    rows, answer = node.counts.sum(), wording.node_answer(node)
    training = wording.plural(rows, "training row")
    if isinstance(node.tree.target, Classes):
        right = wording.count(node.counts[int(node.prediction)])
        return f"that answers {answer} ({right} of its {training})"
    return f"that answers {answer} (the mean of its {training})"


def _conclusion(
    tree: Tree, estimate: Array, prediction: float, answer: str, n_ends: int
) -> list[str]:
    target = tree.target
    if not isinstance(target, Classes):
        return [f"The weighted mean of these {n_ends:,} answers is {answer}."] * (n_ends > 1)
    chance = _percent(estimate[int(prediction)])
    sentences = [f"Weighing these {n_ends:,} parts gives {answer} {chance}."] * (n_ends > 1)
    likeliest = np.flatnonzero(np.isclose(estimate, estimate.max(), rtol=0, atol=1e-9))
    names = [target.names[label] for label in likeliest]
    if prediction not in likeliest:
        sentences.append(f"{names[0]} is likelier, but {answer} has the lowest expected cost.")
    elif len(names) > 1:
        why = "the costs favour" if target.costs else "a tie goes to"
        tied = wording.listing(names, MOST_LISTED)
        sentences.append(f"The classes {tied} are equally likely, and {why} {answer}.")
    if len(set(target.multipliers)) > 1:
        sentences.append("The answer and its probability use the class weights; counts do not.")
    return sentences
