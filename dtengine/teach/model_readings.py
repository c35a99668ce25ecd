"""Readings about the whole model, such as its size and its scores.

A reading is a function that takes the `Scene` and returns sentences for the lesson card. It returns
"" if the student has changed the settings so that its sentences would not be true.
"""

import numpy as np

from dtengine.evaluate.metrics import ACCURACY, Evaluation, EvaluationSet
from dtengine.learn.families.forest import draw_rows
from dtengine.learn.presets import PRESETS
from dtengine.learn.prune.stages import method_of, with_method
from dtengine.model import split_wording, wording
from dtengine.model.nodes import Node
from dtengine.runtime.compiled import FloatArray
from dtengine.runtime.language import _, count, ngettext
from dtengine.study.fit import Fit
from dtengine.teach.scene import Scene

MAX_NAMED = 5
MAX_RESIDUALS = 10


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
    """The score on the training set, followed by the scores on held-out rows."""
    return " ".join(
        _score(scene, scene.fit, each) for each in scene.study.evaluation_sets(scene.fit)[::-1]
    )


def unseen_score(scene: Scene) -> str:
    evaluation_set = scene.study.evaluation_sets(scene.fit)[0]
    return "" if evaluation_set == "training" else _score(scene, scene.fit, evaluation_set)


def rows(scene: Scene) -> str:
    return _(
        "Number of rows: {training} for training, {validation} for validation and {test} for "
        "testing.",
        training=count(len(scene.fit.training_rows)),
        validation=count(len(scene.fit.validation_rows)),
        test=count(len(scene.study.test_rows)),
    )


def roots(scene: Scene) -> str:
    """The feature at the root of each tree."""
    splits = [Node(tree).split for tree in scene.fit.model.trees]
    names, counts = np.unique([each.column.name for each in splits if each], return_counts=True)
    if not len(names):
        return ""
    if len(splits) == 1:
        return _("The root splits on {column}.", column=names[0])
    texts = [f"{names[index]} × {counts[index]}" for index in np.argsort(-counts, kind="stable")]
    return _("The roots split on: {columns}.", columns=wording.listing(texts, MAX_NAMED))


def lone_tree(scene: Scene) -> str:
    """The score of a single tree, to compare with an ensemble's."""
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
    """How often two trees of a forest disagree, on rows that are out of bag for both."""
    forest, trainer = scene.fit.model, scene.fit.trainer
    if not (scene.has_classes and "out_of_bag" in scene.fit.config.family.views):
        return ""
    data, n_trees = trainer.data, len(forest.trees)
    votes = np.zeros((len(data), data.target.width))
    for tree, draws in zip(
        forest.trees,
        draw_rows(data, trainer.seed, range(n_trees), trainer.growth.is_fractional),
        strict=True,
    ):
        unseen = np.flatnonzero(draws == 0)
        votes[unseen, tree.predict(data.X[unseen])] += 1
    n_voters = votes.sum(axis=1)
    if not (n_pairs := n_voters @ (n_voters - 1)):
        return ""
    n_right = votes[np.arange(len(data)), data.outcome.astype(int)].sum()
    return _(
        "On out-of-bag rows, which a tree was not trained on, a single tree has an accuracy of "
        "{alone}. Two trees disagree on {apart} of these rows.",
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
        "Before pruning it had {n} leaf.", "Before pruning it had {n} leaves.", tree.n_leaves
    )


def leaf_cost(scene: Scene) -> str:
    """The cost α of a leaf, and the weakest link, which is pruned next as α rises."""
    pruning = scene.fit.config.pruning
    if not scene.is_plain_tree or method_of(pruning) != "complexity":
        return ""
    complexities, alpha = scene.fit.trainer.job(pruning).leaf_cost()
    kept = complexities.prune(alpha)
    if not np.array_equal(kept.ids, scene.fit.tree.ids):  # a later stage cut it further
        return ""
    is_kept = np.isin(complexities.tree.ids, kept.ids[~kept.is_leaf])
    cost = _("A leaf costs α = {alpha}.", alpha=wording.rounded(alpha))
    weakest = complexities.alpha[is_kept].min(initial=np.inf)
    if not np.isfinite(weakest):
        return cost
    saving = _(
        "The weakest remaining link reduces the error by {g} per leaf.", g=wording.rounded(weakest)
    )
    return f"{cost} {saving}"


def features_used(scene: Scene) -> str:
    if not scene.is_plain_tree:
        return ""
    splits = [node.split for node in Node(scene.fit.tree).walk()]
    names = list(dict.fromkeys(split.column.name for split in splits if split))
    return _("The tree splits on: {columns}.", columns=wording.listing(names)) if names else ""


def _held_out(scene: Scene) -> Evaluation:
    """The predictions on the rows that give the headline's score."""
    return scene.study.evaluate(scene.fit)


def baseline(scene: Scene) -> str:
    metric = scene.setup.metric
    return _(
        "A baseline that makes the same prediction for every row scores {baseline}.",
        baseline=metric.text(metric.of(_held_out(scene).without_model())),
    )


def precision_and_recall(scene: Scene) -> str:
    evaluation, name = _held_out(scene), scene.setup.positive
    if name not in evaluation.classes:
        return ""
    label, confusion = evaluation.classes.index(name), evaluation.confusion
    return _(
        "For the class {name}, the recall is {found}/{actual} = {recall}, and the precision is "
        "{found}/{predicted} = {precision}.",
        name=wording.quoted(name),
        found=count(confusion[label, label]),
        actual=count(confusion[label].sum()),
        predicted=count(confusion[:, label].sum()),
        recall=ACCURACY.text(evaluation.recall[label]),
        precision=ACCURACY.text(evaluation.precision[label]),
    )


def class_mix(scene: Scene) -> str:
    """The proportion of the positive class in the training set and in the test set."""
    name = scene.setup.positive
    if name not in scene.study.class_names or not len(scene.study.test_rows):
        return ""

    def share(evaluation_set: EvaluationSet) -> str:
        evaluation = scene.study.evaluate(scene.fit, evaluation_set)
        return ACCURACY.text(evaluation.mean(evaluation.readable(evaluation.actual) == name))

    return _(
        "The class {name} is {training} of the training set and {test} of the test set.",
        name=wording.quoted(name),
        training=share("training"),
        test=share("test"),
    )


def _residuals(scene: Scene) -> FloatArray:
    evaluation = scene.study.evaluate(scene.fit, "training")
    return evaluation.actual - evaluation.predicted


def residuals(scene: Scene) -> str:
    if scene.has_classes:
        return ""
    values = _residuals(scene)
    listed = [f"{round(value, 2) + 0.0:.2f}" for value in values[:MAX_RESIDUALS]]
    return _(
        "The residuals are {residuals}. Their sum of squares is {sum}.",
        residuals=wording.listing([*listed, "…"] if len(values) > len(listed) else listed),
        sum=f"{values @ values:.3f}",
    )


def last_tree(scene: Scene) -> str:
    """The root split of the tree that boosting added last."""
    split = Node(scene.fit.model.trees[-1]).split
    if scene.fit.is_one_tree or split is None:
        return ""
    return _(
        "Tree {number} splits at {condition}.",
        number=len(scene.fit.model.trees),
        condition=f"{split.column.name} {split_wording.branch_text(split, 0, MAX_NAMED)}",
    )
