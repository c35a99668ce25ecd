"""What a lesson says about the whole model. Each reading is silent where it would not be true."""

import numpy as np

from dtengine.evaluate.metrics import EvaluationSet
from dtengine.learn.families.forest import draw_rows
from dtengine.learn.presets import PRESETS
from dtengine.learn.prune.stages import method_of, with_method
from dtengine.model import wording
from dtengine.model.nodes import Node
from dtengine.runtime.language import _, count, ngettext
from dtengine.study.fit import Fit
from dtengine.teach.scene import Scene

MAX_NAMED = 5


def size(scene: Scene) -> str:
    if not scene.fit.is_one_tree:
        return _("The model has {size}.", size=scene.fit.model.size_text)
    tree = scene.fit.tree
    return ngettext(
        "The final tree has {n} leaf and a depth of {depth}.",
        "The final tree has {n} leaves and a depth of {depth}.",
        tree.n_leaves,
        depth=tree.depth,
    )


def _score(scene: Scene, fit: Fit, evaluation_set: EvaluationSet) -> str:
    metric = scene.setup.metric
    value = metric.text(metric.of(scene.study.evaluate(fit, evaluation_set)))
    return _("{score}: {value}.", score=metric.title(evaluation_set), value=value)


def scores(scene: Scene) -> str:
    """On the training rows, and then on all that were kept from it."""
    return " ".join(
        _score(scene, scene.fit, each) for each in scene.study.evaluation_sets(scene.fit)[::-1]
    )


def unseen_score(scene: Scene) -> str:
    evaluation_set = scene.study.evaluation_sets(scene.fit)[0]
    return "" if evaluation_set == "training" else _score(scene, scene.fit, evaluation_set)


def rows(scene: Scene) -> str:
    return _(
        "Rows: {training} train, {validation} validate and {test} test.",
        training=count(len(scene.fit.training_rows)),
        validation=count(len(scene.fit.validation_rows)),
        test=count(len(scene.study.test_rows)),
    )


def roots(scene: Scene) -> str:
    """The column that each tree asks about first."""
    splits = [Node(tree).split for tree in scene.fit.model.trees]
    names, counts = np.unique([each.column.name for each in splits if each], return_counts=True)
    if not len(names):
        return ""
    if len(splits) == 1:
        return _("The root splits on {column}.", column=names[0])
    texts = [f"{names[index]} × {counts[index]}" for index in np.argsort(-counts, kind="stable")]
    return _("The roots split on: {columns}.", columns=wording.listing(texts, MAX_NAMED))


def lone_tree(scene: Scene) -> str:
    """What an ensemble has to beat."""
    metric, evaluation_set = scene.setup.metric, scene.study.evaluation_sets(scene.fit)[0]
    if scene.fit.is_one_tree or evaluation_set not in ("test", "cross-validated"):
        return ""
    fit = scene.study.fit(PRESETS["cart"].config(scene.setup.task))
    return _(
        "{score} of one unpruned CART tree: {value}.",
        score=metric.title(evaluation_set),
        value=metric.text(metric.of(scene.study.evaluate(fit, evaluation_set))),
    )


def disagreement(scene: Scene) -> str:
    """Over all pairs of a forest's trees, on the rows that neither was grown on."""
    forest, trainer = scene.fit.model, scene.fit.trainer
    if not (scene.has_classes and "out_of_bag" in scene.fit.config.family.views):
        return ""
    data, n_trees = trainer.data, len(forest.trees)
    votes = np.zeros((len(data), data.target.width))
    for tree, draws in zip(
        forest.trees, draw_rows(data, trainer.seed, range(n_trees)), strict=True
    ):
        unseen = np.flatnonzero(draws == 0)
        votes[unseen, tree.predict(data.X[unseen])] += 1
    n_voters = votes.sum(axis=1)
    if not (n_pairs := n_voters @ (n_voters - 1)):
        return ""
    n_right = votes[np.arange(len(data)), data.outcome.astype(int)].sum()
    return _(
        "On rows that they were not grown on, single trees are right for {alone}, and two of them "
        "disagree on {apart}.",
        alone=wording.percent(n_right / n_voters.sum(), ".1f"),
        apart=wording.percent(1 - (votes * (votes - 1)).sum() / n_pairs, ".1f"),
    )


def unpruned(scene: Scene) -> str:
    config = scene.fit.config
    if not scene.is_plain_tree or method_of(config.pruning) == "none":
        return ""
    tree = scene.fit.trainer.tree(with_method(config.pruning, "none"))
    if tree.n_leaves == scene.fit.tree.n_leaves:
        return ""
    return ngettext(
        "It was cut back from {n} leaf.", "It was cut back from {n} leaves.", tree.n_leaves
    )


def leaf_cost(scene: Scene) -> str:
    """α, and the link that goes next as it rises."""
    pruning = scene.fit.config.pruning
    if not scene.is_plain_tree or method_of(pruning) != "complexity":
        return ""
    complexities, alpha = scene.fit.trainer.job(pruning).leaf_cost()
    kept = complexities.prune(alpha)
    if not np.array_equal(kept.ids, scene.fit.tree.ids):  # a later stage cut it further
        return ""
    is_kept = np.isin(complexities.tree.ids, kept.ids[~kept.is_leaf])
    said = _("A leaf costs α = {alpha}.", alpha=wording.rounded(alpha))
    weakest = complexities.alpha[is_kept].min(initial=np.inf)
    if not np.isfinite(weakest):
        return said
    saving = _("The weakest link that is left saves {g} for each leaf.", g=wording.rounded(weakest))
    return f"{said} {saving}"
