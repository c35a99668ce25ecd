"""The questions of an exercise in which the student prunes a tree, and their usual mistakes."""

from dataclasses import replace

from dtengine.explain.notation import Notation
from dtengine.export.documents.blocks import TextTable
from dtengine.runtime.language import N_, _
from dtengine.teach.practice.exercises import Exercise
from dtengine.teach.practice.growing import ExerciseNode, Rows, majority
from dtengine.teach.practice.marking import Question, Slips, Wording, Worked
from dtengine.teach.practice.pruning import Subtree, by_complexity, by_validation

PRUNE, KEEP = 0, 1
MISTAKES = {
    "before": N_(
        "That is the accuracy with the subtree. Replace the node by a leaf, and count again."
    ),
    "error rate": N_("That is the error rate. The accuracy is 1 minus the error rate."),
    "count": N_(
        "That is the number of rows that are right. Divide it by the size of the validation set."
    ),
    "node only": N_(
        "You seem to have counted only the rows that reach this node. Use the whole validation set."
    ),
    "validation majority": N_(
        "You seem to have given the leaf the majority class of the validation rows. Its class "
        "comes from the training rows."
    ),
    "training": N_(
        "That is the accuracy on the training set. Pruning is judged on the validation set."
    ),
    "unpruned": N_(
        "You seem to have used the original tree. The nodes that were pruned earlier are now "
        "leaves."
    ),
    "all leaves": N_(
        "You seem to have divided by the number of leaves. Divide by one fewer, because the "
        "pruned node is still a leaf."
    ),
    "not divided": N_("That is the increase in errors. Divide it by the number of leaves minus 1."),
    "subtree's errors": N_(
        "You seem to have left out the errors that the subtree's own leaves make. Subtract them "
        "from R(t)."
    ),
    "branches": N_(
        "You seem to have counted only the node's own branches. Count all the leaves below it."
    ),
    "rate": N_(
        "That is g(t) with R as a proportion of all the rows, as some books define it. Here R is "
        "a number of rows."
    ),
    "node's rate": N_(
        "You seem to have divided the errors by the rows of this node. Here R is a number of rows."
    ),
    "sign": N_(
        "The sign is wrong. Subtract the subtree's errors from the errors of the node as a leaf."
    ),
}
_VALIDATION = Wording(
    N_("Should this node be replaced by a leaf?"),
    N_("Accuracy with a leaf here"),
    N_(
        "Your accuracy is right, but the decision is not. Compare it with the accuracy of the "
        "tree as it is now."
    ),
    N_(
        "Not yet. Send each validation row down the tree with this node as a leaf, and count the "
        "rows that are right."
    ),
    N_("Continue"),
)
_COMPLEXITY = Wording(
    N_("Which node is the weakest link?"),
    N_("Its g(t)"),
    N_("Your value for {option} is right, but another node has a smaller g(t)."),
    N_(
        "Not yet. Count the errors of {option} as a leaf, the errors of the leaves below it, and "
        "those leaves."
    ),
    N_("Prune this node"),
)


def questions(given: Exercise, notation: Notation) -> tuple[list[Question], Subtree]:
    """The questions, and the tree that is left after the last of them."""
    if given.kind == "complexity":
        stages = enumerate(by_complexity(given.tree), 1)
        found = [_about_link(tree, number, notation) for number, tree in stages]
        return found, given.tree.without(given.tree.grown[0])
    decisions = list(by_validation(given.tree, given.validation))
    pruned = [node for _tree, node, gained in decisions if gained > 0]
    found = [_about_node(*decision, given.validation, notation) for decision in decisions]
    return found, given.tree.without(*pruned)


def _about_node(
    tree: Subtree, node: ExerciseNode, gained: int, rows: Rows, notation: Notation
) -> Question:
    table, pruned, name = tree.table, tree.without(node), tree.name(node)
    n_before, n_after = tree.n_right(rows), pruned.n_right(rows)

    def slips(_key: int) -> Slips:
        yield MISTAKES["before"], n_before / len(rows)
        yield MISTAKES["count"], n_after
        if here := tuple(row for row in rows if pruned.end_of(row) == node):
            yield MISTAKES["node only"], pruned.n_right(here) / len(here)
            labels = table.outcomes(here)
            n_elsewhere = n_after - pruned.n_right(here)
            yield (
                MISTAKES["validation majority"],
                (n_elsewhere + labels.count(majority(labels))) / len(rows),
            )
        yield (
            MISTAKES["unpruned"],
            replace(tree, cut=frozenset({node.path})).n_right(rows) / len(rows),
        )
        yield MISTAKES["error rate"], 1 - n_after / len(rows)
        training = tree.grown[0].rows
        yield MISTAKES["training"], pruned.n_right(training) / len(training)

    def worked(_key: int) -> Worked:
        header = [_("row"), table.target.title, _("With the subtree"), _("With a leaf")]
        lines = []
        for row in rows:
            actual = table.rows[row][-1]
            predicted = [each.end_of(row).prediction for each in (tree, pruned)]
            marked = [_marked(table.target.text(y), y == actual) for y in predicted]
            lines.append([str(row + 1), table.target.text(actual), *marked])
        formulas = [
            notation.line(title, notation.share(n, len(rows)), n / len(rows))
            for title, n in zip(header[2:], (n_before, n_after), strict=True)
        ]
        return Worked(TextTable(header, lines), {_("Accuracy on the validation set"): formulas})

    conclusion = _("The accuracy does not rise, so {node} keeps its split.", node=name)
    if gained > 0:
        conclusion = _("The accuracy rises, so {node} becomes a leaf.", node=name)
    options = {PRUNE: _("Prune it"), KEEP: _("Keep the subtree")}
    return Question(
        _("Node {node}, judged on the validation set", node=name),
        _VALIDATION,
        tree,
        node,
        rows,
        options,
        dict.fromkeys(options, n_after / len(rows)),
        [PRUNE if gained > 0 else KEEP],
        conclusion,
        slips,
        worked,
        has_one_figure=True,
    )


def _marked(prediction: str, is_right: bool) -> str:
    return prediction if is_right else _("{prediction} (wrong)", prediction=prediction)


def _about_link(tree: Subtree, number: int, notation: Notation) -> Question:
    nodes = {tree.grown.index(node): node for node in tree.splits}
    weakest = tree.weakest_links

    def terms(node: ExerciseNode) -> tuple[int, int, int]:
        """R(t), R(Tₜ) and the number of leaves."""
        leaves = tree.leaves_under(node)
        return tree.errors(node), tree.errors(*leaves), len(leaves)

    def slips(key: int) -> Slips:
        node = nodes[key]
        as_leaf, as_subtree, n_leaves = terms(node)
        saved, strength = as_leaf - as_subtree, float(tree.link_strength(node))
        yield MISTAKES["all leaves"], saved / n_leaves
        yield MISTAKES["not divided"], saved
        yield MISTAKES["subtree's errors"], as_leaf / (n_leaves - 1)
        yield MISTAKES["unpruned"], float(replace(tree, cut=frozenset()).link_strength(node))
        yield MISTAKES["branches"], saved / (len(node.split.parts) - 1)
        yield MISTAKES["rate"], strength / len(tree.grown[0].rows)
        yield MISTAKES["node's rate"], strength / len(node.rows)
        yield MISTAKES["sign"], -strength

    def worked(key: int) -> Worked:
        node = nodes[key]
        as_leaf, as_subtree, n_leaves = terms(node)
        fraction = notation.fraction(f"({as_leaf} - {as_subtree})", f"({n_leaves} - 1)")
        line = notation.line(f"g({tree.name(node)})", fraction, float(tree.link_strength(node)))
        row = [tree.name(node), *map(str, terms(node))]
        return Worked(
            TextTable(["t", "R(t)", "R(Tₜ)", _("Leaves")], [row]), {tree.name(node): [line]}
        )

    return Question(
        _("Round {number} of pruning", number=number),
        _COMPLEXITY,
        tree,
        None,
        (),
        {key: tree.name(node) for key, node in nodes.items()},
        {key: float(tree.link_strength(node)) for key, node in nodes.items()},
        [tree.grown.index(node) for node in weakest],
        _(
            "So {node} becomes a leaf when α reaches {alpha}.",
            node=tree.name(weakest[0]),
            alpha=notation.number(float(tree.link_strength(weakest[0]))),
        ),
        slips,
        worked,
    )
