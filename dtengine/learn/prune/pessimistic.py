"""C4.5's pessimistic pruning with subtree raising, as Weka's J48 does it.

From the bottom up, it compares an upper confidence limit of each node's error in three forms: as a
leaf, with its subtree, and with its largest branch raised into its place. Raising sends rows down
new paths. This module is the stage, and prepares the arrays for the kernel in `bottom_up`.
"""

from functools import partial
from statistics import NormalDist
from typing import ClassVar, NamedTuple

import numpy as np

from dtengine.learn.grow.grower import training_rows
from dtengine.learn.grow.tree_builder import with_room
from dtengine.learn.prune import bottom_up
from dtengine.learn.prune.bottom_up import PRUNE, RAISE, Pruner
from dtengine.learn.prune.error_estimate import Confidence
from dtengine.learn.prune.stage import Job, PruningStep, Stage, Steps, verdict
from dtengine.model.conditions import SUBSET
from dtengine.model.rerouting import NO_ROOM, Rerouting, RowGroups
from dtengine.model.routing import Routes
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.model.wording import rounded
from dtengine.runtime.compiled import RecordArray
from dtengine.runtime.language import N_, _

ROOM_PER_ROW = 6  # on the stack of rows, to start with
_COPIED_FIELDS = "ids", "share", "gain", "n_rows", "is_edited"


class PessimisticStep(NamedTuple):
    node_id: int
    action: int  # KEEP, PRUNE or RAISE
    as_leaf: float  # the estimates that were compared
    as_subtree: float
    as_branch: float  # with the heaviest branch raised into the node's place


class Pessimistic(Stage):
    reads = ("confidence",)
    method = "pessimistic"
    title = N_("Pessimistic")
    start: ClassVar = {"confidence": 0.25}
    reason = N_(
        "Pessimistic pruning expects no more errors from a leaf than from its splits. A "
        "higher confidence factor prunes less."
    )

    def apply(self, tree: Tree, job: Job) -> Tree:
        return _prune(tree, job)[0]

    def steps(self, tree: Tree, job: Job) -> Steps:
        def step(count: int, decision: PessimisticStep) -> PruningStep:
            before, after = (_prune(tree, job, n)[0] for n in (count, count + 1))
            return PruningStep(before, after, decision.node_id, _tell(decision))

        decisions = map(PessimisticStep._make, _prune(tree, job)[1].tolist())
        return [partial(step, *each) for each in enumerate(decisions)]


def _tell(decision: PessimisticStep) -> str:
    errors = _(
        "The pessimistic error of this node is {leaf} as a leaf, and {subtree} with its subtree.",
        leaf=rounded(decision.as_leaf),
        subtree=rounded(decision.as_subtree),
    )
    if decision.action == RAISE:
        raised = _(
            "With only its largest branch the error is {branch}, so that branch replaces the "
            "node (subtree raising).",
            branch=rounded(decision.as_branch),
        )
        return f"{errors} {raised}"
    is_close = decision.action == PRUNE and decision.as_leaf > decision.as_subtree
    close = [_("The difference is at most 0.1, which counts as a tie.")] if is_close else []
    return " ".join([errors, *close, verdict(decision.action == PRUNE)])


def _prune(tree: Tree, job: Job, most_decisions: int = -1) -> tuple[Tree, RecordArray]:
    """The pruned tree and the decisions taken. Pruning stops after `most_decisions`, if given."""
    pruner = _start(tree, job, most_decisions)
    status = bottom_up.prune_bottom_up(pruner, True)
    while status != bottom_up.DONE:
        if status == NO_ROOM:
            pruner = pruner._replace(groups=pruner.groups.doubled())
        else:
            pruner = _with_room_for_nodes(pruner, 2 * len(pruner.nodes))
        status = bottom_up.prune_bottom_up(pruner, False)
    return _finish(tree, job, pruner), pruner.decisions[: pruner.counts["decisions"][0]]


def _start(tree: Tree, job: Job, most_decisions: int) -> Pruner:
    """A copy of the tree, with the root about to be visited."""
    data, confidence, width = job.rows(), job.pruning.confidence, tree.target.width
    assert isinstance(tree.target, Classes) and confidence is not None
    costs = np.array(tree.target.costs, float).reshape(-1, width)
    nodes = np.zeros(len(tree), bottom_up.NODE)
    for name in (*_COPIED_FIELDS, "is_pinned"):
        nodes[name] = getattr(tree, name)

    rows = training_rows(data, job.growth)
    n_branches = max(2, int(tree.n_branches.max()), *(len(c.categories) for c in tree.columns))
    groups = RowGroups.with_room(ROOM_PER_ROW * len(rows), len(tree) + 2 * n_branches, n_branches)
    groups.rows[: len(rows)], groups.weights[: len(rows)] = rows, data.weight[rows]
    groups.start[:2] = 0, len(rows)
    visits = np.zeros(tree.depth + 1, bottom_up.VISIT)
    visits[0]["first_group"], visits[0]["n_visited"] = 1, bottom_up.NOT_DIVIDED

    pruner = Pruner(
        Rerouting(
            tree.routes,
            tree.conditions,
            tree.divides_rows,
            data.has_missing,
            data.X.T,
            data.outcome,
        ),
        nodes,
        tree.stats,
        np.empty(0, bottom_up.DECISION),
        visits,
        np.array([(1, len(tree), 0, job.next_id(tree))], bottom_up.COUNTS),
        groups,
        np.array(data.weight, float),
        np.empty(width),
        Confidence(float(confidence), NormalDist().inv_cdf(1 - confidence), costs),
        most_decisions,
        # With its new rows, a raised split might go against its monotone constraint.
        may_raise=not job.growth.is_monotone,
        rows_are_independent=not data.has_missing and SUBSET not in tree.conditions.kind,
    )
    return _with_room_for_nodes(pruner, len(tree) + 1)


def _with_room_for_nodes(pruner: Pruner, room: int) -> Pruner:
    """With larger copies of the arrays of nodes and decisions."""
    routes = Routes(*(with_room(each, room) for each in pruner.tree.routes))
    return pruner._replace(
        tree=pruner.tree._replace(routes=routes),
        nodes=with_room(pruner.nodes, room),
        stats=with_room(pruner.stats, room),
        decisions=with_room(pruner.decisions, room),
    )


def _finish(tree: Tree, job: Job, pruner: Pruner) -> Tree:
    count, routes = pruner.counts["nodes"][0], pruner.tree.routes
    nodes, stats = pruner.nodes[:count], pruner.stats[:count]
    if job.growth.sizes_are_counts:
        size = tree.target.counts(stats).sum(axis=1)
    else:
        size = stats.sum(axis=1) if job.growth.sizes_are_weights else nodes["n_rows"].copy()
    np.copyto(size[: len(tree)], tree.size, where=~nodes["is_recounted"][: len(tree)])
    fields = {name: nodes[name] for name in _COPIED_FIELDS}
    fields |= {"stats": stats, "size": size, "branch": routes.branch, "condition": routes.condition}
    return tree.rebuilt(fields, routes.first_child, routes.n_children, np.arange(count))
