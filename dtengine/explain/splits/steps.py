"""Replays growing and pruning one decision at a time, for the page's step-through.

Each step is a function that builds its trees when it is called, so a long replay costs little.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from dtengine.learn.prune.stage import PruningStep, Steps
from dtengine.learn.settings import Pruning
from dtengine.learn.trainer import Trainer
from dtengine.model.nodes import Node
from dtengine.model.targets import Classes
from dtengine.runtime.language import _, count, ngettext


def growth_steps(trainer: Trainer, pruning: Pruning) -> Steps:
    """The root alone, then each split in the order that it was made."""
    stages = [stage for stage in trainer.stages(pruning) if stage.stops_growth]
    tree = trainer.tree(pruning, stages=stages)
    splits = np.flatnonzero(~tree.is_leaf)

    def step(done: int) -> PruningStep:
        node = Node(tree, int(splits[done - 1]) if done else 0)
        rows, weight = node.amount
        sentence = ngettext("{n} row starts in one node.", "All {n} rows start in one node.", rows)
        if done and node.split:
            sentence = ngettext(
                "{column} splits {n} row into {branches} branches.",
                "{column} splits {n} rows into {branches} branches.",
                rows,
                column=node.split.column.name,
                branches=tree.n_branches[node.index],
            )
        if weight is not None:
            sentence += " " + _("The weight here is {weight}.", weight=count(weight))
        first_unsplit = node.index + 1 if done else node.index
        after = tree.cut(np.arange(len(tree)) >= first_unsplit)
        return PruningStep(tree, after, node.id, sentence)

    return [partial(step, done) for done in range(len(splits) + 1)]


def pruning_steps(trainer: Trainer, pruning: Pruning) -> Steps:
    """The decisions of every stage in turn."""
    job = trainer.job(pruning)
    steps = [step for stage, tree, _to in trainer.walk(pruning) for step in stage.steps(tree, job)]
    target = trainer.data.target
    if isinstance(target, Classes) and target.has_uneven_weights:
        note = _("Each row counts with the weight of its class, so errors are not numbers of rows.")
    elif (trainer.data.weight != 1).any():
        note = _("Each row counts with its weight.")
    else:
        return steps

    def with_note(make: Callable[[], PruningStep]) -> PruningStep:
        step = make()
        return step._replace(sentence=f"{step.sentence} {note}")

    return [partial(with_note, step) for step in steps]
